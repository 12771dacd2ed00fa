/* Holding pods that already run: one by its decision, or all of a snapshot. */
#include <berth/berth.h>

#include "admit/live/entry.h"
#include "admit/resize/resize.h"
#include "admit/snapshot/restore.h"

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
