/* A set of NUMA nodes for each scope: the best one with which the later scopes can be placed too. */
#include <string.h>

#include "policies/aligned/problem.h"

enum {
    STEPS_PER_DEAD_END = 16
};

struct set_search {
    struct problem *problem;
    struct scope *scope;
    bool needs_check; /* the search's supplies alone do not tell whether a set will do */
    bool closeness_matters;
    const berth_query *query;
    struct wide_sets wide_sets;
};

void assign(struct problem *problem, const struct scope *scope, berth_numa_set set)
{
    if (scope->container != BERTH_WHOLE_POD)
        problem->sets[scope->container] = set;
    else
        for (size_t container = 0; container < problem->pod->container_count; container++)
            problem->sets[container] = set;
}

bool all_but_memory_suffices(const struct problem *problem)
{
    for (EACH(resource, problem->resources, problem->resource_count))
        if (!resource->exempt && !is_memory(resource) && !shares_suffice(problem, resource))
            return false;
    return !problem->has_claims || problem->planner->confine_claims(problem->plan, problem->sets);
}

bool all_suffice(struct problem *problem)
{
    return groups_suffice(problem) && all_but_memory_suffices(problem);
}

static bool is_part_of(const struct scope *scope, size_t container)
{
    return scope->container == BERTH_WHOLE_POD || scope->container == container;
}

static int distance_of_devices(const struct problem *problem, const struct scope *scope, berth_numa_set set)
{
    const void *start = PROBLEM_NEW(problem, char, 1);
    int64_t sum = 0;
    for (size_t container = 0; container < problem->pod->container_count; container++) {
        struct device_choices chosen;
        if (is_part_of(scope, container) && closest_devices(problem, container, set, NULL, &chosen))
            sum += chosen.cost;
    }
    problem->planner->forget(problem->plan, start);
    return (int)least(sum, BERTH_MAX_VERDICT);
}

static int rate_set(void *context, berth_numa_set set)
{
    const struct set_search *search = context;
    struct problem *problem = search->problem;
    for (size_t i = 0; i < search->scope->tried_count; i++)
        if (search->scope->tried[i] == set)
            return -1;
    assign(problem, search->scope, set);
    bool will_do = !search->needs_check || all_suffice(problem);
    assign(problem, search->scope, 0);
    if (!will_do)
        return -1;
    if (!search->closeness_matters)
        return 0;
    /* It does not depend on the other scopes, and backtracking comes back to single NUMA nodes often. */
    struct scope *scope = search->scope;
    if (set & (set - 1))
        return distance_of_devices(problem, scope, set);
    if (!(scope->measured & set))
        scope->distances[berth_numa_lowest(set)] = (uint16_t)distance_of_devices(problem, scope, set);
    scope->measured |= set;
    return scope->distances[berth_numa_lowest(set)];
}

/* Each supply's counts are followed by what the wide sets have spare of it. */
static bool is_viable(void *context, berth_numa_set chosen, berth_numa_set undecided, int more)
{
    const struct set_search *search = context;
    for (size_t i = 0; i < search->query->supply_count; i++) {
        berth_supply supply = search->query->supplies[i];
        if (!has_enough_spare(&search->wide_sets, supply.per_numa + search->problem->numa_count, supply,
                              chosen, undecided, more))
            return false;
    }
    return true;
}

/* Narrows `may` to the NUMA nodes that could be the only one of a set. */
static berth_numa_set rich_enough(const berth_supply *supply, berth_numa_set may)
{
    BERTH_FOR_EACH_NUMA (numa, may)
        may &= supply->per_numa[numa] < supply->need ? ~berth_numa_only(numa) : may;
    return may;
}

