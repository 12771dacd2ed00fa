/* Devices that are settled: where they lie, and the demands that keep a container's CPUs beside them. */
#include "admit/plan/given.h"
#include "base/sized.h"

numa_set given_numa(const struct given *given, size_t container)
{
    numa_set numa = 0;
    for (EACH_OF(group, given->groups, given->group_count))
        numa |= container == BERTH_WHOLE_POD || group->container == container ? group->numa : 0;
    return numa;
}

static struct given_group *group_for(berth_plan *plan, size_t container, const char *resource)
{
    struct given *given = plan->given;
    for (EACH_OF(group, given->groups, given->group_count))
        if (group->container == container && strcmp(group->resource, resource) == 0)
            return group;
    int64_t *per_numa = PLAN_NEW(plan, int64_t, (size_t)plan->node->map.count);
    struct given_group *group = per_numa ? ARENA_PUSH(plan->arena, given->groups, given->group_count) : NULL;
    if (group)
        *group = (struct given_group){container, resource, .per_numa = per_numa};
    return plan_had_memory(plan, group) ? group : NULL;
}

/* A device on several NUMA nodes counts on one: beside the container's others, or where most CPUs are free.
 */
static void add_device(berth_plan *plan, size_t container, const char *resource, numa_set numa)
{
    struct given_group *group = numa ? group_for(plan, container, resource) : NULL;
    if (!group)
        return;
    numa_set beside = numa & given_numa(plan->given, container);
    numa_index best = numa_lowest(beside ? beside : numa);
    FOR_EACH_NUMA (other, beside ? 0 : numa)
        best = plan->cpus.free_on[other] > plan->cpus.free_on[best] ? other : best;
    group->numa |= numa_only(best);
    group->per_numa[best]++;
    group->count++;
    const struct device_resource *known = device_manager_find(&plan->node->devices, resource);
    group->min_width = known && known->has_numa
                           ? width_from_largest(known->largest, plan->node->map.count, group->count)
                           : 1;
}

void plan_group_allocated_devices(berth_plan *plan)
{
    for (size_t container = 0; container < plan->pod->container_count; container++) {
        const struct wants *wants = &plan->wants[container];
        for (EACH_OF(want, wants->devices, wants->device_count)) {
            const struct device_resource *resource = want->plan->resource;
            FOR_EACH_BIT (index, want->taken, resource->words)
                add_device(plan, container, resource->name, resource->devices[index].numa);
        }
        for (size_t request = 0; request < plan->claims.request_count; request++)
            FOR_EACH_NUMA (numa,
                           plan_claim_is_for(plan, request, container) ? plan->claims.where[request] : 0)
                add_device(plan, container, claim_plan_request_name(plan->claims.plan, request),
                           numa_only(numa));
    }
}

static bool pod_has_device(const struct admitted_pod *held, const char *resource, const char *id)
{
    for (size_t i = 0; held && i < held->decision.container_count; i++)
        if (holds_cpus_and_devices(held, i) &&
            placement_has_device(held->decision.containers[i], resource, id))
            return true;
    return false;
}

/* Enters the device in the container's grant, unless another pod holds it. */
static void grant_device(berth_plan *plan, size_t container, const struct device_resource *resource,
                         size_t index, const struct admitted_pod *held)
{
    if (bits_has(resource->held, index) && !pod_has_device(held, resource->name, resource->devices[index].id))
        return;
    const struct wants *wants = &plan->wants[container];
    for (EACH_OF(want, wants->devices, wants->device_count)) {
        if (want->plan->resource != resource || bits_has(want->taken, index))
            continue;
        bits_set((device_bits *)want->taken, index);
        device_set_free(resource, &want->plan->state, index, false);
    }
}

static void take_plugin_device(berth_plan *plan, size_t container, const berth_given_device *device,
                               const struct admitted_pod *held)
{
    const struct device_resource *resource = device_manager_find(&plan->node->devices, device->resource);
    size_t index = resource ? device_find(resource, device->id) : NO_BIT;
    numa_set numa = node_numa_set(plan->node, device->numa_nodes);
    if (index != NO_BIT)
        grant_device(plan, container, resource, index, held);
    add_device(plan, container, device->resource,
               numa || index == NO_BIT ? numa : resource->devices[index].numa);
}

struct offered {
    struct claim_device_view *devices; /* listed when first needed */
    size_t count;
};

