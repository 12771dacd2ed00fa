/* Writes this machine, or a mounted root, as hwloc XML. */
#include <inttypes.h>
#include <string.h>

#include "topology/machine/change.h"
#include "topology/machine/read/xml_filter.h"

/* Outermost first, for sets of equal size. */
enum level {
    LEVEL_PACKAGE,
    LEVEL_NUMA_GROUP,
    LEVEL_L3,
    LEVEL_CORE,
    LEVEL_PU,
    LEVEL_COUNT,
};

#define NO_KEY UINT32_MAX

struct writer {
    const struct machine_builder *builder;
    struct text out;
    numa_set unwritten;
    uint32_t keys[BERTH_MAX_CPUS][LEVEL_COUNT]; /* CPUs with one key share an object of that level */
};

static void put_sets(struct writer *writer, const char *const *prefixes, const struct mask *cpus,
                     numa_set nodes)
{
    struct mask ids = {0};
    FOR_EACH_NUMA (node, nodes)
        bits_set(ids.words, writer->builder->machine->numa[node].id);
    for (; *prefixes; prefixes++) {
        text_printf(&writer->out, " %scpuset=\"", *prefixes);
        text_put_mask(&writer->out, cpus);
        text_printf(&writer->out, "\" %snodeset=\"", *prefixes);
        text_put_mask(&writer->out, &ids);
        text_puts(&writer->out, "\"");
    }
    text_puts(&writer->out, ">\n");
}

static const char *const object_sets[] = {"", "complete_", NULL};

static void write_numa_node(struct writer *writer, numa_index index, const struct mask *cpus)
{
    const berth_machine *machine = writer->builder->machine;
    const struct numa_node *node = &machine->numa[index];
    text_printf(&writer->out, "<object type=\"NUMANode\" os_index=\"%u\" local_memory=\"%" PRId64 "\"",
                node->id, node->memory);
    put_sets(writer, object_sets, cpus, numa_only(index));
    text_printf(&writer->out, "<page_type size=\"4096\" count=\"%" PRId64 "\"/>\n",
                (node->memory - numa_hugepage_bytes(machine, node)) / 4096);
    for (int i = 0; i < machine->page_size_count; i++)
        text_printf(&writer->out, "<page_type size=\"%" PRId64 "\" count=\"%" PRId64 "\"/>\n",
                    machine->page_sizes[i], node->pages[i]);
    text_puts(&writer->out, "</object>\n");
    writer->unwritten &= ~numa_only(index);
}

static void open_bridge(struct text *out, const struct pci_device *device, int depth)
{
    uint32_t number = device->bridges[depth], domain = number >> 16, bus = number >> 8 & 0xff;
    struct pci_address last;
    pci_address_parse(device->info.address, &last);
    /* The bus below a bridge is that of the next thing down. */
    uint32_t below = depth + 1 < device->depth ? device->bridges[depth + 1] >> 8 & 0xff : last.bus;
    text_printf(out,
                "<object type=\"Bridge\" bridge_type=\"%d-1\" depth=\"%d\" bridge_pci=\"%04x:[%02x-%02x]\"",
                depth > 0, depth, domain, depth ? below : bus, MAX(below, last.bus));
    if (depth)
        text_printf(out, " pci_busid=\"%04x:%02x:%02x.%x\" pci_type=\"%04x [0000:0000] [0000:0000] 00\"",
                    domain, bus, number >> 3 & 0x1f, number & 7, PCI_CLASS_BRIDGE);
    text_puts(out, ">\n");
}

static void close_objects(struct text *out, int count)
{
    for (; count > 0; count--)
        text_puts(out, "</object>\n");
}

