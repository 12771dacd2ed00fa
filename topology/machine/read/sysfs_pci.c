/* Reads the PCI devices of a tree of /sys. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "topology/machine/read/sysfs.h"

#define DEVICES "bus/pci/devices"

static berth_status read_value(struct sysfs *sysfs, const char *device, const char *name, int base,
                               int64_t *value)
{
    struct sysfs_file file;
    TRY(sysfs_read(sysfs, &file, DEVICES "/%s/%s", device, name));
    return sysfs_number(sysfs, &file, base, value);
}

/* The device's link spells out the way to it: ../../../devices/pci0000:3a/0000:3a:00.0/0000:3b:00.0. */
static berth_status read_bridges(struct sysfs *sysfs, const char *name, struct pci_device *device,
                                 struct pci_address *root)
{
    const char *link = arena_printf(&sysfs->arena, "%s/" DEVICES "/%s", sysfs->root, name);
    if (!link)
        return FAIL_MEMORY(sysfs->builder->error);
    char target[PATH_MAX] = {0};
    if (readlink(link, target, sizeof target - 1) < 0)
        return BERTH_OK;
    for (char *rest = target, *part; (part = strsep(&rest, "/")) && rest && device->depth < MAX_PCI_DEPTH;) {
        struct pci_address bridge;
        if (device->depth ? !pci_address_parse(part, &bridge) : !pci_root_parse(part, &bridge))
            continue;
        if (!device->depth)
            *root = bridge;
        device->bridges[device->depth++] = pci_bridge_number(bridge);
    }
    return BERTH_OK;
}

static berth_status read_device(struct sysfs *sysfs, const char *name, struct pci_address address)
{
    const berth_machine *machine = sysfs->builder->machine;
    int64_t class = 0, vendor = 0, model = 0, numa_id = -1;
    TRY(read_value(sysfs, name, "class", 16, &class));
    if (class >> 8 == PCI_CLASS_BRIDGE)
        return BERTH_OK;
    TRY(read_value(sysfs, name, "vendor", 16, &vendor));
    TRY(read_value(sysfs, name, "device", 16, &model));
    TRY(read_value(sysfs, name, "numa_node", 10, &numa_id));
    numa_index node = machine_find_numa(machine, numa_id);
    struct pci_device device = {
        .info = {.class_id = (uint16_t)(class >> 8),
                 .vendor_id = (uint16_t)vendor,
                 .device_id = (uint16_t)model},
        .numa = node == NO_NUMA ? numa_below(machine->numa_count) : numa_only(node),
    };
    struct pci_address root = address;
    TRY(read_bridges(sysfs, name, &device, &root));
    return machine_builder_add_pci(sysfs->builder, &device, address, root);
}

berth_status sysfs_read_pci(struct sysfs *sysfs)
{
    const char **names;
    size_t count;
    TRY(sysfs_names(sysfs, DEVICES, "*", &names, &count));
    for (size_t i = 0; i < count; i++) {
        struct pci_address address;
        if (pci_address_parse(names[i], &address))
            TRY(read_device(sysfs, names[i], address));
    }
    return BERTH_OK;
}
