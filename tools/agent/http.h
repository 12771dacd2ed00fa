/* Serves /metrics on a loopback address. */
#pragma once

#include "base/os.h"
#include "tools/agent/agent.h"

/* Start from a zeroed struct, and call http_close even if binding or starting failed. */
struct http_server {
    struct event_base *events;
    struct evhttp *http;
    struct event *stop_event;
    struct wakeup stop;
    pthread_t thread;
    bool running;
    char url[96];
};

/* Binds HOST:PORT; requests wait until http_start. Port 0 is any free one. */
MUST_USE berth_status http_bind(struct http_server *server, const char *address, berth_error *error);
MUST_USE berth_status http_start(struct http_server *server, struct agent *agent, berth_error *error);
void http_close(struct http_server *server);
