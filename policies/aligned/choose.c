/* Choosing the containers' sets. The search in order of preference settles nearly every pod at once. Where it
 * does not, searches for any placement take turns with it, and what they find is then improved. */
#include <string.h>

#include "policies/aligned/problem.h"

enum {
    FIRST_STEPS = 4096, /* of the search in order of preference; they double with each turn */
    ANY_OVER_BEST = 8,  /* how many times as many the searches for any placement get */
};

struct turn {
    struct problem *problem;
    enum outcome (*search)(struct problem *problem);
    enum outcome outcome;
    size_t scope; /* that is being improved */
};

static void clear_sets(struct problem *problem)
{
    memset(problem->sets, 0, problem->pod->container_count * sizeof *problem->sets);
}

static enum outcome place_best(struct problem *problem)
{
    if (place_from(problem, 0) != PLACED)
        return HOPELESS;
    if (problem->pod->container_count == 1 && !problem->has_claims)
        return PLACED;
    /* Other sets have been tried since these, so the memory's parts and the claims are worked out again. */
    return all_suffice(problem) ? PLACED : HOPELESS;
}

static void run_search(void *context)
{
    struct turn *turn = context;
    clear_sets(turn->problem);
    turn->outcome = turn->search(turn->problem);
}

/* Runs one search within `steps`. One that found nothing before they ran out gives DEAD_END. */
static enum outcome take_turn(struct problem *problem, enum outcome (*search)(struct problem *),
                              int64_t steps)
{
    struct turn turn = {problem, search};
    problem->is_exhaustive = problem->planner->run_within(problem->plan, steps, run_search, &turn);
    return turn.outcome == HOPELESS && !problem->is_exhaustive ? DEAD_END : turn.outcome;
}

static void improve_scope(void *context)
{
    struct turn *turn = context;
    turn->outcome = place_again(turn->problem, turn->scope) && all_suffice(turn->problem) ? PLACED : DEAD_END;
}

/* Gives each scope in turn the best set that the others leave it. */
static bool improve(struct problem *problem)
{
    size_t count = 2 * problem->pod->container_count; /* memory_nodes follows sets */
    berth_numa_set *valid = PROBLEM_NEW(problem, berth_numa_set, count);
    for (struct turn turn = {problem}; valid && turn.scope < problem->scope_count; turn.scope++) {
        memcpy(valid, problem->sets, count * sizeof *valid);
        problem->planner->run_within(problem->plan, STEPS_TO_IMPROVE, improve_scope, &turn);
        if (turn.outcome != PLACED)
            memcpy(problem->sets, valid, count * sizeof *valid);
    }
    return valid && (!problem->has_claims || problem->planner->confine_claims(problem->plan, problem->sets));
}

/* The hints that a kubelet would give, so that `aligned` never misses what that finds. Each merge renews the
 * budget of steps. `memory_nodes` holds the hints until they become the sets. */
static bool place_as_kubelet(struct problem *problem)
{
    const berth_planner *planner = problem->planner;
    const void *mark = planner->mark(problem->plan);
    berth_allocation allocation = {.size = sizeof allocation};
    bool is_placed = mark;
    for (; is_placed && allocation.container < problem->pod->container_count; allocation.container++) {
        if (!problem->pod->pod_scope || !allocation.container)
            allocation.hint = planner->merge(
                problem->plan, problem->pod->pod_scope ? BERTH_WHOLE_POD : allocation.container, 0);
        problem->memory_nodes[allocation.container] = allocation.hint.numa;
        is_placed = planner->allocate(problem->plan, &allocation);
    }
    if (mark)
        planner->rewind(problem->plan, mark);
    clear_sets(problem);
    for (EACH(scope, problem->scopes, problem->scope_count)) {
        berth_numa_set hint =
            problem->memory_nodes[scope->container == BERTH_WHOLE_POD ? 0 : scope->container];
        is_placed &= hint && berth_numa_width(hint) <= scope->width;
        assign(problem, scope, hint);
    }
    return is_placed && all_suffice(problem);
}

static bool refuse(const struct problem *problem)
{
    const struct scope *unplaceable = problem->unplaceable;
    const char **exempt = PROBLEM_NEW(problem, const char *, problem->resource_count);
    berth_refusal refusal = {.size = sizeof refusal,
                             .container = unplaceable ? unplaceable->container : BERTH_WHOLE_POD,
                             .exempt = exempt};
    refusal.flags = BERTH_REFUSAL_NARROWEST | (problem->options.by_socket ? BERTH_REFUSAL_TRIED_SOCKETS : 0);
    for (size_t i = 0; i < problem->scope_count; i++)
        refusal.width =
            (int)greatest(refusal.width, (unplaceable ? unplaceable : &problem->scopes[i])->width);
    for (size_t i = 0; exempt && i < problem->resource_count; i++)
        if (problem->resources[i].exempt)
            exempt[refusal.exempt_count++] = problem->resources[i].demand->resource;
    return problem->planner->refuse(problem->plan, &refusal);
}

static bool find_placement(struct problem *problem)
{
    for (int64_t steps = FIRST_STEPS; spend(problem, 1); steps *= 2) {
        enum outcome outcome = take_turn(problem, place_best, steps);
        if (outcome != DEAD_END)
            return outcome == PLACED;
        problem->unplaceable = NULL;
        outcome = take_turn(problem, pack_narrow_containers, ANY_OVER_BEST * steps);
        if (outcome == DEAD_END)
            outcome = take_turn(problem, search_locally, ANY_OVER_BEST * steps);
        if (outcome == HOPELESS)
            return false;
        if (outcome == PLACED) {
            problem->is_exhaustive = false;
            return improve(problem);
        }
    }
    problem->is_exhaustive = false;
    return false;
}

bool choose_sets(struct problem *problem)
{
    if (!find_placement(problem) && (problem->is_exhaustive || !place_as_kubelet(problem)))
        return refuse(problem);
    if (problem->pod->container_count > 1)
        problem->is_exhaustive &= narrow_groups(problem);
    return true;
}
