/* What the agent and its clients agree on: the sockets under a root directory, and the messages. */
#pragma once

#include <berth/container.h>

#include "base/arena.h"
#include "rpc/grpc/status.h"
#include "rpc/kubelet_layout.h"
#include "tools/agent/agent.pb-c.h"

#define AGENT_SOCKET "agent.sock"

enum {
    PART_BYTES = 2 << 20 /* below the 4 MiB that gRPC libraries take by default */
};

static inline bool fits_one_message(const void *message)
{
    return protobuf_c_message_get_packed_size(message) <= RPC_MAX_MESSAGE;
}

/* Each result is in `arena`, and points into its source. False when out of memory. */
bool runtime_to_message(const berth_runtime *runtime, struct arena *arena, Berth__V1__Runtime *message);
bool runtime_from_message(const Berth__V1__Runtime *message, struct arena *arena, berth_runtime *runtime);
