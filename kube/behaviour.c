#include "kube/behaviour.h"

#include <stdlib.h>
#include <string.h>

#include "base/common.h"

/* Each row has one letter of `enum stage` for each version, from 1.30 to 1.36. */
static const struct {
    const char *name;
    char stages[NEWEST_MINOR - OLDEST_MINOR + 2];
    /* On when no version is given: an API server that shows such a field evidently has its gate on. */
    bool assumed;
} features[FEATURE_COUNT] = {
    /* clang-format off */
    [GATE_CPU_MANAGER]               = {"CPUManager",                                "LLL----"},
    [GATE_MEMORY_MANAGER]            = {"MemoryManager",                             "BBLLLL-"},
    [GATE_CPU_OPTIONS]               = {"CPUManagerPolicyOptions",                   "BBBLLLL"},
    [GATE_CPU_ALPHA_OPTIONS]         = {"CPUManagerPolicyAlphaOptions",              "aaaaaaa"},
    [GATE_CPU_BETA_OPTIONS]          = {"CPUManagerPolicyBetaOptions",               "BBBBBBB"},
    [GATE_TOPOLOGY_OPTIONS]          = {"TopologyManagerPolicyOptions",              "BBSSSSL"},
    [GATE_TOPOLOGY_BETA_OPTIONS]     = {"TopologyManagerPolicyBetaOptions",          "BBBBBBB"},
    [GATE_SIDECARS]                  = {"SidecarContainers",                         "BBBLLLL"},
    [GATE_POD_LEVEL_RESOURCES]       = {"PodLevelResources",                         "--aaBBB"},
    [GATE_POD_LEVEL_MANAGERS]        = {"PodLevelResourceManagers",                  "------a"},
    [GATE_RESIZE]                    = {"InPlacePodVerticalScaling",                 "aaaBBLL"},
    [GATE_RESIZE_INIT_CONTAINERS]    = {"InPlacePodVerticalScalingInitContainers",   "------B"},
    [GATE_RESIZE_POD_LEVEL]          = {"InPlacePodLevelResourcesVerticalScaling",   "-----aB"},
    [GATE_RESIZE_EXCLUSIVE_CPUS]     = {"InPlacePodVerticalScalingExclusiveCPUs",    "--aaaaa"},
    [GATE_RESIZE_EXCLUSIVE_MEMORY]   = {"InPlacePodVerticalScalingExclusiveMemory",  "----aaa"},
    [GATE_NODE_DECLARED_FEATURES]    = {"NodeDeclaredFeatures",                      "-----aB"},
    [GATE_DRA]                       = {"DynamicResourceAllocation",                 "aabbSLL"},
    [GATE_DRA_ADMIN_ACCESS]          = {"DRAAdminAccess",                            "--aaBBL"},
    [GATE_DRA_PRIORITIZED_LIST]      = {"DRAPrioritizedList",                        "---aBBS"},
    [GATE_DRA_PARTITIONABLE_DEVICES] = {"DRAPartitionableDevices",                   "---aaaB", true},
    [GATE_DRA_CONSUMABLE_CAPACITY]   = {"DRAConsumableCapacity",                     "----aaB", true},
    [GATE_DRA_DEVICE_TAINTS]         = {"DRADeviceTaints",                           "---aaaB", true},
    [GATE_DRA_DEVICE_TAINT_RULES]    = {"DRADeviceTaintRules",                       "-----ab", true},
    [GATE_DRA_BINDING_CONDITIONS]    = {"DRADeviceBindingConditions",                "----aaB", true},
    [GATE_DRA_CLAIM_DEVICE_STATUS]   = {"DRAResourceClaimDeviceStatus",              "--aBBBB"},
    [GATE_DRA_EXTENDED_RESOURCE]     = {"DRAExtendedResource",                       "----aaB", true},
    [GATE_DRA_LIST_ATTRIBUTES]       = {"DRAListTypeAttributes",                     "------a", true},
    [GATE_DRA_NODE_ALLOCATABLE]      = {"DRANodeAllocatableResources",               "------a"},
    [GATE_DRA_WORKLOAD_CLAIMS]       = {"DRAWorkloadResourceClaims",                 "------a"},

    [OPTION_FULL_PCPUS]              = {"full-pcpus-only",                           "BBBSSSS"},
    [OPTION_STRICT_RESERVATION]      = {"strict-cpu-reservation",                    "--aBBSS"},
    [OPTION_UNCORE_CACHE]            = {"prefer-align-cpus-by-uncorecache",          "-aaaBBS"},
    [OPTION_ACROSS_NUMA]             = {"distribute-cpus-across-numa",               "aaaBBBB"},
    [OPTION_ACROSS_CORES]            = {"distribute-cpus-across-cores",              "-aaaaaa"},
    [OPTION_BY_SOCKET]               = {"align-by-socket",                           "aaaaaaa"},
    [OPTION_PREFER_CLOSEST]          = {"prefer-closest-numa-nodes",                 "BBSSSSS"},
    [OPTION_MAX_NUMA_NODES]          = {"max-allowable-numa-nodes",                  "-BBBBSS"},

    [RULE_MEMORY_CHECKS_GROUPS]      = {NULL,                                        "--SSSSS"},
    [RULE_CACHE_ROUNDS_CORES_UP]     = {NULL,                                        "---SSSS"},
    [RULE_POD_LEVEL_IS_NOT_PINNED]   = {NULL,                                        "----SSS"},
    [RULE_MANAGERS_READ_STATUS]      = {NULL,                                        "SSSSS--"},
    [RULE_DEVICE_HINTS_ON_HOSTS]     = {NULL,                                        "------S"},
    [RULE_PINNED_POD_NEVER_RESIZES]  = {NULL,                                        "---S---"},
    [RULE_OVERSIZED_RESIZE_WAITS]    = {NULL,                                        "------S"},
    [RULE_GATES_NEED_EACH_OTHER]     = {NULL,                                        "-----SS"},
    [RULE_DRA_FROM_1_35]             = {NULL,                                        "-----SS"},
    [RULE_DRA_FROM_1_36]             = {NULL,                                        "------S"},
    /* clang-format on */
};

