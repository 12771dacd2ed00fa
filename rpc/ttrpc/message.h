/* ttrpc's requests and responses, on the connections of a multiplexer. */
#pragma once

#include "base/proto.h"
#include "rpc/ttrpc.pb-c.h"
#include "rpc/ttrpc/multiplexer.h"

enum {
    TTRPC_MAX_MESSAGE = 4 << 20
};

/* One of `request` and `response` is set. */
struct ttrpc_message {
    enum mux_connection connection;
    uint32_t stream; /* a caller's are odd and rise; a response repeats its request's */
    Ttrpc__Request *request;
    Ttrpc__Response *response;
};

/* Takes the next whole message out of the multiplexer, into `arena`. BERTH_NOT_FOUND when none has arrived.
 * After any other failure the socket is of no more use. */
MUST_USE berth_status ttrpc_take(struct multiplexer *mux, struct arena *arena, struct ttrpc_message *message,
                                 berth_error *error);

/* Appends the frames of a message to `out`. `payload`, a protobuf message or NULL, is packed into the request
 * or response first. BERTH_BAD_INPUT is a message over the limit. */
MUST_USE berth_status ttrpc_put(struct text *out, const struct ttrpc_message *message, const void *payload,
                                struct arena *arena, berth_error *error);
