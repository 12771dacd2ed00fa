/* The kubelet's policy restricted: a preferred hint, or no admission. */
#include "policies/built_in.h"
#include "policies/each_container.h"

static bool choose_hint(void *state, berth_plan *plan, const berth_planner *planner, size_t container,
                        berth_hint *hint)
{
    (void)state;
    *hint = planner->merge(plan, container, BERTH_MERGE_PREFERRED_ONLY);
    return hint->preferred;
}

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    return allocate_each_container(state, pod, plan, planner, choose_hint);
}

const berth_policy policy_restricted = {
    .size = sizeof(berth_policy),
    .name = "restricted",
    .set_option = kubelet_set_option,
    .place = place,
};
