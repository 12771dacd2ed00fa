/* The result of an admission: where each container goes, or why the pod was rejected. */
#ifndef BERTH_DECISION_H
#define BERTH_DECISION_H

#include <berth/cause.h>
#include <berth/claims.h>
#include <berth/unknown.h>
#include <berth/volume.h>

/* Memory of one type ("memory", "hugepages-1Gi") that is charged to a set of NUMA nodes. */
typedef struct berth_memory_block {
    size_t size;
    const char *type;
    int64_t bytes;
    berth_id_list numa_nodes;
} berth_memory_block;

/* A container's devices of one device-plugin resource, in byte order of their ids. */
typedef struct berth_device_grant {
    size_t size;
    const char *resource;
    const char *const *ids;
    size_t id_count;
} berth_device_grant;

typedef struct berth_placement {
    size_t size;
    const char *name;
    berth_role role;
    bool preferred;
    berth_id_list numa_nodes;   /* the hint; empty where it has no affinity */
    berth_id_list cpus;         /* exclusive CPUs; empty for the shared pool */
    berth_id_list memory_nodes; /* empty when memory is not pinned */
    /* What is charged to this container. An init container's blocks hold only what no later container
     * reused, and are freed when a later container is added. */
    const berth_memory_block *const *blocks;
    size_t block_count;
    const berth_device_grant *const *devices; /* by resource name */
    size_t device_count;
    const berth_claim_use *const *claim_uses;
    size_t claim_use_count;
    berth_id_list pod_shared_cpus; /* where it runs if it shares its pod's CPU pool; else empty */
} berth_placement;

/* Where a pod's last resize stands, and the kubelet's word for it. */
#define BERTH_RESIZE_STATES(X)                                                                               \
    X(BERTH_RESIZE_NONE, "Accepted")     /* its amounts have never changed */                                \
    X(BERTH_RESIZE_ACCEPTED, "Accepted") /* it has what its spec asks for */                                 \
    X(BERTH_RESIZE_DEFERRED, "Deferred") /* it is queued until there is room */                              \
    X(BERTH_RESIZE_INFEASIBLE, "Infeasible")

typedef enum berth_resize_state {
#define BERTH_RESIZE_NAME(name, text) name,
    BERTH_RESIZE_STATES(BERTH_RESIZE_NAME)
#undef BERTH_RESIZE_NAME
} berth_resize_state;

/* Never changes, and stays valid after the pod is removed or the node is closed. */
typedef struct berth_decision {
    size_t size;
    const char *namespace_name;
    const char *name;
    const char *uid;
    bool admitted;
    bool exhaustive;    /* false when a search ran out of steps */
    bool frees_init;    /* CPUs and devices that only init containers got are freed when the pod starts */
    const char *reason; /* the kubelet's word for a rejection; NULL when admitted */
    const berth_placement *const *containers; /* init containers first; none when rejected */
    size_t container_count;
    const berth_claim_allocation *const *claims; /* in the order of spec.resourceClaims */
    size_t claim_count;
    const berth_amount *const *requests; /* what the fit check counts, overhead included */
    size_t request_count;
    const berth_cause *const *causes; /* at least one when rejected */
    size_t cause_count;
    berth_unknowns
        unknowns; /* those that bear on it. With none it is certain; else all of it is a best guess. */
    berth_unknowns alignment_unknowns; /* of a certain admission: these leave open whether it is aligned */
    /* The pools of a pod with pod-level resources, or NULL: `cpus`, `memory_nodes` and `blocks`, held whole
     * until it is removed. Its containers' CPUs are parts of these, and they have no blocks. Its name is "".
     */
    const berth_placement *pool;
    berth_resize_state resize;
    /* The library's own notes for berth_resize; may be NULL. */
    const struct berth_sizes *sizes;
    /* Only on a live node and its forks. berth_restore leaves them out. */
    const berth_volume *const *volumes;
    size_t volume_count;
} berth_decision;

/* Drops the caller's reference to a result of berth_admit. The pod stays on its node. */
BERTH_API void berth_decision_free(const berth_decision *decision);

#endif
