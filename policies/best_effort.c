/* The kubelet's policy best-effort: the best merged hint, preferred or not. */
#include "policies/built_in.h"
#include "policies/each_container.h"

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    (void)state;
    return allocate_each_container(pod, plan, planner, (struct hint_rule){.merges = true});
}

const berth_policy policy_best_effort = {
    .size = sizeof(berth_policy),
    .name = "best-effort",
    .set_option = kubelet_set_option,
    .place = place,
};
