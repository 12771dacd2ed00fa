/* Orders the candidates, merges those with equal results, and picks the best for a stock kubelet. */
#include <string.h>

#include "tools/berth/compare/comparison.h"

const char *const fate_names[] = {
    [FATE_REJECTED] = "rejected", [FATE_MISALIGNED] = "misaligned", [FATE_ALIGNED] = "aligned"};

size_t count_runs(const struct comparison *comparison)
{
    return (size_t)comparison->shuffles + 1;
}

double in_units(enum measure measure, int64_t figure)
{
    return (double)figure / (measure == STRANDED_CPUS ? 1000 : 1);
}

double mean_of(const struct comparison *comparison, const struct candidate *candidate, enum measure measure)
{
    return in_units(measure, candidate->spreads[measure].sum) / (double)count_runs(comparison);
}

bool stops_kubelet(const struct candidate *candidate)
{
    return candidate->warnings[BERTH_NOTE_KUBELET_STALLS] || candidate->warnings[BERTH_NOTE_KUBELET_HANGS];
}

bool fates_differ(const struct comparison *comparison, size_t pod_index)
{
    for (size_t i = 1; i < comparison->ranked_count; i++)
        if (comparison->ranked[i]->fates[pod_index] != comparison->ranked[0]->fates[pod_index])
            return true;
    return false;
}

static bool is_better(const struct candidate *one, const struct candidate *other, enum measure rank_by)
{
    const enum measure order[] = {rank_by, rank_by == ALIGNED ? ADMITTED : ALIGNED, STRANDED_DEVICES,
                                  STRANDED_CPUS};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        int64_t lead = one->spreads[order[i]].sum - other->spreads[order[i]].sum;
        if (lead)
            return (lead > 0) == (order[i] == ADMITTED || order[i] == ALIGNED);
    }
    return !one->needs_berth && other->needs_berth;
}

static const struct candidate *find_same(const struct comparison *comparison,
                                         const struct candidate *candidate)
{
    for (const struct candidate *earlier = comparison->candidates; earlier != candidate; earlier++)
        if (candidate->family && earlier->fingerprint == candidate->fingerprint &&
            stops_kubelet(earlier) == stops_kubelet(candidate) &&
            strcmp(earlier->family, candidate->family) == 0)
            return earlier;
    return NULL;
}

/* Equals keep their order, so the simpler stays ahead. */
static void insert_ranked(struct comparison *comparison, struct candidate *candidate)
{
    size_t place = comparison->ranked_count++;
    for (; place && is_better(candidate, comparison->ranked[place - 1], comparison->rank_by); place--)
        comparison->ranked[place] = comparison->ranked[place - 1];
    comparison->ranked[place] = candidate;
}

berth_status rank_candidates(struct comparison *comparison, berth_error *error)
{
    comparison->ranked = ARENA_NEW(&comparison->arena, struct candidate *, comparison->candidate_count);
    if (!comparison->ranked)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < comparison->candidate_count; i++) {
        struct candidate *candidate = &comparison->candidates[i];
        candidate->same_as = find_same(comparison, candidate);
        if (!candidate->same_as)
            insert_ranked(comparison, candidate);
    }
    for (size_t i = 0; i < comparison->ranked_count; i++) {
        struct candidate *candidate = comparison->ranked[i];
        const struct candidate *best = comparison->best_stock;
        candidate->rank = i + 1;
        if (!candidate->needs_berth && (!best || (stops_kubelet(best) && !stops_kubelet(candidate))))
            comparison->best_stock = candidate;
    }
    if (!comparison->best_stock)
        return BERTH_OK;
    static const char without_own_keys[] = "{ephemeralStorageCapacity: null, searchStepBudget: null, "
                                           "pluginTimeouts: null, skipUnusedClaims: null, "
                                           "claimTopologyAttributes: null}";
    CLEANUP(berth_config_freep) berth_config *stock = NULL;
    TRY(berth_config_amend(comparison->best_stock->config, without_own_keys, &stock, error));
    return berth_config_write(stock, false, &comparison->best_stock_yaml, error);
}
