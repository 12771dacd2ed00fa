/* Who holds the resource of a cause. */
#include "admit/explain/explain.h"

#include <string.h>

/* What one pod holds. */
struct tally {
    int64_t amount;
    int64_t idle;
    numa_set numa;
};

struct counting {
    const berth_node *node;
    const berth_cause *cause;
    const struct device_resource *devices; /* when the cause is about these */
    uint64_t *seen;                        /* the pod's CPUs or devices, which its containers may share */
    size_t words;
};

/* Counts a CPU or device, unless a later container of the pod has it too. */
static int64_t count_once(const struct counting *counting, size_t index)
{
    bool is_new = !bits_has(counting->seen, index);
    bits_set(counting->seen, index);
    return is_new;
}

static int64_t count_exclusive(const struct counting *counting, const berth_placement *placement,
                               numa_set *numa)
{
    const struct device_resource *resource = counting->devices;
    int64_t count = 0;
    if (!resource) {
        for (EACH_OF(id, placement->cpus.ids, placement->cpus.count))
            count += 1000 * count_once(counting, cpu_find(&counting->node->cpus, *id));
        *numa |= numa_of_cpu_ids(counting->node, placement->cpus);
        return count;
    }
    for (size_t i = 0; i < placement->device_count; i++) {
        const berth_device_grant *grant = placement->devices[i];
        if (strcmp(grant->resource, resource->name) != 0)
            continue;
        for (EACH_OF(id, grant->ids, grant->id_count)) {
            size_t index = device_find(resource, *id);
            count += count_once(counting, index);
            *numa |= resource->devices[index].numa;
        }
    }
    return count;
}

static struct tally tally_exclusive(const struct counting *counting, const struct admitted_pod *admitted)
{
    struct tally tally = {0};
    memset(counting->seen, 0, counting->words * sizeof *counting->seen);
    for (size_t i = admitted->decision.container_count; i--;) {
        const berth_placement *placement = admitted->decision.containers[i];
        int64_t amount =
            holds_cpus_and_devices(admitted, i) ? count_exclusive(counting, placement, &tally.numa) : 0;
        tally.amount += amount;
        tally.idle +=
            placement->role == BERTH_ROLE_INIT && admitted->progress.started && !admitted->decision.pool
                ? amount
                : 0;
    }
    if (admitted->decision.pool)
        tally.amount += count_exclusive(counting, admitted->decision.pool, &tally.numa);
    return tally;
}

static void count_blocks(const struct counting *counting, const berth_placement *placement,
                         struct tally *tally)
{
    for (EACH_OF(block, placement->blocks, placement->block_count)) {
        bool counts = strcmp((*block)->type, counting->cause->resource) == 0;
        tally->amount += counts ? (*block)->bytes : 0;
        /* A block of any type makes a group. */
        if (counts || counting->cause->kind == BERTH_CAUSE_MEMORY_GROUP)
            tally->numa |= node_numa_set(counting->node, (*block)->numa_nodes);
    }
}

static struct tally tally_memory(const struct counting *counting, const struct admitted_pod *admitted)
{
    struct tally tally = {0};
    for (size_t i = 0; i < admitted->decision.container_count; i++)
        if (holds_memory(admitted, i))
            count_blocks(counting, admitted->decision.containers[i], &tally);
    if (admitted->decision.pool)
        count_blocks(counting, admitted->decision.pool, &tally);
    return tally;
}

static struct tally tally_request(const struct counting *counting, const struct admitted_pod *admitted)
{
    return (struct tally){.amount = requested_by(&admitted->decision, counting->cause->resource)};
}

/* For a claim that could not be aligned, the evidence has no users: any claimed device may be in the way. */
static struct tally tally_all_claimed(const struct counting *counting, const struct admitted_pod *admitted)
{
    struct tally tally = {0};
    for (size_t i = 0; i < admitted->decision.claim_count; i++) {
        const berth_claim_allocation *claim = admitted->decision.claims[i];
        for (size_t at = 0; at < claim->device_count; at++) {
            if (claim->devices[at]->admin_access)
                continue;
            tally.amount++;
            tally.numa |= node_numa_set(counting->node, claim->devices[at]->numa_nodes);
        }
    }
    return tally;
}