static const struct {
    enum feature gate, needs;
} needs[] = {
    {GATE_POD_LEVEL_MANAGERS, GATE_POD_LEVEL_RESOURCES},
    {GATE_RESIZE_POD_LEVEL, GATE_POD_LEVEL_RESOURCES},
    {GATE_RESIZE_POD_LEVEL, GATE_NODE_DECLARED_FEATURES},
    {GATE_RESIZE_INIT_CONTAINERS, GATE_NODE_DECLARED_FEATURES},
    {GATE_DRA_DEVICE_TAINT_RULES, GATE_DRA_DEVICE_TAINTS},
    {GATE_DRA_BINDING_CONDITIONS, GATE_DRA_CLAIM_DEVICE_STATUS},
};

int version_minor(const char *version)
{
    version += *version == 'v';
    if (strncmp(version, "1.", 2) != 0)
        return -1;
    const char *minor = version + 2;
    size_t digits = strspn(minor, "0123456789");
    /* One digit is 1.30 or 1.40, which JSON has taken for a number. */
    return digits >= 2 && digits <= 3 && strchr(".-+", minor[digits]) ? (int)strtol(minor, NULL, 10) : -1;
}

const char *feature_name(enum feature feature)
{
    return features[feature].name;
}

enum stage feature_stage(const struct kubelet_behaviour *behaviour, enum feature feature)
{
    return (enum stage)features[feature].stages[behaviour->minor - OLDEST_MINOR];
}

int feature_since(enum feature feature)
{
    return OLDEST_MINOR + (int)strspn(features[feature].stages, "-");
}

static bool gate_is_on(const struct kubelet_behaviour *behaviour, enum feature gate,
                       const struct gate_settings *settings)
{
    enum stage stage = feature_stage(behaviour, gate);
    enum gate_setting setting = settings->gates[gate];
    if (features[gate].assumed && !behaviour->version_given)
        return setting != SETTING_OFF;
    /* A gate that has been removed was locked before. */
    if (stage == STAGE_ABSENT)
        return behaviour->minor > feature_since(gate);
    if (stage == STAGE_LOCKED)
        return true;
    if (setting == SETTING_NONE && stage != STAGE_STABLE)
        setting = stage == STAGE_ALPHA ? settings->all_alpha : settings->all_beta;
    return setting == SETTING_NONE ? stage == STAGE_BETA || stage == STAGE_STABLE : setting == SETTING_ON;
}

struct kubelet_behaviour behaviour_of(int minor, const struct gate_settings *settings)
{
    struct kubelet_behaviour behaviour = {
        minor < 0 ? DEFAULT_MINOR : MAX(OLDEST_MINOR, MIN(minor, NEWEST_MINOR)), minor >= 0};
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
        behaviour.has[feature] = feature < GATE_COUNT ? gate_is_on(&behaviour, feature, settings)
                                                      : feature_stage(&behaviour, feature) != STAGE_ABSENT;
    /* The gate of taints covered their rules, until those had their own. */
    if (behaviour.version_given && feature_stage(&behaviour, GATE_DRA_DEVICE_TAINT_RULES) == STAGE_ABSENT)
        behaviour.has[GATE_DRA_DEVICE_TAINT_RULES] = behaviour.has[GATE_DRA_DEVICE_TAINTS];
    return behaviour;
}

enum feature gate_unmet_need(const struct kubelet_behaviour *behaviour, enum feature gate)
{
    for (size_t i = 0; behaviour->has[RULE_GATES_NEED_EACH_OTHER] && i < COUNT_OF(needs); i++)
        if (needs[i].gate == gate && behaviour->has[gate] && !behaviour->has[needs[i].needs])
            return needs[i].needs;
    return GATE_COUNT;
}
