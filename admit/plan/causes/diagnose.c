/* Goes over a refused pod: first what stopped it, then whatever would have stopped it later. */
#include <string.h>

#include "admit/plan/causes/diagnosis.h"

enum {
    DIAGNOSIS_STEPS = 1024, /* for all probes together */
    WIDTH_STEPS = 128       /* for the minimum widths of one subject */
};

/* The rule of one of the kubelet's policies; RULE_NONE for those that refuse nothing, and for all others. */
static enum width_rule kubelet_rule(const berth_config *config)
{
    if (config->policy_plugin)
        return RULE_NONE;
    if (strcmp(config->topology_policy, "restricted") == 0)
        return RULE_OWN_WIDTH;
    return strcmp(config->topology_policy, "single-numa-node") == 0 ? RULE_ONE_NODE : RULE_NONE;
}

static bool allows_sockets(const berth_plan *plan)
{
    const berth_config *config = plan->node->config;
    const char *alignment = NULL, *own = NULL;
    for (EACH_OF(option, config->topology_options, config->topology_option_count)) {
        if (strcmp(option->key, "alignment") == 0)
            alignment = option->value;
        else if (strcmp(option->key, "allow-pod-annotations") == 0 && strchr("tT1", option->value[0]))
            own = pod_annotation(plan->pod, "berth/alignment");
    }
    alignment = own ? own : alignment;
    return !config->policy_plugin && alignment && strcmp(alignment, "socket") == 0;
}

static void examine(struct diagnosis *diagnosis, struct subject *subject)
{
    if (!gather_demands(diagnosis->plan, subject))
        return;
    check_supply(diagnosis, subject);
    keep_aligned_demands(diagnosis->plan, subject);
    if (subject->rule != RULE_NONE)
        check_locality(diagnosis, subject);
}

/* When the probes, which are short and know less than the policy, find no smaller reason. */
static void blame_all_demands(struct diagnosis *diagnosis, const struct subject *subject)
{
    const struct demand *tightest = tightest_demand(diagnosis->plan, subject);
    if (!tightest)
        return;
    struct finding *finding = note_row(diagnosis, NO_COMMON_SET, subject, tightest, tightest->rows);
    finding->cause.width = allowed_width(subject, subject->open);
    note_shares(diagnosis, finding, subject, subject->open);
}

static void examine_policy_refusal(struct diagnosis *diagnosis, struct subject subject, bool exhaustive)
{
    const berth_config *config = diagnosis->plan->node->config;
    const berth_refusal *refusal = &diagnosis->plan->refusal.by_policy;
    if (refusal->message) {
        note_finding(diagnosis, POLICY_SAYS, subject.container, "topology", 0)->cause.detail =
            refusal->message;
        return;
    }
    subject.width = refusal->width;
    subject.by_socket = refusal->width > 0 && allows_sockets(diagnosis->plan);
    subject.rule = refusal->width > 0                      ? RULE_COMMON_WIDTH
                   : kubelet_rule(config) == RULE_ONE_NODE ? RULE_ONE_NODE
                                                           : RULE_OWN_WIDTH;
    bool for_pod = subject.rule == RULE_COMMON_WIDTH && subject.container == BERTH_WHOLE_POD &&
                   !config->pod_scope && diagnosis->plan->pod->container_count > 1;
    if (for_pod && !exhaustive)
        return;
    (for_pod ? check_containers_together : examine)(diagnosis, &subject);
    if (!diagnosis->count && exhaustive && (refusal->width > 0 || !config->policy_plugin))
        blame_all_demands(diagnosis, &subject);
}

static void examine_refusal(struct diagnosis *diagnosis, struct subject subject, bool exhaustive)
{
    berth_plan *plan = diagnosis->plan;
    const struct refusal *refusal = &plan->refusal;
    if (refusal->stage == REFUSED_BY_POLICY) {
        examine_policy_refusal(diagnosis, subject, exhaustive);
    } else {
        examine(diagnosis, &subject);
        if (refusal->stage == REFUSED_BY_MEMORY)
            check_memory_hint(diagnosis, &subject);
    }
    if (!exhaustive) {
        int64_t steps = plan->node->config->search_steps;
        note_finding(diagnosis, OUT_OF_STEPS, subject.container, "topology", 0)->evidence.figure =
            steps ? steps : DEFAULT_SEARCH_STEPS;
    }
}

/* The state lack what the containers in between would take, so what fails here would fail in any case. */
static void examine_unreached(struct diagnosis *diagnosis, bool confined)
{
    const berth_plan *plan = diagnosis->plan;
    const berth_config *config = plan->node->config;
    bool by_aligned = plan->refusal.by_policy.width > 0 && !config->policy_plugin && !allows_sockets(plan);
    enum width_rule rule = by_aligned ? RULE_COMMON_WIDTH : kubelet_rule(config);
    if (config->pod_scope && plan->refusal.stage == REFUSED_BY_CLAIMS)
        examine(diagnosis, &(struct subject){BERTH_WHOLE_POD, .confined = confined, .rule = rule});
    for (size_t i = plan->allocated[PART_MEMORY]; i < plan->pod->container_count; i++)
        if (i != plan->refusal.container)
            examine(diagnosis,
                    &(struct subject){i, .confined = confined, .rule = config->pod_scope ? RULE_NONE : rule});
}

void plan_diagnose(berth_plan *plan, const berth_cause *const **causes, size_t *count)
{
    const struct refusal *refusal = &plan->refusal;
    struct diagnosis diagnosis = {.plan = plan, .steps_left = DIAGNOSIS_STEPS};
    bool exhaustive = !plan->searcher.ran_out;
    bool confined = refusal->by_policy.width > 0 || plan->node->policy.table.frees_init;
    plan->searcher.budget = WIDTH_STEPS;
    if (refusal->stage == REFUSED_BY_CLAIMS)
        check_claims(&diagnosis);
    else if (refusal->stage < REFUSED_BY_OS)
        examine_refusal(&diagnosis, (struct subject){refusal->container, true, confined}, exhaustive);
    if (refusal->stage < REFUSED_BY_OS)
        examine_unreached(&diagnosis, confined);
    check_operating_system(&diagnosis);
    check_requests(&diagnosis);
    if (!diagnosis.count)
        note_finding(&diagnosis, POLICY_IS_SILENT, refusal->container,
                     refusal->resource ? refusal->resource : "topology", 0)
            ->cause.detail = refusal->resource;
    plan->searcher.ran_out = !exhaustive;
    *causes = diagnosis.causes;
    *count = diagnosis.count;
}
