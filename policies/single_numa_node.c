/* The kubelet's policy single-numa-node: a preferred hint of one NUMA node, or no admission. */
#include "policies/built_in.h"
#include "policies/each_container.h"

static void *keep_setup(const berth_policy_setup *setup)
{
    return (void *)setup;
}

static bool choose_hint(void *state, berth_plan *plan, const berth_planner *planner, size_t container,
                        berth_hint *hint)
{
    const berth_policy_setup *setup = state;
    *hint = planner->merge(plan, container, BERTH_MERGE_SINGLE_NUMA);
    /* As in the kubelet, a hint of all NUMA nodes becomes one without affinity, even when there is only one.
     */
    if (hint->numa == berth_numa_first((int)setup->machine->numa_count))
        hint->numa = 0;
    return hint->preferred;
}

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    return allocate_each_container(state, pod, plan, planner, choose_hint);
}

const berth_policy policy_single_numa_node = {
    .size = sizeof(berth_policy),
    .name = "single-numa-node",
    .open = keep_setup,
    .set_option = kubelet_set_option,
    .place = place,
};
