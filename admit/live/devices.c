/* The resources whose devices come from plugins: their lists, their loss, and their return after a restart.
 */
#include <inttypes.h>
#include <string.h>

#include "admit/live/live.h"

/* Makes the resource known, as one whose devices come from a plugin. */
static berth_status add_plugin_resource(berth_node *node, const char *resource, berth_error *error)
{
    if (table_get(&node->live->plugin_resources, resource))
        return BERTH_OK;
    char *name = arena_strdup(&node->arena, resource);
    if (!name || !table_reserve(&node->live->plugin_resources, 1))
        return FAIL_MEMORY(error);
    if (!device_manager_find(&node->devices, resource))
        TRY(node_update_devices(node, resource, NULL, 0, error));
    table_put(&node->live->plugin_resources, name, name);
    return BERTH_OK;
}

/* Makes every device unhealthy. It allocates nothing, so it cannot fail. */
static void mark_away(berth_node *node, const char *name)
{
    struct device_resource *resource = device_manager_find(&node->devices, name);
    if (!resource)
        return;
    for (size_t index = 0; index < resource->count; index++) {
        resource->devices[index].healthy = false;
        device_set_free(resource, &resource->state, index, false);
    }
    resource->healthy_count = 0;
    resource->plugin_away = true;
    resource->offers_preference = false;
    fit_find(&node->fit, name)->allocatable = 0;
}

static struct device place_device(const berth_node *node, const char *resource,
                                  const struct plugin_device *given)
{
    const struct device *listed = inventory_find_device(node->inventory, resource, given->id);
    return (struct device){given->id, node_numa_set(node, given->numa_nodes), given->healthy,
                           listed && listed->pci ? listed->pci : machine_find_pci(node->machine, given->id)};
}

static berth_status set_devices(berth_node *node, const char *resource, const struct plugin_device *given,
                                size_t count, berth_error *error)
{
    CLEANUP(freep) struct device *devices = calloc(count + 1, sizeof *devices);
    if (!devices)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        devices[i] = place_device(node, resource, &given[i]);
    TRY(add_plugin_resource(node, resource, error));
    return node_update_devices(node, resource, devices, count, error);
}

static berth_status check_limit(const berth_node *node, const char *resource, size_t count,
                                berth_error *error)
{
    size_t others = 0;
    for (size_t i = 0; i < node->devices.count; i++)
        if (strcmp(node->devices.resources[i]->name, resource) != 0 &&
            !node->devices.resources[i]->plugin_away)
            others += node->devices.resources[i]->count;
    if (others + count <= BERTH_MAX_DEVICES)
        return BERTH_OK;
    return FAIL(error, BERTH_PLUGIN_ERROR, "its %zu devices and the node's other %zu pass the limit of %d",
                count, others, BERTH_MAX_DEVICES);
}

static void warn_of_unknown_numa(const berth_node *node, const char *resource,
                                 const struct plugin_device *devices, size_t count)
{
    for (const struct plugin_device *device = devices; device < devices + count; device++) {
        for (size_t i = 0; i < device->numa_nodes.count; i++) {
            if (machine_find_numa(node->machine, device->numa_nodes.ids[i]) != NO_NUMA)
                continue;
            log_printf(&node->log, BERTH_LOG_WARNING,
                       "%s: its plugin puts %s on NUMA node %" PRIu32
                       ", which the machine does not have; such ids are ignored",
                       resource, device->id, device->numa_nodes.ids[i]);
            return;
        }
    }
}

/* Health is not saved, and the list is in byte order, so most messages of a plugin cost no write. */
static void save_devices(berth_node *node, const char *name)
{
    const struct device_resource *resource = device_manager_find(&node->devices, name);
    CLEANUP(delta_free) struct delta delta = {0};
    Saved__Resource saved = SAVED__RESOURCE__INIT;
    saved.devices = delta_messages(&delta, &saved__device__descriptor, resource->count);
    for (size_t index = 0; saved.devices && index < resource->count; index++) {
        berth_id_list numa = node_numa_ids(node, resource->devices[index].numa, &delta.arena);
        Saved__Device *device = saved.devices[saved.n_devices];
        device->id = (char *)resource->devices[index].id;
        device->numa_nodes = (uint32_t *)numa.ids;
        device->n_numa_nodes = numa.count;
        delta.failed |= !numa.ids;
        saved.n_devices += !bits_has(resource->withdrawn, index);
    }
    delta_put(&delta, KIND_RESOURCE, name, &saved);
    berth_error error = BERTH_ERROR_INIT;
    if (journal_commit(&node->live->journal, &delta, &error) != BERTH_OK)
        log_printf(&node->log, BERTH_LOG_WARNING, "%s: its list of devices is in use, but not saved: %s",
                   name, error.message);
}

