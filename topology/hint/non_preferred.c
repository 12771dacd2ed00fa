/* Merged hints that are not preferred. Such a hint is the intersection of one fitting set from each list, so
 * a set is reachable when every NUMA node outside it can be given up by some list, within that list's slack.
 */
#include <string.h>

#include "topology/hint/merge.h"

enum {
    WHOLE = 1 << 20
};

#define NEVER INT64_MAX

/* One provider's list of hints. Its hint starts as all of `may`, and gives up NUMA nodes while it still
 * fits. */
struct provider {
    const struct demand *demand;
    int64_t *slack; /* by row: what it has beyond its need */
    numa_set given;
    int64_t *share; /* by NUMA node: how much of its first slack giving that up takes, or NEVER */
};

struct intersection {
    struct searcher *searcher;
    struct provider *providers;
    size_t provider_count;
    numa_set costly;                        /* the NUMA nodes that use up slack in every list */
    numa_set stuck;                         /* those that no list can give up at all */
    numa_index order[BERTH_MAX_NUMA_NODES]; /* the costly ones, largest share first */
    int order_count;                        /* 0 until give_greedily first fails */
    int64_t least_share[BERTH_MAX_NUMA_NODES];
};

static bool can_give(const struct provider *provider, numa_index numa)
{
    const struct demand *demand = provider->demand;
    if (demand_is_irregular(demand))
        return demand_fits(demand, demand->may & ~provider->given & ~numa_only(numa));
    for (size_t row = 0; row < demand->row_count; row++)
        if (demand->rows[row].free[numa] > provider->slack[row])
            return false;
    return !numa_has(demand->must, numa);
}

/* Gives a NUMA node up, or takes it back if it was given up. */
static void toggle(struct provider *provider, numa_index numa)
{
    int64_t sign = numa_has(provider->given, numa) ? 1 : -1;
    for (size_t row = 0; row < provider->demand->row_count; row++)
        provider->slack[row] += sign * provider->demand->rows[row].free[numa];
    provider->given ^= numa_only(numa);
}

/* Returns those of `set` that no list had room for. */
static numa_set give_greedily(struct intersection *intersection, numa_set set)
{
    for (struct provider *provider = intersection->providers;
         set && provider < intersection->providers + intersection->provider_count; provider++) {
        FOR_EACH_NUMA (numa, set)
            if (can_give(provider, numa))
                toggle(provider, numa);
        set &= ~provider->given;
    }
    return set;
}

static void take_all_back(struct intersection *intersection)
{
    for (struct provider *provider = intersection->providers;
         provider < intersection->providers + intersection->provider_count; provider++)
        FOR_EACH_NUMA (numa, provider->given)
            toggle(provider, numa);
}

/* Rounded down, and averaged over the rows, so that a list's shares never add up to more than WHOLE. */
static int64_t share_of_slack(const struct provider *provider, numa_index numa)
{
    if (!can_give(provider, numa))
        return NEVER;
    const struct demand *demand = provider->demand;
    double sum = 0;
    for (size_t row = 0; !demand_is_irregular(demand) && row < demand->row_count; row++)
        sum += provider->slack[row] ? (double)demand->rows[row].free[numa] / (double)provider->slack[row] : 0;
    return MAX(0, (int64_t)(sum / (double)demand->row_count * WHOLE) - 1);
}

static void order_by_share(struct intersection *intersection)
{
    FOR_EACH_NUMA (numa, intersection->costly) {
        int64_t least = NEVER;
        for (struct provider *provider = intersection->providers;
             provider < intersection->providers + intersection->provider_count; provider++) {
            provider->share[numa] = share_of_slack(provider, numa);
            least = MIN(least, provider->share[numa]);
        }
        intersection->least_share[numa] = least;
        int at = intersection->order_count++;
        for (; at && intersection->least_share[intersection->order[at - 1]] < least; at--)
            intersection->order[at] = intersection->order[at - 1];
        intersection->order[at] = numa;
    }
}

/* How many of `set` a list can give up at the most. */
static int most_to_give(const struct provider *provider, numa_set set)
{
    const struct demand *demand = provider->demand;
    FOR_EACH_NUMA (numa, set)
        set &= can_give(provider, numa) ? ~UINT64_C(0) : ~numa_only(numa);
    int most = numa_width(set);
    for (size_t row = 0; !demand_is_irregular(demand) && row < demand->row_count; row++) {
        const int64_t *free = demand->rows[row].free;
        int kept = fewest_to_reach(free, set, numa_sum(free, set) - provider->slack[row]);
        most = MIN(most, numa_width(set) - kept);
    }
    return most;
}

/* The NUMA nodes that are still to be shared out. Up to `keeps` of the optional ones need not be. */
struct rest {
    numa_set left;
    numa_set optional;
    int keeps;
    int64_t shares_left;
};

static bool is_hopeless(const struct intersection *intersection, struct rest rest)
{
    int keeps = rest.keeps, places = MIN(rest.keeps, numa_width(rest.left & rest.optional));
    for (int i = 0; i < intersection->order_count; i++) {
        numa_index numa = intersection->order[i];
        if (!numa_has(rest.left, numa) || (numa_has(rest.optional, numa) && keeps-- > 0))
            continue;
        if (intersection->least_share[numa] > rest.shares_left)
            return true;
        rest.shares_left -= intersection->least_share[numa];
    }
    for (size_t i = 0; i < intersection->provider_count && places < numa_width(rest.left); i++)
        places += most_to_give(&intersection->providers[i], rest.left);
    return places < numa_width(rest.left);
}

