/* Any placement of the lasting containers that need one NUMA node each. That is bin packing, solved by
 * filling one NUMA node after another. Containers and NUMA nodes that are alike are tried in one order only,
 * and states that led nowhere are remembered. */
#include <string.h>

#include "policies/aligned/problem.h"

/* A set of scopes, by position. */
typedef uint64_t scope_set;

#define FOR_EACH_SCOPE BERTH_FOR_EACH_NUMA

enum {
    MAX_SCOPES = 64,
    MAX_RESOURCES = 8, /* more are left to the check of the whole placement */
    REMEMBERED_BITS = 12,
};

struct amounts {
    int64_t of[MAX_RESOURCES];
};

struct state {
    scope_set unplaced;
    berth_numa_set unfilled;
};

struct packing {
    struct problem *problem;
    int resource_count;
    struct amounts need[MAX_SCOPES], room[BERTH_MAX_NUMA_NODES];
    berth_numa_set fits[MAX_SCOPES];
    scope_set alike_scopes[MAX_SCOPES];
    berth_numa_set alike_numa[BERTH_MAX_NUMA_NODES];
    struct state dead_ends[1 << REMEMBERED_BITS];
};

/* One NUMA node that is being filled. */
struct filling {
    struct packing *packing;
    int numa;
    struct state state;   /* before it */
    struct amounts slack; /* what the unfilled NUMA nodes have beyond the need of the unplaced scopes */
};

static bool covers(const struct packing *packing, const struct amounts *room, const struct amounts *need)
{
    for (int i = 0; i < packing->resource_count; i++)
        if (need->of[i] > room->of[i])
            return false;
    return true;
}

static void add(const struct packing *packing, struct amounts *sum, const struct amounts *amounts, int sign)
{
    for (int i = 0; i < packing->resource_count; i++)
        sum->of[i] += sign * amounts->of[i];
}

static scope_set fitting(const struct packing *packing, scope_set scopes, const struct amounts *room)
{
    FOR_EACH_SCOPE (scope, scopes)
        scopes &= covers(packing, room, &packing->need[scope]) ? scopes : ~berth_numa_only(scope);
    return scopes;
}

static bool pack(struct packing *packing, struct state state);

/* Tries `chosen` with each part of `undecided` that leaves no room for another scope. */
static bool fill(const struct filling *filling, scope_set chosen, scope_set undecided, struct amounts room)
{
    struct packing *packing = filling->packing;
    undecided = fitting(packing, undecided, &room);
    struct amounts wasted = room;
    FOR_EACH_SCOPE (scope, undecided)
        add(packing, &wasted, &packing->need[scope], -1);
    if (!covers(packing, &filling->slack, &wasted) || !spend(packing->problem, 1))
        return false;
    if (!undecided) {
        struct state next = {filling->state.unplaced & ~chosen,
                             filling->state.unfilled & ~berth_numa_only(filling->numa)};
        if (fitting(packing, next.unplaced, &room) || !pack(packing, next))
            return false;
        FOR_EACH_SCOPE (scope, chosen)
            assign(packing->problem, &packing->problem->scopes[scope], berth_numa_only(filling->numa));
        return true;
    }
    int largest = berth_numa_lowest(undecided);
    struct amounts smaller = room;
    add(packing, &smaller, &packing->need[largest], -1);
    return fill(filling, chosen | berth_numa_only(largest), undecided & (undecided - 1), smaller) ||
           fill(filling, chosen, undecided & ~packing->alike_scopes[largest], room);
}

static struct state *dead_end_for(struct packing *packing, struct state state)
{
    const uint64_t golden = 0x9e3779b97f4a7c15U;
    return &packing->dead_ends[(state.unplaced * golden + state.unfilled) * golden >> (64 - REMEMBERED_BITS)];
}

/* The largest of the scopes that the fewest NUMA nodes can take. */
static int hardest_scope(const struct packing *packing, struct state state)
{
    int hardest = 0, fewest = BERTH_MAX_NUMA_NODES + 1;
    FOR_EACH_SCOPE (scope, state.unplaced) {
        int count = berth_numa_width(packing->fits[scope] & state.unfilled);
        hardest = count < fewest ? scope : hardest;
        fewest = count < fewest ? count : fewest;
    }
    return hardest;
}

