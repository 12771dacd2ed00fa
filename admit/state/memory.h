/* Memory groups and free memory in the saved state. They depend on pods that are gone, so the pods that are
 * held do not tell them. */
#pragma once

#include "admit/node/node.h"
#include "admit/state/journal.h"

void memory_save(const berth_node *node, const struct memory_state *state, struct delta *delta);

/* Once the pods are restored. */
MUST_USE berth_status memory_load(berth_node *node, const struct journal *journal, berth_error *error);
