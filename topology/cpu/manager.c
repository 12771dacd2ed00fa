#include "topology/cpu/manager.h"

#include <string.h>

static bool new_state(const struct cpu_manager *manager, struct cpu_state *state, struct arena *arena)
{
    size_t numa_count = (size_t)manager->machine->numa_count, words = manager->layout.words;
    state->size = (numa_count + 2 * words) * sizeof(uint64_t);
    state->free_on = arena_alloc(arena, state->size);
    if (!state->free_on)
        return false;
    state->free = (cpu_bits *)state->free_on + numa_count;
    state->reusable = state->free + words;
    return true;
}

bool cpu_state_copy(const struct cpu_manager *manager, struct cpu_state *copy, struct arena *arena)
{
    if (!new_state(manager, copy, arena))
        return false;
    memcpy(copy->free_on, manager->state.free_on, copy->size);
    return true;
}

void cpu_state_commit(struct cpu_manager *manager, const struct cpu_state *plan)
{
    memcpy(manager->state.free_on, plan->free_on,
           plan->size - manager->layout.words * sizeof *plan->reusable);
}

static int compare_with_id(const void *id, const void *cpu)
{
    uint32_t wanted = *(const uint32_t *)id, own = ((const struct cpu *)cpu)->id;
    return (wanted > own) - (wanted < own);
}

size_t cpu_find(const struct cpu_manager *manager, uint32_t id)
{
    const berth_machine *machine = manager->machine;
    if (id < machine->cpu_count && machine->cpus[id].id == id)
        return id;
    const struct cpu *found = bsearch(&id, machine->cpus, machine->cpu_count, sizeof *found, compare_with_id);
    return found ? (size_t)(found - machine->cpus) : NO_BIT;
}

void cpu_set_free(const struct cpu_manager *manager, struct cpu_state *state, size_t cpu, bool free)
{
    if (bits_has(state->free, cpu) == free)
        return;
    (free ? bits_set : bits_clear)(state->free, cpu);
    state->free_on[manager->layout.places[cpu].group[LEVEL_NUMA]] += free ? 1 : -1;
}

bool cpu_take(const struct cpu_manager *manager, const cpu_bits *pool, size_t count, struct arena *scratch,
              cpu_bits *taken)
{
    struct cpu_taker taker = {&manager->layout, manager->options, scratch, manager->rounds_cores_down,
                              manager->kubelet_hangs};
    return (manager->options.distribute_across_numa ? take_distributed : take_packed)(&taker, pool, count,
                                                                                      taken);
}

static bool reserve(struct cpu_manager *manager, berth_id_list named, size_t count)
{
    const struct cpu_layout *layout = &manager->layout;
    for (size_t i = 0; i < named.count; i++) {
        size_t cpu = cpu_find(manager, named.ids[i]);
        if (cpu != NO_BIT)
            bits_set(manager->reserved, cpu);
    }
    CLEANUP(arena_free) struct arena scratch = {0};
    if (!named.count &&
        !cpu_take(manager, layout->all, MIN(count, layout->cpu_count), &scratch, manager->reserved))
        return false;
    FOR_EACH_BIT (cpu, layout->all, layout->words) {
        cpu_set_free(manager, &manager->state, cpu, !bits_has(manager->reserved, cpu));
        if (bits_has(manager->reserved, cpu))
            FOR_EACH_LISTED (thread, layout->levels[LEVEL_CORE].members,
                             layout->places[cpu].group[LEVEL_CORE])
                bits_set(manager->beside_reserved, *thread);
    }
    return true;
}

