/* Blocking gRPC calls. Each runs on its caller's thread over a connection of its own, so calls never
 * delay one another, and there is nothing to open or close and nothing left between calls. */
#pragma once

#include "base/os.h"
#include "base/proto.h"
#include "rpc/grpc/status.h"

struct rpc_call {
    const char *socket;
    const ProtobufCServiceDescriptor *service; /* as &v1__pod_resources_lister__descriptor */
    const char *method;                        /* as "List" */
    const void *request;                       /* NULL for a message with no field set */
    unsigned timeout_ms;                       /* for the whole call; 0 for none */
    bool wait_for_server;                      /* keep dialling while nobody listens */
    const struct wakeup *stop;                 /* raising it cancels the call; may be NULL */
    unsigned dial_timeout_ms; /* if set, dialling has this long, and `timeout_ms` counts from its end */
};

/* `response` is the address of a pointer to the method's answer, set to one in `arena` when done. */
enum rpc_outcome rpc_unary(const struct rpc_call *call, struct arena *arena, void *response,
                           struct rpc_status *status);

/* Gets one message of a stream, valid until it returns. False cancels the call. */
typedef bool rpc_receiver(void *context, const void *message);

/* Follows a server's stream to its end. */
enum rpc_outcome rpc_follow(const struct rpc_call *call, rpc_receiver *receive, void *context,
                            struct rpc_status *status);
