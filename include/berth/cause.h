/* Why a pod was rejected, as numbers. berth/explain.h puts them into words. */
#ifndef BERTH_CAUSE_H
#define BERTH_CAUSE_H

#include <berth/common.h>

/* Each kind, and its name in JSON. */
#define BERTH_CAUSE_KINDS(X)                                                                                 \
    X(BERTH_CAUSE_SHORTAGE, "shortage")      /* too little on the whole node */                              \
    X(BERTH_CAUSE_SPLIT, "split")            /* enough, but across too many NUMA nodes */                    \
    X(BERTH_CAUSE_DISJOINT, "disjoint")      /* each resource fits, on different NUMA nodes */               \
    X(BERTH_CAUSE_WIDTHS, "widths")          /* resources need different numbers of NUMA nodes */            \
    X(BERTH_CAUSE_INIT_TIE, "initContainer") /* an init container tied the pod to NUMA nodes */              \
    X(BERTH_CAUSE_MEMORY_GROUP, "memoryGroup")                                                               \
    X(BERTH_CAUSE_ODD_CPUS, "oddCpuCount")                                                                   \
    X(BERTH_CAUSE_PARTIAL_CORES, "partialCores")                                                             \
    X(BERTH_CAUSE_UNHEALTHY, "unhealthyDevices")                                                             \
    X(BERTH_CAUSE_OVERHEAD, "overhead")                                                                      \
    X(BERTH_CAUSE_OS, "operatingSystem")                                                                     \
    X(BERTH_CAUSE_UNKNOWN_RESOURCE, "unknownResource")                                                       \
    X(BERTH_CAUSE_CLAIM_UNMET, "claimUnmet")                                                                 \
    X(BERTH_CAUSE_CLAIM_ERROR, "claimError")                                                                 \
    X(BERTH_CAUSE_PLUGIN, "plugin") /* a device plugin or DRA driver is away, or failed */                   \
    X(BERTH_CAUSE_POLICY, "policy") /* the policy's own words */                                             \
    X(BERTH_CAUSE_SEARCH_BUDGET, "searchBudget")                                                             \
    X(BERTH_CAUSE_POD_LEVEL, "podLevelResources")                                                            \
    X(BERTH_CAUSE_RESIZE, "resize") /* the kubelet, or the policy, does not make such a change in place */   \
    X(BERTH_CAUSE_VOLUME, "volume")

typedef enum berth_cause_kind {
#define BERTH_CAUSE_NAME(name, text) name,
    BERTH_CAUSE_KINDS(BERTH_CAUSE_NAME)
#undef BERTH_CAUSE_NAME
} berth_cause_kind;

typedef struct berth_cause {
    size_t size;
    berth_cause_kind kind;
    const char *container; /* NULL for the pod as a whole */
    const char *resource;
    int64_t asked;
    int64_t available;        /* on the whole node */
    int width;                /* how many NUMA nodes the request takes; 0 where that has no bearing */
    const int64_t *numa_free; /* what each NUMA node has, in the machine's order; may be NULL */
    size_t numa_count;
    berth_id_list numa_nodes; /* those that the cause is about */
    const char *detail;       /* may be NULL */
    /* The library's own notes for berth_explain; may be NULL. */
    const struct berth_evidence *evidence;
} berth_cause;

#endif
