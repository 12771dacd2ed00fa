/* The kubelet's predicateAdmitHandler: the pod's OS, then its requests against node allocatable. */
#include <stdio.h>
#include <string.h>

#include "admit/plan/plan.h"

enum {
    MOST_WARNINGS = 20
};

static bool refuse(berth_plan *plan, enum refusal_stage stage, const char *reason, const char *resource)
{
    plan->refusal = (struct refusal){
        .stage = stage, .reason = reason, .container = BERTH_WHOLE_POD, .resource = resource};
    return false;
}

bool is_other_os(const char *os)
{
    return os && strcmp(os, "linux") != 0;
}

static void warn_of_unknown(berth_plan *plan, const char *resource)
{
    berth_node *node = plan->node;
    if (!node->log.write || node->unknown_resources.count == MOST_WARNINGS ||
        table_get(&node->unknown_resources, resource))
        return;
    char *name = arena_strdup(&node->arena, resource);
    if (!plan_had_memory(plan, name && table_put(&node->unknown_resources, name, name)))
        return;
    const berth_pod_info *pod = &plan->pod->info;
    char place[512] = "";
    if (pod->file)
        snprintf(place, sizeof place, pod->line ? "%s:%u: " : "%s: ", pod->file, pod->line);
    log_printf(&node->log, BERTH_LOG_WARNING,
               "%s%s/%s wants %s, which the node does not have, so it is ignored as the kubelet would; "
               "is it misspelt, or is the device inventory missing?%s",
               place, pod->namespace_name, pod->name, resource,
               node->unknown_resources.count == MOST_WARNINGS ? " (no more such warnings follow)" : "");
}

bool fit_ignores(const berth_node *node, const char *resource)
{
    return strchr(resource, '/') ? !node->reject_unknown_resources
                                 : strcmp(resource, "ephemeral-storage") == 0;
}

/* In the kubelet's order: the node's resources as it lists them, then those that it lacks. NULL if all fit.
 */
static const char *first_insufficient(berth_plan *plan)
{
    const struct fit *fit = &plan->node->fit;
    const struct fit_entry *first = fit_has_room(&fit->entries[0], 1) ? NULL : &fit->entries[0];
    const char *lacking = NULL;
    for (size_t i = 0; i < plan->pod->info.request_count; i++) {
        const berth_amount *request = plan->pod->info.requests[i];
        const struct fit_entry *entry = fit_find(fit, request->resource);
        if (entry) {
            if (!fit_has_room(entry, request->amount) && (!first || entry < first))
                first = entry;
        } else if (!fit_ignores(plan->node, request->resource)) {
            lacking = lacking ? lacking : request->resource;
        } else if (strchr(request->resource, '/')) {
            warn_of_unknown(plan, request->resource);
        }
    }
    return first ? first->name : lacking;
}

bool plan_check_fit(berth_plan *plan)
{
    if (is_other_os(plan->pod->os_label))
        return refuse(plan, REFUSED_BY_OS, "PodOSSelectorNodeLabelDoesNotMatch", NULL);
    if (is_other_os(plan->pod->os_name))
        return refuse(plan, REFUSED_BY_OS, "PodOSNotSupported", NULL);
    const char *resource = first_insufficient(plan);
    if (!resource)
        return !plan_lacks_pod_level_gate(plan) ||
               refuse(plan, REFUSED_BY_POD_LEVEL_GATE, "PodLevelResourcesNotSupported", NULL);
    const char *reason = arena_printf(plan->arena, "OutOf%s", resource);
    plan_had_memory(plan, reason);
    return refuse(plan, REFUSED_BY_FIT, reason, resource);
}
