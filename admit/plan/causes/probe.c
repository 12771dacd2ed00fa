/* Small searches: whether some of a requester's demands fit together, and a smallest set that does not. */
#include "admit/plan/causes/diagnosis.h"
#include "topology/hint/merge.h"

enum {
    PROBE_STEPS = 256,
    /* Up to this many demands, every subset is tried; beyond, a conflict is only pared down. */
    MOST_TO_ENUMERATE = 7
};

static numa_set search_within(struct searcher *searcher, const struct demand *demands, size_t count,
                              int width, numa_set must)
{
    const struct demand *list[MAX_DEMANDS];
    for (size_t i = 0; i < count; i++)
        list[i] = &demands[i];
    berth_query query = {.width = MIN(width, searcher->map->count), .may = searcher->map->all, .must = must};
    return demands_search(searcher, list, count, query, 0);
}

/* Lets any set be tried, in which only the NUMA nodes that are in no group give memory. */
static bool confine_to_ungrouped(struct searcher *searcher, struct demand *memory)
{
    size_t count = (size_t)searcher->map->count;
    struct demand_row *rows = search_scratch(searcher, memory->row_count, sizeof *rows);
    int64_t *free = search_scratch(searcher, memory->row_count * count, sizeof *free);
    if (!rows || !free)
        return false;
    for (size_t i = 0; i < memory->row_count; i++, free += count) {
        for (size_t numa = 0; numa < count; numa++)
            free[numa] = numa_has(memory->may, (numa_index)numa) ? memory->rows[i].free[numa] : 0;
        rows[i] = (struct demand_row){memory->rows[i].resource, memory->rows[i].need, free};
    }
    memory->rows = rows;
    memory->may = searcher->map->all;
    return true;
}

/* Any part of the set may give a resource. Memory comes from ungrouped NUMA nodes, or from one group. */
static numa_set common_set(struct searcher *searcher, struct demand *demands, size_t count, int width)
{
    struct demand memory = {0};
    size_t others = 0;
    for (size_t i = 0; i < count; i++) {
        if (demands[i].kind == BERTH_DEMAND_MEMORY) {
            memory = demands[i];
        } else {
            demands[others] = demands[i];
            demands[others++].may = searcher->map->all;
        }
    }
    if (others == count)
        return search_within(searcher, demands, count, width, 0);
    demands[others] = memory;
    numa_set set = confine_to_ungrouped(searcher, &demands[others])
                       ? search_within(searcher, demands, count, width, 0)
                       : 0;
    for (size_t i = 0; !set && !searcher->ran_out && i < memory.group_count; i++)
        set = search_within(searcher, demands, others, width, memory.groups[i]);
    return set;
}

static numa_set allowed_set(struct searcher *searcher, const struct requester *requester,
                            struct demand *demands, size_t count)
{
    if (requester->rule == RULE_COMMON_WIDTH)
        return common_set(searcher, demands, count, requester->width);
    struct merge_rules rules = {.single_numa = requester->rule == RULE_ONE_NODE, .preferred_only = true};
    berth_hint hint = merge_demands(searcher, demands, count, rules);
    return hint.preferred ? hint.numa : 0;
}

struct probe probe_demands(struct diagnosis *diagnosis, const struct requester *requester,
                           const struct demand *demands, demand_set some)
{
    struct searcher *searcher = &diagnosis->plan->searcher;
    struct arena mark = *searcher->scratch;
    struct demand *chosen = search_scratch(searcher, word_count(some), sizeof *chosen);
    if (!chosen)
        return (struct probe){0};
    size_t count = 0;
    FOR_EACH_DEMAND (index, some)
        chosen[count++] = demands[index];
    int64_t steps = searcher->steps_left = MIN(diagnosis->steps_left, PROBE_STEPS);
    searcher->ran_out = false;
    numa_set set = allowed_set(searcher, requester, chosen, count);
    diagnosis->steps_left -= steps - searcher->steps_left;
    arena_rewind(searcher->scratch, &mark);
    return (struct probe){!set && !searcher->ran_out, set};
}

numa_set probe_single_places(const berth_node *node, const struct demand *demand,
                             const struct demand_row *row)
{
    numa_set places = 0, allowed = demand->kind == BERTH_DEMAND_MEMORY ? demand->may : node->map.all;
    if (demand->kind == BERTH_DEMAND_CLAIM && demand->must)
        return demand->must;
    FOR_EACH_NUMA (numa, node->map.all)
        places |= row->free[numa] >= row->need ? numa_only(numa) : 0;
    for (size_t i = 0; i < demand->group_count; i++)
        allowed |= numa_width(demand->groups[i]) == 1 ? demand->groups[i] : 0;
    return places & allowed;
}

static demand_set pare_down(struct diagnosis *diagnosis, const struct requester *requester,
                            demand_set conflict)
{
    FOR_EACH_DEMAND (index, conflict) {
        demand_set less = conflict & ~demand_only((size_t)index);
        if (word_count(less) > 1 && probe_demands(diagnosis, requester, requester->demands, less).fails)
            conflict = less;
    }
    return conflict;
}

demand_set probe_smallest_conflict(struct diagnosis *diagnosis, const struct requester *requester,
                                   demand_set among)
{
    unsigned count = word_count(among);
    if (count < 2)
        return 0;
    struct probe all = probe_demands(diagnosis, requester, requester->demands, among);
    if (all.set)
        return 0;
    if (count > MOST_TO_ENUMERATE)
        return all.fails ? pare_down(diagnosis, requester, among) : 0;
    for (unsigned size = 2; size < count; size++)
        for (demand_set some = among; some; some = (some - 1) & among)
            if (word_count(some) == size &&
                probe_demands(diagnosis, requester, requester->demands, some).fails)
                return some;
    return all.fails ? among : 0;
}
