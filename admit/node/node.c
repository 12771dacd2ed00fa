/* Opening and closing a node. */
#include "admit/node/node.h"

#include "admit/node/container_map.h"
#include "admit/node/storage.h"
#include "base/sized.h"

berth_status node_set_inventory(berth_node *node, const berth_inventory *inventory, berth_error *error)
{
    if (inventory && inventory->machine != machine_as_read(node->machine))
        return FAIL(error, BERTH_BAD_INPUT, "the inventory was read for another machine");
    for (size_t i = 0; inventory && i < inventory->resource_count; i++) {
        const struct inventory_resource *resource = &inventory->resources[i];
        TRY(node_update_devices(node, resource->name, resource->devices, resource->device_count, error));
    }
    berth_inventory *earlier = node->inventory;
    node->inventory = inventory_retain(inventory);
    berth_inventory_free(earlier);
    return BERTH_OK;
}

static berth_status copy_options(berth_node *node, const berth_node_options *options, berth_error *error)
{
    TRY(machine_under_policy(options->machine, options->config, &node->machine, error));
    node->config = config_retain(options->config);
    node->log = *COPY_IN(berth_log, options->log);
    node->resized = options->resized;
    node->context = options->context;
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

berth_status node_open(const berth_node_options *options, berth_node **opened, berth_error *error)
{
    if (!SIZE_IS_SET(berth_node_options, options))
        return FAIL(error, BERTH_BAD_INPUT, "berth_node_options.size is not set");
    options = COPY_IN(berth_node_options, options);
    if (!options->machine || !options->config)
        return FAIL(error, BERTH_BAD_INPUT, "a node needs a machine and a config");
    CLEANUP(node_closep) berth_node *node = calloc(1, sizeof *node);
    if (!node)
        return FAIL_MEMORY(error);
    pthread_mutex_init(&node->lock, NULL);
    TRY(copy_options(node, options, error));
    TRY(start_managers(node, error));
    TRY(node_set_inventory(node, options->inventory, error));
    *opened = STEAL(node);
    return BERTH_OK;
}

void node_close(berth_node *node)
{
    if (!node)
        return;
    for (struct admitted_pod *admitted = node->first, *next; admitted; admitted = next) {
        next = admitted->next;
        container_map_remove_pod(node, admitted);
        admitted_pod_release(admitted);
    }
    policy_unload(&node->policy);
    berth_inventory_free(node->inventory);
    claim_store_free(node->claims);
    storage_free(&node->storage);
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
