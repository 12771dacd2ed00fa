/* GetPreferredAllocation for a planner that holds the lock: a plan notes its questions, one is asked without
 * the lock, and the next plan gets the answer. */
#pragma once

#include "admit/live/live.h"
#include "admit/plan/plan.h"

struct preferred_allocations {
    struct preference_source preference_source;
    struct arena arena;
    struct preference **items; /* one for each container and resource that has left a choice */
    size_t preference_count;
    bool out_of_memory;
};

/* Before each plan. `preferences` starts out zeroed. */
const struct preference_source *preferred_allocations_rewind(struct preferred_allocations *preferences);

/* Asks the plan's first open question, if it has one; the caller must then plan again. */
DROPS_LOCK MUST_USE berth_status call_get_preferred_allocation(struct preferred_allocations *preferences,
                                                               const berth_plan *plan, bool *asked,
                                                               struct blame *blame);

void preferred_allocations_free(struct preferred_allocations *preferences);
