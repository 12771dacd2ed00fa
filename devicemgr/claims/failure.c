/* Why a plan failed: the request to blame, and which rule ruled out which devices.
 * A function that returns bool gives false when out of memory. */
#include "devicemgr/claims/claim_plan.h"

enum {
    BLAMING_STEPS = 20000
};

/* Passes the node's devices through one rule after another. */
struct sifting {
    struct claim_plan *plan;
    const struct claim_device_view *views;
    struct claim_shortage *shortage;
    uint64_t *left;
    uint64_t *kept; /* by the rule at hand */
};

/* The first that cannot be met alone, or else the first that cannot be met with those before it. */
static const struct planned_request *find_culprit(struct claim_plan *plan)
{
    size_t count = plan->request_count;
    plan->steps = BLAMING_STEPS;
    for (size_t i = 0; i < count && count > 1; i++) {
        if (!is_feasible(plan, i, i + 1))
            return &plan->requests[i];
    }
    /* From the end, since a dead end shows sooner than a way through. */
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
        const struct planned_request *culprit = find_culprit(plan);
        const struct dra_alternative *spec = culprit->subrequests[__builtin_ctz(culprit->live)].spec;
        *failure = (struct claim_failure){fault->problem, culprit->claim->entry, culprit->name,
                                          spec->class_name, .wanted = spec->count};
    }
    bool copied = arena_keep_string(plan->arena, &failure->claim) &&
                  arena_keep_string(plan->arena, &failure->request) &&
                  arena_keep_string(plan->arena, &failure->subject) &&
                  word_detail(plan, fault, &failure->detail);
    return copied ? BERTH_OK : FAIL_MEMORY(error);
}

/* Selectors and constraints are always listed; the other rules only when they rule something out. */
static bool sift(struct sifting *sifting, enum claim_filter_step_kind kind, const char *text)
{
    struct arena *arena = sifting->plan->arena;
    struct claim_filter_step filter_step = {kind, text};
    FOR_EACH_BIT (device, sifting->left, sifting->plan->catalog->words) {
        if (bits_has(sifting->kept, device))
            continue;
        struct claim_device_view *view = ARENA_PUSH(arena, filter_step.devices, filter_step.device_count);
        if (!view)
            return false;
        *view = sifting->views[device];
        bits_clear(sifting->left, device);
    }
    if (!text && !filter_step.device_count)
        return true;
    struct claim_filter_step *slot =
        ARENA_PUSH(arena, sifting->shortage->filter_steps, sifting->shortage->filter_step_count);
    if (!slot || !arena_keep_string(arena, &filter_step.text))
        return false;
    *slot = filter_step;
    return true;
}

static void mark_kept(struct sifting *sifting, size_t device, bool kept)
{
    (kept ? bits_set : bits_clear)(sifting->kept, device);
}

static bool sift_by_selectors(struct sifting *sifting, const struct subrequest *subrequest)
{
    struct catalog *catalog = sifting->plan->catalog;
    for (size_t i = 0; i < subrequest_selector_count(subrequest); i++) {
        const struct cel_program *selector = subrequest_selector(subrequest, i);
        FOR_EACH_BIT (device, sifting->left, catalog->words) {
            enum cel_verdict verdict = catalog_select(catalog, selector, subrequest->verdicts[i], device);
            if (verdict == CEL_OUT_OF_MEMORY)
                return false;
            mark_kept(sifting, device, verdict == CEL_TRUE);
        }
        bool of_class = i < subrequest->device_class->selectors.count;
        if (!sift(sifting, of_class ? CLAIM_FILTER_CLASS_SELECTOR : CLAIM_FILTER_SELECTOR, selector->source))
            return false;
    }
    return true;
}

static bool sift_by_state(struct sifting *sifting, const struct planned_request *request,
                          const struct subrequest *subrequest)
{
    const struct catalog *catalog = sifting->plan->catalog;
    for (enum claim_filter_step_kind kind = CLAIM_FILTER_TAINT; kind <= CLAIM_FILTER_NUMA_FILTER; kind++) {
        FOR_EACH_BIT (device, sifting->left, catalog->words) {
            const struct catalog_device *entry = &catalog->devices[device];
            bool held = entry->holders || bits_has(sifting->plan->owned, device);
            mark_kept(sifting, device,
                      kind == CLAIM_FILTER_TAINT  ? dra_tolerates(subrequest->spec, entry->device)
                      : kind == CLAIM_FILTER_HELD ? !held || subrequest->spec->admin_access
                                                  : passes_filter(entry->numa, request->filter));
        }
        if (!sift(sifting, kind, NULL))
            return false;
    }
    return true;
}

static bool sift_by_constraint(struct sifting *sifting, const struct grouping *grouping)
{
    struct claim_plan *plan = sifting->plan;
    count_groups(plan, grouping, sifting->left);
    uint32_t largest = 1;
    for (uint32_t group = 2; group <= grouping->group_count; group++)
        largest = plan->counts[group] > plan->counts[largest] ? group : largest;
    FOR_EACH_BIT (device, sifting->left, plan->catalog->words)
        mark_kept(sifting, device, grouping->group_of[device] == largest);
    return sift(sifting, CLAIM_FILTER_CONSTRAINT, grouping->attribute);
}

static bool explain_subrequest(struct sifting *sifting, const struct planned_request *request,
                               const struct subrequest *subrequest)
{
    const struct catalog *catalog = sifting->plan->catalog;
    struct claim_shortage *shortage = sifting->shortage;
    *shortage = (struct claim_shortage){subrequest->spec->name, subrequest->spec->class_name,
                                        subrequest->spec->count, catalog->count};
    memcpy(sifting->left, catalog->all, catalog->words * sizeof *sifting->left);
    if (!sift_by_selectors(sifting, subrequest) || !sift_by_state(sifting, request, subrequest))
        return false;
    FOR_EACH_CONSTRAINT (constraint, request->claim, subrequest->spec->constraints) {
        if (!sift_by_constraint(sifting, constraint->grouping))
            return false;
    }
    shortage->left = bits_count(sifting->left, catalog->words);
    return arena_keep_string(sifting->plan->arena, &shortage->request) &&
           arena_keep_string(sifting->plan->arena, &shortage->class_name);
}

berth_status claim_plan_shortages(struct claim_plan *plan, struct claim_shortage **shortages, size_t *count,
                                  berth_error *error)
{
    *shortages = NULL;
    *count = 0;
    if (!plan->fault.entry || plan->fault.problem != CLAIM_TOO_FEW_DEVICES)
        return BERTH_OK;
    const struct planned_request *culprit = find_culprit(plan);
    struct claim_device_view *views;
    size_t view_count;
    TRY(claim_store_list_devices(plan->store, plan->arena, &views, &view_count, error));
    struct sifting sifting = {plan, views, .left = plan->spare, .kept = plan->matched};
    for (size_t i = 0; i < culprit->subrequest_count; i++) {
        if (!(culprit->live >> i & 1))
            continue;
        sifting.shortage = ARENA_PUSH(plan->arena, *shortages, *count);
        if (!sifting.shortage || !explain_subrequest(&sifting, culprit, &culprit->subrequests[i]))
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}
