/* A small set of pods whose removal admits the pod, from which none can be left out. */
#include <string.h>

#include "admit/explain/fixes.h"
#include "admit/resize/resize.h"

/* A pod of the fork, which is taken off it and put back. */
struct candidate {
    struct admitted_pod *admitted;
    struct candidate *leader; /* the first of its namespace and name: a removal by name takes them all */
    double weight;            /* how much of what the pod lacks it holds */
    numa_set numa;
    bool leaves; /* in the set being tried; only a leader's counts */
    bool gone;   /* from the fork */
    bool best;   /* in the smallest set so far */
};

struct removal {
    struct fix_search *search;
    struct arena scratch;
    struct candidate *candidates; /* in order of admission */
    size_t count;
    struct candidate **leaders; /* the heaviest first */
    size_t leader_count;
    size_t best_count;
    struct memory_state memory; /* with every pod */
};

static void removal_free(struct removal *removal)
{
    for (size_t i = 0; i < removal->count; i++)
        admitted_pod_release(removal->candidates[i].admitted);
    arena_free(&removal->scratch);
}

static double weight_of(const struct fix_search *search, const berth_decision *candidate)
{
    const berth_pod_info *pod = &search->pod->info;
    double weight = 0;
    for (size_t i = 0; i < pod->request_count; i++) {
        double part =
            (double)requested_by(candidate, pod->requests[i]->resource) / (double)pod->requests[i]->amount;
        weight += fix_is_blamed(search, pod->requests[i]->resource) ? part : part / 1024;
    }
    for (size_t i = 0; search->pod->claim_count && i < candidate->claim_count; i++)
        weight += (double)candidate->claims[i]->device_count;
    return weight;
}

static numa_set locate(const berth_node *node, const berth_decision *candidate)
{
    numa_set set = candidate->pool ? numa_of_cpu_ids(node, candidate->pool->cpus) : 0;
    for (size_t i = 0; i < candidate->container_count; i++) {
        const berth_placement *placement = candidate->containers[i];
        set |= numa_of_cpu_ids(node, placement->cpus) | node_numa_set(node, placement->memory_nodes);
        set |= placement->device_count ? node_numa_set(node, placement->numa_nodes) : 0;
    }
    for (size_t i = 0; i < candidate->claim_count; i++)
        for (size_t at = 0; at < candidate->claims[i]->device_count; at++)
            set |= node_numa_set(node, candidate->claims[i]->devices[at]->numa_nodes);
    return set;
}

static struct candidate *leader_for(struct removal *removal, struct candidate *candidate)
{
    const berth_decision *pod = &candidate->admitted->decision;
    for (struct candidate *other = removal->candidates;
         candidate->admitted->next_of_name && other < candidate; other++)
        if (strcmp(other->admitted->decision.name, pod->name) == 0 &&
            strcmp(other->admitted->decision.namespace_name, pod->namespace_name) == 0)
            return other;
    return removal->leaders[removal->leader_count++] = candidate;
}

static int heavier_first(const void *left, const void *right)
{
    const struct candidate *a = *(struct candidate *const *)left, *b = *(struct candidate *const *)right;
    return a->weight > b->weight ? -1 : a->weight < b->weight ? 1 : (a > b) - (a < b);
}

static berth_status list_candidates(struct removal *removal)
{
    berth_node *fork = removal->search->fork;
    removal->candidates = ARENA_NEW(&removal->scratch, struct candidate, fork->by_uid.count);
    removal->leaders = ARENA_NEW(&removal->scratch, struct candidate *, fork->by_uid.count);
    if (!removal->candidates || !removal->leaders ||
        !memory_state_copy(&fork->memory, &removal->memory, &removal->scratch))
        return FAIL_MEMORY(removal->search->error);
    for (struct admitted_pod *admitted = fork->first; admitted; admitted = admitted->next) {
        struct candidate *candidate = &removal->candidates[removal->count++];
        *candidate = (struct candidate){admitted_pod_retain(&admitted->decision), .best = true};
        candidate->leader = leader_for(removal, candidate);
        candidate->leader->weight += weight_of(removal->search, &admitted->decision);
        candidate->leader->numa |= locate(fork, &admitted->decision);
    }
    qsort(removal->leaders, removal->leader_count, sizeof *removal->leaders, heavier_first);
    removal->best_count = removal->leader_count;
    return BERTH_OK;
}

/* Makes the fork lack exactly the candidates that leave. */
static berth_status apply_to_fork(struct removal *removal)
{
    berth_node *fork = removal->search->fork;
    for (EACH_OF(candidate, removal->candidates, removal->count)) {
        const struct admitted_pod *admitted = candidate->admitted;
        if (candidate->gone == candidate->leader->leaves)
            continue;
        if (candidate->gone)
            TRY(node_restore(fork, &admitted->decision, admitted->progress, admitted->spec_digest,
                             removal->search->error));
        else
            node_release(fork, table_get(&fork->by_uid, admitted->decision.uid), false);
        candidate->gone = !candidate->gone;
    }
    /* Restoring a pod does not undo its removal within a memory group, so memory is worked out afresh. */
    memory_state_commit(&fork->memory, &removal->memory);
    for (EACH_OF(candidate, removal->candidates, removal->count))
        if (candidate->gone)
            node_release_memory(fork, &fork->memory.state, candidate->admitted);
    return BERTH_OK;
}

