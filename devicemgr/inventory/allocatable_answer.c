/* Reads a PodResources GetAllocatableResources answer, with protobuf's JSON names or the fields' own. */
#include "devicemgr/inventory/builder.h"
#include "topology/machine/read/yaml.h"

/* Which of a field's two names the map uses. */
static const char *spelling(const struct doc_node *map, const char *usual, const char *other)
{
    return doc_get(map, other) ? other : usual;
}

bool is_allocatable_answer(const struct doc_node *root)
{
    return !doc_get(root, "kind") && !doc_get(root, "resources") &&
           (!root->count || doc_get(root, "devices") || doc_get(root, "memory") ||
            doc_get(root, spelling(root, "cpuIds", "cpu_ids")));
}

static berth_status read_topology(const struct inventory_builder *builder, const struct doc_node *entry,
                                  numa_set *numa)
{
    const struct doc_source *source = &builder->source;
    const struct doc_node *topology = NULL, *nodes = NULL;
    TRY(doc_map(source, entry, "topology", &topology));
    TRY(doc_list(source, topology, "nodes", &nodes));
    for (size_t i = 0; nodes && i < nodes->count; i++) {
        TRY(yaml_check_keys(source, &nodes->items[i], WORDS("ID", "id", "iD")));
        /* Protobuf leaves out a zero, so NUMA node 0 is an empty message. */
        struct doc_node id = nodes->items[i];
        if (id.count)
            id = id.items[0];
        else
            id.text = "0";
        /* Plugins pass on the kernel's -1 for a device that is on no NUMA node. */
        if (id.text && strcmp(id.text, "-1") == 0)
            continue;
        numa_index index;
        TRY(yaml_numa_node(source, &id, builder->inventory->machine, &index));
        *numa |= numa_only(index);
    }
    return BERTH_OK;
}

static berth_status read_entry(struct inventory_builder *builder, const struct doc_node *entry)
{
    static const char *const keys[] = {"resourceName", "resource_name", "deviceIds",
                                       "device_ids",   "topology",      NULL};
    const struct doc_source *source = &builder->source;
    const char *name = NULL;
    const struct doc_node *ids = NULL;
    struct listed_resource *resource;
    numa_set numa = 0;
    TRY(doc_expect(source, entry, DOC_MAP));
    doc_warn_near_misses(source, entry, keys);
    TRY(doc_string(source, entry, spelling(entry, "resourceName", "resource_name"), &name));
    if (!name)
        return DOC_FAIL(source, entry, "resourceName is missing");
    TRY(inventory_builder_resource(builder, name, entry, &resource));
    TRY(read_topology(builder, entry, &numa));
    TRY(doc_list(source, entry, spelling(entry, "deviceIds", "device_ids"), &ids));
    for (size_t i = 0; ids && i < ids->count; i++) {
        const char *id = ids->items[i].text;
        /* The SR-IOV plugin and AMD's name their devices by PCI address. */
        const struct pci_device *pci = id ? machine_find_pci(builder->inventory->machine, id) : NULL;
        struct listed_device listed = {{id, numa, true, pci}, .place = &ids->items[i]};
        TRY(inventory_builder_add(builder, resource, listed));
    }
    return BERTH_OK;
}

berth_status read_allocatable_answer(struct inventory_builder *builder, const struct doc_node *root)
{
    const struct doc_node *entries = NULL;
    builder->merges_repeats = true;
    builder->inventory->healthy_only = true;
    doc_warn_near_misses(&builder->source, root, WORDS("devices"));
    TRY(doc_list(&builder->source, root, "devices", &entries));
    for (size_t i = 0; entries && i < entries->count; i++)
        TRY(read_entry(builder, &entries->items[i]));
    return BERTH_OK;
}
