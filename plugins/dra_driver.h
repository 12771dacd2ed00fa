/* Blocking calls to a DRA driver, for a batch of claims each. */
#pragma once

#include "plugins/device_plugin/calls.h"

struct driver_claim {
    const char *namespace;
    const char *name;
    const char *uid;     /* once in its batch */
    bool allocated_here; /* by berth, so no API server knows its devices */
};

struct driver_device {
    struct plugin_strings requests; /* none: it is for every request */
    const char *pool;
    const char *name;
    struct plugin_strings cdi_ids;
    const char *share_id; /* NULL for none */
};

struct driver_result {
    /* Refused: the driver gave an error for this claim or for the call, or never got the call. Uncertain:
     * no answer, or none for this claim. A prepare that the driver refused may still be done in part. */
    enum rpc_outcome outcome;
    const char *error;                   /* why, unless done: the driver's own text, not escaped */
    const struct driver_device *devices; /* of a prepare that is done */
    size_t device_count;
};

/* Whether the driver has registered and still listens. Does not call it or block. */
bool dra_driver_is_registered(struct plugin_manager *manager, const char *driver);

/* The names that drivers have registered with, in `arena`; they may no longer listen. False when out of
 * memory. */
MUST_USE bool dra_drivers_list(struct plugin_manager *manager, struct arena *arena,
                               struct plugin_strings *names);

/* NodePrepareResources and NodeUnprepareResources. Each makes one call, to the driver's newest socket that
 * takes it, and always fills `results`, one for each claim in order, with pointers into `arena`.
 *
 *   BERTH_OK            every claim is done
 *   BERTH_NOT_FOUND     no driver got the call, so there is nothing to undo
 *   BERTH_PLUGIN_ERROR  a claim is not done, or the driver answered for one that was not asked about;
 *                       the message names the driver and the first such claim
 *   BERTH_NO_MEMORY     before or after the call: see `results` */
MUST_USE berth_status dra_node_prepare_resources(struct plugin_manager *manager, const char *driver,
                                                 const struct driver_claim *claims, size_t count,
                                                 struct arena *arena, struct driver_result *results,
                                                 berth_error *error);
MUST_USE berth_status dra_node_unprepare_resources(struct plugin_manager *manager, const char *driver,
                                                   const struct driver_claim *claims, size_t count,
                                                   struct arena *arena, struct driver_result *results,
                                                   berth_error *error);
