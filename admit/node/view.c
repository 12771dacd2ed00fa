/* A copy of the node's state, for people and programs to look at. */
#include <string.h>

#include "admit/node/node.h"

struct view {
    berth_view public;
    struct arena arena;
    berth_machine *machine;
    bool out_of_memory;
};

void berth_view_free(const berth_view *public)
{
    struct view *view = (struct view *)public;
    if (!view)
        return;
    for (size_t i = 0; i < public->pod_count; i++)
        berth_decision_free(public->pods[i]->decision);
    for (size_t i = 0; i < public->reserved_pod_count; i++)
        berth_decision_free(public->reserved_pods[i]->decision);
    berth_machine_free(view->machine);
    arena_free(&view->arena);
}

/* Remembers a failed allocation, so that it is reported once at the end. */
static void *checked(struct view *view, const void *allocated)
{
    view->out_of_memory |= !allocated;
    return (void *)allocated;
}

static berth_id_list checked_ids(struct view *view, berth_id_list list)
{
    checked(view, list.ids);
    return list;
}

static const char *copy_string(struct view *view, const char *string)
{
    return string ? checked(view, arena_strdup(&view->arena, string)) : NULL;
}

static void *copy_struct(struct view *view, const void *item, size_t size)
{
    return checked(view, arena_copy(&view->arena, item, size));
}

static void count_cpus(const berth_node *node, int64_t *allocatable, int64_t *free)
{
    const struct cpu_manager *manager = &node->cpus;
    FOR_EACH_BIT (cpu, manager->layout.all, manager->layout.words) {
        numa_index numa = node->machine->cpus[cpu].numa;
        allocatable[numa] += bits_has(manager->reserved, cpu) ? 0 : 1000;
        free[numa] += !node->config->static_cpu || bits_has(manager->state.free, cpu) ? 1000 : 0;
    }
}

/* False for a resource that has no place. */
static bool count_on_numa(const berth_node *node, const char *name, int64_t *allocatable, int64_t *free)
{
    size_t size = (size_t)node->map.count * sizeof *free;
    int type = memory_find_type(&node->memory, name);
    const struct device_resource *resource = device_manager_find(&node->devices, name);
    if (strcmp(name, "cpu") == 0) {
        count_cpus(node, allocatable, free);
        return true;
    }
    if (type != NO_MEMORY_TYPE) {
        memcpy(allocatable, node->memory.types[type].per_numa, size);
        memcpy(free, memory_free_of(&node->memory, &node->memory.state, type), size);
        return true;
    }
    if (!resource || !resource->has_numa)
        return false;
    for (size_t index = 0; index < resource->count; index++)
        FOR_EACH_NUMA (numa, resource->devices[index].numa)
            allocatable[numa] += resource->devices[index].healthy;
    memcpy(free, resource->state.free_on, size);
    return true;
}

static void list_resources(struct view *view, const berth_node *node)
{
    size_t count = (size_t)node->map.count;
    const berth_resource_view **list =
        checked(view, ARENA_NEW(&view->arena, const berth_resource_view *, node->fit.count));
    int64_t *counts = checked(view, ARENA_NEW(&view->arena, int64_t, 2 * count * node->fit.count));
    for (size_t i = 0; list && counts && i < node->fit.count; i++, counts += 2 * count) {
        const struct fit_entry *entry = &node->fit.entries[i];
        bool placed = count_on_numa(node, entry->name, counts, counts + count);
        berth_resource_view resource = {sizeof resource,        copy_string(view, entry->name),
                                        entry->allocatable,     entry->requested,
                                        placed ? counts : NULL, placed ? counts + count : NULL};
        list[i] = copy_struct(view, &resource, sizeof resource);
    }
    view->public.resources = list;
    view->public.resource_count = node->fit.count;
}

static berth_status list_devices(struct view *view, const berth_node *node, berth_error *error)
{
    struct claim_device_view *claimable;
    size_t claimable_count;
    TRY(claim_store_list_devices(node->claims, &view->arena, &claimable, &claimable_count, error));
    size_t most = claimable_count;
    for (size_t i = 0; i < node->devices.count; i++)
        most += node->devices.resources[i]->count;
    const berth_device_view **list = ARENA_NEW(&view->arena, const berth_device_view *, most);
    if (!list)
        return FAIL_MEMORY(error);
    view->public.devices = list;
    for (size_t i = 0; i < node->devices.count; i++) {
        const struct device_resource *resource = node->devices.resources[i];
        const char *name = copy_string(view, resource->name);
        for (size_t index = 0; index < resource->count; index++) {
            const struct device *device = &resource->devices[index];
            berth_device_view shown = {.size = sizeof shown,
                                       .resource = name,
                                       .id = copy_string(view, device->id),
                                       .pci_address = device->pci ? device->pci->info.address : NULL,
                                       .numa_nodes =
                                           checked_ids(view, node_numa_ids(node, device->numa, &view->arena)),
                                       .healthy = device->healthy,
                                       .held = bits_has(resource->held, index)};
            if (shown.held || !bits_has(resource->withdrawn, index))
                list[view->public.device_count++] = copy_struct(view, &shown, sizeof shown);
        }
    }
    for (const struct claim_device_view *device = claimable; claimable_count--; device++) {
        berth_device_view shown = {.size = sizeof shown,
                                   .driver = device->driver,
                                   .pool = device->pool,
                                   .id = device->name,
                                   .numa_nodes =
                                       checked_ids(view, node_numa_ids(node, device->numa, &view->arena)),
                                   .healthy = !device->barred,
                                   .held = device->held,
                                   .share_count = device->share_count,
                                   .capacities = device->capacities,
                                   .capacity_count = device->capacity_count,
                                   .shareable = device->shareable,
                                   .exhausted = device->exhausted};
        list[view->public.device_count++] = copy_struct(view, &shown, sizeof shown);
    }
    return BERTH_OK;
}

