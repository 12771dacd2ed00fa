/* The topology manager's merge: the hint that the kubelet would pick from all combinations. */
#pragma once

#include "topology/hint/demand.h"

struct merge_rules {
    bool closest;
    bool single_numa;
    bool preferred_only; /* with none preferred, the result is just "not preferred" */
};

/* At most one demand has groups. */
berth_hint merge_demands(struct searcher *searcher, const struct demand *demands, size_t count,
                         struct merge_rules rules);

/* non_preferred.c: the best reachable set of `width` within `common`, which lies in the `may` of each demand.
 * Every demand must fit its own `may`. Empty when there is none. */
numa_set best_non_preferred(struct searcher *searcher, const struct demand *const *demands, size_t count,
                            numa_set common, int width, bool closest);
