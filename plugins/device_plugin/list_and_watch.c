#include "plugins/device_plugin/list_and_watch.h"

#include <string.h>

#include "base/table.h"
#include "plugins/call.h"
#include "rpc/device_plugin.pb-c.h"

struct listing {
    struct arena arena;
    struct table by_id;
    struct plugin_device *devices;
    size_t count;
};

static void listing_free(struct listing *listing)
{
    table_free(&listing->by_id);
    arena_free(&listing->arena);
}

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static bool read_numa_nodes(struct arena *arena, const V1beta1__Topology *topology, berth_id_list *list)
{
    size_t given = topology ? topology->n_nodes : 0, valid = 0;
    uint32_t *ids = ARENA_NEW(arena, uint32_t, given);
    if (!ids)
        return false;
    /* Plugins pass on the -1 that sysfs gives for a device on no node. */
    for (size_t i = 0; i < given; i++)
        if (topology->nodes[i]->id >= 0)
            ids[valid++] = (uint32_t)MIN(topology->nodes[i]->id, UINT32_MAX);
    qsort(ids, valid, sizeof *ids, compare_ids);
    *list = (berth_id_list){ids, 0};
    for (size_t i = 0; i < valid; i++)
        if (!list->count || ids[i] != ids[list->count - 1])
            ids[list->count++] = ids[i];
    return true;
}

/* Of two devices with one id the later is kept, as in the kubelet's map. */
static bool add_device(struct listing *listing, const V1beta1__Device *given)
{
    struct plugin_device *device = table_get(&listing->by_id, given->id);
    if (!device) {
        device = &listing->devices[listing->count++];
        table_put(&listing->by_id, given->id, device);
    }
    device->id = given->id;
    device->healthy = strcmp(given->health, "Healthy") == 0;
    return read_numa_nodes(&listing->arena, given->topology, &device->numa_nodes);
}

static berth_status read_listing(struct listing *listing, const V1beta1__DeviceList *list, berth_error *error)
{
    if (list->n_devices > BERTH_MAX_DEVICES)
        return FAIL(error, BERTH_PLUGIN_ERROR, "it has %zu devices, and the limit is %d", list->n_devices,
                    BERTH_MAX_DEVICES);
    listing->devices = ARENA_NEW(&listing->arena, struct plugin_device, list->n_devices);
    if (!listing->devices || !table_reserve(&listing->by_id, list->n_devices))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < list->n_devices; i++)
        if (*list->devices[i]->id && !add_device(listing, list->devices[i]))
            return FAIL_MEMORY(error);
    return BERTH_OK;
}

static void report_list(const struct plugin *plugin, const V1beta1__DeviceList *list)
{
    const struct plugin_manager *manager = plugin->manager;
    const char *resource = plugin->identity.name;
    CLEANUP(listing_free) struct listing listing = {0};
    berth_error error = BERTH_ERROR_INIT;
    if (read_listing(&listing, list, &error) != BERTH_OK) {
        log_printf(&manager->log, BERTH_LOG_ERROR,
                   "%s: no device is healthy, since its list cannot be used: %s", resource, error.message);
        manager->events.devices_lost(manager->events.context, plugin->identity.name);
        return;
    }
    if (listing.count < list->n_devices)
        log_printf(&manager->log, BERTH_LOG_WARNING,
                   "%s: left out %zu of its devices, for an empty or repeated id", resource,
                   list->n_devices - listing.count);
    manager->events.devices_listed(manager->events.context, resource, listing.devices, listing.count);
}

static bool receive_list(void *context, const void *list)
{
    struct plugin *plugin = context;
    LOCK(&plugin->manager->report_lock);
    bool was_live = plugin->live, live = plugin_go_live(plugin);
    if (live && !was_live)
        log_printf(&plugin->manager->log, BERTH_LOG_NOTE, "%s: its plugin has registered at %s",
                   plugin->identity.name, plugin->identity.endpoint);
    if (live)
        report_list(plugin, list);
    return live;
}

berth_status list_and_watch_connect(struct plugin *plugin, berth_error *error)
{
    struct plugin_call call = {
        .plugin = plugin->identity.name,
        .rpc = {plugin->identity.endpoint, &v1beta1__device_plugin__descriptor, "GetDevicePluginOptions"},
        .arena = &plugin->arena,
    };
    if (!plugin_call_dial(plugin, &call))
        return plugin_call_failure(&call, error);
    const V1beta1__Options *options = call.response;
    plugin->identity.kind = PLUGIN_DEVICE_PLUGIN;
    plugin->identity.options = (struct plugin_options){
        .pre_start_required = options->pre_start_required,
        .offers_preference = options->get_preferred_allocation_available,
    };
    return BERTH_OK;
}

void list_and_watch_run(struct plugin *plugin)
{
    struct plugin_manager *manager = plugin->manager;
    const struct plugin_identity *identity = &plugin->identity;
    struct plugin_call call = {
        .rpc = {identity->endpoint, &v1beta1__device_plugin__descriptor, "ListAndWatch",
                .stop = &plugin->stop},
    };
    if (rpc_follow(&call.rpc, receive_list, plugin, &call.status) != RPC_DONE)
        plugin_call_log_failure(plugin, &call);

    LOCK(&manager->report_lock);
    if (plugin_retire(plugin)) {
        log_printf(&manager->log, BERTH_LOG_WARNING,
                   "%s: its plugin is gone, and its devices are unhealthy until it is back", identity->name);
        manager->events.devices_lost(manager->events.context, plugin->identity.name);
    }
}
