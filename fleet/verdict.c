/* Whether a node would admit a pod: the plan of an admission, without the decision that is made from it. */
#include "admit/explain/explain.h"
#include "base/sized.h"
#include "fleet/fleet.h"
#include "kube/pod_check.h"

static void swap_arenas(struct arena *a, struct arena *b)
{
    struct arena kept = *a;
    *a = *b;
    *b = kept;
}

/* Lends the fleet's arenas to a node, or takes them back. */
static void exchange_arenas(berth_fleet *fleet, berth_node *node)
{
    swap_arenas(&fleet->plan_arena, &node->plan_arena);
    swap_arenas(&fleet->search_arena, &node->search_arena);
    swap_arenas(&fleet->policy_arena, &node->policy.scratch);
}

static berth_status find_cause(berth_plan *plan, berth_verdict *verdict)
{
    const berth_cause *const *causes;
    size_t count;
    plan_diagnose(plan, &causes, &count);
    TRY(plan->status);
    verdict->cause = causes[0]->kind;
    verdict->resource = arena_strdup(plan->arena, causes[0]->resource ? causes[0]->resource : "");
    return verdict->resource ? BERTH_OK : FAIL_MEMORY(plan->error);
}

static numa_set numa_in_use(const berth_plan *plan)
{
    numa_set used = 0;
    for (size_t i = 0; i < plan->pod->container_count; i++) {
        const struct placed *placed = plan->pools ? &plan->pools->placed : &plan->placed[i];
        used |= placed->memory_nodes;
        FOR_EACH_BIT (cpu, placed->cpus, placed->cpus ? plan->node->cpus.layout.words : 0)
            used |= numa_only(plan->node->machine->cpus[cpu].numa);
        for (EACH_OF(want, plan->wants[i].devices, plan->wants[i].device_count)) {
            FOR_EACH_BIT (index, want->taken, want->plan->resource->words) {
                numa_set numa = want->plan->resource->devices[index].numa;
                used |= numa && !(numa & used) ? numa_only(numa_lowest(numa)) : 0;
            }
        }
    }
    return used;
}

/* It leaves the pod in the node's state. */
static berth_status find_score(berth_plan *plan, berth_verdict *verdict)
{
    verdict->width = numa_width(numa_in_use(plan));
    verdict->aligned = verdict->width <= 1;
    if (!verdict->aligned) {
        CLEANUP(admitted_pod_releasep) struct admitted_pod *admitted = NULL;
        struct misalignments found;
        TRY(plan_decide(plan, &admitted));
        TRY(find_misalignments(plan->node, &admitted->decision, plan->arena, &found, plan->error));
        verdict->aligned = !found.count;
    }
    int64_t before = count_beyond_share(plan->node);
    plan_commit(plan);
    verdict->stranded = count_beyond_share(plan->node) - before;
    return BERTH_OK;
}

static berth_status judge(berth_node *node, const berth_pod *pod, unsigned flags, berth_verdict *verdict,
                          berth_error *error)
{
    berth_plan plan;
    TRY(plan_pod(&plan, node, pod, NULL, error));
    verdict->admitted = plan.refusal.stage == NOT_REFUSED;
    verdict->reason = verdict->admitted ? NULL : plan.refusal.reason;
    verdict->certain = !plan_certainty(&plan).verdict.count;
    if (verdict->admitted)
        return flags & BERTH_ASK_SCORE ? find_score(&plan, verdict) : plan.status;
    return flags & BERTH_ASK_CAUSE ? find_cause(&plan, verdict) : plan.status;
}

const berth_verdict verdict_of_unknown_node = {sizeof(berth_verdict), .admitted = true, .resource = ""};

/* `node` is NULL when nothing is known of it. */
static berth_status answer(berth_fleet *fleet, berth_node *node, const berth_pod *pod, unsigned flags,
                           const berth_verdict **verdict, berth_error *error)
{
    TRY(pod_check_finished(pod, error));
    fleet->verdict = verdict_of_unknown_node;
    berth_pod without_claims;
    if (pod->claim_count) {
        without_claims = *pod;
        without_claims.claim_count = 0;
        pod = &without_claims;
    }
    if (node) {
        exchange_arenas(fleet, node);
        berth_status status = judge(node, pod, flags, &fleet->verdict, error);
        exchange_arenas(fleet, node);
        TRY(status);
    }
    *verdict = &fleet->verdict;
    return BERTH_OK;
}

berth_status fleet_ask_node(berth_fleet *fleet, struct fleet_node *node, const berth_pod *pod, unsigned flags,
                            const berth_verdict **verdict, berth_error *error)
{
    if (node && node->stale)
        TRY(fleet_refresh(fleet, node, error));
    return answer(fleet, node && node->shape ? shape_load(node) : NULL, pod, flags, verdict, error);
}

berth_status berth_fleet_ask(berth_fleet *fleet, const char *node_name, const berth_pod *pod, unsigned flags,
                             const berth_verdict **verdict, berth_error *error)
{
    return fleet_ask_node(fleet, table_get(&fleet->nodes, node_name), pod, flags, verdict, error);
}

berth_status berth_fleet_ask_if(berth_fleet *fleet, const char *node_name, const berth_pod *pod,
                                const berth_what_if *what_if, unsigned flags, const berth_verdict **verdict,
                                berth_error *error)
{
    CLEANUP(opening_free)
    struct opening opening = {fleet, table_get(&fleet->nodes, node_name), COPY_IN(berth_what_if, what_if)};
    if (opening.from)
        TRY(fleet_open(&opening, error));
    return answer(fleet, opening.node, pod, flags, verdict, error);
}
