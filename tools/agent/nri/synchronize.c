/* Synchronize: builds the node anew from what the runtime lists. Containers stay where they are if they can.
 */
#include "tools/agent/nri/plugin.h"
#include "tools/common/daemon/log.h"

/* Earlier records stay for what the runtime cannot tell: where containers were that have exited. */
static void assume_all_stopped(struct plugin *plugin)
{
    FOR_EACH_VALUE (struct pod, pod, &plugin->pods) {
        for (struct container *container = LIST_FIRST(&pod->containers), *next; container; container = next) {
            next = LIST_NEXT(container, entry);
            container_remove(plugin, container);
        }
        bool released = pod->released;
        pod_release(plugin, pod);
        pod->released = released;
        pod->started = false;
        free(STEAL(pod->sandbox_id));
    }
}

static bool record_sandboxes(struct plugin *plugin, const Nri__Listing *part, struct table *by_sandbox)
{
    for (size_t i = 0; i < part->n_pods; i++) {
        const Nri__Pod *sandbox = part->pods[i];
        struct pod *pod = pod_record(plugin, sandbox_uid(sandbox), sandbox);
        if (!pod || !set_string(&pod->sandbox_id, sandbox->id) || !table_put(by_sandbox, sandbox->id, pod))
            return false;
    }
    return true;
}

/* Stopped sandboxes are listed too, and unmarked: the current one is that of the containers. */
static bool record_containers(struct plugin *plugin, const Nri__Listing *part, const struct table *by_sandbox)
{
    for (size_t i = 0; i < part->n_containers; i++) {
        const Nri__Container *told = part->containers[i];
        struct pod *pod = table_get(by_sandbox, told->pod_sandbox_id);
        if (!pod || !*told->id || told->state == NRI__CONTAINER__STATE__STOPPED)
            continue;
        const struct container *container = container_record(plugin, pod, told);
        if (!container || (!container->superseded && !set_string(&pod->sandbox_id, told->pod_sandbox_id)))
            return false;
        pod->released = false;
        if (!pod->spec.pod)
            specs_copy(&plugin->specs, pod->uid, 0, &pod->spec);
    }
    return true;
}

/* A pod without running containers keeps its CPUs only if it had some, and may yet come back for them. */
static void drop_pods_that_have_gone(struct plugin *plugin)
{
    for (size_t i = plugin->pods.count; i--;) {
        struct pod *pod = plugin->pods.entries[i].value;
        enum pod_fate fate = pod->is_static ? FATE_UNKNOWN : specs_fate(&plugin->specs, pod->uid);
        if (pod_is_running(pod))
            pod->released = fate == FATE_ENDED;
        else if (!pod->sandbox_id || LIST_EMPTY(&pod->containers) || fate == FATE_ENDED ||
                 fate == FATE_UNLISTED)
            pod_forget(plugin, pod);
        else if (!pod->spec.pod)
            specs_copy(&plugin->specs, pod->uid, 0, &pod->spec);
    }
}

static void fetch_devices(struct plugin *plugin)
{
    bool lacking = false;
    FOR_EACH_VALUE (struct pod, pod, &plugin->pods)
        lacking |= pod_lacks_devices(pod);
    berth_error error = BERTH_ERROR_INIT;
    if (lacking && devices_fetch(plugin, NULL, &error) != BERTH_OK)
        log_printf(&daemon_log, BERTH_LOG_WARNING,
                   "containers that need a new place get it without regard to their devices: %s",
                   error.message);
}

static bool place_all(struct plugin *plugin, unsigned flags)
{
    FOR_EACH_VALUE (struct pod, pod, &plugin->pods)
        if (!pod->released && !pod_place_now(plugin, pod, flags))
            return false;
    return true;
}

berth_status plugin_synchronize(struct plugin *plugin, const Nri__Listing *const *parts, size_t count,
                                berth_error *error)
{
    CLEANUP(table_free) struct table by_sandbox = {0};
    assume_all_stopped(plugin);
    /* A container may come in an earlier part than its sandbox. */
    for (size_t i = 0; i < count; i++)
        if (!record_sandboxes(plugin, parts[i], &by_sandbox))
            return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        if (!record_containers(plugin, parts[i], &by_sandbox))
            return FAIL_MEMORY(error);
    drop_pods_that_have_gone(plugin);
    fetch_devices(plugin);
    /* Running containers get what they are on, then others what they last had, and then the rest a new place.
     */
    static const unsigned passes[] = {BERTH_GIVEN_KEEP_ONLY, BERTH_GIVEN_KEEP_ONLY, 0};
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        if (!place_all(plugin, passes[i]))
            return FAIL_MEMORY(error);
    plugin->has_updates = plugin->changed = true;
    return BERTH_OK;
}
