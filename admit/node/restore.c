/* Holding a pod as it was placed before: by a kubelet, an earlier run, or the node that was forked. */
#include <inttypes.h>
#include <string.h>

#include "admit/node/node.h"
#include "base/id_list.h"

bool placement_has_device(const berth_placement *placement, const char *resource, const char *id)
{
    for (EACH_OF(grant, placement->devices, placement->device_count))
        for (EACH_OF(own, (*grant)->ids, (*grant)->id_count))
            if (strcmp(*own, id) == 0 && strcmp((*grant)->resource, resource) == 0)
                return true;
    return false;
}

/* Fails with the name of the pod that has a device or, without `resource`, a CPU. */
static berth_status fail_held(const berth_node *node, const char *resource, const char *id, uint32_t cpu,
                              berth_error *error)
{
    for (const struct admitted_pod *admitted = node->first; admitted; admitted = admitted->next) {
        const berth_decision *holder = &admitted->decision;
        if (!resource && holder->pool && id_list_has(holder->pool->cpus, cpu))
            return FAIL(error, BERTH_CONFLICT, "CPU %" PRIu32 " is in the pool of %s/%s too", cpu,
                        holder->namespace_name, holder->name);
        for (size_t i = 0; i < holder->container_count; i++) {
            if (!holds_cpus_and_devices(admitted, i))
                continue;
            if (resource && placement_has_device(holder->containers[i], resource, id))
                return FAIL(error, BERTH_CONFLICT, "%s %s is held by %s/%s too", resource, id,
                            holder->namespace_name, holder->name);
            if (!resource && id_list_has(holder->containers[i]->cpus, cpu))
                return FAIL(error, BERTH_CONFLICT, "CPU %" PRIu32 " is held by %s/%s too", cpu,
                            holder->namespace_name, holder->name);
        }
    }
    return FAIL(error, BERTH_CONFLICT, "something that it holds is not free");
}

static berth_status check_cpus(const berth_node *node, berth_id_list cpus, berth_error *error)
{
    if (cpus.count && !node->config->static_cpu)
        return FAIL(error, BERTH_CONFLICT, "it has CPUs of its own, but cpuManagerPolicy is not static");
    for (size_t i = 0; i < cpus.count; i++) {
        size_t cpu = cpu_find(&node->cpus, cpus.ids[i]);
        if (cpu == NO_BIT || !bits_has(node->cpus.layout.all, cpu))
            return FAIL(error, BERTH_CONFLICT,
                        "it has CPU %" PRIu32 ", which no NUMA node of the machine has", cpus.ids[i]);
        if (bits_has(node->cpus.reserved, cpu))
            return FAIL(error, BERTH_CONFLICT, "it has CPU %" PRIu32 ", which the policy reserves",
                        cpus.ids[i]);
        if (!bits_has(node->cpus.state.free, cpu))
            return fail_held(node, NULL, NULL, cpus.ids[i], error);
    }
    return BERTH_OK;
}

static berth_status check_grant(const berth_node *node, const berth_device_grant *grant, berth_error *error)
{
    const struct device_resource *resource = device_manager_find(&node->devices, grant->resource);
    if (!resource)
        return FAIL(error, BERTH_CONFLICT, "it has devices of %s, which the node does not have",
                    grant->resource);
    for (size_t i = 0; i < grant->id_count; i++) {
        size_t index = device_find(resource, grant->ids[i]);
        if (index == NO_BIT)
            return FAIL(error, BERTH_CONFLICT, "it has %s %s, which the node does not have", grant->resource,
                        grant->ids[i]);
        if (bits_has(resource->held, index))
            return fail_held(node, grant->resource, grant->ids[i], 0, error);
    }
    return BERTH_OK;
}

