/* Staging and publishing a pod's volumes, as operations in the ledger. A persistent volume has one stage,
 * even if its driver never gets that call, and each pod's publish is a child of it. Functions need the node's
 * lock held. */
#pragma once

#include "admit/live/live.h"

struct volume_operation {
    struct operation operation;
    struct arena arena;
    const Saved__Volume *volume; /* as its first user has it */
};

static inline const Saved__Volume *volume_of(const struct operation *operation)
{
    return ((const struct volume_operation *)operation)->volume;
}

/* operations.c */

extern const struct operation_kind stage_kind, publish_kind;

/* Makes the pod a user of its volumes. Call volumes_remove_user after a failure too. It drops the lock only
 * for a reserved pod, if an earlier pod of its uid has left another volume at the same path. */
DROPS_LOCK MUST_USE berth_status volumes_add_user(berth_node *node, struct admitted_pod *admitted,
                                                  struct blame *blame);

/* The CSI drivers, and the volumes that they have yet to let go of. False when out of memory. */
MUST_USE bool volumes_list_drivers(const berth_node *node, struct arena *arena, struct drivers *drivers);

/* Before the pods are restored. */
MUST_USE berth_status volumes_load(berth_node *node, berth_error *error);

/* calls.c */

DROPS_LOCK berth_status volume_perform(void *context, struct operation_call *call, berth_error *error);
DROPS_LOCK berth_status volume_undo(void *context, struct operation_call *call, berth_error *error);

/* Calls NodeStageVolume and NodePublishVolume for what is not done yet. */
DROPS_LOCK MUST_USE berth_status call_node_publish_volumes(berth_node *node,
                                                           const struct admitted_pod *admitted,
                                                           struct blame *blame);

/* mounts.c: adds a container's mounts and block devices, in `arena`, and binds its subPaths. */
DROPS_LOCK MUST_USE berth_status volumes_add_to_runtime(berth_node *node, const struct admitted_pod *admitted,
                                                        size_t container, struct arena *arena,
                                                        struct runtime_sources *sources, berth_error *error);
