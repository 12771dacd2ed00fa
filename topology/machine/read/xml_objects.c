/* Checks each <object> of hwloc XML against those around it, and writes it again. */
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "topology/machine/read/xml_filter.h"

#define HEX2 "[[:xdigit:]][[:xdigit:]]"
#define HEX4 HEX2 HEX2

enum {
    MOST_OBJECTS = 16 * BERTH_MAX_CPUS + 2 * BERTH_MAX_DEVICES,
    MOST_CHILDREN = 2 * BERTH_MAX_CPUS,
    INSTRUCTION_CACHE = 2,
};

static berth_status read_set(struct xml_filter *filter, const char **attributes, const char *name,
                             struct mask *set)
{
    const char *value = xml_attribute(attributes, name);
    if (!value)
        return XML_FAIL(filter, "the %s has no %s", xml_innermost(filter)->type, name);
    enum mask_result result = mask_parse(value, set);
    if (result == MASK_TOO_LARGE)
        return XML_FAIL(filter, "%s is past the limit of %d CPUs", name, BERTH_MAX_CPUS);
    if (result == MASK_MALFORMED)
        return XML_FAIL(filter, "%s is \"%.40s\", which is no mask such as 0x0000ffff", name, value);
    return BERTH_OK;
}

static void put_set(struct xml_filter *filter, const char *name, const struct mask *set)
{
    text_printf(&filter->out, " %s=\"", name);
    text_put_mask(&filter->out, set);
    text_puts(&filter->out, "\"");
}

/* Leaves `set` as it is when the attribute is absent, or is hwloc's word for everything. */
static berth_status copy_optional_set(struct xml_filter *filter, const char **attributes, const char *name,
                                      struct mask *set)
{
    const char *value = xml_attribute(attributes, name);
    if (value && !starts_with(value, "0xf...f"))
        TRY(read_set(filter, attributes, name, set));
    put_set(filter, name, set);
    return BERTH_OK;
}

static berth_status copy_complete_set(struct xml_filter *filter, const char **attributes, const char *name,
                                      const struct mask *set, struct mask *complete)
{
    *complete = *set;
    TRY(copy_optional_set(filter, attributes, name, complete));
    size_t lacking = mask_first_outside(set, complete);
    return lacking == NO_BIT ? BERTH_OK
                             : XML_FAIL(filter, "%s lacks %zu, which the object has", name, lacking);
}

static bool is_machine(struct xml_filter *filter)
{
    return xml_innermost(filter) == &filter->frames[XML_MACHINE_DEPTH];
}

/* In version 2, NUMA nodes hang beside the tree of CPUs; in version 1 they are part of it. */
static bool holds_cpus(const struct xml_filter *filter, const struct xml_frame *frame)
{
    return frame->role == XML_COMPUTE || (frame->role == XML_NUMA && filter->version_1);
}

static berth_status take_cpus_from_parent(struct xml_filter *filter, const struct mask *complete)
{
    struct xml_frame *frame = xml_innermost(filter), *parent = frame - 1;
    size_t stray = mask_first_outside(&frame->cpus, &parent->unseen_cpus);
    if (stray != NO_BIT)
        return XML_FAIL(filter, "the %s has CPU %zu, which %s", frame->type, stray,
                        bits_has(parent->cpus.words, stray) ? "an earlier object has too"
                                                            : "its parent lacks");
    if (mask_first(complete) < parent->last_child_start)
        return XML_FAIL(filter, "the %s is out of order: objects ascend by their lowest CPU", frame->type);
    parent->last_child_start = mask_first(complete);
    bits_subtract(parent->unseen_cpus.words, frame->cpus.words, CPU_WORDS);
    return BERTH_OK;
}

static berth_status copy_cpusets(struct xml_filter *filter, const char **attributes)
{
    struct xml_frame *frame = xml_innermost(filter);
    struct mask complete;
    TRY(read_set(filter, attributes, "cpuset", &frame->cpus));
    put_set(filter, "cpuset", &frame->cpus);
    TRY(copy_complete_set(filter, attributes, "complete_cpuset", &frame->cpus, &complete));
    if (!holds_cpus(filter, frame))
        return BERTH_OK;
    frame->unseen_cpus = frame->cpus;
    if (!is_machine(filter))
        return take_cpus_from_parent(filter, &complete);
    if (mask_first(&frame->cpus) == NO_BIT)
        return XML_FAIL(filter, "the machine has no CPU");
    return copy_optional_set(filter, attributes, "allowed_cpuset", &complete);
}

static berth_status copy_nodesets(struct xml_filter *filter, const char **attributes)
{
    struct mask nodes = {0}, complete;
    /* Version 1 has no nodesets on a machine without NUMA nodes. hwloc fills in empty ones. */
    if (!filter->version_1 || xml_attribute(attributes, "nodeset"))
        TRY(read_set(filter, attributes, "nodeset", &nodes));
    put_set(filter, "nodeset", &nodes);
    TRY(copy_complete_set(filter, attributes, "complete_nodeset", &nodes, &complete));
    return is_machine(filter) && xml_attribute(attributes, "allowed_nodeset")
               ? copy_optional_set(filter, attributes, "allowed_nodeset", &complete)
               : BERTH_OK;
}

