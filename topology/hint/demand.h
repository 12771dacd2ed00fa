/* What a manager hands to the merge in place of a list of hints. */
#pragma once

#include "topology/hint/search.h"

/* One thing that a demand needs: CPUs, a device resource, or one of memory's types. */
struct demand_row {
    const char *resource;
    int64_t need;
    const int64_t *free; /* by numa_index: free or reusable */
    const int64_t *total;
};

/* Its hints are `groups`, and each part of `may` that fits. A part that fits still does with more of
 * `may`. */
struct demand {
    berth_demand_kind kind;
    struct demand_row *rows; /* each brings the same hints to the merge */
    size_t row_count;
    int min_width; /* 0 for no preference */
    numa_set may;
    numa_set must;

    /* Devices on several NUMA nodes: they count in `free` on each, and a reusable one must be touched. */
    const berth_span *spans;
    size_t span_count;
    const numa_set *touches;
    size_t touch_count;

    const numa_set *groups; /* memory groups that fit as they are */
    size_t group_count;
    int sockets; /* under align-by-socket, a hint on exactly this many is preferred too */
};

/* Whether the rows alone cannot tell if a set fits. */
static inline bool demand_is_irregular(const struct demand *demand)
{
    return demand->span_count || demand->touch_count;
}

/* What a set has of a row, with each device counted once. */
int64_t demand_supply(const struct demand *demand, const struct demand_row *row, numa_set set);

/* Whether a set is a part of `may` that fits. */
bool demand_fits(const struct demand *demand, numa_set set);

bool demand_has_hints(const struct demand *demand);

/* The narrowest hint that includes `core`, then the lowest in value. Empty when there is none. */
numa_set demand_narrowest(struct searcher *searcher, const struct demand *demand, numa_set core);

/* The width of the narrowest hint; 0 when there is none. */
int demand_narrowest_width(struct searcher *searcher, const struct demand *demand);

/* The best part of each demand's `may` that fits them all. `query` gives the width and the preferences, and
 * may narrow `may` and widen `must`; its supplies and callbacks are not looked at. With `sockets`, the set
 * lies on exactly that many. */
numa_set demands_search(struct searcher *searcher, const struct demand *const *demands, size_t count,
                        berth_query query, int sockets);

/* Makes largest[i] the sum of the i largest of `per_numa`, for width_from_largest. */
void sum_largest(const int64_t *per_numa, int count, int64_t *largest);

/* The fewest of `count` NUMA nodes that hold `need`; at least 1, and all of them if they are too few. */
static inline int width_from_largest(const int64_t *largest, int count, int64_t need)
{
    int width = 1;
    while (width < count && largest[width] < need)
        width++;
    return width;
}
