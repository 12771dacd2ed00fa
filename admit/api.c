/* Every public function of a node, and the only file that asks whether a node is live. */
#include <berth/berth.h>

#include "admit/explain/notes.h"
#include "admit/live/entry.h"
#include "admit/node/storage.h"
#include "admit/plan/given.h"
#include "admit/resize/resize.h"
#include "admit/snapshot/restore.h"
#include "base/sized.h"
#include "base/unknowns.h"

DEFINE_CLEANUP(berth_node *, berth_node_close)

/* Opening and closing */

berth_status berth_node_open(const berth_node_options *options, berth_node **opened, berth_error *error)
{
    if (!SIZE_IS_SET(berth_node_options, options) || !COPY_IN(berth_node_options, options)->snapshot)
        return node_open(options, opened, error);
    CLEANUP(node_sources_free) struct node_sources sources = {*COPY_IN(berth_node_options, options)};
    CLEANUP(node_closep) berth_node *node = NULL;
    TRY(node_sources_complete(&sources, error));
    TRY(node_open(&sources.options, &node, error));
    TRY(berth_snapshot_restore(sources.options.snapshot, node, error));
    *opened = STEAL(node);
    return BERTH_OK;
}

berth_status berth_node_open_live(const berth_node_options *options, const berth_live_options *live,
                                  berth_node **opened, berth_error *error)
{
    if (!SIZE_IS_SET(berth_live_options, live))
        return FAIL(error, BERTH_BAD_INPUT, "berth_live_options.size is not set");
    live = COPY_IN(berth_live_options, live);
    if (!live->root_dir || !*live->root_dir)
        return FAIL(error, BERTH_BAD_INPUT, "a live node needs a root directory");
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(node_open(options, &node, error));
    if (COPY_IN(berth_node_options, options)->snapshot)
        return FAIL(error, BERTH_BAD_INPUT, "a live node starts from its saved state, not from a snapshot");
    TRY(live_open(node, live, error));
    *opened = STEAL(node);
    return BERTH_OK;
}

berth_status berth_node_fork(berth_node *node, const berth_config *config, berth_node **fork,
                             berth_error *error)
{
    LOCK_NODE(node);
    return node_fork(node, config, true, fork, error);
}

berth_status berth_node_join(berth_node *kubelet, berth_node *pinning, berth_node **joined,
                             berth_error *error)
{
    /* A copy, so that two locks are never held at once. */
    CLEANUP(node_closep) berth_node *copy = NULL;
    TRY(berth_node_fork(pinning, NULL, &copy, error));
    LOCK_NODE(kubelet);
    return node_join(kubelet, copy, joined, error);
}

berth_status berth_node_listen(berth_node *node, berth_error *error)
{
    return node->live ? live_listen(node, error)
                      : FAIL(error, BERTH_BAD_INPUT, "only a node that was opened live can listen");
}

void berth_node_interrupt(berth_node *node)
{
    if (node && node->live)
        live_interrupt(node);
}

void berth_node_close(berth_node *node)
{
    if (node && node->live)
        live_close(node);
    node_close(node);
}

berth_status berth_node_add_unknown(berth_node *node, const berth_unknown *unknown, berth_error *error)
{
    if (!SIZE_IS_SET(berth_unknown, unknown) || !unknown->message || unknown->margin < 0)
        return FAIL(error, BERTH_BAD_INPUT, "an unknown needs its size, a message, and no negative margin");
    LOCK_NODE(node);
    return unknowns_add(&node->unknowns, &node->arena, COPY_IN(berth_unknown, unknown)) ? BERTH_OK
                                                                                        : FAIL_MEMORY(error);
}

/* Admission */

static berth_status check_finished(const berth_pod *pod, berth_error *error)
{
    return pod->finished
               ? BERTH_OK
               : FAIL(error, BERTH_BAD_INPUT, "the pod has changed since berth_pod_finish was last called");
}

