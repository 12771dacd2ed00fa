/* Who holds the resource of a cause. */
#pragma once

#include <berth/explain.h>

#include "admit/node/node.h"

struct holders {
    const berth_holder **list; /* the largest first */
    size_t count;
    int64_t idle;       /* what only their finished init containers had */
    size_t idler_count; /* the pods with some of that */
    const char *first_idler;
};

/* Needs the node's lock. The result lies in `arena`. False when out of memory. */
MUST_USE bool find_holders(const berth_node *node, const berth_cause *cause, struct arena *arena,
                           struct holders *holders);

/* What the fit check counts of a resource for a pod. */
int64_t requested_by(const berth_decision *decision, const char *resource);

numa_set numa_of_cpu_ids(const berth_node *node, berth_id_list cpus);
