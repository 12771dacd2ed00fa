#include "admit/explain/holders.h"

#include <string.h>

#include "admit/plan/causes/evidence.h"

/* What one pod holds. */
struct tally {
    int64_t amount;
    int64_t idle;
    numa_set numa;
};

struct census {
    const berth_node *node;
    const berth_cause *cause;
    const struct device_resource *devices; /* when the cause is about these */
    uint64_t *seen;                        /* the pod's CPUs or devices, which its containers may share */
    size_t words;
    const uint32_t *numa_ids;
};

int64_t requested_by(const berth_decision *decision, const char *resource)
{
    for (size_t i = 0; i < decision->request_count; i++) {
        const berth_amount *request = decision->requests[i];
        if (request->resource[0] == resource[0] && strcmp(request->resource, resource) == 0)
            return request->amount;
    }
    return 0;
}

numa_set numa_of_cpu_ids(const berth_node *node, berth_id_list cpus)
{
    numa_set set = 0;
    for (size_t i = 0; i < cpus.count; i++) {
        size_t cpu = cpu_find(&node->cpus, cpus.ids[i]);
        set |= cpu == NO_BIT ? 0 : numa_only(node->cpus.layout.places[cpu].group[LEVEL_NUMA]);
    }
    return set;
}

/* Marks a CPU or device. Returns 1 if no later container of the pod has it, else 0. */
static int64_t see(uint64_t *seen, size_t index)
{
    if (seen && bits_has(seen, index))
        return 0;
    if (seen)
        bits_set(seen, index);
    return 1;
}

static int64_t count_cpus(const berth_node *node, berth_id_list cpus, uint64_t *seen, numa_set *numa)
{
    int64_t count = 0;
    for (size_t i = 0; i < cpus.count; i++) {
        size_t cpu = cpu_find(&node->cpus, cpus.ids[i]);
        count += see(seen, cpu);
        *numa |= numa_only(node->cpus.layout.places[cpu].group[LEVEL_NUMA]);
    }
    return 1000 * count;
}

static int64_t count_devices(const struct device_resource *resource, const berth_placement *placement,
                             uint64_t *seen, numa_set *numa)
{
    int64_t count = 0;
    for (size_t i = 0; i < placement->device_count; i++) {
        const berth_device_grant *grant = placement->devices[i];
        for (size_t id = strcmp(grant->resource, resource->name) == 0 ? grant->id_count : 0; id--;) {
            size_t index = device_find(resource, grant->ids[id]);
            count += see(seen, index);
            *numa |= resource->devices[index].numa;
        }
    }
    return count;
}

static struct tally tally_exclusive(const struct census *census, const struct admitted_pod *admitted)
{
    struct tally tally = {0};
    uint64_t *seen =
        admitted->decision.container_count > 1 ? memset(census->seen, 0, census->words * sizeof *seen) : NULL;
    for (size_t i = admitted->decision.container_count; i--;) {
        const berth_placement *placement = admitted->decision.containers[i];
        if (!holds_cpus_and_devices(admitted, i))
            continue;
        int64_t amount = census->devices ? count_devices(census->devices, placement, seen, &tally.numa)
                                         : count_cpus(census->node, placement->cpus, seen, &tally.numa);
        tally.amount += amount;
        tally.idle += placement->role == BERTH_ROLE_INIT && admitted->progress.started ? amount : 0;
    }
    return tally;
}

static struct tally tally_memory(const struct census *census, const struct admitted_pod *admitted)
{
    struct tally tally = {0};
    for (size_t i = 0; i < admitted->decision.container_count; i++) {
        const berth_placement *placement = admitted->decision.containers[i];
        for (size_t at = 0; at < placement->block_count && holds_memory(admitted, i); at++) {
            const berth_memory_block *block = placement->blocks[at];
            bool counts = strcmp(block->type, census->cause->resource) == 0;
            tally.amount += counts ? block->bytes : 0;
            /* A block of any type makes a group. */
            if (counts || census->cause->kind == BERTH_CAUSE_MEMORY_GROUP)
                tally.numa |= node_numa_set(census->node, block->numa_nodes);
        }
    }
    return tally;
}

static struct tally tally_request(const struct census *census, const struct admitted_pod *admitted)
{
    return (struct tally){.amount = requested_by(&admitted->decision, census->cause->resource)};
}

/* For a claim that could not be aligned, the evidence has no users: any claimed device may be in the way. */
static struct tally tally_all_claimed(const struct census *census, const struct admitted_pod *admitted)
{
    struct tally tally = {0};
    for (size_t i = 0; i < admitted->decision.claim_count; i++) {
        const berth_claim_allocation *claim = admitted->decision.claims[i];
        for (size_t at = 0; at < claim->device_count; at++) {
            tally.amount += !claim->devices[at]->admin_access;
            tally.numa |= claim->devices[at]->admin_access
                              ? 0
                              : node_numa_set(census->node, claim->devices[at]->numa_nodes);
        }
    }
    return tally;
}

static struct tally tally_claimed(const struct census *census, const struct admitted_pod *admitted)
{
    const struct berth_evidence *evidence = census->cause->evidence;
    struct tally tally = {0};
    for (size_t i = 0; admitted->decision.claim_count && i < evidence->user_count; i++) {
        if (strcmp(evidence->users[i]->pod_uid, admitted->decision.uid) == 0) {
            tally.amount++;
            tally.numa |= evidence->users[i]->numa;
        }
    }
    return tally;
}

