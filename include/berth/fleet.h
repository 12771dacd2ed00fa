/* Many nodes at once: a node's report (the BerthNode object), and a fleet that is fed a cluster's objects. */
#ifndef BERTH_FLEET_H
#define BERTH_FLEET_H

#include <berth/node.h>

/* Reports */

#define BERTH_REPORT_FORMAT 1
#define BERTH_MAX_REPORT_BYTES (1 << 20)

/* Sets `json` to a BerthNode object called `name`: the node's machine, policy, devices and unknowns, and what
 * each pod holds. Equal nodes give equal text. `mode` says who pins CPUs and memory: "kubelet" (or NULL) or
 * "nri". Free it with berth_text_free. Fails only when out of memory. */
BERTH_API berth_status berth_report_write(berth_node *node, const char *name, const char *mode, char **json,
                                          berth_error *error);

/* Opens the node that one BerthNode object describes. Messages call the text `name`. Fails with
 * BERTH_BAD_INPUT if it is malformed, too large or of a later format. */
BERTH_API berth_status berth_report_parse(const char *name, const char *text, size_t length,
                                          berth_node **node, berth_error *error);

/* Return the machine and the policy of a node, such as one from a report. They are valid until it is closed.
 */
BERTH_API const berth_machine *berth_node_machine(const berth_node *node);
BERTH_API const berth_config *berth_node_config(const berth_node *node);

/* Single objects, without the history that a berth_reader keeps */

/* Reads one Pod, which needs no apiVersion or kind, into a finished pod. Messages call the text `name`. Fails
 * with BERTH_BAD_INPUT if it is no valid pod. */
BERTH_API berth_status berth_pod_parse(const char *name, const char *text, size_t length,
                                       const berth_log *log, berth_pod **pod, berth_error *error);

/* The same for one DRA object, for berth_node_apply. Free it with berth_object_free. */
BERTH_API berth_status berth_object_parse(const char *name, const char *text, size_t length,
                                          const berth_log *log, berth_object **object, berth_error *error);

/* Drops the reference that berth_object_parse gave. Nodes keep theirs. */
BERTH_API void berth_object_free(berth_object *object);

/* The fleet */

/* For one thread at a time, questions too. What it returns as a const pointer is valid until the next call
 * that changes it: put, delete, relist_end, assume or forget. */
typedef struct berth_fleet berth_fleet;

/* What a node is known from. The best that the fleet has counts. */
typedef enum berth_source {
    BERTH_SOURCE_NONE,
    BERTH_SOURCE_NODE,     /* a Node: enough for the fit check alone */
    BERTH_SOURCE_TOPOLOGY, /* a NodeResourceTopology */
    BERTH_SOURCE_REPORT,   /* a BerthNode */
} berth_source;

typedef enum berth_pod_state {
    BERTH_POD_WAITING,  /* it has no node */
    BERTH_POD_ASSUMED,  /* by berth_fleet_assume */
    BERTH_POD_BOUND,    /* it has a node, and has not ended */
    BERTH_POD_REJECTED, /* by its node's kubelet */
    BERTH_POD_ENDED,
} berth_pod_state;

typedef struct berth_fleet_pod {
    size_t size;
    const char *namespace_name;
    const char *name;
    const char *uid;
    const char *node_name; /* "" while it waits */
    const char *labels;    /* a JSON object */
    berth_pod_state state;
    int32_t priority;
    int64_t created;  /* Unix time; 0 when not told */
    bool terminating; /* it has a deletionTimestamp */
    bool started;     /* its status shows that the kubelet has admitted it */
    bool reported;    /* its node's source counts it. Set by berth_fleet_find_node */
} berth_fleet_pod;

