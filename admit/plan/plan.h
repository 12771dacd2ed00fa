/* One pod's plan: a copy of the node's state, in which its containers are allocated. It lies in the node's
 * plan arena, so it lives until the lock is dropped or the next plan is made. */
#pragma once

#include <string.h>

#include "admit/node/node.h"
#include "devicemgr/allocate.h"
#include "kube/pinning.h"

struct device_want {
    struct device_plan *plan;
    int64_t count;
    const device_bits *taken; /* once allocated */
    int64_t
        claimed; /* what a claim gives in the plugin's place; the kubelet still takes the plugin's hints */
};

/* What a container, or the whole pod, wants of the managers. */
struct wants {
    int64_t cpus;
    struct memory_wants memory;  /* none unless it is pinned */
    struct device_want *devices; /* by resource name */
    size_t device_count;
};

struct placed {
    berth_hint hint;
    const cpu_bits *cpus;
    numa_set memory_nodes;
    const cpu_bits *pod_shared_cpus;
};

/* A pod's pools. The policy sees them as the wants of its last container, and they are divided afterwards. */
struct pools {
    const struct container_resource *starved[RESIZABLE_COUNT]; /* the cpu, and a type of memory; or NULL */
    const char *sharer[RESIZABLE_COUNT];                       /* the container that is left with nothing */
    struct placed placed;                                      /* once divided */
};

enum refusal_stage {
    NOT_REFUSED,
    REFUSED_BY_CLAIMS, /* claim_plan_failure has the detail */
    REFUSED_BY_VOLUMES,
    REFUSED_BY_POLICY,
    REFUSED_BY_DEVICES,
    REFUSED_BY_CPUS,
    REFUSED_BY_WHOLE_CORES,
    REFUSED_BY_MEMORY,
    REFUSED_BY_STARVED_POOL,
    REFUSED_BY_UNPINNED_HINT, /* of a container that does not stand alone */
    REFUSED_BY_OS,
    REFUSED_BY_FIT,
    REFUSED_BY_POD_LEVEL_GATE,
    REFUSED_BY_DRIVER, /* claims.driver_fault has the detail */
};

/* Where and why the plan stopped. Its CPUs, memory and devices stay as they were at that point. */
struct refusal {
    enum refusal_stage stage;
    const char *reason;
    size_t container;     /* or BERTH_WHOLE_POD */
    const char *resource; /* for devices and the fit check */
    berth_hint hint;      /* that a manager was given */
    berth_refusal by_policy;
};

enum {
    PART_DEVICES,
    PART_CPUS,
    PART_MEMORY,
    PART_COUNT
};

struct driver_fault {
    const char *driver; /* NULL when there is no fault */
    const char *detail;
};

struct plan_claims {
    struct claim_plan *plan; /* NULL for a pod without claims */
    size_t request_count;
    numa_set *filters; /* by request, of the last allocation that succeeded */
    numa_set *where;   /* by request, the NUMA nodes of that allocation's devices */
    numa_set *trial;   /* by request, the filters being tried */
    uint64_t *used;    /* for each container, the set of the requests that go with it */
    bool keep_alternatives;
    bool confined;                    /* the policy has looked at the claims */
    struct claim_demand *demands;     /* by request, once the policy has asked */
    int *min_widths;                  /* by container, then the whole pod's */
    struct claim_allocations results; /* once plan_claim_results has been called */
    struct drivers drivers;
    struct driver_fault driver_fault;
};

struct berth_plan {
    berth_node *node;
    const berth_pod *pod;
    const berth_pod_info *counted; /* its requests count against later pods, even those that a claim serves */
    const struct preference_source *preference_source;
    struct arena *arena;
    struct searcher searcher;
    berth_status status; /* the first error sticks */
    berth_error *error;

