#include "admit/state/node_records.h"

#include <inttypes.h>

#include "admit/state/codec.h"

static void save_numa(const berth_node *node, const struct memory_state *state, numa_index numa,
                      Saved__NumaMemory *saved, struct delta *delta)
{
    const struct memory_manager *manager = &node->memory;
    berth_id_list group = node_numa_ids(node, state->groups[numa], &delta->arena);
    delta->failed |= !group.ids;
    saved->id = node->machine->numa[numa].id;
    saved->group = (uint32_t *)group.ids;
    saved->n_group = group.count;
    saved->used = delta_messages(delta, &saved__amount__descriptor, (size_t)manager->type_count);
    for (int type = 0; saved->used && type < manager->type_count; type++) {
        Saved__Amount *used = saved->used[saved->n_used];
        used->resource = (char *)manager->types[type].name;
        used->amount = manager->types[type].per_numa[numa] - memory_free_of(manager, state, type)[numa];
        saved->n_used += used->amount != 0;
    }
}

void memory_save(const berth_node *node, const struct memory_state *state, struct delta *delta)
{
    Saved__Memory saved = SAVED__MEMORY__INIT;
    saved.numa_nodes = delta_messages(delta, &saved__numa_memory__descriptor, (size_t)node->map.count);
    FOR_EACH_NUMA (numa, saved.numa_nodes ? node->map.all : 0)
        if (state->blocks[numa])
            save_numa(node, state, numa, saved.numa_nodes[saved.n_numa_nodes++], delta);
    delta_put(delta, KIND_MEMORY, WHOLE_NODE, saved.n_numa_nodes ? &saved : NULL);
}

/* False when the NUMA node no longer has what was used of it. */
static bool load_free(const berth_node *node, const Saved__NumaMemory *saved, numa_index numa,
                      struct memory_state *state)
{
    const struct memory_manager *manager = &node->memory;
    for (int type = 0; type < manager->type_count; type++)
        memory_free_of(manager, state, type)[numa] = manager->types[type].per_numa[numa];
    for (size_t i = 0; i < saved->n_used; i++) {
        int type = memory_find_type(manager, saved->used[i]->resource);
        int64_t used = saved->used[i]->amount;
        if (type == NO_MEMORY_TYPE || used < 0 || used > memory_free_of(manager, state, type)[numa])
            return false;
        memory_free_of(manager, state, type)[numa] -= used;
    }
    return true;
}

berth_status memory_load(berth_node *node, const struct journal *journal, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const Saved__Memory *saved;
    struct memory_state state;
    TRY(journal_get(journal, KIND_MEMORY, WHOLE_NODE, &saved__memory__descriptor, &arena, &saved, error));
    if (!memory_state_copy(&node->memory, &state, &arena))
        return FAIL_MEMORY(error);
    bool still_fits = true;
    for (size_t i = 0; saved && i < saved->n_numa_nodes; i++) {
        const Saved__NumaMemory *entry = saved->numa_nodes[i];
        numa_index numa = machine_find_numa(node->machine, entry->id);
        numa_set group = node_numa_set(node, (berth_id_list){entry->group, entry->n_group});
        if (numa == NO_NUMA || !state.blocks[numa] || !numa_has(group, numa))
            return FAIL(error, BERTH_BAD_STATE, "the memory of NUMA node %" PRIu32 " does not match the pods",
                        entry->id);
        node->memory.state.groups[numa] = state.groups[numa] = group;
        still_fits &= load_free(node, entry, numa, &state);
    }
    /* A NUMA node's memory varies a little from boot to boot. If the saved use no longer fits, keep the use
     * that restoring the pods gave. */
    if (still_fits)
        memory_state_commit(&node->memory, &state);
    return BERTH_OK;
}
