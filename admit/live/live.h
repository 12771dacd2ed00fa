/* What a live node has beyond any other. A change is saved first and then made, both under the node's lock.
 * Functions here need it held, unless they say otherwise; those marked DROPS_LOCK give it up for a while. */
#pragma once

#include "admit/live/entry.h"
#include "admit/state/codec.h"
#include "plugins/plugin_manager.h"

struct live {
    /* These do not change once the node is open. */
    berth_live_options options;
    struct plugin_manager *manager; /* NULL without plugins */
    uint8_t boot_id[36];            /* mounts end with the boot, so a publish is saved with this */
    size_t boot_id_length;          /* 0 if it is not known */

    /* Under the node's lock. */
    pthread_cond_t pod_calls_ended; /* also when a reservation ends */
    struct journal journal;
    struct ledger ledger;
    struct table plugin_resources; /* the resources whose devices come from a plugin */
    struct pod_reservation *reservations;
    cpu_bits *noted_free_cpus;
    bool pool_changed;

    pthread_mutex_t plugin_manager_lock; /* taken before the node's; covers starting and stopping `manager` */
    bool may_listen;

    pthread_mutex_t pool_lock; /* taken before the node's; keeps the host's callbacks in order */
    uint32_t *pool_ids;
};

struct pod_calls {
    berth_node *node;
    struct admitted_pod *admitted;
};

static inline void pod_calls_end(const struct pod_calls *calls)
{
    calls->admitted->callers--;
    pthread_cond_broadcast(&calls->node->live->pod_calls_ended);
}

/* Keeps a held pod from being removed until the end of the block, even while the lock is dropped. */
#define CALLING_FOR(node, admitted)                                                                          \
    __attribute__((unused))                                                                                  \
    CLEANUP(pod_calls_end) struct pod_calls calls_ = {node, ((admitted)->callers++, (admitted))}

/* blame.c */

enum {
    PLUGIN_NAME_SIZE = 320 /* a domain, a slash and a name */
};

/* Which plugin a failure came from. Its failure rejects a pod; any other is an error. */
struct blame {
    const char *kind;                /* such as "device plugin"; NULL while no plugin has failed */
    char resource[PLUGIN_NAME_SIZE]; /* or driver */
    const char *container;
    berth_error error;
};

/* Each returns `status`, and blames the plugin unless it is BERTH_OK or a failure of this process. */
berth_status blame_plugin(struct blame *blame, berth_status status, const char *resource,
                          const char *container);
berth_status blame_driver(struct blame *blame, berth_status status, const char *driver);
berth_status blame_csi_driver(struct blame *blame, berth_status status, const char *driver);

/* Hands the failure to a caller for whom it is an error, not a rejection. */
berth_status blame_report(const struct blame *blame, berth_status status, berth_error *error);

/* reservation.c */

/* A pod that holds its CPUs, memory and devices while plugins are called, and is not saved yet. */
struct pod_reservation {
    struct pod_reservation *next;
    struct admitted_pod *admitted;
    struct memory_state before, after;
};

/* Call it just before the pod is added to the node, and reservation_open just after. */
MUST_USE berth_status reservation_begin(berth_node *node, struct pod_reservation *reservation,
                                        struct arena *arena, berth_error *error);
void reservation_open(berth_node *node, struct pod_reservation *reservation, struct admitted_pod *admitted);

/* Once the pod is saved. */
void reservation_confirm(berth_node *node, struct pod_reservation *reservation);

/* Frees all that the pod holds. Returns when each undo of its claims and volumes was tried, or at the
 * deadline. */
DROPS_LOCK void reservation_cancel(berth_node *node, struct pod_reservation *reservation, int64_t deadline);

/* Takes the memory of the reserved pods, other than `kept`, out of a copy of the node's state. */
void release_reserved_memory(const berth_node *node, const struct admitted_pod *kept,
                             struct memory_state *state);

/* device_plugins.c */

/* The device plugins' answers to Allocate, for one pod. */
struct answers {
    Saved__Answer **items;
    size_t count;
};

/* NULL when there is none. */
const Saved__Answer *find_answer(struct answers answers, size_t container, const char *resource);

/* Calls Allocate, container by container, for each resource that has a plugin. */
DROPS_LOCK MUST_USE berth_status call_allocate(berth_node *node, const berth_decision *pod,
                                               struct arena *arena, struct answers *answers,
                                               struct blame *blame);

/* Calls PreStartContainer for each of the container's resources whose plugin wants it. */
DROPS_LOCK MUST_USE berth_status call_pre_start_container(berth_node *node, const berth_decision *pod,
                                                          size_t container, struct answers answers,
                                                          struct blame *blame);

/* containers.c */

/* What the pod's plugins and drivers have said for one container, in `arena`. */
MUST_USE berth_status gather_runtime_sources(const berth_node *node, const struct admitted_pod *admitted,
                                             size_t container, struct answers answers, struct arena *arena,
                                             struct runtime_sources *sources, berth_error *error);

/* save.c */

/* Saves a reserved pod; with `starts`, as if all its containers had been added. */
MUST_USE berth_status save_pod(berth_node *node, const struct admitted_pod *admitted, struct answers answers,
                               bool starts, berth_error *error);

/* For node->save_resize. */
MUST_USE berth_status save_resize(berth_node *node, const struct admitted_pod *next, berth_error *error);

/* devices.c */

/* The plugin manager's events, which take the lock. */
void devices_listed(void *context, const char *resource, const struct plugin_device *devices, size_t count);
void devices_lost(void *context, const char *resource);

/* Makes each saved resource known, with no healthy device. */
MUST_USE berth_status devices_load(berth_node *node, berth_error *error);

/* Lists what a saved pod holds of plugins' devices, even if they have been withdrawn. */
MUST_USE berth_status devices_load_held(berth_node *node, const berth_decision *pod, struct answers answers,
                                        berth_error *error);

/* objects.c */

MUST_USE berth_status objects_load(berth_node *node, berth_error *error);

/* For a pod that is being removed. */
void objects_save_released(const berth_node *node, const berth_decision *pod, struct delta *delta);

/* load.c */

MUST_USE berth_status live_load(berth_node *node, berth_error *error);

/* shared_pool.c */

MUST_USE berth_status shared_pool_open(berth_node *node, berth_error *error);
