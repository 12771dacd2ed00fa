/* Settings of feature gates that bear on an admission, and that berth does not follow. Each is an unknown. */
#include "admit/plan/plan.h"

static bool has_claim(const berth_plan *plan)
{
    return plan->pod->claim_count;
}

static bool has_sidecar(const berth_plan *plan)
{
    for (EACH_OF(container, plan->pod->containers, plan->pod->container_count))
        if (container->role == BERTH_ROLE_SIDECAR)
            return true;
    return false;
}

static bool pins_memory(const berth_plan *plan)
{
    return plan->memory.blocks;
}

static const struct unfollowed_gate {
    enum feature gate;
    bool on;
    bool (*bears)(const berth_plan *plan);
} unfollowed[] = {
    {GATE_MEMORY_MANAGER, false, pins_memory},
    {GATE_SIDECARS, false, has_sidecar},
    {GATE_DRA, false, has_claim},
    {GATE_DRA_NODE_ALLOCATABLE, true, has_claim},
    {GATE_DRA_WORKLOAD_CLAIMS, true, has_claim},
};

/* Without a version, a gate that only a later kubelet has shows that the default version is wrong. */
static void note_later_gate(berth_plan *plan, enum feature gate)
{
    const berth_config *config = plan->node->config;
    if (config->behaviour.version_given || config->gate_settings.gates[gate] != SETTING_ON)
        return;
    const char *message = arena_printf(plan->arena,
                                       "the gate %s came with kubelet 1.%d, but no version is given, so the "
                                       "pod is decided as by 1.%d, without it",
                                       feature_name(gate), feature_since(gate), config->behaviour.minor);
    plan_add_unknown(plan,
                     &(berth_unknown){.message = message,
                                      .remedy = "give --kubelet-version, or the policy key kubeletVersion"});
}

void plan_note_gates(berth_plan *plan)
{
    const struct kubelet_behaviour *behaviour = &plan->node->config->behaviour;
    if (pod_is_pod_level(plan->pod))
        note_later_gate(plan, GATE_POD_LEVEL_MANAGERS);
    if (plan->pod->claim_count) {
        note_later_gate(plan, GATE_DRA_NODE_ALLOCATABLE);
        note_later_gate(plan, GATE_DRA_WORKLOAD_CLAIMS);
    }
    for (size_t i = 0; i < COUNT_OF(unfollowed); i++) {
        const struct unfollowed_gate *row = &unfollowed[i];
        if (behaviour->has[row->gate] != row->on || !row->bears(plan))
            continue;
        const char *message = arena_printf(plan->arena,
                                           "kubelet 1.%d has the gate %s %s, which berth does not follow; "
                                           "the pod is decided as if it were %s",
                                           behaviour->minor, feature_name(row->gate), row->on ? "on" : "off",
                                           row->on ? "off" : "on");
        plan_add_unknown(plan, &(berth_unknown){.message = message});
    }
}
