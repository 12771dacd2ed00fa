/* Which devices one way of meeting a request can have. */
#include "devicemgr/claims/claim_plan.h"

size_t subrequest_selector_count(const struct subrequest *subrequest)
{
    return subrequest->device_class->selectors.count + subrequest->spec->selectors.count;
}

const struct cel_program *subrequest_selector(const struct subrequest *subrequest, size_t index)
{
    struct dra_selectors of_class = subrequest->device_class->selectors;
    return index < of_class.count ? of_class.items[index]
                                  : subrequest->spec->selectors.items[index - of_class.count];
}

/* A selector's verdict counts only for the devices that the earlier selectors pass. */
static void combine_verdicts(const struct catalog *catalog, struct subrequest *subrequest, size_t word)
{
    uint64_t left = catalog->all[word], pending = 0, failing = 0;
    for (size_t i = 0; i < subrequest_selector_count(subrequest); i++) {
        const struct verdicts *verdicts = subrequest->verdicts[i];
        pending |= left & ~verdicts->known[word];
        failing |= left & verdicts->failed[word];
        left &= verdicts->passed[word];
    }
    subrequest->pending[word] = pending;
    subrequest->failing[word] = failing | (left & catalog->unsupported[word]);
    subrequest->selected[word] = left & ~catalog->unsupported[word];
}

bool subrequest_init(struct claim_plan *plan, struct subrequest *subrequest)
{
    size_t words = plan->catalog->words;
    uint64_t **sets[] = {&subrequest->selected, &subrequest->failing, &subrequest->pending, &subrequest->open,
                         &subrequest->fit};
    uint64_t *memory = ARENA_NEW(plan->arena, uint64_t, COUNT_OF(sets) * words);
    subrequest->verdicts = ARENA_NEW(plan->arena, struct verdicts *, subrequest_selector_count(subrequest));
    if (!memory || !subrequest->verdicts)
        return false;
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        *sets[i] = memory + i * words;
    for (size_t i = 0; i < subrequest_selector_count(subrequest); i++) {
        if (!(subrequest->verdicts[i] =
                  catalog_verdicts(plan->catalog, subrequest_selector(subrequest, i), plan->arena)))
            return false;
    }
    for (size_t word = 0; word < words; word++)
        combine_verdicts(plan->catalog, subrequest, word);
    subrequest->count = subrequest->spec->count;
    return true;
}

bool subrequest_evaluate(struct claim_plan *plan, struct subrequest *subrequest, size_t device)
{
    enum cel_verdict verdict = CEL_TRUE;
    for (size_t i = 0; verdict == CEL_TRUE && i < subrequest_selector_count(subrequest); i++)
        verdict = catalog_select(plan->catalog, subrequest_selector(subrequest, i), subrequest->verdicts[i],
                                 device);
    combine_verdicts(plan->catalog, subrequest, device / 64);
    plan->out_of_memory |= verdict == CEL_OUT_OF_MEMORY;
    return verdict != CEL_OUT_OF_MEMORY;
}

bool subrequest_evaluate_all(struct claim_plan *plan, struct subrequest *subrequest, const uint64_t *devices)
{
    FOR_EACH_BIT (device, subrequest->pending, plan->catalog->words) {
        if (bits_has(devices, device) && !subrequest_evaluate(plan, subrequest, device))
            return false;
    }
    return true;
}

static uint64_t within_filter(const struct catalog *catalog, numa_set filter, size_t word)
{
    if (!(catalog->numa & ~filter))
        return catalog->all[word];
    uint64_t within = catalog->unplaced[word];
    FOR_EACH_NUMA (numa, filter & catalog->numa)
        within |= catalog->on_numa[numa][word];
    return within;
}

void subrequest_open(const struct claim_plan *plan, struct subrequest *subrequest, numa_set filter)
{
    const struct catalog *catalog = plan->catalog;
    for (size_t word = 0; word < catalog->words; word++) {
        uint64_t held = plan->owned[word] | (plan->ignores_holds ? 0 : catalog->held[word]);
        subrequest->open[word] =
            within_filter(catalog, filter, word) & ~(subrequest->spec->admin_access ? 0 : held);
        subrequest->fit[word] = subrequest->open[word] & ~catalog->invalid[word];
    }
    FOR_EACH_BIT (device, catalog->tainted, catalog->words) {
        if (!dra_tolerates(subrequest->spec, catalog->devices[device].device))
            bits_clear(subrequest->fit, device);
    }
}

uint64_t subrequest_stops(const struct claim_plan *plan, const struct planned_request *request,
                          const struct subrequest *subrequest, size_t word)
{
    if (plan->filtered)
        return 0;
    return (subrequest->failing[word] & subrequest->open[word] &
            ~taken_for(plan, request, subrequest)[word]) |
           plan->catalog->invalid[word];
}

void constraint_bind(const struct claim_plan *plan, struct constraint *constraint, uint32_t group)
{
    const struct grouping *grouping = constraint->grouping;
    constraint->group = group;
    memset(constraint->members, 0, plan->catalog->words * sizeof(uint64_t));
    for (uint32_t i = grouping->ends[group - 1]; i < grouping->ends[group]; i++)
        bits_set(constraint->members, grouping->members[i]);
}

void count_groups(struct claim_plan *plan, const struct grouping *grouping, const uint64_t *devices)
{
    memset(plan->counts, 0, (grouping->group_count + 1) * sizeof *plan->counts);
    for (size_t word = 0; word < plan->catalog->words; word++) {
        for (uint64_t left = devices[word]; left; left &= left - 1)
            plan->counts[grouping->group_of[word * 64 + (size_t)__builtin_ctzll(left)]]++;
    }
}
