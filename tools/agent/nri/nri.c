/* Opening and closing the plugin, the thread that writes the saved state, and the calls of its owner. */
#include <sys/stat.h>

#include "tools/agent/nri/connection.h"
#include "tools/agent/nri/saved.h"
#include "tools/common/daemon/log.h"

enum {
    SAVE_AGAIN_MS = 1000
};

static void take_unsaved(struct nri *nri, bool is_retry, struct text *json)
{
    LOCK(&nri->lock);
    if (nri->unsaved || is_retry)
        saved_write(&nri->plugin, json);
    nri->unsaved = false;
}

static void *save_state(void *argument)
{
    struct nri *nri = argument;
    CLEANUP(freep) char *saved = NULL;
    for (bool last = false, failing = false; !last;) {
        wakeup_wait(&nri->wake_saver, failing ? deadline_in(SAVE_AGAIN_MS) : DEADLINE_NEVER);
        wakeup_lower(&nri->wake_saver);
        last = nri->stopping;
        CLEANUP(text_free) struct text json = {0};
        take_unsaved(nri, failing, &json);
        if (!json.failed && (!json.length || is_same_string(json.data, saved)))
            continue;
        berth_error error = BERTH_ERROR_INIT;
        berth_status status = json.failed ? FAIL_MEMORY(&error)
                                          : replace_file(nri->state_path.data, json.data, json.length,
                                                         S_IRUSR | S_IWUSR, &error);
        if (status != BERTH_OK && !failing)
            log_printf(&daemon_log, BERTH_LOG_WARNING,
                       "pinning goes on, but a container that is down while the agent restarts may get other "
                       "CPUs: %s",
                       error.message);
        failing = status != BERTH_OK;
        set_string(&saved, failing ? NULL : json.data);
    }
    return NULL;
}

static berth_status open_state(struct nri *nri, berth_error *error)
{
    const char *folder = nri->plugin.settings.root_dir;
    TRY(ensure_folder(folder, S_IRWXU, error));
    /* The runtime would let a second plugin of this name in, and then fail every creation. */
    berth_status status = lock_folder(folder, &nri->folder_lock, error);
    if (status == BERTH_CONFLICT)
        return FAIL(error, status, "another agent pins from %s; stop it first", folder);
    TRY(status);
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
