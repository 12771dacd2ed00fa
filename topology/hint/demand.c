#include "topology/hint/demand.h"

int64_t demand_supply(const struct demand *demand, const struct demand_row *row, numa_set set)
{
    int64_t supply = numa_sum(row->free, set);
    for (const berth_span *span = demand->spans; span && span < demand->spans + demand->span_count; span++)
        supply -= span->numa & set ? span->count * (numa_width(span->numa & set) - 1) : 0;
    return supply;
}

static bool row_is_met(const struct demand *demand, const struct demand_row *row, numa_set set)
{
    if (demand->span_count)
        return demand_supply(demand, row, set) >= row->need;
    int64_t lacking = row->need;
    for (; set && lacking > 0; set &= set - 1)
        lacking -= row->free[numa_lowest(set)];
    return lacking <= 0;
}

bool demand_fits(const struct demand *demand, numa_set set)
{
    if (!set || set & ~demand->may || demand->must & ~set)
        return false;
    for (size_t i = 0; i < demand->touch_count; i++)
        if (!(demand->touches[i] & set))
            return false;
    for (size_t i = 0; i < demand->row_count; i++)
        if (!row_is_met(demand, &demand->rows[i], set))
            return false;
    return true;
}

bool demand_has_hints(const struct demand *demand)
{
    return demand->group_count || demand_fits(demand, demand->may);
}

struct exact_check {
    const struct numa_map *map;
    const struct demand *const *demands;
    size_t count;
    int sockets;
};

static int judge_exactly(void *context, numa_set set)
{
    const struct exact_check *check = context;
    return numa_map_sockets(check->map, set) == check->sockets ? 0 : -1;
}

static bool could_fit(void *context, numa_set chosen, numa_set undecided, int more)
{
    const struct exact_check *check = context;
    for (size_t i = 0; i < check->count; i++)
        if (demand_is_irregular(check->demands[i]) &&
            !demand_fits(check->demands[i], more ? chosen | undecided : chosen))
            return false;
    return true;
}

numa_set demands_search(struct searcher *searcher, const struct demand *const *demands, size_t count,
                        berth_query query, int sockets)
{
    size_t row_count = 0;
    for (size_t i = 0; i < count; i++)
        row_count += demands[i]->row_count;
    struct arena mark = *searcher->scratch;
    berth_supply *supplies = search_scratch(searcher, row_count, sizeof *supplies);
    if (!supplies)
        return 0;

    struct exact_check check = {searcher->map, demands, count, sockets};
    query.supplies = supplies;
    query.supply_count = row_count;
    query.max_sockets = sockets;
    query.judge = sockets > 1 ? judge_exactly : NULL;
    query.viable = NULL;
    query.context = &check;
    for (size_t i = 0; i < count; i++) {
        const struct demand *demand = demands[i];
        query.may &= demand->may;
        query.must |= demand->must;
        query.viable = demand_is_irregular(demand) ? could_fit : query.viable;
        for (size_t row = 0; row < demand->row_count; row++)
            *supplies++ = (berth_supply){demand->rows[row].need, demand->rows[row].free};
    }
    numa_set best = search_best(searcher, &query);
    arena_rewind(searcher->scratch, &mark);
    return best;
}

/* A lower bound on the width of a part of `may` that includes `core` and fits. Exact for one regular row. */
static int least_width(const struct demand *demand, numa_set core)
{
    core |= demand->must;
    int more = 0;
    for (const struct demand_row *row = demand->rows; row < demand->rows + demand->row_count; row++) {
        int fewest = fewest_to_reach(row->free, demand->may & ~core, row->need - numa_sum(row->free, core));
        more = MAX(more, fewest);
    }
    return MAX(1, numa_width(core) + more);
}

/* Removes NUMA nodes from `may` greedily, as long as it fits. Used when the search has no steps left. */
static numa_set pare_down(const struct demand *demand, numa_set core)
{
    numa_set set = demand->may;
    for (numa_set left = set & ~core; left; left &= ~numa_only(numa_highest(left)))
        if (demand_fits(demand, set & ~numa_only(numa_highest(left))))
            set &= ~numa_only(numa_highest(left));
    return set;
}

static numa_set narrowest_part(struct searcher *searcher, const struct demand *demand, numa_set core,
                               int widest)
{
    if (core & ~demand->may || !demand_fits(demand, demand->may))
        return 0;
    for (int width = least_width(demand, core); width <= widest; width++) {
        berth_query query = {.width = width, .may = demand->may, .must = core};
        numa_set set = demands_search(searcher, &demand, 1, query, 0);
        if (set)
            return set;
        if (!search_spend(searcher, 1) || searcher->out_of_memory)
            return pare_down(demand, core);
    }
    return 0;
}

static numa_set narrower(numa_set a, numa_set b)
{
    if (!a || !b)
        return a | b;
    if (numa_width(a) != numa_width(b))
        return numa_width(a) < numa_width(b) ? a : b;
    return MIN(a, b);
}

numa_set demand_narrowest(struct searcher *searcher, const struct demand *demand, numa_set core)
{
    numa_set best = 0;
    for (size_t i = 0; i < demand->group_count; i++)
        best = core & ~demand->groups[i] ? best : narrower(best, demand->groups[i]);
    return narrower(best,
                    narrowest_part(searcher, demand, core, best ? numa_width(best) : searcher->map->count));
}

int demand_narrowest_width(struct searcher *searcher, const struct demand *demand)
{
    if (demand->row_count > 1 || demand->group_count || demand_is_irregular(demand))
        return numa_width(demand_narrowest(searcher, demand, 0));
    int width = demand->must & ~demand->may ? INT32_MAX : least_width(demand, 0);
    return width <= numa_width(demand->may) ? width : 0;
}

void sum_largest(const int64_t *per_numa, int count, int64_t *largest)
{
    for (int i = 0; i <= count; i++)
        largest[i] = 0;
    for (numa_index numa = 0; numa < count; numa++)
        for (int i = count; i > 0; i--)
            largest[i] = MAX(largest[i], largest[i - 1] + per_numa[numa]);
}
