/* Resource claims on one node: the store of objects and holds, and the plan for one pod.
 * Nothing here locks, and even planning fills the store's caches: call with the node's lock held. */
#pragma once

#include <berth/claims.h>
#include <berth/config.h>
#include <berth/machine.h>
#include <berth/pod.h>
#include <berth/view.h>

#include "base/arena.h"
#include "base/numa_set.h"

/* The store */

struct claim_store;

/* One entry for each of a pod's spec.resourceClaims, in that order. */
struct claim_allocations {
    const berth_claim_allocation *const *items;
    size_t count;
};

struct claim_device_view {
    const char *driver;
    const char *pool;
    const char *name;
    numa_set numa;               /* empty when unknown */
    const char *claim_namespace; /* these two: a claim that holds it or has a share, or NULL */
    const char *claim_name;
    const char **pod_uids; /* the users of all such claims; one that arrived allocated may have none yet */
    size_t pod_count;
    bool held;      /* exclusively */
    bool exhausted; /* it is not held, but its counters or a capacity are used up */
    bool barred;    /* its pool is not ready, or it needs a gate that is off */
    bool shareable;
    size_t share_count;
    const berth_capacity_view **capacities; /* of a shareable device */
    size_t capacity_count;
};

/* Keeps references to `machine` and `config`. With a NULL `node_name`, every slice is for this node. */
MUST_USE berth_status claim_store_new(const berth_machine *machine, const berth_config *config,
                                      const char *node_name, struct claim_store **store, berth_error *error);

/* The same objects, as if every pod had been removed. `config` replaces the store's, unless NULL. */
MUST_USE berth_status claim_store_fork(const struct claim_store *store, const berth_config *config,
                                       struct claim_store **fork, berth_error *error);
void claim_store_free(struct claim_store *store);

/* Replaces any object of the same kind, namespace and name. What pods hold stays held. */
MUST_USE berth_status claim_store_apply(struct claim_store *store, const berth_object *object,
                                        berth_error *error);
void claim_store_retract(struct claim_store *store, const berth_object *object);

/* Notes that the claim "namespace/name" holds more than the store knows, until it is applied with an
 * allocation. False when out of memory. */
MUST_USE bool claim_store_await(struct claim_store *store, const char *key);
bool claim_store_awaits(const struct claim_store *store);

/* Every device that the slices offer, in allocation order. All of it is copied into `arena`. */
MUST_USE berth_status claim_store_list_devices(struct claim_store *store, struct arena *arena,
                                               struct claim_device_view **devices, size_t *count,
                                               berth_error *error);

/* Whether no slice offers a device. */
bool claim_store_is_empty(const struct claim_store *store);

/* Adds how many devices each NUMA node has, and how many of them no claim holds. False when out of memory. */
MUST_USE bool claim_store_count_devices(struct claim_store *store, int64_t *free, int64_t *total);

/* Adds how many of the driver's devices each NUMA node has. False when out of memory. */
MUST_USE bool claim_store_count_of_driver(struct claim_store *store, const char *driver, int64_t *total);

/* Makes the pod a user of each claim, all or none; it needs no objects, and copies what it keeps.
 * BERTH_CONFLICT when a claim is already held with other devices, or has too many users. Two claims may
 * name one device: only claims that arrive allocated can, and those are taken as they are. */
MUST_USE berth_status claim_store_hold(struct claim_store *store, const char *pod_uid,
                                       const char *namespace_name, struct claim_allocations allocations,
                                       berth_error *error);

/* Holds in `fork` each claim that only `store` holds, for the same user. */
MUST_USE berth_status claim_store_copy_holds(const struct claim_store *store, struct claim_store *fork,
                                             berth_error *error);

/* Whether a pod holds the claim of that UID, and it did not arrive allocated. */
bool claim_store_allocated_here(const struct claim_store *store, const char *claim_uid);

/* The pod is gone. A claim's devices are free once its last user is. */
void claim_store_release(struct claim_store *store, const char *pod_uid, const char *namespace_name,
                         struct claim_allocations allocations);

