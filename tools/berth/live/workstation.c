#include "tools/berth/live/workstation.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <berth/live.h>

#include "base/os.h"
#include "tools/agent/protocol.h"
#include "tools/berth/live/run_lock.h"
#include "tools/common/files.h"

/* Any user may make a folder there, and a reboot, which ends all runs, empties it. */
#define SHARED_FOLDER "/run/lock/berth"
/* Never in the shared folder: a policy can name code to load, and an inventory sets the environment. */
#define SITE_POLICY "/etc/berth/policy.yaml"
#define SITE_DEVICES "/etc/berth/devices.yaml"
#define JOURNAL "journal"

enum {
    RETRY_MS = 5,
    TRIES_BEFORE_NOTE = 600,
    KEPT_MEBIBYTES = 256,
};

const struct option_spec option_through_agent = {
    "root-dir", "DIR", "Use the berth-agent that runs in this folder. Default: no agent."};

const struct option_spec option_state_dir = {
    "state-dir", "DIR",
    "The folder that all runs on this machine share. Default: $BERTH_STATE_DIR, or else " SHARED_FOLDER "."};

const struct option_spec option_workstation_policy = {
    "policy", "FILE", "Default: " SITE_POLICY ", or else best-effort with pinned CPUs and memory.",
    .letter = 'p'};

const struct option_spec option_workstation_devices = {"devices", "FILE",
                                                       "A device inventory. Default: " SITE_DEVICES
                                                       ", or else the GPUs and NICs that berth finds.",
                                                       .letter = 'd'};

berth_status choose_agent(const struct arguments *arguments, const char **root, berth_error *error)
{
    *root = option_value(arguments, &option_through_agent);
    for (const struct option_spec *const *spec = OPTIONS(HOST_OPTIONS); *root && *spec; spec++)
        if (*spec != &option_through_agent && option_given(arguments, *spec))
            return FAIL(error, BERTH_BAD_INPUT,
                        "--%s does not go with --root-dir: the agent has its own node", (*spec)->name);
    return BERTH_OK;
}

static const berth_numa_info *first_with_memory(const berth_machine_info *machine)
{
    for (size_t i = 0; i < machine->numa_count; i++) {
        const berth_numa_info *numa = machine->numa_nodes[i];
        if (numa->memory_count && numa->memory[0]->amount > (int64_t)KEPT_MEBIBYTES << 20)
            return numa;
    }
    return NULL;
}

/* It depends on the machine alone, since every run must come to the same one. */
static berth_status make_policy(struct setup *setup, const berth_log *log, berth_error *error)
{
    const berth_machine_info *machine = berth_machine_describe(setup->machine);
    const berth_numa_info *numa = first_with_memory(machine);
    CLEANUP(text_free) struct text text = {0};
    text_puts(&text, "topologyManagerPolicy: best-effort\nmaxPods: 4096\ntopologyManagerPolicyOptions:\n"
                     "  {prefer-closest-numa-nodes: true, max-allowable-numa-nodes: 64}\n");
    if (machine->cpu_count > 1)
        text_printf(&text, "cpuManagerPolicy: static\nreservedSystemCPUs: \"%" PRIu32 "\"\n",
                    machine->cpus[0]->id);
    if (numa)
        text_printf(&text,
                    "memoryManagerPolicy: Static\nevictionHard: {memory.available: %dMi}\n"
                    "reservedMemory: [{numaNode: %" PRIu32 ", limits: {memory: %dMi}}]\n",
                    KEPT_MEBIBYTES, numa->id, KEPT_MEBIBYTES);
    return text.failed
               ? FAIL_MEMORY(error)
               : berth_config_parse("the default policy", text.data, text.length, log, &setup->config, error);
}

static berth_status find_devices(struct setup *setup, const berth_log *log, berth_error *error)
{
    CLEANUP(berth_text_freep) char *text = NULL;
    TRY(berth_inventory_suggest(setup->machine, &text, error));
    return berth_inventory_parse("this machine's devices", text, strlen(text), setup->machine, log,
                                 &setup->inventory, error);
}

static const char *given_or_site(const struct invocation *call, const struct option_spec *spec,
                                 const char *site)
{
    const char *given = option_value(&call->arguments, spec);
    return given || !may_exist(site) ? given : site;
}

static berth_status make_folder(struct workstation *workstation, const struct arguments *arguments,
                                berth_error *error)
{
    const char *chosen = option_value(arguments, &option_state_dir), *inherited = getenv("BERTH_STATE_DIR");
    const char *folder = chosen ? chosen : inherited && *inherited ? inherited : SHARED_FOLDER;
    mode_t mask = umask(0);
    bool is_shared = strcmp(folder, SHARED_FOLDER) == 0;
    bool made = mkdir(folder, is_shared ? ACCESSPERMS : ACCESSPERMS & ~mask) == 0 || errno == EEXIST;
    umask(mask);
    CLEANUP(close_fd) int fd = made ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return FAIL_ERRNO(error, "cannot use %s as the state folder (--state-dir gives another)", folder);
    if (faccessat(fd, PLUGINS_FOLDER, F_OK, 0) == 0)
        return FAIL(error, BERTH_BAD_INPUT,
                    "%s is the folder of an agent or a kubelet; for an agent, use --root-dir", folder);
    workstation->folder = folder;
    return BERTH_OK;
}

