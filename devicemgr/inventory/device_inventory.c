/* Reads `kind: DeviceInventory`. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "devicemgr/inventory/builder.h"
#include "topology/machine/read/yaml.h"

/* The values of a field that holds a list, or one value in place of a list. */
struct values {
    const struct doc_node *items;
    size_t count;
};

static struct values values_of(const struct doc_node *field)
{
    if (field && field->kind == DOC_LIST)
        return (struct values){field->items, field->count};
    return (struct values){field, field ? 1 : 0};
}

static berth_status read_numa_nodes(const struct inventory_builder *builder, const struct doc_node *field,
                                    numa_set *nodes)
{
    struct values ids = values_of(field);
    for (size_t i = 0; i < ids.count; i++) {
        numa_index index;
        TRY(yaml_numa_node(&builder->source, &ids.items[i], builder->inventory->machine, &index));
        *nodes |= numa_only(index);
    }
    return BERTH_OK;
}

static const char *advice_on_pci(const berth_machine *machine)
{
    return machine->pci_count ? "" : "; it lists no PCI devices at all (was it exported with --no-io?)";
}

/* Explicit numaNodes override the PCI device's, as the kubelet trusts what a plugin reports. */
static berth_status read_pci_address(const struct inventory_builder *builder, const struct doc_node *field,
                                     bool has_numa_nodes, struct device *device)
{
    const berth_machine *machine = builder->inventory->machine;
    struct pci_address address;
    TRY(yaml_pci_address(&builder->source, field, &address));
    device->pci = machine_find_pci(machine, field->text);
    if (!device->pci)
        return DOC_FAIL(&builder->source, field, "the machine has no PCI device %s%s", field->text,
                        advice_on_pci(machine));
    if (!device->id)
        device->id = device->pci->info.address;
    if (!has_numa_nodes)
        device->numa = device->pci->numa;
    else if (device->numa && device->pci->numa && !(device->numa & device->pci->numa))
        doc_warn(&builder->source, field, "the machine has %s on NUMA node %u, which numaNodes overrides",
                 field->text, device->pci->info.numa_nodes.ids[0]);
    return BERTH_OK;
}

/* Users may add keys such as `model`. One such as `numa` is probably a misspelling, and gets a warning. */
static void warn_of_misnamed_keys(const struct doc_source *source, const struct doc_node *device,
                                  const char *const *known)
{
    static const char *const meanings[][2] = {{"numa", "numaNodes"},     {"node", "numaNodes"},
                                              {"topology", "numaNodes"}, {"pci", "pciAddress"},
                                              {"address", "pciAddress"}, {"health", "healthy"}};
    doc_warn_near_misses(source, device, known);
    for (size_t i = 0; i < device->count; i++) {
        const char *key = device->items[i].key, *meant = NULL;
        for (size_t at = 0; !meant && at < COUNT_OF(meanings); at++)
            meant = strcasestr(key, meanings[at][0]) ? meanings[at][1] : NULL;
        if (meant && !doc_get(device, meant) && strcmp(key, meant) != 0 && !near_miss(key, known))
            doc_warn(source, &device->items[i], "unknown key \"%.100s\" is ignored; did you mean \"%s\"?",
                     key, meant);
    }
}

static berth_status read_device_fields(const struct inventory_builder *builder, const struct doc_node *item,
                                       struct listed_device *listed)
{
    static const char *const keys[] = {"id", "numaNodes", "pciAddress", "healthy", "envValue", NULL};
    const struct doc_source *source = &builder->source;
    TRY(doc_expect(source, item, DOC_MAP));
    warn_of_misnamed_keys(source, item, keys);
    TRY(doc_string(source, item, "id", &listed->device.id));
    TRY(doc_string(source, item, "envValue", &listed->env_value));
    TRY(doc_bool(source, item, "healthy", &listed->device.healthy));
    const struct doc_node *nodes = doc_get(item, "numaNodes"), *address = doc_get(item, "pciAddress");
    TRY(read_numa_nodes(builder, nodes, &listed->device.numa));
    return address ? read_pci_address(builder, address, nodes != NULL, &listed->device) : BERTH_OK;
}

static berth_status read_devices(struct inventory_builder *builder, struct listed_resource *resource,
                                 const struct doc_node *list)
{
    TRY(doc_expect(&builder->source, list, DOC_LIST));
    for (size_t i = 0; i < list->count; i++) {
        const struct doc_node *item = &list->items[i];
        struct listed_device listed = {.device = {.id = item->text, .healthy = true}, .place = item};
        if (!item->text)
            TRY(read_device_fields(builder, item, &listed));
        TRY(inventory_builder_add(builder, resource, listed));
    }
    return BERTH_OK;
}

