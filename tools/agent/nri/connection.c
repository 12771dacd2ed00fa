#include "tools/agent/nri/connection.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "rpc/socket.h"
#include "tools/agent/nri/session.h"
#include "tools/common/daemon/log.h"

enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 1000, /* short, since containers start unpinned meanwhile */
    SWEEP_INTERVAL_MS = 1000,
    FIRST_LIST_WAIT_MS = 1000,
    START_TIMEOUT_MS = 60000, /* other plugins may be let in first */
    READ_SIZE = 64 << 10,
    /* The runtime hangs up on a backlog of 256 frames, so a long reply is sent in bursts. */
    BURST_SIZE = 64 * (MUX_HEADER_SIZE + MUX_LONGEST_SENT),
    BURST_PAUSE_MS = 10,
};

void announce_changes(struct nri *nri)
{
    if (!nri->plugin.changed)
        return;
    nri->plugin.changed = false;
    nri->unsaved = true;
    wakeup_raise(&nri->wake_saver);
    nri->plugin.settings.changed(nri->plugin.settings.context);
}

static berth_status send_outgoing(struct nri *nri, int fd, struct text *outgoing, berth_error *error)
{
    for (size_t done = 0; done < outgoing->length && !nri->stopping;) {
        ssize_t sent =
            send(fd, outgoing->data + done, MIN(outgoing->length - done, BURST_SIZE), MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN && errno != EINTR)
            return FAIL_ERRNO(error, "cannot write to the runtime");
        done += (size_t)MAX(sent, 0);
        if (done < outgoing->length)
            wakeup_wait(NULL, deadline_in(BURST_PAUSE_MS));
    }
    text_free(outgoing);
    return BERTH_OK;
}

static berth_status step(struct nri *nri, struct session *session, berth_error *error)
{
    LOCK(&nri->lock);
    berth_status status = session_step(session, error);
    nri->synchronized = session->synchronized;
    announce_changes(nri);
    return status;
}

static berth_status receive(struct nri *nri, int fd, struct session *session, berth_error *error)
{
    char bytes[READ_SIZE];
    ssize_t length = recv(fd, bytes, sizeof bytes, 0);
    if (length == 0)
        return FAIL(error, BERTH_SYSTEM_ERROR, "the runtime hung up");
    if (length < 0)
        return errno == EAGAIN || errno == EINTR ? BERTH_OK
                                                 : FAIL_ERRNO(error, "cannot read from the runtime");
    if (!mux_receive(&session->received, bytes, (size_t)length))
        return FAIL_MEMORY(error);
    for (berth_status status; (status = step(nri, session, error)) != BERTH_NOT_FOUND;) {
        TRY(status);
        TRY(send_outgoing(nri, fd, &session->outgoing, error));
    }
    return BERTH_OK;
}

static void sweep(struct nri *nri)
{
    LOCK(&nri->lock);
    plugin_sweep(&nri->plugin);
    announce_changes(nri);
}

/* Ends without an error when the agent stops, or starts or ceases to pin: that takes a new Synchronize. */
static berth_status converse(struct nri *nri, int fd, struct session *session, berth_error *error)
{
    int64_t give_up = deadline_in(START_TIMEOUT_MS), next_sweep = deadline_in(SWEEP_INTERVAL_MS);
    TRY(session_begin(session, error));
    TRY(send_outgoing(nri, fd, &session->outgoing, error));
    while (!nri->stopping && session->pins == (nri->mode == MODE_PINNING)) {
        struct pollfd watched[] = {{fd, POLLIN}, {nri->wake_runtime_thread.fd, POLLIN}};
        poll(watched, COUNT_OF(watched), poll_timeout(next_sweep));
        if (watched[1].revents)
            wakeup_lower(&nri->wake_runtime_thread);
        if (watched[0].revents)
            TRY(receive(nri, fd, session, error));
        if (clock_now() < next_sweep)
            continue;
        if (session->synchronized)
            sweep(nri);
        else if (clock_now() > give_up)
            return FAIL(error, BERTH_SYSTEM_ERROR, "the runtime has not synchronized the plugin");
        next_sweep = deadline_in(SWEEP_INTERVAL_MS);
    }
    return BERTH_OK;
}

/* Returns whether it got as far as Synchronize. */
static bool connect_once(struct nri *nri, berth_error *error)
{
    const char *socket = nri->plugin.settings.socket;
    CLEANUP(close_fd) int fd = rpc_socket_connect(socket);
    if (fd < 0) {
        error_set_errno(error, "is NRI enabled in the runtime? cannot connect to %s", socket);
        return false;
    }
    CLEANUP(session_free) struct session session = {&nri->plugin, nri->mode == MODE_PINNING};
    if (converse(nri, fd, &session, error) == BERTH_OK)
        error_clear(error);
    nri->synchronized = false;
    nri->plugin.settings.changed(nri->plugin.settings.context);
    return session.synchronized;
}

void *follow_runtime(void *argument)
{
    struct nri *nri = argument;
    while (!nri->stopping && nri->mode == MODE_UNDECIDED) {
        wakeup_wait(&nri->wake_runtime_thread, DEADLINE_NEVER);
        wakeup_lower(&nri->wake_runtime_thread);
    }
    /* With the specs, the first Synchronize can plan whole pods. */
    specs_await_caught_up(&nri->plugin.specs, nri->stopping ? 0 : deadline_in(FIRST_LIST_WAIT_MS));
    berth_error logged = BERTH_ERROR_INIT;
    for (unsigned pause = 0; !nri->stopping;) {
        berth_error error = BERTH_ERROR_INIT;
        bool synchronized = connect_once(nri, &error);
        if (error.status != BERTH_OK && (synchronized || strcmp(error.message, logged.message) != 0))
            log_printf(&daemon_log, BERTH_LOG_WARNING, "new containers are not pinned for now: %s",
                       error.message);
        logged = error;
        pause = synchronized ? FIRST_PAUSE_MS : MIN(MAX(2 * pause, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
        if (!nri->stopping && wakeup_wait(&nri->wake_runtime_thread, deadline_in(pause)))
            wakeup_lower(&nri->wake_runtime_thread);
    }
    return NULL;
}