    enum pinning pinning;
    struct pools *pools;   /* NULL unless it is PINS_POOLS */
    bool devices_are_late; /* they are allocated after the fit check */
    struct wants *wants;   /* by container */
    struct placed *placed;
    size_t allocated[PART_COUNT]; /* how many containers have had each part */
    struct cpu_state cpus;
    struct memory_plan memory;
    struct device_plan *devices; /* the resources that the pod names, each with the pod's reusable devices */
    size_t device_count;
    int64_t *hosted; /* by hint provider and NUMA node: what earlier containers took */
    struct plan_claims claims;
    struct plan_volumes *volumes; /* NULL until they are checked: see volumes.h */
    struct refusal refusal;
    struct topology_manager topology_manager; /* the one that is at work */
    struct given *given;                      /* NULL unless the devices are settled: see given.h */
    berth_unknowns unknowns;                  /* that were met while planning */
};

/* Allocates the claims, runs the policy with the managers' Allocate, and makes the fit check. Changes
 * nothing of the node, whose lock is held. The pod is admitted if refusal.stage is NOT_REFUSED.
 * `preference_source` may be NULL. */
MUST_USE berth_status plan_pod(berth_plan *plan, berth_node *node, const berth_pod *pod,
                               const struct preference_source *preference_source, berth_error *error);

/* A plan in which nothing is allocated yet. False after an error. */
bool plan_begin(berth_plan *plan, berth_node *node, const berth_pod *pod, berth_error *error);

/* Has a policy allocate every container. False refuses the pod. */
bool plan_run_policy(berth_plan *plan, const berth_policy *policy, void *state);

/* The decision, with the causes of a rejection. */
MUST_USE berth_status plan_decide(berth_plan *plan, struct admitted_pod **admitted);

/* Enters the plan's CPUs, memory and devices in the node's state. */
void plan_commit(const berth_plan *plan);

/* Commits the plan, and has the node hold its decision. Call node_make_room first. */
void plan_add_pod(const berth_plan *plan, struct admitted_pod *admitted);

static inline bool is_plain_init(const berth_plan *plan, size_t container)
{
    return plan->pod->containers[container].role == BERTH_ROLE_INIT;
}

static inline int64_t search_budget(const berth_config *config)
{
    return config->search_steps ? config->search_steps : DEFAULT_SEARCH_STEPS;
}

/* A plan keeps its first error. The inline functions run dozens of times in an admission; status.c has the
 * rest. */

/* Makes the plan fail for lack of memory unless `enough`. Returns whether the plan still has no error. */
static inline bool plan_had_memory(berth_plan *plan, bool enough)
{
    if (plan->status == BERTH_OK && (!enough || plan->searcher.out_of_memory))
        plan->status = FAIL_MEMORY(plan->error);
    return enough && plan->status == BERTH_OK;
}

/* Makes the plan fail unless `status` is BERTH_OK. Returns whether the plan still has no error. */
bool plan_note(berth_plan *plan, berth_status status);

/* Makes the plan fail, with the policy to blame. Returns false. */
PRINTF_LIKE(2, 3) bool plan_fault(berth_plan *plan, const char *format, ...);

/* Zeroed. NULL, and the plan fails, when out of memory. */
static inline void *plan_scratch(berth_plan *plan, size_t count, size_t size)
{
    void *memory = count <= SIZE_MAX / size ? arena_alloc(plan->arena, count * size) : NULL;
    if (memory)
        return memset(memory, 0, count * size);
    plan_had_memory(plan, false);
    return NULL;
}

#define PLAN_NEW(plan, type, count) ((type *)plan_scratch(plan, count, sizeof(type)))

/* Pointers to each of `count` items, as the public structs list them. NULL when the plan has no memory. */
const void *plan_pointers(berth_plan *plan, const void *items, size_t count, size_t size);

#define PLAN_POINTERS(plan, items, count) plan_pointers(plan, items, count, sizeof *(items))

/* Adds a copy of `item` to a list of pointers that only this function has grown. */
void plan_append(berth_plan *plan, void *list_address, size_t *count, const void *item, size_t size);

berth_id_list plan_numa_ids(berth_plan *plan, numa_set set);

/* demands.c */

bool plan_gather_wants(berth_plan *plan);

/* Of a container, or BERTH_WHOLE_POD. NULL after an error. */
const struct wants *plan_wants(berth_plan *plan, size_t container, bool confined);

struct demands {
    struct demand *items;
    size_t count;
};

