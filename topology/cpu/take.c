/* The kubelet's takeByTopologyNUMAPacked: whole sockets, NUMA nodes, caches and cores first, and the fullest
 * of each first. */
#include "topology/cpu/take.h"

#include <string.h>

struct packing {
    const struct cpu_layout *layout;
    cpu_bits *pool;
    cpu_bits *taken;
    size_t need;
    bool rounds_cores_down;
    uint16_t *in_pool[LEVEL_COUNT]; /* by group */
    group_index *order[LEVEL_COUNT];
};

static bool packing_init(struct packing *packing, const struct cpu_taker *taker, const cpu_bits *pool)
{
    const struct cpu_layout *layout = packing->layout = taker->layout;
    size_t groups = 0;
    for (enum cpu_level level = 0; level < LEVEL_COUNT; level++)
        groups += layout->levels[level].count;
    uint16_t *counts = ARENA_NEW(taker->scratch, uint16_t, groups);
    group_index *orders = arena_alloc(taker->scratch, LEVEL_COUNT * layout->cpu_count * sizeof *orders);
    packing->pool = arena_copy(taker->scratch, pool, layout->words * sizeof *pool);
    if (!counts || !orders || !packing->pool)
        return false;
    for (enum cpu_level level = 0; level < LEVEL_COUNT; counts += layout->levels[level++].count) {
        packing->in_pool[level] = counts;
        packing->order[level] = orders + level * layout->cpu_count;
    }
    for (size_t word = 0; word < layout->words; word++) {
        for (uint64_t left = pool[word]; left; left &= left - 1) {
            const group_index *group = layout->places[word * 64 + (size_t)__builtin_ctzll(left)].group;
            packing->in_pool[LEVEL_NUMA][group[LEVEL_NUMA]]++;
            packing->in_pool[LEVEL_SOCKET][group[LEVEL_SOCKET]]++;
            packing->in_pool[LEVEL_CACHE][group[LEVEL_CACHE]]++;
            packing->in_pool[LEVEL_CORE][group[LEVEL_CORE]]++;
        }
    }
    return true;
}

static void take_cpu(struct packing *packing, size_t cpu)
{
    bits_clear(packing->pool, cpu);
    bits_set(packing->taken, cpu);
    for (enum cpu_level level = 0; level < LEVEL_COUNT; level++)
        packing->in_pool[level][packing->layout->places[cpu].group[level]]--;
    packing->need--;
}

static void take_from_group(struct packing *packing, enum cpu_level level, group_index group)
{
    FOR_EACH_LISTED (cpu, packing->layout->levels[level].members, group)
        if (packing->need && bits_has(packing->pool, *cpu))
            take_cpu(packing, *cpu);
}

/* Groups are inserted in order of id, each after those of its parent that have as many pool CPUs or fewer. */
static void insert(group_index *order, size_t family, size_t at, const uint16_t *in_pool, group_index group)
{
    for (; at > family && in_pool[order[at - 1]] > in_pool[group]; at--)
        order[at] = order[at - 1];
    order[at] = group;
}

static bool has_pool_cpu_in(const struct packing *packing, enum cpu_level level, group_index group,
                            group_index parent)
{
    const struct cpu_groups *groups = &packing->layout->levels[level];
    FOR_EACH_LISTED (cpu, groups->members, group)
        if (bits_has(packing->pool, *cpu) && packing->layout->places[*cpu].group[groups->parent] == parent)
            return true;
    return false;
}

/* Fills packing->order[level] with the groups that have a pool CPU: by their parent's order, then the fewest
 * pool CPUs, then id. Returns how many there are. */
static size_t work_out_order(struct packing *packing, enum cpu_level level)
{
    const struct cpu_groups *groups = &packing->layout->levels[level];
    const uint16_t *in_pool = packing->in_pool[level];
    size_t count = 0;
    if (groups->parent == NO_LEVEL) {
        for (size_t group = 0; group < groups->count; group++)
            if (in_pool[group])
                insert(packing->order[level], 0, count++, in_pool, (group_index)group);
        return count;
    }
    size_t parent_count = work_out_order(packing, groups->parent);
    for (size_t i = 0; i < parent_count; i++) {
        group_index parent = packing->order[groups->parent][i];
        size_t family = count;
        FOR_EACH_LISTED (group, groups->children, parent)
            if (in_pool[*group] && count < packing->layout->cpu_count &&
                (!groups->straddles || has_pool_cpu_in(packing, level, *group, parent)))
                insert(packing->order[level], family, count++, in_pool, *group);
    }
    return count;
}

