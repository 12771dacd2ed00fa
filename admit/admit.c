/* The pod-admit handler. */
#include "admit/live/entry.h"
#include "admit/plan/plan.h"

static berth_status commit(berth_node *node, const berth_plan *plan, struct admitted_pod *admitted,
                           unsigned flags, berth_error *error)
{
    TRY(node_make_room(node, admitted, error));
    plan_commit(plan);
    node_add_pod(node, admitted);
    if (flags & BERTH_ADMIT_START)
        node_container_added(node, admitted, admitted->decision.container_count - 1);
    return BERTH_OK;
}

berth_status berth_admit(berth_node *node, const berth_pod *pod, unsigned flags,
                         const berth_decision **decision, berth_error *error)
{
    if (!pod->finished)
        return FAIL(error, BERTH_BAD_INPUT, "the pod has changed since berth_pod_finish was last called");
    if (node->live && !(flags & BERTH_ADMIT_DRY_RUN))
        return live_admit(node, pod, flags, decision, error);
    LOCK_NODE(node);
    const struct admitted_pod *held = table_get(&node->by_uid, pod->info.uid);
    if (held) {
        *decision = &admitted_pod_retain(&held->decision)->decision;
        return BERTH_OK;
    }
    berth_plan plan;
    TRY(plan_pod(&plan, node, pod, NULL, error));
    CLEANUP(admitted_pod_releasep) struct admitted_pod *admitted = NULL;
    TRY(plan_decide(&plan, &admitted));
    if (admitted->decision.admitted && !(flags & BERTH_ADMIT_DRY_RUN))
        TRY(commit(node, &plan, admitted, flags, error));
    *decision = &STEAL(admitted)->decision;
    return BERTH_OK;
}
