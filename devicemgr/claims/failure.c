/* Why a plan failed, and the request to blame.
 * A function that returns bool gives false when out of memory. */
#include "devicemgr/claims/claim_plan.h"

enum {
    BLAMING_STEPS = 20000
};

/* The first request that cannot be met alone, or else the first that cannot be met with those before it. */
static const struct planned_request *find_unmet_request(struct claim_plan *plan)
{
    size_t count = plan->request_count;
    plan->steps = BLAMING_STEPS;
    plan->packing_steps = BLAMING_STEPS / 2;
    for (size_t i = 0; i < count && count > 1; i++) {
        if (!is_feasible(plan, i, i + 1))
            return &plan->requests[i];
    }
    /* Tries the longest prefix first, since infeasibility is quicker to show than feasibility. */
    size_t met = count;
    while (count > 1 && !is_feasible(plan, 0, met))
        met--;
    while (met < count && !plan->requests[met].subrequest_count)
        met++;
    return &plan->requests[met < count ? met : plan->deepest];
}

const struct planned_request *claim_plan_unmet_request(struct claim_plan *plan)
{
    if (!plan->unmet) {
        claim_plan_count_allocations(plan, 1);
        plan->unmet = find_unmet_request(plan);
        claim_plan_count_allocations(plan, -1);
    }
    return plan->unmet;
}

/* What is wrong with a device that is among a subrequest's `failing`; NULL when out of memory. */
static const char *device_problem(struct claim_plan *plan, const struct fault *fault)
{
    const struct subrequest *subrequest = fault->subrequest;
    size_t device = (size_t)(fault->device - plan->catalog->devices);
    for (size_t i = 0; i < subrequest_selector_count(subrequest); i++) {
        if (!bits_has(subrequest->verdicts[i]->failed, device))
            continue;
        const struct cel_program *selector = subrequest_selector(subrequest, i);
        const char *why;
        if (catalog_evaluate(plan->catalog, selector, fault->device->device, &why) != CEL_FAILED)
            return NULL;
        bool of_class = i < subrequest->device_class->selectors.count;
        return arena_printf(plan->arena, "%s selector `%s` fails at %s", of_class ? "the class's" : "the",
                            selector->source, why);
    }
    return fault->device->unsupported;
}

static bool word_detail(struct claim_plan *plan, const struct fault *fault, const char **detail)
{
    *detail = fault->detail;
    if (!fault->device)
        return arena_keep_string(plan->arena, detail);
    const char *problem = fault->detail ? fault->detail : device_problem(plan, fault);
    *detail = problem ? arena_printf(plan->arena, "on device %s/%s/%s, %s", fault->device->slice->driver,
                                     fault->device->slice->pool, fault->device->device->name, problem)
                      : NULL;
    return *detail != NULL;
}

berth_status claim_plan_failure(struct claim_plan *plan, struct claim_failure *failure, berth_error *error)
{
    const struct fault *fault = &plan->fault;
    *failure = (struct claim_failure){fault->problem, fault->entry, fault->request_name, fault->subject};
    if (fault->problem == CLAIM_TOO_FEW_DEVICES) {
        const struct planned_request *unmet = claim_plan_unmet_request(plan);
        const struct dra_alternative *spec = unmet->subrequests[__builtin_ctz(unmet->live)].spec;
        *failure = (struct claim_failure){fault->problem, unmet->claim->entry, unmet->name, spec->class_name,
                                          .wanted = spec->count};
    }
    bool copied = arena_keep_string(plan->arena, &failure->claim) &&
                  arena_keep_string(plan->arena, &failure->request) &&
                  arena_keep_string(plan->arena, &failure->subject) &&
                  word_detail(plan, fault, &failure->detail);
    return copied && !plan->out_of_memory ? BERTH_OK : FAIL_MEMORY(error);
}
