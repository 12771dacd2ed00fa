/* The causes that only a pod with pod-level resources can have. */
#include "admit/plan/causes/diagnosis.h"

void check_pod_level(struct diagnosis *diagnosis)
{
    berth_plan *plan = diagnosis->plan;
    const struct refusal *refusal = &plan->refusal;
    FOR_EACH_RESIZABLE (kind) {
        const struct container_resource *pool = plan->pools ? plan->pools->starved[kind] : NULL;
        if (!pool)
            continue;
        struct finding *finding =
            note_finding(diagnosis, STARVED_POOL, BERTH_WHOLE_POD, pool->name, pool->request);
        finding->evidence.unit = kind == RESOURCE_CPU ? UNIT_MILLI_CPUS : UNIT_BYTES;
        finding->evidence.other = plan->pools->sharer[kind];
    }
    if (refusal->stage == REFUSED_BY_UNPINNED_HINT) {
        struct finding *finding = note_finding(diagnosis, UNPINNED_HINT, refusal->container, "memory", 0);
        finding->cause.numa_nodes = plan_numa_ids(plan, refusal->hint.numa);
        finding->cause.detail = refusal->hint.numa ? "cuts across memory groups" : "has no NUMA nodes";
    }
    if (plan_lacks_pod_level_gate(plan))
        note_finding(diagnosis, POD_LEVEL_GATE_OFF, BERTH_WHOLE_POD, plan->pod->whole.resources->name, 0);
}
