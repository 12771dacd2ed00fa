/* Words for a decision, and changes that would get a rejected pod admitted. Both are made on demand. */
#ifndef BERTH_EXPLAIN_H
#define BERTH_EXPLAIN_H

#include <berth/node.h>

/* A pod that holds some of a resource. */
typedef struct berth_holder {
    size_t size;
    const char *namespace_name;
    const char *name;
    int64_t amount;
    berth_id_list numa_nodes;
} berth_holder;

typedef struct berth_explained_cause {
    size_t size;
    const berth_cause *cause;
    const char *kind_name;
    const char *message; /* one sentence, with names as they are: escape it where it is shown */
    const berth_holder *const *holders; /* the largest first */
    size_t holder_count;
    /* Where requests conflict, a smallest set of them that does; else none. */
    const berth_amount *const *conflict;
    size_t conflict_count;
} berth_explained_cause;

/* A container whose CPUs, memory and devices lie on different NUMA nodes, or outside its hint. */
typedef struct berth_misalignment {
    size_t size;
    const char *container;
    berth_id_list numa_nodes; /* all that it uses */
    uint32_t distance;        /* the largest between two of them */
    const char *message;
} berth_misalignment;

typedef struct berth_explanation {
    size_t size;
    const berth_explained_cause *const *causes; /* of a rejection */
    size_t cause_count;
    const berth_misalignment *const *misalignments; /* of an admitted pod; none when it is aligned */
    size_t misalignment_count;
} berth_explanation;

typedef enum berth_fix_kind {
    BERTH_FIX_REMOVE_PODS,
    BERTH_FIX_SET_RESOURCE,
    BERTH_FIX_SET_POLICY,
} berth_fix_kind;

/* One change that alone gets the pod admitted, as a dry run has shown. */
typedef struct berth_fix {
    size_t size;
    berth_fix_kind kind;
    const char *kind_name; /* "removePods", "setResource", "setPolicy" */
    const char *message;
    const char *const *pods; /* to remove, as "namespace/name"; none can be left out */
    size_t pod_count;
    const char *container; /* whose request and limit of `resource` become `quantity` */
    const char *resource;
    const char *quantity;
    const char *policy;      /* a JSON object of keys to replace, for berth_config_amend */
    bool needs_berth;        /* the kubelet does not have this policy */
    bool unaligned;          /* with the new request or policy the pod is admitted, but not aligned */
    berth_unknowns unknowns; /* those that bear on that dry run; with any, the fix is a guess */
} berth_fix;

typedef struct berth_fixes {
    size_t size;
    bool retryable; /* the pod would be admitted if the node held no other pod and its plugins were up */
    const berth_fix *const *fixes;
    size_t fix_count;
    berth_unknowns unknowns; /* those that bear on `retryable` */
} berth_fixes;

/* Sets `explanation` to the words for a decision that berth_admit gave for this node. It lists the pods that
 * hold resources now, so call it soon after the admission. It keeps its own reference to the decision. Fails
 * only when out of memory. */
BERTH_API berth_status berth_explain(berth_node *node, const berth_decision *decision,
                                     const berth_explanation **explanation, berth_error *error);

BERTH_API void berth_explanation_free(const berth_explanation *explanation);

/* Sets `fixes` to changes that would each get the pod admitted, found on a copy of the node. A pod that the
 * node would admit gets none. Fails as a dry run of berth_admit does. */
BERTH_API berth_status berth_find_fixes(berth_node *node, const berth_pod *pod, const berth_fixes **fixes,
                                        berth_error *error);

BERTH_API void berth_fixes_free(const berth_fixes *fixes);

#endif
