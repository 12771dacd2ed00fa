/* Merged hints that are not preferred. Such a hint is the intersection of one fitting set from each list, so
 * a set is reachable when every NUMA node outside it can be given up by some list, within that list's slack.
 */
#pragma once

#include "topology/hint/demand.h"

/* The best reachable set of `width` within `common`, which lies in the `may` of each demand. Every demand
 * must fit its own `may`. Empty when there is none. */
numa_set best_non_preferred(struct searcher *searcher, const struct demand *const *demands, size_t count,
                            numa_set common, int width, bool closest);
