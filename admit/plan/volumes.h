/* A pod's CSI volumes on a live node or its fork: what each driver is to be asked, or why it cannot be. No
 * driver is called. volume_objects.c follows the objects, and volumes.c checks the node. */
#pragma once

#include "admit/plan/plan.h"
#include "admit/state/codec.h"

struct volume_fault {
    const char *resource; /* the volume's name in the pod, or a driver's */
    const char *detail;
    int64_t asked, available; /* of a driver's limit */
};

struct plan_volumes {
    struct drivers drivers;
    Saved__Volume **items;
    size_t count;
    const struct volume_fault **faults;
    size_t fault_count;
};

/* Adds a fault of the entry of spec.volumes that has this name. */
PRINTF_LIKE(3, 4) void plan_volume_fault(berth_plan *plan, const char *volume, const char *format, ...);

/* NULL for a driver that is not registered. A NULL name stands for any. */
const struct driver_fact *plan_find_csi_driver(const berth_plan *plan, const char *name);

/* The volume without its mounts; or NULL if no CSI driver serves it, or it is not known which. */
Saved__Volume *plan_resolve_volume(berth_plan *plan, const struct pod_volume *wanted);
