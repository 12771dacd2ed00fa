/* protobuf-c messages in an arena. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "rpc/grpc/status.h"

/* A message with its defaults, or NULL. */
void *rpc_message_new(struct arena *arena, const ProtobufCMessageDescriptor *type);

/* The value of a repeated field: an array of pointers to `count` new messages, or NULL. */
void *rpc_messages_new(struct arena *arena, const ProtobufCMessageDescriptor *type, size_t count);

/* The message's bytes, or NULL. */
void *rpc_message_pack(struct arena *arena, const void *message, size_t *size);

/* The message, or NULL with `status` set. Absent strings are "", absent messages NULL. */
void *rpc_message_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *bytes,
                         size_t size, struct rpc_status *status);
