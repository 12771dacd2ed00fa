/* Admitting a pod, with devices that the node chooses or is given, and resizing it. */
#include <berth/berth.h>

#include "admit/live/entry.h"
#include "admit/plan/given.h"
#include "admit/resize/resize.h"
#include "base/sized.h"
#include "kube/pod_check.h"

static berth_status hold(const berth_plan *plan, struct admitted_pod *admitted, struct admitted_pod *replaced,
                         unsigned flags, berth_error *error)
{
    berth_node *node = plan->node;
    TRY(node_make_room(node, admitted, error));
    if (replaced)
        node_release(node, replaced, false);
    plan_add_pod(plan, admitted);
    /* AddContainer for the last container frees all that the calls for the earlier ones would. */
    if (flags & BERTH_ADMIT_START)
        node_container_added(node, admitted, admitted->decision.container_count - 1);
    return BERTH_OK;
}

berth_status berth_admit(berth_node *node, const berth_pod *pod, unsigned flags,
                         const berth_decision **decision, berth_error *error)
{
    TRY(pod_check_finished(pod, error));
    if (node->live && !(flags & BERTH_ADMIT_DRY_RUN))
        return live_admit(node, pod, flags, decision, error);
    LOCK_NODE(node);
    const struct admitted_pod *held = table_get(&node->by_uid, pod->info.uid);
    if (held) {
        TRY(node_check_same_pod(node, held, pod, error));
        *decision = &admitted_pod_retain(&held->decision)->decision;
        return BERTH_OK;
    }
    /* Allocate, container by container, on a copy of the managers' state: see policies/each_container.c. */
    berth_plan plan;
    TRY(plan_pod(&plan, node, pod, NULL, error));
    CLEANUP(admitted_pod_releasep) struct admitted_pod *admitted = NULL;
    TRY(plan_decide(&plan, &admitted));
    if (admitted->decision.unknowns.count && !(flags & BERTH_ADMIT_DRY_RUN))
        TRY(plan_note_guess(&plan, admitted->decision.unknowns.items[0]));
    if (admitted->decision.admitted && !(flags & BERTH_ADMIT_DRY_RUN))
        TRY(hold(&plan, admitted, NULL, flags, error));
    *decision = &STEAL(admitted)->decision;
    return BERTH_OK;
}

static berth_status refuse_live(const berth_node *node, berth_error *error)
{
    return node->live ? FAIL(error, BERTH_BAD_INPUT,
                             "a live node has its devices from plugins, and chooses them itself")
                      : BERTH_OK;
}

berth_status berth_admit_given(berth_node *node, const berth_pod *pod, const berth_given *given,
                               unsigned flags, const berth_decision **decision, berth_error *error)
{
    TRY(pod_check_finished(pod, error));
    TRY(refuse_live(node, error));
    LOCK_NODE(node);
    struct admitted_pod *held = table_get(&node->by_uid, pod->info.uid);
    berth_plan plan;
    TRY(plan_given_pod(&plan, node, pod, COPY_IN(berth_given, given), flags, held, error));
    CLEANUP(admitted_pod_releasep) struct admitted_pod *admitted = NULL;
    TRY(plan_decide(&plan, &admitted));
    if (admitted->decision.admitted && !(flags & BERTH_ADMIT_DRY_RUN))
        TRY(hold(&plan, admitted, held, flags, error));
    *decision = &STEAL(admitted)->decision;
    return BERTH_OK;
}

berth_status berth_node_set_inventory(berth_node *node, const berth_inventory *inventory, berth_error *error)
{
    TRY(refuse_live(node, error));
    LOCK_NODE(node);
    return node_set_inventory(node, inventory, error);
}

static berth_status resize(berth_node *node, const berth_pod *pod, const berth_decision **decision,
                           berth_error *error)
{
    LOCK_NODE(node);
    if (node->live)
        await_resizable(node, pod);
    return resize_pod(node, pod, decision, error);
}

berth_status berth_resize(berth_node *node, const berth_pod *pod, const berth_decision **decision,
                          berth_error *error)
{
    TRY(pod_check_finished(pod, error));
    berth_status status = resize(node, pod, decision, error);
    if (node->live)
        shared_pool_announce(node);
    return status;
}
