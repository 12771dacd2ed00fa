/* A set of NUMA nodes for each subject: the best one with which the later subjects can be placed too. */
#include <string.h>

#include "policies/aligned/problem.h"

enum {
    STEPS_PER_DEAD_END = 16
};

enum outcome {
    PLACED,
    DEAD_END, /* other sets for the earlier subjects may help */
    HOPELESS,
};

struct turn {
    struct problem *problem;
    struct subject *subject;
    bool needs_check; /* the search's supplies alone do not tell whether a set will do */
    bool closeness_matters;
    const berth_query *query;
    struct wide_sets wide_sets;
};

static void assign(struct problem *problem, const struct subject *subject, berth_numa_set set)
{
    if (subject->container != BERTH_WHOLE_POD)
        problem->sets[subject->container] = set;
    else
        for (size_t container = 0; container < problem->pod->container_count; container++)
            problem->sets[container] = set;
}

static bool all_goes_round(struct problem *problem)
{
    for (struct resource *resource = problem->resources;
         resource < problem->resources + problem->resource_count; resource++)
        if (!resource->exempt && !is_memory(resource) && !shares_go_round(problem, resource))
            return false;
    return groups_go_round(problem) &&
           (!problem->has_claims || problem->planner->confine_claims(problem->plan, problem->sets));
}

static bool is_part_of(const struct subject *subject, size_t container)
{
    return subject->container == BERTH_WHOLE_POD || subject->container == container;
}

static int distance_of_devices(const struct problem *problem, const struct subject *subject,
                               berth_numa_set set)
{
    const void *start = PROBLEM_NEW(problem, char, 1);
    int64_t sum = 0;
    for (size_t container = 0; container < problem->pod->container_count; container++) {
        struct picks picks;
        if (is_part_of(subject, container) && closest_devices(problem, container, set, NULL, &picks))
            sum += picks.cost;
    }
    problem->planner->forget(problem->plan, start);
    return (int)least(sum, BERTH_MAX_VERDICT);
}

static int judge(void *context, berth_numa_set set)
{
    const struct turn *turn = context;
    struct problem *problem = turn->problem;
    for (size_t i = 0; i < turn->subject->tried_count; i++)
        if (turn->subject->tried[i] == set)
            return -1;
    assign(problem, turn->subject, set);
    bool will_do = !turn->needs_check || all_goes_round(problem);
    assign(problem, turn->subject, 0);
    if (!will_do)
        return -1;
    if (!turn->closeness_matters)
        return 0;
    /* It does not depend on the other subjects, and backtracking comes back to single NUMA nodes often. */
    struct subject *subject = turn->subject;
    if (set & (set - 1))
        return distance_of_devices(problem, subject, set);
    if (!(subject->judged & set))
        subject->verdicts[berth_numa_lowest(set)] = (uint16_t)distance_of_devices(problem, subject, set);
    subject->judged |= set;
    return subject->verdicts[berth_numa_lowest(set)];
}

