/* Reads the pciDevices of machine YAML, and makes up the bridges above them. */
#include <stdio.h>

#include "base/table.h"
#include "topology/machine/read/yaml.h"

/* A root complex or a switch. */
struct bridge {
    numa_set numa;
    struct pci_address root;
    uint32_t number;
};

struct pci_reader {
    struct machine_builder *builder;
    const struct doc_source *source;
    struct arena arena;
    struct table roots; /* by the name given, or by NUMA node */
    struct table switches;
};

static void pci_reader_free(struct pci_reader *reader)
{
    table_free(&reader->roots);
    table_free(&reader->switches);
    arena_free(&reader->arena);
}

/* The bridge of that name; `first` when the name is new. NULL when out of memory. */
static const struct bridge *find_bridge(struct pci_reader *reader, struct table *bridges, const char *name,
                                        struct bridge first)
{
    struct bridge *bridge = table_get(bridges, name);
    if (bridge)
        return bridge;
    first.number = (uint32_t)bridges->count;
    bridge = arena_copy(&reader->arena, &first, sizeof first);
    const char *key = arena_strdup(&reader->arena, name);
    return bridge && key && table_put(bridges, key, bridge) ? bridge : NULL;
}

/* Unless told otherwise, a NUMA node has one root complex, named after the bus of its first device. */
static berth_status find_root(struct pci_reader *reader, const struct doc_node *item, struct bridge first,
                              const struct bridge **root)
{
    const char *name = NULL;
    char key[PCI_ADDRESS_SIZE];
    TRY(doc_string(reader->source, item, "root", &name));
    if (name && !pci_root_parse(name, &first.root))
        return DOC_FAIL(reader->source, item, "\"%s\" is no root complex; write one as \"pci0000:3a\"", name);
    if (name)
        pci_address_format(first.root, key);
    else
        snprintf(key, sizeof key, "%d", first.numa ? numa_lowest(first.numa) : NO_NUMA);
    if (!(*root = find_bridge(reader, &reader->roots, key, first)))
        return FAIL_MEMORY(reader->source->error);
    if ((*root)->numa != first.numa)
        return DOC_FAIL(reader->source, item, "an earlier device puts %s on another NUMA node", name);
    return BERTH_OK;
}

/* Adds the root port and the upstream port of the device's switch, if it names one. */
static berth_status add_switch(struct pci_reader *reader, const struct doc_node *item,
                               const struct bridge *root, struct pci_device *device)
{
    const char *name = NULL;
    TRY(doc_string(reader->source, item, "switch", &name));
    if (!name)
        return BERTH_OK;
    const struct bridge *bridge = find_bridge(reader, &reader->switches, name, *root);
    if (!bridge)
        return FAIL_MEMORY(reader->source->error);
    if (bridge->numa != root->numa || pci_bridge_number(bridge->root) != pci_bridge_number(root->root))
        return DOC_FAIL(reader->source, item, "an earlier device puts switch %s on another NUMA node or root",
                        name);
    /* Odd, and so unlike the number of any port that is named after a bus. */
    device->bridges[device->depth++] = 2 * bridge->number + 1;
    device->bridges[device->depth++] = 0;
    return BERTH_OK;
}

static berth_status read_id(const struct doc_source *source, const struct doc_node *item, const char *key,
                            uint32_t *id)
{
    const struct doc_node *field = doc_get(item, key);
    int digits = 4;
    if (field)
        TRY(yaml_pci_id(source, field, id, &digits));
    return digits == 4 ? BERTH_OK : DOC_FAIL(source, field, "%s needs all four hexadecimal digits", key);
}

static berth_status read_fields(const struct pci_reader *reader, const struct doc_node *item,
                                struct pci_device *device, struct pci_address *address)
{
    static const char *const keys[] = {"address",  "class",  "vendor", "device", "name",
                                       "numaNode", "switch", "root",   NULL};
    const struct doc_source *source = reader->source;
    TRY(yaml_check_keys(source, item, keys));
    if (!doc_get(item, "address"))
        return DOC_FAIL(source, item, "a PCI device needs an address, such as \"0000:3b:00.0\"");
    TRY(yaml_pci_address(source, doc_get(item, "address"), address));
    TRY(read_id(source, item, "class", &device->info.class_id));
    TRY(read_id(source, item, "vendor", &device->info.vendor_id));
    TRY(read_id(source, item, "device", &device->info.device_id));
    TRY(doc_string(source, item, "name", &device->info.name));
    numa_index node = reader->builder->machine->numa_count == 1 ? 0 : NO_NUMA;
    if (doc_get(item, "numaNode"))
        TRY(yaml_numa_node(source, doc_get(item, "numaNode"), reader->builder->machine, &node));
    device->numa = node == NO_NUMA ? 0 : numa_only(node);
    return BERTH_OK;
}

static berth_status read_device(struct pci_reader *reader, const struct doc_node *item)
{
    struct pci_device device = {0};
    struct pci_address address;
    TRY(read_fields(reader, item, &device, &address));
    struct pci_address bus = {address.domain, address.bus};
    const struct bridge *root;
    TRY(find_root(reader, item, (struct bridge){device.numa, bus}, &root));
    device.bridges[device.depth++] = root->number;
    TRY(add_switch(reader, item, root, &device));
    device.bridges[device.depth++] = pci_bridge_number(bus);
    return machine_builder_add_pci(reader->builder, &device, address, root->root);
}

berth_status yaml_read_pci(struct machine_builder *builder, const struct doc_source *source,
                           const struct doc_node *devices)
{
    CLEANUP(pci_reader_free) struct pci_reader reader = {.builder = builder, .source = source};
    for (size_t i = 0; i < devices->count; i++)
        TRY(read_device(&reader, &devices->items[i]));
    return BERTH_OK;
}
