/* A node as it is now: its best source, less the pods that have ended, plus the bound ones replayed. */
#include <stdio.h>

#include "base/sized.h"
#include "fleet/fleet.h"
#include "kube/pod_check.h"

static bool has_derived_uid(const berth_decision *decision)
{
    char derived[UID_SIZE];
    derive_uid("Pod", decision->namespace_name, decision->name, derived);
    return strcmp(decision->uid, derived) == 0;
}

/* A source without UIDs, such as PodResources, has only the name to go by. */
static struct fleet_pod *find_pod(const struct opening *opening, const berth_decision *decision)
{
    struct fleet_pod *pod = table_get(&opening->fleet->pods, decision->uid);
    if (pod || !has_derived_uid(decision))
        return pod;
    for (size_t i = 0; i < opening->from->info.pod_count; i++) {
        pod = opening->from->pods[i];
        if (pod_is_on_node(&pod->info) && strcmp(pod->info.name, decision->name) == 0 &&
            strcmp(pod->info.namespace_name, decision->namespace_name) == 0)
            return pod;
    }
    return NULL;
}

/* A report lists only the containers that hold something. This adds the others, in the spec's order. */
static bool add_containers(const berth_pod *spec, berth_decision *decision, struct arena *arena)
{
    berth_placement *placements = ARENA_NEW(arena, berth_placement, spec->container_count);
    const berth_placement **list = ARENA_NEW(arena, const berth_placement *, spec->container_count);
    size_t matched = 0;
    for (size_t i = 0; placements && list && i < spec->container_count; i++) {
        const struct container *container = &spec->containers[i];
        const berth_claim_use **uses = ARENA_NEW(arena, const berth_claim_use *, container->claim_use_count);
        if (!uses)
            return false;
        placements[i] = (berth_placement){sizeof *placements, container->name};
        for (size_t listed = 0; listed < decision->container_count; listed++) {
            if (strcmp(decision->containers[listed]->name, container->name) == 0) {
                placements[i] = *decision->containers[listed];
                matched++;
                break;
            }
        }
        for (size_t use = 0; use < container->claim_use_count; use++)
            uses[use] = &container->claim_uses[use];
        placements[i].role = container->role;
        placements[i].claim_uses = uses;
        placements[i].claim_use_count = container->claim_use_count;
        list[i] = &placements[i];
    }
    if (placements && list && matched == decision->container_count) {
        decision->containers = list;
        decision->container_count = spec->container_count;
    }
    return placements && list;
}

static berth_status complete_pod(void *context, berth_decision *decision, struct arena *arena,
                                 berth_error *error)
{
    const struct opening *opening = context;
    struct fleet_pod *pod = find_pod(opening, decision);
    if (!pod || !pod->spec)
        return BERTH_OK;
    const berth_pod *spec = pod->spec->pod;
    if (strcmp(decision->uid, pod->info.uid) != 0) {
        decision->uid = pod->info.uid;
        decision->requests = spec->info.requests;
        decision->request_count = spec->info.request_count;
    }
    if (opening->whole &&
        !(add_containers(spec, decision, arena) && fleet_add_claims(opening->fleet, spec, decision, arena)))
        return FAIL_MEMORY(error);
    return BERTH_OK;
}

/* Where the policy is unknown, the Node's allocatable is more reliable than the report's. */
static bool knows_policy(const berth_node *node)
{
    for (EACH_OF(unknown, node->unknowns.items, node->unknowns.count))
        if ((*unknown)->kind == BERTH_UNKNOWN_POLICY)
            return false;
    return true;
}

