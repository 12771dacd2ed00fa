#include "rpc/grpc/attempt.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "rpc/grpc/link.h"

enum {
    HTTP_OK = 200,
    PATH_SIZE = 256,
};

struct stream {
    struct rpc_link link;
    const struct rpc_attempt *attempt;
    struct rpc_status *status;
    int32_t id;
    struct rpc_outgoing request;
    struct rpc_incoming incoming;
    long http_status;
    bool is_grpc, has_code;
    bool ended;
    bool answered; /* the server ended it with a status */
};

/* What the gRPC protocol makes of an answer that is only HTTP, and of a reset. */
static const struct {
    long http_status;
    enum rpc_code code;
} http_codes[] = {
    {400, RPC_INTERNAL},      {401, RPC_UNAUTHENTICATED}, {403, RPC_PERMISSION_DENIED},
    {404, RPC_UNIMPLEMENTED}, {429, RPC_UNAVAILABLE},     {502, RPC_UNAVAILABLE},
    {503, RPC_UNAVAILABLE},   {504, RPC_UNAVAILABLE},
};

static const enum rpc_code reset_codes[] = {
    [NGHTTP2_REFUSED_STREAM] = RPC_UNAVAILABLE,
    [NGHTTP2_CANCEL] = RPC_CANCELLED,
    [NGHTTP2_ENHANCE_YOUR_CALM] = RPC_RESOURCE_EXHAUSTED,
    [NGHTTP2_INADEQUATE_SECURITY] = RPC_PERMISSION_DENIED,
};

static bool is_open(const struct stream *stream, int32_t id)
{
    return !stream->ended && id == stream->id;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name_bytes,
                     size_t name_length, const uint8_t *value_bytes, size_t value_length, uint8_t flags,
                     void *owner)
{
    (void)session, (void)name_length, (void)value_length, (void)flags;
    struct stream *stream = owner;
    const char *name = (const char *)name_bytes, *value = (const char *)value_bytes;
    if (!is_open(stream, frame->hd.stream_id))
        return 0;
    if (strcmp(name, ":status") == 0) {
        stream->http_status = strtol(value, NULL, 10);
    } else if (strcmp(name, "content-type") == 0) {
        stream->is_grpc = rpc_is_grpc_content_type(value);
    } else if (strcmp(name, "grpc-message") == 0) {
        rpc_percent_decode(stream->status->message, sizeof stream->status->message, value);
    } else if (strcmp(name, "grpc-status") == 0 && rpc_frame_ends_stream(frame)) {
        stream->status->code = rpc_code_parse(value);
        stream->has_code = true;
    }
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes, size_t length,
                   void *owner)
{
    (void)session, (void)flags;
    struct stream *stream = owner;
    const struct rpc_attempt *attempt = stream->attempt;
    while (length && stream->is_grpc && is_open(stream, id)) {
        enum rpc_code code = rpc_incoming_take(&stream->incoming, &bytes, &length, stream->status);
        if (code == RPC_OK && rpc_incoming_complete(&stream->incoming))
            code = attempt->deliver(attempt->context, &stream->incoming, stream->status);
        stream->ended = code != RPC_OK;
    }
    return 0;
}

static void end_without_grpc(struct stream *stream)
{
    enum rpc_code code = RPC_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(http_codes); i++)
        if (http_codes[i].http_status == stream->http_status)
            code = http_codes[i].code;
    rpc_fail(stream->status, code, "the answer is not gRPC (HTTP status %ld)", stream->http_status);
    stream->ended = true;
}

static void end_with_answer(struct stream *stream)
{
    struct rpc_status *status = stream->status;
    stream->ended = true;
    if (!stream->has_code)
        rpc_fail(status, RPC_INTERNAL, "the answer ended without a status");
    else if (status->code == RPC_OK && stream->incoming.prefix_length)
        rpc_fail(status, RPC_INTERNAL, "the answer ended in the middle of a message");
    else
        stream->answered = true;
}

static int on_frame_received(nghttp2_session *session, const nghttp2_frame *frame, void *owner)
{
    (void)session;
    struct stream *stream = owner;
    if (!is_open(stream, frame->hd.stream_id))
        return 0;
    bool headers = frame->hd.type == NGHTTP2_HEADERS;
    stream->status->sent |= headers;
    if (headers && !stream->has_code && (stream->http_status != HTTP_OK || !stream->is_grpc))
        end_without_grpc(stream);
    else if (rpc_frame_ends_stream(frame))
        end_with_answer(stream);
    return 0;
}

static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *owner)
{
    (void)session;
    struct stream *stream = owner;
    stream->status->sent |= rpc_frame_ends_stream(frame);
    return 0;
}

static int on_stream_closed(nghttp2_session *session, int32_t id, uint32_t reset, void *owner)
{
    (void)session;
    struct stream *stream = owner;
    if (!is_open(stream, id))
        return 0;
    /* Also how a GOAWAY ends the streams that it leaves out. Either way they were not looked at. */
    if (reset == NGHTTP2_REFUSED_STREAM && !stream->http_status)
        stream->status->sent = false;
    bool known = reset < COUNT_OF(reset_codes) && reset_codes[reset] != RPC_OK;
    rpc_fail(stream->status, known ? reset_codes[reset] : RPC_INTERNAL, "the server reset the call (%s)",
             nghttp2_http2_strerror(reset));
    stream->ended = true;
    return 0;
}

