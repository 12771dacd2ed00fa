/* Which devices a container gets: those closest to each other in the PCI tree. A cluster is grown from each
 * of a few seeds, nearest device first, and the one with the least sum of distances wins, and swaps improve
 * it. */
#include <string.h>

#include "policies/aligned/problem.h"

enum {
    MAX_SEEDS = 16,
    MAX_CLUSTER = 64, /* more devices than this fill whole switches anyway */
    FARTHEST = 5,     /* of device_distance */
    PER_NUMA_DISTANCE = 8,
};

struct candidate {
    const berth_plan_device *device;
    size_t candidate_devices;
    size_t bin;
    int remoteness; /* of an exempt device outside the set */
    int pull;       /* what adding it to the cluster costs */
    bool chosen, best;
};

/* The candidates of one resource. */
struct candidate_devices {
    const struct resource *resource;
    const int64_t *quota;
    const berth_plan_device *const *devices;
    size_t count;
    int64_t need;
    int64_t lacking;
    int64_t *used; /* by bin, where there is a quota */
};

struct picker {
    const struct problem *problem;
    struct candidate_devices *pools;
    size_t pool_count;
    struct candidate *candidates;
    size_t count;
    bool by_distance;
};

static int64_t wanted_devices(const struct resource *resource, size_t container)
{
    return resource->demand->kind == BERTH_DEMAND_DEVICES ? resource->need[container] : 0;
}

static bool knows_pci(const struct problem *problem, const struct resource *resource)
{
    return problem->planner->knows_pci(problem->plan, resource->demand->resource);
}

static bool has_cluster(const struct problem *problem, size_t container)
{
    int64_t count = 0;
    for (const struct resource *resource = problem->resources;
         resource < problem->resources + problem->resource_count; resource++)
        count += wanted_devices(resource, container) && knows_pci(problem, resource)
                     ? least(resource->need[container], MAX_CLUSTER + 1)
                     : 0;
    return count > 1 && count <= MAX_CLUSTER;
}

bool closeness_matters(const struct problem *problem, size_t container)
{
    for (const struct resource *resource = problem->resources;
         resource < problem->resources + problem->resource_count; resource++)
        if (resource->exempt && wanted_devices(resource, container))
            return true;
    return has_cluster(problem, container);
}

static size_t bin_of(const struct problem *problem, const struct resource *resource, berth_numa_set numa)
{
    size_t bin = 0;
    while (bin + 1 < resource->bin_count && bin_numa(problem, resource, bin) != numa)
        bin++;
    return bin;
}

static bool list_candidates(struct picker *picker, berth_numa_set set)
{
    const struct problem *problem = picker->problem;
    struct candidate *candidate = picker->candidates = PROBLEM_NEW(problem, struct candidate, picker->count);
    for (size_t i = 0; candidate && i < picker->pool_count; i++) {
        const struct candidate_devices *candidate_devices = &picker->pools[i];
        for (size_t at = 0; at < candidate_devices->count; at++, candidate++) {
            const berth_plan_device *device = candidate_devices->devices[at];
            *candidate = (struct candidate){
                device, i,
                candidate_devices->quota ? bin_of(problem, candidate_devices->resource, device->numa) : 0};
            if (candidate_devices->resource->exempt)
                candidate->remoteness =
                    PER_NUMA_DISTANCE *
                    (device->numa ? distance_between(problem, set, device->numa) : UINT8_MAX);
        }
    }
    return candidate;
}

static bool can_join(const struct picker *picker, const struct candidate *candidate)
{
    const struct candidate_devices *candidate_devices = &picker->pools[candidate->candidate_devices];
    return !candidate->chosen && candidate_devices->lacking &&
           (!candidate_devices->quota ||
            candidate_devices->used[candidate->bin] < candidate_devices->quota[candidate->bin]);
}

static struct candidate *nearest(const struct picker *picker)
{
    struct candidate *best = NULL;
    for (struct candidate *candidate = picker->candidates; candidate < picker->candidates + picker->count;
         candidate++)
        if (can_join(picker, candidate) && (!best || 2 * candidate->pull - candidate->device->reusable <
                                                         2 * best->pull - best->device->reusable))
            best = candidate;
    return best;
}