static void set_supplies(struct set_search *search, berth_query *query)
{
    struct problem *problem = search->problem;
    const berth_demands *demands = search->scope->demands;
    berth_supply *supplies = search->scope->supplies;
    int64_t *left = search->scope->counts;
    query->supplies = supplies;
    for (size_t i = 0; i < demands->count; i++) {
        const berth_demand *demand = demands->demands[i];
        if (!is_aligned(problem, demand))
            continue;
        int64_t *spare = left + problem->numa_count;
        left_for(problem, search->scope, demand, left);
        if (search->wide_sets.count)
            count_spare(problem, search->scope, &search->wide_sets, demand, left, spare);
        if (demand->kind == BERTH_DEMAND_MEMORY)
            memory_supply(problem, search->scope, demand, query->width, left);
        cap_by_spare(&search->wide_sets, spare, left);
        search->needs_check |=
            query->width > 1 && (demand->kind == BERTH_DEMAND_MEMORY || demand->span_count);
        query->must |= demand->must;
        supplies[query->supply_count] = (berth_supply){demand->need, left};
        query->may = query->width == 1 ? rich_enough(&supplies[query->supply_count], query->may) : query->may;
        query->supply_count++;
        left = spare + problem->numa_count;
    }
}

static bool add_tried(struct problem *problem, struct scope *scope, const berth_numa_set *sets, size_t count)
{
    if (scope->tried_count + count > scope->tried_room) {
        size_t room = 2 * (scope->tried_count + count);
        berth_numa_set *longer = PROBLEM_NEW(problem, berth_numa_set, room);
        if (!longer)
            return false;
        scope->tried =
            scope->tried_count ? memcpy(longer, scope->tried, scope->tried_count * sizeof *longer) : longer;
        scope->tried_room = room;
    }
    for (size_t i = 0; i < count; i++)
        scope->tried[scope->tried_count++] = sets[i];
    return true;
}

/* Places the scopes from `first` on, that one on exactly `width` NUMA nodes. */
static enum outcome place_on(struct problem *problem, size_t first, int width, int max_sockets)
{
    struct scope *scope = &problem->scopes[first];
    struct set_search search = {problem, scope, problem->pod->container_count > 1 || problem->has_claims};
    uint32_t weights[BERTH_MAX_NUMA_NODES];
    berth_query query = {.size = sizeof query,
                         .width = width,
                         .may = problem->all,
                         .max_sockets = max_sockets,
                         .closest = true,
                         .context = &search};
    search.query = &query;
    find_wide_sets(problem, scope, &search.wide_sets);
    query.viable = search.wide_sets.count ? is_viable : NULL;
    set_supplies(&search, &query);
    if (berth_numa_width(query.may) > width) {
        score_numa_nodes(problem, scope, width, query.may, weights);
        query.weights = weights;
        for (size_t container = 0; container < problem->pod->container_count; container++)
            search.closeness_matters |= is_part_of(scope, container) && closeness_matters(problem, container);
    }
    query.judge = search.needs_check || search.closeness_matters ? rate_set : NULL;
    for (berth_numa_set set; (set = problem->planner->search(problem->plan, &query));) {
        assign(problem, scope, set);
        enum outcome outcome = place_from(problem, first + 1);
        if (outcome == PLACED)
            return PLACED;
        assign(problem, scope, 0);
        int64_t steps = STEPS_PER_DEAD_END + (int64_t)(scope->tried_count + problem->pod->container_count);
        if (outcome == HOPELESS || !spend(problem, steps) || !add_tried(problem, scope, &set, 1))
            return HOPELESS;
    }
    return DEAD_END;
}

/* The fewest sockets that have all that the scope needs, free or in all; 0 if there are none. A socket's
 * lowest NUMA node stands for it in the search. */
static int fewest_sockets(struct problem *problem, const struct scope *scope, bool free)
{
    const berth_numa_set *peers = problem->options.setup->socket_peers;
    const berth_demands *demands = scope->demands;
    berth_supply *supplies = scope->supplies;
    int64_t *sums = memset(scope->counts, 0, demands->count * (size_t)problem->numa_count * sizeof *sums);
    berth_query query = {.size = sizeof query, .supplies = supplies};
    for (size_t i = 0; i < demands->count; i++, sums += problem->numa_count) {
        const berth_demand *demand = demands->demands[i];
        const int64_t *counts = free || !demand->total ? demand->free : demand->total;
        if (!is_aligned(problem, demand))
            continue;
        BERTH_FOR_EACH_NUMA (numa, problem->all) {
            int socket = berth_numa_lowest(peers[numa]);
            query.may |= berth_numa_only(socket);
            query.must |= demand->must & berth_numa_only(numa) ? berth_numa_only(socket) : 0;
            sums[socket] += counts[numa];
        }
        supplies[query.supply_count++] = (berth_supply){demand->need, sums};
    }
    for (query.width = 1; query.width <= berth_numa_width(query.may); query.width++)
        if (problem->planner->search(problem->plan, &query))
            return query.width;
    return 0;
}