/* Each supply's counts are followed by what the crowds have spare of it. */
static bool is_viable(void *context, berth_numa_set chosen, berth_numa_set undecided, int more)
{
    const struct turn *turn = context;
    for (size_t i = 0; i < turn->query->supply_count; i++) {
        berth_supply supply = turn->query->supplies[i];
        if (!has_enough_spare(&turn->wide_sets, supply.per_numa + turn->problem->numa_count, supply, chosen,
                              undecided, more))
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

static void set_supplies(struct turn *turn, berth_query *query)
{
    struct problem *problem = turn->problem;
    const berth_demands *demands = turn->subject->demands;
    berth_supply *supplies = turn->subject->supplies;
    int64_t *left = turn->subject->counts;
    query->supplies = supplies;
    for (size_t i = 0; i < demands->count; i++) {
        const berth_demand *demand = demands->demands[i];
        if (!is_aligned(problem, demand))
            continue;
        int64_t *spare = left + problem->numa_count;
        left_for(problem, turn->subject, demand, left);
        if (turn->wide_sets.count)
            count_spare(problem, turn->subject, &turn->wide_sets, demand, left, spare);
        if (demand->kind == BERTH_DEMAND_MEMORY)
            memory_supply(problem, turn->subject, demand, query->width, left);
        cap_by_spare(&turn->wide_sets, spare, left);
        turn->needs_check |= query->width > 1 && (demand->kind == BERTH_DEMAND_MEMORY || demand->span_count);
        query->must |= demand->must;
        supplies[query->supply_count] = (berth_supply){demand->need, left};
        query->may = query->width == 1 ? rich_enough(&supplies[query->supply_count], query->may) : query->may;
        query->supply_count++;
        left = spare + problem->numa_count;
    }
}

static bool add_tried(struct problem *problem, struct subject *subject, const berth_numa_set *sets,
                      size_t count)
{
    if (subject->tried_count + count > subject->tried_room) {
        size_t room = 2 * (subject->tried_count + count);
        berth_numa_set *longer = PROBLEM_NEW(problem, berth_numa_set, room);
        if (!longer)
            return false;
        subject->tried = subject->tried_count
                             ? memcpy(longer, subject->tried, subject->tried_count * sizeof *longer)
                             : longer;
        subject->tried_room = room;
    }
    for (size_t i = 0; i < count; i++)
        subject->tried[subject->tried_count++] = sets[i];
    return true;
}

static enum outcome place_from(struct problem *problem, size_t first);

/* Places the subjects from `first` on, that one on exactly `width` NUMA nodes. */
static enum outcome place_on(struct problem *problem, size_t first, int width, int max_sockets)
{
    struct subject *subject = &problem->subjects[first];
    struct turn turn = {problem, subject, problem->pod->container_count > 1 || problem->has_claims};
    uint32_t weights[BERTH_MAX_NUMA_NODES];
    berth_query query = {.size = sizeof query,
                         .width = width,
                         .may = problem->all,
                         .max_sockets = max_sockets,
                         .closest = true,
                         .context = &turn};
    turn.query = &query;
    find_wide_sets(problem, subject, &turn.wide_sets);
    query.viable = turn.wide_sets.count ? is_viable : NULL;
    set_supplies(&turn, &query);
    if (berth_numa_width(query.may) > width) {
        score_numa_nodes(problem, subject, width, query.may, weights);
        query.weights = weights;
        for (size_t container = 0; container < problem->pod->container_count; container++)
            turn.closeness_matters |= is_part_of(subject, container) && closeness_matters(problem, container);
    }
    query.judge = turn.needs_check || turn.closeness_matters ? judge : NULL;
    for (berth_numa_set set; (set = problem->planner->search(problem->plan, &query));) {
        assign(problem, subject, set);
        enum outcome outcome = place_from(problem, first + 1);
        if (outcome == PLACED)
            return PLACED;
        assign(problem, subject, 0);
        int64_t steps = STEPS_PER_DEAD_END + (int64_t)(subject->tried_count + problem->pod->container_count);
        if (outcome == HOPELESS || !problem->planner->spend(problem->plan, steps) ||
            !add_tried(problem, subject, &set, 1))
            return HOPELESS;
    }
    return DEAD_END;
}

/* The fewest sockets that have all that the subject needs, free or in all; 0 if there are none. A socket's
 * lowest NUMA node stands for it in the search. */
static int fewest_sockets(struct problem *problem, const struct subject *subject, bool free)
{
    const berth_numa_set *peers = problem->options.setup->socket_peers;
    const berth_demands *demands = subject->demands;
    berth_supply *supplies = subject->supplies;
    int64_t *sums = memset(subject->counts, 0, demands->count * (size_t)problem->numa_count * sizeof *sums);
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
    const struct subject *subject = &problem->subjects[first];
    int sockets = fewest_sockets(problem, subject, false), widest = 0;
    int sockets_now = sockets ? fewest_sockets(problem, subject, true) : 0;
    BERTH_FOR_EACH_NUMA (numa, sockets_now && sockets_now <= sockets ? problem->all : 0)
        widest =
            (int)greatest(widest, sockets * berth_numa_width(problem->options.setup->socket_peers[numa]));
    enum outcome outcome = DEAD_END;
    for (int width = subject->width + 1; outcome == DEAD_END && width <= least(widest, problem->numa_count);
         width++)
        outcome = place_on(problem, first, width, sockets);
    return outcome;
}

/* Two alike app containers can swap sets, so what led nowhere for the one does for the other. */
static bool are_alike(const struct problem *problem, const struct subject *a, const struct subject *b)
{
    if (problem->has_claims || problem->pod->containers[a->container]->role != BERTH_ROLE_APP ||
        problem->pod->containers[b->container]->role != BERTH_ROLE_APP)
        return false;
    for (const struct resource *resource = problem->resources;
         resource < problem->resources + problem->resource_count; resource++)
        if (resource->need[a->container] != resource->need[b->container])
            return false;
    return true;
}

/* Tells a subject that fits nowhere from one that the others are in the way of. */
static bool fits_alone(struct problem *problem, size_t index)
{
    struct problem alone = *problem;
    struct subject subject = problem->subjects[index];
    subject.tried_room = 0;
    alone.subjects = &subject;
    alone.subject_count = 1;
    alone.sets = PROBLEM_NEW(problem, berth_numa_set, problem->pod->container_count);
    return alone.sets && place_from(&alone, 0) == PLACED;
}

static bool has_enough_in_all(const struct problem *problem)
{
    for (const struct resource *resource = problem->resources;
         resource < problem->resources + problem->resource_count; resource++) {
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

static enum outcome place_from(struct problem *problem, size_t first)
{
    if (first == problem->subject_count)
        return PLACED;
    struct subject *subject = &problem->subjects[first];
    subject->tried_count = 0;
    if (first && are_alike(problem, subject - 1, subject) &&
        !add_tried(problem, subject, subject[-1].tried, subject[-1].tried_count))
        return HOPELESS;
    enum outcome outcome = place_on(problem, first, subject->width, 0);
    if (outcome == DEAD_END && problem->options.by_socket)
        outcome = place_within_sockets(problem, first);
    if (outcome != DEAD_END || subject->fits_alone)
        return outcome;
    subject->fits_alone = first ? fits_alone(problem, first) : subject->tried_count > 0;
    problem->misfit = subject->fits_alone ? NULL : subject;
    return subject->fits_alone && has_enough_in_all(problem) ? DEAD_END : HOPELESS;
}

static bool refuse(const struct problem *problem)
{
    const struct subject *misfit = problem->misfit;
    const char **exempt = PROBLEM_NEW(problem, const char *, problem->resource_count);
    berth_refusal refusal = {
        .size = sizeof refusal, .container = misfit ? misfit->container : BERTH_WHOLE_POD, .exempt = exempt};
    for (size_t i = 0; i < problem->subject_count; i++)
        refusal.width = (int)greatest(refusal.width, (misfit ? misfit : &problem->subjects[i])->width);
    for (size_t i = 0; exempt && i < problem->resource_count; i++)
        if (problem->resources[i].exempt)
            exempt[refusal.exempt_count++] = problem->resources[i].demand->resource;
    return problem->planner->refuse(problem->plan, &refusal);
}

bool choose_sets(struct problem *problem)
{
    if (place_from(problem, 0) != PLACED)
        return refuse(problem);
    /* Other sets have been judged since these, so the memory's parts and the claims are worked out again. */
    return (groups_go_round(problem) &&
            (!problem->has_claims || problem->planner->confine_claims(problem->plan, problem->sets))) ||
           refuse(problem);
}
