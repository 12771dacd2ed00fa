/* The work of berth_explain and berth_find_fixes. */
#pragma once

#include <berth/explain.h>

#include "base/common.h"

/* Needs the node's lock held. */
MUST_USE berth_status explain_decision(berth_node *node, const berth_decision *decision,
                                       const berth_explanation **explained, berth_error *error);

/* On a fork that no other thread sees. */
MUST_USE berth_status find_fixes(berth_node *fork, const berth_pod *pod, const berth_fixes **found,
                                 berth_error *error);
