/* What a snapshot's files leave unknown about the pods that run, and what they hold. */
#include "admit/snapshot/restore.h"
#include "base/text.h"
#include "kube/pinning.h"
#include "kube/pod_check.h"

struct gaps {
    const berth_snapshot *snapshot;
    berth_node *node;
    struct arena scratch;
    const char *list_remedy;
    bool out_of_memory;
};

static const char collect_remedy[] = "run `berth collect` on the node, and list its pods at the same moment";

/* The checkpoints, by their snapshot_file. */
static const struct manager {
    const char *file, *resources, *what;
} managers[] = {
    [CPU_STATE] = {"cpu_manager_state", "cpu", "CPUs"},
    [MEMORY_STATE] = {"memory_manager_state", "memory,hugepages", "pinned memory"},
    [DEVICE_STATE] = {"kubelet_internal_checkpoint", "devices", "devices"},
};

PRINTF_LIKE(5, 6)
static void note(struct gaps *gaps, berth_unknown_kind kind, const char *resources, const char *remedy,
                 const char *format, ...)
{
    CLEANUP(text_free) struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    berth_unknown unknown = {0, kind, resources, message.failed ? NULL : message.data, remedy};
    gaps->out_of_memory |= !unknowns_add(&gaps->node->unknowns, &gaps->node->arena, &unknown);
}

static bool is_in_use(const berth_node *node, enum snapshot_file file)
{
    return file == CPU_STATE      ? node->config->static_cpu
           : file == MEMORY_STATE ? node->config->static_memory
                                  : node->devices.count > 0;
}

static bool has_grant(const berth_placement *placement, const char *resource)
{
    for (EACH_OF(grant, placement->devices, placement->device_count))
        if (strcmp((*grant)->resource, resource) == 0)
            return true;
    return false;
}

/* Whether one manager gave the container something that no file shows. */
static bool is_missing(const berth_node *node, enum snapshot_file file, const struct running_pod *running,
                       size_t index)
{
    const struct container *container = &running->pod->containers[index];
    const berth_placement *placement = running->decision.containers[index];
    enum pinning pinning = pod_pinning(node->config, running->pod);
    if (pinning == PINS_POOLS && file != DEVICE_STATE) {
        index = running->pod->container_count;
        placement = running->decision.pool ? running->decision.pool : placement;
    }
    bool pinned = pinning == PINS_POOLS || pins_container(pinning, container);
    int64_t cpu = running->decision.sizes->parts[index].allocated.request[RESOURCE_CPU];
    if (file == CPU_STATE && pinned && cpu > 0 && cpu % 1000 == 0 && !placement->cpus.count)
        return true;
    if (file == MEMORY_STATE && pinned && container->role != BERTH_ROLE_INIT && !placement->block_count)
        return true;
    for (EACH_OF(resource, container->resources, container->resource_count))
        if (file == DEVICE_STATE && resource->request &&
            device_manager_find(&node->devices, resource->name) && !has_grant(placement, resource->name))
            return true;
    return false;
}

/* The first container for which that is so, or NULL. PodResources leaves out init containers. A checkpoint
 * may have dropped them, but has then freed what they had. */
static const char *find_missing_entry(const berth_snapshot *snapshot, const berth_node *node,
                                      enum snapshot_file file, const struct running_pod *running)
{
    for (size_t i = 0; running->pod && is_in_use(node, file) && i < running->pod->container_count; i++) {
        const struct container *container = &running->pod->containers[i];
        if ((container->role != BERTH_ROLE_INIT || !snapshot->paths[file]) &&
            is_missing(node, file, running, i))
            return container->name;
    }
    return NULL;
}

bool snapshot_list_missing_entries(const berth_snapshot *snapshot, const berth_node *node,
                                   const struct running_pod *running, struct arena *arena,
                                   berth_unknowns *unknowns)
{
    for (enum snapshot_file file = 0; file < COUNT_OF(managers); file++) {
        const char *container = find_missing_entry(snapshot, node, file, running);
        bool is_listed = false;
        for (EACH_OF(item, unknowns->items, unknowns->count))
            is_listed |= strcmp((*item)->resources, managers[file].resources) == 0;
        if (!container || is_listed)
            continue;
        const char *message = arena_printf(
            arena,
            "%s shows no %s for container %s of the running pod %s, so too much counts as free; its %s is %s",
            snapshot->folder, managers[file].what, container, running->listed->full_name, managers[file].file,
            snapshot->paths[file] ? "older than the pod list" : "missing");
        if (!unknowns_add(
                unknowns, arena,
                &(berth_unknown){0, BERTH_UNKNOWN_HELD, managers[file].resources, message, collect_remedy}))
            return false;
    }
    return true;
}

