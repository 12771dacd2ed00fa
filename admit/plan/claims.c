/* The pod's resource claims within its plan. */
#include <string.h>

#include "admit/plan/plan.h"

#define ANYWHERE (~UINT64_C(0))

static enum claim_outcome allocate(berth_plan *plan, const numa_set *filters)
{
    struct plan_claims *claims = &plan->claims;
    bool filtered = false;
    for (size_t request = 0; filters && request < claims->request_count; request++)
        filtered |= filters[request] != ANYWHERE;
    struct claim_limits limits = {filtered ? filters : NULL, filtered && claims->keep_alternatives,
                                  plan->node->config->search_steps};
    struct claim_verdict result;
    if (!plan_note(plan, claim_plan_allocate(claims->plan, &limits, &result, plan->error)))
        return CLAIMS_IN_ERROR;
    plan->searcher.ran_out |= !result.exhaustive;
    if (filtered)
        search_spend(&plan->searcher, 1 + result.steps / 8);
    return result.outcome;
}

static void keep_answer(struct plan_claims *claims, const numa_set *filters)
{
    for (size_t request = 0; request < claims->request_count; request++) {
        claims->filters[request] = filters ? filters[request] : ANYWHERE;
        claims->where[request] = claim_plan_request_numa(claims->plan, request);
    }
}

/* A request that no container names, as a NIC's often is, goes with the first app container. */
static bool find_users(berth_plan *plan)
{
    struct plan_claims *claims = &plan->claims;
    size_t words = bits_words(claims->request_count), count = plan->pod->container_count, first_app = 0;
    claims->used = PLAN_NEW(plan, uint64_t, count * words);
    if (!plan_had_memory(plan, claims->used && claim_plan_mark_uses(claims->plan, claims->used)))
        return false;
    while (first_app + 1 < count && plan->pod->containers[first_app].role != BERTH_ROLE_APP)
        first_app++;
    for (size_t word = 0; word < words; word++) {
        uint64_t named = 0;
        for (size_t i = 0; i < count; i++)
            named |= claims->used[i * words + word];
        claims->used[first_app * words + word] |= ~named;
    }
    return true;
}

/* Without a node's name every slice counts, a snapshot has no slice, and a device's attributes may name what
 * the machine lacks. */
static void note_unknowns(berth_plan *plan, bool met)
{
    const char *nodes[2], *misplaced = met ? claim_plan_misplaced_device(plan->claims.plan) : NULL;
    if (claim_plan_mixes_nodes(plan->claims.plan, nodes))
        plan_add_unknown(
            plan, &(berth_unknown){.resources = "claims",
                                   .message = arena_printf(plan->arena,
                                                           "there are ResourceSlices of several nodes, such "
                                                           "as %s and %s, and all count as this node's",
                                                           nodes[0], nodes[1]),
                                   .remedy = "say which node this is with --node-name"});
    if (!met && plan->node->is_from_snapshot && claim_store_is_empty(plan->node->claims))
        plan_add_unknown(
            plan, &(berth_unknown){.resources = "claims",
                                   .message = "a snapshot has no ResourceSlices, so no device can be claimed",
                                   .remedy = "give the output of `kubectl get deviceclasses,resourceslices,"
                                             "resourceclaimtemplates,resourceclaims -A -o json` as a FILE"});
    if (misplaced)
        plan_add_unknown(
            plan, &(berth_unknown){
                      .kind = BERTH_UNKNOWN_PLACE,
                      .resources = "claims",
                      .message = arena_printf(plan->arena,
                                              "the device %s names a NUMA node or a PCI address that the "
                                              "machine does not have, so it counts as near to all",
                                              misplaced),
                      .remedy = "give the machine that the ResourceSlice is from, with its PCI devices"});
}

bool plan_allocate_claims(berth_plan *plan)
{
    struct plan_claims *claims = &plan->claims;
    if (!plan->pod->claim_count)
        return true;
    if (!plan_note(plan,
                   claim_plan_begin(plan->node->claims, plan->pod, plan->arena, &claims->plan, plan->error)))
        return false;
    enum claim_outcome outcome = allocate(plan, NULL);
    note_unknowns(plan, outcome == CLAIMS_MET);
    if (outcome != CLAIMS_MET) {
        plan->refusal = (struct refusal){
            REFUSED_BY_CLAIMS, outcome == CLAIMS_UNMET ? "Unschedulable" : "InvalidClaim", BERTH_WHOLE_POD};
        return false;
    }
    claims->request_count = claim_plan_request_count(claims->plan);
    claims->filters = PLAN_NEW(plan, numa_set, 3 * claims->request_count);
    if (!claims->filters)
        return false;
    claims->where = claims->filters + claims->request_count;
    claims->trial = claims->where + claims->request_count;
    keep_answer(claims, NULL);
    return find_users(plan);
}

