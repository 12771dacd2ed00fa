/* The nearest placement: where the policy finds none, and beside containers that keep their place. */
#include "admit/plan/given.h"

/* One container's turn. */
struct placing {
    berth_plan *plan;
    size_t container;
    const struct memory_plan *memory;
    cpu_bits *taken;
    int64_t cpus_lacking;
    const int64_t *free_cpus; /* by NUMA node */
    numa_set anchor;          /* where its devices are, and what it keeps */
};

struct candidate {
    numa_set cpus, memory;
};

static numa_set numa_of_cpus(const berth_plan *plan, const cpu_bits *cpus)
{
    numa_set set = 0;
    FOR_EACH_BIT (cpu, cpus, plan->node->cpus.layout.words)
        set |= numa_only(plan->node->machine->cpus[cpu].numa);
    return set;
}

/* Adds the nearest NUMA nodes, of equally near ones the richest, until the CPUs suffice. */
static numa_set grow_for_cpus(const struct placing *placing, numa_set set)
{
    const struct numa_map *map = &placing->plan->node->map;
    const int64_t *free = placing->free_cpus;
    numa_set left = 0;
    FOR_EACH_NUMA (numa, placing->cpus_lacking ? map->all & ~set : 0)
        left |= free[numa] ? numa_only(numa) : 0;
    while (left && numa_sum(free, set) < placing->cpus_lacking) {
        numa_set ring = numa_map_nearest(map, set, left);
        numa_index best = numa_lowest(ring);
        FOR_EACH_NUMA (numa, ring)
            best = free[numa] > free[best] ? numa : best;
        set |= numa_only(best);
        left &= ~set;
    }
    return set;
}

/* Empty when no set that the memory groups allow has room. */
static numa_set memory_near(const struct placing *placing, numa_set within)
{
    berth_plan *plan = placing->plan;
    const struct numa_map *map = &plan->node->map;
    for (;; within |= numa_map_nearest(map, within, map->all & ~within)) {
        search_renew_budget(&plan->searcher);
        numa_set set = memory_best_hint(placing->memory, plan->wants[placing->container].memory, 0, within,
                                        &plan->searcher)
                           .numa;
        if (set || within == map->all)
            return set;
    }
}

static struct candidate candidate_from(const struct placing *placing, numa_set start)
{
    struct candidate candidate = {grow_for_cpus(placing, start),
                                  placing->plan->placed[placing->container].memory_nodes};
    if (!candidate.memory && placing->plan->wants[placing->container].memory.count)
        candidate.memory = memory_near(placing, start);
    return candidate;
}

/* The narrowest, and of those the nearest to itself and to the pod's other containers. */
static struct candidate best_candidate(const struct placing *placing)
{
    const berth_plan *plan = placing->plan;
    if (placing->anchor)
        return candidate_from(placing, placing->anchor);
    numa_set others = 0;
    for (EACH_OF(placed, plan->placed, plan->pod->container_count))
        others |= placed->hint.numa;
    struct candidate best = {0};
    int64_t best_cost = INT64_MAX;
    FOR_EACH_NUMA (start, plan->node->map.all) {
        struct candidate candidate = candidate_from(placing, numa_only(start));
        numa_set used = candidate.cpus | candidate.memory;
        int64_t cost = ((int64_t)numa_width(used) << 32) + numa_map_spread(&plan->node->map, used | others);
        if (cost < best_cost) {
            best = candidate;
            best_cost = cost;
        }
    }
    return best;
}

static void take_cpus(struct placing *placing, numa_set set)
{
    berth_plan *plan = placing->plan;
    size_t words = plan->node->cpus.layout.words;
    int64_t count = placing->cpus_lacking ? MIN(placing->cpus_lacking, numa_sum(placing->free_cpus, set)) : 0;
    cpu_bits *part = count ? PLAN_NEW(plan, cpu_bits, words) : NULL;
    if (!part)
        return;
    struct cpu_request request = {count, set, .confined = true};
    plan_had_memory(plan, cpu_allocate(&plan->node->cpus, &plan->cpus, request, plan->searcher.scratch,
                                       part) == CPUS_TAKEN);
    bits_add(placing->taken, part, words);
    placing->cpus_lacking -= count;
}

static void leave_unpinned(struct placing *placing)
{
    berth_plan *plan = placing->plan;
    size_t words = plan->node->cpus.layout.words;
    FOR_EACH_BIT (cpu, placing->taken, is_plain_init(plan, placing->container) ? 0 : words)
        cpu_set_free(&plan->node->cpus, &plan->cpus, cpu, true);
    memset(placing->taken, 0, words * sizeof *placing->taken);
    placing->cpus_lacking = 0;
}

/* Sets `free_cpus`. Returns the width that the container needs on an empty machine, or 0 after an error. */
static int measure(struct placing *placing)
{
    berth_plan *plan = placing->plan;
    const struct wants *wants = &plan->wants[placing->container];
    struct demand cpus, memory = {0};
    bool enough = cpu_demand(&plan->node->cpus, &plan->cpus, wants->cpus, true, plan->arena, &cpus) &&
                  (!wants->memory.count ||
                   memory_demand(placing->memory, wants->memory, &plan->searcher, plan->arena, &memory));
    if (!plan_had_memory(plan, enough))
        return 0;
    placing->free_cpus = cpus.rows->free;
    return MAX(1, MAX(cpus.min_width, memory.min_width));
}