/* Writes the devices of exactly these nodes. They are sorted by their bridges. */
static void write_pci(struct writer *writer, numa_set nodes)
{
    const berth_machine *machine = writer->builder->machine;
    const struct pci_device *last = NULL;
    for (size_t i = 0; i < machine->pci_count; i++) {
        const struct pci_device *device = &machine->pci[i];
        if (device->numa != nodes)
            continue;
        int depth = last ? pci_shared_bridges(last, device) : 0;
        close_objects(&writer->out, last ? last->depth - depth : 0);
        for (; depth < device->depth; depth++)
            open_bridge(&writer->out, device, depth);
        text_printf(&writer->out,
                    "<object type=\"PCIDev\" pci_busid=\"%s\" pci_type=\"%04x [%04x:%04x] [0000:0000] 00\"",
                    device->info.address, device->info.class_id, device->info.vendor_id,
                    device->info.device_id);
        xml_put(&writer->out, "name", *device->info.name ? device->info.name : NULL);
        text_puts(&writer->out, "/>\n");
        last = device;
    }
    close_objects(&writer->out, last ? last->depth : 0);
}

static numa_set nodes_near(const struct machine_builder *builder, const struct mask *cpus)
{
    numa_set nodes = 0;
    for (numa_index node = 0; node < builder->machine->numa_count; node++)
        for (size_t word = 0; word < CPU_WORDS; word++)
            if (builder->local_cpus[node][word] & cpus->words[word])
                nodes |= numa_only(node);
    return nodes;
}

/* The nodes that are not yet written and cover just these CPUs. */
static numa_set nodes_of(const struct writer *writer, const struct mask *cpus)
{
    numa_set nodes = 0;
    FOR_EACH_NUMA (node, writer->unwritten)
        if (memcmp(writer->builder->local_cpus[node], cpus->words, sizeof cpus->words) == 0)
            nodes |= numa_only(node);
    return nodes;
}

/* Of the levels still to come, the one whose object around the first of `cpus` is largest. */
static enum level widest_level(const struct writer *writer, const struct mask *cpus, unsigned levels,
                               struct mask *widest)
{
    const uint32_t *keys = writer->keys[mask_first(cpus)];
    enum level best = LEVEL_PU;
    *widest = (struct mask){0};
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        struct mask members = {0};
        if (!(levels >> level & 1) || keys[level] == NO_KEY)
            continue;
        FOR_EACH_BIT (cpu, cpus->words, CPU_WORDS)
            if (writer->keys[cpu][level] == keys[level])
                bits_set(members.words, cpu);
        if (mask_first_outside(&members, widest) != NO_BIT) {
            best = level;
            *widest = members;
        }
    }
    return best;
}

static void write_children(struct writer *writer, struct mask left, unsigned levels)
{
    static const char *const openings[] = {"Package\"", "Group\"", "L3Cache\" depth=\"3\" cache_type=\"0\"",
                                           "Core\"", "PU\""};
    while (mask_first(&left) != NO_BIT) {
        struct mask cpus;
        enum level level = widest_level(writer, &left, levels, &cpus);
        text_printf(&writer->out, "<object type=\"%s os_index=\"%u\"", openings[level],
                    writer->keys[mask_first(&cpus)][level]);
        put_sets(writer, object_sets, &cpus, nodes_near(writer->builder, &cpus));
        numa_set nodes = nodes_of(writer, &cpus);
        FOR_EACH_NUMA (node, nodes)
            write_numa_node(writer, node, &cpus);
        if (level != LEVEL_PU)
            write_children(writer, cpus, levels & ~(1U << level));
        FOR_EACH_NUMA (node, nodes)
            write_pci(writer, numa_only(node));
        close_objects(&writer->out, 1);
        bits_subtract(left.words, cpus.words, CPU_WORDS);
    }
}

