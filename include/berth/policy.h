/* Writing a topology policy, or a hint provider. The built-in policies use this header and nothing else.
 *
 * A policy gets a plan for one pod, and drives it through the planner's functions. The plan is a copy of the
 * node's state: nothing is held until the policy has returned true and the fit check has passed. The engine
 * checks every step, and the first error (no memory, a placement that is not valid) is kept: later steps
 * return false or nothing, and the admission fails with that error. So a policy needs no error handling.
 *
 * `place` runs under the node's lock, and may run several times for one pod. It must be quick, give the same
 * answer for the same plan, and call no berth_ function. What the planner returns lives until `place`
 * returns. */
#ifndef BERTH_POLICY_H
#define BERTH_POLICY_H

#include <berth/machine.h>
#include <berth/numa_set.h>
#include <berth/pod.h>

#define BERTH_POLICY_ABI 1

/* In place of a container's index: the pod as a whole, with its effective amounts. */
#define BERTH_WHOLE_POD ((size_t)-1)

typedef struct berth_plan berth_plan;

/* This pair never grows. */
typedef struct berth_hint {
    berth_numa_set numa; /* empty for no affinity */
    bool preferred;
} berth_hint;

typedef enum berth_demand_kind {
    BERTH_DEMAND_CPUS,
    BERTH_DEMAND_MEMORY,
    BERTH_DEMAND_DEVICES,
    BERTH_DEMAND_CLAIM,
    BERTH_DEMAND_HOST, /* from a berth_hint_provider */
} berth_demand_kind;

/* Free devices that lie on the same several NUMA nodes. This pair never grows. */
typedef struct berth_span {
    berth_numa_set numa;
    int64_t count;
} berth_span;

/* What a container needs of one resource, and where the plan has it. CPUs are counted whole here. */
typedef struct berth_demand {
    size_t size;
    berth_demand_kind kind;
    const char *resource;
    int64_t need;
    /* The fewest NUMA nodes that could hold it on an empty machine; all of a container's memory types have
     * the same. 0 when the resource has no NUMA information. */
    int min_width;
    const int64_t *free;  /* for each NUMA node: free, or reusable by this pod. An upper bound for claims */
    const int64_t *total; /* for each NUMA node; NULL for a pod's claims */
    berth_numa_set must;  /* NUMA nodes that its hint must include, for reuse or an allocated claim */
    const berth_span *spans; /* these devices count in `free` on each of their NUMA nodes */
    size_t span_count;
    int64_t unit;  /* it is given out in multiples of this: a core's threads under full-pcpus-only, else 1 */
    int64_t grain; /* it is best divided in multiples of this: a core's threads, else 1 */
} berth_demand;

typedef struct berth_demands {
    size_t size;
    const berth_demand *const *demands;
    size_t count;
    /* For each NUMA node, the set that its pinned memory was given as; empty when it holds none. */
    const berth_numa_set *memory_groups;
} berth_demands;

/* One condition of a search: the set's `per_numa` must add up to `need`. This pair never grows. */
typedef struct berth_supply {
    int64_t need;
    const int64_t *per_numa;
} berth_supply;

#define BERTH_MAX_VERDICT 0xffff
#define BERTH_MAX_WEIGHT 0x3ffff

/* Asks for the best set of exactly `width` NUMA nodes that meets every supply. Best is: the lowest sum of
 * distances (with `closest`), then the lowest verdict, the lowest sum of weights, and the lowest value. */
typedef struct berth_query {
    size_t size;
    int width;
    berth_numa_set may;
    berth_numa_set must;
    const berth_supply *supplies;
    size_t supply_count;
    int max_sockets; /* 0 for any number */
    bool closest;
    const uint32_t *weights; /* for each NUMA node, up to BERTH_MAX_WEIGHT; may be NULL */
    /* May be NULL. The verdict on a set that meets the supplies: up to BERTH_MAX_VERDICT, or -1 to refuse it.
     */
    int (*judge)(void *context, berth_numa_set set);
    /* May be NULL. False when no `more` of `undecided` can complete `chosen`, which cuts the search short. */
    bool (*viable)(void *context, berth_numa_set chosen, berth_numa_set undecided, int more);
    void *context;
} berth_query;

typedef struct berth_plan_device {
    size_t size;
    size_t index; /* among its resource's devices, which ascend by id */
    const char *id;
    berth_numa_set numa;
    bool reusable;   /* an earlier init container of this pod has it */
    const void *pci; /* for device_distance; NULL when its place in the PCI tree is unknown */
} berth_plan_device;

