/* Facts that berth lacks, and has had to assume. A decision on which one bears is only a best guess. */
#ifndef BERTH_UNKNOWN_H
#define BERTH_UNKNOWN_H

#include <berth/common.h>

/* What may be other than berth assumes, and each kind's name in JSON. */
#define BERTH_UNKNOWN_KINDS(X)                                                                               \
    X(BERTH_UNKNOWN_ANYTHING, "anything")   /* also the rules by which the resources are given out */        \
    X(BERTH_UNKNOWN_AMOUNT, "amount")       /* how much the node has */                                      \
    X(BERTH_UNKNOWN_PLACE, "place")         /* on which NUMA nodes, cores or caches it lies */               \
    X(BERTH_UNKNOWN_HELD, "held")           /* which CPUs, memory and devices pods have to themselves */     \
    X(BERTH_UNKNOWN_REQUESTED, "requested") /* what the fit check counts for the running pods */             \
    X(BERTH_UNKNOWN_POLICY, "policy")       /* whether the kubelet pins and aligns it at all */              \
    X(BERTH_UNKNOWN_MORE, "more")           /* the node may have more; bears on rejections only */

typedef enum berth_unknown_kind {
#define BERTH_UNKNOWN_NAME(name, text) name,
    BERTH_UNKNOWN_KINDS(BERTH_UNKNOWN_NAME)
#undef BERTH_UNKNOWN_NAME
} berth_unknown_kind;

/* Its texts have names as they are: escape them where they are shown. */
typedef struct berth_unknown {
    size_t size;
    berth_unknown_kind kind;
    /* What it touches, joined by commas: names such as "cpu" or "example.com/gpu", "hugepages" for every
     * size, "devices" for every extended resource, "other-devices" for those that the node seems to lack,
     * "ignored-devices" for the same unless the node rejects such requests, and "claims". NULL touches every
     * pod. */
    const char *resources;
    const char *message; /* what is missing, and what is assumed in its place */
    const char *remedy;  /* how to supply it, as an order: "run `lscpu -e` on the node"; may be NULL */
    int64_t margin;      /* the most by which an amount or the requests may be off; 0 for no limit */
} berth_unknown;

/* This pair never grows. */
typedef struct berth_unknowns {
    const berth_unknown *const *items;
    size_t count;
} berth_unknowns;

#endif
