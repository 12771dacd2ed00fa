/* Finding the policy that a config names, built in or in a plugin, and giving it its options. */
#pragma once

#include <berth/policy.h>

#include "kube/config/config.h"
#include "topology/hint/numa_map.h"

struct loaded_policy {
    berth_policy table;
    berth_policy_setup setup;
    void *state;
    struct arena scratch; /* apart from the plan's, so that the policy can give some back */
    void *library;        /* of a plugin */
};

/* Call policy_unload even when this fails. */
MUST_USE berth_status policy_load(struct loaded_policy *policy, const berth_config *config,
                                  const berth_machine *machine, const struct numa_map *map,
                                  berth_error *error);
void policy_unload(struct loaded_policy *policy);

/* NULL when there is none of that name. */
const berth_policy *policy_built_in(const char *name);
