/* A plan whose devices are settled first: by a real kubelet, or by a prediction of one. */
#pragma once

#include <berth/given.h>

#include "admit/plan/plan.h"

/* A container's devices of one resource or DRA driver. Only those with a known place count. */
struct given_group {
    size_t container;
    const char *resource;
    int64_t count;
    numa_set numa;
    int64_t *per_numa;
    int min_width; /* the fewest NUMA nodes that have so many */
};

/* What a container had before this plan. */
struct earlier_place {
    berth_id_list cpus, memory_nodes;
    const berth_placement *held; /* if they are the node's own record, which a resize may grow or shrink */
};

struct given {
    struct given_group *groups;
    size_t group_count;
    struct earlier_place *earlier; /* by container; NULL when no container has one */
    bool waits;                    /* refuse the pod rather than take the nearest placement */
    bool keep_only;
};

/* given.c */

/* plan_pod, for berth_admit_given. `held` is the pod as the node holds it, or NULL; the plan has its CPUs and
 * memory as free, so release it before plan_commit. */
MUST_USE berth_status plan_given_pod(berth_plan *plan, berth_node *node, const berth_pod *pod,
                                     const berth_given *given, unsigned flags,
                                     const struct admitted_pod *held, berth_error *error);

/* Under kubeletTopologyManager: the kubelet's policy chooses the devices, and then the node's policy places
 * the rest. False refuses the pod. */
bool plan_behind_kubelet(berth_plan *plan);

/* given_devices.c. All but the last two leave an error in the plan. */

void plan_take_given_devices(berth_plan *plan, const berth_given *given, const struct admitted_pod *held);

/* Makes groups of the devices and claims that the plan has allocated. */
void plan_group_allocated_devices(berth_plan *plan);

/* Adds a demand for each resource of which a container, or BERTH_WHOLE_POD, has devices. `demands` has room
 * for group_count more. */
void plan_given_demands(berth_plan *plan, size_t container, struct demands *demands);

/* Where the devices of a container, or BERTH_WHOLE_POD, lie. */
numa_set given_numa(const struct given *given, size_t container);

/* nearest.c */

/* Keeps what containers had, and gives the others the narrowest place around their devices that has room.
 * False if one of those is not aligned and the plan waits, or after an error. */
bool plan_place_nearest(berth_plan *plan);

/* keep.c */

/* Gives a container its earlier CPUs, or as many of them as it still wants, if they are free or reusable. */
void plan_keep_cpus(berth_plan *plan, size_t container, cpu_bits *taken);

/* A container's earlier memory nodes if they still have room in `memory`; else none. */
numa_set plan_kept_memory_nodes(const berth_plan *plan, const struct memory_plan *memory, size_t container);

/* Sets plan->given->earlier. */
void plan_find_earlier_places(berth_plan *plan, const berth_given *given, const struct admitted_pod *held);

/* The container's index, or BERTH_WHOLE_POD if the pod has none of that name. Takes NULL. */
size_t plan_find_container(const berth_plan *plan, const char *name);
