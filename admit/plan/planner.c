/* The table through which a policy drives a plan. */
#include <string.h>

#include "admit/plan/plan.h"
#include "base/sized.h"
#include "topology/hint/merge.h"

static void *scratch(berth_plan *plan, size_t count, size_t size)
{
    void *memory = arena_zeroed(&plan->node->policy.scratch, count, size);
    if (!memory)
        plan_had_memory(plan, false);
    return memory;
}

static void forget(berth_plan *plan, const void *memory)
{
    arena_forget(&plan->node->policy.scratch, memory);
}

static const char *annotation(berth_plan *plan, const char *key)
{
    return pod_annotation(plan->pod, key);
}

static bool is_container(berth_plan *plan, size_t container)
{
    if (container >= plan->pod->container_count && container != BERTH_WHOLE_POD)
        return plan_fault(plan, "asked about container number %zu, which the pod does not have", container);
    return plan->status == BERTH_OK;
}

static berth_demand show_row(const berth_plan *plan, const struct demand *demand,
                             const struct demand_row *row)
{
    const struct cpu_manager *cpus = &plan->node->cpus;
    int64_t grain = demand->kind == BERTH_DEMAND_CPUS ? (int64_t)cpus->layout.threads_per_core : 1;
    return (berth_demand){sizeof(berth_demand),
                          demand->kind,
                          row->resource,
                          row->need,
                          demand->min_width,
                          row->free,
                          row->total,
                          demand->must,
                          demand->spans,
                          demand->span_count,
                          cpus->options.full_pcpus_only ? grain : 1,
                          grain};
}

static const berth_demands *list_demands(berth_plan *plan, const berth_demand *items, size_t count)
{
    berth_demands *shown = PLAN_NEW(plan, berth_demands, 1);
    const berth_demand *const *list = PLAN_POINTERS(plan, items, count);
    if (plan->status != BERTH_OK)
        return NULL;
    *shown = (berth_demands){sizeof *shown, list, count,
                             (plan->memory.blocks ? &plan->memory.state : &plan->node->memory.state)->groups};
    return shown;
}

static const berth_demands *demands(berth_plan *plan, size_t container, bool confined)
{
    struct demands own;
    if (!is_container(plan, container) || !plan_demands(plan, container, confined, &own))
        return NULL;
    size_t room = plan->claims.request_count, count = 0;
    for (size_t i = 0; i < own.count; i++)
        room += own.items[i].row_count;
    berth_demand *items = arena_alloc(plan->arena, room * sizeof *items);
    if (!plan_had_memory(plan, items))
        return NULL;
    for (EACH_OF(demand, own.items, own.count))
        for (size_t row = 0; row < demand->row_count; row++)
            items[count++] = show_row(plan, demand, &demand->rows[row]);
    return list_demands(plan, items,
                        count + (confined ? plan_claim_demands(plan, container, items + count) : 0));
}

static berth_hint merge(berth_plan *plan, size_t container, unsigned flags)
{
    struct demands own;
    search_renew_budget(&plan->searcher);
    if (!is_container(plan, container) || !plan_demands(plan, container, false, &own))
        return (berth_hint){0};
    if (plan_is_starved(plan))
        return (berth_hint){plan->node->map.all, false};
    struct merge_rules rules = {plan->topology_manager.prefer_closest, flags & BERTH_MERGE_SINGLE_NUMA,
                                flags & BERTH_MERGE_PREFERRED_ONLY};
    return merge_demands(&plan->searcher, own.items, own.count, rules);
}

static berth_numa_set search(berth_plan *plan, const berth_query *query)
{
    if (!SIZE_IS_SET(berth_query, query))
        return plan_fault(plan, "did not set berth_query.size");
    return plan->status == BERTH_OK ? search_best(&plan->searcher, COPY_IN(berth_query, query)) : 0;
}

static bool spend(berth_plan *plan, int64_t steps)
{
    return plan->status == BERTH_OK && search_spend(&plan->searcher, MAX(steps, 0));
}

