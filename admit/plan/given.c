/* The steps of planning CPUs and memory around devices that are settled. */
#include "admit/plan/given.h"

static bool begin_given(berth_plan *plan, unsigned flags)
{
    plan->given = PLAN_NEW(plan, struct given, 1);
    if (!plan->given)
        return false;
    plan->given->waits = flags & BERTH_GIVEN_WAIT ||
                         (plan->node->config->unaligned_pods_wait && !(flags & BERTH_GIVEN_NEAREST));
    plan->given->keep_only = flags & BERTH_GIVEN_KEEP_ONLY;
    return true;
}

/* Whether two resources lie apart, so that the policy's refusal would stand however long the pod waited. */
static bool devices_lie_apart(const berth_plan *plan)
{
    const struct given *given = plan->given;
    bool pod_scope = plan->node->config->pod_scope;
    for (EACH_OF(group, given->groups, given->group_count)) {
        int widest = 0;
        for (EACH_OF(other, given->groups, given->group_count))
            if (pod_scope || other->container == group->container)
                widest = MAX(widest, numa_width(other->numa));
        if (numa_width(given_numa(given, pod_scope ? BERTH_WHOLE_POD : group->container)) > widest)
            return true;
    }
    return false;
}

/* The policy took the devices' spread for a need. A hint is not preferred if fewer NUMA nodes could do. */
static void mark_spread_devices(berth_plan *plan)
{
    for (EACH_OF(group, plan->given->groups, plan->given->group_count)) {
        berth_hint *hint = &plan->placed[group->container].hint;
        hint->preferred &= numa_width(group->numa & hint->numa) <= group->min_width;
    }
}

static bool place_around_devices(berth_plan *plan)
{
    const struct given *given = plan->given;
    const struct loaded_policy *policy = &plan->node->policy;
    if (given->earlier || given->keep_only)
        return plan_place_nearest(plan);
    const void *start = engine_planner.mark(plan);
    if (!start)
        return false;
    if (plan_run_policy(plan, &policy->table, policy->state)) {
        mark_spread_devices(plan);
        return true;
    }
    if (plan->status != BERTH_OK || (given->waits && !devices_lie_apart(plan)))
        return false;
    engine_planner.rewind(plan, start);
    return plan_place_nearest(plan);
}

static void free_held(berth_plan *plan, const struct admitted_pod *held)
{
    const struct cpu_manager *cpus = &plan->node->cpus;
    for (size_t container = 0; container < held->decision.container_count; container++) {
        berth_id_list ids = held->decision.containers[container]->cpus;
        for (size_t i = 0; holds_cpus_and_devices(held, container) && i < ids.count; i++)
            cpu_set_free(cpus, &plan->cpus, cpu_find(cpus, ids.ids[i]), true);
    }
    if (plan->memory.blocks)
        node_release_memory(plan->node, &plan->memory.state, held);
}

static void drop_wants(struct wants *wants)
{
    wants->cpus = 0;
    wants->memory.count = 0;
}

berth_status plan_given_pod(berth_plan *plan, berth_node *node, const berth_pod *pod,
                            const berth_given *given, unsigned flags, const struct admitted_pod *held,
                            berth_error *error)
{
    if (!plan_begin(plan, node, pod, error) || !begin_given(plan, flags))
        return plan->status;
    if (plan->pools)
        return FAIL(
            error, BERTH_BAD_INPUT,
            "a pod's pools cannot be placed around given devices; set kubeletTopologyManager in the policy");
    for (size_t i = 0; flags & BERTH_ADMIT_START && i < pod->container_count; i++)
        if (pod->containers[i].role == BERTH_ROLE_INIT)
            drop_wants(&plan->wants[i]);
    if (held)
        free_held(plan, held);
    plan_take_given_devices(plan, given, held);
    plan_find_earlier_places(plan, given, held);
    if (plan->status == BERTH_OK)
        place_around_devices(plan);
    plan_had_memory(plan, true);
    return plan->status;
}

static bool run_built_in(berth_plan *plan, const berth_policy *policy)
{
    void *state = policy->open ? policy->open(&plan->node->policy.setup) : NULL;
    bool admitted = plan_had_memory(plan, state || !policy->open) && plan_run_policy(plan, policy, state);
    if (state && policy->close)
        policy->close(state);
    return admitted;
}

/* With its CPU and memory managers off, the kubelet has hints from devices alone. A refusal is diagnosed
 * without the other wants, too. */
static bool choose_devices_as_kubelet(berth_plan *plan)
{
    const struct topology_manager *kubelet = &plan->node->config->kubelet_topology_manager;
    size_t size = plan->pod->container_count * sizeof *plan->wants;
    struct wants *wants = arena_copy(plan->arena, plan->wants, size);
    if (!plan_had_memory(plan, wants))
        return false;
    for (size_t i = 0; i < plan->pod->container_count; i++)
        drop_wants(&plan->wants[i]);
    plan->topology_manager = *kubelet;
    if (!run_built_in(plan, policy_built_in(kubelet->policy)))
        return false;
    plan->topology_manager = config_topology_manager(plan->node->config);
    memcpy(plan->wants, wants, size);
    memset(plan->allocated, 0, sizeof plan->allocated);
    memset(plan->hosted, 0,
           plan->node->provider_count * (size_t)plan->node->map.count * sizeof *plan->hosted);
    return true;
}

bool plan_behind_kubelet(berth_plan *plan)
{
    if (!choose_devices_as_kubelet(plan) || !begin_given(plan, 0))
        return false;
    plan_group_allocated_devices(plan);
    return plan->status == BERTH_OK && place_around_devices(plan);
}
