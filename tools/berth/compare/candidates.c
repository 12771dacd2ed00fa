/* The policies to compare: the user's files, or variants of one policy. */
#include <jansson.h>
#include <string.h>

#include "tools/berth/compare/comparison.h"
#include "tools/berth/summary.h"

/* What a machine or policy must have for a choice to make a difference. */
enum {
    SEVERAL_NODES = 1 << 0,
    MANY_NODES = 1 << 1,
    SPLIT_SOCKETS = 1 << 2,
    THREADS = 1 << 3,
    STATIC_CPU = 1 << 4,
};

static const struct topology_choice {
    const char *policy;
    const char *option, *value;
    unsigned needs;
    const char *unaligned_pods; /* set for those that pin through NRI, behind a kubelet under best-effort */
} topology_choices[] = {
    {"none"},
    {"best-effort"},
    {"best-effort", "prefer-closest-numa-nodes", "true", MANY_NODES},
    {"restricted"},
    {"restricted", "prefer-closest-numa-nodes", "true", MANY_NODES},
    {"single-numa-node"},
    {"aligned"},
    {"aligned", .unaligned_pods = "nearest"},
    {"aligned", .unaligned_pods = "wait"},
    {"aligned", "numa-allocation-strategy", "most-allocated", SEVERAL_NODES},
    {"aligned", "numa-allocation-strategy", "least-allocated", SEVERAL_NODES},
    {"aligned", "alignment", "socket", SPLIT_SOCKETS},
};

static const struct cpu_choice {
    const char *option;
    unsigned needs;
    const char *gate;
} cpu_choices[] = {
    {NULL},
    {"full-pcpus-only", STATIC_CPU | THREADS},
    {"distribute-cpus-across-numa", STATIC_CPU | SEVERAL_NODES},
    {"align-by-socket", STATIC_CPU | SPLIT_SOCKETS, "CPUManagerPolicyAlphaOptions"},
};

struct variant {
    const struct topology_choice *topology;
    const struct cpu_choice *cpu;
    bool pod_scope;
};

/* The policy that is varied. */
struct base {
    const berth_config *config;
    const json_t *settings;
    size_t numa_count;
    unsigned traits;
};

static berth_status read_settings(const berth_config *config, json_t **settings, berth_error *error)
{
    CLEANUP(berth_text_freep) char *text = NULL;
    TRY(berth_config_write(config, true, &text, error));
    json_error_t problem;
    *settings = json_loads(text, 0, &problem);
    return *settings ? BERTH_OK : FAIL(error, BERTH_BAD_INPUT, "cannot vary the policy: %s", problem.text);
}

static const char *setting(const json_t *settings, const char *key, const char *fallback)
{
    const char *value = json_string_value(json_object_get(settings, key));
    return value ? value : fallback;
}

static bool is_kubelet_policy(const char *name)
{
    return strcmp(name, "aligned") != 0;
}

static bool needs_berth(const json_t *settings)
{
    return !is_kubelet_policy(setting(settings, "topologyManagerPolicy", "none")) ||
           setting(settings, "topologyManagerPolicyPlugin", NULL) ||
           json_object_get(settings, "kubeletTopologyManager") ||
           json_is_true(json_object_get(settings, "allowPinAnnotation"));
}

/* Takes `*config` when a node opens under it. */
static berth_status add_candidate(struct comparison *comparison, berth_config **config,
                                  struct candidate named, const berth_log *log, berth_error *error)
{
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    json_auto_t *settings = NULL;
    TRY(setup_node(&comparison->setup, *config, log, &node, error));
    TRY(read_settings(*config, &settings, error));
    struct candidate *candidate =
        named.name ? ARENA_PUSH(&comparison->arena, comparison->candidates, comparison->candidate_count)
                   : NULL;
    if (!candidate)
        return FAIL_MEMORY(error);
    *candidate = named;
    candidate->needs_berth = needs_berth(settings);
    candidate->config = STEAL(*config);
    return BERTH_OK;
}

berth_status add_policy_file(struct comparison *comparison, const char *path, const berth_log *log,
                             berth_error *error)
{
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    berth_config_source source = setup_config_source(&comparison->setup, path, log);
    TRY(berth_config_read(&source, &config, error));
    return add_candidate(comparison, &config, (struct candidate){path}, log, error);
}

