/* Inside a fleet. It keeps each node's objects as compact JSON, and of the node that they describe only the
 * managers' state. A question loads that state into an empty node, which all nodes of one shape share. */
#pragma once

#include "admit/plan/plan.h"
#include "base/fleet_pod.h"
#include "fleet/report/report.h"

enum {
    SOURCE_COUNT = BERTH_SOURCE_REPORT + 1,
    MOST_KINDS = 12,
    KEPT_QUESTIONS = 16,
};

/* The kind of each source's objects. */
extern const char *const source_kinds[SOURCE_COUNT];

/* What bears on admission of a Node, NodeResourceTopology or BerthNode. */
struct stored_object {
    char *json; /* NULL when there is none */
    size_t length;
    uint64_t put_at; /* fleet->clock when it was last put */
};

struct dra_entry {
    berth_object *object;
    const char *kind;
    struct fleet_node *node; /* NULL when it is not for one node alone */
    uint64_t put_at;
    char key[]; /* "kind/name" or "kind/namespace/name" */
};

/* The spec of all pods that are alike in what bears on admission. */
struct shared_spec {
    berth_pod *pod;
    size_t users;
    char key[];
};

struct fleet_pod {
    berth_fleet_pod info;
    struct fleet_node *node;  /* fleet->waiting for a pod without one */
    size_t position;          /* in the node's list */
    struct shared_spec *spec; /* NULL when it has ended, or could not be read */
    uint64_t put_at;
    uint64_t bound_at;
    bool exists; /* false when it was only assumed, or is deleted and kept until the report drops it */
    char strings[];
};

/* An empty node that stands for all with its machine, policy, layout of devices and unknowns. */
struct shape {
    berth_node *node;
    size_t users;
    char key[];
};

/* A spec that berth_fleet_ask_each was asked about. Times are those of fleet->clock. */
struct question {
    struct text spec_key;
    struct table resources; /* the names that its verdicts point to */
    uint64_t first_asked, last_asked;
};

struct kept_verdict {
    uint64_t given_at;
    berth_verdict verdict;
};

struct fleet_node {
    berth_fleet_node info;
    struct stored_object objects[SOURCE_COUNT];
    struct fleet_pod **pods;
    size_t pod_capacity;
    struct table dra_entries;
    struct arena arena; /* for `info` */
    struct kept_verdict verdicts[KEPT_QUESTIONS];

    /* The fields that a verdict reads are adjacent, for the CPU's cache. */
    void *state;
    struct shape *shape; /* NULL when nothing is known of the node */
    uint64_t refreshed_at;
    bool stale; /* `info`, `shape` and `state` must be worked out again */
    char name[];
};

struct berth_fleet {
    berth_log log;
    struct table nodes, changed; /* by name; `changed` always has room for every node */
    struct table pods;           /* by UID */
    struct fleet_node *waiting;  /* lists the pods that have no node */
    struct table specs, shapes;
    struct table dra_entries;
    struct table dra_for_all;
    uint64_t clock; /* counts puts, bindings, refreshes and questions */
    uint64_t relist_began_at[MOST_KINDS];
    bool pods_listed;
    struct arena plan_arena, search_arena, policy_arena; /* lent to the node that plans */
    berth_verdict verdict;
    struct question questions[KEPT_QUESTIONS];
};

/* nodes.c */

/* Finds or adds a node; NULL when out of memory. */
struct fleet_node *fleet_add_node(berth_fleet *fleet, const char *name);
MUST_USE berth_status fleet_find_node(const berth_fleet *fleet, const char *name, struct fleet_node **node,
                                      berth_error *error);

/* Notes a change, which with `stale` bears on verdicts. Frees a node of which nothing is left. */
void fleet_node_changed(berth_fleet *fleet, struct fleet_node *node, bool stale);
void fleet_node_free(berth_fleet *fleet, struct fleet_node *node);

MUST_USE berth_status fleet_put_source(berth_fleet *fleet, berth_source source, const char *name,
                                       const struct doc_node *object, berth_error *error);
void fleet_delete_source(berth_fleet *fleet, berth_source source, struct fleet_node *node);

