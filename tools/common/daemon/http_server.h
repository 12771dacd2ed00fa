/* An HTTP server for probes, metrics and a scheduler's calls, on libevent and a thread of its own. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct http_exchange {
    const char *body; /* with a final NUL */
    size_t length;
    int code;           /* 200 at first */
    struct text answer; /* if it fails, the code becomes 500 */
};

struct http_route {
    const char *path;
    const char *content_type; /* of the answer */
    void (*handle)(void *context, struct http_exchange *exchange);
    bool post;   /* else GET and HEAD */
    bool blocks; /* each call gets a thread; other routes run one at a time, on the server's */
};

/* `routes` is borrowed until the server is closed. */
struct http_options {
    const char *address; /* HOST:PORT, with a numeric host or localhost; port 0 is any free one */
    bool any_address;    /* else only a loopback address is taken. With it, an empty HOST is all of them */
    size_t longest_body; /* a longer one gets 413 */
    const struct http_route *routes;
    size_t route_count;
    void *context;
};

struct http_server;

/* Binds the address; requests wait until http_server_start. */
MUST_USE berth_status http_server_open(const struct http_options *options, struct http_server **server,
                                       berth_error *error);
MUST_USE berth_status http_server_start(struct http_server *server, berth_error *error);

/* As http://127.0.0.1:9477, with the port that was bound. */
const char *http_server_url(const struct http_server *server);

/* Waits for running handlers, so wake those that block first. Takes NULL. */
void http_server_close(struct http_server *server);
