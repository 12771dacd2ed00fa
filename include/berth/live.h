/* A live node: real device plugins, DRA and CSI drivers, and state that survives a crash. */
#ifndef BERTH_LIVE_H
#define BERTH_LIVE_H

#include <berth/node.h>

typedef enum berth_call_outcome {
    BERTH_CALL_DONE,
    BERTH_CALL_REFUSED,
    BERTH_CALL_UNCERTAIN, /* a deadline or a lost connection: the work may have been done */
} berth_call_outcome;

/* The callbacks may be NULL. They run on any thread, and must not call back into berth. */
typedef struct berth_live_options {
    size_t size;
    const char *root_dir; /* made if absent; holds every socket and all state */
    bool without_plugins; /* keep state there, but listen for no plugin: devices are the inventory's alone */
    void *context;
    /* Containers without CPUs of their own are to be moved to these. */
    void (*shared_pool_changed)(void *context, berth_id_list cpus);
    void (*plugin_called)(void *context, const char *plugin, const char *method, berth_call_outcome outcome,
                          int64_t nanoseconds);
    /* Open even if the machine or the policy has changed, if the saved placements are still possible. */
    bool accept_changes;
} berth_live_options;

/* Locks the folder and opens the node with the pods saved there. Every change is saved before its call
 * returns. BERTH_CONFLICT says that another manager has the folder; BERTH_BAD_STATE that the state is damaged
 * or contradicts the machine or policy, in which case it is left as it is. It also fails as berth_node_open
 * does, and with BERTH_SYSTEM_ERROR if the folder cannot be used. */
BERTH_API berth_status berth_node_open_live(const berth_node_options *options, const berth_live_options *live,
                                            berth_node **node, berth_error *error);

/* Starts to take registrations from plugins and drivers. Fails with BERTH_BAD_INPUT unless the node was
 * opened live with plugins, BERTH_CONFLICT on a second call or after berth_node_interrupt, and
 * BERTH_SYSTEM_ERROR if a socket cannot be made. */
BERTH_API berth_status berth_node_listen(berth_node *node, berth_error *error);

/* Makes running and future calls to plugins fail at once, so that other threads return and the node can be
 * closed. Does nothing to a node that is not live. */
BERTH_API void berth_node_interrupt(berth_node *node);

/* Removes every pod whose uid is not listed. Works on any node. A pod that another thread is still
 * admitting stays. */
BERTH_API berth_status berth_keep_pods(berth_node *node, const char *const *uids, size_t uid_count,
                                       berth_error *error);

/* A device as its DRA driver described it when it prepared the claim. */
typedef struct berth_prepared_device {
    size_t size;
    const char *claim; /* the name of an entry of spec.resourceClaims */
    const char *driver;
    const char *pool;
    const char *device;
    const char *const *requests; /* none: it is for every request */
    size_t request_count;
    const char *const *cdi_devices;
    size_t cdi_device_count;
    const char *share_id; /* NULL unless the driver gave one */
} berth_prepared_device;

typedef struct berth_prepared {
    size_t size;
    const berth_prepared_device *const *devices; /* in the order of spec.resourceClaims */
    size_t device_count;
} berth_prepared;

/* What is prepared for a pod, as PodResources reports it. Calls no driver; a node that is not live has
 * nothing prepared. BERTH_NOT_FOUND is an unknown pod, or one that is still being admitted. */
BERTH_API berth_status berth_list_prepared(berth_node *node, const char *pod_uid,
                                           const berth_prepared **prepared, berth_error *error);

BERTH_API void berth_prepared_free(const berth_prepared *prepared);

#endif