/* The tree of a stored object, in `arena`; NULL when the node has none. */
MUST_USE berth_status fleet_parse_source(const struct fleet_node *node, berth_source source,
                                         struct arena *arena, const struct doc_node **tree,
                                         berth_error *error);

/* pods.c */

MUST_USE berth_status fleet_put_pod(berth_fleet *fleet, const struct doc_node *object, bool deleted,
                                    berth_error *error);
void fleet_remove_pod(berth_fleet *fleet, struct fleet_pod *pod);

/* Removes the node's deleted pods that its report no longer has. */
void fleet_drop_deleted_pods(berth_fleet *fleet, struct fleet_node *node);

/* specs.c */

/* Appends text that is equal for pods which are alike in all that bears on admission. */
void put_spec_key(struct text *key, const berth_pod *pod);

/* Of a pod that is `bound`, the scheduling rules are left out. */
MUST_USE berth_status share_spec(berth_fleet *fleet, const berth_pod *pod, bool bound,
                                 struct shared_spec **shared, berth_error *error);
void release_spec(berth_fleet *fleet, struct shared_spec *spec);

/* A pod that borrows the shared spec. */
berth_pod fleet_pod_spec(const struct fleet_pod *pod);

/* dra.c */

MUST_USE berth_status fleet_put_dra(berth_fleet *fleet, const char *kind, const struct doc_source *source,
                                    const struct doc_node *object, bool deleted);
void fleet_remove_dra(berth_fleet *fleet, struct dra_entry *entry);
MUST_USE berth_status fleet_apply_dra(const berth_fleet *fleet, const struct fleet_node *from,
                                      berth_node *node, berth_error *error);

/* Gives a running pod's decision the allocations of its claims. False when out of memory. */
MUST_USE bool fleet_add_claims(const berth_fleet *fleet, const berth_pod *pod, berth_decision *decision,
                               struct arena *arena);

/* open.c */

struct opening {
    berth_fleet *fleet;
    struct fleet_node *from;
    const berth_what_if *what_if; /* at its full size */
    bool whole;                   /* with DRA objects, and with the containers that hold nothing */

    /* The results. */
    berth_node *node; /* NULL when nothing is known of it */
    berth_source source;
    bool nri;
    char problem[512]; /* why a better source could not be used */
};

/* Free the opening after a failure too. */
MUST_USE berth_status fleet_open(struct opening *opening, berth_error *error);
void opening_free(struct opening *opening);

/* zones.c: a node from a NodeResourceTopology, a Node, or both; either may be NULL. With `pods_known`, what
 * is in use requests nothing, since the pods will be counted. */
MUST_USE berth_status zones_open(const struct doc_source *source, const struct doc_node *topology,
                                 const struct doc_node *node_object, const char *name, bool pods_known,
                                 berth_node **node);

/* shapes.c */

/* Rebuilds a stale node's shape and state from its objects. */
MUST_USE berth_status fleet_refresh(berth_fleet *fleet, struct fleet_node *node, berth_error *error);

/* The node's shape, with the node's state in it. */
berth_node *shape_load(const struct fleet_node *node);
void shape_release(berth_fleet *fleet, struct shape *shape);

/* verdict.c */

extern const berth_verdict verdict_of_unknown_node;

/* berth_fleet_ask for a node that is found already, or NULL. */
MUST_USE berth_status fleet_ask_node(berth_fleet *fleet, struct fleet_node *node, const berth_pod *pod,
                                     unsigned flags, const berth_verdict **verdict, berth_error *error);

/* questions.c */

void fleet_free_questions(berth_fleet *fleet);

/* rules.c */

/* A node and its Node object, which is NULL when it has none. */
MUST_USE berth_status fleet_parse_node_object(const berth_fleet *fleet, const char *name, struct arena *arena,
                                              struct fleet_node **node, const struct doc_node **object,
                                              berth_error *error);

/* stranded.c */

/* Free devices whose NUMA node, or whole node, has not one CPU and 1Gi left. */
int64_t count_stranded(const berth_node *node, const struct device_resource *resource);

/* Free devices, of all resources, beyond the share of CPUs and memory that their NUMA node has left. */
int64_t count_beyond_share(const berth_node *node);
