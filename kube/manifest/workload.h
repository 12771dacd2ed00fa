/* A workload, which is an object with pod templates, while it is read. */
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
    bool is_custom;
    int64_t first; /* the number of the first pod */
    struct pod_template *templates;
    size_t template_count;
    struct arena arena;
};

MUST_USE berth_status workload_add_template(struct workload *workload, struct pod_template template);

/* Leaves `count` as it is when the map has no such key. Parallelism is capped by completions. */
MUST_USE berth_status workload_read_parallelism(const struct doc_source *source, const struct doc_node *map,
                                                int64_t *count);

/* Adds the entry, after input_begin_pod. */
MUST_USE berth_status workload_add_entry(const struct workload *workload);
void workload_free(struct workload *workload);