typedef struct berth_fleet_node {
    size_t size;
    const char *name;
    berth_source source;
    const char *mode;    /* as in berth_report_write */
    const char *problem; /* why a better source, or a pod, could not be used; else NULL */
    /* Unix time at which the API server last stored its BerthNode, else at which the fleet got it; or 0. */
    int64_t report_time;
    bool cordoned;
    const berth_fleet_pod *const *pods; /* in any state and order */
    size_t pod_count;
    size_t unreported_count;  /* of the assumed and bound pods: these are replayed */
    size_t terminating_count; /* of the bound pods: these still hold what they have */
    /* Free devices for which their NUMA node, or the whole node, has not one CPU and 1Gi of memory left. */
    const berth_amount *const *stranded;
    size_t stranded_count;
} berth_fleet_node;

/* Makes an empty fleet. The log is copied, and is told of objects that cannot be used. */
BERTH_API berth_status berth_fleet_new(const berth_log *log, berth_fleet **fleet, berth_error *error);

BERTH_API void berth_fleet_free(berth_fleet *fleet);

/* Adds or replaces the objects in YAML or JSON text, which messages call `name`: single ones, lists, or watch
 * events, of which DELETED removes. It takes Nodes, Pods, BerthNodes, NodeResourceTopologies and DRA objects,
 * and passes over other kinds. `kind` is for objects that name none, and may be NULL. An object that is
 * malformed makes its node unknown, and is no failure. Fails with BERTH_BAD_INPUT if the text cannot be
 * parsed; the objects before the fault are kept. */
BERTH_API berth_status berth_fleet_put(berth_fleet *fleet, const char *kind, const char *name,
                                       const char *text, size_t length, berth_error *error);

/* As berth_fleet_put, but removes the objects. An unknown one is no error. */
BERTH_API berth_status berth_fleet_delete(berth_fleet *fleet, const char *kind, const char *name,
                                          const char *text, size_t length, berth_error *error);

/* Around a full list of one kind, such as "Pod": the end removes those that were not put since the last
 * beginning. Once Pods have been listed, a pod that a report has and the fleet lacks counts as ended. */
BERTH_API void berth_fleet_relist_begin(berth_fleet *fleet, const char *kind);
BERTH_API void berth_fleet_relist_end(berth_fleet *fleet, const char *kind);

/* Returns the name of the node at `index`, in no order; NULL past the last. */
BERTH_API const char *berth_fleet_node_name(const berth_fleet *fleet, size_t index);

/* Sets `node` to a node as it is now. A node is worked out at the first question after it changed, so call
 * this for changed nodes to keep later questions quick. Fails with BERTH_NOT_FOUND for an unknown name. */
BERTH_API berth_status berth_fleet_find_node(berth_fleet *fleet, const char *name,
                                             const berth_fleet_node **node, berth_error *error);

/* Returns the name of a node that has changed since this function last gave it; NULL when there is none. */
BERTH_API const char *berth_fleet_next_changed(berth_fleet *fleet);

/* Whether a node's labels meet a selector as `kubectl -l` takes it. Fails with BERTH_BAD_INPUT if the
 * selector is malformed. */
BERTH_API berth_status berth_fleet_node_matches(berth_fleet *fleet, const char *name, const char *selector,
                                                bool *matches, berth_error *error);

/* Returns the pod of that UID, or NULL. */
BERTH_API const berth_fleet_pod *berth_fleet_find_pod(const berth_fleet *fleet, const char *uid);

/* Returns the pods that have no node, in no order, and sets `count`. */
BERTH_API const berth_fleet_pod *const *berth_fleet_waiting_pods(const berth_fleet *fleet, size_t *count);

/* Sets `pod` to the spec of the pod of that UID; free it with berth_pod_free. It has only the annotations
 * that bear on admission. Fails with BERTH_NOT_FOUND for a pod that is unknown, has ended or could not be
 * read. */
BERTH_API berth_status berth_fleet_copy_pod(const berth_fleet *fleet, const char *uid, berth_pod **pod,
                                            berth_error *error);

/* Counts a pod on a node from now on, as for a binding that is under way. That lasts until the Pod is put
 * with a node, is deleted, or is forgotten. Fails with BERTH_CONFLICT if it has another node already. */
