/* Whether the memory suffices for all containers: each container needs an allowed part of its set, and the
 * part that one takes becomes a group, which limits the later ones. An init container is done before they
 * start, so it limits none. */
#include "policies/aligned/problem.h"

static bool wants_memory(const struct problem *problem, size_t container)
{
    for (EACH(resource, problem->resources, problem->resource_count))
        if (is_memory(resource) && resource->need[container])
            return problem->sets[container];
    return false;
}

static size_t next_with_memory(const struct problem *problem, size_t container)
{
    while (container < problem->pod->container_count && !wants_memory(problem, container))
        container++;
    return container;
}

static bool holds(const struct problem *problem, size_t container, berth_numa_set set)
{
    for (EACH(resource, problem->resources, problem->resource_count))
        if (is_memory(resource) && resource->need[container] > berth_numa_sum(resource->left, set))
            return false;
    return set;
}

static berth_numa_set untouched_in(const struct problem *problem, berth_numa_set set)
{
    BERTH_FOR_EACH_NUMA (numa, set)
        set &= problem->groups[numa] ? ~berth_numa_only(numa) : set;
    return set;
}

/* The group that starts at this NUMA node, if it lies in the container's set and holds its memory. */
static berth_numa_set usable_group(const struct problem *problem, size_t container, int numa)
{
    berth_numa_set group = problem->groups[numa];
    if (!group || berth_numa_lowest(group) != numa || group & ~problem->sets[container])
        return 0;
    BERTH_FOR_EACH_NUMA (member, group)
        if (problem->groups[member] != group)
            return 0;
    return holds(problem, container, group) ? group : 0;
}

static bool has_a_part(const struct problem *problem, size_t container)
{
    BERTH_FOR_EACH_NUMA (numa, problem->sets[container])
        if (usable_group(problem, container, numa))
            return true;
    return holds(problem, container, untouched_in(problem, problem->sets[container]));
}

static bool group_from(struct problem *problem, size_t container);

/* Only a group's sum matters, so its lowest NUMA node is charged with all. */
static void charge(struct problem *problem, size_t container, berth_numa_set part, int64_t sign)
{
    for (EACH(resource, problem->resources, problem->resource_count))
        resource->left[berth_numa_lowest(part)] -= is_memory(resource) ? sign * resource->need[container] : 0;
}

static bool try_part(struct problem *problem, size_t container, berth_numa_set part)
{
    berth_numa_set was = problem->groups[berth_numa_lowest(part)];
    BERTH_FOR_EACH_NUMA (numa, part)
        problem->groups[numa] = part;
    charge(problem, container, part, 1);
    problem->memory_nodes[container] = part;
    bool grouped = group_from(problem, container + 1);
    charge(problem, container, part, -1);
    BERTH_FOR_EACH_NUMA (numa, part)
        problem->groups[numa] = was;
    return grouped;
}

struct new_group {
    struct problem *problem;
    size_t container;
    berth_numa_set above; /* the last one tried: they are tried in order of value */
};

static int rate_new_group(void *context, berth_numa_set set)
{
    return set > ((struct new_group *)context)->above ? 0 : -1;
}

static bool could_hold(void *context, berth_numa_set chosen, berth_numa_set undecided, int more)
{
    const struct new_group *search = context;
    (void)more;
    return (chosen | undecided) > search->above &&
           holds(search->problem, search->container, chosen | undecided);
}

static bool try_new_groups(struct problem *problem, size_t container, int width)
{
    berth_supply supplies[BERTH_MAX_NUMA_NODES / 8];
    struct new_group search = {problem, container, 0};
    berth_query query = {.size = sizeof query,
                         .width = width,
                         .may = untouched_in(problem, problem->sets[container]),
                         .supplies = supplies,
                         .judge = rate_new_group,
                         .viable = could_hold,
                         .context = &search};
    /* These only cut the search short: could_hold looks at every type. */
    for (EACH(resource, problem->resources, problem->resource_count))
        if (is_memory(resource) && query.supply_count < sizeof supplies / sizeof *supplies)
            supplies[query.supply_count++] = (berth_supply){resource->need[container], resource->left};
    while ((search.above = problem->planner->search(problem->plan, &query))) {
        if (try_part(problem, container, search.above))
            return true;
        if (!problem->planner->spend(problem->plan, 4))
            return false;
    }
    return false;
}

static bool try_parts(struct problem *problem, size_t container)
{
    berth_numa_set set = problem->sets[container];
    if (berth_numa_width(set) == 1)
        return try_part(problem, container, set);
    for (int width = 1; width <= berth_numa_width(set) && problem->planner->spend(problem->plan, 1);
         width++) {
        /* An existing group leaves the untouched NUMA nodes to others. */
        BERTH_FOR_EACH_NUMA (numa, set) {
            berth_numa_set group = usable_group(problem, container, numa);
            if (berth_numa_width(group) == width && try_part(problem, container, group))
                return true;
        }
        if (try_new_groups(problem, container, width))
            return true;
    }
    return false;
}

static bool group_from(struct problem *problem, size_t container)
{
    size_t count = problem->pod->container_count;
    for (container = next_with_memory(problem, container); container < count;
         container = next_with_memory(problem, container + 1)) {
        problem->memory_nodes[container] = 0;
        if (!has_a_part(problem, container))
            return false;
        if (!is_init(problem, container) && next_with_memory(problem, container + 1) < count)
            return try_parts(problem, container);
    }
    return true;
}

bool groups_suffice(struct problem *problem)
{
    return group_from(problem, 0);
}

void memory_supply(const struct problem *problem, const struct scope *scope, const berth_demand *demand,
                   int width, int64_t *supply)
{
    /* The containers of one pod may each use another group. */
    bool in_one_part = scope->container != BERTH_WHOLE_POD || problem->pod->container_count == 1;
    for (int numa = 0; numa < problem->numa_count; numa++) {
        berth_numa_set group = problem->groups[numa];
        if (!group || group == berth_numa_only(numa)) {
            supply[numa] = group && in_one_part && supply[numa] < demand->need ? 0 : supply[numa];
            continue;
        }
        int members = berth_numa_width(group);
        if (members > width)
            supply[numa] = 0;
        else if (in_one_part)
            supply[numa] =
                berth_numa_sum(demand->free, group) < demand->need ? 0 : demand->need / members + 1;
    }
}
