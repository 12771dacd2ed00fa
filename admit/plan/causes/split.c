/* Why one demand does not fit in the NUMA nodes that it is allowed, though the node has enough. */
#include "admit/plan/causes/diagnosis.h"

static int64_t most_unreserved_cpus(const berth_node *node, int width)
{
    const struct cpu_manager *cpus = &node->cpus;
    int64_t usable[BERTH_MAX_NUMA_NODES];
    FOR_EACH_NUMA (numa, node->map.all)
        usable[numa] = cpus->total[numa];
    FOR_EACH_BIT (cpu, cpus->reserved, cpus->layout.words)
        if (bits_has(cpus->layout.all, cpu))
            usable[cpus->layout.places[cpu].group[LEVEL_NUMA]]--;
    return richest_sum(usable, node->map.all, width);
}

static bool health_is_why(const berth_node *node, const struct demand_row *row, int width)
{
    const struct device_resource *resource = device_manager_find(&node->devices, row->resource);
    if (resource->healthy_count == resource->count)
        return false;
    int64_t if_healthy[BERTH_MAX_NUMA_NODES];
    FOR_EACH_NUMA (numa, node->map.all)
        if_healthy[numa] = row->free[numa];
    for (size_t i = 0; i < resource->count; i++)
        if (!resource->devices[i].healthy && !bits_has(resource->held, i) &&
            !bits_has(resource->withdrawn, i))
            FOR_EACH_NUMA (numa, resource->devices[i].numa)
                if_healthy[numa]++;
    return richest_sum(if_healthy, node->map.all, width) >= row->need;
}

struct split {
    enum mechanism mechanism;
    int64_t most;
};

static struct split name_split(const berth_node *node, const struct demand *demand,
                               const struct demand_row *row, int width)
{
    /* A device on several NUMA nodes counts on each, so the sum may be too high. */
    int64_t most = MIN(richest_sum(row->free, node->map.all, width), row->need - 1);
    if (demand->kind == BERTH_DEMAND_CLAIM)
        return (struct split){CLAIM_SPREAD, most};
    int64_t unreserved = demand->kind == BERTH_DEMAND_CPUS ? most_unreserved_cpus(node, width) : row->need;
    if (unreserved < row->need)
        return (struct split){SPLIT_BY_RESERVATION, unreserved};
    if (demand->kind != BERTH_DEMAND_DEVICES)
        return (struct split){SPLIT_BY_PODS, most};
    if (health_is_why(node, row, width))
        return (struct split){SPLIT_BY_HEALTH, most};
    int64_t placed = demand_supply(demand, row, node->map.all);
    return placed < row->need ? (struct split){DEVICES_WITHOUT_NUMA, placed}
                              : (struct split){SPLIT_BY_PODS, most};
}

bool note_split(struct diagnosis *diagnosis, const struct requester *requester, size_t index)
{
    const berth_node *node = diagnosis->plan->node;
    const struct demand *demand = &requester->demands[index];
    int width = allowed_width(requester, demand_only(index));
    const struct demand_row *row = demand->rows;
    while (demand->kind == BERTH_DEMAND_MEMORY && richest_sum(row->free, node->map.all, width) >= row->need)
        if (++row == demand->rows + demand->row_count)
            return false;
    struct split split = name_split(node, demand, row, width);
    struct finding *finding = note_row(diagnosis, split.mechanism, requester, demand, row);
    finding->cause.width = width;
    if (split.mechanism == CLAIM_SPREAD && demand->must)
        finding->cause.numa_nodes = plan_numa_ids(diagnosis->plan, demand->must);
    else
        finding->evidence.figure = amount_of_demand(demand, split.most);
    return true;
}
