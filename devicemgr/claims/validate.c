/* What puts a claim in error before any search, as the scheduler checks it. */
#include "devicemgr/claims/claim_plan.h"

static void invalidate(struct claim_plan *plan, const struct planned_claim *claim, const char *request_name,
                       const char *detail)
{
    if (detail && !plan->obstacle.entry)
        plan->obstacle = (struct fault){CLAIM_INVALID, claim->entry, NULL, detail, request_name};
}

/* For allocationMode All, the selectors are evaluated on every device, held or not. */
static bool count_all(struct claim_plan *plan, const struct planned_request *request,
                      struct subrequest *subrequest)
{
    const struct catalog *catalog = plan->catalog;
    invalidate(plan, request->claim, request->name, catalog->incomplete_pool);
    invalidate(plan, request->claim, request->name, catalog->invalid_pool);
    for (size_t device = 0; device < catalog->count && !plan->obstacle.entry; device++) {
        if (bits_has(subrequest->pending, device) && !subrequest_evaluate(plan, subrequest, device))
            return false;
        if (bits_has(subrequest->failing, device))
            plan->obstacle =
                (struct fault){CLAIM_INVALID, request->claim->entry, .request_name = request->name,
                               .subrequest = subrequest, .device = &catalog->devices[device]};
    }
    subrequest->count = (uint32_t)bits_count(subrequest->selected, catalog->words);
    return true;
}

static bool validate_claim(struct claim_plan *plan, const struct planned_claim *claim, size_t *pod_most)
{
    invalidate(plan, claim, NULL, claim->spec->unsupported);
    uint64_t claim_least = 0;
    for (size_t i = 0; i < claim->request_count && !plan->obstacle.entry; i++) {
        const struct planned_request *request = &plan->requests[claim->first_request + i];
        uint32_t least = UINT32_MAX;
        for (struct subrequest *subrequest = request->subrequests;
             subrequest < request->subrequests + request->subrequest_count; subrequest++) {
            invalidate(plan, claim, request->name, subrequest->device_class->unsupported);
            if (plan->obstacle.entry)
                return true;
            if (!subrequest_init(plan, subrequest) ||
                (wants_all(subrequest) && !count_all(plan, request, subrequest)))
                return false;
            least = MIN(least, subrequest->count);
        }
        claim_least += least;
        *pod_most += MAX(most_devices(request), 1);
    }
    if (claim_least > DRA_MAX_CLAIM_DEVICES)
        invalidate(plan, claim, NULL, "it asks for more than 32 devices, the limit for a claim");
    if (*pod_most > MAX_POD_DEVICES)
        invalidate(plan, claim, NULL, "the pod's claims ask for more than 2048 devices, berth's limit");
    return true;
}

bool claim_plan_validate(struct claim_plan *plan)
{
    size_t pod_most = 0;
    for (size_t i = 0; i < plan->pod->claim_count && !plan->obstacle.entry; i++) {
        const struct planned_claim *claim = plan->entries[i];
        bool is_first_use = claim->entry == plan->pod->claims[i].name;
        if (is_first_use && claim->spec && !validate_claim(plan, claim, &pod_most))
            return false;
    }
    return true;
}