/* Undoes the hold of a pod that never ran: a claim that arrived allocated keeps its devices. */
void claim_store_cancel(struct claim_store *store, const char *pod_uid, const char *namespace_name,
                        struct claim_allocations allocations);

/* The plan. It lies in the admission's arena, holds nothing, and is void once the store's objects or
 * holds change. It numbers the requests of all the pod's claims from 0. */

struct claim_plan;

enum claim_outcome {
    CLAIMS_MET,
    CLAIMS_UNMET,    /* Unschedulable */
    CLAIMS_IN_ERROR, /* InvalidClaim */
};

/* Restrictions on an allocation. With all fields zero, the answer is the scheduler's. */
struct claim_limits {
    /* By request, or NULL. A device passes when it is on one of the NUMA nodes, or on none that is known;
     * all ones passes everything. With filters, a device on which a selector fails just does not match, so
     * allocate once without them first: that alone tells whether a claim is in error. */
    const numa_set *filters;
    bool keep_alternatives; /* of firstAvailable, only those that the last unfiltered answer took */
    int64_t steps;          /* 0 for the default */
};

struct claim_verdict {
    enum claim_outcome outcome;
    bool exhaustive; /* false when the steps ran out; the outcome is then CLAIMS_UNMET */
    int64_t steps;   /* how many it took */
};

/* A necessary condition: a filter can meet the request only if it includes `required`, and `anywhere` plus
 * the sum of `free` over its NUMA nodes reaches `needed`. */
struct claim_demand {
    numa_set required;
    numa_set possible; /* where `free` is not 0 */
    uint32_t needed;
    uint32_t anywhere; /* free matching devices whose NUMA node is unknown */
    uint32_t free[BERTH_MAX_NUMA_NODES];
};

struct device_manager;

/* If classes serve any of the pod's extended resources, or its status says so, replaces `pod` with a copy in
 * the arena. That has one more claim, which its containers use, and its requests leave those resources out. A
 * plugin with a healthy device comes before a class. False when out of memory. */
MUST_USE bool claim_store_extend_pod(const struct claim_store *store, const struct device_manager *plugins,
                                     const berth_pod **pod, struct arena *arena);

/* For a pod without claims the plan is NULL, at no cost: call nothing else with it. A missing claim,
 * template or class is no failure here; claim_plan_allocate reports it. */
MUST_USE berth_status claim_plan_begin(struct claim_store *store, const berth_pod *pod, struct arena *arena,
                                       struct claim_plan **plan, berth_error *error);

size_t claim_plan_request_count(const struct claim_plan *plan);

/* `used` has an empty set of requests for each container. Adds those that its resources.claims name, by
 * themselves or with their whole claim. False when out of memory. */
MUST_USE bool claim_plan_mark_uses(struct claim_plan *plan, uint64_t *used);

/* "entry/request", or the extended resource that it is for; for messages. It lies in the arena. */
const char *claim_plan_request_name(const struct claim_plan *plan, size_t request);

/* Starts afresh each time. It takes nothing from the arena, so the caller may rewind that to any point
 * after claim_plan_begin. Fails only when out of memory. `limits` may be NULL. */
MUST_USE berth_status claim_plan_allocate(struct claim_plan *plan, const struct claim_limits *limits,
                                          struct claim_verdict *verdict, berth_error *error);

/* After CLAIMS_MET: the NUMA nodes of the devices that the request got. */
numa_set claim_plan_request_numa(const struct claim_plan *plan, size_t request);

/* After CLAIMS_MET: the name of a device in the answer whose attributes put it where the machine has nothing.
 * NULL if there is none. */
const char *claim_plan_misplaced_device(const struct claim_plan *plan);

/* Whether the store has no node's name, and slices that name several nodes. Gives two of those. */
bool claim_plan_mixes_nodes(const struct claim_plan *plan, const char *nodes[2]);