BERTH_API berth_status berth_fleet_assume(berth_fleet *fleet, const berth_pod *pod, const char *node_name,
                                          berth_error *error);

/* Undoes berth_fleet_assume. Does nothing to a pod in another state. Fails only when out of memory. */
BERTH_API berth_status berth_fleet_forget(berth_fleet *fleet, const char *uid, berth_error *error);

enum {
    BERTH_ASK_CAUSE = 1 << 0,
    BERTH_ASK_SCORE = 1 << 1,
};

typedef struct berth_verdict {
    size_t size;
    bool admitted;
    bool certain;       /* false when an unknown bears on it, and for a node of which nothing is known */
    const char *reason; /* the kubelet's word for a rejection; NULL when admitted */
    /* With BERTH_ASK_CAUSE, of a rejection: the first cause. */
    berth_cause_kind cause;
    const char *resource; /* "" when the cause names none */
    /* With BERTH_ASK_SCORE, of an admission. */
    bool aligned;
    int width;        /* how many NUMA nodes the pod's CPUs, memory and devices lie on; 0 for none */
    int64_t stranded; /* how many more free devices then lack their even share of CPUs and memory */
} berth_verdict;

/* Sets `verdict`, which is valid until the next call on the fleet, to whether a node's kubelet would admit
 * the pod now. Claims, and resources that the node lacks, are left to the scheduler. A node of which nothing
 * is known admits, but not for certain. `flags` are BERTH_ASK_; each makes the answer slower. */
BERTH_API berth_status berth_fleet_ask(berth_fleet *fleet, const char *node_name, const berth_pod *pod,
                                       unsigned flags, const berth_verdict **verdict, berth_error *error);

/* As berth_fleet_ask with both flags, for `count` nodes. It sets as many `verdicts`, which are valid until
 * this is called again or the fleet changes. A node that has not changed answers from memory for the last 16
 * pod specs. */
BERTH_API berth_status berth_fleet_ask_each(berth_fleet *fleet, const char *const *node_names, size_t count,
                                            const berth_pod *pod, const berth_verdict **verdicts,
                                            berth_error *error);

/* Zero, with `size` set, is the node as it is. */
typedef struct berth_what_if {
    size_t size;
    const char *const *without; /* UIDs of pods that count as gone */
    size_t without_count;
    bool without_terminating;
    bool as_scheduler;     /* reject a pod that wants a resource which the node lacks */
    const berth_log *log;  /* for the opened node; may be NULL */
    const berth_pod *with; /* a pod that arrives after all the others; may be NULL */
} berth_what_if;

/* As berth_fleet_ask, with some pods gone or one more. It works the node out anew, which takes a hundred
 * times as long.
 */
BERTH_API berth_status berth_fleet_ask_if(berth_fleet *fleet, const char *node_name, const berth_pod *pod,
                                          const berth_what_if *what_if, unsigned flags,
                                          const berth_verdict **verdict, berth_error *error);

/* Sets `node` to a node of the caller's own, with the pods and DRA objects that the fleet has for it. It does
 * not need the fleet. `what_if` may be NULL. Fails with BERTH_NOT_FOUND if nothing is known of the node. */
BERTH_API berth_status berth_fleet_open_node(berth_fleet *fleet, const char *name,
                                             const berth_what_if *what_if, berth_node **node,
                                             berth_error *error);

/* Sets `rule` to the scheduler's rule that keeps a pod off a node, or to NULL: one of the constants
 * "nodeName", "cordon", "taint", "nodeSelector" and "nodeAffinity". A node without a Node object has no
 * labels or taints, and passes every selector. */
BERTH_API berth_status berth_fleet_check_rules(berth_fleet *fleet, const char *node_name,
                                               const berth_pod *pod, const char **rule, berth_error *error);

/* Returns the `index`th scheduling rule that the pod uses and berth_fleet_check_rules does not model, as a
 * constant such as "podAntiAffinity"; NULL past the last. */
BERTH_API const char *berth_pod_unmodelled_rule(const berth_pod *pod, size_t index);

#endif
