/* Gives the input to a multiplexer, whole and byte by byte, and checks that both give the same messages, and
 * that each message survives being sent again. */
#include <string.h>

#include "rpc/nri.pb-c.h"
#include "rpc/ttrpc/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void read_payload(const Ttrpc__Request *request, struct arena *arena)
{
    const ProtobufCMethodDescriptor *method =
        protobuf_c_service_descriptor_get_method_by_name(&nri__plugin__descriptor, request->method);
    const ProtobufCMessage *payload;
    if (method &&
        proto_unpack(arena, method->input, request->payload.data, request->payload.len, &payload, NULL) ==
            BERTH_OK &&
        !protobuf_c_message_check(payload))
        abort();
}

/* Sends each message on to `sent`, by connection. False once the socket would be closed. */
static bool relay(const void *bytes, size_t size, size_t piece, struct text sent[2])
{
    CLEANUP(mux_free) struct multiplexer mux = {0};
    CLEANUP(arena_free) struct arena arena = {0};
    for (size_t done = 0; done < size; done += piece) {
        if (!mux_receive(&mux, (const char *)bytes + done, MIN(piece, size - done)))
            abort();
        struct ttrpc_message message;
        for (berth_status status; (status = ttrpc_take(&mux, &arena, &message, NULL)) != BERTH_NOT_FOUND;) {
            if (status != BERTH_OK)
                return false;
            if (message.request)
                read_payload(message.request, &arena);
            if (ttrpc_put(&sent[message.connection - 1], &message, NULL, &arena, NULL) != BERTH_OK)
                return false;
        }
    }
    return true;
}

static bool is_same(const struct text *a, const struct text *b)
{
    return a->length == b->length && memcmp(text_string(a), text_string(b), a->length) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct text whole[2] = {0}, bytewise[2] = {0}, again[2] = {0};
    bool valid = relay(bytes, size, size, whole);
    if (valid != relay(bytes, size, 1, bytewise))
        abort();
    for (size_t i = 0; i < 2; i++) {
        if (valid &&
            !(is_same(&whole[i], &bytewise[i]) &&
              relay(whole[i].data, whole[i].length, whole[i].length, again) && is_same(&whole[i], &again[i])))
            abort();
        text_free(&whole[i]);
        text_free(&bytewise[i]);
        text_free(&again[i]);
    }
    return 0;
}
