/* What gRPC adds to HTTP/2: prefixed messages, and the values of its headers. */
#pragma once

#include "base/proto.h"
#include "base/text.h"
#include "rpc/grpc/status.h"

enum {
    RPC_PREFIX_SIZE = 5,
    RPC_TIMEOUT_SIZE = sizeof "99999999H",
    /* Peers take 8 KiB of headers in all. */
    RPC_ENCODED_SIZE = 6144,
};

/* A message on its way in. It grows with what arrives, not with what the prefix announces. */
struct rpc_incoming {
    uint8_t prefix[RPC_PREFIX_SIZE];
    size_t prefix_length;
    struct text body;
};

/* Takes bytes up to the end of the message, and moves past them. */
enum rpc_code rpc_incoming_take(struct rpc_incoming *incoming, const uint8_t **bytes, size_t *length,
                                struct rpc_status *status);
bool rpc_incoming_complete(const struct rpc_incoming *incoming);

/* Frees it, ready for the next message. */
void rpc_incoming_clear(struct rpc_incoming *incoming);

/* Unpacks a complete message, or gives NULL with `status` set. Clears `incoming`. */
void *rpc_incoming_unpack(struct rpc_incoming *incoming, struct arena *arena,
                          const ProtobufCMessageDescriptor *type, struct rpc_status *status);

/* A message on its way out, with its prefix. */
struct rpc_outgoing {
    uint8_t *bytes; /* to be freed */
    size_t size;
    size_t sent;
};

/* A NULL message is one with no field set. */
enum rpc_code rpc_outgoing_pack(struct rpc_outgoing *outgoing, const void *message,
                                struct rpc_status *status);

/* Copies the next bytes, and returns how many. */
size_t rpc_outgoing_read(struct rpc_outgoing *outgoing, uint8_t *buffer, size_t capacity);

/* grpc-message. Both cut what does not fit; decoding keeps a malformed escape as it stands. */
void rpc_percent_encode(char *buffer, size_t capacity, const char *text);
void rpc_percent_decode(char *buffer, size_t capacity, const char *encoded);

/* grpc-timeout, in nanoseconds. Formatting rounds up, and parsing stops at about a century. */
void rpc_timeout_format(char buffer[RPC_TIMEOUT_SIZE], int64_t nanoseconds);
bool rpc_timeout_parse(const char *text, int64_t *nanoseconds);

/* grpc-status. What is no known code is RPC_UNKNOWN. */
enum rpc_code rpc_code_parse(const char *text);

bool rpc_is_grpc_content_type(const char *text);
