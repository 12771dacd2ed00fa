/* How a container divides its share of one resource among the bins that its set touches. It may have to leave
 * some of them to later containers. */
#include "policies/aligned/problem.h"

struct sharing {
    const struct problem *problem;
    struct resource *resource;
    size_t watched; /* the container whose share is wanted, or BERTH_WHOLE_POD */
    const int64_t *preferred;
    int64_t *take;
};

/* What the bins from `first` on hold that `set` touches. */
static int64_t within_reach(const struct problem *problem, const struct resource *resource, size_t first,
                            berth_numa_set set)
{
    size_t numa_count = (size_t)problem->numa_count;
    int64_t sum =
        first < numa_count ? berth_numa_sum(resource->left, set & ~berth_numa_first((int)first)) : 0;
    for (size_t bin = first > numa_count ? first : numa_count; bin < resource->bin_count; bin++)
        sum += bin_numa(problem, resource, bin) & set ? resource->left[bin] : 0;
    return sum;
}

static berth_numa_set later_sets(const struct problem *problem, const struct resource *resource,
                                 size_t container)
{
    berth_numa_set sets = 0;
    while (++container < problem->pod->container_count)
        sets |= resource->need[container] ? problem->sets[container] : 0;
    return sets;
}

/* Whether an init container follows a sidecar, from `container` on. One share of the sidecar must then suit
 * both it and the app containers, which flows cannot tell: they look at each moment by itself. */
static bool has_init_after_sidecar(const struct problem *problem, const struct resource *resource,
                                   size_t container)
{
    for (bool has_sidecar = false; container < problem->pod->container_count; container++) {
        if (!problem->sets[container] || !resource->need[container])
            continue;
        if (is_init(problem, container) && has_sidecar)
            return true;
        has_sidecar |= !is_init(problem, container);
    }
    return false;
}

static bool share_from(const struct sharing *sharing, size_t container);
static bool divide(const struct sharing *sharing, size_t container, size_t bin, int64_t rest);

static bool try_amount(const struct sharing *sharing, size_t container, size_t bin, int64_t rest,
                       int64_t amount, bool had_a_choice)
{
    const struct problem *problem = sharing->problem;
    struct taker remainder = {problem->sets[container], rest - amount, bin + 1};
    sharing->resource->left[bin] -= amount;
    bool shared = (!had_a_choice || !shortfall_from(problem, sharing->resource, container + 1, remainder)) &&
                  divide(sharing, container, bin + 1, rest - amount);
    sharing->resource->left[bin] += amount;
    if (shared && container == sharing->watched)
        sharing->take[bin] = amount;
    return shared;
}

static bool divide(const struct sharing *sharing, size_t container, size_t bin, int64_t rest)
{
    const struct problem *problem = sharing->problem;
    const struct resource *resource = sharing->resource;
    if (!rest)
        return share_from(sharing, container + 1);
    while (!(bin_numa(problem, resource, bin) & problem->sets[container]))
        bin++;
    int64_t unit = resource->demand->unit, most = least(rest, resource->left[bin]);
    int64_t fewest = greatest(0, rest - within_reach(problem, resource, bin + 1, problem->sets[container]));
    if (fewest == most)
        return try_amount(sharing, container, bin, rest, most, false);
    bool is_preferred = container == sharing->watched && sharing->preferred;
    /* Taking all of a bin that no later container can use is never worse. */
    if (!is_preferred && !(bin_numa(problem, resource, bin) & later_sets(problem, resource, container)))
        return try_amount(sharing, container, bin, rest, most, false);
    int64_t first = is_preferred ? greatest(fewest, least(sharing->preferred[bin], most)) : most;
    for (int64_t off = 0; first + off <= most || first - off >= fewest; off += unit) {
        /* Without a preferred share, a watched search retraces one that succeeded, and so needs no budget. */
        if (off && (sharing->watched == BERTH_WHOLE_POD || sharing->preferred) && !spend(problem, 1))
            return false;
        if (first + off <= most && try_amount(sharing, container, bin, rest, first + off, true))
            return true;
        if (off && first - off >= fewest && try_amount(sharing, container, bin, rest, first - off, true))
            return true;
    }
    return false;
}

static bool share_from(const struct sharing *sharing, size_t container)
{
    const struct problem *problem = sharing->problem;
    const struct resource *resource = sharing->resource;
    if (shortfall_from(problem, resource, container, (struct taker){0}))
        return false;
    if (container != sharing->watched && !has_init_after_sidecar(problem, resource, container))
        return true;
    while (is_init(problem, container) || !problem->sets[container] || !resource->need[container])
        container++;
    return divide(sharing, container, 0, resource->need[container]);
}

bool shares_suffice(const struct problem *problem, struct resource *resource)
{
    return share_from(&(struct sharing){problem, resource, BERTH_WHOLE_POD}, 0);
}

bool share_for(const struct problem *problem, struct resource *resource, size_t container,
               const int64_t *preferred, int64_t *take)
{
    return !problem->sets[container] ||
           share_from(&(struct sharing){problem, resource, container, preferred, take}, container);
}

bool is_contested(const struct problem *problem, const struct resource *resource, size_t container)
{
    berth_numa_set later = is_init(problem, container) ? 0 : later_sets(problem, resource, container);
    size_t usable = 0, shared = 0;
    for (size_t bin = 0; later && bin < resource->bin_count; bin++) {
        berth_numa_set numa = resource->left[bin] ? bin_numa(problem, resource, bin) : 0;
        usable += (numa & problem->sets[container]) != 0;
        shared += numa & problem->sets[container] && numa & later;
    }
    return usable > 1 && shared;
}
