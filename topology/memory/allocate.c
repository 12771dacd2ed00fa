/* The memory manager's hints and Allocate, within one pod's plan. */
#include "topology/memory/manager.h"

static const int64_t nothing[BERTH_MAX_NUMA_NODES + 1];

static const int64_t *free_of(const struct memory_plan *plan, int type)
{
    return type == NO_MEMORY_TYPE ? nothing : memory_free_of(plan->manager, &plan->state, type);
}

static int64_t reusable_on(const struct memory_plan *plan, numa_set set, int type)
{
    int64_t bytes = 0;
    for (EACH_OF(block, plan->blocks->items, plan->blocks->count))
        bytes += block->reusable && block->numa == set && block->type == type ? block->bytes : 0;
    return bytes;
}

static bool holds(const struct memory_plan *plan, struct memory_wants wants, numa_set set, bool reuses)
{
    for (EACH_OF(want, wants.items, wants.count)) {
        int64_t lacking = want->bytes - numa_sum(free_of(plan, want->type), set);
        if (lacking > 0 && (!reuses || reusable_on(plan, set, want->type) < lacking))
            return false;
    }
    return true;
}

bool memory_holds(const struct memory_plan *plan, struct memory_wants wants, numa_set set)
{
    return holds(plan, wants, set, true);
}

/* The fewest NUMA nodes that would hold the wants on an empty machine. `rows` must have the totals as `free`.
 */
static int min_width(const struct memory_plan *plan, struct memory_wants wants, struct searcher *searcher,
                     struct demand_row *rows)
{
    const struct memory_manager *manager = plan->manager;
    if (wants.count == 1) {
        int type = wants.items[0].type;
        return width_from_largest(type == NO_MEMORY_TYPE ? nothing : manager->largest[type],
                                  manager->numa_count, wants.items[0].bytes);
    }
    struct demand on_empty_machine = {.rows = rows, .row_count = wants.count, .may = searcher->map->all};
    int width = demand_narrowest_width(searcher, &on_empty_machine);
    return width ? width : manager->numa_count;
}

static bool demand_within(const struct memory_plan *plan, struct memory_wants wants, numa_set within,
                          struct searcher *searcher, struct arena *arena, struct demand *demand)
{
    struct demand_row *rows = arena_alloc(arena, wants.count * sizeof *rows);
    numa_set *groups = arena_alloc(arena, (size_t)numa_width(within) * sizeof *groups);
    if (!rows || !groups)
        return false;
    for (size_t i = 0; i < wants.count; i++) {
        const struct memory_want *want = &wants.items[i];
        const int64_t *total =
            want->type == NO_MEMORY_TYPE ? nothing : plan->manager->types[want->type].per_numa;
        rows[i] = (struct demand_row){want->name, want->bytes, total, total};
    }
    *demand = (struct demand){.kind = BERTH_DEMAND_MEMORY,
                              .rows = rows,
                              .row_count = wants.count,
                              .groups = groups,
                              .min_width = min_width(plan, wants, searcher, rows)};
    for (size_t i = 0; i < wants.count; i++)
        rows[i].free = free_of(plan, wants.items[i].type);
    FOR_EACH_NUMA (numa, within) {
        numa_set group = plan->state.groups[numa];
        if (!group)
            demand->may |= numa_only(numa);
        else if (numa_lowest(group) == numa && !(group & ~within) && memory_holds(plan, wants, group) &&
                 memory_is_allowed(&plan->state, group))
            groups[demand->group_count++] = group;
    }
    return true;
}

bool memory_demand(const struct memory_plan *plan, struct memory_wants wants, struct searcher *searcher,
                   struct arena *arena, struct demand *demand)
{
    return demand_within(plan, wants, searcher->map->all, searcher, arena, demand);
}

berth_hint memory_best_hint(const struct memory_plan *plan, struct memory_wants wants, numa_set core,
                            numa_set within, struct searcher *searcher)
{
    struct arena mark = *searcher->scratch;
    struct demand demand;
    berth_hint hint = {0};
    if (demand_within(plan, wants, within, searcher, searcher->scratch, &demand)) {
        hint.numa = demand_narrowest(searcher, &demand, core);
        hint.preferred = numa_width(hint.numa) == demand.min_width;
    } else {
        searcher->out_of_memory = true;
    }
    arena_rewind(searcher->scratch, &mark);
    return hint;
}

numa_set memory_choose(const struct memory_plan *plan, struct memory_wants wants, berth_hint hint,
                       struct searcher *searcher)
{
    if (!hint.numa || !holds(plan, wants, hint.numa, false)) {
        berth_hint extended = memory_best_hint(plan, wants, hint.numa, searcher->map->all, searcher);
        if (hint.preferred && !extended.preferred)
            return 0;
        hint = extended;
    }
    return hint.numa;
}

/* Moves up to `bytes` out of the init containers' blocks. Returns how much is still to be charged. */
static int64_t reuse(struct memory_plan *plan, numa_set set, int type, int64_t bytes)
{
    for (EACH_OF(block, plan->blocks->items, plan->blocks->count)) {
        int64_t part =
            block->reusable && block->numa == set && block->type == type ? MIN(bytes, block->bytes) : 0;
        block->bytes -= part;
        bytes -= part;
    }
    return bytes;
}

void memory_allocate(struct memory_plan *plan, struct memory_wants wants, numa_set set, size_t container,
                     bool is_plain_init)
{
    for (EACH_OF(want, wants.items, wants.count)) {
        if (want->type == NO_MEMORY_TYPE)
            continue;
        memory_hold(plan->manager, &plan->state, set, want->type, reuse(plan, set, want->type, want->bytes));
        plan->blocks->items[plan->blocks->count++] =
            (struct memory_block){set, want->bytes, want->type, container, is_plain_init};
    }
}

/* The bytes that this init container and later containers have on NUMA nodes of `set`. The later ones do not
 * use theirs while it runs. */
static int64_t held_around(const struct memory_plan *plan, numa_set set, int type, size_t init)
{
    int64_t bytes = 0;
    for (EACH_OF(block, plan->blocks->items, plan->blocks->count))
        bytes += block->numa & set && block->type == type && block->container >= init ? block->bytes : 0;
    return bytes;
}

static void cover_in_group(struct memory_plan *plan, numa_set group, int type, int64_t bytes,
                           size_t container)
{
    memory_hold(plan->manager, &plan->state, group, type, bytes);
    for (EACH_OF(block, plan->blocks->items, plan->blocks->count)) {
        if (block->reusable && block->numa == group && block->type == type) {
            block->bytes += bytes;
            FOR_EACH_NUMA (numa, group)
                plan->state.blocks[numa]--;
            return;
        }
    }
    plan->blocks->items[plan->blocks->count++] = (struct memory_block){group, bytes, type, container, true};
}

void memory_cover(struct memory_plan *plan, struct memory_wants wants, numa_set set, size_t init,
                  size_t owner)
{
    for (EACH_OF(want, wants.items, wants.count)) {
        int64_t lacking = want->bytes - held_around(plan, set, want->type, init);
        for (numa_set left = set; left && lacking > 0;) {
            numa_set group = plan->state.groups[numa_lowest(left)];
            if (!group)
                FOR_EACH_NUMA (numa, left)
                    group |= plan->state.groups[numa] ? 0 : numa_only(numa);
            int64_t bytes = MIN(lacking, numa_sum(free_of(plan, want->type), group));
            if (bytes)
                cover_in_group(plan, group, want->type, bytes, owner);
            lacking -= bytes;
            left &= ~group;
        }
    }
}
