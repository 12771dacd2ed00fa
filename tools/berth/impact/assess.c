/* Drains a copy of a node, changes its policy, and admits its pods again. */
#include <string.h>

#include "base/table.h"
#include "base/unknowns.h"
#include "tools/berth/impact/impact.h"

void impact_free(struct impact *impact)
{
    for (size_t i = 0; i < impact->pod_count; i++)
        verdict_free(&impact->pods[i].after);
    berth_view_free(impact->view);
    arena_free(&impact->arena);
}

static berth_status open_drained(berth_node *node, const berth_view *view, const berth_config *config,
                                 berth_node **drained, berth_error *error)
{
    CLEANUP(berth_node_closep) berth_node *copy = NULL;
    TRY(berth_node_fork(node, NULL, &copy, error));
    for (size_t i = 0; i < view->pod_count; i++)
        TRY(berth_remove_pod(copy, view->pods[i]->decision->uid, error));
    return berth_node_fork(copy, config, drained, error);
}

/* To itself, or together with the other containers of its pod. */
static bool has_own_cpus(const berth_placement *placement)
{
    return placement->cpus.count || placement->pod_shared_cpus.count;
}

static unsigned lost_pinning(const berth_decision *before, const berth_decision *after)
{
    unsigned losses = 0;
    for (size_t i = 0; i < before->container_count; i++) {
        for (size_t at = 0; at < after->container_count; at++) {
            const berth_placement *old = before->containers[i], *new = after->containers[at];
            if (strcmp(old->name, new->name) != 0)
                continue;
            losses |= (unsigned)(has_own_cpus(old) && !has_own_cpus(new)) << LOSS_CPUS;
            losses |= (unsigned)(old->memory_nodes.count && !new->memory_nodes.count) << LOSS_MEMORY;
        }
    }
    return losses;
}

static berth_status find_losses(berth_node *node, const berth_decision *before, struct pod_impact *pod,
                                berth_error *error)
{
    pod->losses = lost_pinning(before, pod->after.decision);
    if (!verdict_is_misaligned(&pod->after))
        return BERTH_OK;
    const berth_explanation *explanation;
    TRY(berth_explain(node, before, &explanation, error));
    pod->losses |= (unsigned)!explanation->misalignment_count << LOSS_ALIGNMENT;
    berth_explanation_free(explanation);
    return BERTH_OK;
}

/* `held` has the node's decisions by name, and loses this pod's. */
static berth_status readmit(berth_node *node, berth_node *drained, const berth_pod *pod, struct table *held,
                            struct impact *impact, berth_error *error)
{
    const berth_pod_info *info = berth_pod_describe(pod);
    const char *key = arena_printf(&impact->arena, "%s/%s", info->namespace_name, info->name);
    if (!key)
        return FAIL_MEMORY(error);
    const berth_decision *before = table_remove(held, key);
    struct pod_impact *result = &impact->pods[impact->pod_count++];
    result->after.machine = impact->view->machine;
    TRY(admit_and_explain(drained, pod, ADMIT_WARNINGS | ADMIT_FIXES, &result->after, error));
    bool admitted = result->after.decision->admitted, certain = !result->after.decision->unknowns.count;
    if (admitted && before)
        TRY(find_losses(node, before, result, error));
    impact->guessed += !certain;
    impact->lost += certain && !admitted;
    impact->losing += certain && result->losses;
    return BERTH_OK;
}

/* Pods that the node may hold beside those that it knows of would have to come back too. */
static bool list_unknowns(struct impact *impact, const struct table *untried)
{
    for (size_t i = 0; i < impact->view->unknowns.count; i++) {
        const berth_unknown *unknown = impact->view->unknowns.items[i];
        if (unknown->kind == BERTH_UNKNOWN_REQUESTED &&
            !unknowns_add(&impact->unknowns, &impact->arena, unknown))
            return false;
    }
    return !untried->count ||
           unknowns_add(
               &impact->unknowns, &impact->arena,
               &(berth_unknown){.message = arena_printf(&impact->arena,
                                                        "%zu of the node's pods, such as %s, could not be "
                                                        "tried, since their specs are missing",
                                                        untried->count, untried->entries[0].key),
                                .remedy = "add the output of `kubectl get pods -A --field-selector "
                                          "spec.nodeName=NODE -o json` as pods.json"});
}

berth_status impact_assess(berth_node *node, const berth_config *config, const berth_pod *const *pods,
                           size_t pod_count, struct impact *impact, berth_error *error)
{
    CLEANUP(berth_node_closep) berth_node *drained = NULL;
    CLEANUP(table_free) struct table held = {0};
    TRY(berth_node_view(node, &impact->view, error));
    TRY(open_drained(node, impact->view, config, &drained, error));
    impact->pods = ARENA_NEW(&impact->arena, struct pod_impact, pod_count);
    if (!impact->pods)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < impact->view->pod_count; i++) {
        const berth_decision *decision = impact->view->pods[i]->decision;
        const char *key = arena_printf(&impact->arena, "%s/%s", decision->namespace_name, decision->name);
        if (!key || !table_put(&held, key, (void *)decision))
            return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < pod_count; i++)
        TRY(readmit(node, drained, pods[i], &held, impact, error));
    return list_unknowns(impact, &held) ? BERTH_OK : FAIL_MEMORY(error);
}

enum exit_status impact_exit_status(const struct impact *impact, bool require_aligned)
{
    if (impact->lost || (require_aligned && impact->losing))
        return EXIT_NO;
    return impact->guessed || impact->unknowns.count ? EXIT_UNKNOWN : EXIT_YES;
}
