#include "topology/cpu/layout.h"

#include <string.h>

/* Packs a list's index and one of its items into a number that sorts by list, then by item. */
static uint64_t pair_of(uint32_t owner, uint32_t item)
{
    return (uint64_t)owner << 32 | item;
}

static int compare_pairs(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static bool make_lists(struct index_lists *lists, size_t list_count, uint64_t *pairs, size_t count,
                       struct arena *arena)
{
    lists->starts = ARENA_NEW(arena, uint16_t, list_count + 1);
    lists->items = ARENA_NEW(arena, uint16_t, count);
    if (!lists->starts || !lists->items)
        return false;
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    uint16_t used = 0;
    for (size_t list = 0, i = 0; list < list_count; lists->starts[++list] = used)
        for (; i < count && pairs[i] >> 32 == list; i++)
            if (!i || pairs[i] != pairs[i - 1])
                lists->items[used++] = (uint16_t)pairs[i];
    return true;
}

static uint32_t id_at(const struct cpu *cpu, enum cpu_level level)
{
    const uint32_t ids[] = {[LEVEL_NUMA] = (uint32_t)cpu->numa,
                            [LEVEL_SOCKET] = cpu->socket,
                            [LEVEL_CACHE] = cpu->cache,
                            [LEVEL_CORE] = cpu->core};
    return ids[level];
}

static bool group_level(struct cpu_layout *layout, const berth_machine *machine, enum cpu_level level,
                        uint64_t *pairs, struct arena *arena)
{
    struct cpu_groups *groups = &layout->levels[level];
    size_t count = 0;
    FOR_EACH_BIT (cpu, layout->all, layout->words)
        pairs[count++] = pair_of(id_at(&machine->cpus[cpu], level), (uint32_t)cpu);
    qsort(pairs, count, sizeof *pairs, compare_pairs);
    for (uint64_t i = 0, previous = UINT64_MAX; i < count; i++) {
        uint32_t id = (uint32_t)(pairs[i] >> 32), cpu = (uint32_t)pairs[i];
        groups->count += id != previous;
        previous = id;
        layout->places[cpu].group[level] = (group_index)(level == LEVEL_NUMA ? id : groups->count - 1);
        pairs[i] = pair_of(layout->places[cpu].group[level], cpu);
    }
    if (level == LEVEL_NUMA)
        groups->count = (size_t)machine->numa_count;
    if (!make_lists(&groups->members, groups->count, pairs, count, arena))
        return false;
    groups->smallest = count;
    for (size_t group = 0; group < groups->count; group++)
        if (list_size(groups->members, group))
            groups->smallest = MIN(groups->smallest, list_size(groups->members, group));
    return true;
}

static bool link_level(struct cpu_layout *layout, enum cpu_level level, enum cpu_level parent,
                       uint64_t *pairs, struct arena *arena)
{
    struct cpu_groups *groups = &layout->levels[level];
    groups->parent = parent;
    size_t count = 0;
    FOR_EACH_BIT (cpu, layout->all, layout->words) {
        const struct cpu_place *place = &layout->places[cpu];
        cpu_index first = groups->members.items[groups->members.starts[place->group[level]]];
        groups->straddles |= layout->places[first].group[parent] != place->group[parent];
        pairs[count++] = pair_of(place->group[parent], place->group[level]);
    }
    return make_lists(&groups->children, layout->levels[parent].count, pairs, count, arena);
}

bool cpu_layout_init(struct cpu_layout *layout, const berth_machine *machine, struct arena *arena)
{
    *layout = (struct cpu_layout){.words = bits_words(machine->cpu_count)};
    layout->all = ARENA_NEW(arena, cpu_bits, layout->words);
    layout->on_numa = ARENA_NEW(arena, cpu_bits, layout->words * (size_t)machine->numa_count);
    layout->places = ARENA_NEW(arena, struct cpu_place, machine->cpu_count);
    CLEANUP(freep) uint64_t *pairs = calloc(machine->cpu_count + 1, sizeof *pairs);
    if (!layout->all || !layout->on_numa || !layout->places || !pairs)
        return false;
    for (size_t cpu = 0; cpu < machine->cpu_count; cpu++) {
        numa_index numa = machine->cpus[cpu].numa;
        if (numa == NO_NUMA)
            continue;
        bits_set(layout->all, cpu);
        bits_set(layout->on_numa + (size_t)numa * layout->words, cpu);
        layout->numa_with_cpus |= numa_only(numa);
        layout->cpu_count++;
    }
    for (enum cpu_level level = 0; level < LEVEL_COUNT; level++)
        if (!group_level(layout, machine, level, pairs, arena))
            return false;

    bool numa_first = layout->levels[LEVEL_SOCKET].count >= (size_t)numa_width(layout->numa_with_cpus);
    layout->outer = numa_first ? LEVEL_NUMA : LEVEL_SOCKET;
    layout->inner = numa_first ? LEVEL_SOCKET : LEVEL_NUMA;
    layout->levels[layout->outer].parent = NO_LEVEL;
    layout->threads_per_core = layout->cpu_count ? layout->cpu_count / layout->levels[LEVEL_CORE].count : 1;
    return link_level(layout, layout->inner, layout->outer, pairs, arena) &&
           link_level(layout, LEVEL_CORE, layout->inner, pairs, arena) &&
           link_level(layout, LEVEL_CACHE, LEVEL_NUMA, pairs, arena);
}

size_t cpus_on(const struct cpu_layout *layout, const cpu_bits *from, numa_set numa, cpu_bits *result)
{
    memset(result, 0, layout->words * sizeof *result);
    FOR_EACH_NUMA (index, numa)
        bits_add(result, layout->on_numa + (size_t)index * layout->words, layout->words);
    for (size_t word = 0; word < layout->words; word++)
        result[word] &= from[word];
    return bits_count(result, layout->words);
}
