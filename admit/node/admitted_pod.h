/* A decision and all that it points to, in one allocation that the node and the callers share. */
#pragma once

#include <stdatomic.h>

#include <berth/decision.h>

#include "kube/pod_sizes.h"

/* How far a pod has come. */
struct progress {
    size_t finished_before; /* init containers before this index have given back their memory */
    bool started;           /* an app container has been added */
};

/* In place of a pod's spec_digest, which is odd. */
enum {
    SPEC_FROM_DECISION = 0, /* the decision lists every container, request and claim, but no limits */
    SPEC_UNKNOWN = 2,       /* the decision may list only what the pod holds */
};

struct admitted_pod {
    berth_decision decision;
    atomic_uint references;

    /* The rest belongs to the node that holds the pod, under its lock. A resize moves it to a new record. */
    struct admitted_pod *previous, *next; /* in order of admission */
    struct admitted_pod *next_of_name;    /* the next held pod of the same name */
    uint64_t spec_digest;
    uint64_t volumes_digest; /* 0 when its volumes were not read */
    struct progress progress;
    char **container_ids; /* by container; NULL until the first is added */

    /* Only on a live node. */
    bool reserved;                 /* it is being admitted, and is not saved yet */
    uint64_t confirmation;         /* node->confirmations once it was saved */
    bool skips_unused_claims;      /* as the policy was when it was admitted */
    unsigned callers;              /* threads that have dropped the lock to call a plugin for it */
    struct operation **operations; /* the preparations of its claims */
    size_t operation_count;
    struct operation **publishes; /* of its volumes */
    size_t publish_count;
};

static inline bool is_queued(const struct admitted_pod *admitted)
{
    return admitted->decision.sizes && admitted->decision.sizes->queue_place;
}

/* A deep copy, with one reference. NULL when out of memory. */
struct admitted_pod *admitted_pod_new(const berth_decision *decision);

/* The same, with all that belongs to the node as in `held`. */
struct admitted_pod *admitted_pod_next(const struct admitted_pod *held, const berth_decision *decision);

/* Of a decision that the library gave out. */
struct admitted_pod *admitted_pod_retain(const berth_decision *decision);
void admitted_pod_release(struct admitted_pod *admitted);
