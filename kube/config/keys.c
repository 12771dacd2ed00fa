/* The table of a policy's keys, and the readers of those that choose a manager's policy. */
#include <string.h>

#include "kube/config/reading.h"

enum {
    DEFAULT_MAX_PODS = 110
};

/* The position of the value among `choices`. Absent or empty is the first, as in the kubelet. */
static int read_word(struct reading *reading, struct doc_node *value, const char *const *choices)
{
    const char *word = value ? setting_string(reading, value) : NULL;
    return word && *word ? setting_choice(reading, value, value->key, word, choices) : 0;
}

static void read_plugin_name(struct reading *reading, struct doc_node *value)
{
    berth_config *config = reading->config;
    const char *name = setting_string(reading, value);
    config->topology_policy = name ? name : "";
    if (!*config->topology_policy)
        PROBLEM(reading, doc_get(config->settings, "topologyManagerPolicyPlugin"),
                "topologyManagerPolicyPlugin needs the name of its policy in topologyManagerPolicy");
}

static void read_topology_policy(struct reading *reading, struct doc_node *value)
{
    enum {
        KUBELET_POLICY_COUNT = 4
    }; /* berth's own follow them */
    static const char *const policies[] = {"none",    "best-effort", "restricted", "single-numa-node",
                                           "aligned", NULL};
    berth_config *config = reading->config;
    config->topology_policy_line = value ? value->line : 0;
    if (config->policy_plugin) {
        read_plugin_name(reading, value);
        return;
    }
    int choice = read_word(reading, value, policies);
    config->topology_policy = choice < 0 ? value->text : policies[choice];
    config->kubelet_policy = choice < KUBELET_POLICY_COUNT;
}

static const char *const scopes[] = {"container", "pod", NULL};

static void read_scope(struct reading *reading, struct doc_node *value)
{
    reading->config->pod_scope = read_word(reading, value, scopes) == 1;
}

static void read_kubelet_topology_manager(struct reading *reading, struct doc_node *value)
{
    static const char *const names[] = {"policy", "scope", "preferClosestNumaNodes", NULL};
    static const char *const policies[] = {"none", "best-effort", "restricted", "single-numa-node", NULL};
    struct topology_manager *kubelet = &reading->config->kubelet_topology_manager;
    if (!setting_collection(reading, value, DOC_MAP))
        return;
    for (EACH_OF(item, value->items, value->count))
        setting_choice(reading, item, "key of kubeletTopologyManager", item->key, names);
    int choice = read_word(reading, setting_of(value, "policy"), policies);
    kubelet->policy = policies[MAX(choice, 0)];
    kubelet->pod_scope = read_word(reading, setting_of(value, "scope"), scopes) == 1;
    setting_bool(reading, setting_of(value, "preferClosestNumaNodes"), &kubelet->prefer_closest);
}

static void read_unaligned_pods(struct reading *reading, struct doc_node *value)
{
    static const char *const choices[] = {"nearest", "wait", NULL};
    reading->config->unaligned_pods_wait = read_word(reading, value, choices) == 1;
}

static void read_pin_annotation(struct reading *reading, struct doc_node *value)
{
    setting_bool(reading, value, &reading->config->allows_pin_annotation);
}

/* A misspelt policy of a manager counts as its static one, so that what depends on it is checked too. */
static void read_cpu_policy(struct reading *reading, struct doc_node *value)
{
    static const char *const policies[] = {"none", "static", NULL};
    berth_config *config = reading->config;
    int choice = read_word(reading, value, policies);
    config->static_cpu = choice == 1 || (choice < 0 && strcasecmp(value->text, "none") != 0);
    bool reserves = config->reserved_cpus.count || config->kube_reserved.cpu.nanos > 0 ||
                    config->system_reserved.cpu.nanos > 0 ||
                    (doc_get(config->settings, "defaultReservations") &&
                     !setting_at(config->settings, "kubeReserved/cpu"));
    CLEANUP(text_free) struct text where = {0};
    struct doc_node remedy = {DOC_STRING, .key = "reservedSystemCPUs", .text = "0"};
    if (config->static_cpu && !reserves && !config->reservations_faulty)
        PROBLEM(reading, value,
                "cpuManagerPolicy static needs a reserved CPU; set reservedSystemCPUs, or cpu in "
                "kubeReserved or systemReserved%s",
                config_where_to_set(config, NULL, remedy, &where));
}

