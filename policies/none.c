/* The kubelet's policy none: no hint, though the managers still allocate. */
#include "policies/built_in.h"
#include "policies/each_container.h"

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    (void)state;
    return allocate_each_container(pod, plan, planner, (struct hint_rule){0});
}

const berth_policy policy_none = {
    .size = sizeof(berth_policy),
    .name = "none",
    .set_option = kubelet_set_option,
    .place = place,
};