static bool pack(struct packing *packing, struct state state)
{
    if (!state.unplaced)
        return true;
    struct filling filling = {packing};
    berth_numa_set useful = 0;
    FOR_EACH_SCOPE (scope, state.unplaced) {
        useful |= packing->fits[scope];
        add(packing, &filling.slack, &packing->need[scope], -1);
    }
    state.unfilled &= useful;
    BERTH_FOR_EACH_NUMA (numa, state.unfilled)
        add(packing, &filling.slack, &packing->room[numa], 1);
    struct state *dead_end = dead_end_for(packing, state);
    if (memcmp(dead_end, &state, sizeof state) == 0 || !covers(packing, &filling.slack, &(struct amounts){0}))
        return false;
    int scope = hardest_scope(packing, state);
    filling.state = state;
    for (berth_numa_set untried = packing->fits[scope] & state.unfilled; untried;
         untried &= ~packing->alike_numa[filling.numa]) {
        filling.numa = berth_numa_lowest(untried);
        struct amounts room = packing->room[filling.numa];
        add(packing, &room, &packing->need[scope], -1);
        if (fill(&filling, berth_numa_only(scope), state.unplaced & ~berth_numa_only(scope), room))
            return true;
    }
    *dead_end = state;
    return false;
}

/* The room is an upper bound, so that no packing means no placement. */
static void list_amounts(struct packing *packing, size_t scope_count)
{
    const struct problem *problem = packing->problem;
    for (EACH(resource, problem->resources, problem->resource_count)) {
        if (resource->exempt || packing->resource_count == MAX_RESOURCES)
            continue;
        int at = packing->resource_count++;
        for (size_t scope = 0; scope < scope_count; scope++)
            packing->need[scope].of[at] = resource->need[problem->scopes[scope].container];
        BERTH_FOR_EACH_NUMA (numa, problem->all) {
            bool is_closed = is_memory(resource) && problem->groups[numa] & ~berth_numa_only(numa);
            packing->room[numa].of[at] = is_closed ? 0 : resource->demand->free[numa];
        }
    }
}

static uint64_t equal_to(const struct amounts *list, uint64_t among, int index)
{
    BERTH_FOR_EACH_NUMA (other, among)
        among &= memcmp(&list[other], &list[index], sizeof *list) ? ~berth_numa_only(other) : among;
    return among;
}

enum outcome pack_narrow_containers(struct problem *problem)
{
    size_t count = 0;
    while (count < problem->scope_count && count < MAX_SCOPES && problem->scopes[count].width == 1 &&
           !problem->scopes[count].is_init)
        count++;
    struct packing *packing = count > 1 ? PROBLEM_NEW(problem, struct packing, 1) : NULL;
    if (!packing)
        return DEAD_END;
    packing->problem = problem;
    list_amounts(packing, count);
    scope_set scopes = berth_numa_first((int)count);
    FOR_EACH_SCOPE (scope, scopes)
        packing->alike_scopes[scope] = equal_to(packing->need, scopes, scope);
    BERTH_FOR_EACH_NUMA (numa, problem->all) {
        packing->alike_numa[numa] = equal_to(packing->room, problem->all, numa);
        FOR_EACH_SCOPE (scope, fitting(packing, scopes, &packing->room[numa]))
            packing->fits[scope] |= berth_numa_only(numa);
    }
    bool is_packed = pack(packing, (struct state){scopes, problem->all});
    problem->planner->forget(problem->plan, packing);
    if (!is_packed)
        return problem->options.by_socket ? DEAD_END : HOPELESS;
    bool only_init_is_left = count == problem->scope_count || problem->scopes[count].is_init;
    return only_init_is_left && place_from(problem, count) == PLACED && all_suffice(problem) ? PLACED
                                                                                             : DEAD_END;
}