enum {
    SELECT_CLASS,
    SELECT_VENDOR,
    SELECT_DEVICE,
    SELECTOR_KEYS,
    ID_WORDS = 0x10000 / 64,
};

static const char *const selector_keys[] = {"class", "vendor", "device", NULL};

/* Marks the ids that one key of a selector takes. A class of two digits stands for all its subclasses. */
static berth_status read_accepted_ids(const struct doc_source *source, const struct doc_node *selector,
                                      int key, uint64_t accepted[ID_WORDS])
{
    const struct doc_node *field = doc_get(selector, selector_keys[key]);
    struct values ids = values_of(field);
    memset(accepted, field ? 0 : 0xff, ID_WORDS * sizeof *accepted);
    for (size_t i = 0; i < ids.count; i++) {
        uint32_t id;
        int digits;
        TRY(yaml_pci_id(source, &ids.items[i], &id, &digits));
        if (digits == 4)
            bits_set(accepted, id);
        else if (key == SELECT_CLASS)
            memset(accepted + (id << 8) / 64, 0xff, 0x100 / 8);
        else
            return DOC_FAIL(source, &ids.items[i], "a %s id has four hexadecimal digits", selector_keys[key]);
    }
    return BERTH_OK;
}

static berth_status select_devices(struct inventory_builder *builder, struct listed_resource *resource,
                                   const struct doc_node *selector)
{
    const struct doc_source *source = &builder->source;
    const berth_machine *machine = builder->inventory->machine;
    TRY(yaml_check_keys(source, selector, selector_keys));
    if (!doc_get(selector, "class") && !doc_get(selector, "vendor") && !doc_get(selector, "device"))
        return DOC_FAIL(source, selector, "pci needs a class, a vendor or a device to select by");
    uint64_t accepted[SELECTOR_KEYS][ID_WORDS];
    for (int key = 0; key < SELECTOR_KEYS; key++)
        TRY(read_accepted_ids(source, selector, key, accepted[key]));
    for (size_t i = 0; i < machine->pci_count; i++) {
        const struct pci_device *pci = &machine->pci[i];
        struct listed_device listed = {{pci->info.address, pci->numa, true, pci}, .place = selector};
        if (bits_has(accepted[SELECT_CLASS], pci->info.class_id) &&
            bits_has(accepted[SELECT_VENDOR], pci->info.vendor_id) &&
            bits_has(accepted[SELECT_DEVICE], pci->info.device_id))
            TRY(inventory_builder_add(builder, resource, listed));
    }
    const char *name = resource->resource.name;
    if (!resource->device_count)
        doc_warn(source, selector, "no PCI device of the machine matches %s%s", name, advice_on_pci(machine));
    if (machine->pci_count)
        return BERTH_OK;
    berth_unknown unknown = {
        0, BERTH_UNKNOWN_AMOUNT, name,
        arena_printf(&builder->scratch,
                     "%s selects %s among PCI devices, which the machine does not list; none counts",
                     source->file, name),
        "export the machine with `lstopo --disallowed --whole-io node.xml`, or list the devices in the "
        "inventory"};
    return unknowns_add(&builder->inventory->unknowns, &builder->inventory->arena, &unknown)
               ? BERTH_OK
               : FAIL_MEMORY(source->error);
}

/* One count for each NUMA node with CPUs, or a list of them. The ids are "gpu-0" and so on, of one length. */
static berth_status count_out_devices(struct inventory_builder *builder, struct listed_resource *resource,
                                      const struct doc_node *field)
{
    const berth_machine *machine = builder->inventory->machine;
    int64_t counts[BERTH_MAX_NUMA_NODES] = {0}, total = 0, number = 0;
    size_t with_cpus = 0;
    for (numa_index node = 0; node < machine->numa_count; node++) {
        if (!machine->info.numa_nodes[node]->cpus.count)
            continue;
        if (field->kind != DOC_LIST || with_cpus < field->count)
            TRY(doc_as_integer(&builder->source, field->kind == DOC_LIST ? &field->items[with_cpus] : field,
                               0, BERTH_MAX_DEVICES, &counts[node]));
        total += counts[node];
        with_cpus++;
    }
    if (field->kind == DOC_LIST && field->count != with_cpus)
        return DOC_FAIL(&builder->source, field, "perNumaNode lists %zu counts, but %zu NUMA nodes have CPUs",
                        field->count, with_cpus);
    const char *name = strrchr(resource->resource.name, '/');
    int digits = snprintf(NULL, 0, "%" PRId64, MAX(total - 1, 0));
    for (numa_index node = 0; node < machine->numa_count; node++) {
        for (int64_t i = 0; i < counts[node]; i++) {
            const char *id = arena_printf(&builder->scratch, "%s-%0*" PRId64, name ? name + 1 : "device",
                                          digits, number++);
            if (!id)
                return FAIL_MEMORY(builder->source.error);
            TRY(inventory_builder_add(builder, resource,
                                      (struct listed_device){{id, numa_only(node), true}, .place = field}));
        }
    }
    return BERTH_OK;
}

