/* A server's calls, and the threads that run their handlers. Only the server's own thread uses this, except
 * for what is atomic. */
#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "base/os.h"
#include "rpc/grpc/framing.h"
#include "rpc/grpc/server.h"

struct rpc_served_call {
    struct rpc_exchange exchange; /* first, so that a handler's pointer leads here */
    LIST_ENTRY(rpc_served_call) entry;
    struct rpc_dispatcher *dispatcher;

    struct rpc_connection *connection; /* NULL once the stream is closed */
    int32_t stream_id;
    bool is_post, is_grpc;
    int64_t deadline;
    bool answered;

    /* While `running`, these and `exchange` are the handler's. */
    const struct rpc_route *route;
    struct rpc_incoming request;
    struct rpc_outgoing response;

    bool running;
    pthread_t thread;
    atomic_bool handled;
    atomic_bool abandoned; /* nobody waits for the answer any more */
};

struct rpc_dispatcher {
    const struct rpc_route *routes;
    size_t route_count;
    void *context;

    LIST_HEAD(, rpc_served_call) calls;
    size_t running;
    size_t half_sent_bytes;

    struct wakeup wake; /* a handler has returned, or the server is stopping */
    atomic_bool stopping;
};

/* The route of "/package.Service/Method", or NULL. */
const struct rpc_route *rpc_dispatcher_route(const struct rpc_dispatcher *dispatcher, const char *path);

struct rpc_served_call *rpc_served_call_new(struct rpc_dispatcher *dispatcher);

/* Takes a piece of the request, and at its end starts the handler. A failure is in `exchange.status`. */
enum rpc_code rpc_served_call_take(struct rpc_served_call *call, const uint8_t *bytes, size_t length);
enum rpc_code rpc_served_call_start(struct rpc_served_call *call);

/* True, once, when its handler has returned. */
bool rpc_served_call_collect(struct rpc_served_call *call);

/* It must not be running. */
void rpc_served_call_free(struct rpc_served_call *call);
