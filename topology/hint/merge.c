#include "topology/hint/merge.h"

/* The demands whose hints have NUMA nodes. */
struct merge {
    struct searcher *searcher;
    struct merge_rules rules;
    const struct demand **lists; /* memory's comes last */
    size_t count;
    size_t plain_count; /* without memory's */
    const struct demand *memory;
    bool impossible; /* some resource has no hint at all */
};

static void gather(struct merge *merge, const struct demand *demands, size_t count)
{
    for (const struct demand *demand = demands; demand < demands + count; demand++) {
        if (!demand->min_width)
            continue;
        bool has_hints = demand_has_hints(demand);
        /* As in the kubelet, memory that fits nowhere has no preference, and fails only in Allocate. */
        if (demand->kind == BERTH_DEMAND_MEMORY)
            merge->memory = has_hints ? demand : NULL;
        else if (has_hints)
            merge->lists[merge->count++] = demand;
        else
            merge->impossible = true;
    }
    merge->plain_count = merge->count;
    if (merge->memory)
        merge->lists[merge->count++] = merge->memory;
}

/* Of two sets, either of which may be empty: the wider, then the closer, then the lower. */
static numa_set better(const struct merge *merge, numa_set a, numa_set b)
{
    if (!a || !b)
        return a | b;
    if (numa_width(a) != numa_width(b))
        return numa_width(a) > numa_width(b) ? a : b;
    int64_t closer = merge->rules.closest
                         ? numa_map_spread(merge->searcher->map, b) - numa_map_spread(merge->searcher->map, a)
                         : 0;
    return closer > 0 || (closer == 0 && a < b) ? a : b;
}

static bool fits_all_but_memory(const struct merge *merge, numa_set set, int sockets)
{
    for (size_t i = 0; i < merge->plain_count; i++)
        if (!demand_fits(merge->lists[i], set))
            return false;
    return !sockets || numa_map_sockets(merge->searcher->map, set) == sockets;
}

static numa_set preferred_of_width(const struct merge *merge, int width)
{
    int sockets = 0;
    for (size_t i = 0; i < merge->count; i++) {
        const struct demand *list = merge->lists[i];
        if (list->min_width > width || (list->min_width < width && !list->sockets))
            return 0;
        sockets = list->min_width < width ? list->sockets : sockets;
    }
    berth_query query = {.width = width, .may = merge->searcher->map->all, .closest = merge->rules.closest};
    numa_set best = demands_search(merge->searcher, merge->lists, merge->count, query, sockets);
    for (size_t i = 0; merge->memory && i < merge->memory->group_count; i++) {
        numa_set group = merge->memory->groups[i];
        bool could_win = !best || merge->rules.closest || group < best;
        if (could_win && numa_width(group) == width && fits_all_but_memory(merge, group, sockets))
            best = better(merge, best, group);
    }
    return best;
}

static numa_set best_preferred(const struct merge *merge)
{
    if (merge->rules.single_numa)
        return preferred_of_width(merge, 1);
    int width = 0;
    for (size_t i = 0; i < merge->count; i++)
        width = MAX(width, merge->lists[i]->min_width);
    /* Only CPUs under align-by-socket have preferred hints of several widths. */
    int widest = merge->count == 1 && merge->lists[0]->sockets ? numa_width(merge->lists[0]->may) : width;
    numa_set best = 0;
    for (; !best && width <= widest; width++)
        best = preferred_of_width(merge, width);
    return best;
}

/* Some reachable set is never wider than the target, and any wider set within `common` is reachable too. So
 * each way of placing the memory has one width to try. */
static numa_set best_of_case(const struct merge *merge, size_t lists, numa_set common, int target,
                             numa_set best)
{
    int width = MIN(target, numa_width(common));
    if (!width || width < numa_width(best))
        return best;
    return better(
        merge, best,
        best_non_preferred(merge->searcher, merge->lists, lists, common, width, merge->rules.closest));
}

static numa_set best_other(const struct merge *merge)
{
    int target = 0;
    numa_set common = merge->searcher->map->all, best = 0;
    for (size_t i = 0; i < merge->count; i++) {
        int narrowest = demand_narrowest_width(merge->searcher, merge->lists[i]);
        target = MAX(target, narrowest);
        common &= i < merge->plain_count ? merge->lists[i]->may : common;
    }
    const struct demand *memory = merge->memory;
    if (!memory)
        return best_of_case(merge, merge->count, common, target, 0);
    if (demand_fits(memory, memory->may))
        best = best_of_case(merge, merge->count, common & memory->may, target, 0);
    for (size_t i = 0; i < memory->group_count; i++)
        best = best_of_case(merge, merge->plain_count, common & memory->groups[i], target, best);
    return best;
}

static berth_hint best_hint(const struct merge *merge)
{
    numa_set all = merge->searcher->map->all;
    if (!merge->count)
        return (berth_hint){all, !merge->impossible};
    numa_set best = merge->impossible ? 0 : best_preferred(merge);
    if (best)
        return (berth_hint){best, true};
    if (!merge->rules.preferred_only && !merge->rules.single_numa)
        best = best_other(merge);
    return (berth_hint){best ? best : all, false};
}

berth_hint merge_demands(struct searcher *searcher, const struct demand *demands, size_t count,
                         struct merge_rules rules)
{
    struct arena mark = *searcher->scratch;
    rules.closest &= !rules.single_numa;
    struct merge merge = {searcher, rules, search_scratch(searcher, count, sizeof *merge.lists)};
    if (!merge.lists)
        return (berth_hint){0};
    gather(&merge, demands, count);
    berth_hint hint = best_hint(&merge);
    arena_rewind(searcher->scratch, &mark);
    return hint;
}
