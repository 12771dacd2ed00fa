/* Goes over a refused pod: first what stopped it, then whatever would have stopped it later. */
#include <string.h>

#include "admit/plan/causes/diagnosis.h"
#include "admit/plan/volumes.h"

enum {
    DIAGNOSIS_STEPS = 1024, /* for all probes together */
    WIDTH_STEPS = 128       /* for the minimum widths of one requester */
};

static bool kubelet_is_choosing(const berth_plan *plan)
{
    return plan->node->config->kubelet_topology_manager.policy && !plan->given;
}

/* The rule of one of the kubelet's policies; RULE_NONE for those that refuse nothing, and for all others. */
static enum width_rule kubelet_rule(const berth_plan *plan)
{
    const char *policy = plan->topology_manager.policy;
    if (plan->node->config->policy_plugin && !kubelet_is_choosing(plan))
        return RULE_NONE;
    if (strcmp(policy, "restricted") == 0)
        return RULE_OWN_WIDTH;
    return strcmp(policy, "single-numa-node") == 0 ? RULE_ONE_NODE : RULE_NONE;
}

static void examine(struct diagnosis *diagnosis, struct requester *requester)
{
    if (!gather_demands(diagnosis->plan, requester))
        return;
    check_supply(diagnosis, requester);
    keep_aligned_demands(diagnosis->plan, requester);
    if (requester->rule != RULE_NONE)
        check_locality(diagnosis, requester);
}

/* When the probes, which are short and know less than the policy, find no smaller reason. */
static void blame_all_demands(struct diagnosis *diagnosis, const struct requester *requester)
{
    const struct demand *tightest = tightest_demand(diagnosis->plan, requester);
    if (!tightest)
        return;
    struct finding *finding = note_row(diagnosis, NO_COMMON_SET, requester, tightest, tightest->rows);
    finding->cause.width = allowed_width(requester, requester->open);
    note_shares(diagnosis, finding, requester, requester->open);
}

static void examine_policy_refusal(struct diagnosis *diagnosis, struct requester requester, bool exhaustive)
{
    const berth_config *config = diagnosis->plan->node->config;
    const berth_refusal *refusal = &diagnosis->plan->refusal.by_policy;
    if (refusal->message) {
        note_finding(diagnosis, POLICY_SAYS, requester.container, "topology", 0)->cause.detail =
            refusal->message;
        return;
    }
    requester.width = refusal->width;
    requester.by_socket = refusal->width > 0 && refusal->flags & BERTH_REFUSAL_TRIED_SOCKETS;
    requester.rule = refusal->width > 0                               ? RULE_COMMON_WIDTH
                     : kubelet_rule(diagnosis->plan) == RULE_ONE_NODE ? RULE_ONE_NODE
                                                                      : RULE_OWN_WIDTH;
    bool for_pod = requester.rule == RULE_COMMON_WIDTH && requester.container == BERTH_WHOLE_POD &&
                   !diagnosis->plan->topology_manager.pod_scope && diagnosis->plan->pod->container_count > 1;
    if (for_pod && !exhaustive)
        return;
    (for_pod ? check_containers_together : examine)(diagnosis, &requester);
    if (!diagnosis->count && exhaustive && (refusal->width > 0 || !config->policy_plugin))
        blame_all_demands(diagnosis, &requester);
}

static void examine_refusal(struct diagnosis *diagnosis, struct requester requester, bool exhaustive)
{
    berth_plan *plan = diagnosis->plan;
    const struct refusal *refusal = &plan->refusal;
    if (refusal->stage == REFUSED_BY_POLICY) {
        examine_policy_refusal(diagnosis, requester, exhaustive);
    } else {
        examine(diagnosis, &requester);
        if (refusal->stage == REFUSED_BY_MEMORY)
            check_memory_hint(diagnosis, &requester);
    }
    if (!exhaustive)
        note_finding(diagnosis, OUT_OF_STEPS, requester.container, "topology", 0)->evidence.figure =
            search_budget(plan->node->config);
}

/* The containers after the refused one. Those in between have taken nothing, so what fails here would fail in
 * any case. */
static void examine_unreached(struct diagnosis *diagnosis, bool confined)
{
    const berth_plan *plan = diagnosis->plan;
    uint64_t flags = plan->refusal.by_policy.width > 0 ? plan->refusal.by_policy.flags : 0;
    bool narrowest = flags & BERTH_REFUSAL_NARROWEST && !(flags & BERTH_REFUSAL_TRIED_SOCKETS);
    enum width_rule rule = narrowest ? RULE_COMMON_WIDTH : kubelet_rule(plan);
    if (plan->topology_manager.pod_scope && plan->refusal.stage == REFUSED_BY_CLAIMS)
        examine(diagnosis, &(struct requester){BERTH_WHOLE_POD, .confined = confined, .rule = rule});
    for (size_t i = plan->allocated[PART_MEMORY]; i < plan->pod->container_count; i++)
        if (i != plan->refusal.container)
            examine(diagnosis,
                    &(struct requester){i, .confined = confined,
                                        .rule = plan->topology_manager.pod_scope ? RULE_NONE : rule});
}

static void check_volumes(struct diagnosis *diagnosis)
{
    berth_plan *plan = diagnosis->plan;
    if (!plan->volumes)
        plan_check_volumes(plan);
    for (size_t i = 0; plan->volumes && i < plan->volumes->fault_count; i++) {
        const struct volume_fault *fault = plan->volumes->faults[i];
        berth_cause *cause =
            &note_finding(diagnosis, VOLUME_NOT_READY, BERTH_WHOLE_POD, fault->resource, fault->asked)->cause;
        cause->available = fault->available;
        cause->detail = fault->detail;
    }
}

void plan_diagnose(berth_plan *plan, const berth_cause *const **causes, size_t *count)
{
    const struct refusal *refusal = &plan->refusal;
    struct diagnosis diagnosis = {.plan = plan, .steps_left = DIAGNOSIS_STEPS};
    bool exhaustive = !plan->searcher.ran_out;
    bool confined =
        refusal->by_policy.width > 0 || (plan->node->policy.table.frees_init && !kubelet_is_choosing(plan));
    plan->searcher.budget = WIDTH_STEPS;
    check_pod_level(&diagnosis);
    if (refusal->stage == REFUSED_BY_CLAIMS)
        check_claims(&diagnosis);
    else if (refusal->stage < REFUSED_BY_OS)
        examine_refusal(&diagnosis, (struct requester){refusal->container, true, confined}, exhaustive);
    if (refusal->stage < REFUSED_BY_OS)
        examine_unreached(&diagnosis, confined);
    check_operating_system(&diagnosis);
    check_requests(&diagnosis);
    const struct driver_fault *fault = &plan->claims.driver_fault;
    if (refusal->stage != REFUSED_BY_CLAIMS && !fault->driver)
        plan_check_drivers(plan);
    if (fault->driver)
        note_finding(&diagnosis, DRIVER_NOT_READY, BERTH_WHOLE_POD, fault->driver, 0)->cause.detail =
            fault->detail;
    if (plan->pod->volumes.count)
        check_volumes(&diagnosis);
    if (!diagnosis.count)
        note_finding(&diagnosis, POLICY_IS_SILENT, refusal->container,
                     refusal->resource ? refusal->resource : "topology", 0)
            ->cause.detail = refusal->resource;
    plan->searcher.ran_out = !exhaustive;
    *causes = diagnosis.causes;
    *count = diagnosis.count;
    plan_had_memory(plan, true);
}