enum way {
    COUNT_NONE,
    COUNT_CPUS,
    COUNT_DEVICES,
    COUNT_MEMORY,
    COUNT_GROUPED_MEMORY,
    COUNT_REQUESTS,
    COUNT_CLAIMED,
    COUNT_ALL_CLAIMED,
};

static const struct {
    struct tally (*tally)(const struct census *census, const struct admitted_pod *admitted);
    bool lasts; /* it depends on nothing but the pods, so a roll can keep it */
} ways[] = {
    [COUNT_CPUS] = {tally_exclusive, true},          [COUNT_DEVICES] = {tally_exclusive, false},
    [COUNT_MEMORY] = {tally_memory, true},           [COUNT_GROUPED_MEMORY] = {tally_memory, true},
    [COUNT_REQUESTS] = {tally_request, true},        [COUNT_CLAIMED] = {tally_claimed, false},
    [COUNT_ALL_CLAIMED] = {tally_all_claimed, true},
};

static enum way choose_way(const berth_node *node, const berth_cause *cause)
{
    switch (cause->evidence ? mechanisms[cause->evidence->mechanism].holding : HELD_BY_NONE) {
    case HELD_BY_NONE:
        return COUNT_NONE;
    case HELD_AS_REQUEST:
        return COUNT_REQUESTS;
    case HELD_BY_CLAIM:
        return COUNT_CLAIMED;
    default:
        break;
    }
    if (cause->evidence->unit == UNIT_BYTES)
        return cause->kind == BERTH_CAUSE_MEMORY_GROUP ? COUNT_GROUPED_MEMORY : COUNT_MEMORY;
    if (cause->evidence->unit == UNIT_MILLI_CPUS)
        return COUNT_CPUS;
    if (cause->evidence->unit == UNIT_CLAIMED_DEVICES)
        return COUNT_ALL_CLAIMED;
    return device_manager_find(&node->devices, cause->resource) ? COUNT_DEVICES : COUNT_NONE;
}

static bool name_holder(const struct census *census, const berth_decision *pod, struct tally tally,
                        struct arena *arena, berth_holder *holder)
{
    *holder = (berth_holder){sizeof *holder, arena_strdup(arena, pod->namespace_name),
                             arena_strdup(arena, pod->name), tally.amount};
    if (tally.numa & (tally.numa - 1))
        holder->numa_nodes = node_numa_ids(census->node, tally.numa, arena);
    else
        holder->numa_nodes =
            (berth_id_list){census->numa_ids + (tally.numa ? numa_lowest(tally.numa) : 0), !!tally.numa};
    return holder->namespace_name && holder->name && holder->numa_nodes.ids;
}

/* Equals stay in order of admission. */
static void insert_by_amount(struct holders *holders, const berth_holder *holder)
{
    size_t low = 0, high = holders->count;
    if (!high || holders->list[high - 1]->amount >= holder->amount) {
        holders->list[holders->count++] = holder;
        return;
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (holders->list[middle]->amount >= holder->amount)
            low = middle + 1;
        else
            high = middle;
    }
    memmove(&holders->list[low + 1], &holders->list[low], (holders->count++ - low) * sizeof *holders->list);
    holders->list[low] = holder;
}

static bool take_census(const berth_node *node, const berth_cause *cause, struct holder_cache_key key,
                        struct arena *arena, struct holders *holders)
{
    struct census census = {
        node, cause, key.way == COUNT_DEVICES ? device_manager_find(&node->devices, key.resource) : NULL};
    census.words = census.devices ? census.devices->words : node->cpus.layout.words;
    size_t most = node->by_uid.count;
    berth_holder *next = arena_alloc(arena, most * sizeof *next);
    holders->list = arena_alloc(arena, most * sizeof *holders->list);
    census.seen = ARENA_NEW(arena, uint64_t, census.words);
    census.numa_ids = node_numa_ids(node, node->map.all, arena).ids;
    if (!next || !holders->list || !census.seen || !census.numa_ids)
        return false;
    for (const struct admitted_pod *admitted = node->first; admitted; admitted = admitted->next) {
        struct tally tally = ways[key.way].tally(&census, admitted);
        if (key.there ? !(tally.numa & key.there) : !tally.amount && !tally.numa)
            continue;
        if (!name_holder(&census, &admitted->decision, tally, arena, next))
            return false;
        holders->idle += tally.idle;
        if (tally.idle && !holders->idler_count++)
            holders->first_idler = next->name;
        insert_by_amount(holders, next++);
    }
    return true;
}

bool find_holders(berth_node *node, const berth_cause *cause, struct arena *arena,
                  struct holder_cache **holder_cache, struct holders *holders)
{
    *holders = (struct holders){0};
    struct holder_cache_key key = {choose_way(node, cause), cause->resource};
    if (key.way == COUNT_NONE || !node->last)
        return true;
    if (mechanisms[cause->evidence->mechanism].holding == HELD_PINNED_THERE)
        key.there = node_numa_set(node, cause->numa_nodes);
    if (!ways[key.way].lasts)
        return take_census(node, cause, key, arena, holders);
    *holder_cache = *holder_cache ? *holder_cache : holder_cache_of_node(node);
    const struct holders *known = *holder_cache ? holder_cache_find(*holder_cache, key) : NULL;
    if (known)
        *holders = *known;
    return known || (*holder_cache && take_census(node, cause, key, &(*holder_cache)->arena, holders) &&
                     holder_cache_add(*holder_cache, key, *holders));
}
