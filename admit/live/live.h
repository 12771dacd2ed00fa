/* What a live node has beyond any other. A change is saved first and then made, both under the node's lock;
 * the lock is dropped for every call to a plugin. Functions here need it held, unless they say otherwise. */
#pragma once

#include <berth/live.h>

#include "admit/live/entry.h"
#include "admit/live/ledger.h"
#include "admit/runtime/runtime.h"
#include "admit/state/codec.h"
#include "plugins/plugin_manager.h"

struct live {
    /* These do not change once the node is open. */
    berth_live_options options;
    struct plugin_manager *manager; /* NULL without plugins */

    /* Under the node's lock. */
    pthread_cond_t settled; /* a pod's calls out have ended */
    struct journal journal;
    struct ledger ledger;
    struct table plugin_resources; /* the resources whose devices come from a plugin */
    struct reservation_in_flight *reservations;
    cpu_bits *noted_free_cpus;
    bool pool_changed;

    pthread_mutex_t plugin_manager_lock; /* taken before the node's; covers starting and stopping the hub */
    bool may_listen;

    pthread_mutex_t pool_lock; /* taken before the node's; keeps the host's callbacks in order */
    uint32_t *pool_ids;
};

static inline void node_relock(berth_node **node)
{
    pthread_mutex_lock(&(*node)->lock);
}

/* Drops the node's lock until the end of the block. */
#define UNLOCK_NODE(node)                                                                                    \
    __attribute__((unused)) CLEANUP(node_relock) berth_node *unlocked_ =                                     \
        (pthread_mutex_unlock(&(node)->lock), (node))

struct pod_calls {
    berth_node *node;
    struct admitted_pod *admitted;
};

static inline void pod_calls_end(const struct pod_calls *calls)
{
    calls->admitted->callers--;
    pthread_cond_broadcast(&calls->node->live->settled);
}

/* Keeps a held pod from being removed until the end of the block, while the lock comes and goes. */
#define CALLING_FOR(node, admitted)                                                                          \
    __attribute__((unused))                                                                                  \
    CLEANUP(pod_calls_end) struct pod_calls calls_ = {node, ((admitted)->callers++, (admitted))}

/* blame.c */

enum {
    PLUGIN_NAME_SIZE = 320 /* a domain, a slash and a name */
};

/* A call out that may fail, and who is to blame if it does. */
struct blame {
    const char *kind;                /* "device plugin" or "DRA driver"; NULL while no plugin has failed */
    char resource[PLUGIN_NAME_SIZE]; /* or driver */
    const char *container;
    berth_error error;
};

/* Each returns `status`, and blames the plugin unless it is BERTH_OK or a failure of this process. */
berth_status blame_plugin(struct blame *blame, berth_status status, const char *resource,
                          const char *container);
berth_status blame_driver(struct blame *blame, berth_status status, const char *driver);

/* Hands the failure to a caller for whom it is an error, not a rejection. */
berth_status blame_report(const struct blame *blame, berth_status status, berth_error *error);

/* reservation.c */

/* A pod that the state show as held, and that is not saved yet. */
struct reservation_in_flight {
    struct reservation_in_flight *next;
    struct admitted_pod *admitted;
    struct memory_state before, after;
};

/* Call it just before the pod enters the state, and reservation_open just after. */
MUST_USE berth_status reservation_begin(berth_node *node, struct reservation_in_flight *reservation,
                                        struct arena *arena, berth_error *error);
void reservation_open(berth_node *node, struct reservation_in_flight *reservation,
                      struct admitted_pod *admitted);

/* Saves the pod with the plugins' answers; `starts` adds all its containers. Cancel it after a failure. */
MUST_USE berth_status reservation_confirm(berth_node *node, struct reservation_in_flight *reservation,
                                          Saved__Answer **answers, size_t answer_count, bool starts,
                                          berth_error *error);

/* Frees all that the pod holds. Returns when its claims' unprepare was tried, or at the deadline. */
void reservation_cancel(berth_node *node, struct reservation_in_flight *reservation, int64_t deadline);

/* The held pod of that uid, or NULL, after waiting for an admission of it to end. */
struct admitted_pod *settled_pod(berth_node *node, const char *uid);

/* The memory state without the reserved pods other than `kept`. False, and the delta fails, without memory.
 */
bool draft_memory(const berth_node *node, const struct admitted_pod *kept, struct memory_state *state,
                  struct delta *delta);

/* Saves `progress`, and the container ids with that of `container` replaced by `id`, which may be NULL. */
void save_progress(const struct admitted_pod *admitted, struct progress progress, size_t container,
                   const char *id, struct delta *delta);

/* device_plugins.c */

struct answers {
    Saved__Answer **items;
    size_t count;
};

/* Calls Allocate for each container and resource that has a plugin. */
MUST_USE berth_status call_allocate(berth_node *node, const berth_decision *pod, struct arena *arena,
                                    struct answers *answers, struct blame *blame);

/* Calls PreStartContainer for each of the container's resources whose plugin wants it. */
MUST_USE berth_status call_pre_start_container(berth_node *node, const berth_decision *pod, size_t container,
                                               struct answers answers, struct blame *blame);

/* runtime_describe, with what the pod's plugins and drivers have said. */
MUST_USE berth_status describe_container(berth_node *node, const struct admitted_pod *admitted,
                                         size_t container, struct answers answers, struct runtime **runtime,
                                         berth_error *error);

/* devices.c */

/* The hub's events, which take the lock. */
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

/* pool.c */

MUST_USE berth_status pool_open(berth_node *node, berth_error *error);

/* Notes the shared pool as one that the host may have seen. */
void pool_note(berth_node *node);

/* Tells the host if the pool has changed. Call it without the lock. */
void pool_announce(berth_node *node);
