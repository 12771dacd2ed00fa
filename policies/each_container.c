#include "policies/each_container.h"

bool allocate_each_container(const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner,
                             struct hint_rule rule)
{
    berth_allocation allocation = {.size = sizeof allocation};
    for (; allocation.container < pod->container_count; allocation.container++) {
        size_t scope = pod->pod_scope ? BERTH_WHOLE_POD : allocation.container;
        bool has_hint = pod->pod_scope && allocation.container > 0;
        if (rule.merges && !has_hint)
            allocation.hint = planner->merge(plan, scope, rule.flags);
        if (allocation.hint.numa == rule.no_affinity)
            allocation.hint.numa = 0;
        if (rule.needs_preferred && !allocation.hint.preferred)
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
