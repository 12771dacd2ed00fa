/* The state of one search, which search.c runs and bounds.c prunes. */
#pragma once

#include "topology/hint/search.h"

/* A set's cost is one word: its distances, then the judge's verdict, then its weights. */
enum {
    VERDICT_SHIFT = 24,
    DISTANCE_SHIFT = 40
};

#define NO_COST INT64_MAX

struct walk {
    struct searcher *searcher;
    const berth_query *query;
    bool closest;
    bool priced; /* sets differ in more than their value */
    int more;    /* how many to choose beside the query's `must` */
    numa_set open;
    berth_supply *rows; /* what `must` leaves lacking; there is room for one more */
    size_t row_count;
    /* By NUMA node, or NULL: lower ones that are as good in every way, and so come with it in the best set.
     */
    const numa_set *betters;

    int64_t *richest;   /* [row][NUMA node][j]: the most that j open NUMA nodes below that one supply */
    int32_t *nearness;  /* [j][NUMA node]: the least that j more open ones add in distances to it */
    int64_t *cheapest;  /* room for walk_cluster_bound; NULL before walk_add_bounds */
    int64_t steps_left; /* of this attempt */
    numa_set best;
    int64_t best_cost;
};

/* Adds what is worth working out only for a hard query: fewer candidates, a combined row, dominance and a
 * good first answer. False when out of memory. */
bool walk_add_bounds(struct walk *walk);

/* The least that `more` of `open` can cost, if each pair were as close as their clusters are. That is exact
 * where distances follow a hierarchy of sockets and boards. `pull` is what each adds in distances by itself.
 */
int64_t walk_cluster_bound(const struct walk *walk, numa_set open, int more, const int32_t *pull);

/* NO_COST when the judge refuses it. `cost` holds its distances and weights. */
static inline int64_t walk_judge(const berth_query *query, numa_set set, int64_t cost)
{
    int verdict = query->judge ? query->judge(query->context, set) : 0;
    return verdict < 0 ? NO_COST : cost + ((int64_t)MIN(verdict, BERTH_MAX_VERDICT) << VERDICT_SHIFT);
}

static inline int64_t walk_weight(const berth_query *query, numa_index numa)
{
    return query->weights ? MIN(query->weights[numa], BERTH_MAX_WEIGHT) : 0;
}
