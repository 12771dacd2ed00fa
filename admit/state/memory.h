/* Memory groups and free memory in the saved state. Both depend on pods that have since been removed, so
 * they cannot be worked out from the saved pods. */
#pragma once

#include "admit/node/node.h"
#include "admit/state/journal.h"

void memory_save(const berth_node *node, const struct memory_state *state, struct delta *delta);

/* Call it after the pods are restored. */
MUST_USE berth_status memory_load(berth_node *node, const struct journal *journal, berth_error *error);