static berth_status open_source(struct opening *opening, berth_source best, berth_error *error)
{
    const struct fleet_node *from = opening->from;
    const struct doc_source source = {source_kinds[best], NULL, error};
    const struct doc_source node_source = {source_kinds[BERTH_SOURCE_NODE], NULL, error};
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(node_closep) berth_node *node = NULL;
    const struct doc_node *object, *node_object;
    TRY(fleet_parse_source(from, best, &arena, &object, error));
    TRY(fleet_parse_source(from, BERTH_SOURCE_NODE, &arena, &node_object, error));
    if (best == BERTH_SOURCE_REPORT) {
        TRY(report_open(&source, object, from->name, &node));
        TRY(read_allocatable(&node_source, doc_get(node_object, "allocatable"), knows_policy(node), node));
    } else {
        bool pods_known = opening->fleet->pods_listed || from->info.pod_count;
        TRY(zones_open(&source, best == BERTH_SOURCE_TOPOLOGY ? object : NULL, node_object, from->name,
                       pods_known, &node));
    }
    if (opening->whole)
        TRY(fleet_apply_dra(opening->fleet, from, node, error));
    if (best == BERTH_SOURCE_REPORT)
        TRY(report_restore(&source, object, &(struct pod_completer){complete_pod, opening}, node));
    opening->nri = strcmp(text_at(doc_get(object, "spec"), "mode"), "nri") == 0;
    opening->source = best;
    opening->node = STEAL(node);
    return BERTH_OK;
}

static berth_status open_best_source(struct opening *opening, berth_error *error)
{
    for (berth_source source = BERTH_SOURCE_REPORT; source && !opening->node; source--) {
        berth_error problem;
        problem.size = sizeof problem;
        berth_status status =
            opening->from->objects[source].json ? open_source(opening, source, &problem) : BERTH_OK;
        if (status == BERTH_NO_MEMORY)
            return FAIL_MEMORY(error);
        if (status != BERTH_OK && !*opening->problem)
            snprintf(opening->problem, sizeof opening->problem, "%.*s", (int)strcspn(problem.message, "\n"),
                     problem.message);
    }
    if (!opening->node || !*opening->problem)
        return BERTH_OK;
    berth_unknown unknown = {sizeof unknown, BERTH_UNKNOWN_ANYTHING, .message = opening->problem,
                             .remedy = "look at the log of the program that writes that object"};
    return berth_node_add_unknown(opening->node, &unknown, error);
}

static bool is_left_out(const berth_what_if *what_if, const char *uid, const struct fleet_pod *pod)
{
    for (size_t i = 0; i < what_if->without_count; i++)
        if (strcmp(what_if->without[i], uid) == 0)
            return true;
    return what_if->without_terminating && pod && pod->info.terminating;
}

static bool has_ended(const struct opening *opening, const berth_decision *decision,
                      const struct fleet_pod *pod)
{
    if (pod)
        return !pod_is_on_node(&pod->info) && pod->info.state != BERTH_POD_WAITING;
    /* The API server never had a pod that is known by its name or its checkpoints alone. */
    return opening->fleet->pods_listed && strcmp(decision->uid, decision->name) != 0 &&
           !has_derived_uid(decision);
}

static void release_ended_pods(const struct opening *opening)
{
    berth_node *node = opening->node;
    for (size_t i = 0; i < opening->from->info.pod_count; i++) {
        berth_fleet_pod *pod = &opening->from->pods[i]->info;
        pod->reported = opening->source == BERTH_SOURCE_REPORT ? table_get(&node->by_uid, pod->uid) != NULL
                                                               : pod->started;
    }
    for (struct admitted_pod *admitted = node->first, *next; admitted; admitted = next) {
        const berth_decision *decision = &admitted->decision;
        const struct fleet_pod *pod = table_get(&opening->fleet->pods, decision->uid);
        next = admitted->next;
        if (has_ended(opening, decision, pod) || is_left_out(opening->what_if, decision->uid, pod))
            node_release(node, admitted, false);
    }
}

/* For the fit check alone. */
static berth_status count_requests(const struct opening *opening, const berth_pod *pod, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    berth_decision decision = {sizeof decision,
                               pod->info.namespace_name,
                               pod->info.name,
                               pod->info.uid,
                               .admitted = true,
                               .exhaustive = true,
                               .requests = pod->info.requests,
                               .request_count = pod->info.request_count};
    TRY(complete_pod((void *)opening, &decision, &arena, error));
    return restore_holdings(opening->node, &decision, error);
}

static berth_status note_unplaced_pod(berth_node *node, berth_unknown_kind kind, const char *message,
                                      berth_error *error)
{
    berth_unknown unknown = {sizeof unknown, kind, .message = message,
                             .remedy = "see that berth-agent runs on the node, and wait for its next report"};
    return berth_node_add_unknown(node, &unknown, error);
}

