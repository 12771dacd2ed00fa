#include "rpc/grpc/framing.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define SECOND INT64_C(1000000000)
#define LONGEST_TIMEOUT (INT64_MAX / 3)

enum {
    TIMEOUT_DIGITS = 8,
    LARGEST_TIMEOUT_COUNT = 99999999,
    ESCAPE_LENGTH = sizeof "%XX" - 1,
};

static const struct {
    char letter;
    int64_t nanoseconds;
} timeout_units[] = {
    {'n', 1}, {'u', 1000}, {'m', 1000000}, {'S', SECOND}, {'M', 60 * SECOND}, {'H', 3600 * SECOND},
};

static size_t announced_size(const struct rpc_incoming *incoming)
{
    uint32_t size;
    memcpy(&size, incoming->prefix + 1, sizeof size);
    return be32toh(size);
}

static enum rpc_code check_size(size_t size, struct rpc_status *status)
{
    if (size <= RPC_MAX_MESSAGE)
        return RPC_OK;
    return rpc_fail(status, RPC_RESOURCE_EXHAUSTED, "a message of %zu bytes is over the limit of %d", size,
                    RPC_MAX_MESSAGE);
}

enum rpc_code rpc_incoming_take(struct rpc_incoming *incoming, const uint8_t **bytes, size_t *length,
                                struct rpc_status *status)
{
    for (; *length && incoming->prefix_length < RPC_PREFIX_SIZE; --*length)
        incoming->prefix[incoming->prefix_length++] = *(*bytes)++;
    if (incoming->prefix_length < RPC_PREFIX_SIZE)
        return RPC_OK;
    if (incoming->prefix[0])
        return rpc_fail(status, RPC_INTERNAL, "a message is compressed, which was not agreed");
    size_t size = announced_size(incoming);
    if (check_size(size, status) != RPC_OK)
        return status->code;

    size_t taken = MIN(*length, size - incoming->body.length);
    text_append(&incoming->body, *bytes, taken);
    *bytes += taken;
    *length -= taken;
    return incoming->body.failed ? rpc_fail_memory(status) : RPC_OK;
}

bool rpc_incoming_complete(const struct rpc_incoming *incoming)
{
    return incoming->prefix_length == RPC_PREFIX_SIZE && incoming->body.length == announced_size(incoming);
}

void rpc_incoming_clear(struct rpc_incoming *incoming)
{
    text_free(&incoming->body);
    incoming->prefix_length = 0;
}

void *rpc_incoming_unpack(struct rpc_incoming *incoming, struct arena *arena,
                          const ProtobufCMessageDescriptor *type, struct rpc_status *status)
{
    void *message = NULL;
    berth_error error;
    berth_status unpacked =
        proto_unpack(arena, type, text_string(&incoming->body), incoming->body.length, &message, &error);
    if (unpacked == BERTH_NO_MEMORY)
        rpc_fail_memory(status);
    else if (unpacked != BERTH_OK)
        rpc_fail(status, RPC_INTERNAL, "%s", error.message);
    rpc_incoming_clear(incoming);
    return message;
}

enum rpc_code rpc_outgoing_pack(struct rpc_outgoing *outgoing, const void *message, struct rpc_status *status)
{
    size_t size = message ? protobuf_c_message_get_packed_size(message) : 0;
    if (check_size(size, status) != RPC_OK)
        return status->code;
    uint8_t *bytes = malloc(RPC_PREFIX_SIZE + size);
    if (!bytes)
        return rpc_fail_memory(status);
    bytes[0] = 0;
    memcpy(bytes + 1, &(uint32_t){htobe32((uint32_t)size)}, sizeof(uint32_t));
    if (message)
        protobuf_c_message_pack(message, bytes + RPC_PREFIX_SIZE);
    *outgoing = (struct rpc_outgoing){bytes, RPC_PREFIX_SIZE + size};
    return RPC_OK;
}

size_t rpc_outgoing_read(struct rpc_outgoing *outgoing, uint8_t *buffer, size_t capacity)
{
    size_t length = MIN(capacity, outgoing->size - outgoing->sent);
    memcpy(buffer, outgoing->bytes + outgoing->sent, length);
    outgoing->sent += length;
    return length;
}

void rpc_percent_encode(char *buffer, size_t capacity, const char *text)
{
    size_t used = 0, whole = 0;
    for (const unsigned char *byte = (const unsigned char *)text;; byte++) {
        /* A cut falls between characters. */
        if ((*byte & 0xc0) != 0x80)
            whole = used;
        if (!*byte || used + ESCAPE_LENGTH >= capacity)
            break;
        /* HTTP/2 forbids a space at either end of a value. */
        bool inner_space = *byte == ' ' && used && byte[1] && used + 4 * ESCAPE_LENGTH + 1 < capacity;
        if (inner_space || (*byte > ' ' && *byte <= '~' && *byte != '%'))
            buffer[used++] = (char)*byte;
        else
            used += (size_t)snprintf(buffer + used, ESCAPE_LENGTH + 1, "%%%02X", *byte);
    }
    buffer[whole] = '\0';
}

/* The byte that an escape stands for, or 0. */
static char unescape(const char *encoded)
{
    if (encoded[0] != '%' || !encoded[1])
        return 0;
    char digits[] = {encoded[1], encoded[2], '\0'};
    return (char)(strspn(digits, DIGITS "abcdefABCDEF") == 2 ? strtol(digits, NULL, 16) : 0);
}

void rpc_percent_decode(char *buffer, size_t capacity, const char *encoded)
{
    size_t used = 0;
    for (; *encoded && used + 1 < capacity; used++) {
        char escaped = unescape(encoded);
        buffer[used] = (char)(escaped ? escaped : *encoded);
        encoded += escaped ? ESCAPE_LENGTH : 1;
    }
    buffer[used] = '\0';
}

void rpc_timeout_format(char buffer[RPC_TIMEOUT_SIZE], int64_t nanoseconds)
{
    for (size_t i = 0; i < COUNT_OF(timeout_units); i++) {
        uint64_t count = (uint64_t)(MAX(nanoseconds, 1) - 1) / timeout_units[i].nanoseconds + 1;
        if (count <= LARGEST_TIMEOUT_COUNT) {
            snprintf(buffer, RPC_TIMEOUT_SIZE, "%u%c", (unsigned)count, timeout_units[i].letter);
            return;
        }
    }
}

bool rpc_timeout_parse(const char *text, int64_t *nanoseconds)
{
    size_t digits = strspn(text, DIGITS);
    if (!digits || digits > TIMEOUT_DIGITS || strlen(text) != digits + 1)
        return false;
    for (size_t i = 0; i < COUNT_OF(timeout_units); i++) {
        if (timeout_units[i].letter != text[digits])
            continue;
        int64_t count = strtol(text, NULL, 10), unit = timeout_units[i].nanoseconds;
        *nanoseconds = MIN(count, LONGEST_TIMEOUT / unit) * unit;
        return true;
    }
    return false;
}

enum rpc_code rpc_code_parse(const char *text)
{
    if (!*text || text[strspn(text, DIGITS)])
        return RPC_UNKNOWN;
    long number = strtol(text, NULL, 10);
    return number <= RPC_UNAUTHENTICATED ? (enum rpc_code)number : RPC_UNKNOWN;
}

bool rpc_is_grpc_content_type(const char *text)
{
    static const char type[] = "application/grpc";
    size_t length = strcspn(text, "+;");
    return length == sizeof type - 1 && memcmp(text, type, length) == 0;
}
