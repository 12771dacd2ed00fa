/* A Kubernetes node: admits pods, and records what they hold. */
#ifndef BERTH_NODE_H
#define BERTH_NODE_H

#include <berth/config.h>
#include <berth/decision.h>
#include <berth/inventory.h>
#include <berth/machine.h>
#include <berth/pod.h>
#include <berth/policy.h>

/* Any number of threads may call at once, up to berth_node_close. */
typedef struct berth_node berth_node;
typedef struct berth_snapshot berth_snapshot; /* see berth/snapshot.h */

typedef struct berth_node_options {
    size_t size;
    const berth_machine *machine;
    const berth_config *config;
    const berth_inventory *inventory; /* may be NULL */
    const berth_log *log;             /* copied; may be NULL */
    const char *node_name;            /* picks the ResourceSlices of this node; NULL takes all */
    /* Reject a pod that wants an extended resource which the node lacks. Without it such a resource is
     * ignored with a warning, since the kubelet leaves that to the scheduler. */
    bool reject_unknown_resources;
    /* Copied; their contexts must outlive the node and its forks. */
    const berth_hint_provider *const *hint_providers;
    size_t hint_provider_count;
    /* May be NULL. Called for each resize that is accepted, at once or from the queue, with the pod's new
     * decision, which is valid during the call. It runs under the node's lock, and must not call back into
     * berth. A fork does not have it. */
    void (*resized)(void *context, const berth_decision *decision);
    void *context;
    /* May be NULL. A kubelet's state to start from. Its files then stand in for the machine, config,
     * inventory and node name where those are NULL. For a config or inventory that it lacks too, one is
     * assumed. */
    const berth_snapshot *snapshot;
    /* For a policy that comes from the snapshot, in place of its version; may be NULL. */
    const char *kubelet_version;
} berth_node_options;

enum {
    BERTH_ADMIT_START = 1 << 0,   /* after Allocate, run AddContainer for every container */
    BERTH_ADMIT_DRY_RUN = 1 << 1, /* decide, but hold nothing and call no plugin */
};

/* Opens a node: empty, or with a snapshot's pods. It has the unknowns of all its parts. Fails with
 * BERTH_BAD_INPUT if an option is missing or wrong, if the policy's plugin cannot be loaded, or if a kubelet
 * would refuse this policy on this machine; with a snapshot, also as reading its files and
 * berth_snapshot_restore do. */
BERTH_API berth_status berth_node_open(const berth_node_options *options, berth_node **node,
                                       berth_error *error);

/* Sets `fork` to a separate node with the same devices, objects and placed pods, for trying changes. It saves
 * nothing and calls no plugin. `config` replaces the policy, unless NULL. Fails as berth_node_open does, and
 * with BERTH_CONFLICT if a pod's placement is not possible under `config`. */
BERTH_API berth_status berth_node_fork(berth_node *node, const berth_config *config, berth_node **fork,
                                       berth_error *error);

/* Frees the node. No other call on it may be running. Decisions and views stay valid, and a live node's saved
 * state stays on disk. */
BERTH_API void berth_node_close(berth_node *node);

/* Tells the node of a fact that is missing; berth_node_view lists them all. Later decisions on which it bears
 * are not certain, except on a live node, whose decisions are the facts. Fails with BERTH_BAD_INPUT if it has
 * no size or message, or a negative margin. */
BERTH_API berth_status berth_node_add_unknown(berth_node *node, const berth_unknown *unknown,
                                              berth_error *error);

/* Decides on a pod. A rejection is a result: the status is BERTH_OK, and the node is as it was. A pod that
 * the node holds already, by uid, gets the decision it had. Fails with BERTH_CONFLICT if that uid is held
 * with another namespace, name, containers, amounts or claims, BERTH_BAD_INPUT if the pod is not
 * finished, and BERTH_PLUGIN_ERROR if the topology policy misuses its planner. Free `decision` with
 * berth_decision_free. */
BERTH_API berth_status berth_admit(berth_node *node, const berth_pod *pod, unsigned flags,
                                   const berth_decision **decision, berth_error *error);

/* Gives the node a held pod's new document, whose cpu and memory amounts and status may have changed. The pod
 * is found by its uid or, if it was given none, by its name. Sets `decision` to the pod as it then stands:
 * `resize` has the verdict, and `causes` says why it is deferred or infeasible. A deferred resize is tried
 * again whenever a pod is removed, is rolled back or comes to count for less. Fails with BERTH_NOT_FOUND for
 * an unknown pod, BERTH_CONFLICT if something other than cpu and memory has changed, and BERTH_BAD_INPUT if
 * the pod is not finished, drops an amount, or changes its QoS class. After any other failure the resize may
 * be queued or done already; the same call again gives its verdict. */
BERTH_API berth_status berth_resize(berth_node *node, const berth_pod *pod, const berth_decision **decision,
                                    berth_error *error);

/* Holds exactly what `decision` says, as for a pod that already runs; the decision may be one that the caller
 * filled. Each block is charged as it stands, an init container's too unless `flags` has BERTH_ADMIT_START.
 * BERTH_CONFLICT names what the machine lacks, the policy reserves or another pod holds. BERTH_BAD_INPUT is a
 * decision that is not admitted, or lacks a namespace, name or uid. */
BERTH_API berth_status berth_restore(berth_node *node, const berth_decision *decision, unsigned flags,
                                     berth_error *error);

/* Frees all that a pod holds. An unknown pod is no error. */
BERTH_API berth_status berth_remove_pod(berth_node *node, const char *uid, berth_error *error);

/* The same, for every pod of that namespace and name. */
BERTH_API berth_status berth_remove_pod_named(berth_node *node, const char *namespace_name, const char *name,
                                              berth_error *error);

/* Makes a DRA object known to the node, in place of one of the same kind and name. Fails with BERTH_BAD_INPUT
 * if it comes from a DELETED event, or takes the node past BERTH_MAX_DEVICES. */
BERTH_API berth_status berth_node_apply(berth_node *node, const berth_object *object, berth_error *error);

/* Forgets the DRA object of this one's kind and name. Pods keep what they hold. An unknown object is no
 * error. */
BERTH_API berth_status berth_node_retract(berth_node *node, const berth_object *object, berth_error *error);

#endif
