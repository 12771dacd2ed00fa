#include "rpc/grpc/connection.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/os.h"

static bool claim_answer(struct rpc_served_call *call)
{
    if (call->answered || !call->connection || call->connection->link.failure)
        return false;
    return call->answered = true;
}

void rpc_connection_refuse(struct rpc_served_call *call, enum rpc_code code, const char *message)
{
    if (!claim_answer(call))
        return;
    char number[16], encoded[RPC_ENCODED_SIZE];
    snprintf(number, sizeof number, "%d", (int)code);
    rpc_percent_encode(encoded, sizeof encoded, message);
    const nghttp2_nv trailers_only[] = {
        /* Not 200, lest a client that knows only HTTP take it for success. */
        rpc_header(":status", call->is_grpc ? "200" : "415"),
        rpc_header("content-type", "application/grpc"),
        rpc_header("grpc-status", number),
        rpc_header("grpc-message", encoded),
    };
    struct rpc_link *link = &call->connection->link;
    rpc_link_check(link, nghttp2_submit_response(link->session, call->stream_id, trailers_only,
                                                 COUNT_OF(trailers_only), NULL));
}

static void refuse_with_status(struct rpc_served_call *call)
{
    rpc_connection_refuse(call, call->exchange.status.code, call->exchange.status.message);
}

static ssize_t read_response(nghttp2_session *session, int32_t id, uint8_t *buffer, size_t capacity,
                             uint32_t *flags, nghttp2_data_source *source, void *owner)
{
    struct rpc_outgoing *response = source->ptr;
    size_t length = rpc_outgoing_read(response, buffer, capacity);
    if (response->sent == response->size) {
        const nghttp2_nv trailer = rpc_header("grpc-status", "0");
        *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
        rpc_link_check(owner, nghttp2_submit_trailer(session, id, &trailer, 1));
    }
    return (ssize_t)length;
}

void rpc_connection_answer(struct rpc_served_call *call)
{
    if (call->exchange.status.code != RPC_OK)
        refuse_with_status(call);
    if (!claim_answer(call))
        return;
    const nghttp2_nv headers[] = {rpc_header(":status", "200"),
                                  rpc_header("content-type", "application/grpc")};
    nghttp2_data_provider body = {.source.ptr = &call->response, .read_callback = read_response};
    struct rpc_link *link = &call->connection->link;
    rpc_link_check(
        link, nghttp2_submit_response(link->session, call->stream_id, headers, COUNT_OF(headers), &body));
}

