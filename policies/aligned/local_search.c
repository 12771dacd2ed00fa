/* Any placement, by simulated annealing: it gives every container a set and a part of it for its memory, and
 * then changes them at random until nothing is lacking. It cannot show that there is no placement. The
 * generator has a fixed seed, so the same plan gets the same answer. */
#include <string.h>

#include "policies/aligned/problem.h"

/* What is lacking is counted in parts of what the richest NUMA node has. */
enum {
    WHOLE_NUMA_NODE = 4096,
    MOVES_PER_COOLING = 2048,
};

static size_t random_below(struct problem *problem, size_t bound)
{
    problem->random = problem->random * 6364136223846793005U + 1442695040888963407U;
    return (size_t)((problem->random >> 32) * bound >> 32);
}

/* One member, as a set. Empty for an empty set. */
static berth_numa_set random_member(struct problem *problem, berth_numa_set set)
{
    for (size_t skipped = random_below(problem, (size_t)berth_numa_width(set)); skipped; skipped--)
        set &= set - 1;
    return set & -set;
}

static int64_t in_numa_nodes(const struct resource *resource, int64_t amount)
{
    return amount > 0 ? 1 + (int64_t)((double)amount * WHOLE_NUMA_NODE / (double)resource->richest) : 0;
}

/* No one way of weighing suits every pod, so each cooling draws its own. */
struct weights {
    int64_t clash; /* of a NUMA node in two groups */
    int64_t lack;  /* of lacking anything at all, beside the amount */
    int64_t hottest;
};

static const struct weights plain_weights = {WHOLE_NUMA_NODE, 0, 0};

static struct weights random_weights(struct problem *problem)
{
    struct weights weights;
    weights.clash = WHOLE_NUMA_NODE >> random_below(problem, 4);
    weights.lack = WHOLE_NUMA_NODE >> random_below(problem, 6);
    weights.hottest = WHOLE_NUMA_NODE >> (3 + random_below(problem, 4));
    return weights;
}

static int64_t cost_of_lack(const struct weights *weights, const struct resource *resource, int64_t amount)
{
    return amount > 0 ? weights->lack + in_numa_nodes(resource, amount) : 0;
}

/* The memory that a container lacks beside the earlier ones, and the NUMA nodes of its part that are in
 * another group. */
static int64_t memory_lacking(const struct problem *problem, const struct weights *weights, size_t container)
{
    berth_numa_set part = problem->memory_nodes[container], clashing = 0;
    BERTH_FOR_EACH_NUMA (numa, part)
        clashing |= problem->groups[numa] && problem->groups[numa] != part ? berth_numa_only(numa) : 0;
    for (size_t earlier = 0; earlier < container; earlier++)
        if (!is_init(problem, earlier) && problem->memory_nodes[earlier] != part)
            clashing |= problem->memory_nodes[earlier] & part;
    int64_t lacking = (int64_t)berth_numa_width(clashing) * weights->clash;
    for (EACH(resource, problem->resources, problem->resource_count)) {
        if (!is_memory(resource))
            continue;
        int64_t missing = resource->need[container] - berth_numa_sum(resource->left, part);
        for (size_t earlier = 0; earlier < container; earlier++)
            if (!is_init(problem, earlier) && problem->memory_nodes[earlier] == part)
                missing += resource->need[earlier];
        lacking += cost_of_lack(weights, resource, least(missing, resource->need[container]));
    }
    return lacking;
}

/* Stops counting beyond `limit`. */
static int64_t all_lacking(const struct problem *problem, const struct weights *weights, int64_t limit)
{
    int64_t lacking = 0;
    for (size_t container = 0; lacking <= limit && container < problem->pod->container_count; container++)
        lacking += problem->memory_nodes[container] ? memory_lacking(problem, weights, container) : 0;
    for (EACH(resource, problem->resources, problem->resource_count))
        if (lacking <= limit && !resource->exempt && !is_memory(resource))
            lacking +=
                cost_of_lack(weights, resource, shortfall_from(problem, resource, 0, (struct taker){0}));
    return lacking;
}

/* Exchanges the two members of `pair` in a container's set and part. */
static void exchange(struct problem *problem, size_t container, berth_numa_set pair)
{
    berth_numa_set *both[] = {&problem->sets[container], &problem->memory_nodes[container]};
    for (int i = 0; i < 2; i++)
        *both[i] ^= berth_numa_width(*both[i] & pair) == 1 ? pair : 0;
}

/* Replaces a NUMA node of a container's set. The containers that share its group follow; and none, one or all
 * of those on the new NUMA node move to the old one. */
static void replace_numa_node(struct problem *problem, size_t container)
{
    size_t count = problem->pod->container_count, kind = random_below(problem, 4);
    berth_numa_set set = problem->sets[container], part = problem->memory_nodes[container];
    size_t partner = random_below(problem, count);
    berth_numa_set out = random_member(problem, set), theirs = problem->sets[partner] & ~set;
    berth_numa_set in = random_member(problem, kind < 2 && theirs ? theirs : problem->all & ~set);
    for (size_t other = 0; in && other < count; other++) {
        bool follows = part & out && part != out && problem->memory_nodes[other] == part;
        if (other == container || follows || problem->pod->pod_scope || kind == 3 ||
            (kind < 2 && other == partner))
            exchange(problem, other, out | in);
    }
}