/* How one device resource of a container is to be allocated. */
typedef struct berth_device_choice {
    size_t size;
    const char *resource;
    const size_t *indexes; /* exactly these devices, as many as are requested; or NULL */
    size_t index_count;
    bool anywhere; /* when confined: may come from outside the hint, nearest first */
} berth_device_choice;

enum {
    BERTH_ALLOCATE_DEVICES = 1 << 0,
    BERTH_ALLOCATE_CPUS = 1 << 1,
    BERTH_ALLOCATE_MEMORY = 1 << 2,
    BERTH_ALLOCATE_ALL = (1 << 3) - 1,
};

/* Each part is allocated once for each container, and for the containers in their order. */
typedef struct berth_allocation {
    size_t size;
    size_t container;
    unsigned parts; /* BERTH_ALLOCATE_; 0 for all */
    berth_hint hint;
    /* Nothing comes from outside the hint, reusable CPUs are taken first, and full-pcpus-only gives whole
     * cores only. Without it, the managers do as the kubelet's. */
    bool confined;
    const int64_t *cpu_quota;    /* when confined: how many CPUs from each NUMA node; may be NULL */
    berth_numa_set memory_nodes; /* when confined: empty for the narrowest allowed part of the hint */
    const berth_device_choice *const *device_choices;
    size_t device_choice_count;
} berth_allocation;

enum {
    /* Each container is allowed just the width of its widest demand, so the engine examines the others too.
     */
    BERTH_REFUSAL_NARROWEST = 1 << 0,
    /* Wider sets were tried as well, within as few sockets as could hold the demands. */
    BERTH_REFUSAL_TRIED_SOCKETS = 1 << 1,
};

/* Why a policy finds no placement. The engine works out the causes from it. */
typedef struct berth_refusal {
    size_t size;
    size_t container; /* or BERTH_WHOLE_POD */
    /* The widest set that the policy allowed for all resources together. 0 for the kubelet's rule, that
     * each must have its own minimum width. */
    int width;
    const char *const *exempt; /* resources that needed no alignment */
    size_t exempt_count;
    const char *message; /* the policy's own words, in place of the engine's; may be NULL */
    uint64_t flags;      /* BERTH_REFUSAL_; they count only with a width */
} berth_refusal;

typedef struct berth_plan_container {
    size_t size;
    const char *name;
    berth_role role;
} berth_plan_container;

typedef struct berth_plan_pod {
    size_t size;
    const berth_pod_info *info;
    const berth_plan_container *const *containers; /* init containers first */
    size_t container_count;
    bool pod_scope; /* topologyManagerScope */
} berth_plan_pod;

enum {
    BERTH_MERGE_PREFERRED_ONLY = 1 << 0, /* do not look for the best of the hints that are not preferred */
    BERTH_MERGE_SINGLE_NUMA = 1 << 1,    /* only preferred hints of one NUMA node take part */
};

