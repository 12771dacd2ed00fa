/* How a gRPC call ends. */
#pragma once

#include <stdbool.h>

#include "base/common.h"

/* In the order of their numbers on the wire. */
#define RPC_CODES(X)                                                                                         \
    X(OK)                                                                                                    \
    X(CANCELLED)                                                                                             \
    X(UNKNOWN)                                                                                               \
    X(INVALID_ARGUMENT)                                                                                      \
    X(DEADLINE_EXCEEDED)                                                                                     \
    X(NOT_FOUND)                                                                                             \
    X(ALREADY_EXISTS)                                                                                        \
    X(PERMISSION_DENIED)                                                                                     \
    X(RESOURCE_EXHAUSTED)                                                                                    \
    X(FAILED_PRECONDITION)                                                                                   \
    X(ABORTED)                                                                                               \
    X(OUT_OF_RANGE)                                                                                          \
    X(UNIMPLEMENTED)                                                                                         \
    X(INTERNAL)                                                                                              \
    X(UNAVAILABLE)                                                                                           \
    X(DATA_LOSS)                                                                                             \
    X(UNAUTHENTICATED)

enum rpc_code {
#define RPC_CODE_NAME(name) RPC_##name,
    RPC_CODES(RPC_CODE_NAME)
#undef RPC_CODE_NAME
};

enum rpc_outcome {
    RPC_DONE,
    RPC_REFUSED,   /* the server said no, or never got the call */
    RPC_UNCERTAIN, /* a deadline, a lost connection or an unreadable answer: the work may be done */
};

enum {
    RPC_MAX_MESSAGE = 16 << 20
};

struct rpc_status {
    enum rpc_code code;
    bool sent;          /* false when no server can have acted on the call */
    bool out_of_memory; /* in this process */
    char message[4096]; /* the peer's text, not escaped: FAIL and log_printf do that */
};

/* "DEADLINE_EXCEEDED" */
const char *rpc_code_name(enum rpc_code code);

/* Both set the code and the message, and return the code. */
PRINTF_LIKE(3, 4)
enum rpc_code rpc_fail(struct rpc_status *status, enum rpc_code code, const char *format, ...);
enum rpc_code rpc_fail_memory(struct rpc_status *status);