/* Memory gives the same list for each type, so one with the slack of the previous need not be tried. */
static bool repeats_previous(const struct intersection *intersection, const struct provider *provider)
{
    return provider > intersection->providers && provider[-1].demand == provider->demand &&
           memcmp(provider[-1].slack, provider->slack,
                  provider->demand->row_count * sizeof *provider->slack) == 0;
}

/* The list after `previous` in the order of what giving up `numa` costs them. */
static struct provider *next_cheapest(struct intersection *intersection, numa_index numa,
                                      const struct provider *previous)
{
    struct provider *best = NULL;
    for (struct provider *provider = intersection->providers;
         provider < intersection->providers + intersection->provider_count; provider++) {
        int64_t share = provider->share[numa];
        bool later = !previous || share > previous->share[numa] ||
                     (share == previous->share[numa] && provider > previous);
        if (share != NEVER && later && (!best || share < best->share[numa]))
            best = provider;
    }
    return best;
}

static bool share_out(struct intersection *intersection, int position, struct rest rest)
{
    if (!(rest.left & ~rest.optional) && numa_width(rest.left) <= rest.keeps)
        return true;
    if (!search_spend(intersection->searcher, 4) || is_hopeless(intersection, rest))
        return false;
    while (!numa_has(rest.left, intersection->order[position]))
        position++;
    numa_index numa = intersection->order[position];
    rest.left &= ~numa_only(numa);

    struct rest kept = rest;
    if (numa_has(rest.optional, numa) && kept.keeps-- > 0 && share_out(intersection, position + 1, kept))
        return true;
    for (struct provider *provider = next_cheapest(intersection, numa, NULL); provider;
         provider = next_cheapest(intersection, numa, provider)) {
        if (repeats_previous(intersection, provider) || !can_give(provider, numa))
            continue;
        struct rest given = rest;
        given.shares_left -= provider->share[numa];
        toggle(provider, numa);
        bool shared = share_out(intersection, position + 1, given);
        toggle(provider, numa);
        if (shared)
            return true;
    }
    return false;
}

static bool is_reachable(void *context, numa_set chosen, numa_set undecided, int more)
{
    struct intersection *intersection = context;
    numa_set left = intersection->costly & ~chosen;
    if (intersection->stuck & ~chosen & ~undecided)
        return false;
    bool easy = !give_greedily(intersection, left & ~undecided) &&
                numa_width(give_greedily(intersection, left & undecided)) <= more;
    take_all_back(intersection);
    if (easy)
        return true;
    if (!intersection->order_count)
        order_by_share(intersection);
    return share_out(intersection, 0,
                     (struct rest){left, undecided, more, (int64_t)intersection->provider_count * WHOLE});
}

static numa_set without_supply_for(const struct demand *demand, numa_set set)
{
    for (size_t row = 0; row < demand->row_count; row++)
        FOR_EACH_NUMA (numa, set)
            set &= demand->rows[row].free[numa] ? ~numa_only(numa) : ~UINT64_C(0);
    return set & ~demand->must;
}

static bool add_providers(struct intersection *intersection, const struct demand *demand)
{
    size_t rows = demand->row_count;
    for (size_t copy = 0; copy < rows; copy++) {
        int64_t *slack = search_scratch(intersection->searcher,
                                        rows + (size_t)intersection->searcher->map->count, sizeof *slack);
        if (!slack)
            return false;
        for (size_t row = 0; row < rows; row++)
            slack[row] = numa_sum(demand->rows[row].free, demand->may) - demand->rows[row].need;
        intersection->providers[intersection->provider_count++] =
            (struct provider){demand, slack, 0, slack + rows};
    }
    intersection->costly &= ~without_supply_for(demand, intersection->costly);
    FOR_EACH_NUMA (numa, intersection->stuck)
        intersection->stuck &= can_give(&intersection->providers[intersection->provider_count - 1], numa)
                                   ? ~numa_only(numa)
                                   : ~UINT64_C(0);
    return true;
}

static numa_set search_reachable(struct intersection *intersection, const struct demand *const *demands,
                                 size_t count, berth_query query)
{
    for (size_t i = 0; i < count; i++)
        if (!add_providers(intersection, demands[i]))
            return 0;
    berth_query any = query;
    any.must = query.must = intersection->stuck;
    query.viable = is_reachable;
    query.context = intersection;
    /* The lowest set is found without backtracking, and stands in if the steps run out on the closest. */
    query.closest = false;
    numa_set lowest = search_best(intersection->searcher, &query);
    if (!lowest || !any.closest)
        return lowest;
    /* Most sets are reachable, and the closest of all is far cheaper to find: alike NUMA nodes count as one.
     */
    numa_set nearest = search_best(intersection->searcher, &any);
    if (nearest && is_reachable(intersection, nearest, 0, 0))
        return nearest;
    query.closest = true;
    nearest = search_best(intersection->searcher, &query);
    return nearest ? nearest : lowest;
}

numa_set best_non_preferred(struct searcher *searcher, const struct demand *const *demands, size_t count,
                            numa_set common, int width, bool closest)
{
    if (width == numa_width(common))
        return common;
    size_t lists = 0;
    for (size_t i = 0; i < count; i++)
        lists += demands[i]->row_count;
    berth_query query = {.width = width, .may = common, .closest = closest};
    if (lists == 1 && demands[0]->may == common)
        return demands_search(searcher, demands, count, query, 0);

    struct arena mark = *searcher->scratch;
    struct intersection intersection;
    intersection.searcher = searcher;
    intersection.providers = search_scratch(searcher, lists, sizeof *intersection.providers);
    intersection.provider_count = 0;
    intersection.costly = intersection.stuck = common;
    intersection.order_count = 0;
    numa_set best = intersection.providers ? search_reachable(&intersection, demands, count, query) : 0;
    arena_rewind(searcher->scratch, &mark);
    return best;
}
