/* The plugin's two threads: one dials the runtime and moves bytes, and the other writes the saved state. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include "rpc/socket.h"
#include "tools/agent/nri/saved.h"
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

enum mode {
    MODE_UNDECIDED,
    MODE_PASSIVE,
    MODE_PINNING,
};

struct nri {
    pthread_mutex_t lock; /* covers the plugin and `unsaved`, and is never held for the disk or the socket */
    struct plugin plugin;
    bool unsaved;
    _Atomic enum mode mode;
    atomic_bool synchronized, stopping;
    struct wakeup wake_runtime_thread, wake_saver;
    pthread_t runtime_thread, saver;
    bool has_runtime_thread, has_saver;
    int folder_lock;
    struct text state_path;
};

/* Hold the lock. */
static void announce_changes(struct nri *nri)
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

static void *follow_runtime(void *argument)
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

static void take_unsaved(struct nri *nri, struct text *json)
{
    LOCK(&nri->lock);
    if (nri->unsaved)
        saved_write(&nri->plugin, json);
    nri->unsaved = false;
}

static void *save_state(void *argument)
{
    struct nri *nri = argument;
    CLEANUP(freep) char *saved = NULL;
    bool failing = false;
    for (bool last = false; !last;) {
        wakeup_wait(&nri->wake_saver, DEADLINE_NEVER);
        wakeup_lower(&nri->wake_saver);
        last = nri->stopping;
        CLEANUP(text_free) struct text json = {0};
        take_unsaved(nri, &json);
        if (!json.length || json.failed || is_same_string(json.data, saved))
            continue;
        berth_error error = BERTH_ERROR_INIT;
        bool failed =
            replace_file(nri->state_path.data, json.data, json.length, S_IRUSR | S_IWUSR, &error) != BERTH_OK;
        if (failed && !failing)
            log_printf(&daemon_log, BERTH_LOG_WARNING,
                       "pinning goes on, but a container that is down while the agent restarts may get other "
                       "CPUs: %s",
                       error.message);
        failing = failed;
        set_string(&saved, failed ? NULL : json.data);
    }
    return NULL;
}

static berth_status open_state(struct nri *nri, berth_error *error)
{
    const char *folder = nri->plugin.settings.root_dir;
    TRY(ensure_folder(folder, S_IRWXU, error));
    nri->folder_lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (nri->folder_lock < 0)
        return FAIL_ERRNO(error, "cannot open %s", folder);
    /* The runtime would let a second plugin of this name in, and then fail every creation. */
    if (flock(nri->folder_lock, LOCK_EX | LOCK_NB) < 0)
        return errno == EWOULDBLOCK
                   ? FAIL(error, BERTH_CONFLICT, "another agent pins from %s; stop it first", folder)
                   : FAIL_ERRNO(error, "cannot lock %s", folder);
    text_printf(&nri->state_path, "%s/pinned.json", folder);
    if (nri->state_path.failed)
        return FAIL_MEMORY(error);
    berth_error damage = BERTH_ERROR_INIT;
    if (saved_read(&nri->plugin, nri->state_path.data, &damage) != BERTH_OK)
        log_printf(&daemon_log, BERTH_LOG_WARNING,
                   "going by what the runtime tells, and not by the saved state: %s", damage.message);
    return BERTH_OK;
}

void nri_close(struct nri *nri)
{
    if (!nri)
        return;
    nri->stopping = true;
    if (nri->has_runtime_thread) {
        wakeup_raise(&nri->wake_runtime_thread);
        pthread_join(nri->runtime_thread, NULL);
    }
    if (nri->has_saver) {
        wakeup_raise(&nri->wake_saver);
        pthread_join(nri->saver, NULL);
    }
    plugin_close(&nri->plugin);
    wakeup_close(&nri->wake_runtime_thread);
    wakeup_close(&nri->wake_saver);
    close_fd(&nri->folder_lock);
    text_free(&nri->state_path);
    free(nri);
}
DEFINE_CLEANUP(struct nri *, nri_close)

berth_status nri_open(const struct nri_settings *settings, const berth_machine *machine,
                      const berth_config *config, struct nri **opened, berth_error *error)
{
    CLEANUP(nri_closep) struct nri *nri = malloc(sizeof *nri);
    if (!nri)
        return FAIL_MEMORY(error);
    *nri = (struct nri){.lock = PTHREAD_MUTEX_INITIALIZER,
                        .plugin.settings = *settings,
                        .wake_runtime_thread.fd = -1,
                        .wake_saver.fd = -1,
                        .folder_lock = -1};
    TRY(plugin_open(&nri->plugin, machine, config, error));
    TRY(open_state(nri, error));
    TRY(wakeup_open(&nri->wake_runtime_thread, error));
    TRY(wakeup_open(&nri->wake_saver, error));
    TRY(thread_start(&nri->saver, "berth-nri-save", save_state, nri, error));
    nri->has_saver = true;
    TRY(thread_start(&nri->runtime_thread, "berth-nri", follow_runtime, nri, error));
    nri->has_runtime_thread = true;
    *opened = STEAL(nri);
    return BERTH_OK;
}

void nri_set_pinning(struct nri *nri, bool pins)
{
    nri->mode = pins ? MODE_PINNING : MODE_PASSIVE;
    wakeup_raise(&nri->wake_runtime_thread);
}

berth_status nri_note_pod(struct nri *nri, const struct api_object *pod, berth_error *error)
{
    return specs_note(&nri->plugin.specs, pod, error);
}

void nri_note_caught_up(struct nri *nri, bool caught_up)
{
    specs_set_caught_up(&nri->plugin.specs, caught_up);
}

berth_node *nri_node(struct nri *nri)
{
    return nri->plugin.node;
}

DEFINE_RELEASE(inventory, berth_inventory *, inventory_free)

berth_status nri_set_devices(struct nri *nri, const char *json, size_t length, berth_error *error)
{
    struct plugin *plugin = &nri->plugin;
    CLEANUP(release_inventory) berth_inventory *inventory = NULL;
    TRY(berth->inventory_parse("GetAllocatableResources", json, length, berth->node_machine(plugin->node),
                               NULL, &inventory, error));
    LOCK(&nri->lock);
    TRY(berth->node_set_inventory(plugin->node, inventory, error));
    /* Pods keep their CPUs, and now hold the devices that the node did not know of. */
    FOR_EACH_VALUE (struct pod, pod, &plugin->pods)
        if (pod->decision && pod->device_count)
            pod_place_now(plugin, pod, 0);
    announce_changes(nri);
    return BERTH_OK;
}

bool nri_is_synchronized(struct nri *nri)
{
    return nri->synchronized;
}

static berth_status fork_between_events(struct nri *nri, berth_node **fork, berth_error *error)
{
    LOCK(&nri->lock);
    return berth->node_fork(nri->plugin.node, NULL, fork, error);
}

berth_status nri_foresee(struct nri *nri, berth_node *kubelet, berth_node **node, berth_error *error)
{
    CLEANUP(release_node) berth_node *fork = NULL;
    TRY(fork_between_events(nri, &fork, error));
    TRY(foresee_pods(&nri->plugin.specs, fork, kubelet, error));
    *node = STEAL(fork);
    return BERTH_OK;
}