static void mark_away_and_save(berth_node *node, const char *resource)
{
    bool is_plugin_resource = add_plugin_resource(node, resource, NULL) == BERTH_OK;
    mark_away(node, resource);
    if (is_plugin_resource)
        save_devices(node, resource);
}

void devices_lost(void *context, const char *resource)
{
    berth_node *node = context;
    LOCK_NODE(node);
    mark_away_and_save(node, resource);
}

void devices_listed(void *context, const char *resource, const struct plugin_device *devices, size_t count)
{
    berth_node *node = context;
    berth_error error = BERTH_ERROR_INIT;
    warn_of_unknown_numa(node, resource, devices, count);
    LOCK_NODE(node);
    if (check_limit(node, resource, count, &error) != BERTH_OK ||
        set_devices(node, resource, devices, count, &error) != BERTH_OK) {
        log_printf(&node->log, BERTH_LOG_ERROR, "%s: no device is healthy, since its list cannot be used: %s",
                   resource, error.message);
        mark_away_and_save(node, resource);
        return;
    }
    struct plugin_options options;
    struct device_resource *known = device_manager_find(&node->devices, resource);
    known->plugin_away = false;
    known->offers_preference =
        device_plugin_options(node->live->manager, resource, &options) && options.offers_preference;
    save_devices(node, resource);
}

static berth_status check_name(const char *resource, berth_error *error)
{
    return strchr(resource, '/') ? BERTH_OK
                                 : FAIL(error, BERTH_BAD_STATE, "%s is no resource of a plugin", resource);
}

static berth_status load_resource(berth_node *node, const char *resource, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const Saved__Resource *saved;
    TRY(check_name(resource, error));
    TRY(journal_get(&node->live->journal, KIND_RESOURCE, resource, &saved__resource__descriptor, &arena,
                    &saved, error));
    struct plugin_device *devices = ARENA_NEW(&arena, struct plugin_device, saved->n_devices);
    if (!devices)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < saved->n_devices; i++) {
        const Saved__Device *device = saved->devices[i];
        devices[i] = (struct plugin_device){device->id, false, {device->numa_nodes, device->n_numa_nodes}};
    }
    TRY(set_devices(node, resource, devices, saved->n_devices, error));
    mark_away(node, resource);
    return BERTH_OK;
}

berth_status devices_load(berth_node *node, berth_error *error)
{
    for (EACH_SAVED(entry, &node->live->journal, KIND_RESOURCE))
        TRY(error_wrap(error, load_resource(node, journal_name(entry), error), "%s", entry->key));
    return BERTH_OK;
}

static berth_status list_held(berth_node *node, const berth_device_grant *grant, berth_error *error)
{
    const struct device_resource *resource = device_manager_find(&node->devices, grant->resource);
    size_t missing = 0;
    for (size_t i = 0; i < grant->id_count; i++)
        missing += device_find(resource, grant->ids[i]) == NO_BIT;
    if (!missing)
        return BERTH_OK;
    CLEANUP(freep) struct device *devices = calloc(resource->count + grant->id_count, sizeof *devices);
    if (!devices)
        return FAIL_MEMORY(error);
    memcpy(devices, resource->devices, resource->count * sizeof *devices);
    for (size_t i = 0; i < grant->id_count; i++)
        devices[resource->count + i].id = grant->ids[i];
    return node_update_devices(node, grant->resource, devices, resource->count + grant->id_count, error);
}

berth_status devices_load_held(berth_node *node, const berth_decision *pod, struct answers answers,
                               berth_error *error)
{
    for (size_t i = 0; i < answers.count; i++) {
        const char *resource = answers.items[i]->resource;
        if (table_get(&node->live->plugin_resources, resource))
            continue;
        TRY(check_name(resource, error));
        TRY(add_plugin_resource(node, resource, error));
        mark_away(node, resource);
    }
    for (size_t container = 0; container < pod->container_count; container++) {
        const berth_placement *placement = pod->containers[container];
        for (size_t i = 0; i < placement->device_count; i++)
            if (table_get(&node->live->plugin_resources, placement->devices[i]->resource))
                TRY(list_held(node, placement->devices[i], error));
    }
    return BERTH_OK;
}
