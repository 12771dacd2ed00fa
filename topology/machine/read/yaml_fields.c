/* Single fields of machine YAML and of inventories. */
#include <string.h>

#include "base/id_list.h"
#include "topology/machine/read/yaml.h"

static berth_status refuse_key(const struct doc_source *source, const struct doc_node *field,
                               const char *const *known)
{
    const char *meant = near_miss(field->key, known);
    if (meant)
        return DOC_FAIL(source, field, "unknown key \"%s\"; did you mean \"%s\"?", field->key, meant);
    CLEANUP(text_free) struct text keys = {0};
    for (const char *const *key = known; *key; key++)
        text_printf(&keys, "%s%s", key == known ? "" : ", ", *key);
    return DOC_FAIL(source, field, "unknown key \"%s\"; the keys here are %s", field->key,
                    text_string(&keys));
}

berth_status yaml_check_keys(const struct doc_source *source, const struct doc_node *map,
                             const char *const *known)
{
    TRY(doc_expect(source, map, DOC_MAP));
    for (size_t i = 0; i < map->count; i++) {
        const char *const *key = known;
        while (*key && strcmp(*key, map->items[i].key) != 0)
            key++;
        if (!*key)
            return refuse_key(source, &map->items[i], known);
    }
    return BERTH_OK;
}

berth_status yaml_pci_id(const struct doc_source *source, const struct doc_node *node, uint32_t *id,
                         int *digits)
{
    *digits = node->text ? pci_id_parse(node->text, id) : 0;
    if (*digits != 2 && *digits != 4)
        return DOC_FAIL(source, node,
                        "a PCI id has four hexadecimal digits, as `lspci -n` shows it: \"10de\"");
    return BERTH_OK;
}

berth_status yaml_pci_address(const struct doc_source *source, const struct doc_node *node,
                              struct pci_address *address)
{
    if (!node->text || !pci_address_parse(node->text, address))
        return DOC_FAIL(source, node, "\"%s\" is no PCI address; write one as \"0000:3b:00.0\"",
                        node->text ? node->text : "");
    return BERTH_OK;
}

berth_status yaml_numa_node(const struct doc_source *source, const struct doc_node *node,
                            const berth_machine *machine, numa_index *index)
{
    /* Protobuf's JSON writes an int64 as a string, so the text counts, whatever its kind. */
    char *end = NULL;
    long id = node->text ? strtol(node->text, &end, 10) : 0;
    if (!end || end == node->text || *end)
        return DOC_FAIL(source, node, "a NUMA node is given by its id, a whole number");
    *index = machine_find_numa(machine, id);
    if (*index != NO_NUMA)
        return BERTH_OK;
    uint32_t ids[BERTH_MAX_NUMA_NODES];
    char list[BERTH_MAX_NUMA_NODES * sizeof "1023,"];
    id_list_format(machine_numa_ids(machine, numa_below(machine->numa_count), ids), list, sizeof list);
    return DOC_FAIL(source, node, "the machine has no NUMA node %s, only %s", node->text, list);
}