static berth_status copy_optional_number(struct xml_filter *filter, const char **attributes, const char *name,
                                         uint64_t highest)
{
    uint64_t number;
    return xml_attribute(attributes, name) ? xml_copy_number(filter, attributes, name, highest, &number)
                                           : BERTH_OK;
}

static berth_status copy_machine(struct xml_filter *filter, const char **attributes)
{
    return filter->version_1 ? copy_optional_number(filter, attributes, "local_memory", MAX_NUMA_MEMORY)
                             : BERTH_OK;
}

static berth_status copy_index(struct xml_filter *filter, const char **attributes)
{
    return copy_optional_number(filter, attributes, "os_index", UINT32_MAX);
}

/* The os_index of a PU or a NUMA node is the one member of its own set. */
static berth_status copy_own_id(struct xml_filter *filter, const char **attributes, const char *set_name,
                                uint64_t highest, uint64_t *id)
{
    struct mask set;
    TRY(xml_copy_number(filter, attributes, "os_index", highest, id));
    TRY(read_set(filter, attributes, set_name, &set));
    if (mask_first(&set) != *id || bits_count(set.words, CPU_WORDS) != 1)
        return XML_FAIL(filter, "the %s of %s %" PRIu64 " must hold that id alone", set_name,
                        xml_innermost(filter)->type, *id);
    return BERTH_OK;
}

static berth_status copy_pu(struct xml_filter *filter, const char **attributes)
{
    uint64_t id;
    xml_innermost(filter)->unseen_cpus = (struct mask){0};
    return copy_own_id(filter, attributes, "cpuset", BERTH_MAX_CPUS - 1, &id);
}

static berth_status copy_numa_node(struct xml_filter *filter, const char **attributes)
{
    uint64_t id;
    TRY(copy_own_id(filter, attributes, "nodeset", MAX_NUMA_ID, &id));
    if (bits_has(filter->numa_ids.words, id))
        return XML_FAIL(filter, "NUMA node %" PRIu64 " is there twice", id);
    bits_set(filter->numa_ids.words, id);
    if (bits_count(filter->numa_ids.words, CPU_WORDS) > BERTH_MAX_NUMA_NODES)
        return XML_FAIL(filter, "more NUMA nodes than the limit of %d", BERTH_MAX_NUMA_NODES);
    return copy_optional_number(filter, attributes, "local_memory", MAX_NUMA_MEMORY);
}

static berth_status copy_cache(struct xml_filter *filter, const char **attributes)
{
    const char *type = xml_innermost(filter)->type;
    uint64_t level, kind = 0;
    TRY(xml_copy_number(filter, attributes, "depth", 5, &level));
    if (xml_attribute(attributes, "cache_type"))
        TRY(xml_copy_number(filter, attributes, "cache_type", INSTRUCTION_CACHE, &kind));
    bool named_well = type[0] == 'L'
                          ? type[1] == (char)('0' + level) && (type[2] == 'i') == (kind == INSTRUCTION_CACHE)
                          : filter->version_1;
    if (!level || !named_well || (kind == INSTRUCTION_CACHE && level > 3))
        return XML_FAIL(filter, "depth and cache_type do not suit the type %s", type);
    return copy_index(filter, attributes);
}

static berth_status copy_matching(struct xml_filter *filter, const char **attributes, const char *name,
                                  const char *pattern)
{
    const char *value = xml_attribute(attributes, name);
    if (!value || strlen(value) > 64 || fnmatch(pattern, value, 0) != 0)
        return XML_FAIL(filter, "the %s's %s is %s", xml_innermost(filter)->type, name,
                        value ? "malformed" : "missing");
    xml_put(&filter->out, name, value);
    return BERTH_OK;
}

static berth_status copy_pci_function(struct xml_filter *filter, const char **attributes)
{
    const char *text = xml_attribute(attributes, "pci_busid");
    struct pci_address address;
    char formatted[PCI_ADDRESS_SIZE];
    if (!text || !pci_address_parse(text, &address))
        return XML_FAIL(filter, "pci_busid must be an address such as 0000:3b:00.0");
    xml_put(&filter->out, "pci_busid", pci_address_format(address, formatted));
    return copy_matching(filter, attributes, "pci_type",
                         HEX4 " \\[" HEX4 ":" HEX4 "] \\[" HEX4 ":" HEX4 "] " HEX2 "*");
}

static berth_status copy_pci_device(struct xml_filter *filter, const char **attributes)
{
    if (++filter->pci_count > BERTH_MAX_DEVICES)
        return XML_FAIL(filter, "more PCI devices than the limit of %d", BERTH_MAX_DEVICES);
    xml_put(&filter->out, "name", xml_attribute(attributes, "name"));
    return copy_pci_function(filter, attributes);
}

