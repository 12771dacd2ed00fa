/* Devices that the kubelet knows and the inventory lacks. GetAllocatableResources and the checkpoint's list
 * have the healthy ones only, so a device that turned unhealthy is seen only where it is held. */
#include "admit/snapshot/restore.h"

static bool is_unhealthy(const berth_snapshot *snapshot, const berth_node *node,
                         const struct seen_device *seen)
{
    if (node->inventory && node->inventory->healthy_only)
        return seen->held || seen->registered;
    return seen->held && snapshot->paths[DEVICE_STATE] && !seen->registered;
}

/* A resource that the inventory lacks altogether is its author's choice; a part of one is in doubt. */
static berth_status note_lacking(const berth_snapshot *snapshot, berth_node *node, const char *name,
                                 size_t count, berth_error *error)
{
    const char *message =
        arena_printf(&node->arena, "%s has %zu healthy %s that the inventory lacks, and that do not count",
                     snapshot->paths[DEVICE_STATE], count, name);
    if (message && !device_manager_find(&node->devices, name)) {
        log_printf(&snapshot->log, BERTH_LOG_WARNING, "%s", message);
        return BERTH_OK;
    }
    berth_unknown unknown = {0,
                             BERTH_UNKNOWN_AMOUNT,
                             name,
                             message,
                             "give the inventory the plugin's own ids, or run `berth collect` on the node, "
                             "which saves allocatable.json",
                             (int64_t)count};
    return unknowns_add(&node->unknowns, &node->arena, &unknown) ? BERTH_OK : FAIL_MEMORY(error);
}

static berth_status complete_resource(const berth_snapshot *snapshot, berth_node *node,
                                      struct seen_device **seen, size_t seen_count, berth_error *error)
{
    const char *name = seen[0]->resource;
    const struct device_resource *known = device_manager_find(&node->devices, name);
    size_t known_count = known ? known->count : 0, count = known_count, lacking = 0;
    CLEANUP(freep) struct device *devices = calloc(known_count + seen_count, sizeof *devices);
    if (!devices)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < known_count; i++)
        devices[i] = known->devices[i];
    for (EACH_OF(device, seen, seen_count)) {
        if (known && device_find(known, (*device)->id) != NO_BIT)
            continue;
        if (is_unhealthy(snapshot, node, *device))
            devices[count++] = (struct device){
                (*device)->id,
                node_numa_set(node, (berth_id_list){(*device)->numa_nodes, (*device)->numa_count})};
        else
            lacking += (*device)->registered;
    }
    if (count > known_count)
        TRY(node_update_devices(node, name, devices, count, error));
    struct device_resource *resource = device_manager_find(&node->devices, name);
    if (resource && count > known_count && !resource->healthy_count)
        resource->plugin_away = true;
    return lacking ? note_lacking(snapshot, node, name, lacking, error) : BERTH_OK;
}

berth_status snapshot_add_unhealthy_devices(const berth_snapshot *snapshot, berth_node *node,
                                            berth_error *error)
{
    for (size_t first = 0, end; first < snapshot->device_count; first = end) {
        end = snapshot_end_of_resource(snapshot, first);
        TRY(complete_resource(snapshot, node, snapshot->devices + first, end - first, error));
    }
    for (EACH_OF(name, snapshot->plugins_down, snapshot->plugin_down_count)) {
        if (!device_manager_find(&node->devices, *name))
            TRY(node_update_devices(node, *name, NULL, 0, error));
        struct device_resource *resource = device_manager_find(&node->devices, *name);
        resource->plugin_away |= !resource->healthy_count;
    }
    return BERTH_OK;
}
