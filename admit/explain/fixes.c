/* berth_find_fixes: whether a pod is retryable, and the changes that a dry run shows to admit it. */
#include "admit/explain/fixes.h"

#include <string.h>

#include "admit/explain/notes.h"

struct fixes {
    berth_fixes shown;
    struct arena arena;
};

DEFINE_CLEANUP(const berth_fixes *, berth_fixes_free)

berth_status fix_admits(berth_node *fork, const berth_pod *pod, bool *admitted, berth_error *error)
{
    berth_plan plan;
    TRY(plan_pod(&plan, fork, pod, NULL, error));
    *admitted = plan.refusal.stage == NOT_REFUSED;
    return BERTH_OK;
}

berth_status fix_list_unknowns(struct fix_search *search, berth_node *fork, const berth_pod *pod,
                               berth_unknowns *unknowns)
{
    berth_plan plan;
    TRY(plan_pod(&plan, fork, pod, NULL, search->error));
    berth_unknowns bearing = plan_certainty(&plan).verdict;
    plan_had_memory(&plan, unknowns_add_all(unknowns, search->arena, bearing));
    return plan.status;
}

berth_status fix_offer(struct fix_search *search, berth_fix fix)
{
    static const char *const names[] = {[BERTH_FIX_REMOVE_PODS] = "removePods",
                                        [BERTH_FIX_SET_RESOURCE] = "setResource",
                                        [BERTH_FIX_SET_POLICY] = "setPolicy"};
    if (!unknowns_add_all(&fix.unknowns, search->arena, search->rejection->unknowns))
        return FAIL_MEMORY(search->error);
    fix.size = sizeof fix;
    fix.kind_name = names[fix.kind];
    fix.message = keep_text(&search->message, search->arena);
    const berth_fix *kept = fix.message ? arena_copy(search->arena, &fix, sizeof fix) : NULL;
    const berth_fix **slot = kept ? ARENA_PUSH(search->arena, search->fixes, search->count) : NULL;
    if (!slot)
        return FAIL_MEMORY(search->error);
    *slot = kept;
    return BERTH_OK;
}

/* A stock kubelet's stall depends on the policy, so only a fix that changes the policy notes it again. */
static berth_status put_kubelet_faults(struct fix_search *search, berth_fix_kind kind, berth_node *fork,
                                       const berth_pod *pod)
{
    CLEANUP(note_search_free) struct note_search faults = {fork, pod, search->error};
    TRY(note_kubelet_faults(&faults));
    for (EACH_OF(note, faults.notes, faults.count))
        if ((*note)->kind == BERTH_NOTE_KUBELET_STALLS ? kind == BERTH_FIX_SET_POLICY
                                                       : (*note)->kind != BERTH_NOTE_KUBELET_GIVES_TAKEN_CPUS)
            text_printf(&search->message, "; but %s", (*note)->message);
    return BERTH_OK;
}

berth_status fix_offer_if_admitted(struct fix_search *search, berth_fix fix, berth_node *fork,
                                   const berth_pod *pod)
{
    berth_plan plan;
    TRY(plan_pod(&plan, fork, pod, NULL, search->error));
    if (plan.refusal.stage != NOT_REFUSED) {
        text_clear(&search->message);
        return BERTH_OK;
    }
    CLEANUP(admitted_pod_releasep) struct admitted_pod *admitted = NULL;
    TRY(plan_decide(&plan, &admitted));
    CLEANUP(arena_free) struct arena scratch = {0};
    struct misalignments found;
    TRY(find_misalignments(fork, &admitted->decision, &scratch, &found, search->error));
    if (!unknowns_add_all(&fix.unknowns, search->arena, admitted->decision.unknowns))
        return FAIL_MEMORY(search->error);
    fix.unaligned = found.count;
    if (fix.unaligned) {
        text_printf(&search->message,
                    "; the pod is then admitted, but not aligned: container %s uses NUMA nodes ",
                    found.list[0]->container);
        put_short_ids(&search->message, found.list[0]->numa_nodes);
    }
    TRY(put_kubelet_faults(search, fix.kind, fork, pod));
    return fix_offer(search, fix);
}

