/* An admission on a live node: plan, reserve, call plugins, save and confirm; or roll the whole pod back. */
#include "admit/live/claims.h"
#include "admit/live/preference.h"
#include "admit/live/volumes/volumes.h"
#include "base/os.h"

enum {
    /* A driver that let a prepare hang may do the same with the unprepare, which goes on after this. */
    UNPREPARE_WAIT_MS = 2000
};

struct admission {
    berth_node *node;
    const berth_pod *pod;
    bool starts;
    struct arena arena;
    struct preferred_allocations preferences;
    struct blame blame;
    struct admitted_pod *admitted; /* the result */
};

static void admission_free(struct admission *admission)
{
    admitted_pod_release(admission->admitted);
    preferred_allocations_free(&admission->preferences);
    arena_free(&admission->arena);
}

/* Plans again each time the lock was dropped, so the plan is up to date. Stops if the pod is held. */
DROPS_LOCK static berth_status plan_with_preferences(struct admission *admission, berth_plan *plan)
{
    berth_node *node = admission->node;
    for (bool dropped_lock = true; dropped_lock && !await_admission(node, admission->pod->info.uid);) {
        TRY(claims_await_unprepare(node, admission->pod, &dropped_lock, &admission->blame));
        if (dropped_lock)
            continue;
        TRY(plan_pod(plan, node, admission->pod, preferred_allocations_rewind(&admission->preferences),
                     &admission->blame.error));
        TRY(call_get_preferred_allocation(&admission->preferences, plan, &dropped_lock, &admission->blame));
    }
    return BERTH_OK;
}

/* The runtime's settings are made here only to log their clashes. */
DROPS_LOCK static berth_status pre_start_containers(struct admission *admission, struct answers answers)
{
    berth_node *node = admission->node;
    const struct admitted_pod *admitted = admission->admitted;
    berth_error *error = &admission->blame.error;
    for (size_t container = 0; container < admitted->decision.container_count; container++) {
        TRY(call_pre_start_container(node, &admitted->decision, container, answers, &admission->blame));
        if (!answers.count)
            continue;
        CLEANUP(runtime_freep) struct runtime *runtime = NULL;
        struct runtime_sources sources;
        TRY(gather_runtime_sources(node, admitted, container, answers, &admission->arena, &sources, error));
        TRY(runtime_describe(node, &admitted->decision, container, &sources, &runtime, error));
    }
    return BERTH_OK;
}

DROPS_LOCK static berth_status call_plugins_and_save(struct admission *admission)
{
    berth_node *node = admission->node;
    struct admitted_pod *admitted = admission->admitted;
    struct blame *blame = &admission->blame;
    struct answers answers;
    TRY(claims_add_user(node, admitted, &blame->error));
    /* The plugins' Allocate, container by container. */
    TRY(call_allocate(node, &admitted->decision, &admission->arena, &answers, blame));
    TRY(call_node_prepare_resources(node, admitted, blame));
    TRY(volumes_add_user(node, admitted, blame));
    TRY(call_node_publish_volumes(node, admitted, blame));
    if (!admission->starts)
        return save_pod(node, admitted, answers, false, &blame->error);
    /* Then AddContainer. */
    TRY(pre_start_containers(admission, answers));
    TRY(save_pod(node, admitted, answers, true, &blame->error));
    node_container_added(node, admitted, admitted->decision.container_count - 1);
    return BERTH_OK;
}

DROPS_LOCK static berth_status commit(struct admission *admission, const berth_plan *plan)
{
    berth_node *node = admission->node;
    struct pod_reservation reservation;
    TRY(reservation_begin(node, &reservation, &admission->arena, &admission->blame.error));
    TRY(node_make_room(node, admission->admitted, &admission->blame.error));
    plan_add_pod(plan, admission->admitted);
    reservation_open(node, &reservation, admission->admitted);
    berth_status status = call_plugins_and_save(admission);
    if (status == BERTH_OK)
        reservation_confirm(node, &reservation);
    else
        reservation_cancel(node, &reservation, deadline_in(UNPREPARE_WAIT_MS));
    return status;
}

