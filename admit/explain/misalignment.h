/* Whether an admitted container's CPUs, memory and devices lie together, and if not, how far apart. */
#pragma once

#include <berth/explain.h>

#include "admit/node/node.h"

struct misalignments {
    const berth_misalignment **list;
    size_t count;
};

/* Needs the node's lock. The result lies in `arena`, and borrows from the decision. */
MUST_USE berth_status find_misalignments(berth_node *node, const berth_decision *decision,
                                         struct arena *arena, struct misalignments *found,
                                         berth_error *error);
