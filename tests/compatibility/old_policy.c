/* A policy plugin on the frozen headers: a pod's one container gets the last GPU of NUMA node 1. */
#include <berth/policy.h>

#include "guarded.h"

#define GPU "example.com/gpu"

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    (void)state;
    (void)pod;
    berth_numa_set set = planner->search(plan, GUARDED(berth_query, .width = 1, .may = berth_numa_only(1)));
    size_t count;
    const berth_plan_device *const *devices = planner->devices(plan, GPU, set, &count);
    if (!count)
        return planner->refuse(plan, GUARDED(berth_refusal, .message = "no GPU is left on NUMA node 1"));
    const berth_device_choice *const *choices = GUARDED_LIST(
        berth_device_choice, .resource = GPU, .indexes = &devices[count - 1]->index, .index_count = 1);
    return planner->allocate(plan, GUARDED(berth_allocation, .hint = {set, true}, .confined = true,
                                           .device_choices = choices, .device_choice_count = 1));
}

const berth_policy *berth_policy_plugin(unsigned abi)
{
    return abi == BERTH_POLICY_ABI ? GUARDED(berth_policy, .name = "old", .place = place) : NULL;
}
