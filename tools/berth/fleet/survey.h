/* What berth fleet finds on each node: what is free, what is amiss, and whether each workload fits. */
#pragma once

#include "tools/berth/cluster/cluster.h"
#include "tools/berth/steps.h"
#include "tools/berth/totals.h"
#include "tools/common/columns.h"

struct misaligned_pod {
    const char *name; /* "namespace/name" */
    const char *message;
};

struct node_summary {
    const char *name;
    const berth_fleet_node *info;
    struct node_group *group;
    const char *policy;  /* NULL when nothing is known of the node, and then none of the rest is set */
    const char *version; /* NULL when it is not told */
    bool pod_scope;
    size_t pod_count;
    berth_id_list numa_nodes;
    /* A resource that the node does not pin has no amounts by NUMA node. */
    struct resource_total *totals;
    size_t total_count;
    struct misaligned_pod *misaligned;
    size_t misaligned_count;
    berth_unknowns unknowns;
    const char *picture; /* with `draws`: SVG, compressed and in base64 */
};

/* Nodes with the same hardware, policy and source. */
struct node_group {
    size_t number;                 /* from 1 */
    const char *hardware, *policy; /* in words */
    const struct node_summary **nodes;
    size_t node_count;
};

struct node_answer {
    bool admitted, aligned;
    bool retryable; /* with `finds_retryable` */
    size_t copies;
    const char *reason;                     /* NULL when admitted, and when nothing is known of the node */
    const char *rule;                       /* the scheduling rule that keeps the pod off the node, or NULL */
    const char *cause, *resource, *message; /* of a rejection's first cause */
    berth_unknowns unknowns;
    berth_unknowns copy_unknowns; /* what makes `copies` a guess, where the verdict is certain */
};

struct workload {
    berth_pod *pod;
    struct node_answer *answers; /* for each node */
    size_t admitting, guessed;   /* nodes */
    size_t guessed_counts;       /* nodes with `copy_unknowns` */
    size_t copies, guessed_copies;
};

/* Zero, with `cluster` set, is empty. Free it after a failure too. */
struct survey {
    const struct cluster *cluster;
    struct step_source *steps; /* has the DRA objects of the files; may be NULL */
    berth_unknowns unread;     /* objects of the files that gave no pod; borrowed */
    bool draws, finds_retryable;
    struct workload *workloads;
    size_t workload_count;
    struct node_summary *nodes;
    size_t node_count;
    struct table groups; /* in the order of their first nodes */
    struct arena arena;
};

/* survey.c */
MUST_USE berth_status survey_add_workload(struct survey *survey, const berth_pod *pod, berth_error *error);
MUST_USE berth_status survey_run(struct survey *survey, berth_error *error);
void survey_free(struct survey *survey);
enum exit_status survey_exit_status(const struct survey *survey, bool require_aligned);

/* The kind of object that a node is known from, or "none". */
const char *source_name(berth_source source);

/* answers.c. `node` is NULL when nothing is known of it. */
MUST_USE berth_status answer_workload(struct survey *survey, struct workload *workload, size_t index,
                                      berth_node *node, berth_error *error);

/* results_json.c: the members "nodes", with what is amiss, and "pods". */
void nodes_json(struct output *out, const struct survey *survey);
void workloads_json(struct output *out, const struct survey *survey);

/* results_text.c */
void say_totals(struct output *out, const struct survey *survey);
void say_groups(struct output *out, const struct survey *survey);
void say_findings(struct output *out, const struct survey *survey);

/* Those that bear on a workload, or with NULL all that the nodes have. */
void say_missing_facts(struct output *out, const struct survey *survey, const struct workload *workload);

/* Whether a resource has a place in a node's row. */
bool is_shown(const struct resource_total *total);

/* "14|16" by NUMA node, or "30" for the whole node. */
void say_free_of(struct output *out, const struct node_summary *node, const struct resource_total *total);

/* "cordoned, 2 stranded", or nothing. */
void say_marks(struct output *out, const struct node_summary *node);

/* workloads_text.c */
void say_workloads(struct output *out, const struct survey *survey);

/* "admitted", or the kind of reason why not. */
void say_answer(struct output *out, const struct node_answer *answer);

/* results_html.c */
MUST_USE berth_status draw_node(berth_node *node, struct arena *arena, const char **picture,
                                berth_error *error);
void survey_html(struct output *out, const struct survey *survey);
