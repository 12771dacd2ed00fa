/* Which rule ruled out which devices for a request that cannot be met.
 * A function that returns bool gives false when out of memory, unless it asks a question. */
#include "devicemgr/claims/claim_plan.h"

/* Passes the node's devices through one rule after another. */
struct filtering {
    struct claim_plan *plan;
    const struct claim_device_view *views;
    struct claim_shortage *shortage;
    uint64_t *left;
    uint64_t *kept; /* the devices that the current rule passes */
};

static bool add_view(struct filtering *filtering, size_t device, struct claim_device_view **views,
                     size_t *count)
{
    struct claim_device_view *view = ARENA_PUSH(filtering->plan->arena, *views, *count);
    if (view)
        *view = filtering->views[device];
    return view;
}

/* Those in the way of a device without counters left are the held devices of its family. */
static bool list_occupants(struct filtering *filtering, struct claim_filter_step *filter_step)
{
    const struct catalog *catalog = filtering->plan->catalog;
    uint64_t *families = catalog_new_set(catalog, filtering->plan->arena);
    FOR_EACH_BIT (device, filtering->left, families ? catalog->words : 0) {
        if (!bits_has(filtering->kept, device))
            bits_set(families, (size_t)(catalog->devices[device].family - catalog->devices));
    }
    for (size_t device = 0; families && device < catalog->count; device++) {
        if (filtering->views[device].claim_name &&
            bits_has(families, (size_t)(catalog->devices[device].family - catalog->devices)) &&
            !add_view(filtering, device, &filter_step->occupants, &filter_step->occupant_count))
            return false;
    }
    return families;
}

