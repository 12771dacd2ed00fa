/* Allocate, container by container: the Admit of the topology manager's two scopes, which the kubelet's four
 * policies share. */
#pragma once

#include <berth/policy.h>

/* How a policy gets its hint, and which hints it admits. */
struct hint_rule {
    bool merges;    /* else there is no hint */
    unsigned flags; /* of the merge */
    bool needs_preferred;
    berth_numa_set no_affinity; /* this hint becomes an empty one */
};

/* For each container: a hint, unless the pod has one for all, then Allocate. False refuses the pod. */
bool allocate_each_container(const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner,
                             struct hint_rule rule);

/* The kubelet's own options are checked with the rest of its configuration, and applied by the merge. */
berth_status kubelet_set_option(void *state, const berth_policy_option *option, const char **expected);
