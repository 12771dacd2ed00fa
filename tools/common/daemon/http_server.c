#include "tools/common/daemon/http_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <string.h>

#include "base/os.h"
#include "tools/common/daemon/log.h"

enum {
    IDLE_TIMEOUT_SECONDS = 120, /* Go's client gives up an idle connection after 90 */
    ACCEPT_PAUSE_MS = 100,
    LONGEST_HEADERS = 16 << 10,
    SPARE_INPUT = 4 * LONGEST_HEADERS, /* so that libevent's own limits, which get an answer, come first */
    MOST_CALLS = 1024,
    HIGHEST_PORT = 65535,
};

/* A request whose handler has a thread. */
struct call {
    struct http_server *server;
    const struct http_route *route;
    struct evhttp_request *request; /* libevent keeps it until it is answered, even if the peer goes */
    struct http_exchange exchange;
    pthread_t thread;
    atomic_bool done;
    struct call *next;
};

/* Once it is started, only its own thread touches libevent and the calls. */
struct http_server {
    struct http_options options;
    struct event_base *events;
    struct evhttp *http;
    struct wakeup wakeup; /* a call is done, or the server is to stop */
    struct event *woken;
    atomic_bool stopping;
    pthread_t thread;
    bool running;
    struct call *calls;
    size_t call_count;
    char url[sizeof "http://[]:65535" + INET6_ADDRSTRLEN];
};

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo)
DEFINE_CLEANUP(struct http_server *, http_server_close)

