/* What admit/api/ calls for a node that is live. */
#pragma once

#include <berth/live.h>

#include "admit/live/ledger.h"
#include "admit/node/container_map.h"
#include "admit/runtime/runtime.h"

/* Call these without the node's lock. */

/* Sets node->live, also when it fails later on; live_close then frees it. */
MUST_USE berth_status live_open(berth_node *node, const berth_live_options *options, berth_error *error);
MUST_USE berth_status live_listen(berth_node *node, berth_error *error);
void live_interrupt(berth_node *node);
void live_close(berth_node *node);

MUST_USE berth_status live_admit(berth_node *node, const berth_pod *pod, unsigned flags,
                                 const berth_decision **decision, berth_error *error);
MUST_USE berth_status live_restore(berth_node *node, const berth_decision *decision, struct progress progress,
                                   uint64_t spec_digest, berth_error *error);

/* Saves the object and gives it to the node. */
MUST_USE berth_status live_apply(berth_node *node, const berth_object *object, berth_error *error);

/* Returns when each unprepare, unpublish and unstage that the removal caused has been tried once. */
void live_after_removal(berth_node *node, const struct pod_selector *selector);

/* Tells the host if the shared pool has changed. */
void shared_pool_announce(berth_node *node);

/* The rest need the lock held. */

/* Notes the shared pool as one that the host may have seen. */
void shared_pool_note(berth_node *node);

/* Waits for any admission of that uid to end. Returns the held pod, or NULL. */
DROPS_LOCK struct admitted_pod *await_admission(berth_node *node, const char *uid);

/* Calls NodePrepareResources, NodePublishVolume and PreStartContainer, and gives what the plugins have said,
 * in `arena`. */
DROPS_LOCK MUST_USE berth_status call_before_start(berth_node *node,
                                                   const struct container_map_entry *mapping,
                                                   struct arena *arena, struct runtime_sources *sources,
                                                   berth_error *error);

/* Waits until no selected pod has a call in flight: a plugin must not work on a device that has gone to
 * another pod. */
DROPS_LOCK void await_pod_calls(berth_node *node, const struct pod_selector *selector);

/* Waits until no call is in flight for a queued pod, nor for the one that `pod` is about, unless it is NULL:
 * a resize replaces their records. */
DROPS_LOCK void await_resizable(berth_node *node, const berth_pod *pod);

/* Call it when a pod has been released, also on a node that is not live. A failure is only logged: the
 * release stands, and the queue is tried again at the next one. */
DROPS_LOCK void retry_resizes(berth_node *node);

/* Call it before the pod is released, and ledger_await with `waiter` after. A claim keeps its devices and its
 * last user until it is unprepared. `cancelled` is for a pod that never ran. */
void claims_remove_user(berth_node *node, struct admitted_pod *admitted, bool cancelled, const void *waiter);
void volumes_remove_user(berth_node *node, struct admitted_pod *admitted, const void *waiter);

/* Each saves a change that the caller makes next, before the lock is dropped. */
MUST_USE berth_status save_container_added(berth_node *node, const struct container_map_entry *mapping,
                                           berth_error *error);
MUST_USE berth_status save_container_removed(berth_node *node, const struct container_map_entry *mapping,
                                             berth_error *error);
MUST_USE berth_status save_removal(berth_node *node, const struct pod_selector *selector, berth_error *error);
MUST_USE berth_status save_retraction(berth_node *node, const berth_object *object, berth_error *error);

/* Also for a node that is not live, whose pods have nothing prepared. */
MUST_USE berth_status list_prepared(const berth_node *node, const struct admitted_pod *admitted,
                                    const berth_prepared **prepared, berth_error *error);
