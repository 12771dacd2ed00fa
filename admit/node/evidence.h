/* What a rejected admission notes beside each public cause, so that words can be found for it later. */
#pragma once

#include <berth/cause.h>

#include "base/numa_set.h"
#include "devicemgr/claims/claims.h"

/* Finer than a cause's kind: each has a sentence of its own, in plan/causes/mechanisms.c. */
enum mechanism {
    TOO_LITTLE_FREE,
    TOO_LITTLE_EVER,
    TOO_FEW_HEALTHY,
    NONE_HEALTHY,
    PLUGIN_AWAY,
    ODD_CPU_COUNT,
    HALF_RESERVED_CORES,
    HALF_TAKEN_CORES,
    REUSE_NOT_COUNTED,

    NO_GROUP_HOLDS_IT,
    NO_NARROW_GROUP,
    HINT_CUTS_GROUPS,
    HINT_LACKS_MEMORY,

    WIDER_THAN_ONE,
    UNEQUAL_WIDTHS,
    SPLIT_BY_PODS,
    SPLIT_BY_RESERVATION,
    SPLIT_BY_HEALTH,
    DEVICES_WITHOUT_NUMA,
    CLAIM_SPREAD,
    APART,
    APART_BY_GROUPS,
    NO_COMMON_SET,
    NOT_ALL_CONTAINERS,
    TIED_BY_INIT,
    TIED_TOO_WIDE,
    TAKEN_BY_EARLIER,
    POLICY_SAYS,
    POLICY_IS_SILENT,
    OUT_OF_STEPS,

    WRONG_OS_LABEL,
    WRONG_OS_NAME,
    TOO_MANY_PODS,
    OVER_WHAT_IS_LEFT,
    OVER_ALLOCATABLE,
    OVER_BY_OVERHEAD,
    NO_SUCH_RESOURCE,

    STARVED_POOL,
    UNPINNED_HINT,
    POD_LEVEL_GATE_OFF,

    RESIZE_WAITS_FOR_ROOM,
    RESIZE_WAITS_FOR_CORES,
    RESIZE_WAITS_FOR_CPUS,
    RESIZE_WAITS,
    RESIZE_BEYOND_NODE,
    RESIZE_BEYOND_NUMA_NODES,
    RESIZE_OF_PINNED,
    RESIZE_UNSUPPORTED,

    NO_SUCH_CLAIM,
    NO_SUCH_TEMPLATE,
    NO_SUCH_CLASS,
    NO_DEVICES_OFFERED,
    TOO_FEW_MATCH,
    NOT_ALL_MATCHES_FREE,
    REQUESTS_COMPETE,
    CLAIM_OUT_OF_REACH,
    CLAIM_SEARCH_TOO_LONG,
    CLAIM_AT_FAULT,
    DRIVER_NOT_READY,
    VOLUME_NOT_READY,
    MECHANISM_COUNT
};

enum unit {
    UNIT_DEVICES,
    UNIT_MILLI_CPUS,
    UNIT_BYTES,
    UNIT_CLAIMED_DEVICES,
};

/* How a policy limits the NUMA nodes of a container. */
enum width_rule {
    RULE_NONE,
    RULE_OWN_WIDTH,    /* restricted: each resource on its own minimum width, all on the same set */
    RULE_ONE_NODE,     /* single-numa-node */
    RULE_COMMON_WIDTH, /* aligned: all within one set of a given width */
};

/* Where the node's whole supply of a resource has gone. */
struct availability {
    int64_t capacity;
    int64_t reserved;
    int64_t hugepages; /* set aside from "memory" */
    int64_t unhealthy;
    int64_t held; /* by other pods */
    int64_t own;  /* by this pod's earlier containers */
};

/* One of the requests that conflict. */
struct share {
    berth_amount amount;
    enum unit unit;
    int width;
    numa_set where; /* at width 1, each NUMA node on which it fits alone; else one such set */
};

/* Where one container would fit if it were the pod's only one. */
struct solo_fit {
    const char *container;
    int width;
    numa_set where; /* as in a share */
};

struct filter_step_digest {
    enum claim_filter_step_kind kind;
    const char *text;
    size_t device_count;
    const char *first_names[4];
};

/* One device that a pod has through a claim. */
struct claim_user {
    const char *pod_uid;
    numa_set numa;
};

enum {
    NO_FIGURE = -1
};

struct berth_evidence {
    enum mechanism mechanism;
    enum unit unit;
    enum width_rule rule;
    bool whole_cores; /* only wholly free cores were counted */
    bool summed;      /* the amounts are those of several containers */
    bool by_socket;   /* the policy tried whole sockets too */
    struct availability availability;
    int64_t figure;         /* one more amount, which the sentence explains; or NO_FIGURE */
    const char *other;      /* another container, or a DRA object */
    numa_set elsewhere;     /* where the request would have fitted */
    const numa_set *groups; /* the memory groups, each once, where they are in the way */
    size_t group_count;
    const struct share *const *shares;
    size_t share_count;
    size_t spare_shares; /* so many, at the end, are at fault too, but the others conflict without them */
    const struct solo_fit *const *solo_fits;
    size_t solo_fit_count;
    const struct filter_step_digest *const *filter_steps;
    size_t filter_step_count;
    const struct claim_user *const *users;
    size_t user_count;
};
