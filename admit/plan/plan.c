/* The steps of planning a pod, in the kubelet's order. */
#include "admit/plan/given.h"

static bool copy_memory_state(berth_plan *plan)
{
    size_t block_count = 0;
    for (size_t i = 0; i < plan->pod->container_count; i++)
        block_count += plan->wants[i].memory.count;
    if (!block_count)
        return true;
    const struct memory_manager *manager = plan->memory.manager = &plan->node->memory;
    if (plan->pod->containers[0].role != BERTH_ROLE_APP && plan->node->policy.table.frees_init)
        block_count += (size_t)(manager->numa_count * manager->type_count);
    size_t size = sizeof *plan->memory.blocks + block_count * sizeof(struct memory_block);
    plan->memory.blocks = arena_alloc(plan->arena, size);
    if (!plan_had_memory(plan,
                         plan->memory.blocks && memory_state_copy(manager, &plan->memory.state, plan->arena)))
        return false;
    plan->memory.blocks->count = 0;
    return true;
}

/* The first chunk is large enough for most plans, so that an admission rarely calls malloc. */
static bool empty_arena(struct arena *arena)
{
    bool has_room = arena->first || arena_alloc(arena, 48 << 10);
    arena_reset(arena);
    return has_room;
}

/* With the gate off, the fit check goes by the containers. */
static bool set_aside_pod_level(berth_plan *plan)
{
    berth_pod *pod = arena_copy(plan->arena, plan->pod, sizeof *pod);
    if (!plan_had_memory(plan, pod))
        return false;
    pod->info.requests = pod->container_requests;
    pod->info.request_count = pod->container_request_count;
    plan->pod = pod;
    return true;
}

bool plan_begin(berth_plan *plan, berth_node *node, const berth_pod *pod, berth_error *error)
{
    int64_t budget = search_budget(node->config);
    *plan = (berth_plan){.node = node,
                         .pod = pod,
                         .arena = &node->plan_arena,
                         .error = error,
                         .topology_manager = config_topology_manager(node->config),
                         .searcher = {&node->map, &node->search_arena, budget, budget}};
    if (!plan_had_memory(plan, empty_arena(plan->arena) && empty_arena(plan->searcher.scratch) &&
                                   empty_arena(&node->policy.scratch)))
        return false;
    if (plan_lacks_pod_level_gate(plan) && !set_aside_pod_level(plan))
        return false;
    plan->counted = &plan->pod->info;
    if (!plan_had_memory(plan, claim_store_extend_pod(node->claims, &node->devices, &plan->pod, plan->arena)))
        return false;
    plan->pinning = pod_pinning(node->config, pod);
    /* The kubelet allocates such a pod's devices only as each container is created. */
    plan->devices_are_late = node->config->kubelet_policy && managers_see_whole_pod(node->config, pod);
    plan->placed = PLAN_NEW(plan, struct placed, pod->container_count);
    plan->hosted = PLAN_NEW(plan, int64_t, node->provider_count * (size_t)node->map.count);
    return plan_had_memory(plan, cpu_state_copy(&node->cpus, &plan->cpus, plan->arena)) &&
           plan_gather_wants(plan) && (plan->pinning != PINS_POOLS || plan_begin_pools(plan)) &&
           copy_memory_state(plan);
}

/* The policy's `place` does Allocate, container by container: see policies/each_container.c for the kubelet's
 * four policies, and policies/aligned/allocate.c. Each container comes back to plan_allocate, in allocate.c.
 */
bool plan_run_policy(berth_plan *plan, const berth_policy *policy, void *state)
{
    const berth_pod *pod = plan->pod;
    berth_plan_container *containers = PLAN_NEW(plan, berth_plan_container, pod->container_count);
    for (size_t i = 0; containers && i < pod->container_count; i++)
        containers[i] =
            (berth_plan_container){sizeof *containers, pod->containers[i].name, pod->containers[i].role};
    berth_plan_pod described = {sizeof described, &pod->info,
                                PLAN_POINTERS(plan, containers, pod->container_count), pod->container_count,
                                plan->topology_manager.pod_scope};
    if (!described.containers)
        return false;
    if (!policy->place(state, &described, plan, &engine_planner)) {
        if (plan->refusal.stage == NOT_REFUSED)
            engine_planner.refuse(
                plan, &(berth_refusal){.size = sizeof(berth_refusal), .container = BERTH_WHOLE_POD});
        return false;
    }
    plan->refusal.stage = NOT_REFUSED;
    for (int part = 0; part < PART_COUNT; part++)
        if (plan->allocated[part] < pod->container_count)
            return plan_fault(plan, "admitted the pod without allocating all of container %s",
                              pod->containers[plan->allocated[part]].name);
    if (policy->frees_init)
        plan_cover_init_memory(plan);
    return plan_had_memory(plan, true) && (!plan->pools || plan_divide_pools(plan));
}

static bool topology_manager_admit(berth_plan *plan)
{
    const berth_node *node = plan->node;
    return node->config->kubelet_topology_manager.policy
               ? plan_behind_kubelet(plan)
               : plan_run_policy(plan, &node->policy.table, node->policy.state);
}

static void run_steps(berth_plan *plan, berth_node *node, const berth_pod *pod,
                      const struct preference_source *preference_source, bool keep_alternatives,
                      berth_error *error)
{
    if (!plan_begin(plan, node, pod, error))
        return;
    plan->preference_source = preference_source;
    plan->claims.keep_alternatives = keep_alternatives;
    if (plan_check_unprepared(plan) && plan_allocate_claims(plan) && topology_manager_admit(plan) &&
        plan_check_fit(plan) && (!plan->devices_are_late || plan_allocate_late_devices(plan)) &&
        plan_check_drivers(plan) && pod->volumes.count)
        plan_check_volumes(plan);
    plan_had_memory(plan, true);
}

berth_status plan_pod(berth_plan *plan, berth_node *node, const berth_pod *pod,
                      const struct preference_source *preference_source, berth_error *error)
{
    run_steps(plan, node, pod, preference_source, true, error);
    /* A later alternative of a claim is taken only where the scheduler's choice cannot be aligned. */
    if (plan->status == BERTH_OK && plan->refusal.stage == REFUSED_BY_POLICY && plan->claims.confined)
        run_steps(plan, node, pod, preference_source, false, error);
    return plan->status;
}

void plan_commit(const berth_plan *plan)
{
    cpu_state_commit(&plan->node->cpus, &plan->cpus);
    if (plan->memory.blocks)
        memory_state_commit(&plan->node->memory, &plan->memory.state);
    for (EACH_OF(wants, plan->wants, plan->pod->container_count))
        for (EACH_OF(want, wants->devices, wants->device_count))
            FOR_EACH_BIT (index, want->taken, want->plan->resource->words)
                device_set_held(want->plan->resource, index, true);
}

void plan_add_pod(const berth_plan *plan, struct admitted_pod *admitted)
{
    plan_commit(plan);
    admitted->spec_digest = plan->pod->spec_digest;
    admitted->volumes_digest = plan->pod->volumes.digest;
    node_add_pod(plan->node, admitted);
}
