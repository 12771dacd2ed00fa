#include "rpc/grpc/link.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/os.h"

enum {
    /* More than a socket buffers, so that the window is never what a sender waits for. */
    WINDOW_SIZE = 1 << 20,
    READ_SIZE = 32 << 10,
};

DEFINE_CLEANUP(nghttp2_option *, nghttp2_option_del)
DEFINE_CLEANUP(nghttp2_session_callbacks *, nghttp2_session_callbacks_del)

static ssize_t send_bytes(nghttp2_session *session, const uint8_t *bytes, size_t length, int flags,
                          void *owner)
{
    (void)session, (void)flags;
    struct rpc_link *link = owner;
    ssize_t sent = send(link->fd, bytes, length, MSG_NOSIGNAL);
    if (sent >= 0)
        return sent;
    if (errno == EPIPE || errno == ECONNRESET)
        link->write_closed = true;
    else if (errno != EAGAIN && errno != EINTR)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    return NGHTTP2_ERR_WOULDBLOCK;
}

static int new_session(struct rpc_link *link, const struct rpc_link_role *role)
{
    CLEANUP(nghttp2_session_callbacks_delp) nghttp2_session_callbacks *callbacks = NULL;
    CLEANUP(nghttp2_option_delp) nghttp2_option *option = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) || nghttp2_option_new(&option))
        return NGHTTP2_ERR_NOMEM;
    nghttp2_session_callbacks_set_send_callback(callbacks, send_bytes);
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, role->headers_begin);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, role->header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, role->data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, role->frame_received);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, role->frame_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, role->stream_closed);
    /* Go plugins that dial a path send it as their :authority, which HTTP's rules would refuse. */
    nghttp2_option_set_no_http_messaging(option, 1);
    nghttp2_option_set_no_closed_streams(option, 1);

    /* A failure leaves a freed pointer behind. */
    nghttp2_session *session;
    int failure = role->is_server ? nghttp2_session_server_new2(&session, callbacks, link, option)
                                  : nghttp2_session_client_new2(&session, callbacks, link, option);
    if (!failure)
        link->session = session;
    return failure;
}

void rpc_link_open(struct rpc_link *link, int fd, const struct rpc_link_role *role)
{
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_SIZE},
        role->is_server ? (nghttp2_settings_entry){NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, RPC_MAX_STREAMS}
                        : (nghttp2_settings_entry){NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
    };
    *link = (struct rpc_link){.fd = fd};
    link->failure = new_session(link, role);
    if (!link->failure)
        link->failure = nghttp2_submit_settings(link->session, 0, settings, COUNT_OF(settings));
    if (!link->failure)
        link->failure = nghttp2_session_set_local_window_size(link->session, 0, 0, WINDOW_SIZE);
}

void rpc_link_close(struct rpc_link *link)
{
    nghttp2_session_del(STEAL(link->session));
    close_fd(&link->fd);
}

void rpc_link_check(struct rpc_link *link, int result)
{
    if (result < 0 && !link->failure)
        link->failure = result;
}

void rpc_link_read(struct rpc_link *link)
{
    if (link->failure)
        return;
    uint8_t bytes[READ_SIZE];
    ssize_t length = recv(link->fd, bytes, sizeof bytes, 0);
    if (length > 0)
        rpc_link_check(link, (int)nghttp2_session_mem_recv(link->session, bytes, (size_t)length));
    else if (length == 0 || (errno != EAGAIN && errno != EINTR))
        link->failure = NGHTTP2_ERR_EOF;
}

void rpc_link_write(struct rpc_link *link)
{
    if (!link->failure && !link->write_closed)
        rpc_link_check(link, nghttp2_session_send(link->session));
}

short rpc_link_events(const struct rpc_link *link)
{
    if (link->failure)
        return 0;
    bool writes = !link->write_closed && nghttp2_session_want_write(link->session);
    return (short)((nghttp2_session_want_read(link->session) ? POLLIN : 0) | (writes ? POLLOUT : 0));
}

nghttp2_nv rpc_header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), NGHTTP2_NV_FLAG_NONE};
}

bool rpc_frame_ends_stream(const nghttp2_frame *frame)
{
    return (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
           (frame->hd.flags & NGHTTP2_FLAG_END_STREAM);
}
