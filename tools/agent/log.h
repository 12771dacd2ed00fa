/* The agent's log line for a decision. */
#pragma once

#include "tools/common/daemon/log.h"
#include "tools/common/verdict.h"

void log_decision(const struct verdict *verdict, bool dry_run, int64_t nanoseconds);

/* For berth_node_options.resized. */
void log_resized(void *context, const berth_decision *decision);