static berth_status check_variable(const struct doc_source *source, const struct doc_node *place,
                                   const char *name)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    if (!name || !*name || name[strspn(name, letters)])
        return DOC_FAIL(source, place, "the name of an environment variable has letters, digits and _");
    return BERTH_OK;
}

static berth_status read_ids_env(struct inventory_builder *builder, const struct doc_node *field,
                                 struct inventory_resource *resource)
{
    struct arena *arena = &builder->inventory->arena;
    struct values names = values_of(field);
    for (size_t i = 0; i < names.count; i++) {
        TRY(check_variable(&builder->source, &names.items[i], names.items[i].text));
        const char **name = ARENA_PUSH(arena, resource->ids_env, resource->ids_env_count);
        if (!name || !(*name = arena_strdup(arena, names.items[i].text)))
            return FAIL_MEMORY(builder->source.error);
    }
    return BERTH_OK;
}

static berth_status read_fixed_env(struct inventory_builder *builder, const struct doc_node *map,
                                   struct inventory_resource *resource)
{
    struct arena *arena = &builder->inventory->arena;
    for (size_t i = 0; map && i < map->count; i++) {
        const struct doc_node *field = &map->items[i];
        TRY(check_variable(&builder->source, field, field->key));
        if (!field->text)
            return DOC_FAIL(&builder->source, field, "%s needs a value", field->key);
        const char **pair = ARENA_PUSH(arena, resource->fixed_env, resource->fixed_env_count);
        if (!pair || !(*pair = arena_printf(arena, "%s=%s", field->key, field->text)))
            return FAIL_MEMORY(builder->source.error);
    }
    return BERTH_OK;
}

static berth_status read_resource(struct inventory_builder *builder, const struct doc_node *field)
{
    static const char *const keys[] = {"devices", "pci", "perNumaNode", "idsEnv", "env", NULL};
    const struct doc_source *source = &builder->source;
    struct listed_resource *resource;
    TRY(inventory_builder_resource(builder, field->key, field, &resource));
    if (field->kind != DOC_MAP)
        return field->kind == DOC_NULL ? BERTH_OK : read_devices(builder, resource, field);
    doc_warn_near_misses(source, field, keys);
    const struct doc_node *devices = doc_get(field, "devices"), *selector = doc_get(field, "pci"),
                          *counts = doc_get(field, "perNumaNode"), *env = NULL;
    if (!!devices + !!selector + !!counts != 1)
        return DOC_FAIL(source, field,
                        "%s must be a list of devices, or have one of `devices`, `pci` and `perNumaNode`",
                        field->key);
    TRY(doc_map(source, field, "env", &env));
    TRY(read_ids_env(builder, doc_get(field, "idsEnv"), &resource->resource));
    TRY(read_fixed_env(builder, env, &resource->resource));
    if (counts)
        return count_out_devices(builder, resource, counts);
    return devices ? read_devices(builder, resource, devices) : select_devices(builder, resource, selector);
}

berth_status read_device_inventory(struct inventory_builder *builder, const struct doc_node *root)
{
    const struct doc_source *source = &builder->source;
    const char *kind = "DeviceInventory";
    const struct doc_node *resources = NULL;
    TRY(doc_string(source, root, "kind", &kind));
    if (strcmp(kind, "DeviceInventory") != 0)
        return DOC_FAIL(source, doc_get(root, "kind"),
                        "the kind is %s, but an inventory has `kind: DeviceInventory`", kind);
    TRY(doc_map(source, root, "resources", &resources));
    /* If `resources` is absent, any other key is probably that one, misspelt or wrongly indented. */
    if (!resources)
        return yaml_check_keys(source, root, WORDS("kind", "resources", "apiVersion", "metadata"));
    for (size_t i = 0; i < root->count; i++)
        if (strchr(root->items[i].key, '/'))
            return DOC_FAIL(source, &root->items[i], "%s belongs under `resources`; indent it",
                            root->items[i].key);
    for (size_t i = 0; i < resources->count; i++)
        TRY(read_resource(builder, &resources->items[i]));
    return BERTH_OK;
}
