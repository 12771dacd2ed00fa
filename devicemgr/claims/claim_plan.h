/* Inside a plan: the pod's claims, their requests, and the state of the search. */
#pragma once

#include "devicemgr/claims/store.h"

enum {
    CLAIM_SEARCH_STEPS = 2000000,
    /* What a pod's claims may ask for in all: the search takes a stack frame for each. */
    MAX_POD_DEVICES = 2048
};

#define FOR_EACH_CONSTRAINT(constraint, claim, mask)                                                         \
    for (uint32_t constraint##_left = (mask); constraint##_left; constraint##_left &= constraint##_left - 1) \
        for (struct constraint * (constraint) = &(claim)->constraints[__builtin_ctz(constraint##_left)];     \
             (constraint); (constraint) = NULL)

/* A constraint whose devices need not be of one group. Its `members` are those that its picks allow. */
#define NO_SINGLE_GROUP UINT32_MAX

struct constraint {
    const struct grouping *grouping;
    bool distinct;
    uint32_t group;    /* the group of the devices taken so far, or 0 before the first; or NO_SINGLE_GROUP */
    uint64_t *members; /* of that group; while it is unbound, feasibility.c keeps the possible ones here */
    uint64_t *untried; /* the devices whose groups feasibility.c has yet to try */
    uint32_t picked_groups[DRA_MAX_CLAIM_DEVICES];
    uint32_t pick_count;
};

struct planned_claim {
    const char *entry; /* the first of spec.resourceClaims that stands for it */
    const char *name;
    const char *uid;
    const berth_claim_allocation *allocation; /* when it has one already */
    bool reclaims;                            /* that allocation holds nothing at present */
    const struct dra_claim *spec;             /* when it has none */
    struct constraint *constraints;
    size_t first_request;
    size_t request_count;
    uint64_t *taken;
    uint32_t taken_count;
};

/* One way to meet a request. Selectors are evaluated when a device comes up, so `selected` and `failing`
 * may still gain the devices in `pending`. */
struct subrequest {
    const struct dra_alternative *spec;
    const struct dra_class *device_class;
    struct verdicts **verdicts; /* of the class's selectors, then of its own */
    struct verdicts *misfits;
    uint32_t count; /* for All, how many match */
    uint64_t *selected;
    uint64_t *failing;
    uint64_t *pending;
    uint64_t *open; /* under the present limits: not held, and within the filter */
    uint64_t *fit;  /* of those, the ones that it may have if they match, and are not known misfits */
};

struct planned_request {
    struct planned_claim *claim;
    const char *name;
    const char *full_name;
    struct subrequest *subrequests; /* none when the claim has its allocation already */
    size_t subrequest_count;
    numa_set filter;
    unsigned live; /* a bit for each subrequest that may be taken */

    size_t chosen;
    uint32_t picks[DRA_MAX_CLAIM_DEVICES];
    uint32_t pick_count;
    uint64_t *candidates; /* a set for each pick */

    /* The subrequest and NUMA nodes of the last answer that was found without filters. */
    size_t kept_subrequest;
    numa_set kept_numa;

    /* Used only by feasibility.c, matching.c and packing.c. */
    size_t component;
    unsigned viable;
    uint32_t need;
    uint64_t *reach;
    bool competes;     /* false with admin access, or if it can reach a shareable device */
    uint64_t *choices; /* it must have `choice_count` of these to itself */
    uint32_t choice_count;
    uint64_t visit;
};

struct fault {
    enum claim_problem problem;
    const char *entry; /* NULL when there is no fault */
    const char *subject;
    const char *detail;
    const char *request_name;
    const struct subrequest *subrequest; /* with `device`; without a detail, a selector fails on it */
    const struct catalog_device *device;
};

struct claim_plan {
    struct claim_store *store;
    struct catalog *catalog;
    const berth_pod *pod;
    struct arena *arena;
    struct planned_claim **entries; /* by spec.resourceClaims; two may share a claim */
    struct planned_request *requests;
    size_t request_count;
    uint64_t *owned;       /* the devices of its claims that have an allocation already */
    struct fault obstacle; /* found before the search, such as a missing class */
    struct fault fault;    /* of the last search */

    bool filtered;
    bool ignores_holds;
    bool prunes;
    bool out_of_memory;
    int64_t steps;                       /* remaining budget */
    int64_t packing_steps;               /* the part of it that packing.c may still use */
    const struct planned_request *unmet; /* once failure.c has found the request to blame */
    size_t deepest;                      /* the last request that the search reached */
    uint64_t *taken;

    /* Scratch. */
    uint64_t *spare;
    uint64_t *matched;
    uint32_t *owners;                      /* by device */
    uint32_t *counts;                      /* by group */
    struct planned_request **by_component; /* those that have subrequests */
    size_t searched_count;
    struct planned_request **part;
    const struct planned_request *stuck;
    uint64_t visit;
};

static inline void claim_plan_spend(struct claim_plan *plan)
{
    plan->steps -= 1 + (int64_t)plan->catalog->words / 8;
}

static inline bool claim_is_extended(const struct planned_claim *claim)
{
    return *claim->entry == *BERTH_EXTENDED_RESOURCE_CLAIM &&
           strcmp(claim->entry, BERTH_EXTENDED_RESOURCE_CLAIM) == 0;
}

static inline bool wants_all(const struct subrequest *subrequest)
{
    return subrequest->spec->count == 0;
}

/* What the search has taken that this subrequest cannot have too. */
static inline const uint64_t *taken_for(const struct claim_plan *plan, const struct planned_request *request,
                                        const struct subrequest *subrequest)
{
    return subrequest->spec->admin_access ? request->claim->taken : plan->taken;
}

/* The lowest device that the request may take next. Taking them in ascending order rules out permutations. */
static inline size_t first_candidate(const struct planned_request *request)
{
    return request->pick_count ? request->picks[request->pick_count - 1] + 1 : 0;
}

/* The most devices that any of the request's subrequests takes, up to the limit for a claim. */
static inline uint32_t most_devices(const struct planned_request *request)
{
    uint32_t most = 0;
    for (size_t i = 0; i < request->subrequest_count; i++)
        most = MAX(most, MIN(request->subrequests[i].count, DRA_MAX_CLAIM_DEVICES));
    return most;
}

static inline unsigned tiers_of(const struct claim_plan *plan)
{
    return plan->ignores_holds ? BY_CHOICES : BY_HOLDS | BY_CHOICES;
}

/* The one subrequest that feasibility.c still finds viable, or NULL. */
static inline const struct subrequest *only_subrequest(const struct planned_request *request)
{
    return request->viable & (request->viable - 1) ? NULL
                                                   : &request->subrequests[__builtin_ctz(request->viable)];
}

static inline uint32_t possible_constraints(const struct planned_request *request)
{
    uint32_t constraints = 0;
    for (size_t i = 0; i < request->subrequest_count; i++)
        constraints |= request->subrequests[i].spec->constraints;
    return constraints;
}

static inline bool passes_filter(numa_set device, numa_set filter)
{
    return !device || device & filter;
}

/* subrequest.c. Those that return bool give false when out of memory. */
bool subrequest_init(struct claim_plan *plan, struct subrequest *subrequest);
size_t subrequest_selector_count(const struct subrequest *subrequest);
const struct cel_program *subrequest_selector(const struct subrequest *subrequest, size_t index);
bool subrequest_evaluate(struct claim_plan *plan, struct subrequest *subrequest, size_t device);
void subrequest_open(const struct claim_plan *plan, struct subrequest *subrequest, numa_set filter);

/* One word of the devices that put the claim in error when the search reaches them. */
uint64_t subrequest_stops(const struct claim_plan *plan, const struct planned_request *request,
                          const struct subrequest *subrequest, size_t word);

/* Evaluates the selectors on all open devices, and takes all misfits out of `fit`. */
bool subrequest_settle(struct claim_plan *plan, struct subrequest *subrequest);

/* Whether the device's taints, capacity and counters let the subrequest take it now. One that it could not
 * have even as the pod's first device leaves `fit`. */
bool subrequest_can_take(const struct claim_plan *plan, struct subrequest *subrequest, size_t device);

/* Counts a pick (1), or its undoing (-1), against the device's capacities and counters. */
void subrequest_count_pick(const struct claim_plan *plan, const struct subrequest *subrequest, size_t index,
                           int change);

/* claim_plan.c: counts (1), or stops counting (-1), the pod's allocations that the holds leave out. */
void claim_plan_count_allocations(struct claim_plan *plan, int change);

/* constraint.c */
void constraint_reset(const struct claim_plan *plan, struct constraint *constraint);
void constraint_bind(const struct claim_plan *plan, struct constraint *constraint, uint32_t group);
void constraint_add_pick(const struct claim_plan *plan, struct constraint *constraint, size_t device);
void constraint_remove_pick(const struct claim_plan *plan, struct constraint *constraint);
bool group_has_value(const struct grouping *grouping, uint32_t group, const struct cel_value *value);

/* Leaves in plan->counts how many of the devices each group has. */
void count_groups(struct claim_plan *plan, const struct grouping *grouping, const uint64_t *devices);

/* validate.c: sets plan->obstacle if a claim is in error before any search. False when out of memory. */
bool claim_plan_validate(struct claim_plan *plan);

/* parts.c and feasibility.c. Call feasibility_prepare once the subrequests are settled. is_feasible is false
 * only if the requests from `first` up to `end` cannot be met, given what is taken. */
void feasibility_prepare(struct claim_plan *plan);
bool is_feasible(struct claim_plan *plan, size_t first, size_t end);

/* matching.c: whether each request can have `choice_count` of its `choices` to itself. */
bool can_share_out(struct claim_plan *plan, struct planned_request **requests, size_t count);

/* packing.c: false only if the counters and capacities cannot serve all the requests. */
bool can_pack(struct claim_plan *plan, struct planned_request *const *requests, size_t count);

/* failure.c: after CLAIM_TOO_FEW_DEVICES. */
const struct planned_request *claim_plan_unmet_request(struct claim_plan *plan);

/* results.c: the NUMA nodes of a device in an allocation that a claim has already. */
numa_set allocated_numa(const struct claim_plan *plan, const berth_claimed_device *device);