static void read_memory_policy(struct reading *reading, struct doc_node *value)
{
    static const char *const policies[] = {"None", "Static", NULL};
    int choice = read_word(reading, value, policies);
    reading->config->static_memory = choice == 1 || (choice < 0 && strcasecmp(value->text, "none") != 0);
}

static void read_max_pods(struct reading *reading, struct doc_node *value)
{
    int64_t pods = 0;
    setting_integer(reading, value, 0, INT32_MAX, &pods);
    reading->config->max_pods = pods ? pods : DEFAULT_MAX_PODS;
}

static void read_pods_per_core(struct reading *reading, struct doc_node *value)
{
    setting_integer(reading, value, 0, INT32_MAX, &reading->config->pods_per_core);
}

/* In the order of reading: a key may look at what those above it have set. */
static const struct key {
    const char *name;
    key_reader *read;
    bool reserves;
} keys[] = {
    {"kubeletVersion", config_read_kubelet_version},
    {"featureGates", config_read_feature_gates},
    {"topologyManagerPolicyPlugin", config_read_policy_plugin},
    {"topologyManagerPolicy", read_topology_policy},
    {"topologyManagerScope", read_scope},
    {"topologyManagerPolicyOptions", config_read_topology_options},
    {"kubeReserved", config_read_kube_reserved, .reserves = true},
    {"systemReserved", config_read_system_reserved, .reserves = true},
    {"reservedSystemCPUs", config_read_reserved_cpus, .reserves = true},
    {"kubeReservedCgroup", config_read_reserved_cgroup},
    {"systemReservedCgroup", config_read_reserved_cgroup},
    {"cpuManagerPolicy", read_cpu_policy},
    {"cpuManagerPolicyOptions", config_read_cpu_options},
    {"mergeDefaultEvictionSettings", config_read_eviction_merge, .reserves = true},
    {"evictionHard", config_read_eviction, .reserves = true},
    {"memoryManagerPolicy", read_memory_policy},
    {"reservedMemory", config_read_reserved_memory, .reserves = true},
    {"maxPods", read_max_pods},
    {"defaultReservations", config_read_default_reservations, .reserves = true},
    {"podsPerCore", read_pods_per_core},
    {"ephemeralStorageCapacity", config_read_ephemeral_storage},
    {"searchStepBudget", config_read_search_steps},
    {"pluginTimeouts", config_read_timeouts},
    {"skipUnusedClaims", config_read_skip_unused_claims},
    {"claimTopologyAttributes", config_read_claim_attributes},
    {"kubeletTopologyManager", read_kubelet_topology_manager},
    {"unalignedPods", read_unaligned_pods},
    {"allowPinAnnotation", read_pin_annotation},
};

bool config_is_key(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i].name, name) == 0)
            return true;
    return false;
}

const char *config_near_key(const char *name)
{
    const char *names[COUNT_OF(keys) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        names[i] = keys[i].name;
    return config_is_key(name) ? NULL : near_miss(name, names);
}

static struct doc_node *copy_known_keys(const struct doc_node *map, struct arena *arena)
{
    struct doc_node items[COUNT_OF(keys)];
    struct doc_node known = {.kind = DOC_MAP, .line = map->line, .items = items};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct doc_node *value = doc_get(map, keys[i].name);
        if (value)
            items[known.count++] = *value;
    }
    return doc_copy(&known, arena);
}

berth_status config_read_keys(const struct doc_source *source, const struct doc_node *map,
                              berth_config *config)
{
    config->settings = copy_known_keys(map, &config->arena);
    struct reading reading = {*source, config, .out_of_memory = !config->settings};
    for (size_t i = 0; i < COUNT_OF(keys) && !reading.out_of_memory; i++) {
        size_t before = reading.problem_count;
        keys[i].read(&reading, setting_of(config->settings, keys[i].name));
        config->reservations_faulty |= keys[i].reserves && reading.problem_count > before;
    }
    return reading.out_of_memory ? FAIL_MEMORY(source->error) : BERTH_OK;
}
