/* Works out the running pods from the best witness there is: the pod list, PodResources, or the checkpoints.
 */
#include <inttypes.h>
#include <string.h>

#include "kube/pod.h"
#include "kube/snapshot/parts.h"

/* For a pod whose name is unknown. */
static const char nameless_namespace[] = "unknown";

static struct running_pod *add_running(berth_snapshot *snapshot, const char *namespace_name, const char *name,
                                       const char *uid, const struct member *members, size_t count)
{
    struct running_pod *running =
        ARENA_PUSH(&snapshot->arena, snapshot->running, snapshot->info.running_count);
    if (!running)
        return NULL;
    running->decision = (berth_decision){sizeof(berth_decision), namespace_name,    name, uid,
                                         .admitted = true,       .exhaustive = true};
    return snapshot_fill_placements(&snapshot->arena, members, count, &running->decision) ? running : NULL;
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
    struct member *members = ARENA_NEW(&snapshot->arena, struct member, pod->container_count);
    if (!members)
        return false;
    struct holder *checkpointed = table_get(&snapshot->checkpointed.by_key, listed->state_uid);
    struct holder *reported = table_get(&snapshot->reported.by_key, listed->full_name);
    if (reported)
        reported->running = true;
    if (checkpointed)
        checkpointed->running = true;
    for (size_t i = 0; i < pod->container_count; i++)
        members[i] = (struct member){combine(snapshot, pod->containers[i].name, checkpointed, reported),
                                     pod->containers[i].role};
    struct running_pod *running = add_running(snapshot, pod->info.namespace_name, pod->info.name,
                                              pod->info.uid, members, pod->container_count);
    if (!running)
        return false;
    running->pod = pod;
    running->decision.requests = pod->info.requests;
    running->decision.request_count = pod->info.request_count;
    return true;
}

/* PodResources has no uids and the checkpoints no names, so a pod is recognised by a mark: a container's name
 * with something that it holds. The more telling marks come first. */
enum mark {
    FIRST_CPU,
    FIRST_DEVICE,
    FIRST_BLOCK,
    MARK_COUNT
};

struct bearer {
    struct holder *holder;
    struct bearer *next;
};

/* "" when the container holds nothing of the kind; NULL when out of memory. */
static const char *mark_of(struct arena *arena, const struct holding *holding, enum mark mark)
{
    if (mark == FIRST_CPU && holding->cpus.count)
        return arena_printf(arena, "%s cpu %u", holding->container, holding->cpus.ids[0]);
    if (mark == FIRST_DEVICE && holding->device_count) {
        struct seen_device **first = holding->devices;
        for (size_t i = 1; i < holding->device_count; i++)
            first = compare_seen_devices(&holding->devices[i], first) < 0 ? &holding->devices[i] : first;
        return arena_printf(arena, "%s device %s", holding->container, (*first)->key);
    }
    for (size_t i = 0; mark == FIRST_BLOCK && i < holding->block_count; i++)
        if (strcmp(holding->blocks[i]->type, "memory") == 0)
            return arena_printf(arena, "%s memory %" PRId64 " %u", holding->container,
                                holding->blocks[i]->bytes, holding->blocks[i]->numa_nodes.ids[0]);
    return "";
}

static bool index_marks(struct arena *arena, struct holder *holder, struct table *bearers)
{
    for (size_t i = 0; i < holder->holding_count; i++) {
        for (enum mark mark = 0; mark < MARK_COUNT; mark++) {
            const char *key = mark_of(arena, &holder->holdings[i], mark);
            if (key && !*key)
                continue;
            struct bearer *bearer = ARENA_NEW(arena, struct bearer, 1);
            if (!key || !bearer)
                return false;
            *bearer = (struct bearer){holder, table_get(bearers, key)};
            if (!table_put(bearers, key, bearer))
                return false;
        }
    }
    return true;
}

/* Leaves `found` alone when the checkpoints do not have the pod. */
static bool recognise(struct arena *arena, const struct holder *reported, const struct table *bearers,
                      struct holder **found)
{
    for (enum mark mark = 0; mark < MARK_COUNT; mark++) {
        for (size_t i = 0; i < reported->holding_count; i++) {
            const char *key = mark_of(arena, &reported->holdings[i], mark);
            if (!key)
                return false;
            const struct bearer *bearer = table_get(bearers, key);
            while (bearer && bearer->holder->running)
                bearer = bearer->next;
            if (bearer) {
                *found = bearer->holder;
                return true;
            }
        }
    }
    return true;
}

