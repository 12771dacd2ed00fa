/* The kubelet's policy best-effort: the best merged hint, preferred or not. */
#include "policies/built_in.h"
#include "policies/each_container.h"

static bool choose_hint(void *state, berth_plan *plan, const berth_planner *planner, size_t container,
                        berth_hint *hint)
{
    (void)state;
    *hint = planner->merge(plan, container, 0);
    return true;
}

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    return allocate_each_container(state, pod, plan, planner, choose_hint);
}

const berth_policy policy_best_effort = {
    .size = sizeof(berth_policy),
    .name = "best-effort",
    .set_option = kubelet_set_option,
    .place = place,
};