static bool opens_call(const nghttp2_frame *frame)
{
    return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

/* The stream's call, while its request is still wanted. */
static struct rpc_served_call *arriving_call(nghttp2_session *session, int32_t id)
{
    struct rpc_served_call *call = nghttp2_session_get_stream_user_data(session, id);
    return call && !call->running && !call->answered ? call : NULL;
}

static int on_headers_begin(nghttp2_session *session, const nghttp2_frame *frame, void *owner)
{
    struct rpc_connection *connection = owner;
    if (!opens_call(frame))
        return 0;
    struct rpc_served_call *call = rpc_served_call_new(connection->dispatcher);
    if (!call)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    call->connection = connection;
    call->stream_id = frame->hd.stream_id;
    call->exchange.caller = connection->caller;
    nghttp2_session_set_stream_user_data(session, call->stream_id, call);
    return 0;
}

static void read_header(struct rpc_served_call *call, const char *name, const char *value)
{
    struct rpc_status *status = &call->exchange.status;
    int64_t timeout;
    if (strcmp(name, ":method") == 0) {
        call->is_post = strcmp(value, "POST") == 0;
    } else if (strcmp(name, "content-type") == 0) {
        call->is_grpc = rpc_is_grpc_content_type(value);
    } else if (strcmp(name, ":path") == 0) {
        call->route = rpc_dispatcher_route(call->dispatcher, value);
        if (!call->route)
            rpc_fail(status, RPC_UNIMPLEMENTED, "unknown method %s", value);
    } else if (strcmp(name, "grpc-encoding") == 0 && strcmp(value, "identity") != 0) {
        rpc_fail(status, RPC_UNIMPLEMENTED, "compression with %s is not supported", value);
    } else if (strcmp(name, "grpc-timeout") == 0) {
        if (rpc_timeout_parse(value, &timeout))
            call->deadline = clock_now() + timeout;
        else
            rpc_fail(status, RPC_INTERNAL, "malformed grpc-timeout: %s", value);
    }
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                     void *owner)
{
    (void)name_length, (void)value_length, (void)flags, (void)owner;
    struct rpc_served_call *call = arriving_call(session, frame->hd.stream_id);
    if (call && opens_call(frame))
        read_header(call, (const char *)name, (const char *)value);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes, size_t length,
                   void *owner)
{
    (void)flags, (void)owner;
    struct rpc_served_call *call = arriving_call(session, id);
    if (call && rpc_served_call_take(call, bytes, length) != RPC_OK)
        refuse_with_status(call);
    return 0;
}

static enum rpc_code check_headers(struct rpc_served_call *call)
{
    struct rpc_status *status = &call->exchange.status;
    if (status->code == RPC_OK && !(call->is_grpc && call->is_post && call->route))
        return rpc_fail(status, RPC_INTERNAL, "only gRPC is served here");
    return status->code;
}

static int on_frame_received(nghttp2_session *session, const nghttp2_frame *frame, void *owner)
{
    (void)owner;
    struct rpc_served_call *call = arriving_call(session, frame->hd.stream_id);
    if (call && (check_headers(call) != RPC_OK ||
                 (rpc_frame_ends_stream(frame) && rpc_served_call_start(call) != RPC_OK)))
        refuse_with_status(call);
    return 0;
}

/* An answer that comes before the end of its request tells the client to send no more of it. */
static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *owner)
{
    int32_t id = frame->hd.stream_id;
    if (rpc_frame_ends_stream(frame) && nghttp2_session_get_stream_remote_close(session, id) == 0)
        rpc_link_check(owner, nghttp2_submit_rst_stream(session, 0, id, NGHTTP2_NO_ERROR));
    return 0;
}

static void detach(struct rpc_served_call *call)
{
    call->connection = NULL;
    call->abandoned = true;
}

static int on_stream_closed(nghttp2_session *session, int32_t id, uint32_t reset, void *owner)
{
    (void)reset, (void)owner;
    struct rpc_served_call *call = nghttp2_session_get_stream_user_data(session, id);
    if (call)
        detach(call);
    return 0;
}

static const struct rpc_link_role server_role = {
    .is_server = true,
    .headers_begin = on_headers_begin,
    .header = on_header,
    .data = on_data,
    .frame_received = on_frame_received,
    .frame_sent = on_frame_sent,
    .stream_closed = on_stream_closed,
};

struct rpc_connection *rpc_connection_open(int fd, struct rpc_dispatcher *dispatcher)
{
    struct rpc_connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        close_fd(&fd);
        return NULL;
    }
    struct ucred peer = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    connection->caller = peer.pid;
    connection->dispatcher = dispatcher;
    rpc_link_open(&connection->link, fd, &server_role);
    return connection;
}

void rpc_connection_close(struct rpc_connection *connection)
{
    for (struct rpc_served_call *call = LIST_FIRST(&connection->dispatcher->calls); call;
         call = LIST_NEXT(call, entry))
        if (call->connection == connection)
            detach(call);
    rpc_link_close(&connection->link);
    free(connection);
}

void rpc_connection_go_away(struct rpc_connection *connection)
{
    struct rpc_link *link = &connection->link;
    if (link->failure)
        return;
    int32_t last = nghttp2_session_get_last_proc_stream_id(link->session);
    rpc_link_check(link, nghttp2_submit_goaway(link->session, 0, last, NGHTTP2_NO_ERROR, NULL, 0));
}