static void note_missing_entries(struct gaps *gaps)
{
    const berth_snapshot *snapshot = gaps->snapshot;
    berth_unknowns found = {0};
    for (EACH_OF(running, snapshot->running, snapshot->info.running_count))
        gaps->out_of_memory |=
            !snapshot_list_missing_entries(snapshot, gaps->node, running, &gaps->scratch, &found);
    gaps->out_of_memory |= !unknowns_add_all(&gaps->node->unknowns, &gaps->node->arena, found);
}

/* Whether the checkpoint has entries of pods that the list does not have, and that do or do not count as
 * running. */
static bool has_unlisted_entries(const berth_snapshot *snapshot, enum snapshot_file file, bool running)
{
    for (EACH_OF(holder, snapshot->checkpointed.all, snapshot->checkpointed.count))
        for (EACH_OF(holding, (*holder)->holdings, (*holder)->holding_count))
            if (!(*holder)->listed && (*holder)->running == running &&
                (file == CPU_STATE      ? holding->cpus.count
                 : file == MEMORY_STATE ? holding->block_count
                                        : holding->device_count))
                return true;
    return false;
}

/* For a node with pods whose specs are not known. */
static void note_unseen_holders(struct gaps *gaps, enum snapshot_file file)
{
    const berth_snapshot *snapshot = gaps->snapshot;
    const struct manager *manager = &managers[file];
    bool reported = snapshot->paths[POD_RESOURCES];
    /* A pod that is recognised by its memory alone may have been mistaken for a like one that is gone. */
    bool may_be_mistaken =
        has_unlisted_entries(snapshot, MEMORY_STATE, false) && has_unlisted_entries(snapshot, file, true);
    if (!snapshot->paths[file] && (!reported || file != MEMORY_STATE))
        note(gaps, BERTH_UNKNOWN_HELD, manager->resources, collect_remedy,
             "%s has no %s, so the %s of %s are not known", snapshot->folder, manager->file,
             file == MEMORY_STATE ? "memory blocks" : manager->what,
             reported ? "init containers" : "running pods");
    else if (!reported && has_unlisted_entries(snapshot, file, true))
        note(gaps, BERTH_UNKNOWN_HELD, manager->resources, gaps->list_remedy,
             "%s does not say which pods still run, so every entry of the checkpoints counts as held",
             snapshot->folder);
    else if (reported && file != MEMORY_STATE &&
             (has_unlisted_entries(snapshot, file, false) || may_be_mistaken))
        note(gaps, BERTH_UNKNOWN_HELD, manager->resources, gaps->list_remedy,
             "the checkpoints of %s have entries that PodResources lacks; they count as free, but may be an "
             "init container's",
             snapshot->folder);
}

static void note_unseen_requests(struct gaps *gaps)
{
    const berth_snapshot *snapshot = gaps->snapshot;
    const struct holder *first = snapshot->first_unlisted;
    const char *message =
        first
            ? arena_printf(&gaps->scratch,
                           "%s lacks %zu running %s that PodResources has, such as %s; only what %s to %s "
                           "counts as used",
                           snapshot->paths[POD_LIST], snapshot->unlisted_count,
                           snapshot->unlisted_count == 1 ? "pod" : "pods", first->key,
                           snapshot->unlisted_count == 1 ? "it has" : "they have",
                           snapshot->unlisted_count == 1 ? "itself" : "themselves")
            : arena_printf(&gaps->scratch,
                           "%s has no pod list, so only pinned CPUs, pinned memory and devices count as used",
                           snapshot->folder);
    gaps->out_of_memory |= !message;
    if (!message)
        return;
    note(gaps, BERTH_UNKNOWN_REQUESTED, NULL, gaps->list_remedy, "%s", message);
    note(gaps, BERTH_UNKNOWN_HELD, "claims", gaps->list_remedy, "%s", message);
}

