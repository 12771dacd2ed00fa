/* A seeded node with a past, and the files that its kubelet would have written. */
#pragma once

#include "tests/support/random_pod.h"

enum node_file {
    FILE_MACHINE,
    FILE_CONFIG,
    FILE_CPUS,
    FILE_MEMORY,
    FILE_DEVICES,
    FILE_POD_RESOURCES,
    FILE_ALLOCATABLE,
    FILE_PODS,
    FILE_COUNT
};

extern const char *const node_file_names[FILE_COUNT];

struct generated_node {
    struct text files[FILE_COUNT];
    berth_node *truth; /* as the kubelet has it; NULL when devices turned unhealthy afterwards */
};

/* Pods came and went, some of them so lately that the checkpoints still have them. */
void generate_node(uint64_t *seed, struct generated_node *generated);
void generated_node_free(struct generated_node *node);

/* Guaranteed or Burstable, with init containers, sidecars and GPUs. Free it with berth_pod_free. */
berth_pod *generate_pod(uint64_t *seed, const char *name);
