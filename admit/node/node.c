/* Opening and closing a node, and telling it of devices and DRA objects. */
#include "admit/node/node.h"

#include <string.h>

#include "admit/live/entry.h"
#include "base/sized.h"

berth_status node_update_devices(berth_node *node, const char *resource, const struct device *devices,
                                 size_t count, berth_error *error)
{
    struct fit_entry *known = fit_find(&node->fit, resource);
    struct fit_entry *entry = known ? known : fit_add(&node->fit, resource, 0, &node->arena);
    if (!entry)
        return FAIL_MEMORY(error);
    berth_status status = device_manager_update(&node->devices, resource, devices, count, error);
    if (status != BERTH_OK) {
        node->fit.count -= !known;
        return status;
    }
    entry->allocatable = (int64_t)device_manager_find(&node->devices, resource)->healthy_count;
    for (const struct admitted_pod *admitted = known ? NULL : node->first; admitted;
         admitted = admitted->next)
        for (size_t i = 0; i < admitted->decision.request_count; i++)
            if (strcmp(admitted->decision.requests[i]->resource, resource) == 0)
                fit_count(entry, admitted->decision.requests[i]->amount);
    return BERTH_OK;
}

static berth_status add_inventory(berth_node *node, const berth_inventory *inventory, berth_error *error)
{
    if (inventory && inventory->machine != node->machine)
        return FAIL(error, BERTH_BAD_INPUT, "the inventory was read for another machine");
    for (size_t i = 0; inventory && i < inventory->resource_count; i++) {
        const struct inventory_resource *resource = &inventory->resources[i];
        TRY(node_update_devices(node, resource->name, resource->devices, resource->device_count, error));
    }
    node->inventory = inventory_retain(inventory);
    return BERTH_OK;
}

