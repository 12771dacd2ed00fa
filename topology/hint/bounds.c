/* Bounds that prune a search for a set of NUMA nodes. */
#include "topology/hint/walk.h"

enum {
    WHOLE = 1 << 20
};

int fewest_to_reach(const int64_t *per_numa, numa_set from, int64_t need)
{
    int count = 0;
    while (need > 0 && from) {
        int64_t most = 0;
        numa_set richest = 0;
        FOR_EACH_NUMA (numa, from) {
            if (per_numa[numa] >= need)
                return count + 1;
            if (per_numa[numa] > most)
                richest = 0;
            most = MAX(most, per_numa[numa]);
            richest |= per_numa[numa] == most ? numa_only(numa) : 0;
        }
        int taken = numa_width(richest);
        if (most && need <= most * taken)
            return count + (int)((need - 1) / most) + 1;
        count += taken;
        need -= most * taken;
        from &= ~richest;
    }
    return count + (need > 0);
}

int64_t richest_sum(const int64_t *per_numa, numa_set from, int count)
{
    int64_t sum = 0;
    for (; count > 0 && from; count--) {
        numa_index richest = numa_lowest(from);
        FOR_EACH_NUMA (numa, from)
            richest = per_numa[numa] > per_numa[richest] ? numa : richest;
        sum += per_numa[richest];
        from &= ~numa_only(richest);
    }
    return sum;
}

/* A supply beyond the need is worth no more than the need, and cutting it makes more NUMA nodes alike. */
static bool cap_rows(struct walk *walk)
{
    for (berth_supply *row = walk->rows; row < walk->rows + walk->row_count; row++) {
        int64_t *capped = search_scratch(walk->searcher, (size_t)walk->searcher->map->count, sizeof *capped);
        if (!capped)
            return false;
        for (numa_index numa = 0; numa < walk->searcher->map->count; numa++)
            capped[numa] = MIN(row->per_numa[numa], row->need);
        row->per_numa = capped;
    }
    return true;
}

/* Adds a row that sums all rows as shares of their needs. It prunes where each row alone could be met, but
 * only by different NUMA nodes. */
static bool add_combined_row(struct walk *walk)
{
    int64_t *shares = search_scratch(walk->searcher, (size_t)walk->searcher->map->count, sizeof *shares);
    if (!shares)
        return false;
    for (numa_index numa = 0; numa < walk->searcher->map->count; numa++) {
        shares[numa] = 0;
        for (const berth_supply *row = walk->rows; row < walk->rows + walk->row_count; row++)
            shares[numa] += (int64_t)((double)row->per_numa[numa] / (double)row->need * WHOLE) + 1;
    }
    walk->rows[walk->row_count] = (berth_supply){(int64_t)walk->row_count * WHOLE, shares};
    walk->row_count++;
    return true;
}

/* Drops each NUMA node that cannot meet a row even together with the others that supply the most. */
static void drop_insufficient(struct walk *walk)
{
    for (numa_set before = 0; before != walk->open;) {
        before = walk->open;
        for (const berth_supply *row = walk->rows; row < walk->rows + walk->row_count; row++) {
            int64_t least = row->need - richest_sum(row->per_numa, walk->open, walk->more - 1);
            FOR_EACH_NUMA (numa, walk->open)
                walk->open &= row->per_numa[numa] < least ? ~numa_only(numa) : ~UINT64_C(0);
        }
    }
}

static bool is_as_good(const struct walk *walk, numa_index a, numa_index b)
{
    for (const berth_supply *row = walk->rows; row < walk->rows + walk->row_count; row++)
        if (row->per_numa[a] < row->per_numa[b])
            return false;
    return walk_weight(walk->query, a) <= walk_weight(walk->query, b);
}

static bool find_betters(struct walk *walk)
{
    const struct numa_map *map = walk->searcher->map;
    numa_set *betters = search_scratch(walk->searcher, (size_t)map->count, sizeof *betters);
    if (!betters)
        return false;
    FOR_EACH_NUMA (numa, walk->open) {
        numa_set rivals = walk->open & numa_below(numa);
        rivals &= walk->closest ? map->twins[numa] : map->all;
        rivals &= walk->query->max_sockets ? map->socket_peers[numa] : map->all;
        betters[numa] = 0;
        FOR_EACH_NUMA (rival, rivals)
            betters[numa] |= is_as_good(walk, rival, numa) ? numa_only(rival) : 0;
        /* The best set would have all of its betters too, and there is no room for that many. */
        if (numa_width(betters[numa]) >= walk->more)
            walk->open &= ~numa_only(numa);
    }
    walk->betters = betters;
    return true;
}

