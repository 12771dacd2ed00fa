#include "admit/runtime/runtime.h"

#include <string.h>

struct runtime {
    berth_runtime public;
    struct arena arena;
    uint32_t *pool_ids;
};

/* A growing list whose items each have a key of their own. */
struct keyed_list {
    const char *what;
    const void **items;
    size_t count;
    struct table values; /* by key: the kept item as text, to tell a repeat from a clash */
};

struct merge {
    const berth_node *node;
    const berth_decision *pod;
    const berth_placement *placement;
    const char *resource; /* whose settings are being added */
    struct arena *arena;
    struct keyed_list environment, mounts, device_nodes, annotations, cdi_devices;
    bool out_of_memory;
};

static void merge_free(struct merge *merge)
{
    table_free(&merge->environment.values);
    table_free(&merge->mounts.values);
    table_free(&merge->device_nodes.values);
    table_free(&merge->annotations.values);
    table_free(&merge->cdi_devices.values);
}

/* Notes an allocation that failed. */
static void *checked(struct merge *merge, const void *allocated)
{
    merge->out_of_memory |= !allocated;
    return (void *)allocated;
}

static const char *copy_string(struct merge *merge, const char *string)
{
    return checked(merge, arena_strdup(merge->arena, string));
}

/* Values stay out of the log: they may be secrets. */
static void add_item(struct merge *merge, struct keyed_list *list, const char *key, const char *value,
                     const void *item)
{
    if (merge->out_of_memory || !checked(merge, value))
        return;
    const char *earlier = table_get(&list->values, key);
    if (earlier && strcmp(earlier, value) != 0)
        log_printf(&merge->node->log, BERTH_LOG_WARNING,
                   "%s/%s, container %s: the %s %s from %s clashes with an earlier one, which stands",
                   merge->pod->namespace_name, merge->pod->name, merge->placement->name, list->what, key,
                   merge->resource);
    if (earlier)
        return;
    const void **place = checked(merge, ARENA_PUSH(merge->arena, list->items, list->count));
    if (place)
        *place = item;
    merge->out_of_memory |= !table_put(&list->values, key, (void *)value);
}

static void add_pair(struct merge *merge, struct keyed_list *list, const char *key, const char *value)
{
    const berth_key_value pair = {sizeof pair, copy_string(merge, key), copy_string(merge, value)};
    add_item(merge, list, pair.key, pair.value, checked(merge, arena_copy(merge->arena, &pair, sizeof pair)));
}

static void add_mount(struct merge *merge, const berth_mount *given)
{
    const berth_mount mount = {sizeof mount, copy_string(merge, given->container_path),
                               copy_string(merge, given->host_path), given->read_only};
    const char *value = arena_printf(merge->arena, "%d %s", given->read_only, given->host_path);
    add_item(merge, &merge->mounts, mount.container_path, value,
             checked(merge, arena_copy(merge->arena, &mount, sizeof mount)));
}

static void add_device_node(struct merge *merge, const berth_device_node *given)
{
    const berth_device_node device = {sizeof device, copy_string(merge, given->container_path),
                                      copy_string(merge, given->host_path),
                                      copy_string(merge, given->permissions)};
    const char *value = arena_printf(merge->arena, "%s %s", given->permissions, given->host_path);
    add_item(merge, &merge->device_nodes, device.container_path, value,
             checked(merge, arena_copy(merge->arena, &device, sizeof device)));
}

static void add_cdi_devices(struct merge *merge, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = copy_string(merge, names[i]);
        add_item(merge, &merge->cdi_devices, name, "", name);
    }
}

static void add_allocation(struct merge *merge, const struct plugin_allocation *given)
{
    for (size_t i = 0; i < given->env_count; i++)
        add_pair(merge, &merge->environment, given->envs[i].key, given->envs[i].value);
    for (size_t i = 0; i < given->mount_count; i++)
        add_mount(merge, &given->mounts[i]);
    for (size_t i = 0; i < given->device_node_count; i++)
        add_device_node(merge, &given->device_nodes[i]);
    for (size_t i = 0; i < given->annotation_count; i++)
        add_pair(merge, &merge->annotations, given->annotations[i].key, given->annotations[i].value);
    add_cdi_devices(merge, given->cdi_devices.items, given->cdi_devices.count);
}