static berth_status try_set(struct removal *removal, bool *admitted)
{
    TRY(apply_to_fork(removal));
    const struct fix_search *search = removal->search;
    if (!search->fork->resizes_wait)
        return fix_admits(search->fork, search->pod, admitted, search->error);
    /* The resizes that wait get the room first. */
    CLEANUP(node_closep) berth_node *after = NULL;
    TRY(node_fork(search->fork, NULL, true, &after, search->error));
    TRY(resize_pass(after, search->error));
    return fix_admits(after, search->pod, admitted, search->error);
}

static void keep_as_best(struct removal *removal)
{
    removal->best_count = 0;
    for (size_t i = 0; i < removal->leader_count; i++)
        removal->best_count += removal->leaders[i]->best = removal->leaders[i]->leaves;
}

static void remove_none(struct removal *removal)
{
    for (size_t i = 0; i < removal->leader_count; i++)
        removal->leaders[i]->leaves = false;
}

/* The lightest pod that is enough alone, if there is one. */
static berth_status try_each_alone(struct removal *removal)
{
    for (size_t i = removal->leader_count; i-- && removal->best_count > 1;) {
        bool admitted;
        removal->leaders[i]->leaves = true;
        TRY(try_set(removal, &admitted));
        if (admitted)
            keep_as_best(removal);
        removal->leaders[i]->leaves = false;
    }
    return BERTH_OK;
}

/* Lets each stay that can, the lightest first. A pod that had to leave may not have to once another stays,
 * since more room can move a hint to a worse place; so this goes on until nothing changes. */
static berth_status pare_down(struct removal *removal, size_t *count)
{
    for (size_t before = 0; before != *count;) {
        before = *count;
        for (size_t i = removal->leader_count; i-- && *count > 1;) {
            struct candidate *candidate = removal->leaders[i];
            if (!candidate->leaves)
                continue;
            bool admitted;
            candidate->leaves = false;
            TRY(try_set(removal, &admitted));
            candidate->leaves = !admitted;
            *count -= admitted;
        }
    }
    return BERTH_OK;
}

/* Removes the pods on some NUMA nodes, or with an empty set any pods, the heaviest first, until that is
 * enough. */
static berth_status try_clearing(struct removal *removal, numa_set numa)
{
    size_t count = 0;
    bool admitted = false;
    remove_none(removal);
    for (size_t i = 0; i < removal->leader_count && !admitted; i++) {
        if (numa && !(removal->leaders[i]->numa & numa))
            continue;
        removal->leaders[i]->leaves = true;
        if (++count > 1)
            TRY(try_set(removal, &admitted));
    }
    if (admitted)
        TRY(pare_down(removal, &count));
    if (admitted && count < removal->best_count)
        keep_as_best(removal);
    return BERTH_OK;
}

/* The fork without any pod admits the pod. */
static berth_status find_smallest(struct removal *removal)
{
    TRY(try_each_alone(removal));
    FOR_EACH_NUMA (numa, removal->search->fork->map.all)
        if (removal->best_count > 2)
            TRY(try_clearing(removal, numa_only(numa)));
    if (removal->best_count > 2)
        TRY(try_clearing(removal, 0));
    return BERTH_OK;
}

static berth_status offer_best(const struct removal *removal, berth_fix fix)
{
    struct fix_search *search = removal->search;
    const char **pods = ARENA_NEW(search->arena, const char *, removal->best_count);
    size_t count = 0;
    if (!pods)
        return FAIL_MEMORY(search->error);
    for (EACH_OF(candidate, removal->candidates, removal->count)) {
        const berth_decision *pod = &candidate->admitted->decision;
        if (candidate != candidate->leader || !candidate->best)
            continue;
        pods[count] = arena_printf(search->arena, "%s/%s", pod->namespace_name, pod->name);
        if (!pods[count++])
            return FAIL_MEMORY(search->error);
    }
    text_puts(&search->message, count == 1 ? "remove pod " : "remove pods ");
    put_names(&search->message, pods, count);
    text_puts(&search->message, count == 1 ? ", or wait for it to end" : ", or wait for them to end");
    fix.pods = pods;
    fix.pod_count = count;
    return fix_offer(search, fix);
}

berth_status fix_by_removal(struct fix_search *search)
{
    CLEANUP(removal_free) struct removal removal = {search};
    TRY(list_candidates(&removal));
    TRY(find_smallest(&removal));
    for (size_t i = 0; i < removal.leader_count; i++)
        removal.leaders[i]->leaves = removal.leaders[i]->best;
    bool admitted;
    TRY(try_set(&removal, &admitted));
    berth_fix fix = {.kind = BERTH_FIX_REMOVE_PODS};
    TRY(fix_list_unknowns(search, search->fork, search->pod, &fix.unknowns));
    remove_none(&removal);
    TRY(apply_to_fork(&removal));
    return admitted ? offer_best(&removal, fix) : BERTH_OK;
}
