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

/* A matchAttribute. */
struct constraint {
    const struct grouping *grouping;
    uint32_t group;    /* the group of the devices taken so far, or 0 before the first */
    uint64_t *members; /* of that group; while it is unbound, feasibility.c keeps the possible ones here */
    uint64_t *untried; /* the devices whose groups feasibility.c has yet to try */
};

struct planned_claim {
    const char *entry; /* the first of spec.resourceClaims that stands for it */
    const char *name;
    const char *uid;
    const berth_claim_allocation *allocation; /* when it has one already */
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
    uint32_t count;             /* for All, how many match */
    uint64_t *selected;
    uint64_t *failing;
    uint64_t *pending;
    uint64_t *open; /* under the present limits: not held, and within the filter */
    uint64_t *fit;  /* of those, the ones that it may have if they match */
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

    /* Used only by feasibility.c and matching.c. */
    size_t component;
    unsigned viable;
    uint32_t need;
    uint64_t *reach;
    bool competes; /* false with admin access */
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
    int64_t steps;  /* remaining budget */
    size_t deepest; /* the last request that the search reached */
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

static inline bool passes_filter(numa_set device, numa_set filter)
{
    return !device || device & filter;
}

/* subrequest.c. Those that return bool give false when out of memory. */
bool subrequest_init(struct claim_plan *plan, struct subrequest *subrequest);
size_t subrequest_selector_count(const struct subrequest *subrequest);
const struct cel_program *subrequest_selector(const struct subrequest *subrequest, size_t index);
bool subrequest_evaluate(struct claim_plan *plan, struct subrequest *subrequest, size_t device);
bool subrequest_evaluate_all(struct claim_plan *plan, struct subrequest *subrequest, const uint64_t *devices);
void subrequest_open(const struct claim_plan *plan, struct subrequest *subrequest, numa_set filter);
void constraint_bind(const struct claim_plan *plan, struct constraint *constraint, uint32_t group);

/* One word of the devices that put the claim in error when the search reaches them. */
uint64_t subrequest_stops(const struct claim_plan *plan, const struct planned_request *request,
                          const struct subrequest *subrequest, size_t word);

/* Leaves in plan->counts how many of the devices each group has. */
void count_groups(struct claim_plan *plan, const struct grouping *grouping, const uint64_t *devices);

/* validate.c: sets plan->obstacle if a claim is in error before any search. False when out of memory. */
bool claim_plan_validate(struct claim_plan *plan);

/* feasibility.c. Call feasibility_prepare once the subrequests are open and evaluated. is_feasible is false
 * only if the requests from `first` up to `end` cannot be met, given what is taken. */
void feasibility_prepare(struct claim_plan *plan);
bool is_feasible(struct claim_plan *plan, size_t first, size_t end);

/* matching.c: whether each competing request can have `need` devices of its own from its `reach`. */
bool can_share_out(struct claim_plan *plan, struct planned_request **requests, size_t count);

/* results.c: the NUMA nodes of a device in an allocation that a claim has already. */
numa_set allocated_numa(const struct claim_plan *plan, const berth_claimed_device *device);
