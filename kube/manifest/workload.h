/* A workload, which is an object with pod templates, while it is read. */
#pragma once

#include "kube/manifest/reader.h"

struct workload;

/* A pod template, and how many pods it stands for. */
struct pod_template {
    const struct doc_node *spec;
    const char *role; /* what tells it from the object's other templates, or NULL */
    int64_t count;
    /* For an operator that changes the spec, or has none: fills a pod that has only its identity. */
    berth_status (*build)(const struct workload *workload, const struct pod_template *template,
                          struct berth_pod *pod);
};

struct workload {
    struct input *input;
    const struct manifest *manifest;
    bool is_custom;
    int64_t first; /* the number of the first pod */
    struct pod_template *templates;
    size_t template_count;
    struct arena arena;
    const struct kept_object *kept; /* as in the entry */
    berth_unknown unread; /* its message is NULL when the templates have all that the object asks for */
};

MUST_USE berth_status workload_add_template(struct workload *workload, struct pod_template template);

/* Leaves `count` as it is when the map has no such key. Parallelism is capped by completions. */
MUST_USE berth_status workload_read_parallelism(const struct doc_source *source, const struct doc_node *map,
                                                int64_t *count);

/* Whether a node has a list of containers. */
bool is_pod_spec(const struct doc_node *node);

/* references.c: has the workload read again when the object that `reference` names has come. `kind` is for a
 * reference without one. Until then the workload counts as unread. Call it after input_begin_pod. */
MUST_USE berth_status workload_wait_for(struct workload *workload, const struct doc_node *reference,
                                        const char *kind);

/* unread.c: the first request for resources at or below a node that no template has, or NULL. */
const struct doc_node *find_unread_request(const struct doc_node *node, bool lacks_templates);

/* `problem` follows the object's name in the message. NULL for either text is out of memory. */
MUST_USE berth_status workload_set_unread(struct workload *workload, const char *problem, const char *remedy);

/* Adds the entry, after input_begin_pod. */
MUST_USE berth_status workload_add_entry(const struct workload *workload);
void workload_free(struct workload *workload);
