/* How the drivers of Python tests print the outcome of a call. */
#pragma once

#include "rpc/grpc/status.h"

static inline const char *rpc_outcome_name(enum rpc_outcome outcome)
{
    return outcome == RPC_DONE ? "done" : outcome == RPC_REFUSED ? "refused" : "uncertain";
}