/* The evidence has the users in order of their uids. */
static struct tally tally_claimed(const struct counting *counting, const struct admitted_pod *admitted)
{
    const struct berth_evidence *evidence = counting->cause->evidence;
    const char *uid = admitted->decision.uid;
    size_t at = 0;
    for (size_t end = evidence->user_count; at < end;) {
        size_t middle = (at + end) / 2;
        if (strcmp(evidence->users[middle]->pod_uid, uid) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    struct tally tally = {0};
    for (; at < evidence->user_count && strcmp(evidence->users[at]->pod_uid, uid) == 0; at++) {
        tally.amount++;
        tally.numa |= evidence->users[at]->numa;
    }
    return tally;
}

typedef struct tally tally_function(const struct counting *counting, const struct admitted_pod *admitted);

/* NULL when no pod counts as a holder. */
static tally_function *choose_tally(const struct counting *counting)
{
    const struct berth_evidence *evidence = counting->cause->evidence;
    enum held_as holding = mechanisms[evidence->mechanism].holding;
    if (holding == HELD_BY_NONE)
        return NULL;
    if (holding == HELD_AS_REQUEST)
        return tally_request;
    if (holding == HELD_BY_CLAIM)
        return tally_claimed;
    if (evidence->unit == UNIT_BYTES)
        return tally_memory;
    if (evidence->unit == UNIT_CLAIMED_DEVICES)
        return tally_all_claimed;
    return evidence->unit == UNIT_MILLI_CPUS || counting->devices ? tally_exclusive : NULL;
}

static bool add_holder(const berth_node *node, const berth_decision *pod, struct tally tally,
                       struct arena *arena, struct cause_holders *holders)
{
    berth_holder *holder = ARENA_NEW(arena, berth_holder, 1);
    if (!holder)
        return false;
    *holder =
        (berth_holder){sizeof *holder, arena_strdup(arena, pod->namespace_name),
                       arena_strdup(arena, pod->name), tally.amount, node_numa_ids(node, tally.numa, arena)};
    /* Equals stay in order of admission. */
    size_t at = holders->count++;
    for (; at && holders->list[at - 1]->amount < holder->amount; at--)
        holders->list[at] = holders->list[at - 1];
    holders->list[at] = holder;
    holders->idle += tally.idle;
    if (tally.idle && !holders->idler_count++)
        holders->first_idler = holder->name;
    return holder->namespace_name && holder->name && holder->numa_nodes.ids;
}

bool find_holders(const berth_node *node, const berth_cause *cause, struct arena *arena,
                  struct cause_holders *holders)
{
    *holders = (struct cause_holders){0};
    if (!cause->evidence)
        return true;
    struct counting counting = {node, cause, device_manager_find(&node->devices, cause->resource)};
    tally_function *tally_pod = choose_tally(&counting);
    if (!tally_pod)
        return true;
    bool only_there = mechanisms[cause->evidence->mechanism].holding == HELD_PINNED_THERE;
    numa_set there = only_there ? node_numa_set(node, cause->numa_nodes) : 0;
    counting.words = counting.devices ? counting.devices->words : node->cpus.layout.words;
    counting.seen = ARENA_NEW(arena, uint64_t, counting.words);
    holders->list = ARENA_NEW(arena, const berth_holder *, node->by_uid.count);
    if (!counting.seen || !holders->list)
        return false;
    for (const struct admitted_pod *admitted = node->first; admitted; admitted = admitted->next) {
        if (mechanisms[cause->evidence->mechanism].traits & OF_A_HELD_POD &&
            strcmp(admitted->decision.uid, cause->evidence->other) == 0)
            continue;
        struct tally tally = tally_pod(&counting, admitted);
        bool holds = there ? tally.numa & there : tally.amount || tally.numa;
        if (holds && !add_holder(node, &admitted->decision, tally, arena, holders))
            return false;
    }
    return true;
}
