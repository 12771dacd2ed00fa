#include "tests/support/api_server.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os.h"
#include "tests/support/check.h"

static bool is_whole(const char *request)
{
    const char *body = strstr(request, "\r\n\r\n"), *length = strstr(request, "Content-Length:");
    return body && (!length || strlen(body + 4) == strtoul(strchr(length, ' '), NULL, 10));
}

/* False when the client hangs up, or starts with TLS. */
static bool read_request(int fd, char *request, size_t capacity)
{
    const char tls_handshake = 0x16;
    for (size_t length = 0; !is_whole(request);) {
        ssize_t got = read(fd, request + length, capacity - length - 1);
        if (got <= 0 || *request == tls_handshake)
            return false;
        length += (size_t)got;
    }
    return true;
}

static void *serve(void *context)
{
    const struct api_server *server = context;
    for (;;) {
        CLEANUP(close_fd) int fd = accept4(server->fd, NULL, NULL, SOCK_CLOEXEC);
        char request[8192] = "";
        if (fd < 0)
            return NULL;
        if (!read_request(fd, request, sizeof request))
            continue;
        const char *answer = server->answer(request);
        dprintf(fd, "HTTP/1.1 %.3s Any\r\nConnection: close\r\n\r\n%s", answer, answer + strlen("200 "));
    }
}

void api_server_start(struct api_server *server)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    signal(SIGPIPE, SIG_IGN);
    server->fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(server->fd, (struct sockaddr *)&address, length), 0);
    assert_int_equal(listen(server->fd, SOMAXCONN), 0);
    assert_int_equal(getsockname(server->fd, (struct sockaddr *)&address, &length), 0);
    server->port = ntohs(address.sin_port);
    snprintf(server->kubeconfig, sizeof server->kubeconfig, "/tmp/berth-test-XXXXXX");
    CLEANUP(close_fd) int file = mkstemp(server->kubeconfig);
    char url[sizeof "http://127.0.0.1:65535"];
    snprintf(url, sizeof url, "http://127.0.0.1:%u", server->port);
    dprintf(file, KUBECONFIG_FORMAT, url);
    assert_ok(thread_start(&server->thread, "api-server", serve, server, &error));
}

void api_server_stop(struct api_server *server)
{
    shutdown(server->fd, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    close_fd(&server->fd);
    unlink(server->kubeconfig);
}