static void join(struct picker *picker, struct candidate *joining)
{
    struct candidate_devices *candidate_devices = &picker->pools[joining->candidate_devices];
    joining->chosen = true;
    candidate_devices->lacking--;
    if (candidate_devices->quota)
        candidate_devices->used[joining->bin]++;
    for (struct candidate *other = picker->candidates;
         picker->by_distance && other < picker->candidates + picker->count; other++)
        if (can_join(picker, other))
            other->pull += picker->problem->planner->device_distance(joining->device, other->device);
}

static void start_afresh(struct picker *picker)
{
    for (struct candidate_devices *candidate_devices = picker->pools;
         candidate_devices < picker->pools + picker->pool_count; candidate_devices++) {
        candidate_devices->lacking = candidate_devices->need;
        if (candidate_devices->quota)
            memset(candidate_devices->used, 0,
                   candidate_devices->resource->bin_count * sizeof *candidate_devices->used);
    }
    for (struct candidate *candidate = picker->candidates; candidate < picker->candidates + picker->count;
         candidate++) {
        candidate->chosen = false;
        candidate->pull = candidate->remoteness;
    }
}

/* Grows a cluster from `seed`, or else from the best first device, and keeps it if it costs less than `best`.
 */
static int grow(struct picker *picker, struct candidate *seed, int best)
{
    start_afresh(picker);
    if (seed && !can_join(picker, seed))
        return best;
    int cost = 0;
    for (struct candidate *next = seed ? seed : nearest(picker); next && cost < best;
         next = nearest(picker)) {
        cost += next->pull;
        join(picker, next);
    }
    for (size_t i = 0; cost < best && i < picker->count; i++)
        picker->candidates[i].best = picker->candidates[i].chosen;
    return cost < best ? cost : best;
}

static int distance(const struct picker *picker, const struct candidate *a, const struct candidate *b)
{
    return a == b ? 0 : picker->problem->planner->device_distance(a->device, b->device);
}

/* Puts a device into the best cluster, or takes it out. */
static void set_best(struct picker *picker, struct candidate *moved, bool best)
{
    moved->best = best;
    for (struct candidate *other = picker->candidates; other < picker->candidates + picker->count; other++)
        other->pull += (best ? 1 : -1) * distance(picker, moved, other);
}

/* Makes one swap that lowers the best cluster's cost. Returns by how much, or 0 if there is none. */
static int swap_for_better(struct picker *picker)
{
    struct candidate *end = picker->candidates + picker->count;
    for (struct candidate *out = picker->candidates; out < end; out++) {
        for (struct candidate *in = picker->candidates; out->best && in < end; in++) {
            if (in->best || in->candidate_devices != out->candidate_devices || in->bin != out->bin ||
                in->pull >= out->pull + FARTHEST)
                continue;
            int saved = out->pull - (in->pull - distance(picker, in, out));
            if (saved <= 0)
                continue;
            set_best(picker, out, false);
            set_best(picker, in, true);
            return saved;
        }
    }
    return 0;
}

/* Growing cannot see that the last two devices would do better as a pair. */
static int polish(struct picker *picker, int cost)
{
    start_afresh(picker);
    for (size_t i = 0; i < picker->count; i++)
        if (picker->candidates[i].best)
            set_best(picker, &picker->candidates[i], true);
    for (int saved; (saved = swap_for_better(picker));)
        cost -= saved;
    return cost;
}

/* The seeds are spread over the resource with the fewest candidates. */
static int best_cluster(struct picker *picker)
{
    int cost = grow(picker, NULL, INT32_MAX);
    size_t first = 0, count = SIZE_MAX;
    for (size_t i = 0, start = 0; picker->by_distance && i < picker->pool_count;
         start += picker->pools[i++].count) {
        first = picker->pools[i].count < count ? start : first;
        count = picker->pools[i].count < count ? picker->pools[i].count : count;
    }
    for (size_t i = 0; picker->by_distance && i < count && i < MAX_SEEDS; i++)
        cost =
            grow(picker, &picker->candidates[first + (count > MAX_SEEDS ? i * count / MAX_SEEDS : i)], cost);
    return picker->by_distance ? polish(picker, cost) : cost;
}