/* berth_node_apply drops this unknown once the claims have come as objects. */
static void note_claims(struct gaps *gaps)
{
    const berth_snapshot *snapshot = gaps->snapshot;
    gaps->node->is_from_snapshot = true;
    for (EACH_OF(key, snapshot->unseen_claims, snapshot->unseen_claim_count))
        gaps->out_of_memory |= !claim_store_await(gaps->node->claims, *key);
    if (claim_store_awaits(gaps->node->claims))
        note(gaps, BERTH_UNKNOWN_HELD, "claims",
             "give the output of `kubectl get resourceclaims -A -o json` as a FILE",
             "%s lacks resource claims of running pods, or the amounts of their shares, so those count as "
             "free",
             snapshot->folder);
}

static bool may_have_held(const berth_snapshot *snapshot, const char *resource)
{
    for (EACH_OF(listed, snapshot->listed, snapshot->listed_count))
        if (!listed->active && !listed->pod->info.kubelet_reason &&
            pod_effective_request(listed->pod, resource))
            return true;
    return false;
}

/* The kubelet counts hugepages once. The memory manager's checkpoint, if there is one, has its count. */
static void note_uncounted_hugepages(struct gaps *gaps)
{
    static const char reason[] = "OutOfhugepages-";
    const berth_snapshot *snapshot = gaps->snapshot;
    for (int type = 1; !snapshot->numa_count && type < gaps->node->memory.type_count; type++) {
        const struct fit_entry *entry = fit_find(&gaps->node->fit, gaps->node->memory.types[type].name);
        bool ended_pod_explains = may_have_held(snapshot, entry->name);
        for (EACH_OF(listed, snapshot->listed, snapshot->listed_count)) {
            const char *said = listed->pod->info.kubelet_reason;
            if (!said || listed->elsewhere || !starts_with(said, reason) ||
                strcmp(said + strlen("OutOf"), entry->name) != 0)
                continue;
            if (listed->counted >= 0
                    ? listed->counted == entry->allocatable
                    : ended_pod_explains ||
                          !fit_has_room(entry, pod_effective_request(listed->pod, entry->name)))
                continue;
            note(gaps, BERTH_UNKNOWN_AMOUNT, entry->name,
                 "restart the kubelet, delete the rejected pods, and collect again",
                 "the machine has %s of %s, but the kubelet, which counts them only when it starts, seems to "
                 "have found %s: it rejected %s with %s",
                 BYTES_TEXT(entry->allocatable), entry->name,
                 listed->counted > entry->allocatable ? "more" : "less", listed->full_name, said);
            break;
        }
    }
}

/* No file has the disk's size, so requests for it pass. That is a gap once the kubelet has refused one. */
static void note_unknown_storage(struct gaps *gaps)
{
    const berth_snapshot_info *info = &gaps->snapshot->info;
    for (EACH_OF(rejected, info->rejected, info->rejected_count))
        if (gaps->node->allocatable.ephemeral_storage < 0 &&
            strcmp((*rejected)->pod->info.kubelet_reason, "OutOfephemeral-storage") == 0)
            note(gaps, BERTH_UNKNOWN_AMOUNT, "ephemeral-storage",
                 "add ephemeralStorageCapacity to the policy, from the capacity that `kubectl describe node` "
                 "shows",
                 "the kubelet has run out of ephemeral-storage, whose size is not known; any request for it "
                 "passes");
}

berth_status snapshot_note_gaps(const berth_snapshot *snapshot, berth_node *node, berth_error *error)
{
    struct gaps gaps = {snapshot, node};
    gaps.list_remedy = arena_printf(
        &gaps.scratch, "run `kubectl get pods -A -o json --field-selector spec.nodeName=%s > %s/pods.json`",
        snapshot_node_name(snapshot), snapshot->folder);
    bool all_listed = snapshot->paths[POD_LIST] && !snapshot->unlisted_count;
    if (!all_listed)
        note_unseen_requests(&gaps);
    note_missing_entries(&gaps);
    for (enum snapshot_file file = 0; file < COUNT_OF(managers); file++)
        if (!all_listed && is_in_use(node, file))
            note_unseen_holders(&gaps, file);
    if (!snapshot->paths[DEVICE_STATE] && node->inventory && node->inventory->healthy_only)
        note(&gaps, BERTH_UNKNOWN_AMOUNT, "ignored-devices", collect_remedy,
             "%s has no kubelet_internal_checkpoint, so a resource whose plugin is down would not show, and "
             "is left out",
             snapshot->folder);
    note_claims(&gaps);
    note_uncounted_hugepages(&gaps);
    note_unknown_storage(&gaps);
    arena_free(&gaps.scratch);
    return gaps.out_of_memory || !gaps.list_remedy ? FAIL_MEMORY(error) : BERTH_OK;
}
