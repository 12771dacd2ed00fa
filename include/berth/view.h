/* What a node has free and who holds the rest, at one moment. */
#ifndef BERTH_VIEW_H
#define BERTH_VIEW_H

#include <berth/node.h>

/* "pods", "cpu", "memory", hugepages, "ephemeral-storage" where its size is known, and device resources. */
typedef struct berth_resource_view {
    size_t size;
    const char *name;
    int64_t allocatable;
    int64_t requested; /* as the fit check counts */
    /* For each NUMA node, in the machine's order: what can be pinned there, and how much of that is free.
     * NULL for resources that have no place. A device on several NUMA nodes counts on each. */
    const int64_t *numa_allocatable;
    const int64_t *numa_free;
} berth_resource_view;

/* A capacity of a DRA device that claims may share, in whole units, rounded down. */
typedef struct berth_capacity_view {
    size_t size;
    const char *name;
    int64_t total;
    int64_t free;
} berth_capacity_view;

typedef struct berth_device_view {
    size_t size;
    const char *resource; /* of a device plugin; NULL for a DRA device */
    const char *driver;   /* of a DRA device; else NULL */
    const char *pool;
    const char *id;
    const char *pci_address; /* may be NULL */
    berth_id_list numa_nodes;
    bool healthy; /* false for a DRA device whose pool is incomplete or invalid, or whose gate is off */
    bool held;    /* exclusively */
    /* The rest is of DRA devices. */
    size_t share_count;                           /* that claims have of it */
    const berth_capacity_view *const *capacities; /* none unless it is shareable */
    size_t capacity_count;
    bool shareable;
    bool exhausted; /* it is not held, but other devices or shares have used up its counters or a capacity */
} berth_device_view;

typedef struct berth_held_pod {
    size_t size;
    const berth_decision *decision;
    size_t finished_before;           /* init containers before this index have given back their memory */
    bool started;                     /* an app container has been added */
    const char *const *container_ids; /* by container: what berth_add_container was last given, or NULL */
} berth_held_pod;

typedef struct berth_view {
    size_t size;
    const berth_machine_info *machine;
    const char *topology_policy;
    bool pod_scope;
    bool static_cpu;
    bool static_memory;
    berth_id_list reserved_cpus;
    berth_id_list free_cpus;            /* that a container could still get to itself */
    berth_id_list shared_cpus;          /* where all other containers run */
    const berth_id_list *memory_groups; /* for each NUMA node; empty where no memory is pinned */
    const berth_resource_view *const *resources;
    size_t resource_count;
    const berth_device_view *const *devices; /* by resource and id, then the DRA devices */
    size_t device_count;
    const berth_held_pod *const *pods; /* in order of admission */
    size_t pod_count;
    /* Pods that a live node is still admitting, and may yet reject. What is reserved for them is not free. */
    const berth_held_pod *const *reserved_pods;
    size_t reserved_pod_count;
    berth_unknowns unknowns; /* of its machine, policy, devices and snapshot, and those that were added */
} berth_view;

/* Sets `view` to a copy of the node's state, which outlives later changes and the node. Fails only when out
 * of memory. */
BERTH_API berth_status berth_node_view(berth_node *node, const berth_view **view, berth_error *error);

BERTH_API void berth_view_free(const berth_view *view);

#endif