static berth_device_choice *add_choice(const struct problem *problem, const struct resource *resource,
                                       struct picks *picks)
{
    berth_device_choice *choice = PROBLEM_NEW(problem, berth_device_choice, 1);
    if (choice)
        *choice = (berth_device_choice){
            .size = sizeof *choice, .resource = resource->demand->resource, .anywhere = resource->exempt};
    picks->choices[picks->count++] = choice;
    return choice;
}

static bool name_the_best(const struct picker *picker, struct picks *picks)
{
    const struct candidate *candidate = picker->candidates;
    for (const struct candidate_devices *candidate_devices = picker->pools;
         candidate_devices < picker->pools + picker->pool_count; candidate_devices++) {
        berth_device_choice *choice = add_choice(picker->problem, candidate_devices->resource, picks);
        size_t *indexes = PROBLEM_NEW(picker->problem, size_t, (size_t)candidate_devices->need);
        if (!choice || !indexes)
            return false;
        choice->indexes = indexes;
        for (size_t at = 0; at < candidate_devices->count; at++, candidate++)
            if (candidate->best)
                indexes[choice->index_count++] = candidate->device->index;
    }
    return true;
}

/* False when there are too few, which is for the device manager to say. */
static bool add_pool(struct picker *picker, const struct resource *resource, int64_t need, berth_numa_set set,
                     const int64_t *quota)
{
    const struct problem *problem = picker->problem;
    struct candidate_devices candidate_devices = {
        resource, quota, .need = need,
        .used = quota ? PROBLEM_NEW(problem, int64_t, resource->bin_count) : NULL};
    candidate_devices.devices = problem->planner->devices(
        problem->plan, resource->demand->resource, resource->exempt ? 0 : set, &candidate_devices.count);
    if ((int64_t)candidate_devices.count < need || (quota && !candidate_devices.used))
        return false;
    picker->pools[picker->pool_count++] = candidate_devices;
    picker->count += candidate_devices.count;
    return true;
}

static int remoteness_of(const struct problem *problem, const struct resource *resource, berth_numa_set set)
{
    berth_numa_set stocked = 0;
    BERTH_FOR_EACH_NUMA (numa, problem->all)
        stocked |= resource->demand->free[numa] ? berth_numa_only(numa) : 0;
    return PER_NUMA_DISTANCE * distance_between(problem, set, stocked);
}

bool closest_devices(const struct problem *problem, size_t container, berth_numa_set set,
                     int64_t *const *quotas, struct picks *picks)
{
    struct picker picker = {problem, PROBLEM_NEW(problem, struct candidate_devices, problem->resource_count),
                            .by_distance = has_cluster(problem, container)};
    *picks = (struct picks){PROBLEM_NEW(problem, const berth_device_choice *, problem->resource_count)};
    if (!picker.pools || !picks->choices)
        return false;
    for (size_t i = 0; i < problem->resource_count; i++) {
        const struct resource *resource = &problem->resources[i];
        const int64_t *quota = quotas ? quotas[i] : NULL;
        int64_t need = wanted_devices(resource, container);
        if (!need || ((quota || (picker.by_distance && knows_pci(problem, resource))) &&
                      add_pool(&picker, resource, need, set, quota)))
            continue;
        /* The device manager chooses these, and so asks the plugin for its preference. */
        if (!add_choice(problem, resource, picks))
            return false;
        picks->cost += resource->exempt ? remoteness_of(problem, resource, set) : 0;
    }
    if (!picker.pool_count)
        return true;
    if (!list_candidates(&picker, set))
        return false;
    picks->cost += best_cluster(&picker);
    return name_the_best(&picker, picks);
}
