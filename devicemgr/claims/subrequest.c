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
    uint64_t left = catalog->reached[word], pending = 0, failing = 0;
    for (size_t i = 0; i < subrequest_selector_count(subrequest); i++) {
        const struct verdicts *verdicts = subrequest->verdicts[i];
        pending |= left & ~verdicts->known[word];
        failing |= left & verdicts->failed[word];
        left &= verdicts->passed[word];
    }
    /* Another node's device is passed over only after the selectors have run on it. */
    left &= catalog->here[word];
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
    subrequest->misfits = catalog_misfits(plan->catalog, subrequest->spec, plan->arena);
    if (!memory || !subrequest->verdicts || !subrequest->misfits)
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

static uint64_t within_filter(const struct catalog *catalog, numa_set filter, size_t word)
{
    if (!(catalog->numa & ~filter))
        return ~UINT64_C(0);
    uint64_t within = catalog->unplaced[word];
    FOR_EACH_NUMA (numa, filter & catalog->numa)
        within |= catalog->on_numa[numa][word];
    return within;
}

void subrequest_open(const struct claim_plan *plan, struct subrequest *subrequest, numa_set filter)
{
    const struct catalog *catalog = plan->catalog;
    struct verdicts *misfits = subrequest->misfits;
    if (misfits->releases != catalog->releases)
        memset(misfits->failed, 0, catalog->words * sizeof *misfits->failed);
    misfits->releases = catalog->releases;
    for (size_t word = 0; word < catalog->words; word++) {
        uint64_t held = plan->owned[word] | (plan->ignores_holds ? 0 : catalog->held[word]);
        subrequest->open[word] = catalog->reached[word] & within_filter(catalog, filter, word) &
                                 ~(subrequest->spec->admin_access ? 0 : held);
        subrequest->fit[word] = subrequest->open[word] & ~catalog->barred[word] &
                                ~(plan->ignores_holds ? 0 : misfits->failed[word]);
    }
}

/* This and subrequest_count_pick are never inlined: the search recurses, and the amounts are large. */
__attribute__((noinline)) bool subrequest_can_take(const struct claim_plan *plan,
                                                   struct subrequest *subrequest, size_t index)
{
    if (!subrequest->spec->capacity.count && !bits_has(plan->catalog->special, index))
        return true;
    const struct catalog_device *device = &plan->catalog->devices[index];
    struct dra_quantity amounts[DRA_MAX_ATTRIBUTES];
    unsigned tiers = tiers_of(plan);
    bool is_possible =
        dra_tolerates(subrequest->spec, device->taints) && device_amounts(device, subrequest->spec, amounts);
    if (is_possible && capacity_suffices(device, amounts, tiers) && counters_suffice(device, tiers))
        return true;
    if (!is_possible || !capacity_suffices(device, amounts, tiers & BY_HOLDS) ||
        !counters_suffice(device, tiers & BY_HOLDS)) {
        bits_clear(subrequest->fit, index);
        bits_set(subrequest->misfits->failed, index);
    }
    return false;
}

bool subrequest_settle(struct claim_plan *plan, struct subrequest *subrequest)
{
    for (size_t word = 0; word < plan->catalog->words; word++) {
        /* Another request with these selectors may have evaluated them since. */
        if (subrequest->pending[word])
            combine_verdicts(plan->catalog, subrequest, word);
        uint64_t pending = subrequest->pending[word] & subrequest->open[word];
        FOR_EACH_BIT (bit, &pending, 1) {
            if (!subrequest_evaluate(plan, subrequest, word * 64 + bit))
                return false;
        }
        uint64_t unsure = subrequest->selected[word] & subrequest->fit[word] &
                          (subrequest->spec->capacity.count ? ~UINT64_C(0) : plan->catalog->special[word]);
        FOR_EACH_BIT (bit, &unsure, 1)
            subrequest_can_take(plan, subrequest, word * 64 + bit);
    }
    return true;
}

__attribute__((noinline)) void subrequest_count_pick(const struct claim_plan *plan,
                                                     const struct subrequest *subrequest, size_t index,
                                                     int change)
{
    struct catalog_device *device = &plan->catalog->devices[index];
    struct dra_quantity amounts[DRA_MAX_ATTRIBUTES];
    if (bits_has(plan->catalog->metered, index) && device_amounts(device, subrequest->spec, amounts))
        device_count_choice(device, amounts, tiers_of(plan), change);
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
