/* Whether the memory suffices for all containers: each container needs an allowed part of its set, and the
 * part that one takes becomes a group, which limits the later ones. An init container is done before they
 * start, so it limits none. */
#include "policies/aligned/problem.h"

bool wants_memory(const struct problem *problem, size_t container)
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

/* Only a group's sum matters, so its lowest NUMA node is charged with all. Returns the group that was there.
 */
static berth_numa_set take_part(struct problem *problem, size_t container, berth_numa_set part)
{
    berth_numa_set was = problem->groups[berth_numa_lowest(part)];
    BERTH_FOR_EACH_NUMA (numa, part)
        problem->groups[numa] = part;
    for (EACH(resource, problem->resources, problem->resource_count))
        resource->left[berth_numa_lowest(part)] -= is_memory(resource) ? resource->need[container] : 0;
    return was;
}

static bool try_part(struct problem *problem, size_t container, berth_numa_set part)
{
    if (!holds(problem, container, part))
        return false;
    berth_numa_set was = take_part(problem, container, part);
    bool grouped = group_from(problem, container + 1);
    for (EACH(resource, problem->resources, problem->resource_count))
        resource->left[berth_numa_lowest(part)] += is_memory(resource) ? resource->need[container] : 0;
    BERTH_FOR_EACH_NUMA (numa, part)
        problem->groups[numa] = was;
    if (grouped)
        problem->memory_nodes[container] = part;
    return grouped;
}

/* Those of `among` that have as much memory as `numa`, and are in the same later containers' sets. */
static berth_numa_set alike_for_later(const struct problem *problem, size_t container, int numa,
                                      berth_numa_set among)
{
    while ((container = next_with_memory(problem, container + 1)) < problem->pod->container_count)
        among &= problem->sets[container] >> numa & 1 ? problem->sets[container] : ~problem->sets[container];
    for (EACH(resource, problem->resources, problem->resource_count))
        BERTH_FOR_EACH_NUMA (other, is_memory(resource) ? among : 0)
            among &= resource->left[other] == resource->left[numa] ? among : ~berth_numa_only(other);
    return among;
}

static bool could_hold(const struct problem *problem, size_t container, berth_numa_set chosen,
                       berth_numa_set undecided, int more)
{
    for (EACH(resource, problem->resources, problem->resource_count)) {
        if (!is_memory(resource))
            continue;
        int64_t richest = 0;
        BERTH_FOR_EACH_NUMA (numa, undecided)
            richest = greatest(richest, resource->left[numa]);
        if (berth_numa_sum(resource->left, chosen) + richest * more < resource->need[container])
            return false;
    }
    return berth_numa_width(undecided) >= more;
}

/* Tries `chosen` with each `more` of `undecided`, in order of value. Of NUMA nodes that are alike, only the
 * lowest are tried. */
static bool try_new_groups(struct problem *problem, size_t container, berth_numa_set chosen,
                           berth_numa_set undecided, int more)
{
    if (!more)
        return try_part(problem, container, chosen);
    if (!could_hold(problem, container, chosen, undecided, more) || !spend(problem, 1))
        return false;
    int highest = 63 - __builtin_clzll(undecided);
    if (try_new_groups(problem, container, chosen, undecided & ~berth_numa_only(highest), more))
        return true;
    berth_numa_set alike = alike_for_later(problem, container, highest, undecided);
    return berth_numa_width(alike) <= more &&
           try_new_groups(problem, container, chosen | alike, undecided & ~alike,
                          more - berth_numa_width(alike));
}

/* With a `width` of 0, tries them all. */
static bool try_standing_groups(struct problem *problem, size_t container, int width)
{
    BERTH_FOR_EACH_NUMA (numa, problem->sets[container]) {
        berth_numa_set group = usable_group(problem, container, numa);
        if (group && (!width || berth_numa_width(group) == width) && spend(problem, 1) &&
            try_part(problem, container, group))
            return true;
    }
    return false;
}

/* Looks for any part that leaves the later containers theirs, the likeliest first. */
static bool try_parts(struct problem *problem, size_t container)
{
    size_t count = problem->pod->container_count;
    berth_numa_set set = problem->sets[container], untouched = untouched_in(problem, set), own = untouched;
    if (berth_numa_width(set) == 1)
        return try_part(problem, container, set);
    bool is_contested = false;
    for (size_t later = container; (later = next_with_memory(problem, later + 1)) < count;) {
        berth_numa_set theirs = untouched_in(problem, problem->sets[later]);
        own &= ~theirs;
        is_contested |= theirs & untouched && theirs != untouched;
    }
    /* What no later container can use is in nobody's way. */
    if (holds(problem, container, own))
        return try_part(problem, container, own);
    if (try_standing_groups(problem, container, 0) || try_part(problem, container, untouched))
        return true;
    /* Containers with the same untouched NUMA nodes lose nothing by making them one group. */
    if (!is_contested)
        return false;
    for (size_t later = container; (later = next_with_memory(problem, later + 1)) < count;)
        if (spend(problem, 1) && try_part(problem, container, untouched & problem->sets[later]))
            return true;
    for (int width = 1; width < berth_numa_width(untouched); width++)
        if (try_new_groups(problem, container, 0, untouched, width))
            return true;
    return false;
}

/* Whether a container's part makes a difference to a later one. */
static bool binds_others(const struct problem *problem, size_t container)
{
    return !is_init(problem, container) &&
           next_with_memory(problem, container + 1) < problem->pod->container_count;
}

/* Sets memory_nodes only if it succeeds. */
static bool group_from(struct problem *problem, size_t container)
{
    size_t count = problem->pod->container_count;
    container = next_with_memory(problem, container);
    for (size_t later = container; later < count; later = next_with_memory(problem, later + 1))
        if (!has_a_part(problem, later))
            return false;
    while (container < count && !binds_others(problem, container))
        container = next_with_memory(problem, container + 1);
    return container == count || try_parts(problem, container);
}

bool groups_suffice(struct problem *problem)
{
    return group_from(problem, 0);
}

struct narrowing {
    struct problem *problem;
    size_t container;
};

static void narrow_part(void *context)
{
    struct problem *problem = ((struct narrowing *)context)->problem;
    size_t container = ((struct narrowing *)context)->container;
    berth_numa_set untouched = untouched_in(problem, problem->sets[container]);
    /* A standing group comes first, since it leaves the untouched NUMA nodes to others. */
    for (int width = 1; width <= berth_numa_width(problem->memory_nodes[container]); width++)
        if (try_standing_groups(problem, container, width) ||
            try_new_groups(problem, container, 0, untouched, width))
            return;
}

bool narrow_groups(struct problem *problem)
{
    bool are_narrowest = true;
    for (size_t container = 0; container < problem->pod->container_count; container++) {
        if (!wants_memory(problem, container) || !binds_others(problem, container)) {
            problem->memory_nodes[container] = 0;
            continue;
        }
        if (berth_numa_width(problem->sets[container]) > 1)
            are_narrowest &= problem->planner->run_within(problem->plan, STEPS_TO_IMPROVE, narrow_part,
                                                          &(struct narrowing){problem, container});
        take_part(problem, container, problem->memory_nodes[container]);
    }
    return are_narrowest;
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