static berth_status copy_options(berth_node *node, const berth_node_options *options, berth_error *error)
{
    node->machine = machine_retain(options->machine);
    node->config = config_retain(options->config);
    node->log = *COPY_IN(berth_log, options->log);
    node->reject_unknown_resources = options->reject_unknown_resources;
    node->node_name = options->node_name ? arena_strdup(&node->arena, options->node_name) : NULL;
    node->providers = ARENA_NEW(&node->arena, berth_hint_provider, options->hint_provider_count);
    if (!node->providers || (options->node_name && !node->node_name))
        return FAIL_MEMORY(error);
    for (; node->provider_count < options->hint_provider_count; node->provider_count++) {
        berth_hint_provider *provider = &node->providers[node->provider_count];
        *provider = *COPY_IN(berth_hint_provider, options->hint_providers[node->provider_count]);
        if (!provider->resource || !provider->demand)
            return FAIL(error, BERTH_BAD_INPUT,
                        "a hint provider needs a resource name and a demand function");
        provider->resource = arena_strdup(&node->arena, provider->resource);
        if (!provider->resource)
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}

static berth_status start_managers(berth_node *node, berth_error *error)
{
    const berth_machine *machine = node->machine;
    TRY(allocatable_compute(machine, node->config, &node->log, &node->allocatable, error));
    numa_map_init(&node->map, machine->numa, machine->numa_count);
    node->devices.numa_count = machine->numa_count;
    if (!cpu_manager_init(&node->cpus, machine, node->config, node->allocatable.reserved_cpu_count,
                          &node->arena) ||
        !memory_manager_init(&node->memory, &node->allocatable, machine->numa_count, &node->arena) ||
        !fit_init(&node->fit, &node->allocatable, &node->arena))
        return FAIL_MEMORY(error);
    TRY(claim_store_new(machine, node->config, node->node_name, &node->claims, error));
    return policy_load(&node->policy, node->config, machine, &node->map, error);
}

berth_status berth_node_open(const berth_node_options *options, berth_node **opened, berth_error *error)
{
    if (!SIZE_IS_SET(berth_node_options, options))
        return FAIL(error, BERTH_BAD_INPUT, "berth_node_options.size is not set");
    options = COPY_IN(berth_node_options, options);
    if (!options->machine || !options->config)
        return FAIL(error, BERTH_BAD_INPUT, "a node needs a machine and a config");
    CLEANUP(berth_node_closep) berth_node *node = calloc(1, sizeof *node);
    if (!node)
        return FAIL_MEMORY(error);
    pthread_mutex_init(&node->lock, NULL);
    TRY(copy_options(node, options, error));
    TRY(start_managers(node, error));
    TRY(add_inventory(node, options->inventory, error));
    *opened = STEAL(node);
    return BERTH_OK;
}

void berth_node_close(berth_node *node)
{
    if (!node)
        return;
    if (node->live)
        live_close(node);
    for (struct admitted_pod *admitted = node->first, *next; admitted; admitted = next) {
        next = admitted->next;
        container_map_remove_pod(node, admitted);
        admitted_pod_release(admitted);
    }
    policy_unload(&node->policy);
    berth_inventory_free(node->inventory);
    claim_store_free(node->claims);
    device_manager_free(&node->devices);
    table_free(&node->by_uid);
    table_free(&node->by_name);
    table_free(&node->by_container_id);
    table_free(&node->unknown_resources);
    arena_free(&node->plan_arena);
    arena_free(&node->search_arena);
    arena_free(&node->arena);
    berth_config_free(node->config);
    berth_machine_free(node->machine);
    pthread_mutex_destroy(&node->lock);
    free(node);
}

berth_status berth_node_apply(berth_node *node, const berth_object *object, berth_error *error)
{
    if (node->live)
        return live_apply(node, object, error);
    LOCK_NODE(node);
    return claim_store_apply(node->claims, object, error);
}

berth_status berth_node_retract(berth_node *node, const berth_object *object, berth_error *error)
{
    if (node->live)
        return live_retract(node, object, error);
    LOCK_NODE(node);
    claim_store_retract(node->claims, object);
    return BERTH_OK;
}

numa_set node_numa_set(const berth_node *node, berth_id_list ids)
{
    numa_set set = 0;
    for (size_t i = 0; i < ids.count; i++) {
        numa_index numa = machine_find_numa(node->machine, ids.ids[i]);
        set |= numa == NO_NUMA ? 0 : numa_only(numa);
    }
    return set;
}

berth_id_list node_numa_ids(const berth_node *node, numa_set set, struct arena *arena)
{
    uint32_t *ids = arena_alloc(arena, (size_t)numa_width(set) * sizeof *ids);
    return ids ? machine_numa_ids(node->machine, set, ids) : (berth_id_list){0};
}

berth_id_list node_cpu_ids(const berth_node *node, const cpu_bits *cpus, struct arena *arena)
{
    size_t words = cpus ? node->cpus.layout.words : 0, count = 0;
    uint32_t *ids = arena_alloc(arena, bits_count(cpus, words) * sizeof *ids);
    FOR_EACH_BIT (cpu, cpus, ids ? words : 0)
        ids[count++] = node->machine->cpus[cpu].id;
    return (berth_id_list){ids, count};
}

berth_id_list node_shared_cpus(const berth_node *node, struct arena *arena)
{
    uint32_t *ids = ARENA_NEW(arena, uint32_t, node->machine->cpu_count);
    return ids ? node_list_shared_cpus(node, ids) : (berth_id_list){0};
}

berth_id_list node_list_shared_cpus(const berth_node *node, uint32_t *ids)
{
    const struct cpu_manager *manager = &node->cpus;
    size_t count = 0;
    for (size_t cpu = 0; cpu < node->machine->cpu_count; cpu++) {
        bool managed = node->config->static_cpu && bits_has(manager->layout.all, cpu);
        bool shared = bits_has(manager->reserved, cpu) ? !manager->options.strict_reservation
                                                       : !managed || bits_has(manager->state.free, cpu);
        if (shared)
            ids[count++] = node->machine->cpus[cpu].id;
    }
    return (berth_id_list){ids, count};
}
