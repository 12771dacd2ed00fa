/* Writes the devices that a snapshot names as a DeviceInventory. */
#include <string.h>

#include "base/json_writer.h"
#include "kube/snapshot/snapshot.h"

static void put_device(struct text *text, const struct seen_device *device, bool health_known)
{
    json_open(text, NULL, '{');
    json_put_string(text, "id", device->id);
    if (device->numa_count)
        json_put_ids(text, "numaNodes", (berth_id_list){device->numa_nodes, device->numa_count});
    if (health_known && !device->registered)
        json_put_bool(text, "healthy", false);
    json_close(text, '}');
}

static void warn_of_gaps(const berth_snapshot *snapshot)
{
    size_t unplaced = 0;
    for (size_t i = 0; i < snapshot->device_count; i++)
        unplaced += !snapshot->devices[i]->given;
    if (unplaced)
        log_printf(
            &snapshot->log, BERTH_LOG_WARNING,
            "%s: the NUMA nodes of %zu free %s are unknown, so the answer may differ from the kubelet's; "
            "give an inventory, or add allocatable.json",
            snapshot->paths[DEVICE_STATE], unplaced, unplaced == 1 ? "device" : "devices");
    else if (snapshot->device_count && !snapshot->paths[DEVICE_STATE])
        log_printf(&snapshot->log, BERTH_LOG_WARNING,
                   "%s: names only the devices that are in use; give an inventory, or add allocatable.json",
                   snapshot->paths[POD_RESOURCES]);
}

berth_status berth_snapshot_inventory(const berth_snapshot *snapshot, char **text, berth_error *error)
{
    CLEANUP(text_free) struct text written = {0};
    json_open(&written, NULL, '{');
    json_put_string(&written, "kind", "DeviceInventory");
    json_open(&written, "resources", '{');
    for (size_t i = 0; i < snapshot->device_count;) {
        const char *resource = snapshot->devices[i]->resource;
        json_open(&written, resource, '[');
        while (i < snapshot->device_count && strcmp(snapshot->devices[i]->resource, resource) == 0)
            put_device(&written, snapshot->devices[i++], snapshot->paths[DEVICE_STATE] != NULL);
        json_close(&written, ']');
    }
    json_close(&written, '}');
    json_finish(&written);
    TRY(text_take(&written, text, error));
    warn_of_gaps(snapshot);
    return BERTH_OK;
}
