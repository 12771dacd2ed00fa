#include "base/proto.h"

#include <string.h>

/* Limits on the memory for unpacking: two bytes on the wire can make protobuf-c allocate a whole struct. */
enum {
    UNPACKED_ALLOWANCE = 1 << 20,
    UNPACKED_PER_BYTE = 128,
    UNPACKED_LIMIT = 256 << 20,
};

struct allowance {
    struct arena *arena;
    size_t left;
    bool spent, out_of_memory;
};

void *proto_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, type->sizeof_message);
    if (message)
        protobuf_c_message_init(type, message);
    return message;
}

void *proto_new_repeated(struct arena *arena, const ProtobufCMessageDescriptor *type, size_t count)
{
    void **messages = ARENA_NEW(arena, void *, count);
    for (size_t i = 0; messages && i < count; i++) {
        messages[i] = proto_new(arena, type);
        if (!messages[i])
            return NULL;
    }
    return messages;
}

void *proto_pack(struct arena *arena, const void *message, size_t *size)
{
    void *bytes = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    if (bytes)
        *size = protobuf_c_message_pack(message, bytes);
    return bytes;
}

static void *spend(void *context, size_t size)
{
    struct allowance *allowance = context;
    if (size > allowance->left) {
        allowance->spent = true;
        return NULL;
    }
    allowance->left -= size;
    void *memory = arena_alloc(allowance->arena, size);
    allowance->out_of_memory |= !memory;
    return memory;
}

static void leave_to_arena(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

berth_status proto_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *bytes,
                          size_t size, void *message_address, berth_error *error)
{
    struct allowance allowance = {arena, MIN(UNPACKED_ALLOWANCE + size * UNPACKED_PER_BYTE, UNPACKED_LIMIT)};
    ProtobufCAllocator allocator = {spend, leave_to_arena, &allowance};
    void *message = protobuf_c_message_unpack(type, &allocator, size, bytes);
    if (allowance.out_of_memory)
        return FAIL_MEMORY(error);
    if (allowance.spent)
        return FAIL(error, BERTH_BAD_INPUT, "a %s of %zu bytes takes too much memory to read", type->name,
                    size);
    if (!message)
        return FAIL(error, BERTH_BAD_INPUT, "the message is not a valid %s", type->name);
    memcpy(message_address, &message, sizeof message);
    return BERTH_OK;
}
