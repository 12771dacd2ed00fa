/* The kubelet's policy none: no hint, though the managers still allocate. */
#include "policies/built_in.h"
#include "policies/each_container.h"

static bool choose_hint(void *state, berth_plan *plan, const berth_planner *planner, size_t container,
                        berth_hint *hint)
{
    (void)state, (void)plan, (void)planner, (void)container;
    *hint = (berth_hint){0};
    return true;
}

static bool place(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner)
{
    return allocate_each_container(state, pod, plan, planner, choose_hint);
}

const berth_policy policy_none = {
    .size = sizeof(berth_policy),
    .name = "none",
    .set_option = kubelet_set_option,
    .place = place,
};
