#include "policies/each_container.h"

bool allocate_each_container(void *state, const berth_plan_pod *pod, berth_plan *plan,
                             const berth_planner *planner, hint_rule *rule)
{
    berth_allocation allocation = {.size = sizeof allocation};
    for (; allocation.container < pod->container_count; allocation.container++) {
        size_t scope = pod->pod_scope ? BERTH_WHOLE_POD : allocation.container;
        bool has_hint = pod->pod_scope && allocation.container > 0;
        if (!has_hint && !rule(state, plan, planner, scope, &allocation.hint))
            return planner->refuse(plan, &(berth_refusal){.size = sizeof(berth_refusal), .container = scope});
        if (!planner->allocate(plan, &allocation))
            return false;
    }
    return true;
}

berth_status kubelet_set_option(void *state, const berth_policy_option *option, const char **expected)
{
    (void)state, (void)option, (void)expected;
    return BERTH_OK;
}
