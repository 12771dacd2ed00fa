/* The steps of planning a pod, in the kubelet's order. */
#include "admit/plan/plan.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_WARNINGS = 20
};

bool plan_note(berth_plan *plan, berth_status status)
{
    if (plan->status == BERTH_OK)
        plan->status = status;
    return plan->status == BERTH_OK;
}

bool plan_had_memory(berth_plan *plan, bool enough)
{
    if (plan->status == BERTH_OK && (!enough || plan->searcher.out_of_memory))
        plan->status = FAIL_MEMORY(plan->error);
    return enough && plan->status == BERTH_OK;
}

bool plan_fault(berth_plan *plan, const char *format, ...)
{
    if (!plan_had_memory(plan, true))
        return false;
    char fault[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    plan->status =
        FAIL(plan->error, BERTH_PLUGIN_ERROR, "%s/%s: policy %s %s", plan->pod->info.namespace_name,
             plan->pod->info.name, plan->node->policy.table.name, fault);
    return false;
}

void *plan_scratch(berth_plan *plan, size_t count, size_t size)
{
    void *memory = arena_zeroed(plan->arena, count, size);
    if (!memory)
        plan_had_memory(plan, false);
    return memory;
}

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

/* The first chunk holds all that most plans need, so that an admission rarely has to wait for another. */
static bool empty_arena(struct arena *arena)
{
    bool has_room = arena->first || arena_alloc(arena, 48 << 10);
    arena_reset(arena);
    return has_room;
}

bool plan_begin(berth_plan *plan, berth_node *node, const berth_pod *pod, berth_error *error)
{
    int64_t budget = node->config->search_steps ? node->config->search_steps : DEFAULT_SEARCH_STEPS;
    *plan = (berth_plan){.node = node,
                         .pod = pod,
                         .arena = &node->plan_arena,
                         .error = error,
                         .searcher = {&node->map, &node->search_arena, budget, budget}};
    if (!plan_had_memory(plan, empty_arena(plan->arena) && empty_arena(plan->searcher.scratch) &&
                                   empty_arena(&node->policy.scratch)))
        return false;
    plan->placed = PLAN_NEW(plan, struct placed, pod->container_count);
    plan->hosted = PLAN_NEW(plan, int64_t, node->provider_count * (size_t)node->map.count);
    return plan_had_memory(plan, cpu_state_copy(&node->cpus, &plan->cpus, plan->arena)) &&
           plan_gather_wants(plan) && copy_memory_state(plan);
}

static const berth_plan_pod *describe_pod(berth_plan *plan)
{
    const berth_pod *pod = plan->pod;
    berth_plan_pod *described = PLAN_NEW(plan, berth_plan_pod, 1);
    berth_plan_container *containers = PLAN_NEW(plan, berth_plan_container, pod->container_count);
    const berth_plan_container **list = PLAN_NEW(plan, const berth_plan_container *, pod->container_count);
    if (!described || !containers || !list)
        return NULL;
    for (size_t i = 0; i < pod->container_count; i++) {
        containers[i] =
            (berth_plan_container){sizeof *containers, pod->containers[i].name, pod->containers[i].role};
        list[i] = &containers[i];
    }
    *described = (berth_plan_pod){sizeof *described, &pod->info, list, pod->container_count,
                                  plan->node->config->pod_scope};
    return described;
}

static bool run_policy(berth_plan *plan)
{
    const struct loaded_policy *policy = &plan->node->policy;
    const berth_plan_pod *pod = describe_pod(plan);
    if (!pod)
        return false;
    if (!policy->table.place(policy->state, pod, plan, &engine_planner)) {
        if (plan->refusal.stage == NOT_REFUSED)
            engine_planner.refuse(
                plan, &(berth_refusal){.size = sizeof(berth_refusal), .container = BERTH_WHOLE_POD});
        return false;
    }
    plan->refusal.stage = NOT_REFUSED;
    for (int part = 0; part < PART_COUNT; part++)
        if (plan->allocated[part] < pod->container_count)
            return plan_fault(plan, "admitted the pod without allocating all of container %s",
                              pod->containers[plan->allocated[part]]->name);
    if (policy->table.frees_init)
        plan_cover_init_memory(plan);
    return plan_had_memory(plan, true);
}

static bool refuse(berth_plan *plan, enum refusal_stage stage, const char *reason, const char *resource)
{
    plan->refusal = (struct refusal){
        .stage = stage, .reason = reason, .container = BERTH_WHOLE_POD, .resource = resource};
    return false;
}

static bool check_os(berth_plan *plan)
{
    if (plan->pod->os_label && strcmp(plan->pod->os_label, "linux") != 0)
        return refuse(plan, REFUSED_BY_OS, "PodOSSelectorNodeLabelDoesNotMatch", NULL);
    if (plan->pod->os_name && strcmp(plan->pod->os_name, "linux") != 0)
        return refuse(plan, REFUSED_BY_OS, "PodOSNotSupported", NULL);
    return true;
}

static void warn_of_unknown(berth_plan *plan, const char *resource)
{
    berth_node *node = plan->node;
    if (!node->log.write || node->unknown_resources.count == MOST_WARNINGS ||
        table_get(&node->unknown_resources, resource))
        return;
    char *name = arena_strdup(&node->arena, resource);
    if (!plan_had_memory(plan, name && table_put(&node->unknown_resources, name, name)))
        return;
    const berth_pod_info *pod = &plan->pod->info;
    char place[512] = "";
    if (pod->file)
        snprintf(place, sizeof place, pod->line ? "%s:%u: " : "%s: ", pod->file, pod->line);
    log_printf(&node->log, BERTH_LOG_WARNING,
               "%s%s/%s wants %s, which the node does not have, so it is ignored as the kubelet would; "
               "is it misspelt, or is the device inventory missing?%s",
               place, pod->namespace_name, pod->name, resource,
               node->unknown_resources.count == MOST_WARNINGS ? " (no more such warnings follow)" : "");
}

/* The first resource that the node has none of, and that is not to be ignored. */
static const char *first_lacking(berth_plan *plan, struct amounts requests)
{
    const char *first = NULL;
    for (size_t i = 0; i < requests.count; i++) {
        const char *name = requests.items[i]->resource;
        if (fit_find(&plan->node->fit, name) || strcmp(name, "ephemeral-storage") == 0)
            continue;
        if (strchr(name, '/') && !plan->node->reject_unknown_resources)
            warn_of_unknown(plan, name);
        else if (!first)
            first = name;
    }
    return first;
}

static bool check_fit(berth_plan *plan)
{
    struct amounts requests = {plan->pod->info.requests, plan->pod->info.request_count};
    bool lacks_some = false;
    const struct fit_entry *entry = fit_first_short(&plan->node->fit, requests, &lacks_some);
    const char *lacking = lacks_some ? first_lacking(plan, requests) : NULL;
    const char *resource = entry ? entry->name : lacking;
    if (!resource)
        return true;
    char *reason = PLAN_NEW(plan, char, sizeof "OutOf" + strlen(resource));
    if (reason)
        stpcpy(stpcpy(reason, "OutOf"), resource);
    return refuse(plan, REFUSED_BY_FIT, reason, resource);
}

static void attempt(berth_plan *plan, berth_node *node, const berth_pod *pod,
                    const struct preference_source *preference_source, bool keep_alternatives,
                    berth_error *error)
{
    if (!plan_begin(plan, node, pod, error))
        return;
    plan->preference_source = preference_source;
    plan->claims.keep_alternatives = keep_alternatives;
    if (plan_allocate_claims(plan) && run_policy(plan) && check_os(plan))
        check_fit(plan);
    plan_had_memory(plan, true);
}

berth_status plan_pod(berth_plan *plan, berth_node *node, const berth_pod *pod,
                      const struct preference_source *preference_source, berth_error *error)
{
    attempt(plan, node, pod, preference_source, true, error);
    /* A later alternative of a claim is taken only where the scheduler's choice cannot be aligned. */
    if (plan->status == BERTH_OK && plan->refusal.stage == REFUSED_BY_POLICY && plan->claims.confined)
        attempt(plan, node, pod, preference_source, false, error);
    return plan->status;
}

void plan_commit(const berth_plan *plan)
{
    cpu_state_commit(&plan->node->cpus, &plan->cpus);
    if (plan->memory.blocks)
        memory_state_commit(&plan->node->memory, &plan->memory.state);
    for (const struct wants *wants = plan->wants; wants < plan->wants + plan->pod->container_count; wants++)
        for (const struct device_want *want = wants->devices; want < wants->devices + wants->device_count;
             want++)
            FOR_EACH_BIT (index, want->taken, want->plan->resource->words)
                device_set_held(want->plan->resource, index, true);
}
