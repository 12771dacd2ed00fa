/* The keys kubeletVersion and featureGates, which together give the kubelet's behaviour. */
#include "kube/config/reading.h"

void config_read_kubelet_version(struct reading *reading, struct doc_node *value)
{
    const char *version = setting_string(reading, value);
    if (!version)
        return;
    int minor = version_minor(version);
    if (minor < 0) {
        PROBLEM(reading, value, "\"%.60s\" is no kubelet version; write it as in \"1.%d\" or \"v1.%d.3\"",
                version, NEWEST_MINOR, NEWEST_MINOR);
        return;
    }
    reading->config->kubelet_version = version;
    if (minor > NEWEST_MINOR)
        log_printf(reading->source.log, BERTH_LOG_NOTE,
                   "kubelet %s is decided as 1.%d, the newest that berth knows", version, NEWEST_MINOR);
    else if (minor < OLDEST_MINOR)
        log_printf(reading->source.log, BERTH_LOG_WARNING,
                   "kubelet %s is decided as 1.%d, the oldest that berth knows", version, OLDEST_MINOR);
}

static enum gate_setting setting_of_gate(const struct doc_node *gates, const char *name)
{
    const struct doc_node *set = doc_get(gates, name);
    if (!set || set->kind != DOC_BOOL)
        return SETTING_NONE;
    return *set->text == 't' ? SETTING_ON : SETTING_OFF;
}

static void check_gate(struct reading *reading, const struct doc_node *gates, enum feature gate)
{
    const berth_config *config = reading->config;
    const struct kubelet_behaviour *behaviour = &config->behaviour;
    const char *name = feature_name(gate);
    enum gate_setting setting = config->gate_settings.gates[gate];
    enum stage stage = feature_stage(behaviour, gate);
    if (stage == STAGE_LOCKED && setting == SETTING_OFF)
        PROBLEM(reading, doc_get(gates, name), "kubelet 1.%d has the gate %s locked to true; drop it%s",
                behaviour->minor, name, behaviour->version_given ? "" : ", or give the kubelet's version");
    /* OpenShift's build only warns of this, and Kubernetes' own does not start. */
    if (stage == STAGE_ABSENT && behaviour->version_given && setting != SETTING_NONE &&
        (setting == SETTING_ON) != behaviour->has[gate])
        doc_warn(&reading->source, doc_get(gates, name), "kubelet 1.%d has no gate %s, so it has no effect",
                 behaviour->minor, name);
    enum feature needed = gate_unmet_need(behaviour, gate);
    if (needed != GATE_COUNT) {
        const struct doc_node *place = doc_get(gates, feature_name(needed));
        PROBLEM(reading, place ? place : gates,
                "the gate %s is on%s, and needs %s; turn that on, or both off", name,
                setting == SETTING_NONE ? " by default" : "", feature_name(needed));
    }
}

void config_read_feature_gates(struct reading *reading, struct doc_node *value)
{
    berth_config *config = reading->config;
    struct doc_node *gates = setting_collection(reading, value, DOC_MAP) ? value : NULL;
    for (size_t i = 0; gates && i < gates->count; i++)
        setting_bool(reading, &gates->items[i], &(bool){false});
    const char *names[GATE_COUNT + 1] = {0};
    for (enum feature gate = 0; gate < GATE_COUNT; gate++)
        config->gate_settings.gates[gate] = setting_of_gate(gates, names[gate] = feature_name(gate));
    config->gate_settings.all_alpha = setting_of_gate(gates, "AllAlpha");
    config->gate_settings.all_beta = setting_of_gate(gates, "AllBeta");
    config->behaviour = behaviour_of(config->kubelet_version ? version_minor(config->kubelet_version) : -1,
                                     &config->gate_settings);
    doc_warn_near_misses(&reading->source, gates, names);
    for (enum feature gate = 0; gates && gate < GATE_COUNT; gate++)
        check_gate(reading, gates, gate);
}