/* As the plan stands now; `confined` is as in berth_planner.demands, but claims are not listed. */
bool plan_demands(berth_plan *plan, size_t container, bool confined, struct demands *demands);

/* Counts what the hint providers' resources give a container that keeps them. */
void plan_charge_hosted(berth_plan *plan, size_t container, numa_set hint);

/* allocate.c */

/* Allocate for one container: devices, then CPUs, then memory. False when a manager refuses, or after an
 * error. */
bool plan_allocate(berth_plan *plan, const berth_allocation *allocation);

/* For a pod whose devices are late. False as for plan_allocate. */
bool plan_allocate_late_devices(berth_plan *plan);

/* Under a policy that frees what init containers had, holds their memory until they have run. */
void plan_cover_init_memory(berth_plan *plan);

/* pools.c */

/* Sets plan->pools, from the wants of the pod's last container. False after an error. */
bool plan_begin_pools(berth_plan *plan);

static inline bool plan_is_starved(const berth_plan *plan)
{
    return plan->pools && (plan->pools->starved[RESOURCE_CPU] || plan->pools->starved[RESOURCE_MEMORY]);
}

/* Gives each container its part of the pools that were allocated. False after an error. */
bool plan_divide_pools(berth_plan *plan);

/* gates.c */

/* Adds an unknown for each gate that bears on the pod, and whose setting berth does not follow. */
void plan_note_gates(berth_plan *plan);

/* fit_check.c */

/* False refuses the pod. */
bool plan_check_fit(berth_plan *plan);

/* Whether the fit check passes over a resource that the node does not have. */
bool fit_ignores(const berth_node *node, const char *resource);

/* Whether the pod has pod-level resources, and the kubelet has them turned off. */
static inline bool plan_lacks_pod_level_gate(const berth_plan *plan)
{
    return pod_is_pod_level(plan->pod) && !plan->node->config->behaviour.has[GATE_POD_LEVEL_RESOURCES];
}

/* Takes NULL. */
bool is_other_os(const char *os);

/* certainty.c */

/* For a gap that only this pod brings to light. It bears by its kind and resources, as any other does. */
void plan_add_unknown(berth_plan *plan, const berth_unknown *unknown);

struct certainty {
    berth_unknowns verdict, alignment;
};

/* The unknowns that bear on a finished plan, in its arena. Call it before the plan is committed. */
struct certainty plan_certainty(berth_plan *plan);

/* Notes on the node that it may or may not hold this pod, since `cause` bears on its verdict. */
MUST_USE berth_status plan_note_guess(berth_plan *plan, const berth_unknown *cause);

/* claims.c */

/* Allocates the claims as the scheduler would. False when it cannot, or after an error. */
bool plan_allocate_claims(berth_plan *plan);
bool plan_confine_claims(berth_plan *plan, const numa_set *sets);

/* Whether a request of the pod's claims is to lie with this container, or BERTH_WHOLE_POD. */
bool plan_claim_is_for(const berth_plan *plan, size_t request, size_t container);

/* Adds a container's claims to `demands`, which has room for claims.request_count more. Returns how many. */
size_t plan_claim_demands(berth_plan *plan, size_t container, berth_demand *demands);

/* Fills claims.results. Call it only after the policy has run. False after an error. */
bool plan_claim_results(berth_plan *plan);

/* drivers.c. False refuses the pod. */

/* A template gives a pod of the same uid a claim of the same UID, so the earlier claim must be unprepared
 * first. This also lists the drivers for plan_check_drivers. */
bool plan_check_unprepared(berth_plan *plan);

/* Each allocated claim needs its drivers registered, unless it is prepared already. */
bool plan_check_drivers(berth_plan *plan);

/* For a pod that has volumes. The second lists them in the decision of a pod that is admitted. */
void plan_check_volumes(berth_plan *plan);
void plan_list_volumes(berth_plan *plan, berth_decision *draft);

/* causes/diagnose.c */

/* The causes of a refusal: at least one, in the plan's arena, unless the plan fails. It may leave the plan's
 * state changed. */
void plan_diagnose(berth_plan *plan, const berth_cause *const **causes, size_t *count);

/* planner.c */

extern const berth_planner engine_planner;