static berth_status hold(const berth_plan *plan, struct admitted_pod *admitted, struct admitted_pod *replaced,
                         unsigned flags, berth_error *error)
{
    berth_node *node = plan->node;
    TRY(node_make_room(node, admitted, error));
    if (replaced)
        node_release(node, replaced, false);
    plan_commit(plan);
    admitted->spec_digest = plan->pod->spec_digest;
    admitted->volumes_digest = plan->pod->volumes.digest;
    node_add_pod(node, admitted);
    /* AddContainer for the last container frees all that the calls for the earlier ones would. */
    if (flags & BERTH_ADMIT_START)
        node_container_added(node, admitted, admitted->decision.container_count - 1);
    return BERTH_OK;
}

berth_status berth_admit(berth_node *node, const berth_pod *pod, unsigned flags,
                         const berth_decision **decision, berth_error *error)
{
    TRY(check_finished(pod, error));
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
    TRY(check_finished(pod, error));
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

/* Pods that already run */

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
    TRY(check_finished(pod, error));
    berth_status status = resize(node, pod, decision, error);
    if (node->live)
        shared_pool_announce(node);
    return status;
}

static berth_status restore(berth_node *node, const berth_decision *decision, bool started,
                            uint64_t spec_digest, berth_error *error)
{
    const struct progress progress = {started ? decision->container_count : 0, started};
    if (node->live)
        return live_restore(node, decision, progress, spec_digest, error);
    LOCK_NODE(node);
    return node_restore(node, decision, progress, spec_digest, error);
}

berth_status berth_restore(berth_node *node, const berth_decision *decision, unsigned flags,
                           berth_error *error)
{
    /* The copy has every part at its full size, whatever headers the caller was built on. */
    CLEANUP(admitted_pod_releasep) struct admitted_pod *copy = admitted_pod_new(decision);
    if (!copy)
        return FAIL_MEMORY(error);
    copy->decision.volume_count = 0;
    return restore(node, &copy->decision, flags & BERTH_ADMIT_START,
                   copy->decision.request_count ? SPEC_FROM_DECISION : SPEC_UNKNOWN, error);
}

/* The kubelet drops an init container's blocks when a later container starts. */
static bool has_started(const berth_decision *decision)
{
    for (size_t i = 0; i < decision->container_count; i++)
        if (decision->containers[i]->role == BERTH_ROLE_INIT && decision->containers[i]->block_count)
            return false;
    return true;
}

static berth_status restore_running_pod(const berth_snapshot *snapshot, const struct running_pod *running,
                                        berth_node *node, berth_error *error)
{
    CLEANUP(arena_free) struct arena scratch = {0};
    berth_decision decision = running->decision;
    if (!node->live) {
        LOCK_NODE(node);
        if (!snapshot_list_missing_entries(snapshot, node, running, &scratch, &decision.unknowns))
            return FAIL_MEMORY(error);
    }
    return restore(node, &decision, has_started(&decision),
                   running->pod ? running->pod->spec_digest : SPEC_UNKNOWN, error);
}

static berth_status restore_snapshot(const berth_snapshot *snapshot, berth_node *node, berth_error *error)
{
    for (EACH_OF(running, snapshot->running, snapshot->info.running_count))
        TRY(error_wrap(error, restore_running_pod(snapshot, running, node, error), "%s", snapshot->folder));
    LOCK_NODE(node);
    TRY(snapshot_adopt_groups(snapshot, node, error));
    TRY(snapshot_note_gaps(snapshot, node, error));
    return resize_start(node, error);
}

static berth_status prepare_for_snapshot(const berth_snapshot *snapshot, berth_node *node, berth_error *error)
{
    LOCK_NODE(node);
    if (node->first)
        return FAIL(error, BERTH_CONFLICT, "%s: a snapshot needs an empty node, and this one holds pods",
                    snapshot->folder);
    TRY(snapshot_compare(snapshot, node, error));
    if (node->live)
        return BERTH_OK;
    if (snapshot_shows_partitioning(snapshot, node))
        TRY(node_partition_workloads(node, error));
    return snapshot_add_unhealthy_devices(snapshot, node, error);
}

