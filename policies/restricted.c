/* The kubelet's policy restricted: a preferred hint, or no admission. */
#include "policies/built_in.h"
#include "policies/each_container.h"

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    (void)state;
    return allocate_each_container(
        pod, plan, planner,
        (struct hint_rule){.merges = true, .flags = BERTH_MERGE_PREFERRED_ONLY, .needs_preferred = true});
}

const berth_policy policy_restricted = {
    .size = sizeof(berth_policy),
    .name = "restricted",
    .set_option = kubelet_set_option,
    .place = place,
};
