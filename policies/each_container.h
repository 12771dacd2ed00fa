/* Allocate, container by container: the Admit of the topology manager's two scopes, which the kubelet's four
 * policies share. */
#pragma once

#include <berth/policy.h>

/* Sets the hint for a container or BERTH_WHOLE_POD. False refuses the pod. */
typedef bool hint_rule(void *state, berth_plan *plan, const berth_planner *planner, size_t container,
                       berth_hint *hint);

/* For each container: a hint, unless the pod has one for all, then Allocate. False refuses the pod. */
bool allocate_each_container(void *state, const berth_plan_pod *pod, berth_plan *plan,
                             const berth_planner *planner, hint_rule *rule);

/* The kubelet's own options are checked with the rest of its configuration, and applied by the merge. */
berth_status kubelet_set_option(void *state, const berth_policy_option *option, const char **expected);
