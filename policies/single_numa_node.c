/* The kubelet's policy single-numa-node: a preferred hint of one NUMA node, or no admission. */
#include "policies/built_in.h"
#include "policies/each_container.h"

static void *keep_setup(const berth_policy_setup *setup)
{
    return (void *)setup;
}

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    const berth_policy_setup *setup = state;
    /* As in the kubelet, a hint of all NUMA nodes has no affinity, even when there is only one. */
    struct hint_rule rule = {.merges = true,
                             .flags = BERTH_MERGE_SINGLE_NUMA,
                             .needs_preferred = true,
                             .no_affinity = berth_numa_first((int)setup->machine->numa_count)};
    return allocate_each_container(pod, plan, planner, rule);
}

const berth_policy policy_single_numa_node = {
    .size = sizeof(berth_policy),
    .name = "single-numa-node",
    .open = keep_setup,
    .set_option = kubelet_set_option,
    .place = place,
};
