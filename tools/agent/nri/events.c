/* What each of the runtime's events does. They may be lost, late or out of order, so none relies on another
 * having come. */
#include <string.h>

#include "base/proto.h"
#include "tools/agent/nri/plugin.h"

/* How long a pod without containers is kept when nothing says that it is still there. The second is twice the
 * kubelet's longest pause before it restarts a container. */
#define UNLISTED_PATIENCE (10000 * MILLISECOND)
#define UNKNOWN_PATIENCE (600000 * MILLISECOND)

static bool has_gone(struct plugin *plugin, const struct pod *pod)
{
    enum pod_fate fate = pod->is_static ? FATE_UNKNOWN : specs_fate(&plugin->specs, pod->uid);
    if (fate == FATE_ENDED || (fate == FATE_UNLISTED && pod->spec.pod))
        return true;
    int64_t idle = pod_is_running(pod) ? 0 : clock_now() - pod->last_event;
    return (fate == FATE_UNLISTED && idle > UNLISTED_PATIENCE) ||
           (fate == FATE_UNKNOWN && idle > UNKNOWN_PATIENCE);
}

void plugin_sweep(struct plugin *plugin)
{
    for (size_t i = plugin->pods.count; i--;) {
        struct pod *pod = plugin->pods.entries[i].value;
        if (!pod->name) /* saved, and Synchronize is still to come */
            continue;
        bool gone = has_gone(plugin, pod);
        if (gone && !pod_is_running(pod))
            pod_forget(plugin, pod);
        else if (gone)
            pod_release(plugin, pod);
        else if (!pod->spec.pod && !pod->released && specs_copy(&plugin->specs, pod->uid, 0, &pod->spec) &&
                 pod_is_running(pod))
            pod_place_now(plugin, pod, 0);
    }
}

/* Finds the spec and the devices, as far as that can be done in time. Returns whether it learnt anything. */
static bool learn(struct plugin *plugin, struct pod *pod, const Nri__Container *told, bool waits)
{
    int64_t now = clock_now(), halfway = now + (plugin->deadline - now) / 2;
    bool learnt =
        !pod->spec.pod && !pod->is_static &&
        specs_copy(&plugin->specs, pod->uid, waits && pod_may_be_pinned(pod) ? halfway : 0, &pod->spec);
    if (told && !pod->spec.pod && !pod->is_static)
        pod_notify(
            plugin, pod, NOTICE_NO_SPEC,
            "The API server has not given its spec, so each container is placed when it is created, by "
            "the amounts that the runtime tells.");
    if (!pod_lacks_devices(pod) || (!waits && !pod_may_be_pinned(pod)))
        return learnt;
    berth_error error = BERTH_ERROR_INIT;
    if (devices_fetch(plugin, pod, &error) == BERTH_OK)
        return true;
    if (!told)
        return learnt;
    learnt |= devices_guess(plugin, pod, told);
    pod_notify(plugin, pod, NOTICE_NO_DEVICES, "It is placed %s. %s",
               pod->device_count ? "beside the devices that its environment names"
                                 : "without regard to devices",
               error.message);
    return learnt;
}

/* Also notes that this is the pod's current sandbox. */
static struct pod *enter_sandbox(struct plugin *plugin, const Nri__Pod *sandbox)
{
    struct pod *pod = pod_record(plugin, sandbox_uid(sandbox), sandbox);
    if (!pod || !set_string(&pod->sandbox_id, sandbox->id))
        return NULL;
    pod_set_lends(plugin, pod, false);
    return pod;
}

/* A pod that must wait gets its error at CreateContainer: each new sandbox would set up its network again. */
static void run_pod_sandbox(struct plugin *plugin, const Nri__Pod *sandbox)
{
    struct pod *pod = enter_sandbox(plugin, sandbox);
    if (!pod)
        return;
    pod->started = false;
    learn(plugin, pod, NULL, true);
    /* After the wait for its spec, the watch has also told of the pods that made room for it. */
    plugin_sweep(plugin);
    berth_error error = BERTH_ERROR_INIT;
    pod = table_get(&plugin->pods, sandbox_uid(sandbox));
    if (pod)
        pod_place(plugin, pod, 0, &error);
}

static void end_pod_sandbox(struct plugin *plugin, const Nri__Pod *sandbox, bool removed)
{
    struct pod *pod = table_get(&plugin->pods, sandbox_uid(sandbox));
    if (!pod)
        return;
    for (struct container *container = LIST_FIRST(&pod->containers), *next; removed && container;
         container = next) {
        next = LIST_NEXT(container, entry);
        if (is_same_string(container->sandbox_id, sandbox->id))
            container_remove(plugin, container);
    }
    if (!is_same_string(pod->sandbox_id, sandbox->id))
        return;
    pod_release(plugin, pod);
    if (removed && !pod_is_running(pod))
        pod_forget(plugin, pod);
}

static bool is_init_before(const struct pod *pod, const char *name, const berth_placement *later)
{
    for (const berth_placement *const *each = pod->decision->containers; *each != later; each++)
        if ((*each)->role == BERTH_ROLE_INIT && strcmp((*each)->name, name) == 0)
            return true;
    return false;
}

/* Earlier init containers have exited when a container is created, whatever the order of the events. */
static void note_progress(struct pod *pod, const struct container *created)
{
    const berth_placement *placement = pod_placement(pod, created->name);
    if (!placement)
        return;
    pod->started &= placement->role != BERTH_ROLE_INIT;
    struct container *other;
    LIST_FOREACH (other, &pod->containers, entry)
        other->running &= !is_init_before(pod, other->name, placement);
}

