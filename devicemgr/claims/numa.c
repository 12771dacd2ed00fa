/* Where a claimed device is, from the attributes that the policy's claimTopologyAttributes names. */
#include "devicemgr/claims/catalog.h"

/* Strings that come from a slice end in NUL. */
typedef numa_set locator(const berth_machine *machine, const struct cel_value *value);

static numa_set by_numa_id(const berth_machine *machine, const struct cel_value *value)
{
    uint64_t id;
    if (value->kind == CEL_INT)
        id = value->natural;
    else if (value->kind != CEL_STRING || !string_to_natural(value->string, &id))
        return 0;
    numa_index numa = id <= UINT32_MAX ? machine_find_numa(machine, (int64_t)id) : NO_NUMA;
    return numa == NO_NUMA ? 0 : numa_only(numa);
}

static numa_set by_pci_address(const berth_machine *machine, const struct cel_value *value)
{
    const struct pci_device *pci =
        value->kind == CEL_STRING ? machine_find_pci(machine, value->string.bytes) : NULL;
    return pci ? pci->numa : 0;
}

static numa_set by_pcie_root(const berth_machine *machine, const struct cel_value *value)
{
    return value->kind == CEL_STRING ? machine_pci_root_numa(machine, value->string.bytes) : 0;
}

/* Drivers write -1 or nothing where they do not know. */
static bool says_unknown(const struct cel_value *value)
{
    if (value->kind == CEL_STRING)
        return !value->string.length || *value->string.bytes == '-';
    return value->kind != CEL_INT || value->integer < 0;
}

numa_set locate_device(const struct catalog_site *site, const struct dra_device *device, bool *is_misplaced)
{
    bool names_a_place = false;
    const struct {
        const char *const *names;
        locator *locate;
    } ways[] = {
        {site->config->claim_attributes.numa_node, by_numa_id},
        {site->config->claim_attributes.pci_address, by_pci_address},
        {site->config->claim_attributes.pcie_root, by_pcie_root},
    };
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        for (const char *const *name = ways[i].names; *name; name++) {
            const struct cel_value *attribute = dra_attribute(device, *name, NULL), *values = NULL;
            numa_set numa = 0;
            for (size_t left = attribute ? dra_attribute_values(attribute, &values) : 0; left;
                 left--, values++) {
                numa |= ways[i].locate(site->machine, values);
                names_a_place |= !says_unknown(values);
            }
            if (numa)
                return numa;
        }
    }
    *is_misplaced = names_a_place;
    return 0;
}