bool cpu_manager_init(struct cpu_manager *manager, const berth_machine *machine, const berth_config *config,
                      size_t reserved_count, struct arena *arena)
{
    *manager = (struct cpu_manager){.machine = machine,
                                    .options = config->cpu_options,
                                    .rounds_cores_down = !config->behaviour.has[RULE_CACHE_ROUNDS_CORES_UP]};
    if (!cpu_layout_init(&manager->layout, machine, arena) || !new_state(manager, &manager->state, arena))
        return false;
    memset(manager->state.free_on, 0, manager->state.size);
    for (numa_index numa = 0; numa < machine->numa_count; numa++)
        manager->total[numa] = (int64_t)list_size(manager->layout.levels[LEVEL_NUMA].members, (size_t)numa);
    sum_largest(manager->total, machine->numa_count, manager->largest);
    manager->reserved = ARENA_NEW(arena, cpu_bits, manager->layout.words);
    manager->beside_reserved = ARENA_NEW(arena, cpu_bits, manager->layout.words);
    return manager->reserved && manager->beside_reserved &&
           (!config->static_cpu || reserve(manager, config->reserved_cpus, reserved_count));
}

static void keep_whole_cores(const struct cpu_layout *layout, cpu_bits *pool)
{
    const struct cpu_groups *cores = &layout->levels[LEVEL_CORE];
    for (size_t core = 0; core < cores->count; core++) {
        bool whole = true;
        FOR_EACH_LISTED (cpu, cores->members, core)
            whole &= bits_has(pool, *cpu);
        if (!whole)
            FOR_EACH_LISTED (cpu, cores->members, core)
                bits_clear(pool, *cpu);
    }
}

static void fill_pool(const struct cpu_manager *manager, const struct cpu_state *state, bool confined,
                      cpu_bits *pool)
{
    for (size_t word = 0; word < manager->layout.words; word++)
        pool[word] = state->free[word] | state->reusable[word];
    if (confined && manager->options.full_pcpus_only)
        keep_whole_cores(&manager->layout, pool);
}

static numa_set numa_of(const struct cpu_layout *layout, const cpu_bits *cpus)
{
    numa_set set = 0;
    FOR_EACH_BIT (cpu, cpus, layout->words)
        set |= numa_only(layout->places[cpu].group[LEVEL_NUMA]);
    return set;
}

static const int64_t *count_pool(const struct cpu_manager *manager, const struct cpu_state *state,
                                 bool confined, struct arena *arena)
{
    const struct cpu_layout *layout = &manager->layout;
    int64_t *counts = ARENA_NEW(arena, int64_t, (size_t)manager->machine->numa_count);
    cpu_bits *pool = ARENA_NEW(arena, cpu_bits, layout->words);
    if (!counts || !pool)
        return NULL;
    fill_pool(manager, state, confined, pool);
    FOR_EACH_BIT (cpu, pool, layout->words)
        counts[layout->places[cpu].group[LEVEL_NUMA]]++;
    return counts;
}

bool cpu_demand(const struct cpu_manager *manager, const struct cpu_state *state, int64_t count,
                bool confined, struct arena *arena, struct demand *demand)
{
    const struct cpu_layout *layout = &manager->layout;
    int numa_count = numa_width(layout->numa_with_cpus);
    *demand = (struct demand){.kind = BERTH_DEMAND_CPUS,
                              .rows = arena_alloc(arena, sizeof *demand->rows),
                              .row_count = 1,
                              .min_width = width_from_largest(manager->largest, numa_count, count),
                              .may = layout->numa_with_cpus,
                              .must = numa_of(layout, state->reusable)};
    bool as_booked = !demand->must && !(confined && manager->options.full_pcpus_only);
    const int64_t *free = as_booked ? state->free_on : count_pool(manager, state, confined, arena);
    if (!demand->rows || !free)
        return false;
    demand->rows[0] = (struct demand_row){"cpu", count, free, manager->total};
    int per_socket =
        manager->options.align_by_socket ? numa_count / (int)MAX(1, layout->levels[LEVEL_SOCKET].count) : 0;
    demand->sockets = per_socket ? (demand->min_width + per_socket - 1) / per_socket : 0;
    return true;
}

size_t cpu_count_on_unreserved_cores(const struct cpu_manager *manager, const struct cpu_state *state)
{
    size_t count = 0;
    for (size_t word = 0; word < manager->layout.words; word++)
        count += word_count(state->free[word] & ~manager->beside_reserved[word]);
    return count;
}

/* One Allocate under way. */
struct allocation {
    const struct cpu_manager *manager;
    const struct cpu_state *state;
    struct arena *scratch;
    cpu_bits *pool;
    cpu_bits *part;
    cpu_bits *taken;
    size_t need;
};

