/* Where the public functions of a node go when it is live. Each takes the node's lock itself. */
#pragma once

#include <berth/container.h>

#include "admit/node/node.h"

MUST_USE berth_status live_admit(berth_node *node, const berth_pod *pod, unsigned flags,
                                 const berth_decision **decision, berth_error *error);
MUST_USE berth_status live_restore(berth_node *node, const berth_decision *decision, struct progress progress,
                                   berth_error *error);

typedef bool pod_filter(const struct admitted_pod *admitted, const void *context);

/* Removes all the pods that `chosen` picks, or none. */
MUST_USE berth_status live_remove(berth_node *node, pod_filter *chosen, const void *context,
                                  berth_error *error);

MUST_USE berth_status live_add_container(berth_node *node, const char *pod_uid, const char *container,
                                         const char *container_id, const berth_runtime **runtime,
                                         berth_error *error);
MUST_USE berth_status live_remove_container(berth_node *node, const char *container_id, berth_error *error);

MUST_USE berth_status live_apply(berth_node *node, const berth_object *object, berth_error *error);
MUST_USE berth_status live_retract(berth_node *node, const berth_object *object, berth_error *error);

/* Ends the threads and unlocks the folder. */
void live_close(berth_node *node);