static json_t *copy_map(const json_t *settings, const char *key)
{
    const json_t *map = json_object_get(settings, key);
    return json_is_object(map) ? json_deep_copy(map) : json_object();
}

/* Takes `map` and `value`. NULL when out of memory. */
static json_t *with(json_t *map, const char *key, json_t *value)
{
    if (json_object_set_new(map, key, value) == 0)
        return map;
    json_decref(map);
    return NULL;
}

/* The base's options stay where the policy knows them, but for those that are varied. */
static json_t *topology_options(const struct base *base, const struct topology_choice *choice)
{
    bool kubelets = is_kubelet_policy(choice->policy);
    bool kept = kubelets ? !needs_berth(base->settings)
                         : strcmp(setting(base->settings, "topologyManagerPolicy", ""), choice->policy) == 0;
    json_t *options = copy_map(kept ? base->settings : NULL, "topologyManagerPolicyOptions");
    for (size_t i = 0; i < COUNT_OF(topology_choices); i++)
        if (topology_choices[i].option)
            json_object_del(options, topology_choices[i].option);
    if (choice->option)
        options = with(options, choice->option, json_string(choice->value));
    if (kubelets && base->numa_count > BERTH_KUBELET_NUMA_LIMIT)
        options = with(options, "max-allowable-numa-nodes", json_sprintf("%zu", base->numa_count));
    if (!options || json_object_size(options))
        return options;
    json_decref(options);
    return json_null();
}

static char *write_changes(const struct base *base, struct variant variant)
{
    json_auto_t *changes = json_pack("{s:s, s:s, s:o, s:n}", "topologyManagerPolicy",
                                     variant.topology->policy, "topologyManagerScope",
                                     variant.pod_scope ? "pod" : "container", "topologyManagerPolicyOptions",
                                     topology_options(base, variant.topology), "topologyManagerPolicyPlugin");
    const char *unaligned_pods = variant.topology->unaligned_pods;
    changes = with(changes, "kubeletTopologyManager",
                   unaligned_pods ? json_pack("{s:s}", "policy", "best-effort") : json_null());
    changes = with(changes, "unalignedPods", unaligned_pods ? json_string(unaligned_pods) : json_null());
    if (is_kubelet_policy(variant.topology->policy))
        changes = with(changes, "allowPinAnnotation", json_null());
    if (variant.cpu->option)
        changes = with(changes, "cpuManagerPolicyOptions",
                       with(copy_map(base->settings, "cpuManagerPolicyOptions"), variant.cpu->option,
                            json_string("true")));
    if (variant.cpu->gate)
        changes = with(changes, "featureGates",
                       with(copy_map(base->settings, "featureGates"), variant.cpu->gate, json_true()));
    return changes ? json_dumps(changes, 0) : NULL;
}

static const char *family_of(const struct topology_choice *choice)
{
    return choice->unaligned_pods ? "aligned through NRI" : choice->policy;
}

static const char *name_variant(struct arena *arena, struct variant variant)
{
    const struct topology_choice *topology = variant.topology;
    CLEANUP(text_free) struct text name = {0};
    text_printf(&name, "%s%s", family_of(topology), variant.pod_scope ? ", pod scope" : "");
    if (topology->unaligned_pods && strcmp(topology->unaligned_pods, "wait") == 0)
        text_puts(&name, ", waiting");
    if (topology->option && strcmp(topology->value, "true") == 0)
        text_printf(&name, ", %s", topology->option);
    else if (topology->option)
        text_printf(&name, ", %s%s", strchr(topology->value, '-') ? "" : "by ", topology->value);
    if (variant.cpu->option)
        text_printf(&name, ", %s", variant.cpu->option);
    return name.failed ? NULL : arena_strdup(arena, name.data);
}

static berth_status add_variant(struct comparison *comparison, const struct base *base,
                                struct variant variant, berth_error *error)
{
    CLEANUP(freep) char *changes = write_changes(base, variant);
    if (!changes)
        return FAIL_MEMORY(error);
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    struct candidate named = {name_variant(&comparison->arena, variant), family_of(variant.topology)};
    berth_status status = berth_config_amend(base->config, changes, &config, error);
    if (status == BERTH_OK)
        status = add_candidate(comparison, &config, named, NULL, error);
    /* Some options clash, and a snapshot's pods do not stand under every policy. */
    return status == BERTH_BAD_INPUT || status == BERTH_CONFLICT ? BERTH_OK : status;
}

