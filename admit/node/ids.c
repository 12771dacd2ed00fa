/* Converting between the OS's ids of CPUs and NUMA nodes, and the managers' dense indexes. */
#include "admit/node/node.h"

numa_set node_numa_set(const berth_node *node, berth_id_list ids)
{
    numa_set set = 0;
    for (size_t i = 0; i < ids.count; i++) {
        numa_index numa = machine_find_numa(node->machine, ids.ids[i]);
        set |= numa == NO_NUMA ? 0 : numa_only(numa);
    }
    return set;
}

numa_set numa_of_cpu_ids(const berth_node *node, berth_id_list cpus)
{
    numa_set set = 0;
    for (size_t i = 0; i < cpus.count; i++) {
        size_t cpu = cpu_find(&node->cpus, cpus.ids[i]);
        numa_index numa = cpu == NO_BIT ? NO_NUMA : node->machine->cpus[cpu].numa;
        set |= numa == NO_NUMA ? 0 : numa_only(numa);
    }
    return set;
}

berth_id_list node_numa_ids(const berth_node *node, numa_set set, struct arena *arena)
{
    uint32_t *ids = arena_alloc(arena, (size_t)numa_width(set) * sizeof *ids);
    return ids ? machine_numa_ids(node->machine, set, ids) : (berth_id_list){0};
}

berth_id_list node_cpu_ids(const berth_node *node, const cpu_bits *cpus, struct arena *arena)
{
    size_t words = cpus ? node->cpus.layout.words : 0, count = 0;
    uint32_t *ids = arena_alloc(arena, bits_count(cpus, words) * sizeof *ids);
    FOR_EACH_BIT (cpu, cpus, ids ? words : 0)
        ids[count++] = node->machine->cpus[cpu].id;
    return (berth_id_list){ids, count};
}

berth_id_list node_list_shared_cpus(const berth_node *node, uint32_t *ids)
{
    const struct cpu_manager *manager = &node->cpus;
    size_t count = 0;
    for (size_t cpu = 0; cpu < node->machine->cpu_count; cpu++) {
        bool managed = node->config->static_cpu && bits_has(manager->layout.all, cpu);
        bool shared = bits_has(manager->reserved, cpu) ? !manager->options.strict_reservation
                                                       : !managed || bits_has(manager->state.free, cpu);
        if (shared)
            ids[count++] = node->machine->cpus[cpu].id;
    }
    /* To a container runtime, an empty list means that nothing changes. */
    if (!count && node->config->kubelet_topology_manager.policy)
        FOR_EACH_BIT (cpu, manager->reserved, manager->layout.words)
            ids[count++] = node->machine->cpus[cpu].id;
    return (berth_id_list){ids, count};
}
