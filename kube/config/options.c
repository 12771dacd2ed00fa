/* The options of the CPU and topology managers, as far as the kubelet's version and gates allow them. */
#include <errno.h>
#include <stddef.h>
#include <string.h>

#include "kube/config/reading.h"

static const struct {
    enum feature option;
    size_t offset;
} cpu_options[] = {
    {OPTION_FULL_PCPUS, offsetof(struct cpu_options, full_pcpus_only)},
    {OPTION_STRICT_RESERVATION, offsetof(struct cpu_options, strict_reservation)},
    {OPTION_UNCORE_CACHE, offsetof(struct cpu_options, align_by_uncore_cache)},
    {OPTION_ACROSS_NUMA, offsetof(struct cpu_options, distribute_across_numa)},
    {OPTION_ACROSS_CORES, offsetof(struct cpu_options, distribute_across_cores)},
    {OPTION_BY_SOCKET, offsetof(struct cpu_options, align_by_socket)},
};

static const enum feature clashes[][2] = {
    {OPTION_ACROSS_CORES, OPTION_FULL_PCPUS},
    {OPTION_ACROSS_CORES, OPTION_ACROSS_NUMA},
    {OPTION_UNCORE_CACHE, OPTION_ACROSS_CORES},
    {OPTION_UNCORE_CACHE, OPTION_ACROSS_NUMA},
};

static void require_gate(struct reading *reading, const struct doc_node *option, enum feature gate)
{
    CLEANUP(text_free) struct text where = {0};
    struct doc_node remedy = {DOC_BOOL, .key = feature_name(gate), .text = "true"};
    if (!reading->config->behaviour.has[gate])
        PROBLEM(reading, option, "option %s needs \"%s: true\" in featureGates%s", option->key,
                feature_name(gate), config_where_to_set(reading->config, "featureGates", remedy, &where));
}

static void check_maturity(struct reading *reading, const struct doc_node *option, enum feature feature,
                           enum feature beta_gate)
{
    const struct kubelet_behaviour *behaviour = &reading->config->behaviour;
    enum stage stage = feature_stage(behaviour, feature);
    if (stage == STAGE_ABSENT)
        PROBLEM(reading, option, "kubelet 1.%d has no option %s, which came with 1.%d", behaviour->minor,
                option->key, feature_since(feature));
    else if (stage != STAGE_STABLE)
        require_gate(reading, option, stage == STAGE_ALPHA ? GATE_CPU_ALPHA_OPTIONS : beta_gate);
}

/* Go's spellings of a boolean; unquoted, YAML's too. */
static bool read_switch(struct reading *reading, struct doc_node *option)
{
    bool on;
    if (option->kind == DOC_BOOL)
        setting_bool(reading, option, &on);
    const char *text = setting_string(reading, option);
    on = false;
    if (text && !berth_parse_bool(text, strlen(text), &on))
        PROBLEM(reading, option, "option %s is \"%s\"; write \"true\" or \"false\"", option->key, text);
    return on;
}

static bool *cpu_flag(berth_config *config, enum feature option)
{
    size_t i = 0;
    while (cpu_options[i].option != option)
        i++;
    return (bool *)((char *)&config->cpu_options + cpu_options[i].offset);
}

static void read_cpu_option(struct reading *reading, struct doc_node *option)
{
    const char *names[COUNT_OF(cpu_options) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(cpu_options); i++)
        names[i] = feature_name(cpu_options[i].option);
    int which = setting_choice(reading, option, "key of cpuManagerPolicyOptions", option->key, names);
    if (which < 0)
        return;
    require_gate(reading, option, GATE_CPU_OPTIONS);
    check_maturity(reading, option, cpu_options[which].option, GATE_CPU_BETA_OPTIONS);
    *cpu_flag(reading->config, cpu_options[which].option) = read_switch(reading, option);
}

static void check_cpu_clashes(struct reading *reading, const struct doc_node *options)
{
    berth_config *config = reading->config;
    for (size_t i = 0; i < COUNT_OF(clashes); i++) {
        const char *first = feature_name(clashes[i][0]), *second = feature_name(clashes[i][1]);
        if (*cpu_flag(config, clashes[i][0]) && *cpu_flag(config, clashes[i][1]))
            PROBLEM(reading, doc_get(options, first), "options %s and %s exclude each other; drop one", first,
                    second);
    }
    if (config->cpu_options.align_by_socket && config->kubelet_policy &&
        strcmp(config->topology_policy, "single-numa-node") == 0)
        PROBLEM(reading, doc_get(options, feature_name(OPTION_BY_SOCKET)),
                "option align-by-socket does not go with topologyManagerPolicy single-numa-node; drop it, or "
                "use restricted");
}

void config_read_cpu_options(struct reading *reading, struct doc_node *value)
{
    if (!setting_collection(reading, value, DOC_MAP))
        return;
    bool any = false;
    for (size_t i = 0; i < value->count; i++) {
        if (value->items[i].kind == DOC_NULL)
            continue;
        any = true;
        read_cpu_option(reading, &value->items[i]);
    }
    if (any && !reading->config->static_cpu)
        PROBLEM(reading, value, "cpuManagerPolicyOptions needs \"cpuManagerPolicy: static\"");
    check_cpu_clashes(reading, value);
}

static void read_numa_limit(struct reading *reading, struct doc_node *option)
{
    reading->config->max_numa_nodes = 0;
    const char *text = setting_string(reading, option);
    if (!text)
        return;
    char *end;
    errno = 0;
    long long limit = strtoll(text, &end, 10);
    if (*end || errno || text[strspn(text, "+0123456789")] || limit < BERTH_KUBELET_NUMA_LIMIT)
        PROBLEM(reading, option, "option %s is \"%s\"; it must be a whole number, %d or more", option->key,
                text, BERTH_KUBELET_NUMA_LIMIT);
    else
        reading->config->max_numa_nodes = limit;
}

static void read_kubelet_option(struct reading *reading, struct doc_node *option)
{
    const char *const names[] = {feature_name(OPTION_PREFER_CLOSEST), feature_name(OPTION_MAX_NUMA_NODES),
                                 NULL};
    int which = setting_choice(reading, option, "key of topologyManagerPolicyOptions", option->key, names);
    if (which < 0)
        return;
    require_gate(reading, option, GATE_TOPOLOGY_OPTIONS);
    check_maturity(reading, option, which ? OPTION_MAX_NUMA_NODES : OPTION_PREFER_CLOSEST,
                   GATE_TOPOLOGY_BETA_OPTIONS);
    if (which)
        read_numa_limit(reading, option);
    else
        reading->config->prefer_closest = read_switch(reading, option);
}

void config_read_topology_options(struct reading *reading, struct doc_node *value)
{
    berth_config *config = reading->config;
    /* Under policy none the kubelet looks neither at the options nor at the number of NUMA nodes. */
    bool checked = config->kubelet_policy && strcmp(config->topology_policy, "none") != 0;
    config->max_numa_nodes = checked ? BERTH_KUBELET_NUMA_LIMIT : 0;
    if (!setting_collection(reading, value, DOC_MAP))
        return;
    config->topology_options =
        reading_kept(reading, ARENA_NEW(&config->arena, struct policy_option, value->count));
    for (size_t i = 0; config->topology_options && i < value->count; i++) {
        struct doc_node *option = &value->items[i];
        if (checked && option->text)
            read_kubelet_option(reading, option);
        if (setting_string(reading, option))
            config->topology_options[config->topology_option_count++] =
                (struct policy_option){option->key, option->text, option->line};
    }
}
