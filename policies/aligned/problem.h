/* One pod under `aligned`. It is solved on counts alone, and only then allocated:
 *   problem.c          what each container needs, and what there is
 *   choose.c           which search gives the containers their sets of NUMA nodes:
 *     sets.c             the best sets, with backtracking
 *     packing.c          any sets, for containers of one NUMA node each
 *     local_search.c     any sets, for wide containers too
 *   wide_bounds.c      what earlier wide containers leave, at the most
 *   flow.c             whether the CPUs or devices suffice, given those sets
 *   shares.c           how a container divides its share of them
 *   groups.c           whether the memory suffices, and which part of its set each container gets
 *   score.c            which of several valid sets is better
 *   closest_devices.c  which devices are closest to each other
 *   allocate.c         Allocate, container by container */
#pragma once

#include <berth/policy.h>

struct aligned_options {
    const berth_policy_setup *setup;
    const char *unaligned; /* may be NULL */
    bool by_socket;
    bool least_allocated;
    bool allows_annotations;
};

/* One resource that the pod wants. Its bins are the NUMA nodes, and then its spans. */
struct resource {
    const berth_demand *demand; /* of the first container that wants it */
    bool exempt;                /* it may come from anywhere */
    int64_t *need;              /* by container */
    int64_t *left;              /* by bin */
    size_t bin_count;
    int64_t *flow;   /* room for flow.c: a row of bins for each container, and one more */
    int64_t richest; /* the most that a NUMA node has on an empty machine, and at least 1 */
};

/* What a container has yet to take of a resource, from the bins of its set from `first_bin` on. */
struct taker {
    berth_numa_set set;
    int64_t need;
    size_t first_bin;
    bool visited;
};

/* What one set is chosen for: a container, or with scope pod, all of them. */
struct scope {
    size_t container; /* or BERTH_WHOLE_POD */
    const berth_demands *demands;
    int width; /* allowed */
    bool is_init;
    double size;
    bool fits_alone;
    berth_supply *supplies; /* room for its search: one for each demand */
    int64_t
        *counts; /* and twice as many for each NUMA node: what is left, and what the wide sets have spare */
    berth_numa_set measured; /* the NUMA nodes for which `distances` is known */
    uint16_t *distances;     /* by NUMA node: between the devices that it would get there */
    berth_numa_set *tried;   /* the sets that led nowhere, given the sets of earlier scopes */
    size_t tried_count, tried_room;
};

struct problem {
    struct aligned_options options;
    const char *pod_unaligned; /* may be NULL */
    const berth_plan_pod *pod;
    berth_plan *plan;
    const berth_planner *planner;

    int numa_count;
    berth_numa_set all;
    struct resource *resources;
    size_t resource_count;
    struct scope *scopes; /* in the order in which they are placed */
    size_t scope_count;
    const struct scope *unplaceable; /* one that fits nowhere, even alone */
    bool has_claims;
    bool splits_a_core;
    bool is_exhaustive;   /* the placement is the best, or there is none */
    struct taker *takers; /* room for flow.c */
    uint64_t random;      /* the state of local_search.c's generator */
    const berth_demands *node_devices;

    berth_numa_set *groups;       /* by NUMA node */
    berth_numa_set *sets;         /* by container; empty until chosen, and for one that needs none */
    berth_numa_set *memory_nodes; /* by container; empty for the narrowest that is allowed */
};

enum outcome {
    PLACED,
    DEAD_END, /* other sets for the earlier scopes, or another search, may help */
    HOPELESS,
};

enum {
    STEPS_TO_IMPROVE = 2048 /* for one container of a placement that is valid already */
};

#define PROBLEM_NEW(problem, type, count)                                                                    \
    ((type *)(problem)->planner->scratch((problem)->plan, count, sizeof(type)))

/* The head of a for loop over an array that is not NULL. */
#define EACH(item, array, count)                                                                             \
    __typeof__(*(array)) *(item) = (array);                                                                  \
    (item) < (array) + (count);                                                                              \
    (item)++

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greatest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline bool spend(const struct problem *problem, int64_t steps)
{
    return problem->planner->spend(problem->plan, steps);
}

static inline bool is_init(const struct problem *problem, size_t container)
{
    return problem->pod->containers[container]->role == BERTH_ROLE_INIT;
}

/* Whether another container holds what it got while the scope runs. */
static inline bool runs_beside(const struct problem *problem, const struct scope *scope, size_t other)
{
    return other != scope->container && !is_init(problem, other) &&
           (!scope->is_init || other < scope->container);
}

static inline bool is_memory(const struct resource *resource)
{
    return resource->demand->kind == BERTH_DEMAND_MEMORY;
}

static inline berth_numa_set bin_numa(const struct problem *problem, const struct resource *resource,
                                      size_t bin)
{
    size_t count = (size_t)problem->numa_count;
    return bin < count ? berth_numa_only((int)bin) : resource->demand->spans[bin - count].numa;
}

/* problem.c */

/* False after an error. */
bool problem_set_up(struct problem *problem);

