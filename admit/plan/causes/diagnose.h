/* Works out the causes of a refused plan, as numbers. */
#pragma once

#include "admit/plan/plan.h"

/* At least one cause, in the plan's arena, unless the plan fails. It may use the plan up. */
void diagnose(berth_plan *plan, const berth_cause *const **causes, size_t *count);