bool plan_claim_is_for(const berth_plan *plan, size_t request, size_t container)
{
    const struct plan_claims *claims = &plan->claims;
    return container == BERTH_WHOLE_POD ||
           bits_has(claims->used + container * bits_words(claims->request_count), request);
}

bool plan_confine_claims(berth_plan *plan, const numa_set *sets)
{
    struct plan_claims *claims = &plan->claims;
    if (!claims->plan || plan->given || plan->status != BERTH_OK)
        return plan->status == BERTH_OK;
    claims->confined = true;
    for (size_t request = 0; request < claims->request_count; request++) {
        claims->trial[request] = ANYWHERE;
        for (size_t i = 0; i < plan->pod->container_count; i++)
            claims->trial[request] &= sets[i] && plan_claim_is_for(plan, request, i) ? sets[i] : ANYWHERE;
    }
    if (allocate(plan, claims->trial) != CLAIMS_MET)
        return false;
    keep_answer(claims, claims->trial);
    return true;
}

/* Works out the demands and the minimum widths together: both need the unfiltered allocation to be the
 * latest. */
static bool measure_requests(berth_plan *plan)
{
    struct plan_claims *claims = &plan->claims;
    size_t container_count = plan->pod->container_count;
    claims->confined = true;
    claims->demands = PLAN_NEW(plan, struct claim_demand, claims->request_count);
    claims->min_widths = PLAN_NEW(plan, int, container_count + 1);
    bool *marked = PLAN_NEW(plan, bool, claims->request_count);
    if (!claims->demands || !claims->min_widths || !marked || allocate(plan, NULL) != CLAIMS_MET)
        return false;
    for (size_t request = 0; request < claims->request_count; request++)
        if (!plan_note(plan, claim_plan_demand(claims->plan, request, claims->keep_alternatives,
                                               &claims->demands[request], plan->error)))
            return false;
    for (size_t i = 0; i <= container_count; i++) {
        bool any = false;
        for (size_t request = 0; request < claims->request_count; request++)
            any |= marked[request] =
                plan_claim_is_for(plan, request, i < container_count ? i : BERTH_WHOLE_POD);
        if (any && (!plan_note(plan, claim_plan_min_width(claims->plan, marked, &claims->min_widths[i],
                                                          plan->error)) ||
                    allocate(plan, NULL) != CLAIMS_MET))
            return false;
    }
    return true;
}

size_t plan_claim_demands(berth_plan *plan, size_t container, berth_demand *demands)
{
    const struct plan_claims *claims = &plan->claims;
    if (!claims->plan || plan->given || (!claims->demands && !measure_requests(plan)))
        return 0;
    size_t count = 0;
    for (size_t request = 0; request < claims->request_count; request++) {
        int64_t *free = plan_claim_is_for(plan, request, container)
                            ? PLAN_NEW(plan, int64_t, (size_t)plan->node->map.count)
                            : NULL;
        if (!free)
            continue;
        const struct claim_demand *demand = &claims->demands[request];
        FOR_EACH_NUMA (numa, demand->possible)
            free[numa] = demand->free[numa];
        demands[count++] =
            (berth_demand){.size = sizeof *demands,
                           .kind = BERTH_DEMAND_CLAIM,
                           .resource = claim_plan_request_name(claims->plan, request),
                           .need = MAX(0, (int64_t)demand->needed - demand->anywhere),
                           .min_width = claims->min_widths[MIN(container, plan->pod->container_count)],
                           .free = free,
                           .must = demand->required,
                           .unit = 1,
                           .grain = 1};
    }
    return count;
}

bool plan_claim_results(berth_plan *plan)
{
    struct plan_claims *claims = &plan->claims;
    if (!claims->plan || claims->results.items)
        return true;
    /* The allocator's last answer may be that of a trial. */
    if (claims->confined && allocate(plan, claims->filters) != CLAIMS_MET)
        return plan_fault(plan, "left the claims without an allocation");
    return plan_note(plan, claim_plan_results(claims->plan, &claims->results, plan->error));
}