/* The pod keeps its decision whatever its drivers say: AddContainer tries again, and can fail. */
DROPS_LOCK static void readmit(struct admission *admission, struct admitted_pod *held)
{
    berth_node *node = admission->node;
    struct blame blame = {.error = BERTH_ERROR_INIT};
    admission->admitted = admitted_pod_retain(&held->decision);
    CALLING_FOR(node, held);
    if (call_node_prepare_resources(node, held, &blame) != BERTH_OK)
        log_printf(&node->log, BERTH_LOG_WARNING, "%s/%s: its claims were not prepared again: %s",
                   held->decision.namespace_name, held->decision.name, blame.error.message);
    if (call_node_publish_volumes(node, held, &blame) != BERTH_OK)
        log_printf(&node->log, BERTH_LOG_WARNING, "%s/%s: its volumes were not published again: %s",
                   held->decision.namespace_name, held->decision.name, blame.error.message);
}

static berth_status decide(struct admission *admission)
{
    LOCK_NODE(admission->node);
    berth_plan plan;
    berth_status planned = plan_with_preferences(admission, &plan);
    /* Another thread may have admitted it while this one waited for a plugin, even one that then failed. */
    struct admitted_pod *held = await_admission(admission->node, admission->pod->info.uid);
    if (held) {
        admission->blame.kind = NULL;
        TRY(node_check_same_pod(admission->node, held, admission->pod, &admission->blame.error));
        readmit(admission, held);
        return BERTH_OK;
    }
    TRY(planned);
    TRY(plan_decide(&plan, &admission->admitted));
    return admission->admitted->decision.admitted ? commit(admission, &plan) : BERTH_OK;
}

static berth_status reject(struct admission *admission, const berth_decision **decision, berth_error *error)
{
    const berth_pod *pod = admission->pod;
    const struct blame *blame = &admission->blame;
    const berth_cause cause = {
        .size = sizeof cause,
        .kind = BERTH_CAUSE_PLUGIN,
        .container = blame->container,
        .resource = blame->resource,
        .detail = arena_printf(&admission->arena, "%s %s", blame->kind, blame->error.message)};
    const berth_decision draft = {.namespace_name = pod->info.namespace_name,
                                  .name = pod->info.name,
                                  .uid = pod->info.uid,
                                  .exhaustive = true,
                                  .reason = "UnexpectedAdmissionError",
                                  .requests = pod->info.requests,
                                  .request_count = pod->info.request_count,
                                  .causes = (const berth_cause *[]){&cause},
                                  .cause_count = 1};
    struct admitted_pod *admitted = cause.detail ? admitted_pod_new(&draft) : NULL;
    if (!admitted)
        return FAIL_MEMORY(error);
    *decision = &admitted->decision;
    return BERTH_OK;
}

berth_status live_admit(berth_node *node, const berth_pod *pod, unsigned flags,
                        const berth_decision **decision, berth_error *error)
{
    CLEANUP(admission_free)
    struct admission admission = {node, pod, flags & BERTH_ADMIT_START, .blame.error = BERTH_ERROR_INIT};
    berth_status status = decide(&admission);
    shared_pool_announce(node);
    if (admission.blame.kind)
        return reject(&admission, decision, error);
    TRY(blame_report(&admission.blame, status, error));
    *decision = &STEAL(admission.admitted)->decision;
    return BERTH_OK;
}

static berth_status restore(berth_node *node, const berth_decision *decision, struct progress progress,
                            uint64_t spec_digest, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct pod_reservation reservation;
    LOCK_NODE(node);
    TRY(reservation_begin(node, &reservation, &arena, error));
    TRY(node_restore(node, decision, progress, spec_digest, error));
    reservation_open(node, &reservation, node->last);
    berth_status status = claims_add_user(node, reservation.admitted, error);
    if (status == BERTH_OK)
        status = save_pod(node, reservation.admitted, (struct answers){0}, false, error);
    if (status == BERTH_OK)
        reservation_confirm(node, &reservation);
    else
        reservation_cancel(node, &reservation, 0);
    return status;
}

berth_status live_restore(berth_node *node, const berth_decision *decision, struct progress progress,
                          uint64_t spec_digest, berth_error *error)
{
    TRY(check_savable(decision, error));
    berth_status status = restore(node, decision, progress, spec_digest, error);
    shared_pool_announce(node);
    return status;
}
