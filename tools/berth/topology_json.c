/* A node's hardware and resources as JSON. */
#include "base/json_writer.h"
#include "tools/berth/summary.h"
#include "tools/berth/topology.h"
#include "tools/common/unknowns.h"

static void put_numa_node(struct text *text, const berth_numa_info *numa, size_t numa_count)
{
    json_put_integer(text, "id", numa->id);
    json_put_ids(text, "sockets", numa->sockets);
    json_put_id_ranges(text, "cpus", numa->cpus);
    json_put_amounts(text, "memory", numa->memory, numa->memory_count);
    json_put_ids(text, "distances", (berth_id_list){numa->distances, numa_count});
}

static void put_cpu(struct text *text, const berth_cpu_info *cpu)
{
    json_put_integer(text, "id", cpu->id);
    json_put_integer(text, "core", cpu->core);
    json_put_integer(text, "socket", cpu->socket);
    json_put_integer(text, "cache", cpu->cache);
    if (cpu->numa_node >= 0)
        json_put_integer(text, "numaNode", cpu->numa_node);
}

static void put_resource(struct text *text, const struct resource_total *resource_total, size_t numa_count)
{
    json_put_string(text, "name", resource_total->name);
    json_put_integer(text, "allocatable", resource_total->total);
    json_put_integer(text, "free", resource_total->free);
    if (!resource_total->numa_total)
        return;
    json_put_integers(text, "allocatableByNumaNode", resource_total->numa_total, numa_count);
    json_put_integers(text, "freeByNumaNode", resource_total->numa_free, numa_count);
}

static void put_device(struct text *text, const berth_device_view *device)
{
    json_put_string(text, "resource", device_total_name(device));
    json_put_string(text, "id", device->id);
    json_put_ids(text, "numaNodes", device->numa_nodes);
    if (device->pci_address)
        json_put_string(text, "pciAddress", device->pci_address);
    json_put_bool(text, "healthy", device->healthy);
    json_put_bool(text, "held", device->held);
}

static void put_hex(struct text *text, const char *key, uint32_t value)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%04x", value);
    json_put_string(text, key, digits);
}

static void put_pci_device(struct text *text, const berth_pci_info *device)
{
    json_put_string(text, "address", device->address);
    json_put_string(text, "root", device->root);
    json_put_string(text, "name", device->name);
    put_hex(text, "class", device->class_id);
    put_hex(text, "vendor", device->vendor_id);
    put_hex(text, "device", device->device_id);
    json_put_ids(text, "numaNodes", device->numa_nodes);
}

/* A list of `count` objects, one a line; `put` writes the members of the one at index i. */
#define PUT_OBJECTS(text, key, count, put)                                                                   \
    do {                                                                                                     \
        json_line(text);                                                                                     \
        json_open(text, key, '[');                                                                           \
        for (size_t i = 0; i < (count); i++) {                                                               \
            json_line(text);                                                                                 \
            json_open(text, NULL, '{');                                                                      \
            (put);                                                                                           \
            json_close(text, '}');                                                                           \
        }                                                                                                    \
        json_close(text, ']');                                                                               \
    } while (0)

void topology_json(struct text *text, const berth_view *view, const struct totals *totals)
{
    const berth_machine_info *machine = view->machine;
    size_t numa_count = machine->numa_count;
    struct machine_counts counts = count_machine(machine);
    json_open(text, NULL, '{');
    json_put_string(text, "source", machine->source);
    json_put_integer(text, "socketCount", (int64_t)counts.sockets);
    json_put_integer(text, "coreCount", (int64_t)counts.cores);
    json_put_id_ranges(text, "reservedCpus", view->reserved_cpus);
    PUT_OBJECTS(text, "numaNodes", numa_count, put_numa_node(text, machine->numa_nodes[i], numa_count));
    PUT_OBJECTS(text, "cpus", machine->cpu_count, put_cpu(text, machine->cpus[i]));
    PUT_OBJECTS(text, "resources", totals->count, put_resource(text, &totals->items[i], numa_count));
    PUT_OBJECTS(text, "devices", view->device_count, put_device(text, view->devices[i]));
    PUT_OBJECTS(text, "pciDevices", machine->pci_count, put_pci_device(text, machine->pci_devices[i]));
    unknowns_json(text, "unknowns", view->unknowns);
    json_finish(text);
}
