/* Explanations and fixes as text, for tests to look at. Every helper fails the test on an error. */
#pragma once

#include "base/text.h"
#include "tests/support/random_pod.h"

#define NIC "example.com/nic"

/* 16 CPUs and 32Gi, as each NUMA node of TWO_SOCKETS has; a core's threads are 8 apart. */
#define ONE_SOCKET                                                                                           \
    "{kind: Machine, sockets: 1, coresPerNumaNode: 8, threadsPerCore: 2, memoryPerNumaNode: 32Gi}"
#define FOUR_NODES                                                                                           \
    "{kind: Machine, sockets: 2, numaNodesPerSocket: 2, coresPerNumaNode: 4, threadsPerCore: 2, "            \
    "memoryPerNumaNode: 16Gi}"

#define INVENTORY(resources) "{kind: DeviceInventory, resources: {" resources "}}"
#define ON(id, numa) "{id: " id ", numaNodes: [" numa "]},"
#define SICK(id, numa) "{id: " id ", numaNodes: [" numa "], healthy: false},"
#define TWO_GPUS_EACH GPU ": [" ON("g0", "0") ON("g1", "0") ON("g2", "1") ON("g3", "1") "],"
#define TWO_GPUS_ON_0 GPU ": [" ON("g0", "0") ON("g1", "0") "],"
#define FULL_CORES "cpuManagerPolicyOptions: {full-pcpus-only: 'true'}\n"
#define POD_SCOPE "topologyManagerScope: pod\n"

/* Manifests, to be joined by adjacency. Class "any" selects every device. */
#define DRA(kind, name, spec)                                                                                \
    "---\n{apiVersion: resource.k8s.io/v1, kind: " kind ", metadata: {name: " name "}, spec: {" spec "}}\n"
#define DRA_DEVICES(devices)                                                                                 \
    DRA("DeviceClass", "any", "")                                                                            \
    DRA("ResourceSlice", "s",                                                                                \
        "driver: d.example.com, pool: {name: p, resourceSliceCount: 1}, devices: [" devices "]")
#define DRA_DEVICE(name, numa, model)                                                                        \
    "{name: " name ", attributes: {numaNode: {int: " numa "}, model: {string: " model "}}},"
#define DRA_TEMPLATE(name, devices) DRA("ResourceClaimTemplate", name, "spec: {devices: {" devices "}}")
#define DRA_REQUEST(name, fields) "{name: " name ", exactly: {deviceClassName: any, " fields "}},"
#define POD_WITH(name, limits, spec)                                                                         \
    "---\n{apiVersion: v1, kind: Pod, metadata: {name: " name                                                \
    "}, spec: {containers: [{name: c0, resources: {limits: {" limits "}}}], " spec "}}\n"
#define CLAIMING(template) "resourceClaims: [{name: accel, resourceClaimTemplateName: " template "}]"

/* Opens a test. */
#define NODE(machine, policy, inventory)                                                                     \
    (void)state;                                                                                             \
    CLEANUP(close_node) berth_node *node = open_node(machine, policy, inventory)

void close_node(berth_node **node);

/* Admits a pod, which must fit. */
void run(berth_node *node, const char *name, const char *containers);

/* Applies the objects and runs the pods of some manifests, but for the last pod, which it returns. */
berth_pod *play(berth_node *node, const char *manifests);

/* A dry run's reason and causes, a line for each, as in
 *     split cpu | p/c0: wants ... | held by a=20000@0 b=8000@1 | conflict cpu example.com/gpu
 * or for an admitted pod "aligned", or a line for each misalignment, with its distance. These two free the
 * pod, and their result is valid until the next call. */
const char *tell(berth_node *node, berth_pod *pod);

/* "retryable" or "hopeless", then a line for each fix, as in "c0 cpu=4 | lower ...". */
const char *tell_fixes(berth_node *node, berth_pod *pod);

#define TELL(containers) tell(node, make_pod("p", containers))
#define TELL_FIXES(containers) tell_fixes(node, make_pod("p", containers))

void assert_lacks(const char *text, const char *words);
size_t count_lines(const char *text);
