/* A node and its pods, from a few short strings. Every helper fails the test on an error. */
#pragma once

#include <berth/berth.h>

#include "tests/support/check.h"

/* Two sockets of 8 cores with two threads and 32Gi each: NUMA node 0 has CPUs 0-7 and 16-23. */
#define TWO_SOCKETS                                                                                          \
    "{kind: Machine, sockets: 2, coresPerNumaNode: 8, threadsPerCore: 2, memoryPerNumaNode: 32Gi}"

/* Keys for a policy, to be joined by adjacency. */
#define STATIC_CPUS "cpuManagerPolicy: static\nreservedSystemCPUs: '0'\n"
#define STATIC_MEMORY                                                                                        \
    "memoryManagerPolicy: Static\nreservedMemory: [{numaNode: 0, limits: {memory: 100Mi}}]\n"
#define POLICY(name) "topologyManagerPolicy: " name "\n"

/* `machine` is machine YAML, or else a source for berth_machine_open. `inventory` may be NULL. */
berth_node *open_node(const char *machine, const char *policy, const char *inventory);

/* The same, with the rest of `options` as given, and with the error left to the caller. */
berth_status try_open_node(const char *machine, const char *policy, const char *inventory,
                           berth_node_options options, berth_node **node, berth_error *problem);

/* A pod whose uid is its name. Containers are separated by ";", and are called c0, c1 and so on:
 *     "init cpu=1; sidecar cpu=500m; cpu=4 memory=8Gi example.com/gpu=2"
 * Each amount is both request and limit. Memory is 1Gi unless given. */
berth_pod *make_pod(const char *name, const char *containers);

/* Admits and starts such a pod. Free the result with berth_decision_free. */
const berth_decision *admit_pod(berth_node *node, const char *name, const char *containers);

/* The same, checking the result against its summary: a reason word, or each container's placement, as in
 *     "numa=0 cpus=1,17 memory=0 gpu-0,gpu-1; numa=1"
 * with "numa~0" for a hint that is not preferred. */
void assert_admission(berth_node *node, const char *name, const char *containers, const char *summary);

/* Valid until the next call. */
const char *summarize(const berth_decision *decision);

/* All that the node's view says is free or held, as text to compare. Free it with free(). */
char *describe_state(berth_node *node);