static berth_status copy_bridge(struct xml_filter *filter, const char **attributes)
{
    TRY(copy_matching(filter, attributes, "bridge_type", "[01]-1"));
    TRY(copy_matching(filter, attributes, "bridge_pci", HEX4 "*:\\[" HEX2 "-" HEX2 "]"));
    return *xml_attribute(attributes, "bridge_type") == '0' ? BERTH_OK
                                                            : copy_pci_function(filter, attributes);
}

static const struct object_type {
    const char *name;
    enum xml_role role;
    berth_status (*copy_attributes)(struct xml_filter *filter, const char **attributes);
    bool nests; /* may be inside another of its type */
} object_types[] = {
    {"Machine", XML_COMPUTE, copy_machine},
    {"Package", XML_COMPUTE, copy_index},
    {"Socket", XML_COMPUTE, copy_index},
    {"Die", XML_COMPUTE, copy_index},
    {"Group", XML_COMPUTE, NULL, true},
    {"Core", XML_COMPUTE, copy_index},
    {"PU", XML_COMPUTE, copy_pu},
    {"Cache", XML_COMPUTE, copy_cache, true},
    {"L1Cache", XML_COMPUTE, copy_cache},
    {"L2Cache", XML_COMPUTE, copy_cache},
    {"L3Cache", XML_COMPUTE, copy_cache},
    {"L4Cache", XML_COMPUTE, copy_cache},
    {"L5Cache", XML_COMPUTE, copy_cache},
    {"L1iCache", XML_COMPUTE, copy_cache},
    {"L2iCache", XML_COMPUTE, copy_cache},
    {"L3iCache", XML_COMPUTE, copy_cache},
    {"NUMANode", XML_NUMA, copy_numa_node},
    {"MemCache", XML_MEMORY_CACHE, NULL, true},
    {"Bridge", XML_BRIDGE, copy_bridge, true},
    {"PCIDev", XML_PCI_DEVICE, copy_pci_device, true},
    {"OSDev", XML_IGNORED},
    {"Misc", XML_IGNORED},
};

static bool is_io(const struct xml_frame *frame)
{
    return frame->role == XML_BRIDGE || frame->role == XML_PCI_DEVICE;
}

static bool fits_in_parent(struct xml_filter *filter)
{
    const struct xml_frame *frame = xml_innermost(filter), *parent = frame - 1;
    if (parent->role == XML_TOPOLOGY)
        return strcmp(frame->type, "Machine") == 0 && !parent->child_count;
    if (is_io(parent))
        return is_io(frame);
    if (parent->role == XML_MEMORY_CACHE)
        return !holds_cpus(filter, frame) && !is_io(frame);
    return holds_cpus(filter, parent) && !(strcmp(parent->type, "PU") == 0 && holds_cpus(filter, frame));
}

static berth_status check_place(struct xml_filter *filter, const struct object_type *type)
{
    struct xml_frame *frame = xml_innermost(filter), *parent = frame - 1;
    bool fits = fits_in_parent(filter);
    for (const struct xml_frame *above = filter->frames; above < frame; above++)
        fits &= type->nests || above->type != type->name;
    if (!fits)
        return XML_FAIL(filter, "a %s object cannot be here", type->name);
    if (++filter->object_count > MOST_OBJECTS || ++parent->child_count > MOST_CHILDREN)
        return XML_FAIL(filter, "more objects than the limit of %d, or of %d in one parent", MOST_OBJECTS,
                        MOST_CHILDREN);
    return BERTH_OK;
}

berth_status xml_open_object(struct xml_filter *filter, const char **attributes)
{
    const char *name = xml_attribute(attributes, "type");
    const struct object_type *type = object_types, *end = object_types + COUNT_OF(object_types);
    while (name && type < end && strcmp(name, type->name) != 0)
        type++;
    if (!name || type == end)
        return XML_FAIL(filter, "hwloc has no object of the type \"%.40s\"", name ? name : "");
    if (type->role == XML_IGNORED)
        return BERTH_OK;
    struct xml_frame *frame = xml_innermost(filter);
    frame->role = type->role;
    frame->type = type->name;
    TRY(check_place(filter, type));
    if (type->role == XML_MEMORY_CACHE)
        return BERTH_OK;
    text_printf(&filter->out, "<object type=\"%s\"", type->name);
    if (!is_io(frame)) {
        TRY(copy_cpusets(filter, attributes));
        TRY(copy_nodesets(filter, attributes));
    }
    if (type->copy_attributes)
        TRY(type->copy_attributes(filter, attributes));
    text_puts(&filter->out, ">\n");
    return BERTH_OK;
}

berth_status xml_close_object(struct xml_filter *filter)
{
    const struct xml_frame *frame = xml_innermost(filter);
    size_t unseen = mask_first(&frame->unseen_cpus);
    if (unseen != NO_BIT)
        return XML_FAIL(filter, "the cpuset of the %s has CPU %zu, but no PU in it does", frame->type,
                        unseen);
    if (is_machine(filter) && !filter->version_1 && mask_first(&filter->numa_ids) == NO_BIT)
        return XML_FAIL(filter, "the machine has no NUMA node");
    if (frame->role != XML_MEMORY_CACHE)
        text_puts(&filter->out, "</object>\n");
    return BERTH_OK;
}
