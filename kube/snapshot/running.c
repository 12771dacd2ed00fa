/* Works out the running pods from the best source there is: the pod list, PodResources, or the checkpoints.
 */
#include <string.h>

#include "base/id_list.h"
#include "kube/pinning.h"
#include "kube/pod_sizes.h"
#include "kube/snapshot/parts.h"

/* For a pod whose name is unknown. */
static const char nameless_namespace[] = "unknown";

static struct running_pod *add_pod(berth_snapshot *snapshot, bool ended, berth_decision named,
                                   const struct member *members, size_t count)
{
    struct running_pod *pod =
        ended ? ARENA_PUSH(&snapshot->arena, snapshot->ended, snapshot->ended_count)
              : ARENA_PUSH(&snapshot->arena, snapshot->running, snapshot->info.running_count);
    if (!pod)
        return NULL;
    for (EACH_OF(member, members, count))
        for (EACH_OF(device, member->holding.devices, member->holding.device_count))
            (*device)->held |= !ended;
    pod->decision = named;
    pod->decision.size = sizeof named;
    pod->decision.admitted = pod->decision.exhaustive = true;
    return snapshot_fill_placements(&snapshot->arena, members, count, &pod->decision) ? pod : NULL;
}

/* PodResources stands in for each checkpoint that is absent. */
static struct holding combine(const berth_snapshot *snapshot, const char *container,
                              const struct holder *checkpointed, const struct holder *reported)
{
    static const struct holding nothing;
    const struct holding *from[POD_RESOURCES];
    for (size_t file = 0; file < COUNT_OF(from); file++) {
        const struct holding *found =
            find_holding(snapshot->paths[file] ? checkpointed : reported, container);
        from[file] = found ? found : &nothing;
    }
    return (struct holding){container,
                            from[CPU_STATE]->cpus,
                            from[MEMORY_STATE]->blocks,
                            from[MEMORY_STATE]->block_count,
                            from[DEVICE_STATE]->devices,
                            from[DEVICE_STATE]->device_count};
}

static bool add_listed(berth_snapshot *snapshot, const struct listed_pod *listed)
{
    const berth_pod *pod = listed->pod;
    struct holder *checkpointed = table_get(&snapshot->checkpointed.by_key, listed->state_uid);
    struct holder *reported = table_get(&snapshot->reported.by_key, listed->full_name);
    struct holder *holders[] = {checkpointed, reported};
    for (EACH_OF(holder, holders, COUNT_OF(holders))) {
        if (*holder) {
            (*holder)->listed = true;
            (*holder)->running |= listed->active;
        }
    }
    if (!listed->active && (!checkpointed || pod->info.kubelet_reason))
        return true;
    size_t count = pod->container_count;
    struct member *members = ARENA_NEW(&snapshot->arena, struct member, count + 1);
    const struct berth_sizes *sizes = snapshot_sizes(snapshot, listed);
    if (!members || !sizes)
        return false;
    const struct holding *pool = find_holding(checkpointed, POOL_HOLDING);
    for (size_t i = 0; i < count; i++) {
        const struct container *container = &pod->containers[i];
        bool exclusive =
            container_stands_alone(container) && sizes->parts[i].allocated.request[RESOURCE_CPU] % 1000 == 0;
        members[i] = (struct member){combine(snapshot, container->name, checkpointed, reported),
                                     container->role, pool && !exclusive};
    }
    if (pool)
        members[count++].holding = *pool;
    berth_decision named = {0,
                            pod->info.namespace_name,
                            pod->info.name,
                            pod->info.uid,
                            .requests = pod->info.requests,
                            .request_count = pod->info.request_count,
                            .sizes = sizes};
    struct running_pod *added = add_pod(snapshot, !listed->active, named, members, count);
    if (added) {
        added->pod = pod;
        added->listed = listed;
    }
    return added;
}

