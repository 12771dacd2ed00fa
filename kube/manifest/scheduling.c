/* Keeps the parts of a pod's spec by which the scheduler picks a node. */
#include "base/json_writer.h"
#include "kube/manifest/pod_object.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

const char *const unmodelled_rule_names[UNMODELLED_RULE_COUNT] = {
    [POD_AFFINITY] = "podAffinity",
    [POD_ANTI_AFFINITY] = "podAntiAffinity",
    [TOPOLOGY_SPREAD] = "topologySpreadConstraints",
    [HOST_PORTS] = "hostPort",
    [VOLUME_BINDING] = "persistentVolumeClaim",
    [SCHEDULING_GATES] = "schedulingGates",
    [RUNTIME_CLASS_SCHEDULING] = "runtimeClassName",
};

static bool uses_host_ports(const struct doc_node *spec, const struct doc_node *containers)
{
    const char *key = field_is(spec, "hostNetwork", "true") ? "containerPort" : "hostPort";
    for (size_t i = 0; containers && i < containers->count; i++)
        if (count_with_key(doc_get(&containers->items[i], "ports"), key))
            return true;
    return false;
}

static bool must_spread(const struct doc_node *constraints)
{
    for (size_t i = 0; constraints && i < constraints->count; i++)
        if (!field_is(&constraints->items[i], "whenUnsatisfiable", "ScheduleAnyway"))
            return true;
    return false;
}

static unsigned find_unmodelled_rules(const struct doc_node *spec)
{
    const struct doc_node *affinity = doc_get(spec, "affinity"), *volumes = doc_get(spec, "volumes");
    const bool uses[UNMODELLED_RULE_COUNT] = {
        [POD_AFFINITY] = first_child(doc_get(doc_get(affinity, "podAffinity"), REQUIRED)),
        [POD_ANTI_AFFINITY] = first_child(doc_get(doc_get(affinity, "podAntiAffinity"), REQUIRED)),
        [TOPOLOGY_SPREAD] = must_spread(doc_get(spec, "topologySpreadConstraints")),
        [HOST_PORTS] = uses_host_ports(spec, doc_get(spec, "containers")),
        [VOLUME_BINDING] =
            count_with_key(volumes, "persistentVolumeClaim") || count_with_key(volumes, "ephemeral"),
        [SCHEDULING_GATES] = first_child(doc_get(spec, "schedulingGates")),
        [RUNTIME_CLASS_SCHEDULING] = doc_get(spec, "runtimeClassName"),
    };
    unsigned rules = 0;
    for (unsigned rule = 0; rule < UNMODELLED_RULE_COUNT; rule++)
        rules |= (unsigned)uses[rule] << rule;
    return rules;
}

berth_status pod_read_scheduling(const struct doc_source *source, const struct doc_node *spec,
                                 struct berth_pod *pod)
{
    const struct {
        const char *key;
        const struct doc_node *value;
    } rules[] = {
        {"nodeName", doc_get(spec, "nodeName")},
        {"nodeSelector", doc_get(spec, "nodeSelector")},
        {"nodeAffinity", doc_get(doc_get(doc_get(spec, "affinity"), "nodeAffinity"), REQUIRED)},
        {"tolerations", doc_get(spec, "tolerations")},
    };
    CLEANUP(text_free) struct text json = {0};
    pod->unmodelled_rules = find_unmodelled_rules(spec);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (!rules[i].value)
            continue;
        if (!json.length)
            json_open(&json, NULL, '{');
        json_key(&json, rules[i].key);
        doc_write_json(rules[i].value, &json);
    }
    if (!json.length && !json.failed)
        return BERTH_OK;
    json_close(&json, '}');
    pod->scheduling = json.failed ? NULL : arena_strdup(&pod->arena, json.data);
    return pod->scheduling ? BERTH_OK : FAIL_MEMORY(source->error);
}