/* Moves `list` to its next name, and returns that name's length; 0 at the end. */
size_t next_listed(const char **list);

bool is_exempt(const struct problem *problem, const berth_demand *demand);

/* Whether a demand has a say in the set. */
bool is_aligned(const struct problem *problem, const berth_demand *demand);

/* NULL for a claim, or what the pod does not want. */
struct resource *resource_for(const struct problem *problem, const berth_demand *demand);

/* The least distance from a NUMA node of `from` to one of `to`, less the distance to itself; 0 if either is
 * empty. */
int distance_between(const struct problem *problem, berth_numa_set from, berth_numa_set to);

/* choose.c. Fills `sets` and `memory_nodes`. False refuses the pod. */
bool choose_sets(struct problem *problem);

/* sets.c */

void assign(struct problem *problem, const struct scope *scope, berth_numa_set set);

/* Whether the containers that have a set get what they need there. Both allocate the claims anew. */
bool all_suffice(struct problem *problem);
bool all_but_memory_suffices(const struct problem *problem);

/* Whether the node has enough, wherever it lies. */
bool has_enough_in_all(const struct problem *problem);

/* Gives the scopes from `first` on the best sets, beside the earlier ones. */
enum outcome place_from(struct problem *problem, size_t first);

/* Gives one scope the best set that all the others leave it. */
bool place_again(struct problem *problem, size_t index);

/* packing.c and local_search.c. Both start from no sets. */
enum outcome pack_narrow_containers(struct problem *problem);
enum outcome search_locally(struct problem *problem);

/* wide_bounds.c */

enum {
    MAX_WIDE_SETS = BERTH_MAX_NUMA_NODES / 2
};

/* The sets of the wide containers beside a scope, with those that overlap joined. */
struct wide_sets {
    berth_numa_set sets[MAX_WIDE_SETS];
    berth_numa_set all;
    int count;
};

void find_wide_sets(const struct problem *problem, const struct scope *scope, struct wide_sets *wide_sets);

/* Fills `spare`, by wide set, with what its containers leave of `left`. */
void count_spare(const struct problem *problem, const struct scope *scope, const struct wide_sets *wide_sets,
                 const berth_demand *demand, const int64_t *left, int64_t *spare);
void cap_by_spare(const struct wide_sets *wide_sets, const int64_t *spare, int64_t *supply);

/* False when no `more` of `undecided` can complete `chosen`. */
bool has_enough_spare(const struct wide_sets *wide_sets, const int64_t *spare, berth_supply supply,
                      berth_numa_set chosen, berth_numa_set undecided, int more);

/* flow.c. How much the containers from `container` on lack, if they have a set and `before` takes its part
 * too. */
int64_t shortfall_from(const struct problem *problem, const struct resource *resource, size_t container,
                       struct taker before);

/* shares.c. Both look at the containers that have a set, and leave `left` as it was. */
bool shares_suffice(const struct problem *problem, struct resource *resource);

/* Fills `take`, by bin, for one container, as near to `preferred` (which may be NULL) as the later ones
 * allow. */
bool share_for(const struct problem *problem, struct resource *resource, size_t container,
               const int64_t *preferred, int64_t *take);

/* Whether it matters to a later container from which bins this one takes. */
bool is_contested(const struct problem *problem, const struct resource *resource, size_t container);

/* groups.c */

/* Whether a container has a set, and pinned memory. */
bool wants_memory(const struct problem *problem, size_t container);

/* If it succeeds, memory_nodes has a part for each container that binds a later one. */
bool groups_suffice(struct problem *problem);

/* Makes those parts the narrowest, and enters them in `groups`. False if it lacked the steps to be sure. */
bool narrow_groups(struct problem *problem);

/* Fills `supply` with how much each NUMA node can add, at the most, to a set of `width` for a memory demand.
 */
void memory_supply(const struct problem *problem, const struct scope *scope, const berth_demand *demand,
                   int width, int64_t *supply);

/* score.c */

/* Fills `left` with what each NUMA node has at the most, beside the containers that have a set. */
void left_for(const struct problem *problem, const struct scope *scope, const berth_demand *demand,
              int64_t *left);

/* Fills the search's weights, for the NUMA nodes in `may`. */
void score_numa_nodes(const struct problem *problem, const struct scope *scope, int width, berth_numa_set may,
                      uint32_t *weights);

/* closest_devices.c */

struct device_choices {
    const berth_device_choice **choices;
    size_t count;
    int cost; /* the lower, the closer the devices are to each other */
};

/* How a container's devices are to be allocated from a set. `quotas`, by resource and then by bin, and each
 * of its entries may be NULL. False after an error. */
bool closest_devices(const struct problem *problem, size_t container, berth_numa_set set,
                     int64_t *const *quotas, struct device_choices *chosen);

/* Whether closest_devices can find one set better for a container than another. */
bool closeness_matters(const struct problem *problem, size_t container);

/* allocate.c */
bool allocate_containers(struct problem *problem);
