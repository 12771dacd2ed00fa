/* Earlier names of base/proto.h, until their callers have moved. */
#pragma once

#include "base/proto.h"
#include "rpc/grpc/status.h"

#define rpc_message_new proto_new
#define rpc_messages_new proto_new_repeated
#define rpc_message_pack proto_pack

static inline void *rpc_message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                                       const void *bytes, size_t size, struct rpc_status *status)
{
    void *message = NULL;
    berth_error error;
    berth_status unpacked = proto_unpack(arena, type, bytes, size, &message, &error);
    if (unpacked == BERTH_NO_MEMORY)
        rpc_fail_memory(status);
    else if (unpacked != BERTH_OK)
        rpc_fail(status, RPC_INTERNAL, "%s", error.message);
    return message;
}
