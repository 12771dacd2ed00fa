/* Who holds the resource of a cause. */
#pragma once

#include "admit/explain/holder_cache.h"

/* Needs the node's lock. The result lies in `arena` or in `*roll`, which is NULL at first, and which the
 * caller releases. False when out of memory. */
MUST_USE bool find_holders(berth_node *node, const berth_cause *cause, struct arena *arena,
                           struct holder_cache **holder_cache, struct holders *holders);

/* What the fit check counts of a resource for a pod. */
int64_t requested_by(const berth_decision *decision, const char *resource);

numa_set numa_of_cpu_ids(const berth_node *node, berth_id_list cpus);
