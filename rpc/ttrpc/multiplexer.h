/* NRI's multiplexer: two logical connections in the frames of one socket. It does no I/O itself. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum mux_connection {
    MUX_PLUGIN = 1,  /* the runtime calls the plugin */
    MUX_RUNTIME = 2, /* the plugin calls the runtime */
};

enum {
    MUX_HEADER_SIZE = 8,
    /* A longer frame can make the runtime hang up. Those that it sends are as long as a message. */
    MUX_LONGEST_SENT = 4096,
};

/* Zero is one that has received nothing. */
struct multiplexer {
    uint8_t header[MUX_HEADER_SIZE];
    size_t header_length;
    size_t left;             /* of the frame under way */
    struct text received[2]; /* by connection, less one */
};

/* Sorts bytes from the socket, in pieces of any size, into `received`. Frames of other connections are
 * dropped. False when out of memory. */
MUST_USE bool mux_receive(struct multiplexer *mux, const void *bytes, size_t length);

/* Appends bytes of a connection to `out`, as frames. */
void mux_put_frames(struct text *out, enum mux_connection connection, const void *bytes, size_t length);

void mux_free(struct multiplexer *mux);
