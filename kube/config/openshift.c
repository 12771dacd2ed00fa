/* The kubelet's settings that OpenShift's operators derive from a KubeletConfig or a PerformanceProfile. */
#include <string.h>

#include "base/document/lookup.h"
#include "base/id_list.h"
#include "kube/config/forms.h"
#include "kube/config/reading.h"

static const char snippet_annotation[] = "kubeletconfig.experimental";
static const char dra_annotation[] = "performance.openshift.io/dra-resource-management";

/* Messages about a derived key point at `cause`, the field that it came from. */
static struct doc_node *put(struct policy_draft *draft, struct doc_node *map, const char *key,
                            enum doc_kind kind, const char *text, const struct doc_node *cause)
{
    return policy_draft_put(draft, map, (struct doc_node){kind, cause->line, key, text});
}

static void set(struct policy_draft *draft, const char *key, const char *text, const struct doc_node *cause)
{
    policy_draft_set(draft, key, DOC_STRING, text, cause);
}

/* Sets `key` within the map `section` unless it is there. A section of the wrong type is refused later. */
static void set_default(struct policy_draft *draft, const char *section, const char *key, const char *text,
                        const struct doc_node *cause)
{
    struct doc_node *map = setting_of(&draft->settings, section);
    if (!map)
        map = put(draft, &draft->settings, section, DOC_MAP, NULL, cause);
    if (map && map->kind == DOC_MAP && !doc_get(map, key))
        put(draft, map, key, DOC_STRING, text, cause);
}

static void set_default_max_pods(struct policy_draft *draft, const struct doc_node *cause)
{
    if (!doc_get(&draft->settings, "maxPods"))
        put(draft, &draft->settings, "maxPods", DOC_NUMBER, "250", cause);
}

static void assume_reserved(struct policy_draft *draft, const char *resource, const char *amount,
                            const struct doc_node *cause)
{
    if (doc_get(doc_get(&draft->settings, "kubeReserved"), resource) ||
        doc_get(doc_get(&draft->settings, "systemReserved"), resource))
        return;
    set_default(draft, "systemReserved", resource, amount, cause);
    log_printf(draft->source->log, BERTH_LOG_NOTE,
               "%s: reserves no %s; assuming OpenShift's %s (the node's /configz has the exact figure)",
               draft->source->file, resource, amount);
}

berth_status form_read_kubelet_config(struct policy_draft *draft, const struct doc_node *object)
{
    static const char *const fields[] = {"kubeletConfig", "autoSizingReserved", NULL};
    const struct doc_source *source = draft->source;
    const struct doc_node *spec = doc_get(object, "spec"), *settings = NULL;
    if (spec && spec->kind == DOC_MAP)
        doc_warn_near_misses(source, spec, fields);
    TRY(doc_map(source, spec, "kubeletConfig", &settings));
    if (!settings)
        return DOC_FAIL(source, object, "this KubeletConfig has no spec.kubeletConfig");
    bool sized_on_node = false;
    TRY(doc_bool(source, spec, "autoSizingReserved", &sized_on_node));
    if (sized_on_node)
        policy_draft_assume(draft,
                            (berth_unknown){.kind = BERTH_UNKNOWN_AMOUNT,
                                            .resources = "cpu,memory",
                                            .message = "with autoSizingReserved the node works out its own "
                                                       "systemReserved, and berth takes the least",
                                            .remedy = "give the node's /configz as the policy"});
    TRY(policy_draft_merge(draft, settings));
    set_default_max_pods(draft, settings);
    if (!doc_get(settings, "reservedSystemCPUs"))
        assume_reserved(draft, "cpu", "500m", settings);
    assume_reserved(draft, "memory", "1Gi", settings);
    return BERTH_OK;
}

static berth_status derive_reserved_cpus(struct policy_draft *draft, const struct doc_node *spec)
{
    static const char *const lists[] = {"reserved", "ovsDpdk", "shared"};
    const struct doc_node *cpu = doc_get(spec, "cpu");
    bool mixed = false;
    TRY(doc_bool(draft->source, doc_get(spec, "workloadHints"), "mixedCpus", &mixed));
    CLEANUP(text_free) struct text reserved = {0};
    for (size_t i = 0; i < COUNT_OF(lists) - !mixed; i++) {
        berth_id_list cpus;
        TRY(profile_cpus(draft, cpu, lists[i], &cpus));
        text_puts(&reserved, reserved.length && cpus.count ? "," : "");
        text_put_ids(&reserved, cpus);
    }
    draft->out_of_memory |= reserved.failed;
    set(draft, "reservedSystemCPUs", text_string(&reserved), doc_get(cpu, "reserved"));
    return BERTH_OK;
}