/* Selectors and constraints are always listed; the other rules only when they rule something out. */
static bool add_filter_step(struct filtering *filtering, enum claim_filter_step_kind kind, const char *text)
{
    struct arena *arena = filtering->plan->arena;
    struct claim_filter_step filter_step = {kind, text};
    if (kind == CLAIM_FILTER_COUNTERS && !list_occupants(filtering, &filter_step))
        return false;
    FOR_EACH_BIT (device, filtering->left, filtering->plan->catalog->words) {
        if (bits_has(filtering->kept, device))
            continue;
        if (!add_view(filtering, device, &filter_step.devices, &filter_step.device_count))
            return false;
        bits_clear(filtering->left, device);
    }
    if (kind == CLAIM_FILTER_HELD || kind == CLAIM_FILTER_CAPACITY) {
        filter_step.occupants = filter_step.devices;
        filter_step.occupant_count = filter_step.device_count;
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

/* One step for each reason. */
static bool filter_by_bars(struct filtering *filtering)
{
    const struct catalog *catalog = filtering->plan->catalog;
    FOR_EACH_BIT (first, filtering->left, catalog->words) {
        const char *reason = catalog->devices[first].barred;
        if (!reason)
            continue;
        FOR_EACH_BIT (device, filtering->left, catalog->words)
            bits_assign(filtering->kept, device, catalog->devices[device].barred != reason);
        if (!add_filter_step(filtering, CLAIM_FILTER_BARRED, reason))
            return false;
    }
    return true;
}

static bool passes(const struct claim_plan *plan, const struct planned_request *request,
                   const struct dra_alternative *spec, size_t device, enum claim_filter_step_kind kind)
{
    const struct catalog_device *entry = &plan->catalog->devices[device];
    struct dra_quantity amounts[DRA_MAX_ATTRIBUTES];
    switch (kind) {
    case CLAIM_FILTER_TAINT:
        return dra_tolerates(spec, entry->taints);
    case CLAIM_FILTER_AMOUNT:
    case CLAIM_FILTER_CAPACITY:
        return device_amounts(entry, spec, amounts) &&
               capacity_suffices(entry, amounts, kind == CLAIM_FILTER_CAPACITY ? BY_HOLDS : 0);
    case CLAIM_FILTER_HELD:
        return spec->admin_access || !(entry->holders[HELD] || bits_has(plan->owned, device));
    case CLAIM_FILTER_COUNTERS:
        return counters_suffice(entry, BY_HOLDS);
    default:
        return passes_filter(entry->numa, request->filter);
    }
}

static bool filter_by_state(struct filtering *filtering, const struct planned_request *request,
                            const struct subrequest *subrequest)
{
    for (enum claim_filter_step_kind kind = CLAIM_FILTER_TAINT; kind <= CLAIM_FILTER_NUMA_FILTER; kind++) {
        FOR_EACH_BIT (device, filtering->left, filtering->plan->catalog->words)
            bits_assign(filtering->kept, device,
                        passes(filtering->plan, request, subrequest->spec, device, kind));
        if (!add_filter_step(filtering, kind, NULL))
            return false;
    }
    return true;
}

static bool filter_by_distinct(struct filtering *filtering, const struct grouping *grouping)
{
    uint32_t *counts = memset(filtering->plan->counts, 0, (grouping->group_count + 1) * sizeof *counts);
    FOR_EACH_BIT (device, filtering->left, filtering->plan->catalog->words)
        bits_assign(filtering->kept, device,
                    grouping->group_of[device] && !counts[grouping->group_of[device]]++);
    return add_filter_step(filtering, CLAIM_FILTER_DISTINCT, grouping->attribute);
}

/* Of the values of that group's list, the one that most devices have. plan->counts has them by group. */
static const struct cel_value *commonest_value(const struct claim_plan *plan, const struct grouping *grouping,
                                               uint32_t group)
{
    const struct cel_value *values, *best = NULL;
    uint32_t most = 0;
    for (size_t left = dra_attribute_values(grouping->values[group], &values); left; left--, values++) {
        uint32_t count = 0;
        for (uint32_t other = 1; other <= grouping->group_count; other++)
            count += group_has_value(grouping, other, values) ? plan->counts[other] : 0;
        best = count >= most ? values : best;
        most = MAX(most, count);
    }
    return best;
}

static bool filter_by_match(struct filtering *filtering, const struct grouping *grouping)
{
    struct claim_plan *plan = filtering->plan;
    count_groups(plan, grouping, filtering->left);
    uint32_t largest = 1;
    for (uint32_t group = 2; group <= grouping->group_count; group++)
        largest = plan->counts[group] > plan->counts[largest] ? group : largest;
    const struct cel_value *value = grouping->values ? commonest_value(plan, grouping, largest) : NULL;
    FOR_EACH_BIT (device, filtering->left, plan->catalog->words) {
        uint32_t group = grouping->group_of[device];
        bits_assign(filtering->kept, device,
                    value && group ? group_has_value(grouping, group, value) : group == largest);
    }
    return add_filter_step(filtering, CLAIM_FILTER_CONSTRAINT, grouping->attribute);
}

static bool explain_subrequest(struct filtering *filtering, const struct planned_request *request,
                               const struct subrequest *subrequest)
{
    const struct catalog *catalog = filtering->plan->catalog;
    struct claim_shortage *shortage = filtering->shortage;
    *shortage = (struct claim_shortage){subrequest->spec->name, subrequest->spec->class_name,
                                        subrequest->spec->count, bits_count(catalog->here, catalog->words)};
    memcpy(filtering->left, catalog->here, catalog->words * sizeof *filtering->left);
    if (!filter_by_selectors(filtering, subrequest) || !filter_by_bars(filtering) ||
        !filter_by_state(filtering, request, subrequest))
        return false;
    FOR_EACH_CONSTRAINT (constraint, request->claim, subrequest->spec->constraints) {
        if (!(constraint->distinct ? filter_by_distinct : filter_by_match)(filtering, constraint->grouping))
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
    const struct planned_request *unmet = claim_plan_unmet_request(plan);
    const struct claim_device_view *views = store_describe_devices(plan->store, plan->arena);
    if (!views || plan->out_of_memory)
        return FAIL_MEMORY(error);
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
