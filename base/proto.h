/* protobuf-c messages in an arena. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/error.h"

/* A message with its defaults, or NULL. */
void *proto_new(struct arena *arena, const ProtobufCMessageDescriptor *type);

/* The value of a repeated field: an array of pointers to `count` new messages, or NULL. */
void *proto_new_repeated(struct arena *arena, const ProtobufCMessageDescriptor *type, size_t count);

/* The message's bytes, or NULL. */
void *proto_pack(struct arena *arena, const void *message, size_t *size);

/* Sets the pointer at `message_address`; absent strings are "", absent messages NULL. Fails with
 * BERTH_NO_MEMORY, or with BERTH_BAD_INPUT for bytes that are malformed or ask for too much memory. */
MUST_USE berth_status proto_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                                   const void *bytes, size_t size, void *message_address, berth_error *error);
