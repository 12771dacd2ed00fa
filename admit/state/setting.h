/* The facts of the machine and the policy that saved pods were placed under. */
#pragma once

#include "admit/node/node.h"
#include "admit/state/journal.h"

void setting_save(const berth_node *node, struct delta *delta);

/* BERTH_CONFLICT names the first fact that has changed. */
MUST_USE berth_status setting_check(const berth_node *node, const struct journal *journal,
                                    berth_error *error);
