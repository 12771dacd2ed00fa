/* What the pod's containers want of each manager, and the managers' demands for the merge. */
#include <string.h>

#include "admit/plan/given.h"
#include "kube/pod_check.h"

/* `earlier` is how many the containers before this one have: one container names a resource once. */
static struct device_plan *device_plan_for(berth_plan *plan, const char *name, size_t earlier)
{
    struct device_resource *resource = device_manager_find(&plan->node->devices, name);
    if (!resource)
        return NULL;
    for (size_t i = 0; i < earlier; i++)
        if (plan->devices[i].resource == resource)
            return &plan->devices[i];
    struct device_plan *devices = &plan->devices[plan->device_count];
    devices->resource = resource;
    if (!plan_had_memory(plan,
                         device_state_copy(resource, plan->node->map.count, &devices->state, plan->arena)))
        return NULL;
    plan->device_count++;
    return devices;
}

static bool make_room(berth_plan *plan, struct wants *wants, size_t count)
{
    wants->memory.items = arena_alloc(plan->arena, count * sizeof *wants->memory.items);
    wants->devices = arena_alloc(plan->arena, count * sizeof *wants->devices);
    return plan_had_memory(plan, wants->memory.items && wants->devices);
}

static void want_pinned(const berth_plan *plan, struct wants *wants,
                        const struct container_resource *resource, int64_t request)
{
    const berth_config *config = plan->node->config;
    if (resource->kind == RESOURCE_CPU && config->static_cpu && request % 1000 == 0)
        wants->cpus = request / 1000;
    else if ((resource->kind == RESOURCE_MEMORY || resource->kind == RESOURCE_HUGEPAGES) &&
             config->static_memory)
        wants->memory.items[wants->memory.count++] = (struct memory_want){
            resource->name, memory_find_type(&plan->node->memory, resource->name), request};
}

static int64_t managed_request(const berth_plan *plan, const struct container *container,
                               const struct container_resource *resource)
{
    const bool *has = plan->node->config->behaviour.has;
    bool reads_status = container->status.has_allocated && has[RULE_MANAGERS_READ_STATUS] &&
                        has[GATE_RESIZE] && container->role != BERTH_ROLE_INIT && is_resizable(resource);
    return reads_status ? container->status.allocated[resource->kind] : resource->request;
}

static bool asks_plugin(const berth_plan *plan, const struct container_resource *resource)
{
    if (resource->kind != RESOURCE_EXTENDED || !resource->has_limit)
        return false;
    if (!resource->from_claim)
        return true;
    const struct device_resource *served = device_manager_find(&plan->node->devices, resource->name);
    return served && served->healthy_count && plan->node->config->kubelet_policy;
}

static void gather_container(berth_plan *plan, struct wants *wants, const struct container *container)
{
    size_t earlier = plan->device_count;
    bool pinned = plan->pinning != PINS_POOLS && pins_container(plan->pinning, container);
    bool annotated = !pinned && plan->pinning != PINS_POOLS &&
                     is_pinned_by_annotation(plan->node->config, plan->pod, container);
    /* Memory that may burst could outgrow its NUMA nodes, so then the annotation pins CPUs alone. */
    const struct container_resource *memory = annotated ? container_resource(container, "memory") : NULL;
    pinned |= memory && memory->has_limit && memory->request == memory->limit;
    for (EACH_OF(resource, container->resources, container->resource_count)) {
        struct device_plan *devices =
            asks_plugin(plan, resource) ? device_plan_for(plan, resource->name, earlier) : NULL;
        if (devices)
            wants->devices[wants->device_count++] =
                resource->from_claim ? (struct device_want){devices, .claimed = resource->limit}
                                     : (struct device_want){devices, resource->limit};
        else if (pinned || (annotated && resource->kind == RESOURCE_CPU))
            want_pinned(plan, wants, resource, managed_request(plan, container, resource));
    }
}

bool plan_gather_wants(berth_plan *plan)
{
    const berth_pod *pod = plan->pod;
    size_t pool_count = plan->pinning == PINS_POOLS ? pod->filled_whole.resource_count : 0;
    plan->wants = PLAN_NEW(plan, struct wants, pod->container_count + 1);
    size_t named = 0;
    for (EACH_OF(container, pod->containers, pod->container_count))
        named += container->resource_count;
    plan->devices = PLAN_NEW(plan, struct device_plan, MIN(named, plan->node->devices.count));
    for (size_t i = 0; plan->status == BERTH_OK && i < pod->container_count; i++)
        if (make_room(plan, &plan->wants[i], pod->containers[i].resource_count + pool_count))
            gather_container(plan, &plan->wants[i], &pod->containers[i]);
    for (EACH_OF(pool, pod->filled_whole.resources, pool_count))
        if (plan->status == BERTH_OK && pool->request)
            want_pinned(plan, &plan->wants[pod->container_count - 1], pool, pool->request);
    return plan->status == BERTH_OK;
}

static void add_memory_types(const berth_plan *plan, struct memory_wants *whole,
                             struct memory_wants container)
{
    for (EACH_OF(want, container.items, container.count)) {
        size_t at = 0;
        while (at < whole->count && strcmp(whole->items[at].name, want->name) != 0)
            at++;
        if (at == whole->count)
            whole->items[whole->count++] = (struct memory_want){
                want->name, want->type,
                plan->pools ? want->bytes : pod_effective_request(plan->pod, want->name)};
    }
}

