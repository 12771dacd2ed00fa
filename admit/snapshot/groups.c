/* Takes over from the memory manager's checkpoint what its blocks alone do not tell. */
#include "admit/snapshot/restore.h"

#include <inttypes.h>
#include <string.h>

/* The use of one type of memory, according to the kubelet's checkpoint. */
struct usage {
    const struct memory_type *type;
    int64_t free[BERTH_MAX_NUMA_NODES];
    int64_t used;     /* by the NUMA nodes' accounts */
    int64_t charged;  /* by the blocks */
    numa_set spanned; /* by a running pod's block that lies on several NUMA nodes */
};

static void read_accounts(struct usage *usage, const berth_snapshot *snapshot, const berth_node *node)
{
    for (EACH_OF(state, snapshot->numa, snapshot->numa_count)) {
        numa_index numa = machine_find_numa(node->machine, state->id);
        for (EACH_OF(account, state->accounts, state->account_count)) {
            if (numa == NO_NUMA || strcmp(account->type, usage->type->name) != 0)
                continue;
            usage->free[numa] = MIN(account->free, usage->type->per_numa[numa]);
            usage->used = amount_add(usage->used, usage->type->per_numa[numa] - usage->free[numa]);
        }
    }
}

/* The block of a pod that is gone goes back in the order of the NUMA nodes, as the kubelet will refund it. */
static void count_block(struct usage *usage, numa_set set, int64_t bytes, bool running)
{
    usage->charged = amount_add(usage->charged, bytes);
    if (running) {
        usage->spanned |= numa_width(set) > 1 ? set : 0;
        return;
    }
    FOR_EACH_NUMA (numa, set) {
        int64_t part = MIN(bytes, usage->type->per_numa[numa] - usage->free[numa]);
        usage->free[numa] += part;
        bytes -= part;
    }
}

static void adopt_free_memory(const berth_snapshot *snapshot, berth_node *node, int type)
{
    struct usage usage = {&node->memory.types[type]};
    read_accounts(&usage, snapshot, node);
    for (EACH_OF(holder, snapshot->checkpointed.all, snapshot->checkpointed.count))
        for (EACH_OF(holding, (*holder)->holdings, (*holder)->holding_count))
            for (EACH_OF(block, holding->blocks, holding->block_count))
                if (strcmp((*block)->type, usage.type->name) == 0)
                    count_block(&usage, node_numa_set(node, (*block)->numa_nodes), (*block)->bytes,
                                (*holder)->running);
    /* If the accounts disagree with the blocks, what was restored from the blocks stays. */
    if (usage.used != usage.charged)
        return;
    int64_t *free = memory_free_of(&node->memory, &node->memory.state, type);
    FOR_EACH_NUMA (numa, usage.spanned)
        free[numa] = usage.free[numa];
}

berth_status snapshot_adopt_groups(const berth_snapshot *snapshot, berth_node *node, berth_error *error)
{
    if (!node->config->static_memory || snapshot->numa_count == 0)
        return BERTH_OK;
    for (EACH_OF(state, snapshot->numa, snapshot->numa_count)) {
        numa_index numa = machine_find_numa(node->machine, state->id);
        numa_set group = node_numa_set(node, state->group);
        if (numa == NO_NUMA || !group || !node->memory.state.blocks[numa])
            continue;
        if (!numa_has(group, numa))
            return FAIL(error, BERTH_CONFLICT,
                        "%s: NUMA node %" PRIu32 " cannot be in the memory group given for it",
                        snapshot->paths[MEMORY_STATE], state->id);
        node->memory.state.groups[numa] = group;
    }
    for (int type = 0; type < node->memory.type_count; type++)
        adopt_free_memory(snapshot, node, type);
    return BERTH_OK;
}
