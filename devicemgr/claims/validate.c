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
    if (catalog->unready_pool) {
        const char *detail = arena_printf(plan->arena, "it wants all devices, but %s", catalog->unready_pool);
        invalidate(plan, request->claim, request->name, detail);
        return detail;
    }
    for (size_t device = 0; device < catalog->count && !plan->obstacle.entry; device++) {
        if (bits_has(subrequest->pending, device) && !subrequest_evaluate(plan, subrequest, device))
            return false;
        if (bits_has(subrequest->failing, device))
            plan->obstacle =
                (struct fault){CLAIM_INVALID, request->claim->entry, .request_name = request->name,
                               .subrequest = subrequest, .device = &catalog->devices[device]};
    }
    /* A device with too little capacity left is not among "all". */
    FOR_EACH_BIT (device, subrequest->selected, catalog->words) {
        struct dra_quantity amounts[DRA_MAX_ATTRIBUTES];
        const struct catalog_device *entry = &catalog->devices[device];
        if (!device_amounts(entry, subrequest->spec, amounts) || !capacity_suffices(entry, amounts, BY_HOLDS))
            bits_clear(subrequest->selected, device);
    }
    subrequest->count = (uint32_t)bits_count(subrequest->selected, catalog->words);
    return true;
}

/* A clause about a field whose gate is off, or NULL. */
static const char *closed_gate(const bool *has, const struct planned_claim *claim,
                               const struct dra_alternative *spec)
{
    if (spec->capacity.count && !has[GATE_DRA_CONSUMABLE_CAPACITY])
        return "it asks for capacity, but the gate DRAConsumableCapacity is off";
    if (spec->admin_access && !has[GATE_DRA_ADMIN_ACCESS])
        return "it asks for adminAccess, but the gate DRAAdminAccess is off";
    if (strchr(spec->name, '/') && !has[GATE_DRA_PRIORITIZED_LIST])
        return "it has firstAvailable, but the gate DRAPrioritizedList is off";
    /* 1.36's allocator takes a stored distinctAttribute whatever the gate says. */
    for (size_t i = 0;
         !has[GATE_DRA_CONSUMABLE_CAPACITY] && !has[RULE_DRA_FROM_1_36] && i < claim->spec->constraint_count;
         i++) {
        if (claim->spec->constraints[i].distinct)
            return "it has a distinctAttribute, but the gate DRAConsumableCapacity is off";
    }
    return NULL;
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
            invalidate(plan, claim, request->name,
                       closed_gate(plan->catalog->behaviour->has, claim, subrequest->spec));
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
    bool had_memory = true;
    claim_plan_count_allocations(plan, 1);
    for (size_t i = 0; had_memory && i < plan->pod->claim_count && !plan->obstacle.entry; i++) {
        const struct planned_claim *claim = plan->entries[i];
        bool is_first_use = claim->entry == plan->pod->claims[i].name;
        had_memory = !is_first_use || !claim->spec || validate_claim(plan, claim, &pod_most);
    }
    claim_plan_count_allocations(plan, -1);
    return had_memory;
}
