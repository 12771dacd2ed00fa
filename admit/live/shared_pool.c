/* Telling the host when the shared pool changes. */
#include <string.h>

#include "admit/live/live.h"

static size_t cpu_bits_size(const berth_node *node)
{
    return node->cpus.layout.words * sizeof(cpu_bits);
}

berth_status shared_pool_open(berth_node *node, berth_error *error)
{
    struct live *live = node->live;
    live->noted_free_cpus = arena_copy(&node->arena, node->cpus.state.free, cpu_bits_size(node));
    live->pool_ids = ARENA_NEW(&node->arena, uint32_t, node->machine->cpu_count);
    return live->noted_free_cpus && live->pool_ids ? BERTH_OK : FAIL_MEMORY(error);
}

void shared_pool_note(berth_node *node)
{
    struct live *live = node->live;
    live->pool_changed |= memcmp(live->noted_free_cpus, node->cpus.state.free, cpu_bits_size(node)) != 0;
    memcpy(live->noted_free_cpus, node->cpus.state.free, cpu_bits_size(node));
}

static bool take_change(berth_node *node, berth_id_list *cpus)
{
    LOCK_NODE(node);
    shared_pool_note(node);
    if (!node->live->pool_changed)
        return false;
    node->live->pool_changed = false;
    *cpus = node_list_shared_cpus(node, node->live->pool_ids);
    return true;
}

void shared_pool_announce(berth_node *node)
{
    struct live *live = node->live;
    if (!live->options.shared_pool_changed)
        return;
    berth_id_list cpus;
    LOCK(&live->pool_lock);
    if (take_change(node, &cpus))
        live->options.shared_pool_changed(live->options.context, cpus);
}
