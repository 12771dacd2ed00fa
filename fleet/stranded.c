/* Devices that are free, but that no pod can use well for want of CPUs or memory beside them. */
#include "fleet/fleet.h"

enum {
    LEAST_MILLI_CPUS = 1000,
    LEAST_MEMORY = 1 << 30,
};

static int64_t left_to_request(const berth_node *node, const char *resource)
{
    const struct fit_entry *entry = fit_find(&node->fit, resource);
    return entry->allocatable - entry->requested;
}

static int64_t free_memory(const berth_node *node, numa_index numa)
{
    return memory_free_of(&node->memory, &node->memory.state, 0)[numa];
}

int64_t count_stranded(const berth_node *node, const struct device_resource *resource)
{
    numa_set usable = 0;
    FOR_EACH_NUMA (numa, node->map.all)
        if ((!node->config->static_cpu || node->cpus.state.free_on[numa]) &&
            (!node->config->static_memory || free_memory(node, numa) >= LEAST_MEMORY))
            usable |= numa_only(numa);
    if (left_to_request(node, "pods") < 1 || left_to_request(node, "cpu") < LEAST_MILLI_CPUS ||
        left_to_request(node, "memory") < LEAST_MEMORY)
        usable = 0;
    int64_t stranded = 0;
    FOR_EACH_BIT (index, resource->state.free, resource->words)
        stranded += resource->devices[index].numa && !(resource->devices[index].numa & usable);
    return stranded;
}

static double share_left(const berth_node *node, numa_index numa)
{
    int64_t cpus = node->cpus.total[numa], memory = node->memory.types[0].per_numa[numa];
    double of_cpus =
        node->config->static_cpu && cpus ? (double)node->cpus.state.free_on[numa] / (double)cpus : 1;
    double of_memory =
        node->config->static_memory && memory ? (double)free_memory(node, numa) / (double)memory : 1;
    return MIN(of_cpus, of_memory);
}

int64_t count_beyond_share(const berth_node *node)
{
    int64_t beyond = 0;
    FOR_EACH_NUMA (numa, node->map.all) {
        double share = share_left(node, numa);
        for (size_t i = 0; i < node->devices.count; i++) {
            const struct device_resource *resource = node->devices.resources[i];
            double excess = (double)resource->state.free_on[numa] - share * (double)resource->total[numa];
            beyond += excess > 0 ? (int64_t)excess : 0;
        }
    }
    return beyond;
}
