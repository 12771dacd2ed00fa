/* A full, fragmented node under churn: every rejection removes a random pod. */
#pragma once

#include "base/os.h"
#include "tests/support/random_pod.h"

#define NIC "example.com/nic"

enum {
    RIG_CPUS_PER_NUMA = 16,
    RIG_GIB_PER_NUMA = 64,
    RIG_PODS = 4096
};

struct rig_policy {
    const char *label;
    const char *keys;
};

/* The five policies, and then the options that make the search harder. */
extern const struct rig_policy rig_policies[];
extern const size_t rig_policy_count;

enum {
    RIG_PLAIN_POLICIES = 5
};

struct rig {
    berth_node *node;
    uint64_t seed;
    berth_pod *pods[RIG_PODS];
    bool is_held[RIG_PODS];
    size_t held[RIG_PODS];
    size_t held_count;
    size_t next;
};

struct rig_outcome {
    int64_t nanoseconds;
    bool admitted;
    bool exhaustive;
};

/* Each NUMA node has 8 cores of two threads, 64Gi, 2 GPUs and `nics` NICs; four share a socket, 16 a board.
 */
berth_node *rig_open_node(int numa_count, int nics, const char *policy_keys);

/* Pods have one container, with CPUs, memory and mostly a GPU, a NIC or both. One in eight needs two NUMA
 * nodes, and one in fifty three or four. The node is filled before this returns. */
struct rig *rig_open(int numa_count, const char *policy_keys);
void rig_close(struct rig *rig);

/* The pod that is next, which is then not on the node. */
const berth_pod *rig_next_pod(struct rig *rig);

/* Admits the next pod. The time is that of berth_admit alone. */
struct rig_outcome rig_step(struct rig *rig);

/* Sorts the samples. */
int64_t percentile(int64_t *samples, size_t count, int percent);
