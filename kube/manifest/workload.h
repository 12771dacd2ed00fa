/* An object that stands for pods, while it is read. */
#pragma once

#include "kube/manifest/reader.h"

/* A pod template, and how many pods it stands for. */
struct pod_template {
    const struct doc_node *spec;
    const char *role; /* what tells it from the object's other templates, or NULL */
    int64_t count;
};

struct workload {
    struct input *input;
    const struct manifest *manifest;
    bool by_shape;
    int64_t first; /* the number of the first pod */
    struct pod_template *templates;
    size_t template_count;
    struct arena arena;
};

MUST_USE berth_status workload_add_template(struct workload *workload, struct pod_template pattern);

/* Each leaves `count` as it is when the map has no such key. A job runs no more pods than it must complete.
 */
MUST_USE berth_status workload_read_replicas(const struct doc_source *source, const struct doc_node *map,
                                             int64_t *count);
MUST_USE berth_status workload_read_parallelism(const struct doc_source *source, const struct doc_node *map,
                                                int64_t *count);

/* Adds the record, after record_begin_pod. */
MUST_USE berth_status workload_record(const struct workload *workload);
void workload_free(struct workload *workload);
