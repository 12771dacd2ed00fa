/* The memory manager's state: what is free on each NUMA node, and its group. */
#include "topology/memory/manager.h"

#include <string.h>

static bool new_state(const struct memory_manager *manager, struct memory_state *state, struct arena *arena)
{
    size_t count = (size_t)manager->numa_count, types = (size_t)manager->type_count;
    state->size = (types + 2) * count * sizeof(int64_t);
    state->free = arena_alloc(arena, state->size);
    if (!state->free)
        return false;
    state->blocks = state->free + types * count;
    state->groups = (numa_set *)state->blocks + count;
    return true;
}

int64_t *memory_free_of(const struct memory_manager *manager, const struct memory_state *state, int type)
{
    return state->free + (size_t)type * (size_t)manager->numa_count;
}

static void empty_numa(const struct memory_manager *manager, struct memory_state *state, numa_index numa)
{
    state->blocks[numa] = 0;
    state->groups[numa] = 0;
    for (int type = 0; type < manager->type_count; type++)
        memory_free_of(manager, state, type)[numa] = manager->types[type].per_numa[numa];
}

bool memory_manager_init(struct memory_manager *manager, const struct allocatable *allocatable,
                         int numa_count, struct arena *arena)
{
    manager->numa_count = numa_count;
    manager->types = allocatable->memory;
    manager->type_count = allocatable->memory_type_count;
    if (!new_state(manager, &manager->state, arena))
        return false;
    for (int type = 0; type < manager->type_count; type++)
        sum_largest(manager->types[type].per_numa, numa_count, manager->largest[type]);
    for (numa_index numa = 0; numa < numa_count; numa++)
        empty_numa(manager, &manager->state, numa);
    return true;
}

int memory_find_type(const struct memory_manager *manager, const char *name)
{
    for (int type = 0; type < manager->type_count; type++)
        if (strcmp(manager->types[type].name, name) == 0)
            return type;
    return NO_MEMORY_TYPE;
}

bool memory_state_copy(const struct memory_manager *manager, struct memory_state *copy, struct arena *arena)
{
    if (!new_state(manager, copy, arena))
        return false;
    memcpy(copy->free, manager->state.free, copy->size);
    return true;
}

void memory_state_commit(struct memory_manager *manager, const struct memory_state *plan)
{
    memcpy(manager->state.free, plan->free, plan->size);
}

bool memory_is_allowed(const struct memory_state *state, numa_set set)
{
    FOR_EACH_NUMA (numa, set)
        if (state->groups[numa] && state->groups[numa] != set)
            return false;
    return true;
}

void memory_hold(const struct memory_manager *manager, struct memory_state *state, numa_set set, int type,
                 int64_t bytes)
{
    int64_t *free = memory_free_of(manager, state, type);
    FOR_EACH_NUMA (numa, set) {
        int64_t part = MIN(bytes, free[numa]);
        free[numa] -= part;
        bytes -= part;
        state->blocks[numa]++;
        state->groups[numa] = set;
    }
}

void memory_release(const struct memory_manager *manager, struct memory_state *state, numa_set set, int type,
                    int64_t bytes)
{
    int64_t *free = memory_free_of(manager, state, type);
    FOR_EACH_NUMA (numa, set) {
        int64_t part = MIN(bytes, manager->types[type].per_numa[numa] - free[numa]);
        free[numa] += part;
        bytes -= part;
        /* A NUMA node without blocks gets all its memory back. The kubelet can lose some here; berth does
         * not. */
        if (--state->blocks[numa] <= 0)
            empty_numa(manager, state, numa);
    }
}