const struct wants *plan_wants(berth_plan *plan, size_t container, bool confined)
{
    const berth_pod *pod = plan->pod;
    if (container != BERTH_WHOLE_POD)
        return &plan->wants[container];
    size_t resource_count = pod->filled_whole.resource_count;
    for (size_t i = 0; i < pod->container_count; i++)
        resource_count += pod->containers[i].resource_count;
    struct wants *whole = &plan->wants[pod->container_count];
    *whole = (struct wants){0};
    if (!make_room(plan, whole, resource_count))
        return NULL;
    struct effective cpus = {0};
    for (size_t i = 0; i < pod->container_count; i++) {
        effective_add(&cpus, pod->containers[i].role, plan->wants[i].cpus);
        /* The kubelet leaves out the types of memory that no app container names. */
        if (confined || pod->containers[i].role == BERTH_ROLE_APP)
            add_memory_types(plan, &whole->memory, plan->wants[i].memory);
    }
    whole->cpus = cpus.peak;
    for (EACH_OF(devices, plan->devices, plan->device_count))
        whole->devices[whole->device_count++] =
            (struct device_want){devices, pod_effective_request(pod, devices->resource->name), NULL};
    return whole;
}

/* Returns the need, and fills two rows at `counts`: what is available, then the total. */
static int64_t ask_provider(const berth_plan *plan, size_t provider, size_t container, int64_t *counts)
{
    const berth_hint_provider *asked = &plan->node->providers[provider];
    size_t count = (size_t)plan->node->map.count;
    struct effective effective = {0};
    for (size_t i = 0; i < plan->pod->container_count; i++) {
        if (container != BERTH_WHOLE_POD && container != i)
            continue;
        int64_t rows[2 * BERTH_MAX_NUMA_NODES] = {0};
        int64_t need =
            asked->demand(asked->context, plan->pod, plan->pod->containers[i].name, rows, rows + count);
        effective_add(&effective, plan->pod->containers[i].role, MAX(need, 0));
        /* Held so that no sum over all NUMA nodes overflows. */
        for (size_t at = 0; need > 0 && at < 2 * count; at++)
            counts[at] = MAX(0, MIN(rows[at], INT64_MAX >> 8) -
                                    (at < count ? plan->hosted[provider * count + at] : 0));
    }
    return effective.peak;
}

static void add_hosted_demand(berth_plan *plan, size_t provider, size_t container, struct demands *demands)
{
    const struct numa_map *map = &plan->node->map;
    int64_t *counts = PLAN_NEW(plan, int64_t, 2 * (size_t)map->count);
    struct demand_row *row = PLAN_NEW(plan, struct demand_row, 1);
    int64_t need = counts && row ? ask_provider(plan, provider, container, counts) : 0;
    if (!need)
        return;
    *row = (struct demand_row){plan->node->providers[provider].resource, need, counts, counts + map->count};
    int width = fewest_to_reach(row->total, map->all, need);
    demands->items[demands->count++] = (struct demand){.kind = BERTH_DEMAND_HOST,
                                                       .rows = row,
                                                       .row_count = 1,
                                                       .min_width = MIN(width, map->count),
                                                       .may = map->all};
}

void plan_charge_hosted(berth_plan *plan, size_t container, numa_set hint)
{
    for (size_t provider = 0; provider < plan->node->provider_count; provider++) {
        int64_t counts[2 * BERTH_MAX_NUMA_NODES] = {0};
        int64_t need = ask_provider(plan, provider, container, counts);
        FOR_EACH_NUMA (numa, hint) {
            int64_t part = MIN(need, counts[numa]);
            plan->hosted[provider * (size_t)plan->node->map.count + (size_t)numa] += part;
            need -= part;
        }
    }
}

/* Only the NUMA nodes that host one of a resource's devices take part in its hints. */
static void keep_to_hosts(const berth_plan *plan, struct demands *demands)
{
    for (EACH_OF(demand, demands->items, demands->count)) {
        if (demand->kind != BERTH_DEMAND_DEVICES || !demand->min_width)
            continue;
        demand->may = 0;
        FOR_EACH_NUMA (numa, plan->node->map.all)
            demand->may |= demand->rows->total[numa] ? numa_only(numa) : 0;
        demand->min_width = MIN(demand->min_width, numa_width(demand->may));
    }
}

bool plan_demands(berth_plan *plan, size_t container, bool confined, struct demands *demands)
{
    const struct wants *wants = plan_wants(plan, container, confined);
    if (!wants)
        return false;
    size_t device_room = plan->given ? plan->given->group_count : wants->device_count;
    *demands = (struct demands){
        arena_alloc(plan->arena, (2 + device_room + plan->node->provider_count) * sizeof *demands->items)};
    bool enough = demands->items;
    if (enough && wants->cpus)
        enough = cpu_demand(&plan->node->cpus, &plan->cpus, wants->cpus, confined, plan->arena,
                            &demands->items[demands->count++]);
    if (enough && wants->memory.count)
        enough = memory_demand(&plan->memory, wants->memory, &plan->searcher, plan->arena,
                               &demands->items[demands->count++]);
    if (enough && plan->given)
        plan_given_demands(plan, container, demands);
    for (const struct device_want *want = wants->devices;
         enough && !plan->given && want < wants->devices + wants->device_count; want++)
        enough = device_demand(want->plan, want->count + want->claimed, &plan->searcher, plan->arena,
                               &demands->items[demands->count++]);
    if (enough && !confined && plan->node->config->behaviour.has[RULE_DEVICE_HINTS_ON_HOSTS])
        keep_to_hosts(plan, demands);
    for (size_t provider = 0; enough && provider < plan->node->provider_count; provider++)
        add_hosted_demand(plan, provider, container, demands);
    return plan_had_memory(plan, enough);
}