static berth_status admit(const struct opening *opening, berth_pod pod, bool *admitted, berth_error *error)
{
    if (!opening->whole)
        pod.claim_count = 0;
    const berth_decision *decision;
    TRY(berth_admit(opening->node, &pod, BERTH_ADMIT_START, &decision, error));
    *admitted = decision->admitted;
    berth_decision_free(decision);
    return BERTH_OK;
}

static berth_status replay_pod(const struct opening *opening, const struct fleet_pod *bound,
                               berth_error *error)
{
    berth_node *node = opening->node;
    if (!bound->spec)
        return note_unplaced_pod(node, BERTH_UNKNOWN_ANYTHING,
                                 "a pod on the node could not be read, so it is left out", error);
    berth_pod pod = fleet_pod_spec(bound);
    if (bound->info.reported)
        return count_requests(opening, &pod, error);
    bool admitted;
    TRY(admit(opening, pod, &admitted, error));
    if (admitted || !bound->info.started)
        return BERTH_OK;
    TRY(count_requests(opening, &pod, error));
    return note_unplaced_pod(
        node, BERTH_UNKNOWN_HELD,
        "a pod runs that the node's report lacks and has no room for, so only its requests count", error);
}

/* Those that the kubelet has admitted come first; it takes the others oldest first. */
static int compare_arrivals(const void *left, const void *right)
{
    const struct fleet_pod *a = *(struct fleet_pod *const *)left, *b = *(struct fleet_pod *const *)right;
    if (a->info.started != b->info.started)
        return a->info.started ? -1 : 1;
    if (a->info.created != b->info.created && a->info.created && b->info.created)
        return a->info.created < b->info.created ? -1 : 1;
    return (a->bound_at > b->bound_at) - (a->bound_at < b->bound_at);
}

static berth_status replay_bound_pods(const struct opening *opening, berth_error *error)
{
    const struct fleet_node *from = opening->from;
    CLEANUP(freep) const struct fleet_pod **pods = calloc(from->info.pod_count + 1, sizeof *pods);
    size_t count = 0;
    if (!pods)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < from->info.pod_count; i++) {
        const struct fleet_pod *pod = from->pods[i];
        if (pod_is_on_node(&pod->info) && !table_get(&opening->node->by_uid, pod->info.uid) &&
            !is_left_out(opening->what_if, pod->info.uid, pod))
            pods[count++] = pod;
    }
    qsort(pods, count, sizeof *pods, compare_arrivals);
    for (size_t i = 0; i < count; i++)
        if (replay_pod(opening, pods[i], error) == BERTH_NO_MEMORY)
            return BERTH_NO_MEMORY;
    return BERTH_OK;
}

/* A pod that the node rejects, or cannot take at all, leaves it as it is. */
static berth_status admit_extra_pod(const struct opening *opening, const berth_pod *pod, berth_error *error)
{
    bool admitted;
    TRY(pod_check_finished(pod, error));
    return admit(opening, *pod, &admitted, error) == BERTH_NO_MEMORY ? BERTH_NO_MEMORY : BERTH_OK;
}

berth_status fleet_open(struct opening *opening, berth_error *error)
{
    TRY(open_best_source(opening, error));
    if (!opening->node)
        return BERTH_OK;
    release_ended_pods(opening);
    TRY(replay_bound_pods(opening, error));
    if (opening->what_if->with)
        TRY(admit_extra_pod(opening, opening->what_if->with, error));
    opening->node->reject_unknown_resources = opening->what_if->as_scheduler;
    opening->node->log = *COPY_IN(berth_log, opening->what_if->log);
    return BERTH_OK;
}

void opening_free(struct opening *opening)
{
    node_close(opening->node);
}

berth_status berth_fleet_open_node(berth_fleet *fleet, const char *name, const berth_what_if *what_if,
                                   berth_node **node, berth_error *error)
{
    CLEANUP(opening_free)
    struct opening opening = {fleet, NULL, COPY_IN(berth_what_if, what_if), .whole = true};
    TRY(fleet_find_node(fleet, name, &opening.from, error));
    TRY(fleet_open(&opening, error));
    if (!opening.node)
        return FAIL(error, BERTH_NOT_FOUND, "nothing is known of node %s: %s", name,
                    *opening.problem ? opening.problem
                                     : "there is no BerthNode, NodeResourceTopology or Node for it");
    *node = STEAL(opening.node);
    return BERTH_OK;
}