static enum outcome place_within_sockets(struct problem *problem, size_t first)
{
    const struct scope *scope = &problem->scopes[first];
    int sockets = fewest_sockets(problem, scope, false), widest = 0;
    int sockets_now = sockets ? fewest_sockets(problem, scope, true) : 0;
    BERTH_FOR_EACH_NUMA (numa, sockets_now && sockets_now <= sockets ? problem->all : 0)
        widest =
            (int)greatest(widest, sockets * berth_numa_width(problem->options.setup->socket_peers[numa]));
    enum outcome outcome = DEAD_END;
    for (int width = scope->width + 1; outcome == DEAD_END && width <= least(widest, problem->numa_count);
         width++)
        outcome = place_on(problem, first, width, sockets);
    return outcome;
}

/* Two alike app containers can swap sets, so what led nowhere for the one does for the other. */
static bool are_alike(const struct problem *problem, const struct scope *a, const struct scope *b)
{
    if (problem->has_claims || problem->pod->containers[a->container]->role != BERTH_ROLE_APP ||
        problem->pod->containers[b->container]->role != BERTH_ROLE_APP)
        return false;
    for (EACH(resource, problem->resources, problem->resource_count))
        if (resource->need[a->container] != resource->need[b->container])
            return false;
    return true;
}

/* Tells a scope that fits nowhere from one that the others are in the way of. */
static bool fits_alone(struct problem *problem, size_t index)
{
    struct problem alone = *problem;
    struct scope scope = problem->scopes[index];
    scope.tried_room = 0;
    alone.scopes = &scope;
    alone.scope_count = 1;
    alone.sets = PROBLEM_NEW(problem, berth_numa_set, 2 * problem->pod->container_count);
    if (!alone.sets)
        return false;
    alone.memory_nodes = alone.sets + problem->pod->container_count;
    return place_from(&alone, 0) == PLACED;
}

bool has_enough_in_all(const struct problem *problem)
{
    for (EACH(resource, problem->resources, problem->resource_count)) {
        int64_t left = berth_numa_sum(resource->demand->free, problem->all);
        for (size_t container = 0; !resource->exempt && container < problem->pod->container_count;
             container++) {
            if (resource->need[container] > left)
                return false;
            left -= is_init(problem, container) ? 0 : resource->need[container];
        }
    }
    return true;
}

enum outcome place_from(struct problem *problem, size_t first)
{
    if (first == problem->scope_count)
        return PLACED;
    struct scope *scope = &problem->scopes[first];
    scope->tried_count = 0;
    if (first && are_alike(problem, scope - 1, scope) &&
        !add_tried(problem, scope, scope[-1].tried, scope[-1].tried_count))
        return HOPELESS;
    enum outcome outcome = place_on(problem, first, scope->width, 0);
    if (outcome == DEAD_END && problem->options.by_socket)
        outcome = place_within_sockets(problem, first);
    if (outcome != DEAD_END || scope->fits_alone)
        return outcome;
    scope->fits_alone = first ? fits_alone(problem, first) : scope->tried_count > 0;
    problem->unplaceable = scope->fits_alone ? NULL : scope;
    return scope->fits_alone && has_enough_in_all(problem) ? DEAD_END : HOPELESS;
}

bool place_again(struct problem *problem, size_t index)
{
    struct problem only = *problem;
    only.scopes = &problem->scopes[index];
    only.scope_count = 1;
    only.scopes->tried_count = 0;
    assign(problem, only.scopes, 0);
    return place_on(&only, 0, only.scopes->width, 0) == PLACED;
}