/* PodResources leaves out init containers, whose CPUs and devices stay held: the checkpoints have those. */
static bool add_reported(berth_snapshot *snapshot, const struct holder *reported)
{
    struct arena *arena = &snapshot->arena;
    const struct holder *checkpointed = reported->checkpointed;
    size_t more = checkpointed ? checkpointed->holding_count : 0, count = 0;
    struct member *members = ARENA_NEW(arena, struct member, reported->holding_count + more);
    char *derived = arena_alloc(arena, UID_SIZE);
    if (!members || !derived)
        return false;
    derive_uid("Pod", reported->namespace_name, reported->name, derived);
    for (size_t i = 0; i < more; i++)
        if (!find_holding(reported, checkpointed->holdings[i].container))
            members[count++] = (struct member){checkpointed->holdings[i], BERTH_ROLE_INIT};
    for (size_t i = 0; i < reported->holding_count; i++)
        members[count++] =
            (struct member){snapshot->paths[POD_LIST]
                                ? combine(snapshot, reported->holdings[i].container, checkpointed, reported)
                                : reported->holdings[i],
                            BERTH_ROLE_APP};
    if (snapshot->paths[POD_LIST] && !snapshot->unlisted_count++)
        snapshot->first_unlisted = reported;
    berth_decision named = {0, reported->namespace_name, reported->name,
                            checkpointed ? checkpointed->key : derived};
    struct running_pod *running = add_pod(snapshot, false, named, members, count);
    return running && snapshot_infer_requests(arena, &running->decision);
}

/* Each device of `a` must have `a` as its `stamp`. */
static bool overlap(const struct holding *a, const struct holding *b)
{
    if (id_list_first_common(a->cpus, b->cpus))
        return true;
    for (size_t i = 0; i < b->device_count; i++)
        if (b->devices[i]->stamp == a)
            return true;
    return false;
}

/* Of two containers that hold the same thing, one is an init container. If only one has memory, it is the
 * other; if nothing tells, either will do. */
static bool seems_init(const struct holder *holder, size_t index)
{
    const struct holding *holding = &holder->holdings[index];
    for (size_t i = 0; i < holding->device_count; i++)
        holding->devices[i]->stamp = holding;
    for (EACH_OF(other, holder->holdings, holder->holding_count)) {
        bool yields = !holding->block_count == !other->block_count ? holding > other : !holding->block_count;
        if (yields && overlap(holding, other))
            return true;
    }
    return false;
}

static bool add_checkpointed(berth_snapshot *snapshot, struct holder *holder, bool ended)
{
    size_t count = holder->holding_count, init_count = 0, app_start = count;
    struct member *members = ARENA_NEW(&snapshot->arena, struct member, count);
    if (!members)
        return false;
    for (size_t i = 0; i < count; i++) {
        bool init = !find_holding(holder, POOL_HOLDING) && seems_init(holder, i);
        members[init ? init_count++ : --app_start] =
            (struct member){holder->holdings[i], init ? BERTH_ROLE_INIT : BERTH_ROLE_APP};
    }
    holder->running = !ended;
    berth_decision named = {0, nameless_namespace, holder->key, holder->key};
    struct running_pod *running = add_pod(snapshot, ended, named, members, count);
    return running && snapshot_infer_requests(&snapshot->arena, &running->decision);
}

static void report_stale_entries(const berth_snapshot *snapshot)
{
    size_t dropped = 0;
    for (size_t i = 0; i < snapshot->checkpointed.count; i++)
        dropped += !snapshot->checkpointed.all[i]->running;
    if (dropped)
        log_printf(&snapshot->log, BERTH_LOG_NOTE,
                   "%s: the checkpoints still have %zu %s gone or rejected; what %s held counts as free%s",
                   snapshot->folder, dropped, dropped == 1 ? "pod that is" : "pods that are",
                   dropped == 1 ? "it" : "they",
                   snapshot->paths[POD_RESOURCES]
                       ? ""
                       : ", which is right only if the pod list has every namespace");
}

/* Takes the pods of the pod list, then the others of PodResources. An entry that only the checkpoints have is
 * stale, unless there is neither of those files. */
static bool add_all(berth_snapshot *snapshot)
{
    bool kept = true, has_pod_names = snapshot->paths[POD_LIST] || snapshot->paths[POD_RESOURCES];
    for (EACH_OF(listed, snapshot->listed, snapshot->listed_count))
        if (!listed->elsewhere)
            kept &= add_listed(snapshot, listed);
    if (snapshot->reported.count)
        kept &= recognise_reported_pods(snapshot);
    for (EACH_OF(holder, snapshot->reported.all, snapshot->reported.count))
        if (!(*holder)->listed)
            kept &= add_reported(snapshot, *holder);
    for (EACH_OF(holder, snapshot->checkpointed.all, snapshot->checkpointed.count))
        if ((*holder)->holding_count && !(*holder)->listed && !(*holder)->running)
            kept &= add_checkpointed(snapshot, *holder, has_pod_names);
    return kept;
}

berth_status find_running_pods(berth_snapshot *snapshot, berth_error *error)
{
    if (!add_all(snapshot))
        return FAIL_MEMORY(error);
    report_stale_entries(snapshot);
    return BERTH_OK;
}
