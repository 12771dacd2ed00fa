/* Why a plan failed: the request to blame, and which rule ruled out which devices.
 * A function that returns bool gives false when out of memory. */
#include "devicemgr/claims/claim_plan.h"

enum {
    BLAMING_STEPS = 20000
};

/* Passes the node's devices through one rule after another. */
struct filtering {
    struct claim_plan *plan;
    const struct claim_device_view *views;
    struct claim_shortage *shortage;
    uint64_t *left;
    uint64_t *kept; /* the devices that the current rule passes */
};

/* The first request that cannot be met alone, or else the first that cannot be met with those before it. */
static const struct planned_request *find_unmet_request(struct claim_plan *plan)
{
    size_t count = plan->request_count;
    plan->steps = BLAMING_STEPS;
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
        arena_reset(&plan->catalog->scratch);
        if (cel_select(selector, &fault->device->device->fields, &plan->catalog->scratch, &why) != CEL_FAILED)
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
        const struct planned_request *unmet = find_unmet_request(plan);
        const struct dra_alternative *spec = unmet->subrequests[__builtin_ctz(unmet->live)].spec;
        *failure = (struct claim_failure){fault->problem, unmet->claim->entry, unmet->name, spec->class_name,
                                          .wanted = spec->count};
    }
    bool copied = arena_keep_string(plan->arena, &failure->claim) &&
                  arena_keep_string(plan->arena, &failure->request) &&
                  arena_keep_string(plan->arena, &failure->subject) &&
                  word_detail(plan, fault, &failure->detail);
    return copied ? BERTH_OK : FAIL_MEMORY(error);
}

/* Selectors and constraints are always listed; the other rules only when they rule something out. */
static bool add_filter_step(struct filtering *filtering, enum claim_filter_step_kind kind, const char *text)
{
    struct arena *arena = filtering->plan->arena;
    struct claim_filter_step filter_step = {kind, text};
    FOR_EACH_BIT (device, filtering->left, filtering->plan->catalog->words) {
        if (bits_has(filtering->kept, device))
            continue;
        struct claim_device_view *view = ARENA_PUSH(arena, filter_step.devices, filter_step.device_count);
        if (!view)
            return false;
        *view = filtering->views[device];
        bits_clear(filtering->left, device);
    }
    if (!text && !filter_step.device_count)
        return true;
    struct claim_filter_step *slot =
        ARENA_PUSH(arena, filtering->shortage->filter_steps, filtering->shortage->filter_step_count);
    if (!slot || !arena_keep_string(arena, &filter_step.text))
        return false;
    *slot = filter_step;
    return true;
}

static bool filter_by_selectors(struct filtering *filtering, const struct subrequest *subrequest)
{
    struct catalog *catalog = filtering->plan->catalog;
    for (size_t i = 0; i < subrequest_selector_count(subrequest); i++) {
        const struct cel_program *selector = subrequest_selector(subrequest, i);
        FOR_EACH_BIT (device, filtering->left, catalog->words) {
            enum cel_verdict verdict = catalog_select(catalog, selector, subrequest->verdicts[i], device);
            if (verdict == CEL_OUT_OF_MEMORY)
                return false;
            bits_assign(filtering->kept, device, verdict == CEL_TRUE);
        }
        bool of_class = i < subrequest->device_class->selectors.count;
        if (!add_filter_step(filtering, of_class ? CLAIM_FILTER_CLASS_SELECTOR : CLAIM_FILTER_SELECTOR,
                             selector->source))
            return false;
    }
    return true;
}

static bool filter_by_state(struct filtering *filtering, const struct planned_request *request,
                            const struct subrequest *subrequest)
{
    const struct catalog *catalog = filtering->plan->catalog;
    for (enum claim_filter_step_kind kind = CLAIM_FILTER_TAINT; kind <= CLAIM_FILTER_NUMA_FILTER; kind++) {
        FOR_EACH_BIT (device, filtering->left, catalog->words) {
            const struct catalog_device *entry = &catalog->devices[device];
            bool held = entry->holders || bits_has(filtering->plan->owned, device);
            bits_assign(filtering->kept, device,
                        kind == CLAIM_FILTER_TAINT  ? dra_tolerates(subrequest->spec, entry->device)
                        : kind == CLAIM_FILTER_HELD ? !held || subrequest->spec->admin_access
                                                    : passes_filter(entry->numa, request->filter));
        }
        if (!add_filter_step(filtering, kind, NULL))
            return false;
    }
    return true;
}

static bool filter_by_constraint(struct filtering *filtering, const struct grouping *grouping)
{
    struct claim_plan *plan = filtering->plan;
    count_groups(plan, grouping, filtering->left);
    uint32_t largest = 1;
    for (uint32_t group = 2; group <= grouping->group_count; group++)
        largest = plan->counts[group] > plan->counts[largest] ? group : largest;
    FOR_EACH_BIT (device, filtering->left, plan->catalog->words)
        bits_assign(filtering->kept, device, grouping->group_of[device] == largest);
    return add_filter_step(filtering, CLAIM_FILTER_CONSTRAINT, grouping->attribute);
}

static bool explain_subrequest(struct filtering *filtering, const struct planned_request *request,
                               const struct subrequest *subrequest)
{
    const struct catalog *catalog = filtering->plan->catalog;
    struct claim_shortage *shortage = filtering->shortage;
    *shortage = (struct claim_shortage){subrequest->spec->name, subrequest->spec->class_name,
                                        subrequest->spec->count, catalog->count};
    memcpy(filtering->left, catalog->all, catalog->words * sizeof *filtering->left);
    if (!filter_by_selectors(filtering, subrequest) || !filter_by_state(filtering, request, subrequest))
        return false;
    FOR_EACH_CONSTRAINT (constraint, request->claim, subrequest->spec->constraints) {
        if (!filter_by_constraint(filtering, constraint->grouping))
            return false;
    }
    shortage->left = bits_count(filtering->left, catalog->words);
    return arena_keep_string(filtering->plan->arena, &shortage->request) &&
           arena_keep_string(filtering->plan->arena, &shortage->class_name);
}

berth_status claim_plan_shortages(struct claim_plan *plan, struct claim_shortage **shortages, size_t *count,
                                  berth_error *error)
{
    *shortages = NULL;
    *count = 0;
    if (!plan->fault.entry || plan->fault.problem != CLAIM_TOO_FEW_DEVICES)
        return BERTH_OK;
    const struct planned_request *unmet = find_unmet_request(plan);
    struct claim_device_view *views;
    size_t view_count;
    TRY(claim_store_list_devices(plan->store, plan->arena, &views, &view_count, error));
    struct filtering filtering = {plan, views, .left = plan->spare, .kept = plan->matched};
    for (size_t i = 0; i < unmet->subrequest_count; i++) {
        if (!(unmet->live >> i & 1))
            continue;
        filtering.shortage = ARENA_PUSH(plan->arena, *shortages, *count);
        if (!filtering.shortage || !explain_subrequest(&filtering, unmet, &unmet->subrequests[i]))
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}
