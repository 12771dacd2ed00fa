/* Writes the devices that a snapshot names as a DeviceInventory. */
#include <string.h>

#include "base/json_writer.h"
#include "kube/snapshot/snapshot.h"

static void put_device(struct text *text, const struct seen_device *device, berth_id_list numa_nodes,
                       bool health_known)
{
    json_open(text, NULL, '{');
    json_put_string(text, "id", device->id);
    if (numa_nodes.count)
        json_put_ids(text, "numaNodes", numa_nodes);
    if (health_known && !device->registered)
        json_put_bool(text, "healthy", false);
    json_close(text, '}');
}

size_t snapshot_end_of_resource(const berth_snapshot *snapshot, size_t first)
{
    size_t end = first + 1;
    while (end < snapshot->device_count &&
           strcmp(snapshot->devices[end]->resource, snapshot->devices[first]->resource) == 0)
        end++;
    return end;
}

/* Of the NUMA nodes that have CPUs, the one with the fewest devices gets one more. */
static berth_id_list guess_place(const berth_machine_info *machine, size_t *counts)
{
    size_t best = 0;
    for (size_t numa = 1; numa < machine->numa_count; numa++)
        if (machine->numa_nodes[numa]->cpus.count &&
            (!machine->numa_nodes[best]->cpus.count || counts[numa] < counts[best]))
            best = numa;
    counts[best]++;
    return (berth_id_list){&machine->numa_nodes[best]->id, 1};
}

static void put_resource(struct text *text, const berth_snapshot *snapshot, struct seen_device **devices,
                         size_t count, const berth_machine_info *machine)
{
    size_t counts[BERTH_MAX_NUMA_NODES] = {0};
    bool guesses = machine; /* unless the plugin is seen to name no NUMA nodes */
    for (EACH_OF(device, devices, count)) {
        guesses &= !(*device)->given || (*device)->numa_count;
        for (size_t numa = 0; guesses && (*device)->given && numa < machine->numa_count; numa++)
            counts[numa] += machine->numa_nodes[numa]->id == (*device)->numa_nodes[0];
    }
    json_open(text, devices[0]->resource, '[');
    for (EACH_OF(device, devices, count))
        /* One that only a stale entry names may be gone for good. */
        if ((*device)->registered || (*device)->held)
            put_device(text, *device,
                       guesses && !(*device)->given
                           ? guess_place(machine, counts)
                           : (berth_id_list){(*device)->numa_nodes, (*device)->numa_count},
                       snapshot->paths[DEVICE_STATE] != NULL);
    json_close(text, ']');
}

void snapshot_put_inventory(const berth_snapshot *snapshot, const berth_machine_info *machine,
                            struct text *text)
{
    json_open(text, NULL, '{');
    json_put_string(text, "kind", "DeviceInventory");
    json_open(text, "resources", '{');
    for (size_t first = 0, end; first < snapshot->device_count; first = end) {
        end = snapshot_end_of_resource(snapshot, first);
        put_resource(text, snapshot, snapshot->devices + first, end - first, machine);
    }
    json_close(text, '}');
    json_finish(text);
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
    snapshot_put_inventory(snapshot, NULL, &written);
    TRY(text_take(&written, text, error));
    warn_of_gaps(snapshot);
    return BERTH_OK;
}
