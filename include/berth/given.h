/* Placing the CPUs and memory of a pod that a kubelet has admitted, around the devices that it chose. */
#ifndef BERTH_GIVEN_H
#define BERTH_GIVEN_H

#include <berth/node.h>

/* Where the policy has allowPinAnnotation: names containers, separated by commas, or "*" for all. Those with
 * whole CPUs are pinned although the pod is Burstable. */
#define BERTH_PIN_ANNOTATION "berth/pin-containers"

typedef struct berth_given_device {
    size_t size;
    const char *container;
    const char *resource; /* of a device plugin; NULL for a claimed device */
    const char *driver;   /* these two: of a claimed device */
    const char *pool;
    const char *id;
    berth_id_list numa_nodes; /* empty: as the node's inventory or ResourceSlices say, if they do */
} berth_given_device;

/* Where a container runs already. It stays there if it wants exactly that many CPUs, and they are free. */
typedef struct berth_given_place {
    size_t size;
    const char *container;
    berth_id_list cpus;
    berth_id_list memory_nodes;
} berth_given_place;

/* Entries for containers that the pod does not have are ignored. */
typedef struct berth_given {
    size_t size;
    const berth_given_device *const *devices;
    size_t device_count;
    const berth_given_place *const *places;
    size_t place_count;
} berth_given;

/* For berth_admit_given, beside BERTH_ADMIT_START and BERTH_ADMIT_DRY_RUN. */
enum {
    /* In place of the policy's unalignedPods: where nothing aligned is free, reject the pod, or take the
     * nearest placement. */
    BERTH_GIVEN_WAIT = 1 << 8,
    BERTH_GIVEN_NEAREST = 1 << 9,
    /* Hold only what containers have already. After a restart, call this for all pods before any is placed.
     */
    BERTH_GIVEN_KEEP_ONLY = 1 << 10,
};

/* As berth_admit, but it chooses no device, allocates no claim and makes no fit check. A device that the node
 * lacks, or that another pod holds, counts for its place and is left out of the decision. In the nearest
 * placement, CPUs or memory for which there is no room at all are left unpinned.
 *
 * A pod that the node holds, by uid, is placed again, which is how a resize is followed: its containers keep
 * their CPUs and memory nodes as far as their new amounts allow, and their ids must be added again. If it is
 * rejected, it stays as it was. With BERTH_ADMIT_START, plain init containers get nothing.
 *
 * Fails as berth_admit does, and with BERTH_BAD_INPUT on a live node, which chooses devices itself. */
BERTH_API berth_status berth_admit_given(berth_node *node, const berth_pod *pod, const berth_given *given,
                                         unsigned flags, const berth_decision **decision, berth_error *error);

/* Replaces the devices of each resource that the inventory lists. Pods keep what they hold. Fails with
 * BERTH_BAD_INPUT on a live node, or if the inventory was read for another machine. */
BERTH_API berth_status berth_node_set_inventory(berth_node *node, const berth_inventory *inventory,
                                                berth_error *error);

/* Sets `joined` to the node as a whole, for a report or for predictions: the pods, devices and allocatable of
 * `kubelet`, with the CPUs and memory that those pods have in `pinning`. Its policy is that of `pinning`,
 * with the kubelet's as kubeletTopologyManager. Fails with BERTH_CONFLICT if the kubelet pins CPUs or memory
 * itself, and otherwise as berth_node_fork does. */
BERTH_API berth_status berth_node_join(berth_node *kubelet, berth_node *pinning, berth_node **joined,
                                       berth_error *error);

/* Returns the view's shared_cpus, at a cost that does not grow with the pods. `ids` has room for every CPU of
 * the machine. */
BERTH_API berth_id_list berth_node_shared_cpus(berth_node *node, uint32_t *ids);

#endif
