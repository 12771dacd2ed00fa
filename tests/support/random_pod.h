/* Small seeded nodes and pods, as the strings that scene.h takes, and the checks that must hold on any node.
 */
#pragma once

#include "base/text.h"
#include "tests/support/scene.h"

#define GPU "example.com/gpu"

enum {
    SMALL_CPUS_PER_NUMA = 4,
    SMALL_GIB_PER_NUMA = 6,
    MAX_SMALL_CONTAINERS = 3
};

struct small_container {
    berth_role role;
    int cpus; /* 0 for half a CPU */
    int gib;
    int gpus;
};

struct small_pod {
    struct small_container containers[MAX_SMALL_CONTAINERS];
    int count;
    char text[256];
};

/* Up to two GPUs on each NUMA node, a few of them unhealthy or on two NUMA nodes. */
berth_node *open_small_node(uint64_t *seed, int numa_count, const char *policy);

void random_small_pod(uint64_t *seed, struct small_pod *pod);

/* Nothing is held twice, no reserved CPU is given out, and what no pod holds is free. */
void assert_sound_state(berth_node *node);
