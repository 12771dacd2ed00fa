/* OpenShift's workload partitioning: platform pods run on the reserved CPUs, and ask for a resource in place
 * of cpu. */
#include "admit/node/node.h"
#include "kube/names.h"

berth_status node_partition_workloads(berth_node *node, berth_error *error)
{
    if (!fit_find(&node->fit, MANAGEMENT_RESOURCE) &&
        !fit_add(&node->fit, MANAGEMENT_RESOURCE, 1000 * (int64_t)node->machine->cpu_count, &node->arena))
        return FAIL_MEMORY(error);
    node->cpus.options.strict_reservation = true;
    node->partitioned = true;
    return BERTH_OK;
}
