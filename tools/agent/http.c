#include "tools/agent/http.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <netdb.h>
#include <string.h>

#include "tools/agent/log.h"

enum {
    IDLE_TIMEOUT_SECONDS = 30,
    ACCEPT_PAUSE_MS = 100,
    LONGEST_REQUEST = 16 << 10,
    HIGHEST_PORT = 65535,
};

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo)

static bool is_loopback(const struct addrinfo *found)
{
    const void *address = found->ai_addr;
    if (found->ai_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
           IN_LOOPBACKNET;
}

/* Takes only numeric addresses and "localhost", so it never waits for DNS. */
static berth_status parse_address(const char *address, struct addrinfo **found, berth_error *error)
{
    CLEANUP(freep) char *copy = strdup(address);
    if (!copy)
        return FAIL_MEMORY(error);
    char *host = copy + (*copy == '['), *port = strrchr(copy, ':');
    if (port)
        *port++ = '\0';
    host[strcspn(host, "]")] = '\0';
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    if (!port || !*port || strtoul(port, NULL, 10) > HIGHEST_PORT ||
        getaddrinfo(strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, port, &hints, found) != 0)
        return FAIL(error, BERTH_BAD_INPUT, "\"%s\" is not an address and a port, as in 127.0.0.1:9477",
                    address);
    if (!is_loopback(*found))
        return FAIL(error, BERTH_BAD_INPUT,
                    "%s is not a loopback address; the page has no authentication, so use 127.0.0.1 or [::1]",
                    host);
    return BERTH_OK;
}

static berth_status find_url(struct http_server *server, int fd, berth_error *error)
{
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    char host[INET6_ADDRSTRLEN], port[sizeof "65535"];
    if (getsockname(fd, (struct sockaddr *)&bound, &length) < 0 ||
        getnameinfo((struct sockaddr *)&bound, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return FAIL_ERRNO(error, "cannot read the socket's address");
    snprintf(server->url, sizeof server->url,
             strchr(host, ':') ? "http://[%s]:%s/metrics" : "http://%s:%s/metrics", host, port);
    return BERTH_OK;
}

static void resume_accepting(int fd, short what, void *listener)
{
    (void)fd;
    (void)what;
    evconnlistener_enable(listener);
}

/* When accept fails for want of descriptors the socket stays readable, and the loop would spin. */
static void pause_accepting(struct evconnlistener *listener, void *http)
{
    (void)http;
    const struct timeval pause = {.tv_usec = ACCEPT_PAUSE_MS * 1000L};
    if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume_accepting, listener,
                        &pause) == 0)
        evconnlistener_disable(listener);
}

static void log_libevent(int severity, const char *message)
{
    (void)severity;
    log_event("warning: metrics: %s", message);
}

berth_status http_bind(struct http_server *server, const char *address, berth_error *error)
{
    CLEANUP(freeaddrinfop) struct addrinfo *found = NULL;
    TRY(parse_address(address, &found, error));
    CLEANUP(close_fd) int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || evutil_make_listen_socket_reuseable(fd) < 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
        return FAIL_ERRNO(error, "cannot listen on %s", address);
    TRY(find_url(server, fd, error));
    event_set_log_callback(log_libevent);
    server->events = event_base_new();
    server->http = server->events ? evhttp_new(server->events) : NULL;
    struct evhttp_bound_socket *bound =
        server->http ? evhttp_accept_socket_with_handle(server->http, fcntl(fd, F_DUPFD_CLOEXEC, 0)) : NULL;
    if (!bound)
        return FAIL_ERRNO(error, "cannot serve on %s", address);
    evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), pause_accepting);
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_timeout(server->http, IDLE_TIMEOUT_SECONDS);
    evhttp_set_max_headers_size(server->http, LONGEST_REQUEST);
    evhttp_set_max_body_size(server->http, LONGEST_REQUEST);
    return BERTH_OK;
}

static void send_metrics(struct evhttp_request *request, void *context)
{
    struct agent *agent = context;
    CLEANUP(release_view) const berth_view *view = NULL;
    CLEANUP(text_free) struct text page = {0};
    if (berth->node_view(agent->node, &view, NULL) == BERTH_OK)
        metrics_write(&agent->metrics, view, &page);
    size_t length = evhttp_request_get_command(request) == EVHTTP_REQ_HEAD ? 0 : page.length;
    if (!view || page.failed ||
        evbuffer_add(evhttp_request_get_output_buffer(request), page.data, length) < 0) {
        evhttp_send_error(request, HTTP_INTERNAL, "Out of memory");
        return;
    }
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                      "text/plain; version=0.0.4; charset=utf-8");
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void leave_loop(int fd, short what, void *events)
{
    (void)fd;
    (void)what;
    event_base_loopbreak(events);
}

static void *serve(void *events)
{
    event_base_dispatch(events);
    return NULL;
}

berth_status http_start(struct http_server *server, struct agent *agent, berth_error *error)
{
    TRY(wakeup_open(&server->stop, error));
    server->stop_event = event_new(server->events, server->stop.fd, EV_READ, leave_loop, server->events);
    if (!server->stop_event || event_add(server->stop_event, NULL) < 0 ||
        evhttp_set_cb(server->http, "/metrics", send_metrics, agent) < 0)
        return FAIL_MEMORY(error);
    TRY(thread_start(&server->thread, "berth-metrics", serve, server->events, error));
    server->running = true;
    return BERTH_OK;
}

void http_close(struct http_server *server)
{
    if (server->running) {
        wakeup_raise(&server->stop);
        pthread_join(server->thread, NULL);
    }
    if (server->stop_event) {
        event_free(server->stop_event);
        wakeup_close(&server->stop);
    }
    if (server->http)
        evhttp_free(server->http);
    if (server->events)
        event_base_free(server->events);
}