typedef struct berth_planner {
    size_t size;
    /* Returns `count` zeroed elements of `size` bytes, or NULL when out of memory. */
    void *(*scratch)(berth_plan *plan, size_t count, size_t size);
    /* Frees a result of `scratch`, and all that `scratch` and `devices` have returned since. */
    void (*forget)(berth_plan *plan, const void *memory);
    /* Returns the value of the pod's annotation, or NULL when it has none of that key. */
    const char *(*annotation)(berth_plan *plan, const char *key);

    /* A container's demands, as the plan stands now. With `confined`, CPUs are counted as a confined
     * allocation would take them, and claims are listed too. NULL after an error. */
    const berth_demands *(*demands)(berth_plan *plan, size_t container, bool confined);
    /* Returns the kubelet's merged hint for a container, as the plan stands now; after an error, an empty
     * one. `flags` are BERTH_MERGE_. It starts a new budget of steps. */
    berth_hint (*merge)(berth_plan *plan, size_t container, unsigned flags);
    /* Returns the best set for the query, or an empty one when there is none. All of a plan's searches and
     * `spend` share one budget of steps; past it, a search gives the best that it has found, and the decision
     * says `exhaustive: false`. */
    berth_numa_set (*search)(berth_plan *plan, const berth_query *query);
    /* Counts steps of the policy's own search. False once the budget is spent. */
    bool (*spend)(berth_plan *plan, int64_t steps);

    /* Returns what is free of each of the node's device resources, wanted or not, as demands with a `need` of
     * 0. One more, of the kind BERTH_DEMAND_CLAIM, counts all devices of resource slices as they were before
     * this pod. NULL after an error. */
    const berth_demands *(*device_stock)(berth_plan *plan);
    /* Returns a resource's free and reusable devices that have a NUMA node in `numa`, or with an empty set,
     * all of them. NULL, with a `count` of 0, for an unknown resource or when out of memory. */
    const berth_plan_device *const *(*devices)(berth_plan *plan, const char *resource, berth_numa_set numa,
                                               size_t *count);
    /* Whether any of a resource's devices has a known place in the PCI tree. */
    bool (*knows_pci)(berth_plan *plan, const char *resource);
    /* 0 for NVLink, 1 for one PCI switch, 2 for one root port, 3 for one root, 4 for one NUMA node, else 5.
     */
    int (*device_distance)(const berth_plan_device *a, const berth_plan_device *b);

    /* Allocate. False when a manager cannot give what is asked; the plan is then half changed, so rewind it
     * or return false, which rejects the pod with that manager's reason. */
    bool (*allocate)(berth_plan *plan, const berth_allocation *allocation);
    /* Adds to `per_numa` how many devices, claimed ones too, a container has been given on each NUMA node. */
    void (*count_devices)(berth_plan *plan, size_t container, int64_t *per_numa);
    /* The claims are allocated before `place` runs. This allocates them anew, so that each container's
     * claimed devices lie in its set (empty: anywhere). False when they cannot; the plan is then unchanged.
     */
    bool (*confine_claims)(berth_plan *plan, const berth_numa_set *sets);

    /* Saves the plan's state, for `rewind` to restore any number of times. NULL after an error. */
    const void *(*mark)(berth_plan *plan);
    void (*rewind)(berth_plan *plan, const void *mark);

    /* Gives the reason for a TopologyAffinityError. Returns false, for `return planner->refuse(...)`. */
    bool (*refuse)(berth_plan *plan, const berth_refusal *refusal);

    /* Calls `run`, which may use no more than `steps` of the budget. True if those were enough. If they were
     * not, the decision still counts as exhaustive, since the policy may find its answer in another way. */
    bool (*run_within)(berth_plan *plan, int64_t steps, void (*run)(void *context), void *context);
} berth_planner;

/* Its strings are valid until the policy is closed. */
typedef struct berth_policy_option {
    size_t size;
    const char *key;
    const char *value;
} berth_policy_option;

/* Valid until the policy is closed. */
typedef struct berth_policy_setup {
    size_t size;
    const berth_machine_info *machine;
    const berth_numa_set *socket_peers; /* for each NUMA node, those that share its socket, itself included */
} berth_policy_setup;

typedef struct berth_policy {
    size_t size;
    const char *name; /* what topologyManagerPolicy must say */
    /* An init container's memory does not count against later containers, and what none of them reuses of
     * its CPUs and devices is freed when the pod starts. */
    bool frees_init;
    /* These three may be NULL. `open` returns the policy's state for one node, or NULL for lack of memory.
     * `set_option` is called for each of topologyManagerPolicyOptions; without it, any option is refused. It
     * returns BERTH_NOT_FOUND for an unknown key or BERTH_BAD_INPUT for a bad value, and may then point
     * `expected` at constant words for what it takes. */
    void *(*open)(const berth_policy_setup *setup);
    berth_status (*set_option)(void *state, const berth_policy_option *option, const char **expected);
    void (*close)(void *state);
    /* True once every container is allocated; false rejects the pod. */
    bool (*place)(void *state, const berth_plan_pod *pod, berth_plan *plan, const berth_planner *planner);
    /* A resize may change a container's number of exclusive CPUs, within the NUMA nodes of its hint. */
    bool resizes_cpus;
} berth_policy;

/* The one symbol that a plugin defines. Returns NULL for an ABI that it was not built for. */
BERTH_API const berth_policy *berth_policy_plugin(unsigned abi);

/* A resource of the host's own that takes part in every hint. The host counts what is in use, from the
 * decisions.
 */
typedef struct berth_hint_provider {
    size_t size;
    const char *resource;
    /* Returns how much the container needs; 0 for no preference. Fills `available` and `total` for each NUMA
     * node, as they are before this pod. Runs under the node's lock, and must not call back into the node. */
    int64_t (*demand)(void *context, const berth_pod *pod, const char *container, int64_t *available,
                      int64_t *total);
    void *context;
} berth_hint_provider;

#endif