/* Takes up to `most` of the `available` CPUs in `part`. */
static bool take_part(struct allocation *allocation, size_t available, size_t most)
{
    size_t count = MIN(available, most);
    allocation->need -= count;
    if (!cpu_take(allocation->manager, allocation->part, count, allocation->scratch, allocation->taken))
        return false;
    bits_subtract(allocation->pool, allocation->taken, allocation->manager->layout.words);
    return true;
}

static bool take_on(struct allocation *allocation, numa_set numa, size_t most)
{
    return !most ||
           take_part(allocation,
                     cpus_on(&allocation->manager->layout, allocation->pool, numa, allocation->part), most);
}

static bool take_reusable_first(struct allocation *allocation, numa_set numa, size_t count)
{
    size_t goal = allocation->need - count;
    size_t reusable =
        cpus_on(&allocation->manager->layout, allocation->state->reusable, numa, allocation->part);
    return take_part(allocation, reusable, count) && take_on(allocation, numa, allocation->need - goal);
}

static bool take_confined(struct allocation *allocation, struct cpu_request request)
{
    if (!request.quota)
        return take_reusable_first(allocation, request.hint, allocation->need);
    FOR_EACH_NUMA (numa, request.hint)
        if (!take_reusable_first(allocation, numa_only(numa),
                                 MIN((size_t)request.quota[numa], allocation->need)))
            return false;
    return true;
}

static bool take_near_first(struct allocation *allocation, numa_set hint)
{
    const struct cpu_manager *manager = allocation->manager;
    if (manager->options.align_by_socket)
        FOR_EACH_NUMA (numa, hint & manager->layout.numa_with_cpus)
            hint |= manager->machine->numa[numa].socket_peers;
    return take_on(allocation, hint, allocation->need) &&
           take_on(allocation, manager->layout.numa_with_cpus, allocation->need);
}

static bool breaks_cores(const struct cpu_manager *manager, const struct cpu_state *state,
                         struct cpu_request request)
{
    if (!manager->options.full_pcpus_only)
        return false;
    /* As in the kubelet, reusable CPUs do not count here. */
    return (size_t)request.count % manager->layout.threads_per_core ||
           (!request.confined && (size_t)request.count > cpu_count_on_unreserved_cores(manager, state));
}

static enum cpu_outcome choose_cpus(struct allocation *allocation, struct cpu_request request)
{
    size_t words = allocation->manager->layout.words;
    allocation->pool = arena_alloc(allocation->scratch, 2 * words * sizeof *allocation->pool);
    if (!allocation->pool)
        return CPUS_NO_MEMORY;
    allocation->part = allocation->pool + words;
    fill_pool(allocation->manager, allocation->state, request.confined, allocation->pool);
    if (allocation->need > bits_count(allocation->pool, words))
        return CPUS_TOO_FEW;
    if (!(request.confined ? take_confined(allocation, request) : take_near_first(allocation, request.hint)))
        return CPUS_NO_MEMORY;
    return allocation->need ? CPUS_TOO_FEW : CPUS_TAKEN;
}

enum cpu_outcome cpu_allocate(const struct cpu_manager *manager, struct cpu_state *state,
                              struct cpu_request request, struct arena *scratch, cpu_bits *taken)
{
    if (breaks_cores(manager, state, request))
        return CPUS_NOT_WHOLE_CORES;
    struct arena mark = *scratch;
    struct allocation allocation = {.manager = manager,
                                    .state = state,
                                    .scratch = scratch,
                                    .taken = taken,
                                    .need = (size_t)request.count};
    enum cpu_outcome outcome = choose_cpus(&allocation, request);
    arena_rewind(scratch, &mark);
    if (outcome != CPUS_TAKEN)
        return outcome;
    FOR_EACH_BIT (cpu, taken, manager->layout.words)
        cpu_set_free(manager, state, cpu, false);
    (request.is_plain_init ? bits_add : bits_subtract)(state->reusable, taken, manager->layout.words);
    return CPUS_TAKEN;
}
