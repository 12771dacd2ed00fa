/* An HTTP/2 session on a non-blocking socket, for the client and the server alike. */
#pragma once

#include <nghttp2/nghttp2.h>

#include "rpc/grpc/framing.h"

enum {
    RPC_MAX_STREAMS = 1024
};

/* Each gets the link as its user data. */
struct rpc_link_role {
    bool is_server;
    nghttp2_on_begin_headers_callback headers_begin;
    nghttp2_on_header_callback header;
    nghttp2_on_data_chunk_recv_callback data;
    nghttp2_on_frame_recv_callback frame_received;
    nghttp2_on_frame_send_callback frame_sent;
    nghttp2_on_stream_close_callback stream_closed;
};

/* The first member of its owner, which is how callbacks find that. */
struct rpc_link {
    int fd;
    nghttp2_session *session;
    bool write_closed; /* the peer reads no more, but what it wrote may still hold an answer */
    int failure;       /* nghttp2's, or 0: the session cannot be used after one */
};

/* Takes `fd`, and queues the greeting. Close it even if `failure` is set. */
void rpc_link_open(struct rpc_link *link, int fd, const struct rpc_link_role *role);
void rpc_link_close(struct rpc_link *link);

/* Notes the result of an nghttp2_submit function. */
void rpc_link_check(struct rpc_link *link, int result);

/* Reads once, so that one peer cannot keep a thread to itself. */
void rpc_link_read(struct rpc_link *link);

/* Writes all that the socket and flow control take. */
void rpc_link_write(struct rpc_link *link);

/* What to poll for; 0 when the link is over. */
short rpc_link_events(const struct rpc_link *link);

nghttp2_nv rpc_header(const char *name, const char *value);
bool rpc_frame_ends_stream(const nghttp2_frame *frame);