static bool run_within(berth_plan *plan, int64_t steps, void (*run)(void *context), void *context)
{
    struct searcher *searcher = &plan->searcher, before = *searcher;
    int64_t lent = MAX(0, MIN(steps, before.steps_left));
    searcher->steps_left = lent;
    /* Improving an answer has its own steps: eight for each that is lent, up to the whole budget. */
    searcher->steps_to_improve = lent < searcher->budget / 8 ? searcher->budget - 8 * lent : 0;
    searcher->ran_out = false;
    run(context);
    bool were_enough = !searcher->ran_out;
    searcher->steps_left += before.steps_left - lent;
    searcher->steps_to_improve = before.steps_to_improve;
    searcher->ran_out = before.ran_out;
    return were_enough;
}

/* The plan's state of a resource or, if the pod does not name it, the node's. */
static struct device_plan state_of(const berth_plan *plan, struct device_resource *resource)
{
    for (size_t i = 0; i < plan->device_count; i++)
        if (plan->devices[i].resource == resource)
            return plan->devices[i];
    return (struct device_plan){resource, resource->state, false};
}

/* The devices of resource slices, as one demand. False when the node has none. */
static bool count_claimable(berth_plan *plan, berth_demand *counts)
{
    if (claim_store_is_empty(plan->node->claims))
        return false;
    int64_t *free = PLAN_NEW(plan, int64_t, 2 * (size_t)plan->node->map.count),
            *total = free ? free + plan->node->map.count : NULL;
    *counts = (berth_demand){.size = sizeof *counts,
                             .kind = BERTH_DEMAND_CLAIM,
                             .resource = "claims",
                             .min_width = 1,
                             .free = free,
                             .total = total,
                             .unit = 1,
                             .grain = 1};
    return plan_had_memory(plan, free && claim_store_count_devices(plan->node->claims, free, total));
}

static const berth_demands *node_devices(berth_plan *plan)
{
    const struct device_manager *manager = &plan->node->devices;
    berth_demand *items = PLAN_NEW(plan, berth_demand, manager->count + 1);
    for (size_t i = 0; items && i < manager->count; i++) {
        struct device_resource *resource = manager->resources[i];
        items[i] = (berth_demand){.size = sizeof *items,
                                  .kind = BERTH_DEMAND_DEVICES,
                                  .resource = resource->name,
                                  .min_width = resource->has_numa,
                                  .free = state_of(plan, resource).state.free_on,
                                  .total = resource->total,
                                  .unit = 1,
                                  .grain = 1};
    }
    return items ? list_demands(plan, items, manager->count + count_claimable(plan, &items[manager->count]))
                 : NULL;
}

static const berth_plan_device *const *devices(berth_plan *plan, const char *name, berth_numa_set numa,
                                               size_t *count)
{
    *count = 0;
    struct device_resource *resource = device_manager_find(&plan->node->devices, name);
    device_bits *listed = resource ? scratch(plan, resource->words, sizeof *listed) : NULL;
    if (!listed)
        return NULL;
    struct device_state state = state_of(plan, resource).state;
    FOR_EACH_NUMA (index, numa & plan->node->map.all)
        bits_add(listed, resource->on_numa + (size_t)index * resource->words, resource->words);
    for (size_t word = 0; word < resource->words; word++)
        listed[word] = (state.free[word] | state.reusable[word]) & (numa ? listed[word] : ~UINT64_C(0));
    size_t total = bits_count(listed, resource->words);
    berth_plan_device *items = scratch(plan, total, sizeof *items);
    const berth_plan_device **list = scratch(plan, total, sizeof *list);
    if (!items || !list)
        return NULL;
    FOR_EACH_BIT (index, listed, resource->words) {
        const struct device *device = &resource->devices[index];
        items[*count] = (berth_plan_device){
            sizeof *items, index, device->id, device->numa, bits_has(state.reusable, index), device->pci};
        list[*count] = &items[*count];
        ++*count;
    }
    return list;
}

static bool knows_pci(berth_plan *plan, const char *name)
{
    const struct device_resource *resource = device_manager_find(&plan->node->devices, name);
    return resource && resource->knows_pci;
}

static int device_distance(const berth_plan_device *a, const berth_plan_device *b)
{
    if (a->pci && b->pci)
        return (int)pci_distance(a->pci, b->pci);
    return a->numa & b->numa ? PCI_SAME_NUMA_NODE : PCI_FAR;
}