berth_status workstation_open(struct workstation *workstation, const struct invocation *call,
                              berth_error *error)
{
    struct setup *setup = &workstation->setup;
    const berth_log *log = workstation->log = &call->log;
    const char *policy = given_or_site(call, &option_workstation_policy, SITE_POLICY);
    const char *devices = given_or_site(call, &option_workstation_devices, SITE_DEVICES);
    TRY(setup_open_machine(setup, call, error));
    TRY(policy ? berth_config_open(policy, log, &setup->config, error) : make_policy(setup, log, error));
    TRY(devices ? berth_inventory_open(devices, setup->machine, log, &setup->inventory, error)
                : find_devices(setup, log, error));
    return make_folder(workstation, &call->arguments, error);
}

void workstation_free(struct workstation *workstation)
{
    setup_free(&workstation->setup);
}

static berth_status wait_for_lock(int lock_folder, const struct workstation *workstation,
                                  const struct wakeup *stop, berth_error *error)
{
    for (unsigned tries = 1; flock(lock_folder, LOCK_EX | LOCK_NB) < 0; tries++) {
        if (errno != EWOULDBLOCK)
            return FAIL_ERRNO(error, "cannot lock %s", workstation->folder);
        if (tries == TRIES_BEFORE_NOTE)
            log_printf(workstation->log, BERTH_LOG_NOTE, "waiting for another run to unlock %s",
                       workstation->folder);
        if (wakeup_wait(stop, deadline_in(RETRY_MS)))
            return FAIL(error, BERTH_CONFLICT, "interrupted while waiting for %s", workstation->folder);
    }
    return BERTH_OK;
}

struct live_runs {
    const char *own_uid;
    const char **uids;
    size_t count;
    struct arena *arena;
};

static berth_status note_live_run(void *context, const char *uid, bool alive, berth_error *error)
{
    struct live_runs *runs = context;
    if (!alive || (runs->own_uid && strcmp(uid, runs->own_uid) == 0))
        return BERTH_OK;
    const char **slot = ARENA_PUSH(runs->arena, runs->uids, runs->count);
    return slot && (*slot = arena_strdup(runs->arena, uid)) ? BERTH_OK : FAIL_MEMORY(error);
}

/* The library makes a new journal that other users cannot write; its owner gives it the folder's mode. */
static void share_journal(int state)
{
    CLEANUP(close_fd) int fd = openat(state, JOURNAL, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat folder, file;
    if (fd >= 0 && fstat(state, &folder) == 0 && fstat(fd, &file) == 0 && file.st_nlink == 1)
        fchmod(fd, folder.st_mode & DEFFILEMODE);
}

static berth_status open_node(const struct workstation *workstation, berth_node **node, berth_error *error)
{
    const struct setup *setup = &workstation->setup;
    const berth_node_options options = {sizeof options,   setup->machine,   setup->config,
                                        setup->inventory, workstation->log, .reject_unknown_resources = true};
    const berth_live_options live = {sizeof live, workstation->folder, .without_plugins = true};
    berth_status status = berth_node_open_live(&options, &live, node, error);
    return status != BERTH_BAD_STATE
               ? status
               : error_wrap(error, status,
                            "while other runs last, all need the same machine, policy and devices");
}

berth_status shared_node_open(struct shared_node *shared, const struct workstation *workstation,
                              const char *own_uid, const struct wakeup *stop, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct live_runs runs = {own_uid, .arena = &arena};
    TRY(open_shared_folder(workstation->folder, RUN_LOCK_FOLDER, &shared->lock_folder, error));
    TRY(open_shared_folder(workstation->folder, "state", &shared->state, error));
    TRY(wait_for_lock(shared->lock_folder, workstation, stop, error));
    TRY(run_locks_sweep(shared->lock_folder, note_live_run, &runs, error));
    /* With no run left the journal is of no use, and would refuse a change of policy. */
    if (!runs.count)
        unlinkat(shared->state, JOURNAL, 0);
    TRY(open_node(workstation, &shared->node, error));
    share_journal(shared->state);
    return berth_keep_pods(shared->node, runs.uids, runs.count, error);
}

void shared_node_close(struct shared_node *shared)
{
    berth_node_close(STEAL(shared->node));
    if (shared->state >= 0)
        share_journal(shared->state);
    close_fd(&shared->state);
    close_fd(&shared->lock_folder);
}