/* After CLAIMS_MET: the answer, with every string copied into the arena. */
MUST_USE berth_status claim_plan_results(struct claim_plan *plan, struct claim_allocations *allocations,
                                         berth_error *error);

/* After an unfiltered CLAIMS_MET. `keep_alternatives` is as in the limits that the demand is to bound. */
MUST_USE berth_status claim_plan_demand(struct claim_plan *plan, size_t request, bool keep_alternatives,
                                        struct claim_demand *demand, berth_error *error);

/* After an unfiltered CLAIMS_MET: the fewest NUMA nodes that could hold the requests marked in `requests`
 * together, with the alternatives of that answer, if no device were held. 0 when they need no device whose
 * NUMA node is known. It replaces the plan's answer: allocate again before asking for results. */
MUST_USE berth_status claim_plan_min_width(struct claim_plan *plan, const bool *requests, int *width,
                                           berth_error *error);

/* Why the last claim_plan_allocate failed */

enum claim_problem {
    CLAIM_MISSING_CLAIM,
    CLAIM_MISSING_TEMPLATE,
    CLAIM_MISSING_CLASS,
    CLAIM_TOO_FEW_DEVICES, /* also when a constraint or another request is in the way */
    CLAIM_UNAVAILABLE,     /* allocated for another node or outside the filter, or with too many users */
    CLAIM_OUT_OF_STEPS,
    CLAIM_INVALID, /* the only one that goes with CLAIMS_IN_ERROR */
};

struct claim_failure {
    enum claim_problem problem;
    const char *claim;   /* the entry of spec.resourceClaims */
    const char *request; /* NULL when the claim as a whole is at fault */
    const char *subject; /* the name of what is missing; for too few devices, the class; else NULL */
    const char *detail;  /* for CLAIM_UNAVAILABLE and CLAIM_INVALID, a clause that says why; else NULL */
    uint32_t wanted;     /* for too few devices; 0 stands for "all" */
};

enum claim_filter_step_kind {
    CLAIM_FILTER_CLASS_SELECTOR,
    CLAIM_FILTER_SELECTOR,
    CLAIM_FILTER_BARRED, /* the text says why */
    CLAIM_FILTER_TAINT,
    CLAIM_FILTER_AMOUNT, /* it could not give what is asked of its capacity, even unshared */
    CLAIM_FILTER_HELD,
    CLAIM_FILTER_CAPACITY, /* shares have too much of it */
    CLAIM_FILTER_COUNTERS,
    CLAIM_FILTER_NUMA_FILTER,
    CLAIM_FILTER_CONSTRAINT, /* the devices outside the largest group that agrees on the attribute */
    CLAIM_FILTER_DISTINCT,   /* all but one of the devices with each value */
};

/* The devices that one rule ruled out, of those that the rules before it had left. */
struct claim_filter_step {
    enum claim_filter_step_kind kind;
    const char *text; /* the expression or the attribute; else NULL */
    struct claim_device_view *devices;
    size_t device_count;
    struct claim_device_view *occupants; /* the devices whose holders are in the way */
    size_t occupant_count;
};

/* For the request that failed, or one of its alternatives. With `left` at `wanted` or more, it could be met
 * alone, but not together with the pod's other requests. */
struct claim_shortage {
    const char *request; /* "request", or "request/alternative" */
    const char *class_name;
    uint32_t wanted; /* 0 stands for "all" */
    size_t offered;  /* devices on the node */
    size_t left;     /* the devices that pass every filter step */
    struct claim_filter_step *filter_steps;
    size_t filter_step_count;
};

/* Names the claim and request at fault. The strings are copied into the arena. */
MUST_USE berth_status claim_plan_failure(struct claim_plan *plan, struct claim_failure *failure,
                                         berth_error *error);

/* Lists which rule ruled out which devices, in the arena. Empty unless the problem is
 * CLAIM_TOO_FEW_DEVICES. */
MUST_USE berth_status claim_plan_shortages(struct claim_plan *plan, struct claim_shortage **shortages,
                                           size_t *count, berth_error *error);