static berth_status check_numa(const berth_node *node, berth_id_list ids, berth_error *error)
{
    for (size_t i = 0; i < ids.count; i++)
        if (machine_find_numa(node->machine, ids.ids[i]) == NO_NUMA)
            return FAIL(error, BERTH_CONFLICT,
                        "it is on NUMA node %" PRIu32 ", which the machine does not have", ids.ids[i]);
    return BERTH_OK;
}

/* Not against what is free: how a group's free memory is split among its NUMA nodes depends on the order in
 * which pods came and went. */
static berth_status check_block(const berth_node *node, const berth_memory_block *block, berth_error *error)
{
    if (!node->config->static_memory)
        return FAIL(error, BERTH_CONFLICT, "it has pinned memory, but memoryManagerPolicy is not Static");
    int type = memory_find_type(&node->memory, block->type);
    if (type == NO_MEMORY_TYPE)
        return FAIL(error, BERTH_CONFLICT, "it has %s, which the machine does not have", block->type);
    TRY(check_numa(node, block->numa_nodes, error));
    int64_t allocatable = numa_sum(node->memory.types[type].per_numa, node_numa_set(node, block->numa_nodes));
    if (block->bytes < 0 || block->bytes > allocatable)
        return FAIL(error, BERTH_CONFLICT,
                    "it has %" PRId64 " bytes of %s on NUMA nodes that have %" PRId64 " allocatable",
                    block->bytes, block->type, allocatable);
    return BERTH_OK;
}

static berth_status check_container(const berth_node *node, const struct admitted_pod *admitted,
                                    size_t container, berth_error *error)
{
    const berth_placement *placement = admitted->decision.containers[container];
    TRY(check_numa(node, placement->numa_nodes, error));
    TRY(check_numa(node, placement->memory_nodes, error));
    for (size_t i = 0; holds_memory(admitted, container) && i < placement->block_count; i++)
        TRY(check_block(node, placement->blocks[i], error));
    if (!holds_cpus_and_devices(admitted, container))
        return BERTH_OK;
    for (size_t i = 0; i < placement->device_count; i++)
        TRY(check_grant(node, placement->devices[i], error));
    return check_cpus(node, placement->cpus, error);
}

static berth_status check_pool(const berth_node *node, const berth_placement *pool, berth_error *error)
{
    TRY(check_numa(node, pool->memory_nodes, error));
    for (EACH_OF(block, pool->blocks, pool->block_count))
        TRY(check_block(node, *block, error));
    return check_cpus(node, pool->cpus, error);
}

berth_status node_restore(berth_node *node, const berth_decision *decision, struct progress progress,
                          uint64_t spec_digest, berth_error *error)
{
    if (!decision->admitted || !decision->uid || !decision->name || !decision->namespace_name)
        return FAIL(error, BERTH_BAD_INPUT,
                    "only an admitted pod with a namespace, name and uid can be restored");
    if (table_get(&node->by_uid, decision->uid))
        return FAIL(error, BERTH_CONFLICT, "%s/%s: the node already holds a pod with uid %s",
                    decision->namespace_name, decision->name, decision->uid);
    CLEANUP(admitted_pod_releasep) struct admitted_pod *admitted = admitted_pod_new(decision);
    if (!admitted)
        return FAIL_MEMORY(error);
    admitted->progress = progress;
    admitted->spec_digest = spec_digest;
    for (size_t i = 0; i < decision->container_count; i++)
        TRY(error_wrap(error, check_container(node, admitted, i, error), "%s/%s, container %s",
                       decision->namespace_name, decision->name, decision->containers[i]->name));
    if (decision->pool)
        TRY(error_wrap(error, check_pool(node, admitted->decision.pool, error), "%s/%s, its pool",
                       decision->namespace_name, decision->name));
    if (decision->sizes && decision->sizes->container_count != decision->container_count)
        admitted->decision.sizes = NULL;
    TRY(node_make_room(node, admitted, error));
    node_mark_held(node, admitted, true);
    node_mark_memory(node, &node->memory.state, admitted, true);
    node_add_pod(node, admitted);
    return BERTH_OK;
}