/* Unlike the kubelet, which compares with the average, this goes by each group's own size. */
static void take_whole_groups(struct packing *packing, enum cpu_level level)
{
    const struct cpu_groups *groups = &packing->layout->levels[level];
    size_t count = packing->need >= groups->smallest ? work_out_order(packing, level) : 0;
    for (size_t i = 0; i < count && packing->need >= groups->smallest; i++) {
        group_index group = packing->order[level][i];
        size_t size = list_size(groups->members, group);
        if (packing->in_pool[level][group] == size && size <= packing->need)
            take_from_group(packing, level, group);
    }
}

/* Takes the cache's lowest cores if they hold exactly what is needed. `cores` and `cpus` are scratch sets. */
static void take_part_of_cache(struct packing *packing, group_index cache, cpu_bits *cores, cpu_bits *cpus)
{
    const struct cpu_layout *layout = packing->layout;
    memset(cores, 0, layout->words * sizeof *cores);
    memset(cpus, 0, layout->words * sizeof *cpus);
    FOR_EACH_LISTED (cpu, layout->levels[LEVEL_CACHE].members, cache)
        if (bits_has(packing->pool, *cpu))
            bits_set(cores, layout->places[*cpu].group[LEVEL_CORE]);
    size_t cores_wanted = (packing->need + (packing->rounds_cores_down ? 0 : layout->threads_per_core - 1)) /
                          layout->threads_per_core;
    FOR_EACH_BIT (core, cores, layout->words) {
        if (!cores_wanted--)
            break;
        FOR_EACH_LISTED (cpu, layout->levels[LEVEL_CORE].members, core)
            if (bits_has(packing->pool, *cpu))
                bits_set(cpus, *cpu);
    }
    size_t count = bits_count(cpus, layout->words);
    bool drops_highest = !packing->rounds_cores_down && packing->need % 2 && layout->threads_per_core > 1 &&
                         count > packing->need;
    if (count - drops_highest != packing->need)
        return;
    FOR_EACH_BIT (cpu, cpus, layout->words)
        if (packing->need)
            take_cpu(packing, cpu);
}

static bool take_by_cache(struct packing *packing, struct arena *scratch)
{
    const struct cpu_layout *layout = packing->layout;
    size_t count = work_out_order(packing, LEVEL_CACHE);
    group_index *caches = arena_copy(scratch, packing->order[LEVEL_CACHE], count * sizeof *caches);
    cpu_bits *sets = ARENA_NEW(scratch, cpu_bits, 2 * layout->words);
    if (!caches || !sets)
        return false;
    /* Part of a cache is taken only if that completes the request, so one pass over the caches is enough. */
    if (packing->need >= layout->cpu_count / layout->levels[LEVEL_CACHE].count)
        take_whole_groups(packing, LEVEL_CACHE);
    for (size_t i = 0; i < count && packing->need; i++)
        take_part_of_cache(packing, caches[i], sets, sets + layout->words);
    return true;
}

static bool pack(struct packing *packing, const struct cpu_taker *taker)
{
    take_whole_groups(packing, taker->layout->outer);
    take_whole_groups(packing, taker->layout->inner);
    if (taker->options.align_by_uncore_cache && packing->need && !take_by_cache(packing, taker->scratch))
        return false;
    bool spread = taker->options.distribute_across_cores;
    if (!spread)
        take_whole_groups(packing, LEVEL_CORE);
    enum cpu_level level = spread ? LEVEL_SOCKET : LEVEL_CORE;
    size_t count = packing->need ? work_out_order(packing, level) : 0;
    for (size_t i = 0; i < count && packing->need; i++)
        take_from_group(packing, level, packing->order[level][i]);
    return true;
}

bool take_packed(const struct cpu_taker *taker, const cpu_bits *pool, size_t count, cpu_bits *taken)
{
    if (!count)
        return true;
    struct arena mark = *taker->scratch;
    struct packing packing = {.taken = taken, .need = count, .rounds_cores_down = taker->rounds_cores_down};
    bool done = packing_init(&packing, taker, pool) && pack(&packing, taker);
    arena_rewind(taker->scratch, &mark);
    return done;
}

bool take_numa_order(const struct cpu_taker *taker, const cpu_bits *pool, struct numa_order *order)
{
    struct arena mark = *taker->scratch;
    struct packing packing;
    bool ready = packing_init(&packing, taker, pool);
    size_t count = ready ? work_out_order(&packing, LEVEL_NUMA) : 0;
    numa_set seen = 0;
    order->count = 0;
    for (size_t i = 0; i < count; i++) {
        numa_index numa = packing.order[LEVEL_NUMA][i];
        if (numa_has(seen, numa))
            continue;
        seen |= numa_only(numa);
        order->numa[order->count] = numa;
        order->cpus[order->count++] = packing.in_pool[LEVEL_NUMA][numa];
    }
    arena_rewind(taker->scratch, &mark);
    return ready;
}
