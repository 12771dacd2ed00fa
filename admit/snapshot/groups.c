#include "admit/snapshot/groups.h"

#include <string.h>

#include "admit/node/node.h"

/* One type of memory by the kubelet's state. */
struct ledger {
    const struct memory_type *type;
    int64_t free[BERTH_MAX_NUMA_NODES];
    int64_t used;     /* by the NUMA nodes' accounts */
    int64_t charged;  /* by the blocks */
    numa_set spanned; /* by a running pod's block that lies on several NUMA nodes */
};

static void open_ledger(struct ledger *ledger, const berth_snapshot *snapshot, const berth_node *node)
{
    for (EACH_OF(state, snapshot->numa, snapshot->numa_count)) {
        numa_index numa = machine_find_numa(node->machine, state->id);
        for (EACH_OF(account, state->accounts, state->account_count)) {
            if (numa == NO_NUMA || strcmp(account->type, ledger->type->name) != 0)
                continue;
            ledger->free[numa] = MIN(account->free, ledger->type->per_numa[numa]);
            ledger->used = amount_add(ledger->used, ledger->type->per_numa[numa] - ledger->free[numa]);
        }
    }
}

/* The block of a pod that is gone goes back in the order of the NUMA nodes, as the kubelet will refund it. */
static void enter_block(struct ledger *ledger, numa_set set, int64_t bytes, bool running)
{
    ledger->charged = amount_add(ledger->charged, bytes);
    if (running) {
        ledger->spanned |= numa_width(set) > 1 ? set : 0;
        return;
    }
    FOR_EACH_NUMA (numa, set) {
        int64_t part = MIN(bytes, ledger->type->per_numa[numa] - ledger->free[numa]);
        ledger->free[numa] += part;
        bytes -= part;
    }
}

static void enter_holder(struct ledger *ledger, const struct holder *holder, const berth_node *node)
{
    for (EACH_OF(holding, holder->holdings, holder->holding_count))
        for (EACH_OF(block, holding->blocks, holding->block_count))
            if (strcmp((*block)->type, ledger->type->name) == 0)
                enter_block(ledger, node_numa_set(node, (*block)->numa_nodes), (*block)->bytes,
                            holder->running);
}

static void adopt_free_memory(const berth_snapshot *snapshot, berth_node *node, int type)
{
    struct ledger ledger = {&node->memory.types[type]};
    open_ledger(&ledger, snapshot, node);
    for (size_t i = 0; i < snapshot->checkpointed.count; i++)
        enter_holder(&ledger, snapshot->checkpointed.all[i], node);
    /* Books that do not add up are worth less than what the blocks give. */
    if (ledger.used != ledger.charged)
        return;
    LOCK_NODE(node);
    int64_t *free = memory_free_of(&node->memory, &node->memory.state, type);
    FOR_EACH_NUMA (numa, ledger.spanned)
        free[numa] = ledger.free[numa];
}

berth_status snapshot_adopt_groups(const berth_snapshot *snapshot, berth_node *node, berth_error *error)
{
    if (!node->config->static_memory || snapshot->numa_count == 0)
        return BERTH_OK;
    numa_set groups[BERTH_MAX_NUMA_NODES] = {0};
    for (EACH_OF(state, snapshot->numa, snapshot->numa_count)) {
        numa_index numa = machine_find_numa(node->machine, state->id);
        if (numa != NO_NUMA)
            groups[numa] = node_numa_set(node, state->group);
    }
    TRY(error_wrap(error, node_set_memory_groups(node, groups, error), "%s", snapshot->paths[MEMORY_STATE]));
    for (int type = 0; type < node->memory.type_count; type++)
        adopt_free_memory(snapshot, node, type);
    return BERTH_OK;
}
