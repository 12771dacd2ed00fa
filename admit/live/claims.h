/* Preparing and unpreparing a pod's claims, as operations in the ledger: one for each claim and driver.
 * Functions need the node's lock held. */
#pragma once

#include "admit/live/live.h"

struct preparation {
    struct operation operation;
    struct arena arena;
    struct admitted_pod *first_user; /* `claim` lies in it */
    const berth_claim_allocation *claim;
    struct admitted_pod *last_user; /* in whose name the devices are held until the unprepare; or NULL */
    bool was_used;
    bool allocated_here;
};

static inline struct preparation *preparation_of(const struct operation *operation)
{
    return (struct preparation *)operation;
}

extern const struct operation_kind preparation_kind;
DROPS_LOCK berth_status preparation_perform(void *node, struct operation_call *call, berth_error *error);
DROPS_LOCK berth_status preparation_undo(void *node, struct operation_call *call, berth_error *error);

/* Makes the pod a user of the claims that it needs prepared. Call claims_remove_user after a failure too. */
MUST_USE berth_status claims_add_user(berth_node *node, struct admitted_pod *admitted, berth_error *error);

/* For the node's list_drivers. */
MUST_USE bool claims_list_drivers(const berth_node *node, struct arena *arena, struct drivers *drivers);

/* One call for each driver that has a claim to prepare. For a pod that is not just being admitted, a driver
 * that is away counts as done if what it answered before the restart is saved. */
DROPS_LOCK MUST_USE berth_status call_node_prepare_resources(berth_node *node,
                                                             const struct admitted_pod *admitted,
                                                             struct blame *blame);

/* A template gives a pod of the same uid a claim of the same UID, so the earlier claim must be unprepared
 * first. Sets `waited` if it dropped the lock. */
DROPS_LOCK MUST_USE berth_status claims_await_unprepare(berth_node *node, const berth_pod *pod, bool *waited,
                                                        struct blame *blame);

/* The driver's saved answer, in `arena`; NULL when there is none. */
MUST_USE berth_status claims_saved_result(const berth_node *node, const struct operation *operation,
                                          struct arena *arena, const Saved__ClaimResult **result,
                                          berth_error *error);

/* What the drivers answered for one of the pod's claims, in `arena`. `drivers` has one name for each device.
 */
struct prepared_devices {
    const Saved__PreparedDevice **items;
    const char **drivers;
    size_t count;
};

MUST_USE berth_status claims_prepared_devices(const berth_node *node, const struct admitted_pod *admitted,
                                              const berth_claim_allocation *claim, struct arena *arena,
                                              struct prepared_devices *devices, berth_error *error);

/* Before the pods are restored, and after: what no pod uses keeps its devices until it is unprepared. */
MUST_USE berth_status claims_load(berth_node *node, berth_error *error);
MUST_USE berth_status claims_hold_unused(berth_node *node, berth_error *error);
