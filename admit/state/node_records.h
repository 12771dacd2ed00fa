/* The saved records that are about the whole node. */
#pragma once

#include "admit/node/node.h"
#include "admit/state/journal.h"

/* setting.c: the facts of the machine and the policy that saved pods were placed under. BERTH_CONFLICT names
 * the first that has changed. */
void setting_save(const berth_node *node, struct delta *delta);
MUST_USE berth_status setting_check(const berth_node *node, const struct journal *journal,
                                    berth_error *error);

/* memory.c: memory groups and free memory. Both depend on pods that have since been removed, so they cannot
 * be worked out from the saved pods. Load them after the pods are restored. */
void memory_save(const berth_node *node, const struct memory_state *state, struct delta *delta);
MUST_USE berth_status memory_load(berth_node *node, const struct journal *journal, berth_error *error);