static bool has_cpus_for(const struct placing *placing)
{
    const struct cpu_manager *manager = &placing->plan->node->cpus;
    int64_t unit = manager->options.full_pcpus_only ? (int64_t)manager->layout.threads_per_core : 1;
    return placing->cpus_lacking % unit == 0 &&
           placing->cpus_lacking <= numa_sum(placing->free_cpus, placing->plan->node->map.all);
}

static bool refuse(berth_plan *plan, size_t container, const char *message)
{
    return engine_planner.refuse(
        plan, &(berth_refusal){.size = sizeof(berth_refusal), .container = container, .message = message});
}

static void hold_memory(berth_plan *plan, size_t container, numa_set set)
{
    plan->placed[container].memory_nodes = set;
    if (set && !is_plain_init(plan, container))
        memory_allocate(&plan->memory, plan->wants[container].memory, set, container, false);
}

static void keep(berth_plan *plan, const struct memory_plan *memory, size_t container)
{
    struct placed *placed = &plan->placed[container];
    cpu_bits *taken = PLAN_NEW(plan, cpu_bits, plan->node->cpus.layout.words);
    if (!taken)
        return;
    plan_keep_cpus(plan, container, taken);
    placed->cpus = taken;
    hold_memory(plan, container, plan_kept_memory_nodes(plan, memory, container));
    placed->hint.numa = given_numa(plan->given, container) | numa_of_cpus(plan, taken) | placed->memory_nodes;
}

static bool complete(berth_plan *plan, const struct memory_plan *memory, size_t container)
{
    struct placed *placed = &plan->placed[container];
    const struct wants *wants = &plan->wants[container];
    if (plan->status != BERTH_OK)
        return false;
    struct placing placing = {plan,
                              container,
                              memory,
                              (cpu_bits *)placed->cpus,
                              wants->cpus - (int64_t)bits_count(placed->cpus, plan->node->cpus.layout.words),
                              .anchor = placed->hint.numa};
    int needed_width = measure(&placing);
    if (!needed_width)
        return false;
    bool lacks_memory = wants->memory.count && !placed->memory_nodes, whole = has_cpus_for(&placing);
    if (!whole && plan->given->waits)
        return refuse(plan, container, "too few CPUs or whole cores are free on the node");
    if (!whole)
        leave_unpinned(&placing);
    if (placing.cpus_lacking || lacks_memory) {
        struct candidate best = best_candidate(&placing);
        take_cpus(&placing, best.cpus & placing.anchor);
        take_cpus(&placing, best.cpus & ~placing.anchor);
        if (lacks_memory)
            hold_memory(plan, container, best.memory);
        placed->hint.numa |= numa_of_cpus(plan, placed->cpus) | best.memory;
        whole &= !lacks_memory || best.memory;
    }
    placed->hint.preferred = whole && numa_width(placed->hint.numa) <= needed_width;
    if (plan->given->waits &&
        (!whole || numa_width(placed->hint.numa) > MAX(needed_width, numa_width(placing.anchor))))
        return refuse(plan, container,
                      "too few CPUs or too little memory is free beside its devices and what it has already");
    return plan->status == BERTH_OK;
}

/* An init container may use the CPUs of every container that does not run beside it. */
static void offer_reusable(berth_plan *plan, size_t init)
{
    size_t words = plan->node->cpus.layout.words;
    memset(plan->cpus.reusable, 0, words * sizeof *plan->cpus.reusable);
    for (size_t other = 0; other < plan->pod->container_count; other++)
        if (plan->placed[other].cpus && (other > init || is_plain_init(plan, other)))
            bits_add(plan->cpus.reusable, plan->placed[other].cpus, words);
}

/* The memory as it is before any of the pod's containers has taken some. */
static bool copy_memory(berth_plan *plan, struct memory_plan *copy)
{
    *copy = (struct memory_plan){plan->memory.manager, .blocks = PLAN_NEW(plan, struct memory_blocks, 1)};
    if (!plan->memory.blocks)
        return plan->status == BERTH_OK;
    if (!plan_had_memory(plan, memory_state_copy(copy->manager, &copy->state, plan->arena)))
        return false;
    memcpy(copy->state.free, plan->memory.state.free, copy->state.size);
    return true;
}

bool plan_place_nearest(berth_plan *plan)
{
    size_t count = plan->pod->container_count;
    bool completes = !plan->given->keep_only;
    struct memory_plan memory_before;
    if (!copy_memory(plan, &memory_before))
        return false;
    memset(plan->placed, 0, count * sizeof *plan->placed);
    for (int part = 0; part < PART_COUNT; part++)
        plan->allocated[part] = count;
    for (size_t i = 0; i < count; i++)
        if (!is_plain_init(plan, i))
            keep(plan, &plan->memory, i);
    for (size_t i = 0; completes && i < count; i++)
        if (!is_plain_init(plan, i) && !complete(plan, &plan->memory, i))
            return false;
    for (size_t i = 0; i < count; i++) {
        if (!is_plain_init(plan, i))
            continue;
        offer_reusable(plan, i);
        keep(plan, &memory_before, i);
        if (completes && !complete(plan, &memory_before, i))
            return false;
    }
    if (plan->node->policy.table.frees_init)
        plan_cover_init_memory(plan);
    return plan_had_memory(plan, true);
}
