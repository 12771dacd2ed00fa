/* Allocate, container by container, from the chosen sets. */
#include "policies/aligned/problem.h"

static void deduct(struct resource *resource, const int64_t *take)
{
    for (size_t bin = 0; bin < resource->bin_count; bin++)
        resource->left[bin] -= take[bin];
}

static bool is_shared_out(const struct problem *problem, const struct resource *resource, size_t container)
{
    return resource->need[container] && !resource->exempt && !is_init(problem, container);
}

/* Settles the container's share of a resource. Returns it where the choice of bins matters, else NULL. */
static int64_t *settle(const struct problem *problem, struct resource *resource, size_t container,
                       const int64_t *preferred)
{
    if (!preferred && container + 1 == problem->pod->container_count)
        return NULL;
    bool matters = preferred || is_contested(problem, resource, container);
    int64_t *take = PROBLEM_NEW(problem, int64_t, resource->bin_count);
    if (!take || !(share_for(problem, resource, container, preferred, take) ||
                   share_for(problem, resource, container, NULL, take)))
        return NULL;
    deduct(resource, take);
    return matters ? take : NULL;
}

static bool allocate_devices(const struct problem *problem, berth_allocation allocation)
{
    int64_t **quotas = PROBLEM_NEW(problem, int64_t *, problem->resource_count);
    for (size_t i = 0; quotas && i < problem->resource_count; i++) {
        struct resource *resource = &problem->resources[i];
        if (resource->demand->kind == BERTH_DEMAND_DEVICES &&
            is_shared_out(problem, resource, allocation.container))
            quotas[i] = settle(problem, resource, allocation.container, NULL);
    }
    struct device_choices chosen;
    if (!quotas || !closest_devices(problem, allocation.container, allocation.hint.numa, quotas, &chosen))
        return false;
    allocation.parts = BERTH_ALLOCATE_DEVICES;
    allocation.device_choices = chosen.choices;
    allocation.device_choice_count = chosen.count;
    return problem->planner->allocate(problem->plan, &allocation);
}

/* The NUMA node that is next for a core: the one with the fewest CPUs so far for each of its devices. */
static int neediest(const int64_t *devices, const int64_t *preferred, berth_numa_set open)
{
    int best = berth_numa_lowest(open);
    BERTH_FOR_EACH_NUMA (numa, open)
        if (devices[numa] &&
            (!devices[best] || preferred[numa] * devices[best] < preferred[best] * devices[numa]))
            best = numa;
    return best;
}

/* CPUs in proportion to the container's devices on each NUMA node. NULL where there is nothing to choose. */
static const int64_t *preferred_cpus(const struct problem *problem, const struct resource *resource,
                                     size_t container)
{
    berth_numa_set open = problem->sets[container];
    int64_t *devices =
        berth_numa_width(open) > 1 ? PROBLEM_NEW(problem, int64_t, 2 * (size_t)problem->numa_count) : NULL;
    if (!devices)
        return NULL;
    problem->planner->count_devices(problem->plan, container, devices);
    if (!berth_numa_sum(devices, open))
        return NULL;
    int64_t *preferred = devices + problem->numa_count;
    for (int64_t rest = resource->need[container]; rest && open;) {
        int numa = neediest(devices, preferred, open);
        int64_t part = least(least(resource->demand->grain, rest), resource->left[numa] - preferred[numa]);
        preferred[numa] += part;
        rest -= part;
        open &= preferred[numa] == resource->left[numa] ? ~berth_numa_only(numa) : open;
    }
    return preferred;
}

static const int64_t *cpu_quota(const struct problem *problem, size_t container)
{
    for (EACH(resource, problem->resources, problem->resource_count)) {
        if (resource->demand->kind != BERTH_DEMAND_CPUS || !resource->need[container])
            continue;
        const int64_t *preferred = preferred_cpus(problem, resource, container);
        return is_init(problem, container) ? preferred : settle(problem, resource, container, preferred);
    }
    return NULL;
}

bool allocate_containers(struct problem *problem)
{
    for (size_t container = 0; container < problem->pod->container_count; container++) {
        berth_numa_set set = problem->sets[container];
        berth_allocation allocation = {
            .size = sizeof allocation, .container = container, .hint = {set, true}, .confined = set != 0};
        if (!allocate_devices(problem, allocation))
            return false;
        allocation.parts = BERTH_ALLOCATE_CPUS | BERTH_ALLOCATE_MEMORY;
        allocation.cpu_quota = cpu_quota(problem, container);
        allocation.memory_nodes = problem->memory_nodes[container];
        if (!problem->planner->allocate(problem->plan, &allocation))
            return false;
    }
    return true;
}
