/* One try at a client's call, over one connection. */
#pragma once

#include "rpc/grpc/client.h"
#include "rpc/grpc/framing.h"

struct rpc_attempt {
    const struct rpc_call *call;
    struct rpc_outgoing request;
    int64_t deadline;

    /* Consumes a complete message. Anything but RPC_OK, with `status` set, ends the call. */
    enum rpc_code (*deliver)(void *context, struct rpc_incoming *message, struct rpc_status *status);
    void *context;
};

/* Takes the connected `fd`. RPC_UNAVAILABLE that is not `sent` is safe to try again. */
enum rpc_outcome rpc_attempt_run(const struct rpc_attempt *attempt, int fd, struct rpc_status *status);

/* Sets `status` if the call is cancelled or past its deadline. */
bool rpc_attempt_is_over(const struct rpc_attempt *attempt, bool stopped, struct rpc_status *status);