static void take_claimed_device(berth_plan *plan, size_t container, const berth_given_device *device,
                                struct offered *offered)
{
    numa_set numa = node_numa_set(plan->node, device->numa_nodes);
    if (!numa && !offered->devices)
        plan_note(plan, claim_store_list_devices(plan->node->claims, plan->arena, &offered->devices,
                                                 &offered->count, plan->error));
    for (EACH_OF(known, offered->devices, numa ? 0 : offered->count)) {
        if (strcmp(known->name, device->id) == 0 && strcmp(known->pool, device->pool) == 0 &&
            strcmp(known->driver, device->driver) == 0) {
            numa = known->numa;
            break;
        }
    }
    add_device(plan, container, device->driver, numa);
}

/* PodResources leaves out plain init containers. The kubelet hands their devices on to later containers, so
 * one that was given none is taken to have the first of those. */
static void infer_init_devices(berth_plan *plan, size_t container, const struct device_want *want)
{
    const char *resource = want->plan->resource->name;
    int64_t left = want->count;
    for (size_t i = 0, count = plan->given->group_count; i < count; i++) {
        const struct given_group later = plan->given->groups[i];
        FOR_EACH_NUMA (numa,
                       later.container > container && strcmp(later.resource, resource) == 0 ? later.numa : 0)
            for (int64_t taken = 0; left && taken < later.per_numa[numa]; taken++, left--)
                add_device(plan, container, resource, numa_only(numa));
    }
}

static void settle_counts(berth_plan *plan, size_t container)
{
    const struct wants *wants = &plan->wants[container];
    bool infers =
        plan->pod->containers[container].role == BERTH_ROLE_INIT && !given_numa(plan->given, container);
    for (EACH_OF(want, wants->devices, wants->device_count)) {
        if (infers)
            infer_init_devices(plan, container, want);
        want->count = (int64_t)bits_count(want->taken, want->plan->resource->words);
    }
}

void plan_take_given_devices(berth_plan *plan, const berth_given *given, const struct admitted_pod *held)
{
    for (size_t i = 0; i < plan->pod->container_count; i++)
        for (EACH_OF(want, plan->wants[i].devices, plan->wants[i].device_count))
            want->taken = PLAN_NEW(plan, device_bits, want->plan->resource->words);
    struct offered offered = {0};
    for (size_t i = 0; plan->status == BERTH_OK && i < given->device_count; i++) {
        const berth_given_device *device = COPY_IN(berth_given_device, given->devices[i]);
        size_t container = plan_find_container(plan, device->container);
        if (!device->id || !(device->resource || (device->driver && device->pool)))
            plan_note(plan, FAIL(plan->error, BERTH_BAD_INPUT,
                                 "a given device needs an id, and a resource or a driver and pool"));
        else if (container != BERTH_WHOLE_POD && device->resource)
            take_plugin_device(plan, container, device, held);
        else if (container != BERTH_WHOLE_POD)
            take_claimed_device(plan, container, device, &offered);
    }
    for (size_t i = plan->pod->container_count; plan->status == BERTH_OK && i--;)
        settle_counts(plan, i);
}

/* Policies take a resource's supply to be the same for each container, so it is that of the whole pod. */
static void add_demand(berth_plan *plan, size_t container, const char *resource, struct demands *demands)
{
    const struct numa_map *map = &plan->node->map;
    int64_t *supply = PLAN_NEW(plan, int64_t, (size_t)map->count);
    struct demand_row *row = PLAN_NEW(plan, struct demand_row, 1);
    if (!supply || !row)
        return;
    *row = (struct demand_row){resource, 0, supply, supply};
    numa_set numa = 0;
    for (EACH_OF(group, plan->given->groups, plan->given->group_count)) {
        if (strcmp(group->resource, resource) != 0)
            continue;
        FOR_EACH_NUMA (index, group->numa)
            supply[index] += group->per_numa[index];
        if (container == BERTH_WHOLE_POD || group->container == container) {
            numa |= group->numa;
            row->need += group->count;
        }
    }
    demands->items[demands->count++] = (struct demand){.kind = BERTH_DEMAND_HOST,
                                                       .rows = row,
                                                       .row_count = 1,
                                                       .min_width = numa_width(numa),
                                                       .may = map->all,
                                                       .must = numa};
}

void plan_given_demands(berth_plan *plan, size_t container, struct demands *demands)
{
    size_t first = demands->count;
    for (EACH_OF(group, plan->given->groups, plan->given->group_count)) {
        bool wanted = container == BERTH_WHOLE_POD || group->container == container;
        for (size_t i = first; wanted && i < demands->count; i++)
            wanted = strcmp(demands->items[i].rows->resource, group->resource) != 0;
        if (wanted)
            add_demand(plan, container, group->resource, demands);
    }
}
