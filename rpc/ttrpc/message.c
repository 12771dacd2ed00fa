#include "rpc/ttrpc/message.h"

#include <endian.h>
#include <string.h>

enum {
    TYPE_REQUEST = 1,
    TYPE_RESPONSE = 2,
};

struct header {
    uint32_t length, stream; /* big-endian */
    uint8_t type, flags;
} __attribute__((packed));

static berth_status check_size(size_t size, berth_error *error)
{
    if (size <= TTRPC_MAX_MESSAGE)
        return BERTH_OK;
    return FAIL(error, BERTH_BAD_INPUT, "a message of %zu bytes is over ttrpc's limit of %d", size,
                TTRPC_MAX_MESSAGE);
}

static berth_status take_from(struct text *received, struct arena *arena, struct ttrpc_message *message,
                              berth_error *error)
{
    struct header header;
    if (received->length < sizeof header)
        return BERTH_NOT_FOUND;
    memcpy(&header, received->data, sizeof header);
    size_t size = be32toh(header.length);
    TRY(check_size(size, error));
    if (received->length - sizeof header < size)
        return BERTH_NOT_FOUND;
    const char *body = received->data + sizeof header;
    message->stream = be32toh(header.stream);
    if (header.type == TYPE_REQUEST)
        TRY(proto_unpack(arena, &ttrpc__request__descriptor, body, size, &message->request, error));
    else if (header.type == TYPE_RESPONSE)
        TRY(proto_unpack(arena, &ttrpc__response__descriptor, body, size, &message->response, error));
    else
        return FAIL(error, BERTH_BAD_INPUT, "a message has the unknown type %d", header.type);
    received->length -= sizeof header + size;
    memmove(received->data, body + size, received->length);
    /* A Synchronize of megabytes comes once, and the connection lasts for months. */
    if (!received->length)
        text_free(received);
    return BERTH_OK;
}

berth_status ttrpc_take(struct multiplexer *mux, struct arena *arena, struct ttrpc_message *message,
                        berth_error *error)
{
    berth_status status = BERTH_NOT_FOUND;
    for (int connection = MUX_RUNTIME; status == BERTH_NOT_FOUND && connection >= MUX_PLUGIN; connection--) {
        *message = (struct ttrpc_message){(enum mux_connection)connection};
        status = take_from(&mux->received[connection - 1], arena, message, error);
    }
    return status;
}

berth_status ttrpc_put(struct text *out, const struct ttrpc_message *message, const void *payload,
                       struct arena *arena, berth_error *error)
{
    ProtobufCMessage *body = message->request ? &message->request->base : &message->response->base;
    ProtobufCBinaryData *field = message->request ? &message->request->payload : &message->response->payload;
    if (payload && !(field->data = proto_pack(arena, payload, &field->len)))
        return FAIL_MEMORY(error);
    size_t size = protobuf_c_message_get_packed_size(body);
    TRY(check_size(size, error));
    const struct header header = {htobe32((uint32_t)size), htobe32(message->stream),
                                  message->request ? TYPE_REQUEST : TYPE_RESPONSE};
    uint8_t *bytes = arena_alloc(arena, sizeof header + size);
    if (!bytes)
        return FAIL_MEMORY(error);
    protobuf_c_message_pack(body, mempcpy(bytes, &header, sizeof header));
    mux_put_frames(out, message->connection, bytes, sizeof header + size);
    return out->failed ? FAIL_MEMORY(error) : BERTH_OK;
}