static struct container *add_container(struct plugin *plugin, const Nri__Event *event)
{
    struct pod *pod = enter_sandbox(plugin, event->pod);
    if (!pod)
        return NULL;
    /* A plan that no container has used yet is made again with what has been learnt since. */
    if (learn(plugin, pod, event->container, !pod->decision && LIST_EMPTY(&pod->containers)) &&
        LIST_EMPTY(&pod->containers))
        pod_release(plugin, pod);
    struct container *container = container_record(plugin, pod, event->container);
    if (container)
        note_progress(pod, container);
    return container;
}

berth_status plugin_create_container(struct plugin *plugin, const Nri__Event *event, struct arena *arena,
                                     Nri__CreationAnswer *answer, berth_error *error)
{
    struct container *container = add_container(plugin, event);
    if (!container)
        return FAIL_MEMORY(error);
    struct pod *pod = container->pod;
    plugin->has_updates |= !pod->decision && LIST_NEXT(container, entry);
    berth_status status = pod_place(plugin, pod, 0, error);
    if (status == BERTH_NO_MEMORY)
        return status;
    if (status == BERTH_CONFLICT) {
        container_remove(plugin, container);
        return status;
    }
    /* Its own settings come first, since a reply must not update the container that is being created. */
    Nri__Updates updates = NRI__UPDATES__INIT;
    if (!(answer->adjustment = proto_new(arena, &nri__adjustment__descriptor)) ||
        !(answer->adjustment->os = proto_new(arena, &nri__adjustment_linux__descriptor)) ||
        !(answer->adjustment->os->resources = container_settings(plugin, container, arena)) ||
        !updates_add_needed(plugin, false, arena, &updates))
        return FAIL_MEMORY(error);
    answer->updates = updates.updates;
    answer->n_updates = updates.n_updates;
    return BERTH_OK;
}

/* A container that was created while the plugin was away, and too late for Synchronize, is taken up here. */
static struct container *find_running(struct plugin *plugin, const Nri__Event *event)
{
    struct container *container = table_get(&plugin->containers, event->container->id);
    if (container)
        return container->running ? container : NULL;
    const struct pod *pod = table_get(&plugin->pods, sandbox_uid(event->pod));
    if (event->container->state == NRI__CONTAINER__STATE__STOPPED ||
        (pod && (pod->released || !is_same_string(pod->sandbox_id, event->pod->id))))
        return NULL;
    for (const struct container *other = pod ? LIST_FIRST(&pod->containers) : NULL; other;
         other = LIST_NEXT(other, entry))
        if (other->running && strcmp(other->name, event->container->name) == 0)
            return NULL;
    container = add_container(plugin, event);
    if (container) {
        pod_place_now(plugin, container->pod, 0);
        container->strayed = plugin->has_strays = plugin->has_updates = true;
    }
    return container;
}

berth_status plugin_update_container(struct plugin *plugin, const Nri__Event *event, struct arena *arena,
                                     Nri__Updates *answer, berth_error *error)
{
    struct container *container = find_running(plugin, event);
    if (container && !container->superseded && !container->pod->released) {
        const struct amounts before = container->amounts;
        amounts_update(&container->amounts, event->resources);
        berth_status status = pod_place(plugin, container->pod, 0, error);
        if (status != BERTH_OK) {
            container->amounts = before;
            if (status == BERTH_CONFLICT || status == BERTH_NO_MEMORY)
                return status;
        }
    }
    /* Its own settings are sent even if they are the same, or the quota would return. */
    if ((container && !updates_add(plugin, container, arena, answer)) ||
        !updates_add_needed(plugin, false, arena, answer))
        return FAIL_MEMORY(error);
    return BERTH_OK;
}

berth_status plugin_stop_container(struct plugin *plugin, const Nri__Event *event, struct arena *arena,
                                   Nri__Updates *answer, berth_error *error)
{
    struct container *container = table_get(&plugin->containers, event->container->id);
    if (container) {
        struct pod *pod = container->pod;
        container->running = false;
        pod->last_event = clock_now();
        if (pod->decision && pod->started && !pod_is_running(pod) &&
            specs_fate(&plugin->specs, pod->uid) != FATE_STAYS)
            pod_set_lends(plugin, pod, true);
    }
    return updates_add_needed(plugin, false, arena, answer) ? BERTH_OK : FAIL_MEMORY(error);
}

void plugin_note_event(struct plugin *plugin, enum nri_event kind, const Nri__Event *event)
{
    struct container *container;
    switch (kind) {
    case NRI_RUN_POD_SANDBOX:
        run_pod_sandbox(plugin, event->pod);
        break;
    case NRI_STOP_POD_SANDBOX:
    case NRI_REMOVE_POD_SANDBOX:
        end_pod_sandbox(plugin, event->pod, kind == NRI_REMOVE_POD_SANDBOX);
        break;
    /* The runtime skips an update for a container whose creation is under way. */
    case NRI_POST_CREATE_CONTAINER:
    case NRI_START_CONTAINER:
    case NRI_POST_START_CONTAINER:
    case NRI_POST_UPDATE_CONTAINER:
        container = event->container ? find_running(plugin, event) : NULL;
        if (container)
            container_note_cpuset(plugin, container, event->container);
        break;
    case NRI_REMOVE_CONTAINER:
        container = event->container ? table_get(&plugin->containers, event->container->id) : NULL;
        if (container)
            container_remove(plugin, container);
        break;
    default:
        break;
    }
}