static const struct rpc_link_role client_role = {
    .header = on_header,
    .data = on_data,
    .frame_received = on_frame_received,
    .frame_sent = on_frame_sent,
    .stream_closed = on_stream_closed,
};

static ssize_t read_request(nghttp2_session *session, int32_t id, uint8_t *buffer, size_t capacity,
                            uint32_t *flags, nghttp2_data_source *source, void *owner)
{
    (void)session, (void)id, (void)owner;
    struct rpc_outgoing *request = source->ptr;
    size_t length = rpc_outgoing_read(request, buffer, capacity);
    if (request->sent == request->size)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)length;
}

static void submit_request(struct stream *stream)
{
    const struct rpc_attempt *attempt = stream->attempt;
    char path[PATH_SIZE], timeout[RPC_TIMEOUT_SIZE];
    snprintf(path, sizeof path, "/%s/%s", attempt->call->service->name, attempt->call->method);
    rpc_timeout_format(timeout, attempt->deadline - clock_now());
    const nghttp2_nv headers[] = {
        rpc_header(":method", "POST"),       rpc_header(":scheme", "http"),
        rpc_header(":path", path),           rpc_header(":authority", "localhost"),
        rpc_header("te", "trailers"),        rpc_header("content-type", "application/grpc"),
        rpc_header("grpc-timeout", timeout),
    };
    size_t count = COUNT_OF(headers) - (attempt->deadline == DEADLINE_NEVER);
    nghttp2_data_provider body = {.source.ptr = &stream->request, .read_callback = read_request};
    stream->id = nghttp2_submit_request(stream->link.session, NULL, headers, count, &body, NULL);
    rpc_link_check(&stream->link, stream->id);
}

bool rpc_attempt_is_over(const struct rpc_attempt *attempt, bool stopped, struct rpc_status *status)
{
    if (stopped)
        rpc_fail(status, RPC_CANCELLED, "the call was cancelled");
    else if (clock_now() >= attempt->deadline)
        rpc_fail(status, RPC_DEADLINE_EXCEEDED, "no answer within %u ms", attempt->call->timeout_ms);
    else
        return false;
    return true;
}

static void end_with_link(struct stream *stream)
{
    int failure = stream->link.failure;
    if (failure == NGHTTP2_ERR_NOMEM)
        rpc_fail_memory(stream->status);
    else if (failure == NGHTTP2_ERR_EOF)
        rpc_fail(stream->status, RPC_UNAVAILABLE, "the connection was lost");
    else
        rpc_fail(stream->status, RPC_INTERNAL, "the server does not speak HTTP/2 properly");
    stream->ended = true;
}

static void step(struct stream *stream)
{
    const struct rpc_attempt *attempt = stream->attempt;
    rpc_link_write(&stream->link);
    if (stream->ended)
        return;
    struct pollfd watched[] = {
        {stream->link.fd, rpc_link_events(&stream->link)},
        {attempt->call->stop ? attempt->call->stop->fd : -1, POLLIN},
    };
    if (!watched[0].events) {
        end_with_link(stream);
        return;
    }
    if (poll(watched, COUNT_OF(watched), poll_timeout(attempt->deadline)) < 0 && errno != EINTR)
        rpc_link_check(&stream->link, NGHTTP2_ERR_NOMEM);
    if (watched[0].revents & ~POLLOUT)
        rpc_link_read(&stream->link);
    if (!stream->ended)
        stream->ended = rpc_attempt_is_over(attempt, watched[1].revents, stream->status);
}

static enum rpc_outcome outcome_of(const struct stream *stream)
{
    enum rpc_code code = stream->status->code;
    if (code == RPC_OK)
        return RPC_DONE;
    /* A server gives these two while its handler may still be at work. */
    bool cut_short = code == RPC_DEADLINE_EXCEEDED || code == RPC_CANCELLED;
    return !stream->status->sent || (stream->answered && !cut_short) ? RPC_REFUSED : RPC_UNCERTAIN;
}

enum rpc_outcome rpc_attempt_run(const struct rpc_attempt *attempt, int fd, struct rpc_status *status)
{
    struct stream stream = {.attempt = attempt, .status = status, .request = attempt->request};
    *status = (struct rpc_status){0};
    rpc_link_open(&stream.link, fd, &client_role);
    if (!stream.link.failure)
        submit_request(&stream);
    while (!stream.ended)
        step(&stream);
    /* Closing is what cancels an unfinished call. */
    rpc_link_close(&stream.link);
    rpc_incoming_clear(&stream.incoming);
    enum rpc_outcome outcome = outcome_of(&stream);
    /* The server knows the deadline too, and its way of giving up may arrive first. */
    if (outcome == RPC_UNCERTAIN && !status->out_of_memory)
        rpc_attempt_is_over(attempt, false, status);
    return outcome;
}
