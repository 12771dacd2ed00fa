/* A gRPC server of unary methods on a unix socket. Each call has a thread for as long as its handler runs,
 * so a handler may block without delaying other calls. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/proto.h"
#include "rpc/grpc/status.h"

/* One call, as its handler sees it. */
struct rpc_exchange {
    const void *request;
    void *response;           /* the method's answer with its defaults, to be filled in */
    struct arena *arena;      /* for what the response points to: it is packed after the handler returns */
    struct rpc_status status; /* to refuse: return rpc_fail(&exchange->status, code, ...) */
    pid_t caller;             /* the process that connected; 0 if it is outside this pid namespace */
};

/* RPC_OK sends the response. */
typedef enum rpc_code rpc_handler(void *context, struct rpc_exchange *exchange);

struct rpc_route {
    const ProtobufCServiceDescriptor *service;
    const char *method;
    rpc_handler *handle;
};

struct rpc_server;

/* Accepts calls from the moment it returns. The socket's folder must exist; see rpc_listener_open.
 * `routes` is borrowed until the server is closed. */
MUST_USE berth_status rpc_server_open(struct rpc_server **server, const char *socket,
                                      const struct rpc_route *routes, size_t route_count, void *context,
                                      berth_error *error);

/* Has the server take no more calls and abandon the running ones, whose answers are still sent. Does not
 * wait. For an owner that must then wake its handlers before it closes the server. Takes NULL. */
void rpc_server_stop(struct rpc_server *server);

/* Stops, removes the socket, and waits for running handlers but not for peers. Takes NULL. */
void rpc_server_close(struct rpc_server *server);
DEFINE_CLEANUP(struct rpc_server *, rpc_server_close)

/* Whether the caller has cancelled or gone, its deadline has passed, or the server is stopping. */
bool rpc_exchange_abandoned(struct rpc_exchange *exchange);