bool fix_is_blamed(const struct fix_search *search, const char *resource)
{
    for (size_t i = 0; i < search->rejection->cause_count; i++) {
        const berth_cause *cause = search->rejection->causes[i];
        if (strcmp(cause->resource, resource) == 0)
            return true;
        for (size_t at = 0; at < cause->evidence->share_count; at++)
            if (strcmp(cause->evidence->shares[at]->amount.resource, resource) == 0)
                return true;
    }
    return false;
}

bool fix_has_cause(const struct fix_search *search, enum mechanism mechanism)
{
    for (size_t i = 0; i < search->rejection->cause_count; i++)
        if (search->rejection->causes[i]->evidence->mechanism == mechanism)
            return true;
    return false;
}

/* As if the plugin were back, with every device that it had healthy. */
static berth_status revive(berth_node *fork, struct device_resource *resource, berth_error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    struct device *devices = arena_copy(&scratch, resource->devices, resource->count * sizeof *devices);
    const char *name = arena_strdup(&scratch, resource->name); /* the update frees the resource */
    if (!devices || !name)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < resource->count; i++)
        devices[i].healthy = true;
    resource->plugin_away = false;
    /* While a plugin is down, a snapshot may show only the devices that pods hold. */
    if ((!resource->count || !node_enforces(fork)) &&
        !unknowns_add(
            &fork->unknowns, &fork->arena,
            &(berth_unknown){0, BERTH_UNKNOWN_MORE, name,
                             arena_printf(&scratch,
                                          "how many %s the node has is not known while their plugin is down",
                                          name),
                             "bring the plugin back, and ask again"}))
        return FAIL_MEMORY(error);
    return node_update_devices(fork, name, devices, resource->count, error);
}

/* `as_it_is` leaves the plugins that are away as they are. */
static berth_status try_empty_node(struct fix_search *search, bool *as_it_is, berth_fixes *shown)
{
    CLEANUP(node_closep) berth_node *empty = NULL;
    TRY(node_fork(search->fork, NULL, false, &empty, search->error));
    TRY(fix_admits(empty, search->pod, as_it_is, search->error));
    shown->retryable = *as_it_is;
    bool revived = false;
    for (size_t i = 0; i < empty->devices.count; i++) {
        if (!empty->devices.resources[i]->plugin_away)
            continue;
        TRY(revive(empty, empty->devices.resources[i], search->error));
        revived = true;
    }
    if (revived)
        TRY(fix_admits(empty, search->pod, &shown->retryable, search->error));
    return fix_list_unknowns(search, empty, search->pod, &shown->unknowns);
}

static berth_status search_fixes(struct fix_search *search, berth_fixes *shown)
{
    bool empty_admits;
    TRY(try_empty_node(search, &empty_admits, shown));
    if (table_get(&search->fork->by_uid, search->pod->info.uid))
        return BERTH_OK;
    berth_plan plan;
    TRY(plan_pod(&plan, search->fork, search->pod, NULL, search->error));
    if (plan.refusal.stage == NOT_REFUSED)
        return BERTH_OK;
    CLEANUP(admitted_pod_releasep) struct admitted_pod *rejection = NULL;
    TRY(plan_decide(&plan, &rejection));
    search->rejection = &rejection->decision;
    if (!unknowns_add_all(&shown->unknowns, search->arena, rejection->decision.unknowns))
        return FAIL_MEMORY(search->error);
    if (empty_admits)
        TRY(fix_by_removal(search));
    TRY(fix_by_request(search));
    return fix_by_policy(search);
}

berth_status find_fixes(berth_node *fork, const berth_pod *pod, const berth_fixes **found, berth_error *error)
{
    struct fixes *fixes = calloc(1, sizeof *fixes);
    if (!fixes)
        return FAIL_MEMORY(error);
    CLEANUP(berth_fixes_freep) const berth_fixes *shown = &fixes->shown;
    struct fix_search search = {.fork = fork, .pod = pod, .arena = &fixes->arena, .error = error};
    fixes->shown.size = sizeof fixes->shown;
    berth_status status = search_fixes(&search, &fixes->shown);
    text_free(&search.message);
    TRY(status);
    fixes->shown.fixes = search.fixes;
    fixes->shown.fix_count = search.count;
    *found = STEAL(shown);
    return BERTH_OK;
}

void berth_fixes_free(const berth_fixes *shown)
{
    struct fixes *fixes = (struct fixes *)shown;
    if (fixes)
        arena_free(&fixes->arena);
    free(fixes);
}
