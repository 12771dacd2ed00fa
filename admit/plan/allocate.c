/* Allocate for one container: devices, then CPUs, then memory. Whatever a policy asks is checked here. */
#include <string.h>

#include "admit/plan/plan.h"
#include "base/sized.h"

static const char *name_of(const berth_plan *plan, const berth_allocation *allocation)
{
    return plan->pod->containers[allocation->container].name;
}

static bool refuse(berth_plan *plan, const berth_allocation *allocation, enum refusal_stage stage,
                   const char *resource)
{
    const char *reason = stage == REFUSED_BY_WHOLE_CORES    ? "SMTAlignmentError"
                         : stage == REFUSED_BY_STARVED_POOL ? "EmptyPodSharedPoolError"
                                                            : "UnexpectedAdmissionError";
    plan->refusal = (struct refusal){stage, reason, allocation->container, resource, allocation->hint};
    return false;
}

static const berth_device_choice *choice_for(const berth_allocation *allocation, const char *resource)
{
    for (size_t i = 0; i < allocation->device_choice_count; i++)
        if (strcmp(allocation->device_choices[i]->resource, resource) == 0)
            return allocation->device_choices[i];
    return NULL;
}

static bool allocate_devices(berth_plan *plan, const berth_allocation *allocation)
{
    struct wants *wants = &plan->wants[allocation->container];
    for (EACH_OF(want, wants->devices, plan->given ? 0 : wants->device_count)) {
        const char *resource = want->plan->resource->name;
        device_bits *taken = PLAN_NEW(plan, device_bits, want->plan->resource->words);
        const berth_device_choice *choice = choice_for(allocation, resource);
        struct device_request request = {
            allocation->container,  want->count,
            allocation->hint.numa,  is_plain_init(plan, allocation->container),
            allocation->confined,   choice ? COPY_IN(berth_device_choice, choice) : NULL,
            plan->preference_source};
        enum device_outcome outcome =
            taken ? device_allocate(want->plan, &request, &plan->searcher, taken) : DEVICES_NO_MEMORY;
        if (!plan_had_memory(plan, outcome != DEVICES_NO_MEMORY))
            return false;
        if (outcome == DEVICES_BAD_CHOICE)
            return plan_fault(plan,
                              "chose devices of %s for container %s that are not free, not in its hint, or "
                              "not as many as it wants",
                              resource, name_of(plan, allocation));
        if (outcome == DEVICES_TOO_FEW)
            return refuse(plan, allocation, REFUSED_BY_DEVICES, resource);
        want->taken = taken;
    }
    if (!is_plain_init(plan, allocation->container))
        plan_charge_hosted(plan, allocation->container, allocation->hint.numa);
    return true;
}

static bool is_valid_quota(const berth_plan *plan, const berth_allocation *allocation, int64_t count)
{
    FOR_EACH_NUMA (numa, plan->node->map.all) {
        int64_t quota = allocation->cpu_quota[numa];
        if (quota < 0 || quota > count || (quota && !numa_has(allocation->hint.numa, numa)))
            return false;
        count -= quota;
    }
    return count == 0;
}

static bool allocate_cpus(berth_plan *plan, const berth_allocation *allocation)
{
    int64_t count = plan->wants[allocation->container].cpus;
    if (!count)
        return true;
    if (plan->pools && plan->pools->starved[RESOURCE_CPU])
        return refuse(plan, allocation, REFUSED_BY_STARVED_POOL, "cpu");
    const int64_t *quota = allocation->confined ? allocation->cpu_quota : NULL;
    if (quota && !is_valid_quota(plan, allocation, count))
        return plan_fault(
            plan, "gave container %s a CPU quota that is outside its hint, or does not add up to its request",
            name_of(plan, allocation));
    cpu_bits *taken = PLAN_NEW(plan, cpu_bits, plan->node->cpus.layout.words);
    struct cpu_request request = {count, allocation->hint.numa, is_plain_init(plan, allocation->container),
                                  allocation->confined, quota};
    enum cpu_outcome outcome =
        taken ? cpu_allocate(&plan->node->cpus, &plan->cpus, request, plan->searcher.scratch, taken)
              : CPUS_NO_MEMORY;
    if (!plan_had_memory(plan, outcome != CPUS_NO_MEMORY))
        return false;
    if (outcome != CPUS_TAKEN)
        return refuse(plan, allocation, outcome == CPUS_TOO_FEW ? REFUSED_BY_CPUS : REFUSED_BY_WHOLE_CORES,
                      "cpu");
    plan->placed[allocation->container].cpus = taken;
    return true;
}

/* As in the kubelet, a single NUMA node is not checked, and leaves its group. */
static bool kubelet_allows(const berth_plan *plan, numa_set set)
{
    const struct memory_state *state = plan->memory.blocks ? &plan->memory.state : &plan->node->memory.state;
    return numa_width(set) == 1 || (set && (memory_is_allowed(state, set) ||
                                            !plan->node->config->behaviour.has[RULE_MEMORY_CHECKS_GROUPS]));
}