/* PodResources leaves out init containers, whose CPUs and devices stay held: the checkpoints have those. */
static bool add_reported(berth_snapshot *snapshot, const struct holder *reported, const struct table *bearers)
{
    struct arena *arena = &snapshot->arena;
    struct holder *checkpointed = NULL;
    if (!recognise(arena, reported, bearers, &checkpointed))
        return false;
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
        members[count++] = (struct member){reported->holdings[i], BERTH_ROLE_APP};
    if (checkpointed)
        checkpointed->running = true;
    struct running_pod *running = add_running(snapshot, reported->namespace_name, reported->name,
                                              checkpointed ? checkpointed->key : derived, members, count);
    return running && snapshot_infer_requests(arena, &running->decision);
}

/* The devices of `a` bear its stamp. */
static bool overlap(const struct holding *a, const struct holding *b)
{
    for (size_t i = 0, j = 0; i < a->cpus.count && j < b->cpus.count;
         a->cpus.ids[i] < b->cpus.ids[j] ? i++ : j++)
        if (a->cpus.ids[i] == b->cpus.ids[j])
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

static bool add_checkpointed(berth_snapshot *snapshot, struct holder *holder)
{
    size_t count = holder->holding_count, init_count = 0, app_start = count;
    struct member *members = ARENA_NEW(&snapshot->arena, struct member, count);
    if (!members)
        return false;
    for (size_t i = 0; i < count; i++) {
        bool init = seems_init(holder, i);
        members[init ? init_count++ : --app_start] =
            (struct member){holder->holdings[i], init ? BERTH_ROLE_INIT : BERTH_ROLE_APP};
    }
    holder->running = true;
    struct running_pod *running =
        add_running(snapshot, nameless_namespace, holder->key, holder->key, members, count);
    return running && snapshot_infer_requests(&snapshot->arena, &running->decision);
}

static void warn_of_unlisted_pod(const berth_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->reported.count; i++) {
        const struct holder *holder = snapshot->reported.all[i];
        for (size_t j = 0; !holder->running && j < holder->holding_count; j++) {
            const struct holding *holding = &holder->holdings[j];
            if (!holding->cpus.count && !holding->block_count && !holding->device_count)
                continue;
            log_printf(&snapshot->log, BERTH_LOG_WARNING,
                       "%s: has %s, which by the pod list does not run, so what it holds counts as free; is "
                       "the list older, or of one namespace?",
                       snapshot->paths[POD_RESOURCES], holder->key);
            return;
        }
    }
}

static void report_doubts(const berth_snapshot *snapshot)
{
    if (snapshot->paths[POD_LIST])
        warn_of_unlisted_pod(snapshot);
    else
        log_printf(
            &snapshot->log, BERTH_LOG_WARNING,
            "%s: has no pods.json, so only pinned CPUs, pinned memory and devices count as used%s; add it "
            "with kubectl get pods -A -o json --field-selector spec.nodeName=NODE",
            snapshot->folder, snapshot->paths[POD_RESOURCES] ? "" : ", also those of pods that are gone");
    size_t dropped = 0;
    for (size_t i = 0; i < snapshot->checkpointed.count; i++)
        dropped += !snapshot->checkpointed.all[i]->running;
    if (dropped)
        log_printf(&snapshot->log, BERTH_LOG_NOTE,
                   "%s: the checkpoints still have %zu %s gone or rejected; what %s held counts as free",
                   snapshot->folder, dropped, dropped == 1 ? "pod that is" : "pods that are",
                   dropped == 1 ? "it" : "they");
}

static bool add_all(berth_snapshot *snapshot)
{
    const struct holders *checkpointed = &snapshot->checkpointed;
    CLEANUP(table_free) struct table bearers = {0};
    bool kept = true;
    if (snapshot->paths[POD_LIST]) {
        for (EACH_OF(listed, snapshot->listed, snapshot->listed_count))
            if (listed->active && !listed->elsewhere)
                kept &= add_listed(snapshot, listed);
    } else if (snapshot->paths[POD_RESOURCES]) {
        for (EACH_OF(holder, checkpointed->all, checkpointed->count))
            kept &= index_marks(&snapshot->arena, *holder, &bearers);
        for (EACH_OF(holder, snapshot->reported.all, snapshot->reported.count))
            kept &= add_reported(snapshot, *holder, &bearers);
    } else {
        for (EACH_OF(holder, checkpointed->all, checkpointed->count))
            if ((*holder)->holding_count)
                kept &= add_checkpointed(snapshot, *holder);
    }
    return kept;
}

berth_status find_running_pods(berth_snapshot *snapshot, berth_error *error)
{
    if (!add_all(snapshot))
        return FAIL_MEMORY(error);
    report_doubts(snapshot);
    return BERTH_OK;
}
