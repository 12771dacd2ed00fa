/* Whether one resource suffices for all containers: each container takes from the bins that its set touches.
 * A container with several bins may have to leave some of them to later ones, so its ways to divide its share
 * are searched. */
#include "policies/aligned/problem.h"

struct sharing {
    const struct problem *problem;
    struct resource *resource;
    size_t watched; /* the container whose share is wanted, or BERTH_WHOLE_POD */
    const int64_t *preferred;
    int64_t *take;
};

/* What the bins from `first` on hold that `set` touches and `avoided` does not. */
static int64_t within_reach(const struct problem *problem, const struct resource *resource, size_t first,
                            berth_numa_set set, berth_numa_set avoided)
{
    size_t numa_count = (size_t)problem->numa_count;
    int64_t sum = first < numa_count
                      ? berth_numa_sum(resource->left, set & ~avoided & ~berth_numa_first((int)first))
                      : 0;
    for (size_t bin = first > numa_count ? first : numa_count; bin < resource->bin_count; bin++)
        sum += bin_numa(problem, resource, bin) & set && !(bin_numa(problem, resource, bin) & avoided)
                   ? resource->left[bin]
                   : 0;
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

/* Whether each later container, and those that run together, still have enough when `container` has yet to
 * take `rest` from its bins from `first` on. */
static bool leaves_enough(const struct sharing *sharing, size_t container, size_t first, int64_t rest)
{
    const struct problem *problem = sharing->problem;
    const struct resource *resource = sharing->resource;
    berth_numa_set own = problem->sets[container];
    for (size_t later = container + 1; later < problem->pod->container_count; later++) {
        berth_numa_set set = resource->need[later] ? problem->sets[later] : 0;
        if (!set)
            continue;
        int64_t wanted =
            resource->need[later] + greatest(0, rest - within_reach(problem, resource, first, own, set));
        for (size_t between = container + 1; between < later; between++)
            if (problem->sets[between] && !(problem->sets[between] & ~set) && !is_init(problem, between))
                wanted += resource->need[between];
        if (wanted > within_reach(problem, resource, 0, set, 0))
            return false;
    }
    return true;
}

static bool share_from(const struct sharing *sharing, size_t container);
static bool divide(const struct sharing *sharing, size_t container, size_t bin, int64_t rest);

static bool try_amount(const struct sharing *sharing, size_t container, size_t bin, int64_t rest,
                       int64_t amount, bool had_a_choice)
{
    sharing->resource->left[bin] -= amount;
    bool shared = (!had_a_choice || leaves_enough(sharing, container, bin + 1, rest - amount)) &&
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
    int64_t fewest =
        greatest(0, rest - within_reach(problem, resource, bin + 1, problem->sets[container], 0));
    if (fewest == most)
        return try_amount(sharing, container, bin, rest, most, false);
    bool is_preferred = container == sharing->watched && sharing->preferred;
    /* Taking all of a bin that no later container can use is never worse. */
    if (!is_preferred && !(bin_numa(problem, resource, bin) & later_sets(problem, resource, container)))
        return try_amount(sharing, container, bin, rest, most, false);
    int64_t first = is_preferred ? greatest(fewest, least(sharing->preferred[bin], most)) : most;
    for (int64_t off = 0; first + off <= most || first - off >= fewest; off += unit) {
        /* Without a preferred share, a watched search retraces one that succeeded, and so needs no budget. */
        if (off && (sharing->watched == BERTH_WHOLE_POD || sharing->preferred) &&
            !problem->planner->spend(problem->plan, 1))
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
    for (; container < problem->pod->container_count; container++) {
        int64_t need = problem->sets[container] ? sharing->resource->need[container] : 0;
        if (!need)
            continue;
        if (need > within_reach(problem, sharing->resource, 0, problem->sets[container], 0))
            return false;
        if (!is_init(problem, container))
            return divide(sharing, container, 0, need);
    }
    return true;
}

bool shares_suffice(const struct problem *problem, struct resource *resource)
{
    return share_from(&(struct sharing){problem, resource, BERTH_WHOLE_POD}, 0);
}

bool share_for(const struct problem *problem, struct resource *resource, size_t container,
               const int64_t *preferred, int64_t *take)
{
    return share_from(&(struct sharing){problem, resource, container, preferred, take}, container);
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