/* As in the kubelet, the memory manager looks at the hint of a container to which it gives nothing. */
static bool check_unpinned_hint(berth_plan *plan, const berth_allocation *allocation)
{
    const berth_config *config = plan->node->config;
    return !config->static_memory || !config->kubelet_policy || kubelet_allows(plan, allocation->hint.numa) ||
           refuse(plan, allocation, REFUSED_BY_UNPINNED_HINT, "memory");
}

static numa_set choose_memory(berth_plan *plan, const berth_allocation *allocation, struct memory_wants wants)
{
    numa_set named = allocation->memory_nodes;
    if (allocation->confined && named) {
        if (named & ~allocation->hint.numa)
            return plan_fault(plan, "put the memory of container %s outside its hint",
                              name_of(plan, allocation));
        return memory_is_allowed(&plan->memory.state, named) && memory_holds(&plan->memory, wants, named)
                   ? named
                   : 0;
    }
    search_renew_budget(&plan->searcher);
    if (allocation->confined)
        return memory_best_hint(&plan->memory, wants, 0, allocation->hint.numa, &plan->searcher).numa;
    numa_set set = memory_choose(&plan->memory, wants, allocation->hint, &plan->searcher);
    return kubelet_allows(plan, set) ? set : 0;
}

static bool allocate_memory(berth_plan *plan, const berth_allocation *allocation)
{
    struct memory_wants wants = plan->wants[allocation->container].memory;
    if (!wants.count)
        return plan->pinning != PINS_STANDALONE || check_unpinned_hint(plan, allocation);
    if (plan->pools && plan->pools->starved[RESOURCE_MEMORY])
        return refuse(plan, allocation, REFUSED_BY_STARVED_POOL, "memory");
    numa_set set = choose_memory(plan, allocation, wants);
    if (!plan_had_memory(plan, true))
        return false;
    if (!set)
        return refuse(plan, allocation, REFUSED_BY_MEMORY, "memory");
    plan->placed[allocation->container].memory_nodes = set;
    if (!is_plain_init(plan, allocation->container) || !plan->node->policy.table.frees_init)
        memory_allocate(&plan->memory, wants, set, allocation->container,
                        is_plain_init(plan, allocation->container));
    return true;
}

bool plan_allocate(berth_plan *plan, const berth_allocation *allocation)
{
    static bool (*const allocate_part[])(berth_plan *, const berth_allocation *) = {
        [PART_DEVICES] = allocate_devices, [PART_CPUS] = allocate_cpus, [PART_MEMORY] = allocate_memory};
    if (!SIZE_IS_SET(berth_allocation, allocation))
        return plan_fault(plan, "did not set berth_allocation.size");
    allocation = COPY_IN(berth_allocation, allocation);
    if (allocation->container >= plan->pod->container_count)
        return plan_fault(plan, "allocated container number %zu, which the pod does not have",
                          allocation->container);
    if (allocation->hint.numa & ~plan->node->map.all)
        return plan_fault(plan, "gave container %s a hint with a NUMA node that the machine does not have",
                          name_of(plan, allocation));
    if (allocation->confined && !allocation->hint.numa)
        return plan_fault(plan, "confined container %s to no NUMA node", name_of(plan, allocation));
    if (plan->status != BERTH_OK)
        return false;
    plan->placed[allocation->container].hint = allocation->hint;
    for (int part = 0; part < PART_COUNT; part++) {
        if (allocation->parts && !(allocation->parts >> part & 1))
            continue;
        if (plan->allocated[part] != allocation->container)
            return plan_fault(plan, "allocated container %s twice, or out of order",
                              name_of(plan, allocation));
        bool waits = part == PART_DEVICES && plan->devices_are_late;
        if (!waits && !allocate_part[part](plan, allocation))
            return false;
        plan->allocated[part]++;
    }
    return true;
}

bool plan_allocate_late_devices(berth_plan *plan)
{
    for (size_t i = 0; i < plan->pod->container_count; i++)
        if (!allocate_devices(plan, &(berth_allocation){.container = i, .hint = plan->placed[i].hint}))
            return false;
    return true;
}

void plan_cover_init_memory(berth_plan *plan)
{
    /* The last init container carries the blocks of all, since they go when a later container is added. */
    size_t last = BERTH_WHOLE_POD;
    for (size_t i = plan->pod->container_count; plan->memory.blocks && i--;) {
        if (!is_plain_init(plan, i))
            continue;
        last = last == BERTH_WHOLE_POD ? i : last;
        memory_cover(&plan->memory, plan->wants[i].memory, plan->placed[i].memory_nodes, i, last);
    }
}
