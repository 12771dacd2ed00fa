/* A claim store on the example GPU server, driven by manifests. */
#pragma once

#include "base/text.h"
#include "devicemgr/claims/claims.h"
#include "tests/support/check.h"

/* Documents, to be joined by adjacency. Slices are of driver "d" and pool "p"; class "any" selects all. */
#define OBJECT(kind, name, rest)                                                                             \
    "---\n{apiVersion: resource.k8s.io/v1, kind: " kind ", metadata: {name: " name "}, " rest "}\n"
#define SLICE(name, devices)                                                                                 \
    OBJECT("ResourceSlice", name, "spec: {driver: d, pool: {name: p}, devices: [" devices "]}")
#define COUNTERS_SLICE(sets)                                                                                 \
    OBJECT("ResourceSlice", "counters", "spec: {driver: d, pool: {name: p}, sharedCounters: " sets "}")
#define CLAIM(name, devices) OBJECT("ResourceClaim", name, "spec: {devices: {" devices "}}")
#define TEMPLATE(name, devices)                                                                              \
    OBJECT("ResourceClaimTemplate", name, "spec: {spec: {devices: {" devices "}}}")
#define POD(name, claims)                                                                                    \
    "---\n{apiVersion: v1, kind: Pod, metadata: {name: " name                                                \
    "}, spec: {containers: [{name: main}], resourceClaims: [" claims "]}}\n"
#define NAMED(claim) "{name: " claim ", resourceClaimName: " claim "},"
#define FROM(template) "{name: " template ", resourceClaimTemplateName: " template "},"
#define WANT(name, fields) "{name: " name ", exactly: {deviceClassName: any, " fields "}},"
#define WHERE(expression) "selectors: [{cel: {expression: \"" expression "\"}}],"
#define REMOVE(name) "---\n{type: DELETED, object: {apiVersion: v1, kind: Pod, metadata: {name: " name "}}}\n"

/* Opens a test. */
#define STAGE(node_name)                                                                                     \
    (void)state;                                                                                             \
    CLEANUP(stage_close) struct stage stage = stage_open(node_name)

struct staged_pod {
    berth_pod *pod;
    struct claim_allocations allocations; /* none unless it is running */
};

struct stage {
    struct claim_store *store;
    struct arena arena;
    int64_t steps;
    struct staged_pod *pods;
    size_t pod_count;
    struct claim_plan *plan; /* these two: of the last pod */
    struct claim_verdict verdict;
    struct text story;
    bool only_plans; /* pods hold nothing, so that the last plan stays valid */
};

struct stage stage_open(const char *node_name);

/* Under a policy's keys, such as "kubeletVersion: '1.36'". */
struct stage stage_open_under(const char *node_name, const char *policy);
void stage_close(struct stage *stage);

berth_status stage_try_play(struct stage *stage, const char *manifests, size_t length, berth_error *error);

/* What became of each pod, separated by "; ": its devices, as in "r=a r=b | s/x=c" for two claims; or
 * "unmet" or "invalid" with the claim, the request, what is missing or wrong, and the sieves. */
const char *stage_play(struct stage *stage, const char *manifests);

/* The same of the last plan, allocated again. */
const char *stage_retry(struct stage *stage, const struct claim_limits *limits);

/* As in "a:0 b:1=claim*2": each device with its NUMA nodes as bits, its claim and user count. */
const char *stage_devices(struct stage *stage, struct claim_store *store);