/* Devices that the inventory does not list came from a plugin, as on a fork of a live node. */
static void add_inventory(struct merge *merge, const berth_device_grant *grant)
{
    const berth_inventory *inventory = merge->node->inventory;
    const struct inventory_resource *resource = inventory ? inventory_find(inventory, grant->resource) : NULL;
    const char **pairs = NULL;
    size_t count = 0;
    if (resource)
        merge->out_of_memory |= inventory_environment(resource, grant->ids, grant->id_count, merge->arena,
                                                      &pairs, &count, NULL) == BERTH_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        size_t length = strcspn(pairs[i], "=");
        const char *name = checked(merge, arena_strndup(merge->arena, pairs[i], length));
        if (name)
            add_pair(merge, &merge->environment, name, pairs[i] + length + 1);
    }
}

static berth_id_list copy_ids(struct merge *merge, berth_id_list list)
{
    return (berth_id_list){checked(merge, arena_copy(merge->arena, list.ids, list.count * sizeof *list.ids)),
                           list.count};
}

static berth_runtime merge_sources(struct merge *merge, const struct runtime_sources *sources)
{
    const berth_placement *placement = merge->placement;
    for (size_t i = 0; i < placement->device_count; i++) {
        merge->resource = placement->devices[i]->resource;
        if (sources->allocations && sources->allocations[i])
            add_allocation(merge, sources->allocations[i]);
        else
            add_inventory(merge, placement->devices[i]);
    }
    merge->resource = "a volume";
    for (size_t i = 0; i < sources->mount_count; i++)
        add_mount(merge, &sources->mounts[i]);
    for (size_t i = 0; i < sources->block_device_count; i++)
        add_device_node(merge, &sources->block_devices[i]);
    add_cdi_devices(merge, sources->cdi_devices, sources->cdi_device_count);
    berth_id_list cpus = placement->cpus.count ? placement->cpus : placement->pod_shared_cpus;
    return (berth_runtime){
        .size = sizeof(berth_runtime),
        .cpus = copy_ids(merge, cpus),
        .exclusive_cpus = cpus.count,
        .memory_nodes = copy_ids(merge, placement->memory_nodes),
        .environment = (const void *)merge->environment.items,
        .environment_count = merge->environment.count,
        .mounts = (const void *)merge->mounts.items,
        .mount_count = merge->mounts.count,
        .device_nodes = (const void *)merge->device_nodes.items,
        .device_node_count = merge->device_nodes.count,
        .annotations = (const void *)merge->annotations.items,
        .annotation_count = merge->annotations.count,
        .cdi_devices = (const void *)merge->cdi_devices.items,
        .cdi_device_count = merge->cdi_devices.count,
    };
}

berth_status runtime_describe(const berth_node *node, const berth_decision *pod, size_t container,
                              const struct runtime_sources *sources, struct runtime **described,
                              berth_error *error)
{
    struct arena arena = {0};
    CLEANUP(runtime_freep) struct runtime *runtime = ARENA_NEW(&arena, struct runtime, 1);
    if (!runtime)
        return FAIL_MEMORY(error);
    runtime->arena = arena;
    CLEANUP(merge_free)
    struct merge merge = {node,
                          pod,
                          pod->containers[container],
                          .arena = &runtime->arena,
                          .environment.what = "environment variable",
                          .mounts.what = "mount",
                          .device_nodes.what = "device node",
                          .annotations.what = "annotation"};
    runtime->public = merge_sources(&merge, sources);
    if (!runtime->public.exclusive_cpus)
        runtime->pool_ids = checked(&merge, ARENA_NEW(&runtime->arena, uint32_t, node->machine->cpu_count));
    if (merge.out_of_memory)
        return FAIL_MEMORY(error);
    *described = STEAL(runtime);
    return BERTH_OK;
}

const berth_runtime *runtime_finish(struct runtime *runtime, const berth_node *node)
{
    if (!runtime->public.exclusive_cpus)
        runtime->public.cpus = node_list_shared_cpus(node, runtime->pool_ids);
    return &runtime->public;
}

void runtime_free(struct runtime *runtime)
{
    if (runtime)
        arena_free(&runtime->arena);
}

void berth_runtime_free(const berth_runtime *runtime)
{
    runtime_free((struct runtime *)runtime);
}
