/* The warning, on the Node, that its kubelet would not start again. */
#pragma once

#include <stdatomic.h>

#include "tools/agent/beside/events.h"
#include "tools/agent/beside/reading.h"

/* Zero is no warning. */
struct start_warning {
    int64_t due; /* of the next Event */
    atomic_bool stands;
};

/* Checks the newest reading. Returns when it must be called next, or DEADLINE_NEVER. */
int64_t start_warning_update(struct start_warning *warning, const struct reading *reading,
                             struct events *events);
