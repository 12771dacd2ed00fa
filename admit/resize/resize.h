/* In-place resize: the kubelet's allocation manager. Each change gives the pod a new record, since a decision
 * never changes. All of it needs the node's lock held, and no call in flight for a pod that may change. */
#pragma once

#include "admit/node/node.h"

/* document.c */

/* The held pod that a document is about, or NULL. */
struct admitted_pod *resize_find_pod(const berth_node *node, const berth_pod *pod);

/* berth_resize. */
MUST_USE berth_status resize_pod(berth_node *node, const berth_pod *pod, const berth_decision **decision,
                                 berth_error *error);

/* queue.c */

/* RetryPendingResizes: gives each queued pod a verdict, once, in order. */
MUST_USE berth_status resize_pass(berth_node *node, berth_error *error);

/* As a kubelet does when it starts: counts each pod by its status, queues those that want other amounts than
 * they have, and makes a pass. */
MUST_USE berth_status resize_start(berth_node *node, berth_error *error);

/* verdict.c: a held pod's decision, with why its resize is pending, and the unknowns that bear on that. */
MUST_USE berth_status resize_describe(berth_node *node, const struct admitted_pod *held,
                                      const berth_decision **decision, berth_error *error);

static inline bool resize_is_pending(const berth_decision *decision)
{
    return decision->resize == BERTH_RESIZE_DEFERRED || decision->resize == BERTH_RESIZE_INFEASIBLE;
}