/* 0 for what is no quantity: that is refused later, under its own key. */
static int64_t bytes_of(const struct policy_draft *draft, const char *section, const char *key)
{
    const struct doc_node *value = doc_get(doc_get(&draft->settings, section), key);
    struct quantity quantity;
    if (!value || !value->text || quantity_parse(value->text, &quantity, NULL) != BERTH_OK)
        return 0;
    return MAX(quantity_value(quantity), 0);
}

/* The operator puts all of it on NUMA node 0. */
static void derive_reserved_memory(struct policy_draft *draft, const struct doc_node *cause)
{
    int64_t bytes =
        amount_add(bytes_of(draft, "kubeReserved", "memory"), bytes_of(draft, "systemReserved", "memory"));
    bytes = amount_add(bytes, bytes_of(draft, "evictionHard", "memory.available"));
    const char *sum = arena_strdup(&draft->arena, BYTES_TEXT(bytes));
    draft->out_of_memory |= !sum;
    struct doc_node *list = put(draft, &draft->settings, "reservedMemory", DOC_LIST, NULL, cause);
    struct doc_node *entry = put(draft, list, NULL, DOC_MAP, NULL, cause);
    put(draft, entry, "numaNode", DOC_NUMBER, "0", cause);
    struct doc_node *limits = put(draft, entry, "limits", DOC_MAP, NULL, cause);
    put(draft, limits, "memory", DOC_STRING, sum, cause);
}

static berth_status derive_topology_policy(struct policy_draft *draft, const struct doc_node *spec)
{
    static const char *const fields[] = {"topologyPolicy", NULL};
    const struct doc_node *numa = NULL;
    const char *name = "best-effort";
    TRY(doc_map(draft->source, spec, "numa", &numa));
    if (numa)
        doc_warn_near_misses(draft->source, numa, fields);
    TRY(doc_string(draft->source, numa, "topologyPolicy", &name));
    const struct doc_node *cause = doc_get(numa, "topologyPolicy") ? doc_get(numa, "topologyPolicy") : spec;
    set(draft, "topologyManagerPolicy", name, cause);
    bool single = strcmp(name, "single-numa-node") == 0;
    if (!single && strcmp(name, "restricted") != 0)
        return BERTH_OK;
    set(draft, "memoryManagerPolicy", "Static", cause);
    if (!doc_get(&draft->settings, "reservedMemory"))
        derive_reserved_memory(draft, cause);
    draft->origin.implies_full_pcpus = single;
    if (single)
        set_default(draft, "cpuManagerPolicyOptions", "full-pcpus-only", "true", cause);
    return BERTH_OK;
}

static berth_status derive_managers(struct policy_draft *draft, const struct doc_node *spec)
{
    static const char *const defaults[][3] = {
        {"kubeReserved", "memory", "500Mi"},           {"systemReserved", "memory", "500Mi"},
        {"evictionHard", "memory.available", "100Mi"}, {"evictionHard", "nodefs.available", "10%"},
        {"evictionHard", "nodefs.inodesFree", "5%"},   {"evictionHard", "imagefs.available", "15%"},
    };
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        set_default(draft, defaults[i][0], defaults[i][1], defaults[i][2], spec);
    set(draft, "cpuManagerPolicy", "static", spec);
    TRY(derive_reserved_cpus(draft, spec));
    return derive_topology_policy(draft, spec);
}

/* For a node on which DRA drivers hand out the CPUs and memory. */
static void turn_managers_off(struct policy_draft *draft, const struct doc_node *cause)
{
    set(draft, "topologyManagerPolicy", "none", cause);
    set(draft, "cpuManagerPolicy", "none", cause);
    set(draft, "memoryManagerPolicy", "None", cause);
    put(draft, &draft->settings, "cpuManagerPolicyOptions", DOC_NULL, NULL, cause);
}

berth_status form_read_profile(struct policy_draft *draft, const struct doc_node *object)
{
    static const char *const fields[] = {"cpu", "numa", "hugepages", "workloadHints", NULL};
    const struct doc_node *spec = NULL, *annotations = doc_get(doc_get(object, "metadata"), "annotations");
    TRY(doc_map(draft->source, object, "spec", &spec));
    if (!spec)
        return DOC_FAIL(draft->source, object, "this PerformanceProfile has no spec");
    doc_warn_near_misses(draft->source, spec, fields);
    TRY(profile_check(draft, spec));
    draft->settings.line = spec->line;
    if (doc_get(annotations, snippet_annotation))
        TRY(policy_draft_merge_embedded(draft, doc_get(annotations, snippet_annotation)));
    set_default_max_pods(draft, spec);
    if (has_text(doc_get(annotations, dra_annotation), "true"))
        turn_managers_off(draft, spec);
    else
        TRY(derive_managers(draft, spec));
    return profile_cpus(draft, doc_get(spec, "cpu"), "offlined", &draft->origin.offlined_cpus);
}