static void count_devices(berth_plan *plan, size_t container, int64_t *per_numa)
{
    if (container >= plan->allocated[PART_DEVICES])
        return;
    const struct wants *wants = &plan->wants[container];
    for (EACH_OF(want, wants->devices, wants->device_count))
        FOR_EACH_BIT (index, want->taken, want->plan->resource->words)
            FOR_EACH_NUMA (numa, want->plan->resource->devices[index].numa)
                per_numa[numa]++;
    for (size_t request = 0; request < plan->claims.request_count; request++)
        FOR_EACH_NUMA (numa, plan_claim_is_for(plan, request, container) ? plan->claims.where[request] : 0)
            per_numa[numa]++;
}

/* Copies all that a plan changes to or from a mark. Without a mark, it only measures. */
struct transfer {
    char *mark;
    size_t used;
    bool restores;
};

static void transfer_bytes(struct transfer *transfer, void *bytes, size_t size)
{
    if (transfer->mark && size)
        memcpy(transfer->restores ? bytes : transfer->mark + transfer->used,
               transfer->restores ? transfer->mark + transfer->used : bytes, size);
    transfer->used += size;
}

static size_t transfer_plan(berth_plan *plan, struct transfer transfer)
{
    transfer_bytes(&transfer, plan->allocated, sizeof plan->allocated);
    transfer_bytes(&transfer, plan->placed, plan->pod->container_count * sizeof *plan->placed);
    transfer_bytes(&transfer, plan->cpus.free_on, plan->cpus.size);
    transfer_bytes(&transfer, plan->hosted,
                   plan->node->provider_count * (size_t)plan->node->map.count * sizeof *plan->hosted);
    transfer_bytes(&transfer, plan->claims.filters,
                   2 * plan->claims.request_count * sizeof *plan->claims.filters);
    for (size_t i = 0; i < plan->device_count; i++)
        transfer_bytes(&transfer, plan->devices[i].state.free_on, plan->devices[i].state.size);
    for (size_t i = 0; i < plan->pod->container_count; i++)
        transfer_bytes(&transfer, plan->wants[i].devices,
                       plan->wants[i].device_count * sizeof *plan->wants[i].devices);
    struct memory_blocks *blocks = plan->memory.blocks;
    if (blocks) {
        transfer_bytes(&transfer, plan->memory.state.free, plan->memory.state.size);
        transfer_bytes(&transfer, &blocks->count, sizeof blocks->count);
        transfer_bytes(&transfer, blocks->items, blocks->count * sizeof *blocks->items);
    }
    return transfer.used;
}

static const void *mark(berth_plan *plan)
{
    char *saved = PLAN_NEW(plan, char, transfer_plan(plan, (struct transfer){0}));
    if (saved)
        transfer_plan(plan, (struct transfer){.mark = saved});
    return saved;
}

static void rewind_to(berth_plan *plan, const void *saved)
{
    plan->refusal.stage = NOT_REFUSED;
    transfer_plan(plan, (struct transfer){.mark = (char *)saved, .restores = true});
}

static bool refuse(berth_plan *plan, const berth_refusal *refusal)
{
    if (!SIZE_IS_SET(berth_refusal, refusal))
        return plan_fault(plan, "did not set berth_refusal.size");
    refusal = COPY_IN(berth_refusal, refusal);
    if (!is_container(plan, refusal->container))
        return false;
    plan->refusal = (struct refusal){REFUSED_BY_POLICY, "TopologyAffinityError", refusal->container,
                                     .by_policy = *refusal};
    /* The policy may have these on its stack. */
    const char **exempt = PLAN_NEW(plan, const char *, refusal->exempt_count);
    for (size_t i = 0; exempt && i < refusal->exempt_count; i++)
        plan_had_memory(plan, (exempt[i] = arena_strdup(plan->arena, refusal->exempt[i])) != NULL);
    plan->refusal.by_policy.exempt = exempt;
    if (refusal->message)
        plan_had_memory(
            plan, (plan->refusal.by_policy.message = arena_strdup(plan->arena, refusal->message)) != NULL);
    return false;
}

const berth_planner engine_planner = {
    .size = sizeof engine_planner,
    .scratch = scratch,
    .forget = forget,
    .annotation = annotation,
    .demands = demands,
    .merge = merge,
    .search = search,
    .spend = spend,
    .device_stock = node_devices,
    .devices = devices,
    .knows_pci = knows_pci,
    .device_distance = device_distance,
    .allocate = plan_allocate,
    .count_devices = count_devices,
    .confine_claims = plan_confine_claims,
    .mark = mark,
    .rewind = rewind_to,
    .refuse = refuse,
    .run_within = run_within,
};