static bool is_valid(const struct walk *walk, numa_set set)
{
    const berth_query *query = walk->query;
    for (const berth_supply *row = walk->rows; row < walk->rows + walk->row_count; row++)
        if (numa_sum(row->per_numa, set & ~query->must) < row->need)
            return false;
    if (query->max_sockets && numa_map_sockets(walk->searcher->map, set) > query->max_sockets)
        return false;
    return !query->viable || query->viable(query->context, set, 0, 0);
}

/* Tries each open NUMA node with its nearest ones, so that the walk starts with a low cost to beat. */
static void try_neighbourhoods(struct walk *walk)
{
    const struct numa_map *map = walk->searcher->map;
    FOR_EACH_NUMA (centre, numa_width(walk->open) >= walk->more ? walk->open : 0) {
        numa_set set = walk->query->must | numa_only(centre);
        const uint8_t *other = map->nearest[centre];
        for (int more = walk->more - 1; more > 0; other++) {
            more -= numa_has(walk->open, *other);
            set |= walk->open & numa_only(*other);
        }
        int64_t cost = numa_map_spread(map, set) << DISTANCE_SHIFT;
        FOR_EACH_NUMA (numa, set)
            cost += walk_weight(walk->query, numa);
        if (cost >= walk->best_cost - 1 || !is_valid(walk, set))
            continue;
        cost = walk_judge(walk->query, set, cost);
        /* One more than its cost, since a set of lower value may tie with it. */
        if (cost < walk->best_cost - 1) {
            walk->best = set;
            walk->best_cost = cost + 1;
        }
    }
}

/* Makes `costs`, by how many are chosen, those of the joined cluster. Returns how many it has, up to `more`.
 */
static int join_costs(int64_t *costs, int size, const int64_t *other, int other_size, int more,
                      int64_t per_pair)
{
    int joined = MIN(size + other_size, more);
    for (int total = joined; total > 0; total--) {
        int64_t least = NO_COST;
        for (int own = MAX(0, total - other_size); own <= MIN(size, total); own++)
            least = MIN(least, costs[own] + other[total - own] + own * (total - own) * per_pair);
        costs[total] = least;
    }
    return joined;
}

int64_t walk_cluster_bound(const struct walk *walk, numa_set open, int more, const int32_t *pull)
{
    const struct numa_map *map = walk->searcher->map;
    int64_t *costs[BERTH_MAX_NUMA_NODES] = {0};
    int sizes[BERTH_MAX_NUMA_NODES];
    FOR_EACH_NUMA (numa, open) {
        costs[numa] = walk->cheapest + numa * (more + 1);
        costs[numa][0] = 0;
        costs[numa][1] = ((int64_t)pull[numa] << DISTANCE_SHIFT) + walk_weight(walk->query, numa);
        sizes[numa] = 1;
    }
    for (const struct numa_join *join = map->joins; join < map->joins + (map->count - 1); join++) {
        if (!costs[join->from])
            continue;
        int size = sizes[join->from];
        if (costs[join->into])
            size = join_costs(costs[join->from], size, costs[join->into], sizes[join->into], more,
                              (int64_t)join->round_trip << DISTANCE_SHIFT);
        costs[join->into] = costs[join->from];
        sizes[join->into] = size;
    }
    return costs[0] ? costs[0][more] : NO_COST;
}

bool walk_add_bounds(struct walk *walk)
{
    if (!cap_rows(walk) || (walk->row_count > 1 && !add_combined_row(walk)))
        return false;
    drop_insufficient(walk);
    if (walk->closest) {
        walk->cheapest =
            search_scratch(walk->searcher, (size_t)walk->searcher->map->count * ((size_t)walk->more + 1),
                           sizeof *walk->cheapest);
        try_neighbourhoods(walk);
    }
    /* A callback may tell apart NUMA nodes that look alike here. */
    return walk->query->judge || walk->query->viable || find_betters(walk);
}
