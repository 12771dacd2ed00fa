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
    size_t group;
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

struct cluster {
    const struct problem *problem;
    struct candidate_devices *groups;
    size_t group_count;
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
    for (EACH(resource, problem->resources, problem->resource_count))
        count += wanted_devices(resource, container) && knows_pci(problem, resource)
                     ? least(resource->need[container], MAX_CLUSTER + 1)
                     : 0;
    return count > 1 && count <= MAX_CLUSTER;
}

bool closeness_matters(const struct problem *problem, size_t container)
{
    for (EACH(resource, problem->resources, problem->resource_count))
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

static bool list_candidates(struct cluster *cluster, berth_numa_set set)
{
    const struct problem *problem = cluster->problem;
    struct candidate *candidate = cluster->candidates =
        PROBLEM_NEW(problem, struct candidate, cluster->count);
    for (size_t i = 0; candidate && i < cluster->group_count; i++) {
        const struct candidate_devices *group = &cluster->groups[i];
        for (size_t at = 0; at < group->count; at++, candidate++) {
            const berth_plan_device *device = group->devices[at];
            *candidate = (struct candidate){
                device, i, group->quota ? bin_of(problem, group->resource, device->numa) : 0};
            if (group->resource->exempt)
                candidate->remoteness =
                    PER_NUMA_DISTANCE *
                    (device->numa ? distance_between(problem, set, device->numa) : UINT8_MAX);
        }
    }
    return candidate;
}

static bool can_join(const struct cluster *cluster, const struct candidate *candidate)
{
    const struct candidate_devices *group = &cluster->groups[candidate->group];
    return !candidate->chosen && group->lacking &&
           (!group->quota || group->used[candidate->bin] < group->quota[candidate->bin]);
}

static struct candidate *nearest(const struct cluster *cluster)
{
    struct candidate *best = NULL;
    for (EACH(candidate, cluster->candidates, cluster->count))
        if (can_join(cluster, candidate) && (!best || 2 * candidate->pull - candidate->device->reusable <
                                                          2 * best->pull - best->device->reusable))
            best = candidate;
    return best;
}

static void join(struct cluster *cluster, struct candidate *joining)
{
    struct candidate_devices *group = &cluster->groups[joining->group];
    joining->chosen = true;
    group->lacking--;
    if (group->quota)
        group->used[joining->bin]++;
    for (struct candidate *other = cluster->candidates;
         cluster->by_distance && other < cluster->candidates + cluster->count; other++)
        if (can_join(cluster, other))
            other->pull += cluster->problem->planner->device_distance(joining->device, other->device);
}

static void start_afresh(struct cluster *cluster)
{
    for (EACH(group, cluster->groups, cluster->group_count)) {
        group->lacking = group->need;
        if (group->quota)
            memset(group->used, 0, group->resource->bin_count * sizeof *group->used);
    }
    for (EACH(candidate, cluster->candidates, cluster->count)) {
        candidate->chosen = false;
        candidate->pull = candidate->remoteness;
    }
}

/* Grows a cluster from `seed`, or else from the best first device, and keeps it if it costs less than `best`.
 */
static int grow(struct cluster *cluster, struct candidate *seed, int best)
{
    start_afresh(cluster);
    if (seed && !can_join(cluster, seed))
        return best;
    int cost = 0;
    for (struct candidate *next = seed ? seed : nearest(cluster); next && cost < best;
         next = nearest(cluster)) {
        cost += next->pull;
        join(cluster, next);
    }
    for (size_t i = 0; cost < best && i < cluster->count; i++)
        cluster->candidates[i].best = cluster->candidates[i].chosen;
    return cost < best ? cost : best;
}

static int distance(const struct cluster *cluster, const struct candidate *a, const struct candidate *b)
{
    return a == b ? 0 : cluster->problem->planner->device_distance(a->device, b->device);
}

/* Puts a device into the best cluster, or takes it out. */
static void set_best(struct cluster *cluster, struct candidate *moved, bool best)
{
    moved->best = best;
    for (EACH(other, cluster->candidates, cluster->count))
        other->pull += (best ? 1 : -1) * distance(cluster, moved, other);
}

/* Makes one swap that lowers the best cluster's cost. Returns by how much, or 0 if there is none. */
static int swap_for_better(struct cluster *cluster)
{
    struct candidate *end = cluster->candidates + cluster->count;
    for (struct candidate *out = cluster->candidates; out < end; out++) {
        for (struct candidate *in = cluster->candidates; out->best && in < end; in++) {
            if (in->best || in->group != out->group || in->bin != out->bin ||
                in->pull >= out->pull + FARTHEST)
                continue;
            int saved = out->pull - (in->pull - distance(cluster, in, out));
            if (saved <= 0)
                continue;
            set_best(cluster, out, false);
            set_best(cluster, in, true);
            return saved;
        }
    }
    return 0;
}

/* Growing cannot see that the last two devices would do better as a pair. */
static int polish(struct cluster *cluster, int cost)
{
    start_afresh(cluster);
    for (size_t i = 0; i < cluster->count; i++)
        if (cluster->candidates[i].best)
            set_best(cluster, &cluster->candidates[i], true);
    for (int saved; (saved = swap_for_better(cluster));)
        cost -= saved;
    return cost;
}

/* The seeds are spread over the resource with the fewest candidates. */
static int best_cluster(struct cluster *cluster)
{
    int cost = grow(cluster, NULL, INT32_MAX);
    size_t first = 0, count = SIZE_MAX;
    for (size_t i = 0, start = 0; cluster->by_distance && i < cluster->group_count;
         start += cluster->groups[i++].count) {
        first = cluster->groups[i].count < count ? start : first;
        count = cluster->groups[i].count < count ? cluster->groups[i].count : count;
    }
    for (size_t i = 0; cluster->by_distance && i < count && i < MAX_SEEDS; i++)
        cost = grow(cluster, &cluster->candidates[first + (count > MAX_SEEDS ? i * count / MAX_SEEDS : i)],
                    cost);
    return cluster->by_distance ? polish(cluster, cost) : cost;
}

static berth_device_choice *add_choice(const struct problem *problem, const struct resource *resource,
                                       struct device_choices *chosen)
{
    berth_device_choice *choice = PROBLEM_NEW(problem, berth_device_choice, 1);
    if (choice)
        *choice = (berth_device_choice){
            .size = sizeof *choice, .resource = resource->demand->resource, .anywhere = resource->exempt};
    chosen->choices[chosen->count++] = choice;
    return choice;
}

static bool name_the_best(const struct cluster *cluster, struct device_choices *chosen)
{
    const struct candidate *candidate = cluster->candidates;
    for (EACH(group, cluster->groups, cluster->group_count)) {
        berth_device_choice *choice = add_choice(cluster->problem, group->resource, chosen);
        size_t *indexes = PROBLEM_NEW(cluster->problem, size_t, (size_t)group->need);
        if (!choice || !indexes)
            return false;
        choice->indexes = indexes;
        for (size_t at = 0; at < group->count; at++, candidate++)
            if (candidate->best)
                indexes[choice->index_count++] = candidate->device->index;
    }
    return true;
}

/* False when there are too few, which is for the device manager to say. */
static bool add_candidates(struct cluster *cluster, const struct resource *resource, int64_t need,
                           berth_numa_set set, const int64_t *quota)
{
    const struct problem *problem = cluster->problem;
    struct candidate_devices group = {resource, quota, .need = need,
                                      .used =
                                          quota ? PROBLEM_NEW(problem, int64_t, resource->bin_count) : NULL};
    group.devices = problem->planner->devices(problem->plan, resource->demand->resource,
                                              resource->exempt ? 0 : set, &group.count);
    if ((int64_t)group.count < need || (quota && !group.used))
        return false;
    cluster->groups[cluster->group_count++] = group;
    cluster->count += group.count;
    return true;
}

static int remoteness_of(const struct problem *problem, const struct resource *resource, berth_numa_set set)
{
    berth_numa_set with_free = 0;
    BERTH_FOR_EACH_NUMA (numa, problem->all)
        with_free |= resource->demand->free[numa] ? berth_numa_only(numa) : 0;
    return PER_NUMA_DISTANCE * distance_between(problem, set, with_free);
}

bool closest_devices(const struct problem *problem, size_t container, berth_numa_set set,
                     int64_t *const *quotas, struct device_choices *chosen)
{
    struct cluster cluster = {problem,
                              PROBLEM_NEW(problem, struct candidate_devices, problem->resource_count),
                              .by_distance = has_cluster(problem, container)};
    *chosen =
        (struct device_choices){PROBLEM_NEW(problem, const berth_device_choice *, problem->resource_count)};
    if (!cluster.groups || !chosen->choices)
        return false;
    for (size_t i = 0; i < problem->resource_count; i++) {
        const struct resource *resource = &problem->resources[i];
        const int64_t *quota = quotas ? quotas[i] : NULL;
        int64_t need = wanted_devices(resource, container);
        if (!need || ((quota || (cluster.by_distance && knows_pci(problem, resource))) &&
                      add_candidates(&cluster, resource, need, set, quota)))
            continue;
        /* The device manager chooses these, and so asks the plugin for its preference. */
        if (!add_choice(problem, resource, chosen))
            return false;
        chosen->cost += resource->exempt ? remoteness_of(problem, resource, set) : 0;
    }
    if (!cluster.group_count)
        return true;
    if (!list_candidates(&cluster, set))
        return false;
    chosen->cost += best_cluster(&cluster);
    return name_the_best(&cluster, chosen);
}
