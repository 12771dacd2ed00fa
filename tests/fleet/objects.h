/* A cluster's objects for a fleet, from a few short strings. Every helper fails the test on an error. */
#pragma once

#include "tests/support/random_pod.h"

#define PINNING(policy) POLICY(policy) STATIC_CPUS STATIC_MEMORY
#define FOUR_GPUS                                                                                            \
    "{kind: DeviceInventory, resources: {example.com/gpu: [{id: gpu-0, numaNodes: [0]}, "                    \
    "{id: gpu-1, numaNodes: [0]}, {id: gpu-2, numaNodes: [1]}, {id: gpu-3, numaNodes: [1]}]}}"

/* Free it with free(). */
char *report_of(berth_node *node, const char *name);

void put_text(berth_fleet *fleet, const char *text);
void put_report(berth_fleet *fleet, berth_node *node, const char *name);

/* A Pod whose uid is "uid-" and its name, with one container that has `limits` and 1Gi. The other strings are
 * members of a YAML map, or empty. Valid until the next call. */
const char *pod_object(const char *name, const char *limits, const char *metadata, const char *spec,
                       const char *status);

/* 256 CPUs, 64 GPUs and 110 pinned pods, with names and ids as long as real ones. */
berth_node *open_full_node(void);
