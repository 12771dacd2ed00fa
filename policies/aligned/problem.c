/* What each container needs, and what there is. */
#include "policies/aligned/problem.h"

#include <string.h>

size_t next_listed(const char **list)
{
    *list += strspn(*list, ", ");
    return strcspn(*list, ", ");
}

static bool is_listed(const char *list, const char *name)
{
    for (size_t length; list && (length = next_listed(&list)); list += length)
        if (strncmp(list, name, length) == 0 && !name[length])
            return true;
    return false;
}

bool is_exempt(const struct problem *problem, const berth_demand *demand)
{
    return (demand->kind == BERTH_DEMAND_DEVICES || demand->kind == BERTH_DEMAND_HOST) &&
           (is_listed(problem->options.unaligned, demand->resource) ||
            is_listed(problem->pod_unaligned, demand->resource));
}

bool is_aligned(const struct problem *problem, const berth_demand *demand)
{
    return demand->min_width && (demand->need || demand->kind == BERTH_DEMAND_CLAIM) &&
           !is_exempt(problem, demand);
}

struct resource *resource_for(const struct problem *problem, const berth_demand *demand)
{
    for (EACH(resource, problem->resources, problem->resource_count))
        if (resource->demand->kind == demand->kind &&
            (resource->demand->resource == demand->resource ||
             strcmp(resource->demand->resource, demand->resource) == 0))
            return resource;
    return NULL;
}

int distance_between(const struct problem *problem, berth_numa_set from, berth_numa_set to)
{
    int64_t nearest = from && to && !(from & to) ? INT16_MAX : 0;
    BERTH_FOR_EACH_NUMA (a, nearest ? from : 0) {
        const uint32_t *distances = problem->options.setup->machine->numa_nodes[a]->distances;
        BERTH_FOR_EACH_NUMA (b, to)
            nearest = least(nearest, greatest(1, (int64_t)distances[b] - distances[a]));
    }
    return (int)nearest;
}

static struct resource *add_resource(struct problem *problem, const berth_demand *demand)
{
    size_t numa_count = (size_t)problem->numa_count, bin_count = numa_count + demand->span_count;
    int64_t *left = PROBLEM_NEW(problem, int64_t, bin_count + problem->pod->container_count);
    int64_t *flow = PROBLEM_NEW(problem, int64_t, bin_count * (problem->pod->container_count + 1));
    if (!left || !flow)
        return NULL;
    memcpy(left, demand->free, numa_count * sizeof *left);
    for (size_t i = 0; i < demand->span_count; i++) {
        left[numa_count + i] = demand->spans[i].count;
        BERTH_FOR_EACH_NUMA (numa, demand->spans[i].numa)
            left[numa] -= demand->spans[i].count;
    }
    struct resource *resource = &problem->resources[problem->resource_count++];
    *resource =
        (struct resource){demand, is_exempt(problem, demand), left + bin_count, left, bin_count, flow, 1};
    BERTH_FOR_EACH_NUMA (numa, problem->all)
        resource->richest = greatest(resource->richest, demand->total[numa]);
    return resource;
}

static bool take_resource(struct problem *problem, size_t container, const berth_demands *demands)
{
    for (size_t i = 0; i < demands->count; i++) {
        const berth_demand *demand = demands->demands[i];
        problem->has_claims |= demand->kind == BERTH_DEMAND_CLAIM;
        problem->splits_a_core |= demand->unit > 1 && demand->need % demand->unit;
        if (demand->kind == BERTH_DEMAND_CLAIM || !demand->min_width || !demand->need)
            continue;
        struct resource *resource = resource_for(problem, demand);
        resource = resource ? resource : add_resource(problem, demand);
        if (!resource)
            return false;
        resource->need[container] = demand->need;
    }
    return true;
}

/* Init containers come last, since they get in nobody's way. Narrow ones come first, since they have no say
 * in how their share is divided; and of equal width the large ones, which are the harder to fit in. */
static bool comes_before(const struct scope *a, const struct scope *b)
{
    if (a->is_init != b->is_init)
        return b->is_init;
    return a->width != b->width ? a->width < b->width : a->size > b->size;
}

static bool add_scope(struct problem *problem, size_t container, const berth_demands *demands)
{
    struct scope scope = {.container = container,
                          .demands = demands,
                          .is_init = container != BERTH_WHOLE_POD && is_init(problem, container)};
    for (size_t i = 0; i < demands->count; i++) {
        const berth_demand *demand = demands->demands[i];
        if (!is_aligned(problem, demand))
            continue;
        scope.width = (int)greatest(scope.width, demand->min_width);
        if (problem->pod->container_count > 1)
            scope.size += (double)demand->need / (double)(1 + berth_numa_sum(demand->free, problem->all));
    }
    if (!scope.width)
        return true;
    scope.supplies = PROBLEM_NEW(problem, berth_supply, demands->count);
    scope.counts = PROBLEM_NEW(problem, int64_t, 2 * demands->count * (size_t)problem->numa_count);
    scope.distances = PROBLEM_NEW(problem, uint16_t, (size_t)problem->numa_count);
    size_t at = problem->scope_count++;
    for (; at && comes_before(&scope, &problem->scopes[at - 1]); at--)
        problem->scopes[at] = problem->scopes[at - 1];
    problem->scopes[at] = scope;
    return scope.supplies && scope.counts && scope.distances;
}

bool problem_set_up(struct problem *problem)
{
    size_t count = problem->pod->container_count, demand_count = 0;
    problem->numa_count = (int)problem->options.setup->machine->numa_count;
    problem->all = berth_numa_first(problem->numa_count);
    problem->scopes = PROBLEM_NEW(problem, struct scope, count);
    problem->sets = PROBLEM_NEW(problem, berth_numa_set, 2 * count + (size_t)problem->numa_count);
    problem->node_devices = problem->planner->device_stock(problem->plan);
    const berth_demands **demands = PROBLEM_NEW(problem, const berth_demands *, count);
    problem->takers = PROBLEM_NEW(problem, struct taker, count);
    if (!problem->takers || !problem->scopes || !problem->sets || !problem->node_devices || !demands)
        return false;
    problem->memory_nodes = problem->sets + count;
    problem->groups = memcpy(problem->sets + 2 * count, problem->node_devices->memory_groups,
                             (size_t)problem->numa_count * sizeof *problem->groups);
    for (size_t i = 0; i < count; i++) {
        demands[i] = problem->planner->demands(problem->plan, i, true);
        if (!demands[i])
            return false;
        demand_count += demands[i]->count;
    }
    problem->resources = PROBLEM_NEW(problem, struct resource, demand_count);
    for (size_t i = 0; i < count; i++) {
        if (!problem->resources || !take_resource(problem, i, demands[i]))
            return false;
        if (!problem->pod->pod_scope && !add_scope(problem, i, demands[i]))
            return false;
    }
    if (!problem->pod->pod_scope)
        return true;
    const berth_demands *whole =
        count > 1 ? problem->planner->demands(problem->plan, BERTH_WHOLE_POD, true) : demands[0];
    return whole && add_scope(problem, BERTH_WHOLE_POD, whole);
}