berth_status berth_snapshot_restore(const berth_snapshot *snapshot, berth_node *node, berth_error *error)
{
    TRY(prepare_for_snapshot(snapshot, node, error));
    berth_status status = restore_snapshot(snapshot, node, error);
    for (size_t i = 0; status != BERTH_OK && i < snapshot->info.running_count; i++)
        berth_remove_pod(node, snapshot->running[i].decision.uid, NULL);
    return status;
}

berth_status berth_snapshot_check_start(const berth_snapshot *snapshot, const berth_machine *machine,
                                        const berth_config *config, berth_error *error)
{
    CLEANUP(node_closep) berth_node *node = NULL;
    TRY(node_open(&(berth_node_options){sizeof(berth_node_options), machine, config}, &node, error));
    return snapshot_check_start(snapshot, node, error);
}

berth_status berth_snapshot_look_back(const berth_snapshot *snapshot, berth_node *node, const berth_pod *pod,
                                      const berth_hindsight **hindsight, berth_error *error)
{
    CLEANUP(node_closep) berth_node *fork = NULL;
    TRY(berth_node_fork(node, NULL, &fork, error));
    return snapshot_look_back(snapshot, fork, pod, hindsight, error);
}

/* AddContainer and RemoveContainer */

static berth_status add_container(berth_node *node, const char *pod_uid, const char *container,
                                  const char *container_id, const berth_runtime **runtime, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(runtime_freep) struct runtime *described = NULL;
    CLEANUP(container_map_entry_free) struct container_map_entry mapping = {0};
    struct runtime_sources sources = {0};
    LOCK_NODE(node);
    if (node->live)
        await_admission(node, pod_uid);
    TRY(container_map_find(node, pod_uid, container, container_id, &mapping, error));
    if (node->live)
        TRY(call_before_start(node, &mapping, &arena, &sources, error));
    /* The lock is not dropped from here on. */
    if (runtime)
        TRY(runtime_describe(node, &mapping.admitted->decision, mapping.container, &sources, &described,
                             error));
    TRY(container_map_make_room(node, &mapping, container_id, error));
    if (node->live)
        TRY(save_container_added(node, &mapping, error));
    container_map_add(node, &mapping);
    node_container_added(node, mapping.admitted, mapping.container);
    if (node->live)
        shared_pool_note(node);
    if (runtime)
        *runtime = runtime_finish(STEAL(described), node);
    return BERTH_OK;
}

berth_status berth_add_container(berth_node *node, const char *pod_uid, const char *container,
                                 const char *container_id, const berth_runtime **runtime, berth_error *error)
{
    TRY(add_container(node, pod_uid, container, container_id, runtime, error));
    if (node->live)
        shared_pool_announce(node);
    return BERTH_OK;
}

berth_status berth_remove_container(berth_node *node, const char *container_id, berth_error *error)
{
    struct container_map_entry mapping;
    LOCK_NODE(node);
    if (!container_map_by_id(node, container_id, &mapping))
        return BERTH_OK;
    if (node->live)
        TRY(save_container_removed(node, &mapping, error));
    container_map_remove(node, &mapping);
    return BERTH_OK;
}

/* Removal */

/* The removal stands even if this fails, and the queue is tried again at the next one. */
static void retry_resizes(berth_node *node)
{
    berth_error error = BERTH_ERROR_INIT;
    if (node->live)
        await_resizable(node, NULL);
    if (resize_pass(node, &error) != BERTH_OK)
        log_printf(&node->log, BERTH_LOG_WARNING, "the resizes that wait were not tried again: %s",
                   error.message);
}

static berth_status release_pods(berth_node *node, struct pod_selector *selector, berth_error *error)
{
    LOCK_NODE(node);
    selector->confirmations = node->confirmations;
    if (node->live) {
        await_pod_calls(node, selector);
        TRY(save_removal(node, selector, error));
    }
    size_t before = node->by_uid.count;
    for (struct admitted_pod *admitted = node_next_selected(node, selector, NULL), *next; admitted;
         admitted = next) {
        next = node_next_selected(node, selector, admitted);
        if (node->live) {
            claims_remove_user(node, admitted, false, selector);
            volumes_remove_user(node, admitted, selector);
        }
        node_release(node, admitted, false);
    }
    if (node->resizes_wait && node->by_uid.count < before)
        retry_resizes(node);
    return BERTH_OK;
}