static bool is_loopback(const struct addrinfo *found)
{
    const void *address = found->ai_addr;
    if (found->ai_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
           IN_LOOPBACKNET;
}

static bool has_ipv6(void)
{
    CLEANUP(close_fd) int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return fd >= 0;
}

/* Takes only numeric addresses and "localhost", so it never waits for DNS. */
static berth_status parse_address(const struct http_options *options, struct addrinfo **found,
                                  berth_error *error)
{
    const char *address = options->address;
    CLEANUP(freep) char *copy = strdup(address);
    if (!copy)
        return FAIL_MEMORY(error);
    char *host = copy + (*copy == '['), *port = strrchr(copy, ':');
    if (port)
        *port++ = '\0';
    host[strcspn(host, "]")] = '\0';
    if (!*host && options->any_address)
        host = has_ipv6() ? "::" : "0.0.0.0";
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    if (!port || !*port || strtoul(port, NULL, 10) > HIGHEST_PORT ||
        getaddrinfo(strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, port, &hints, found) != 0)
        return FAIL(error, BERTH_BAD_INPUT, "\"%s\" is not an address and a port, as in 127.0.0.1:9477",
                    address);
    if (!options->any_address && !is_loopback(*found))
        return FAIL(error, BERTH_BAD_INPUT,
                    "%s is not a loopback address; there is no authentication, so use 127.0.0.1 or [::1]",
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
    snprintf(server->url, sizeof server->url, strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host,
             port);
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

static void hang_up_if_full(struct evbuffer *input, const struct evbuffer_cb_info *change, void *connection)
{
    size_t most;
    bufferevent_getwatermark(connection, EV_READ, NULL, &most);
    if (change->n_added && evbuffer_get_length(input) >= most)
        bufferevent_trigger_event(connection, BEV_EVENT_READING | BEV_EVENT_EOF, BEV_TRIG_DEFER_CALLBACKS);
}

/* libevent limits headers and bodies, but would read the line with a chunk's size without end. */
static struct bufferevent *new_connection(struct event_base *events, void *context)
{
    const struct http_server *server = context;
    struct bufferevent *connection = bufferevent_socket_new(events, -1, 0);
    if (connection) {
        bufferevent_setwatermark(connection, EV_READ, 0, server->options.longest_body + SPARE_INPUT);
        evbuffer_add_cb(bufferevent_get_input(connection), hang_up_if_full, connection);
    }
    return connection;
}

static void log_libevent(int severity, const char *message)
{
    (void)severity;
    log_event("warning: HTTP: %s", message);
}

static void free_data(const void *data, size_t length, void *owned)
{
    (void)data;
    (void)length;
    free(owned);
}

static void send_answer(struct evhttp_request *request, const struct http_route *route,
                        struct http_exchange *exchange)
{
    CLEANUP(text_free) struct text answer = exchange->answer;
    bool has_body = answer.length && evhttp_request_get_command(request) != EVHTTP_REQ_HEAD;
    if (answer.failed ||
        (has_body && evbuffer_add_reference(evhttp_request_get_output_buffer(request), answer.data,
                                            answer.length, free_data, answer.data) < 0)) {
        evhttp_send_error(request, HTTP_INTERNAL, "Out of memory");
        return;
    }
    if (has_body)
        answer.data = NULL; /* libevent frees it */
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", route->content_type);
    evhttp_send_reply(request, exchange->code, NULL, NULL);
}

static void *run_call(void *context)
{
    struct call *call = context;
    call->route->handle(call->server->options.context, &call->exchange);
    call->done = true;
    wakeup_raise(&call->server->wakeup);
    return NULL;
}

static bool start_call(const struct call *wanted)
{
    struct http_server *server = wanted->server;
    CLEANUP(freep) struct call *call = server->call_count < MOST_CALLS ? malloc(sizeof *call) : NULL;
    if (!call)
        return false;
    memcpy(call, wanted, sizeof *call);
    if (thread_start(&call->thread, "berth-call", run_call, call, NULL) != BERTH_OK)
        return false;
    call->next = server->calls;
    server->calls = STEAL(call);
    server->call_count++;
    return true;
}

static void finish_calls(struct http_server *server, bool wait_for_all)
{
    for (struct call **link = &server->calls; *link;) {
        struct call *call = *link;
        if (!call->done && !wait_for_all) {
            link = &call->next;
            continue;
        }
        pthread_join(call->thread, NULL);
        send_answer(call->request, call->route, &call->exchange);
        *link = call->next;
        server->call_count--;
        free(call);
    }
}

static const struct http_route *find_route(const struct http_options *options, struct evhttp_request *request)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    for (size_t i = 0; path && i < options->route_count; i++)
        if (strcmp(options->routes[i].path, path) == 0)
            return &options->routes[i];
    return NULL;
}

static void dispatch(struct evhttp_request *request, void *context)
{
    struct http_server *server = context;
    const struct http_route *route = find_route(&server->options, request);
    if (!route || route->post != (evhttp_request_get_command(request) == EVHTTP_REQ_POST)) {
        evhttp_send_error(request, route ? HTTP_BADMETHOD : HTTP_NOTFOUND, NULL);
        return;
    }
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    struct call call = {server, route, request, {.length = evbuffer_get_length(input), .code = HTTP_OK}};
    call.exchange.body = evbuffer_add(input, "", 1) == 0 ? (const char *)evbuffer_pullup(input, -1) : NULL;
    if (call.exchange.body && !route->blocks) {
        route->handle(server->options.context, &call.exchange);
        send_answer(request, route, &call.exchange);
    } else if (!call.exchange.body || !start_call(&call)) {
        evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
    }
}

static void on_wakeup(int fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct http_server *server = context;
    wakeup_lower(&server->wakeup);
    finish_calls(server, false);
    if (server->stopping)
        event_base_loopbreak(server->events);
}

static berth_status listen_on(struct http_server *server, berth_error *error)
{
    const char *address = server->options.address;
    CLEANUP(freeaddrinfop) struct addrinfo *found = NULL;
    TRY(parse_address(&server->options, &found, error));
    CLEANUP(close_fd) int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Accepted sockets inherit TCP_NODELAY, without which the end of a long answer waits for an ACK. */
    if (fd < 0 || evutil_make_listen_socket_reuseable(fd) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
        return FAIL_ERRNO(error, "cannot listen on %s", address);
    TRY(find_url(server, fd, error));
    struct evhttp_bound_socket *bound = evhttp_accept_socket_with_handle(server->http, fd);
    if (!bound)
        return FAIL_ERRNO(error, "cannot serve on %s", address);
    fd = -1; /* NOLINT(clang-analyzer-deadcode.DeadStores): for the cleanup; evhttp_free closes it */
    evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), pause_accepting);
    return BERTH_OK;
}

berth_status http_server_open(const struct http_options *options, struct http_server **opened,
                              berth_error *error)
{
    CLEANUP(http_server_closep) struct http_server *server = calloc(1, sizeof *server);
    if (!server)
        return FAIL_MEMORY(error);
    server->options = *options;
    TRY(wakeup_open(&server->wakeup, error));
    event_set_log_callback(log_libevent);
    if (!(server->events = event_base_new()) || !(server->http = evhttp_new(server->events)))
        return FAIL_MEMORY(error);
    server->woken = event_new(server->events, server->wakeup.fd, EV_READ | EV_PERSIST, on_wakeup, server);
    if (!server->woken || event_add(server->woken, NULL) < 0)
        return FAIL_MEMORY(error);
    evhttp_set_bevcb(server->http, new_connection, server);
    evhttp_set_gencb(server->http, dispatch, server);
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST);
    evhttp_set_timeout(server->http, IDLE_TIMEOUT_SECONDS);
    evhttp_set_max_headers_size(server->http, LONGEST_HEADERS);
    evhttp_set_max_body_size(server->http, (ev_ssize_t)options->longest_body);
    TRY(listen_on(server, error));
    *opened = STEAL(server);
    return BERTH_OK;
}

static void *serve(void *events)
{
    event_base_dispatch(events);
    return NULL;
}

berth_status http_server_start(struct http_server *server, berth_error *error)
{
    TRY(thread_start(&server->thread, "berth-http", serve, server->events, error));
    server->running = true;
    return BERTH_OK;
}

const char *http_server_url(const struct http_server *server)
{
    return server->url;
}

void http_server_close(struct http_server *server)
{
    if (!server)
        return;
    if (server->running) {
        server->stopping = true;
        wakeup_raise(&server->wakeup);
        pthread_join(server->thread, NULL);
        finish_calls(server, true);
    }
    if (server->woken)
        event_free(server->woken);
    if (server->http)
        evhttp_free(server->http);
    if (server->events)
        event_base_free(server->events);
    wakeup_close(&server->wakeup);
    free(server);
}