/* Puts a NUMA node of its set into a container's part, takes one out, or both. */
static void change_part(struct problem *problem, size_t container)
{
    berth_numa_set part = problem->memory_nodes[container], set = problem->sets[container];
    size_t kind = random_below(problem, 3), count = problem->pod->container_count;
    berth_numa_set changed = kind == 0 ? part : part ^ random_member(problem, part);
    changed ^= kind == 1 ? 0 : random_member(problem, set & ~part);
    bool others_follow = random_below(problem, 2);
    for (size_t other = 0; changed && other < count; other++)
        if (other == container ||
            (others_follow && problem->memory_nodes[other] == part && !(changed & ~problem->sets[other])))
            problem->memory_nodes[other] = changed;
}

/* Makes `group` a container's part, and moves its set there. */
static void join_group(struct problem *problem, size_t container, berth_numa_set group)
{
    berth_numa_set set = problem->sets[container];
    if (!group || berth_numa_width(group) > berth_numa_width(set))
        return;
    BERTH_FOR_EACH_NUMA (numa, group & ~set) {
        berth_numa_set pair =
            berth_numa_only(numa) | random_member(problem, problem->sets[container] & ~group);
        for (size_t other = 0; other < problem->pod->container_count; other++)
            if (other == container || problem->pod->pod_scope)
                exchange(problem, other, pair);
    }
    problem->memory_nodes[container] = group;
}

/* A container joins a standing group or another container's, or the two containers merge theirs. */
static void change_group(struct problem *problem, size_t container)
{
    size_t other = random_below(problem, problem->pod->container_count), kind = random_below(problem, 3);
    berth_numa_set group = kind ? problem->memory_nodes[other]
                                : problem->groups[random_below(problem, (size_t)problem->numa_count)];
    if (kind == 2 && group) {
        group |= problem->memory_nodes[container];
        join_group(problem, other, group);
    }
    join_group(problem, container, group);
}

static void make_a_move(struct problem *problem)
{
    size_t container = random_below(problem, problem->pod->container_count), kind = random_below(problem, 8);
    if (!problem->sets[container])
        return;
    if (kind > 2 || !problem->memory_nodes[container] || berth_numa_width(problem->sets[container]) == 1)
        replace_numa_node(problem, container);
    else if (kind)
        change_part(problem, container);
    else
        change_group(problem, container);
}

static int64_t wealth_of(const struct problem *problem, int numa)
{
    int64_t wealth = 0;
    for (EACH(resource, problem->resources, problem->resource_count))
        wealth += resource->exempt ? 0 : in_numa_nodes(resource, resource->demand->free[numa]);
    return wealth;
}

/* The widest scopes get the richest NUMA nodes, for as long as those last. */
static void start_with_the_richest(struct problem *problem)
{
    berth_numa_set unused = problem->all;
    for (size_t i = problem->scope_count; i--;) {
        berth_numa_set set = 0;
        while (berth_numa_width(set) < problem->scopes[i].width) {
            unused = unused ? unused : problem->all & ~set;
            int richest = berth_numa_lowest(unused);
            BERTH_FOR_EACH_NUMA (numa, unused)
                richest = wealth_of(problem, numa) > wealth_of(problem, richest) ? numa : richest;
            set |= berth_numa_only(richest);
            unused &= ~set;
        }
        assign(problem, &problem->scopes[i], set);
        unused |= problem->scopes[i].is_init ? set : 0;
    }
}

/* Each part starts as the whole set, less what the container does as well without. */
static void start_with_small_parts(struct problem *problem)
{
    for (size_t container = 0; container < problem->pod->container_count; container++) {
        berth_numa_set *part = &problem->memory_nodes[container];
        *part = wants_memory(problem, container) ? problem->sets[container] : 0;
        int64_t lacking = *part ? memory_lacking(problem, &plain_weights, container) : 0;
        BERTH_FOR_EACH_NUMA (numa, problem->pod->pod_scope ? 0 : *part) {
            *part ^= berth_numa_only(numa);
            int64_t without = *part ? memory_lacking(problem, &plain_weights, container) : INT64_MAX;
            *part ^= without > lacking ? berth_numa_only(numa) : 0;
            lacking = least(lacking, without);
        }
    }
}

/* `before` has room for the sets and the parts. HOPELESS when the steps have run out. */
static enum outcome cool_down(struct problem *problem, berth_numa_set *before)
{
    size_t size = 2 * problem->pod->container_count * sizeof *before; /* memory_nodes follows sets */
    struct weights weights = random_weights(problem);
    int64_t lacking = all_lacking(problem, &weights, INT64_MAX);
    for (int64_t moves_left = MOVES_PER_COOLING; moves_left; moves_left--) {
        if (!lacking && all_but_memory_suffices(problem))
            return PLACED;
        if (!spend(problem, 1))
            return HOPELESS;
        memcpy(before, problem->sets, size);
        make_a_move(problem);
        /* A move for the worse is kept with a chance that halves for each `temperature` that it adds. */
        int64_t temperature = weights.hottest * moves_left / MOVES_PER_COOLING;
        int64_t limit = lacking + temperature * __builtin_ctzll(1 + random_below(problem, 1 << 16));
        int64_t after = all_lacking(problem, &weights, limit);
        if (after <= limit)
            lacking = after;
        else
            memcpy(problem->sets, before, size);
    }
    return DEAD_END;
}

enum outcome search_locally(struct problem *problem)
{
    berth_numa_set *before = PROBLEM_NEW(problem, berth_numa_set, 2 * problem->pod->container_count);
    if (!before || !has_enough_in_all(problem))
        return HOPELESS;
    start_with_the_richest(problem);
    start_with_small_parts(problem);
    enum outcome outcome = DEAD_END;
    while (outcome == DEAD_END)
        outcome = cool_down(problem, before);
    return outcome;
}
