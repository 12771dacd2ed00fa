/* Serves /metrics on a loopback address. */
#pragma once

#include "base/os.h"
#include "tools/agent/agent.h"

/* Zero is closed. Close it after a failure too. */
struct http_server {
    struct event_base *events;
    struct evhttp *http;
    struct event *stop_event;
    struct wakeup stop;
    pthread_t thread;
    bool running;
    char url[96];
};

/* Takes the address, HOST:PORT, but answers nothing yet. Port 0 is any free one. */
MUST_USE berth_status http_bind(struct http_server *server, const char *address, berth_error *error);
MUST_USE berth_status http_start(struct http_server *server, struct agent *agent, berth_error *error);
void http_close(struct http_server *server);
