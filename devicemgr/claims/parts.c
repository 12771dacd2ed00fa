/* Splits the requests into independent parts, so that a failure in one causes no backtracking in another. */
#include "devicemgr/claims/claim_plan.h"

static bool may_overflow(const struct claim_plan *plan, const struct planned_claim *claim)
{
    uint64_t total = 0;
    for (size_t i = 0; i < claim->request_count; i++)
        total += most_devices(&plan->requests[claim->first_request + i]);
    return total > DRA_MAX_CLAIM_DEVICES;
}

static bool are_dependent(const struct claim_plan *plan, const struct planned_request *a,
                          const struct planned_request *b)
{
    for (size_t word = 0; word < plan->catalog->words; word++) {
        if (a->reach[word] & b->reach[word])
            return true;
    }
    return a->claim == b->claim &&
           (possible_constraints(a) & possible_constraints(b) || may_overflow(plan, a->claim));
}

static int compare_components(const void *left, const void *right)
{
    const struct planned_request *a = *(struct planned_request *const *)left,
                                 *b = *(struct planned_request *const *)right;
    if (a->component != b->component)
        return a->component < b->component ? -1 : 1;
    return (a > b) - (a < b);
}

static void merge_components(struct claim_plan *plan, size_t from, size_t into)
{
    for (size_t i = 0; i < plan->searched_count; i++) {
        if (plan->by_component[i]->component == from)
            plan->by_component[i]->component = into;
    }
}

void feasibility_prepare(struct claim_plan *plan)
{
    plan->searched_count = 0;
    for (size_t i = 0; i < plan->request_count; i++) {
        struct planned_request *request = &plan->requests[i];
        if (!request->subrequest_count)
            continue;
        request->component = i;
        memset(request->reach, 0, plan->catalog->words * sizeof *request->reach);
        for (size_t j = 0; j < request->subrequest_count; j++)
            bits_add(request->reach, request->subrequests[j].selected, plan->catalog->words);
        FOR_EACH_BIT (device, request->reach, plan->catalog->has_metered ? plan->catalog->words : 0)
            bits_set(request->reach,
                     (size_t)(plan->catalog->devices[device].eldest - plan->catalog->devices));
        plan->by_component[plan->searched_count++] = request;
        for (size_t j = 0; j < plan->searched_count; j++) {
            const struct planned_request *other = plan->by_component[j];
            if (other->component != request->component && are_dependent(plan, request, other))
                merge_components(plan, request->component, other->component);
        }
    }
    qsort(plan->by_component, plan->searched_count, sizeof *plan->by_component, compare_components);
}
