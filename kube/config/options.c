/* The options of the CPU and topology managers, and the feature gates that hide them, as in kubelet 1.34. */
#include <errno.h>
#include <stddef.h>
#include <string.h>

#include "kube/config/reading.h"

static const struct gate {
    const char *name;
    const char *group; /* the gate that stands for all of its maturity */
    bool on_by_default;
} cpu_alpha = {"CPUManagerPolicyAlphaOptions", "AllAlpha", false},
  cpu_beta = {"CPUManagerPolicyBetaOptions", "AllBeta", true},
  topology_beta = {"TopologyManagerPolicyBetaOptions", "AllBeta", true};

enum cpu_option {
    FULL_PCPUS,
    STRICT,
    UNCORE,
    ACROSS_NUMA,
    ACROSS_CORES,
    BY_SOCKET,
    CPU_OPTION_COUNT
};

static const struct {
    const char *name;
    size_t offset;
    const struct gate *gate;
} cpu_options[CPU_OPTION_COUNT] = {
    [FULL_PCPUS] = {"full-pcpus-only", offsetof(struct cpu_options, full_pcpus_only)},
    [STRICT] = {"strict-cpu-reservation", offsetof(struct cpu_options, strict_reservation), &cpu_beta},
    [UNCORE] = {"prefer-align-cpus-by-uncorecache", offsetof(struct cpu_options, align_by_uncore_cache),
                &cpu_beta},
    [ACROSS_NUMA] = {"distribute-cpus-across-numa", offsetof(struct cpu_options, distribute_across_numa),
                     &cpu_beta},
    [ACROSS_CORES] = {"distribute-cpus-across-cores", offsetof(struct cpu_options, distribute_across_cores),
                      &cpu_alpha},
    [BY_SOCKET] = {"align-by-socket", offsetof(struct cpu_options, align_by_socket), &cpu_alpha},
};

static const enum cpu_option clashes[][2] = {
    {ACROSS_CORES, FULL_PCPUS},
    {ACROSS_CORES, ACROSS_NUMA},
    {UNCORE, ACROSS_CORES},
    {UNCORE, ACROSS_NUMA},
};

void config_read_feature_gates(struct reading *reading, struct doc_node *value)
{
    if (!setting_collection(reading, value, DOC_MAP))
        return;
    const char *const known[] = {cpu_alpha.name, cpu_beta.name, topology_beta.name, NULL};
    doc_warn_near_misses(&reading->source, value, known);
    bool on;
    for (size_t i = 0; i < value->count; i++)
        setting_bool(reading, &value->items[i], &on);
}

static void require_gate(struct reading *reading, const struct doc_node *option, const struct gate *gate)
{
    const struct doc_node *gates = doc_get(reading->config->settings, "featureGates");
    const struct doc_node *set = doc_get(gates, gate->name);
    if (!set)
        set = doc_get(gates, gate->group);
    bool on = set && set->text ? strcmp(set->text, "false") != 0 : gate->on_by_default;
    if (!on)
        PROBLEM(reading, option, "option %s needs \"%s: true\" in featureGates", option->key, gate->name);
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

static bool *cpu_flag(berth_config *config, enum cpu_option option)
{
    return (bool *)((char *)&config->cpu_options + cpu_options[option].offset);
}

static void read_cpu_option(struct reading *reading, struct doc_node *option)
{
    const char *names[CPU_OPTION_COUNT + 1] = {0};
    for (size_t i = 0; i < CPU_OPTION_COUNT; i++)
        names[i] = cpu_options[i].name;
    int which = setting_choice(reading, option, "key of cpuManagerPolicyOptions", option->key, names);
    if (which < 0)
        return;
    if (cpu_options[which].gate)
        require_gate(reading, option, cpu_options[which].gate);
    *cpu_flag(reading->config, which) = read_switch(reading, option);
}

static void check_cpu_clashes(struct reading *reading, const struct doc_node *options)
{
    berth_config *config = reading->config;
    for (size_t i = 0; i < COUNT_OF(clashes); i++) {
        const char *first = cpu_options[clashes[i][0]].name, *second = cpu_options[clashes[i][1]].name;
        if (*cpu_flag(config, clashes[i][0]) && *cpu_flag(config, clashes[i][1]))
            PROBLEM(reading, doc_get(options, first), "options %s and %s exclude each other; drop one", first,
                    second);
    }
    if (config->cpu_options.align_by_socket && config->kubelet_policy &&
        strcmp(config->topology_policy, "single-numa-node") == 0)
        PROBLEM(reading, doc_get(options, cpu_options[BY_SOCKET].name),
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
    require_gate(reading, option, &topology_beta);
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
    static const char *const names[] = {"prefer-closest-numa-nodes", "max-allowable-numa-nodes", NULL};
    int which = setting_choice(reading, option, "key of topologyManagerPolicyOptions", option->key, names);
    if (which == 0)
        reading->config->prefer_closest = read_switch(reading, option);
    else if (which == 1)
        read_numa_limit(reading, option);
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