static unsigned find_traits(const berth_machine_info *machine, const json_t *settings)
{
    struct machine_counts counts = count_machine(machine);
    bool static_cpu = strcmp(setting(settings, "cpuManagerPolicy", ""), "static") == 0;
    return (machine->numa_count > 1 ? SEVERAL_NODES : 0) | (machine->numa_count > 2 ? MANY_NODES : 0) |
           (machine->numa_count > counts.sockets ? SPLIT_SOCKETS : 0) |
           (machine->cpu_count > counts.cores ? THREADS : 0) | (static_cpu ? STATIC_CPU : 0);
}

/* Under the kubelet's defaults nothing is pinned, and there would be little to compare. */
static berth_status assume_pinning(struct setup *setup, const berth_log *log, berth_error *error)
{
    const berth_machine_info *machine = berth_machine_describe(setup->machine);
    size_t first = 0;
    while (first + 1 < machine->numa_count && !machine->numa_nodes[first]->memory[0]->amount)
        first++;
    char policy[256];
    int length =
        snprintf(policy, sizeof policy,
                 "cpuManagerPolicy: static\nreservedSystemCPUs: \"%u\"\nmemoryManagerPolicy: Static\n"
                 "reservedMemory: [{numaNode: %u, limits: {memory: 100Mi}}]\n",
                 machine->cpus[0]->id, machine->numa_nodes[first]->id);
    log_printf(
        log, BERTH_LOG_NOTE,
        "without --policy, every variant has the static CPU and memory managers, with CPU %u and 100Mi "
        "reserved",
        machine->cpus[0]->id);
    berth_config_source source = setup_config_source(setup, "the assumed policy", log);
    source.text = policy;
    source.length = (size_t)length;
    return berth_config_read(&source, &setup->config, error);
}

static berth_status add_given(struct comparison *comparison, const struct base *base, const berth_log *log,
                              berth_error *error)
{
    if (!(base->traits & STATIC_CPU))
        log_printf(log, BERTH_LOG_NOTE,
                   "the policy lacks \"cpuManagerPolicy: static\", so no variant of it pins or aligns CPUs");
    const char *family =
        arena_strdup(&comparison->arena, setting(base->settings, "topologyManagerPolicy", "none"));
    struct candidate named = {family ? arena_printf(&comparison->arena, "%s, as given", family) : NULL,
                              family, .is_given = true};
    return add_candidate(comparison, &comparison->setup.config, named, log, error);
}

berth_status add_variants(struct comparison *comparison, const berth_log *log, berth_error *error)
{
    struct setup *setup = &comparison->setup;
    const berth_machine_info *machine = berth_machine_describe(setup->machine);
    bool given = setup->policy_path || setup->snapshot || setup->start;
    if (setup->snapshot && !setup->policy_path)
        return FAIL(error, BERTH_BAD_INPUT,
                    "the snapshot has no kubelet's configuration to vary; give it with --policy");
    TRY(given ? setup_open_policy(setup, log, error) : assume_pinning(setup, log, error));
    json_auto_t *settings = NULL;
    TRY(read_settings(setup->config, &settings, error));
    struct base base = {setup->config, settings, machine->numa_count, find_traits(machine, settings)};
    if (given)
        TRY(add_given(comparison, &base, log, error));
    /* The simpler first: of those that do alike, the first is shown. */
    for (size_t cpu = 0; cpu < COUNT_OF(cpu_choices); cpu++) {
        for (size_t i = 0; i < 2 * COUNT_OF(topology_choices); i++) {
            struct variant variant = {&topology_choices[i / 2], &cpu_choices[cpu], i % 2};
            bool applies = !((variant.topology->needs | variant.cpu->needs) & ~base.traits);
            if (applies && (!variant.pod_scope || strcmp(variant.topology->policy, "none") != 0))
                TRY(add_variant(comparison, &base, variant, error));
        }
    }
    /* Where all were refused, the last refusal says why. */
    return comparison->candidate_count ? BERTH_OK : BERTH_BAD_INPUT;
}
