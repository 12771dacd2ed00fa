/* Splits the requests into independent parts, so that a failure in one causes no backtracking in another. */
#include "devicemgr/claims/claim_plan.h"

static bool may_overflow(const struct claim_plan *plan, const struct planned_claim *claim)
{
    uint64_t total = 0;
    for (size_t i = 0; i < claim->request_count; i++)
        total += most_devices(&plan->requests[claim->first_request + i]);
    return total > DRA_MAX_CLAIM_DEVICES;
}

static bool overlap(const struct claim_plan *plan, const uint64_t *a, const uint64_t *b)
{
    for (size_t word = 0; word < plan->catalog->words; word++) {
        if (a[word] & b[word])
            return true;
    }
    return false;
}

/* The devices that it selects, and the first of each one's family. */
static void gather_reach(const struct claim_plan *plan, struct planned_request *request)
{
    const struct catalog *catalog = plan->catalog;
    memset(request->reach, 0, catalog->words * sizeof *request->reach);
    for (size_t i = 0; i < request->subrequest_count; i++)
        bits_add(request->reach, request->subrequests[i].selected, catalog->words);
    FOR_EACH_BIT (device, request->reach, catalog->has_metered ? catalog->words : 0)
        bits_set(request->reach, (size_t)(catalog->devices[device].family - catalog->devices));
}

/* A part is known by its first request, whose `reach` is that of them all. */
static struct planned_request *first_of_part(struct claim_plan *plan, struct planned_request *request)
{
    while (&plan->requests[request->component] != request)
        request = &plan->requests[request->component];
    return request;
}

static int compare_components(const void *left, const void *right)
{
    const struct planned_request *a = *(struct planned_request *const *)left,
                                 *b = *(struct planned_request *const *)right;
    if (a->component != b->component)
        return a->component < b->component ? -1 : 1;
    return (a > b) - (a < b);
}

static void join(struct claim_plan *plan, struct planned_request *one, struct planned_request *other)
{
    struct planned_request *a = first_of_part(plan, one), *b = first_of_part(plan, other);
    bits_add(MIN(a, b)->reach, MAX(a, b)->reach, plan->catalog->words);
    MAX(a, b)->component = MIN(a, b)->component;
}

void feasibility_prepare(struct claim_plan *plan)
{
    struct planned_request **firsts = plan->part;
    size_t first_count = 0;
    plan->searched_count = 0;
    for (size_t i = 0; i < plan->request_count; i++) {
        struct planned_request *request = &plan->requests[i];
        if (!request->subrequest_count)
            continue;
        request->component = i;
        gather_reach(plan, request);
        plan->by_component[plan->searched_count++] = request;
        for (size_t j = 0; j < first_count; j++) {
            if (overlap(plan, request->reach, firsts[j]->reach))
                join(plan, request, firsts[j]);
        }
        bool is_bounded = may_overflow(plan, request->claim);
        for (struct planned_request *sibling = &plan->requests[request->claim->first_request];
             sibling < request; sibling++) {
            if (is_bounded || possible_constraints(request) & possible_constraints(sibling))
                join(plan, request, sibling);
        }
        if (request->component == i)
            firsts[first_count++] = request;
    }
    for (size_t i = 0; i < plan->searched_count; i++)
        plan->by_component[i]->component = first_of_part(plan, plan->by_component[i])->component;
    qsort(plan->by_component, plan->searched_count, sizeof *plan->by_component, compare_components);
}
