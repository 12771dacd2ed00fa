/* What a kubelet does, given its version and its feature gates. No other code compares versions. */
#pragma once

#include <stdbool.h>

enum {
    OLDEST_MINOR = 30,
    DEFAULT_MINOR = 34,
    NEWEST_MINOR = 36,
};

enum feature {
    /* Feature gates. */
    GATE_CPU_MANAGER,
    GATE_MEMORY_MANAGER,
    GATE_CPU_OPTIONS,
    GATE_CPU_ALPHA_OPTIONS,
    GATE_CPU_BETA_OPTIONS,
    GATE_TOPOLOGY_OPTIONS,
    GATE_TOPOLOGY_BETA_OPTIONS,
    GATE_SIDECARS,
    GATE_POD_LEVEL_RESOURCES,
    GATE_POD_LEVEL_MANAGERS,
    GATE_RESIZE,
    GATE_RESIZE_INIT_CONTAINERS,
    GATE_RESIZE_POD_LEVEL,
    GATE_RESIZE_EXCLUSIVE_CPUS,
    GATE_RESIZE_EXCLUSIVE_MEMORY,
    GATE_NODE_DECLARED_FEATURES,
    GATE_DRA,
    GATE_DRA_ADMIN_ACCESS,
    GATE_DRA_PRIORITIZED_LIST,
    GATE_DRA_PARTITIONABLE_DEVICES,
    GATE_DRA_CONSUMABLE_CAPACITY,
    GATE_DRA_DEVICE_TAINTS,
    GATE_DRA_DEVICE_TAINT_RULES,
    GATE_DRA_BINDING_CONDITIONS,
    GATE_DRA_CLAIM_DEVICE_STATUS,
    GATE_DRA_EXTENDED_RESOURCE,
    GATE_DRA_LIST_ATTRIBUTES,
    GATE_DRA_NODE_ALLOCATABLE,
    GATE_DRA_WORKLOAD_CLAIMS,
    GATE_COUNT,

    /* Options of the CPU and topology managers. A kubelet has one that it knows, whatever its gates are. */
    OPTION_FULL_PCPUS = GATE_COUNT,
    OPTION_STRICT_RESERVATION,
    OPTION_UNCORE_CACHE,
    OPTION_ACROSS_NUMA,
    OPTION_ACROSS_CORES,
    OPTION_BY_SOCKET,
    OPTION_PREFER_CLOSEST,
    OPTION_MAX_NUMA_NODES,

    /* Rules that came or went without a gate. */
    RULE_MEMORY_CHECKS_GROUPS,     /* Allocate refuses a set of several NUMA nodes that is not allowed */
    RULE_CACHE_ROUNDS_CORES_UP,    /* in taking part of an uncore cache */
    RULE_POD_LEVEL_IS_NOT_PINNED,  /* the managers pass over a pod-level pod */
    RULE_MANAGERS_READ_STATUS,     /* allocatedResources, in place of the spec */
    RULE_DEVICE_HINTS_ON_HOSTS,    /* only NUMA nodes that host a device of the resource take part */
    RULE_PINNED_POD_NEVER_RESIZES, /* whichever amount changes */
    RULE_OVERSIZED_RESIZE_WAITS,   /* else it is infeasible */
    RULE_GATES_NEED_EACH_OTHER,
    RULE_DRA_FROM_1_35,
    RULE_DRA_FROM_1_36,
    FEATURE_COUNT
};

/* How far a feature has come in one version. */
enum stage {
    STAGE_ABSENT = '-',
    STAGE_ALPHA = 'a',
    STAGE_BETA_OFF = 'b',
    STAGE_BETA = 'B',
    STAGE_STABLE = 'S',
    STAGE_LOCKED = 'L', /* on, and refused when turned off */
};

enum gate_setting {
    SETTING_NONE,
    SETTING_OFF,
    SETTING_ON,
};

/* What featureGates says. */
struct gate_settings {
    enum gate_setting gates[GATE_COUNT];
    enum gate_setting all_alpha, all_beta;
};

struct kubelet_behaviour {
    int minor; /* of the version that it decides as; for messages */
    bool version_given;
    bool has[FEATURE_COUNT];
};

/* The minor version of "1.36", "v1.36.3" or "v1.35.6-eks-1a2b3c". -1 for anything else. */
int version_minor(const char *version);

/* `minor` is held within the known versions, and is -1 when no version is given. */
struct kubelet_behaviour behaviour_of(int minor, const struct gate_settings *settings);

/* As a configuration spells a gate or an option. NULL for a rule. */
const char *feature_name(enum feature feature);

enum stage feature_stage(const struct kubelet_behaviour *behaviour, enum feature feature);

/* The first minor version that has the feature. */
int feature_since(enum feature feature);

/* A gate that `gate` needs, and that is off while `gate` is on. GATE_COUNT when there is none. */
enum feature gate_unmet_need(const struct kubelet_behaviour *behaviour, enum feature gate);
