/* The causes found so far for one refused plan, and the checks that add to them. All of it runs inside the
 * admission: no words, no allocation outside the plan's arenas, and no walk over the node's pods. */
#pragma once

#include "admit/plan/causes/mechanisms.h"
#include "admit/plan/plan.h"

struct finding {
    berth_cause cause;
    struct berth_evidence evidence;
};

struct diagnosis {
    berth_plan *plan;
    const berth_cause **causes;
    size_t count;
    struct finding spare; /* takes the writes for a finding that is not kept */
    int64_t steps_left;   /* of all its searches */
};

/* A set of a requester's demands, by position. */
typedef uint64_t demand_set;

enum {
    MAX_DEMANDS = 64
};

/* The container, or the whole pod, whose demands are examined. */
struct requester {
    size_t container;
    bool refused; /* the plan stopped at this one; otherwise it was never reached */
    bool confined;
    enum width_rule rule;
    int width; /* under RULE_COMMON_WIDTH; 0 for that of its widest demand */
    bool by_socket;
    struct demand *demands;
    size_t count;
    demand_set open; /* those that are not yet allocated, and that the node has enough of */
};

#define FOR_EACH_DEMAND(index, set) FOR_EACH_NUMA (index, set)

static inline demand_set demand_only(size_t index)
{
    return UINT64_C(1) << index;
}

/* findings.c. These never return NULL: a finding that repeats another, or finds no memory, is written to
 * `spare`. */

struct finding *note_finding(struct diagnosis *diagnosis, enum mechanism mechanism, size_t container,
                             const char *resource, int64_t asked);

/* With what the row asks, what the node has of it, and where the rest has gone. */
struct finding *note_row(struct diagnosis *diagnosis, enum mechanism mechanism,
                         const struct requester *requester, const struct demand *demand,
                         const struct demand_row *row);

/* Lists the plan's memory groups, and the container that made one of them, if any did. */
void note_groups(struct diagnosis *diagnosis, struct finding *finding);

enum unit unit_of_demand(const struct demand *demand);

/* From a demand's own count to a cause's amount: CPUs become thousandths. */
int64_t amount_of_demand(const struct demand *demand, int64_t count);

/* requester.c */

/* Lists the demands as the plan stands. False after an error. */
bool gather_demands(berth_plan *plan, struct requester *requester);

/* Closes the demands that the policy need not align, and settles the requester's width. */
void keep_aligned_demands(const berth_plan *plan, struct requester *requester);

/* The open demand that asks for the largest part of what the node has; NULL when none is open. */
const struct demand *tightest_demand(const berth_plan *plan, const struct requester *requester);

/* How many NUMA nodes the requester's rule allows these demands. */
int allowed_width(const struct requester *requester, demand_set some);

/* The row that takes the most NUMA nodes of an empty machine. */
const struct demand_row *widest_row(const berth_plan *plan, const struct demand *demand);

/* containers_together.c: for a policy that plans the pod as a whole, when each container would fit alone. */
void check_containers_together(struct diagnosis *diagnosis, struct requester *pod);

/* supply.c */

/* What the whole node has for the row as the plan stands, in the demand's own count. */
int64_t supply_available(const berth_plan *plan, const struct demand *demand, const struct demand_row *row);
struct availability supply_availability(const berth_plan *plan, const struct demand *demand,
                                        const struct demand_row *row);

/* Notes what the node as a whole lacks, and takes those demands out of `open`. */
void check_supply(struct diagnosis *diagnosis, struct requester *requester);

/* For memory that would fit somewhere, but not with the hint that it was given. */
void check_memory_hint(struct diagnosis *diagnosis, const struct requester *requester);

/* The latest init container before `container` that wants CPUs or, with `resource`, those devices. */
const char *supply_init_container(const berth_plan *plan, size_t container, const char *resource);

/* probe.c */

struct probe {
    bool fails;   /* for certain */
    numa_set set; /* where they fit; empty too when the steps ran out */
};

/* Whether the requester's rule finds one set for some of `demands`, which stand in for its own. */
struct probe probe_demands(struct diagnosis *diagnosis, const struct requester *requester,
                           const struct demand *demands, demand_set some);

/* Each NUMA node that could give all of a row. */
numa_set probe_single_places(const berth_node *node, const struct demand *demand,
                             const struct demand_row *row);

/* A smallest part of `among` that fails, where each fits alone. Empty when none is known to. */
demand_set probe_smallest_conflict(struct diagnosis *diagnosis, const struct requester *requester,
                                   demand_set among);

/* locality.c: notes why the requester's rule finds no NUMA nodes for its open demands. */
void check_locality(struct diagnosis *diagnosis, struct requester *requester);

/* conflict.c: notes the mechanism behind a smallest set of demands that fails. */
void note_conflict(struct diagnosis *diagnosis, const struct requester *whole, demand_set demands);

/* Lists the rows of some demands in the finding, as the requests that conflict. */
void note_shares(struct diagnosis *diagnosis, struct finding *finding, const struct requester *requester,
                 demand_set some);

/* split.c: notes why one demand does not fit in its allowed width. False if only its rows together do not. */
bool note_split(struct diagnosis *diagnosis, const struct requester *requester, size_t index);

/* fit_causes.c */
void check_operating_system(struct diagnosis *diagnosis);
void check_requests(struct diagnosis *diagnosis);

/* pod_level.c */
void check_pod_level(struct diagnosis *diagnosis);

/* claim_causes.c */
void check_claims(struct diagnosis *diagnosis);