static const char **list_container_ids(struct view *view, const struct admitted_pod *admitted)
{
    size_t count = admitted->decision.container_count;
    const char **ids = checked(view, ARENA_NEW(&view->arena, const char *, count));
    for (size_t i = 0; ids && admitted->container_ids && i < count; i++)
        ids[i] = copy_string(view, admitted->container_ids[i]);
    return ids;
}

static const berth_held_pod **list_pods(struct view *view, const berth_node *node, bool reserved,
                                        size_t *count)
{
    const berth_held_pod **list =
        checked(view, ARENA_NEW(&view->arena, const berth_held_pod *, node->by_uid.count));
    if (!list)
        return NULL;
    for (const struct admitted_pod *admitted = node->first; admitted; admitted = admitted->next) {
        if (admitted->reserved != reserved)
            continue;
        const berth_held_pod pod = {sizeof pod, &admitted->decision, admitted->progress.finished_before,
                                    admitted->progress.started, list_container_ids(view, admitted)};
        if (!(list[*count] = copy_struct(view, &pod, sizeof pod)))
            break;
        admitted_pod_retain(list[(*count)++]->decision);
    }
    return list;
}

static void list_cpus_and_groups(struct view *view, const berth_node *node)
{
    view->public.reserved_cpus = checked_ids(view, node_cpu_ids(node, node->cpus.reserved, &view->arena));
    view->public.free_cpus = checked_ids(view, node_cpu_ids(node, node->cpus.state.free, &view->arena));
    uint32_t *shared = checked(view, ARENA_NEW(&view->arena, uint32_t, node->machine->cpu_count));
    if (shared)
        view->public.shared_cpus = node_list_shared_cpus(node, shared);
    berth_id_list *groups = checked(view, ARENA_NEW(&view->arena, berth_id_list, (size_t)node->map.count));
    FOR_EACH_NUMA (numa, groups ? node->map.all : 0)
        groups[numa] = checked_ids(view, node_numa_ids(node, node->memory.state.groups[numa], &view->arena));
    view->public.memory_groups = groups;
}

static void list_unknowns(struct view *view, const berth_node *node)
{
    berth_unknowns lists[NODE_UNKNOWN_LISTS];
    node_unknown_lists(node, lists);
    for (EACH_OF(list, lists, NODE_UNKNOWN_LISTS))
        view->out_of_memory |= !unknowns_add_all(&view->public.unknowns, &view->arena, *list);
    view->out_of_memory |= !unknowns_add_all(&view->public.unknowns, &view->arena, node->guesses);
}

DEFINE_CLEANUP(const berth_view *, berth_view_free)

berth_status node_view(const berth_node *node, const berth_view **result, berth_error *error)
{
    struct arena arena = {0};
    struct view *view = ARENA_NEW(&arena, struct view, 1);
    if (!view)
        return FAIL_MEMORY(error);
    CLEANUP(berth_view_freep) const berth_view *public = &view->public;
    view->arena = arena;
    view->machine = machine_retain(node->machine);
    view->public = (berth_view){.size = sizeof view->public,
                                .machine = berth_machine_describe(node->machine),
                                .topology_policy = copy_string(view, node->config->topology_policy),
                                .pod_scope = node->config->pod_scope,
                                .static_cpu = node->config->static_cpu,
                                .static_memory = node->config->static_memory};
    list_cpus_and_groups(view, node);
    list_resources(view, node);
    list_unknowns(view, node);
    view->public.pods = list_pods(view, node, false, &view->public.pod_count);
    view->public.reserved_pods = list_pods(view, node, true, &view->public.reserved_pod_count);
    TRY(list_devices(view, node, error));
    if (view->out_of_memory)
        return FAIL_MEMORY(error);
    *result = STEAL(public);
    return BERTH_OK;
}