static void write_distances(struct text *out, const berth_machine *machine)
{
    CLEANUP(text_free) struct text ids = {0}, values = {0};
    for (numa_index from = 0; from < machine->numa_count; from++) {
        text_printf(&ids, "%u ", machine->numa[from].id);
        for (numa_index to = 0; to < machine->numa_count; to++)
            text_printf(&values, "%u ", machine->numa[from].distances[to]);
    }
    text_printf(
        out,
        "<distances2 type=\"NUMANode\" nbobjs=\"%d\" kind=\"5\" name=\"NUMALatency\" indexing=\"os\">\n"
        "<indexes length=\"%zu\">%s</indexes>\n<u64values length=\"%zu\">%s</u64values>\n</distances2>\n",
        machine->numa_count, ids.length, text_string(&ids), values.length, text_string(&values));
    out->failed |= ids.failed || values.failed;
}

static void set_keys(struct writer *writer, const struct cpu *cpu)
{
    uint32_t *keys = writer->keys[cpu->id];
    keys[LEVEL_PACKAGE] = cpu->socket;
    keys[LEVEL_NUMA_GROUP] = NO_KEY;
    for (numa_index node = writer->builder->machine->numa_count - 1; node >= 0; node--)
        if (bits_has(writer->builder->local_cpus[node], cpu->id))
            keys[LEVEL_NUMA_GROUP] = (uint32_t)node;
    keys[LEVEL_L3] = cpu->cache == NO_L3 ? NO_KEY : cpu->cache;
    keys[LEVEL_CORE] = cpu->core;
    keys[LEVEL_PU] = cpu->id;
}

static void write_machine(struct writer *writer)
{
    const berth_machine *machine = writer->builder->machine;
    numa_set all = writer->unwritten = numa_below(machine->numa_count);
    struct mask cpus = {0};
    for (size_t i = 0; i < machine->cpu_count; i++) {
        bits_set(cpus.words, machine->cpus[i].id);
        set_keys(writer, &machine->cpus[i]);
    }
    text_puts(&writer->out, XML_OPENING_2 "<object type=\"Machine\" os_index=\"0\"");
    put_sets(writer, (const char *const[]){"", "complete_", "allowed_", NULL}, &cpus, all);
    write_children(writer, cpus, ~0U);
    const struct mask none = {0};
    FOR_EACH_NUMA (node, writer->unwritten) {
        text_puts(&writer->out, "<object type=\"Group\"");
        put_sets(writer, object_sets, &none, numa_only(node));
        write_numa_node(writer, node, &none);
        write_pci(writer, numa_only(node));
        close_objects(&writer->out, 1);
    }
    if (machine->numa_count > 1)
        write_pci(writer, all);
    close_objects(&writer->out, 1);
    if (machine->numa_count > 1)
        write_distances(&writer->out, machine);
    text_puts(&writer->out, "</topology>\n");
}

static int compare_bridges(const void *left, const void *right)
{
    const struct pci_device *a = left, *b = right;
    int shared = pci_shared_bridges(a, b);
    if (shared < MIN(a->depth, b->depth))
        return a->bridges[shared] < b->bridges[shared] ? -1 : 1;
    return a->depth != b->depth ? a->depth - b->depth : pci_address_order(a->info.address, b->info.address);
}

berth_status berth_machine_export(const char *root, char **xml, berth_error *error)
{
    CLEANUP(machine_builder_freep) struct machine_builder *builder = NULL;
    bool is_mounted = root && strcmp(root, "/") != 0;
    TRY(machine_builder_new(is_mounted ? root : "this machine", NULL, &builder, error));
    TRY(is_mounted ? machine_builder_read_tree(builder, root) : machine_builder_read_this_machine(builder));
    if (!builder->machine->cpu_count)
        return BUILDER_FAIL(builder, "the machine has no CPU");
    if (builder->machine->pci_count)
        qsort(builder->machine->pci, builder->machine->pci_count, sizeof *builder->machine->pci,
              compare_bridges);
    CLEANUP(freep) struct writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return FAIL_MEMORY(error);
    writer->builder = builder;
    write_machine(writer);
    berth_status status = text_take(&writer->out, xml, error);
    text_free(&writer->out);
    return status;
}