/* Removes all the selected pods, or none. */
static berth_status remove_pods(berth_node *node, struct pod_selector *selector, berth_error *error)
{
    TRY(release_pods(node, selector, error));
    if (node->live)
        live_after_removal(node, selector);
    return BERTH_OK;
}

berth_status berth_remove_pod(berth_node *node, const char *uid, berth_error *error)
{
    return remove_pods(node, &(struct pod_selector){.uid = uid}, error);
}

berth_status berth_remove_pod_named(berth_node *node, const char *namespace_name, const char *name,
                                    berth_error *error)
{
    struct pod_selector selector = {.namespace_name = namespace_name ? namespace_name : "default",
                                    .name = name};
    return remove_pods(node, &selector, error);
}

berth_status berth_keep_pods(berth_node *node, const char *const *uids, size_t uid_count, berth_error *error)
{
    CLEANUP(table_free) struct table kept = {0};
    for (size_t i = 0; i < uid_count; i++)
        if (!table_put(&kept, uids[i], node))
            return FAIL_MEMORY(error);
    return remove_pods(node, &(struct pod_selector){.kept = &kept}, error);
}

/* Objects of DRA, and about volumes */

berth_status berth_node_apply(berth_node *node, const berth_object *object, berth_error *error)
{
    if (object->storage && object->name_only)
        return FAIL(error, BERTH_BAD_INPUT, "%s comes from a DELETED event, and can only be retracted",
                    object->key);
    if (node->live)
        return live_apply(node, object, error);
    LOCK_NODE(node);
    if (object->storage)
        return storage_put(&node->storage, object) ? BERTH_OK : FAIL_MEMORY(error);
    bool awaited = claim_store_awaits(node->claims);
    TRY(claim_store_apply(node->claims, object, error));
    if (awaited && !claim_store_awaits(node->claims))
        unknowns_remove(&node->unknowns, BERTH_UNKNOWN_HELD, "claims");
    return BERTH_OK;
}

berth_status berth_node_retract(berth_node *node, const berth_object *object, berth_error *error)
{
    LOCK_NODE(node);
    if (node->live)
        TRY(save_retraction(node, object, error));
    if (object->storage)
        storage_remove(&node->storage, object->key);
    else
        claim_store_retract(node->claims, object);
    return BERTH_OK;
}

/* Questions */

berth_status berth_node_view(berth_node *node, const berth_view **view, berth_error *error)
{
    LOCK_NODE(node);
    return node_view(node, view, error);
}

berth_id_list berth_node_shared_cpus(berth_node *node, uint32_t *ids)
{
    LOCK_NODE(node);
    return node_list_shared_cpus(node, ids);
}

berth_status berth_list_prepared(berth_node *node, const char *pod_uid, const berth_prepared **prepared,
                                 berth_error *error)
{
    struct admitted_pod *admitted;
    LOCK_NODE(node);
    TRY(node_find_pod(node, pod_uid, &admitted, error));
    return list_prepared(node, admitted, prepared, error);
}

berth_status berth_explain(berth_node *node, const berth_decision *decision,
                           const berth_explanation **explained, berth_error *error)
{
    LOCK_NODE(node);
    return explain_decision(node, decision, explained, error);
}

berth_status berth_find_notes(berth_node *node, const berth_pod *pod, unsigned flags,
                              const berth_notes **found, berth_error *error)
{
    TRY(check_finished(pod, error));
    LOCK_NODE(node);
    return find_notes(node, pod, flags, found, error);
}

berth_status berth_find_fixes(berth_node *node, const berth_pod *pod, const berth_fixes **found,
                              berth_error *error)
{
    TRY(check_finished(pod, error));
    CLEANUP(node_closep) berth_node *fork = NULL;
    TRY(berth_node_fork(node, NULL, &fork, error));
    return find_fixes(fork, pod, found, error);
}
