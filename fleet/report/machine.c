/* A report's machine: all that the kubelet's managers know of it, and so no PCI tree. */
#include <inttypes.h>
#include <stdio.h>

#include "base/id_list.h"
#include "base/json_writer.h"
#include "fleet/report/report.h"
#include "topology/machine/change.h"
#include "topology/machine/machine_builder.h"

enum grouping {
    BY_CORE,
    BY_SOCKET,
    BY_CACHE,
};

static uint32_t group_of(const struct cpu *cpu, enum grouping grouping)
{
    if (grouping == BY_CACHE)
        return cpu->cache == cpu->socket ? NO_L3 : cpu->cache;
    return grouping == BY_CORE ? cpu->core : cpu->socket;
}

/* Cores are a list, since the lowest CPU names each. Sockets and caches go by their ids. */
static void put_groups(struct text *json, const char *key, const berth_machine *machine,
                       enum grouping grouping)
{
    uint64_t done[CPU_WORDS] = {0};
    CLEANUP(freep) uint32_t *ids = calloc(machine->cpu_count, sizeof *ids);
    json->failed |= !ids;
    json_open(json, key, grouping == BY_CORE ? '[' : '{');
    for (size_t first = 0; ids && first < machine->cpu_count; first++) {
        uint32_t group = group_of(&machine->cpus[first], grouping);
        if (bits_has(done, first) || (grouping == BY_CACHE && group == NO_L3))
            continue;
        size_t count = 0;
        for (size_t cpu = first; cpu < machine->cpu_count; cpu++) {
            if (group_of(&machine->cpus[cpu], grouping) == group) {
                bits_set(done, cpu);
                ids[count++] = machine->cpus[cpu].id;
            }
        }
        char name[16];
        snprintf(name, sizeof name, "%" PRIu32, group);
        json_put_id_ranges(json, grouping == BY_CORE ? NULL : name, (berth_id_list){ids, count});
    }
    json_close(json, grouping == BY_CORE ? ']' : '}');
}

static void put_numa_node(struct text *json, const berth_node *node, numa_index index, bool with_memory)
{
    const berth_machine *machine = node->machine;
    const struct numa_node *numa = &machine->numa[index];
    uint32_t peers[BERTH_MAX_NUMA_NODES];
    json_open(json, NULL, '{');
    json_put_integer(json, "id", numa->id);
    json_put_id_ranges(json, "cpus", machine->info.numa_nodes[index]->cpus);
    if (!machine->info.numa_nodes[index]->cpus.count)
        json_put_id_ranges(json, "socketPeers", machine_numa_ids(machine, numa->socket_peers, peers));
    if (with_memory)
        json_put_string(json, "memory", BYTES_TEXT(numa->memory));
    for (int type = 1; type < node->memory.type_count; type++)
        json_put_string(json, node->memory.types[type].name,
                        BYTES_TEXT(node->memory.types[type].per_numa[index]));
    json_put_ids(json, "distances", (berth_id_list){numa->distances, (size_t)machine->numa_count});
    json_close(json, '}');
}

void report_put_machine(struct text *json, const berth_node *node, bool with_memory)
{
    json_open(json, "machine", '{');
    put_groups(json, "cores", node->machine, BY_CORE);
    put_groups(json, "sockets", node->machine, BY_SOCKET);
    put_groups(json, "caches", node->machine, BY_CACHE);
    json_open(json, "numaNodes", '[');
    for (numa_index index = 0; index < node->machine->numa_count; index++)
        put_numa_node(json, node, index, with_memory);
    json_close(json, ']');
    json_close(json, '}');
}

struct machine_reader {
    const struct doc_source *source;
    struct machine_builder *builder;
    struct arena arena;
    struct cpu *cpus; /* by id; `allowed` marks those that a core has */
    size_t id_count;
};

static void machine_reader_free(struct machine_reader *reader)
{
    machine_builder_freep(&reader->builder);
    arena_free(&reader->arena);
}

static berth_status read_group(struct machine_reader *reader, const struct doc_node *group,
                               enum grouping grouping)
{
    const struct doc_source *source = reader->source;
    berth_id_list ids;
    char *end = NULL;
    unsigned long name = grouping == BY_CORE ? 0 : strtoul(group->key, &end, 10);
    if (!group->text || (end && (*end || name > UINT32_MAX)))
        return DOC_FAIL(source, group, "expected a list of CPUs, such as \"0-3\", under a number");
    struct arena mark = reader->arena;
    TRY(doc_wrap(source, group, id_list_parse(group->text, &reader->arena, &ids, source->error)));
    for (size_t i = 0; i < ids.count; i++) {
        uint32_t id = ids.ids[i];
        bool known = id < reader->id_count && reader->cpus[id].allowed;
        if (id >= BERTH_MAX_CPUS || known == (grouping == BY_CORE))
            return DOC_FAIL(source, group, "CPU %" PRIu32 " must be in exactly one core", id);
        for (; reader->id_count <= id; reader->id_count++)
            reader->cpus[reader->id_count].allowed = false;
        if (grouping == BY_CORE)
            reader->cpus[id] = (struct cpu){id, ids.ids[0], 0, NO_L3, NO_NUMA, true};
        else if (grouping == BY_SOCKET)
            reader->cpus[id].socket = (uint32_t)name;
        else
            reader->cpus[id].cache = (uint32_t)name;
    }
    arena_rewind(&reader->arena, &mark);
    return BERTH_OK;
}

static berth_status read_cpus(struct machine_reader *reader, const struct doc_node *description)
{
    const struct doc_node *groups[] = {[BY_CORE] = NULL, [BY_SOCKET] = NULL, [BY_CACHE] = NULL};
    TRY(doc_list(reader->source, description, "cores", &groups[BY_CORE]));
    TRY(doc_map(reader->source, description, "sockets", &groups[BY_SOCKET]));
    TRY(doc_map(reader->source, description, "caches", &groups[BY_CACHE]));
    reader->cpus = arena_alloc(&reader->arena, BERTH_MAX_CPUS * sizeof *reader->cpus);
    if (!reader->cpus)
        return FAIL_MEMORY(reader->source->error);
    for (enum grouping grouping = 0; grouping < COUNT_OF(groups); grouping++)
        for (EACH_CHILD(group, groups[grouping]))
            TRY(read_group(reader, group, grouping));
    for (size_t id = 0; id < reader->id_count; id++)
        if (reader->cpus[id].allowed)
            TRY(machine_builder_add_cpu(reader->builder, reader->cpus[id]));
    return BERTH_OK;
}

static berth_status read_hugepages(struct machine_reader *reader, const struct doc_node *entry,
                                   numa_index index)
{
    const struct doc_source *source = reader->source;
    for (EACH_CHILD(item, entry)) {
        int64_t size, bytes = 0;
        if (!starts_with(item->key, "hugepages-"))
            continue;
        TRY(doc_wrap(source, item, page_size_parse(item->key, &size, source->error)));
        TRY(read_amount(source, item, item->key, &bytes));
        TRY(machine_builder_add_pages(reader->builder, index, (uint64_t)size, (uint64_t)(bytes / size)));
    }
    return BERTH_OK;
}

static berth_status read_numa_node(struct machine_reader *reader, const struct doc_node *entry)
{
    const struct doc_source *source = reader->source;
    berth_machine *machine = reader->builder->machine;
    int64_t lowest = machine->numa_count ? machine->numa[machine->numa_count - 1].id + 1 : 0;
    int64_t id = lowest, memory = 0;
    berth_id_list cpus = {0};
    const struct doc_node *distances = NULL;
    numa_index index;
    TRY(doc_expect(source, entry, DOC_MAP));
    TRY(doc_integer(source, entry, "id", lowest, MAX_NUMA_ID, &id));
    TRY(read_amount(source, doc_get(entry, "memory"), "memory", &memory));
    TRY(machine_builder_add_numa(reader->builder, (uint32_t)id, (uint64_t)memory, &index));
    TRY(read_hugepages(reader, entry, index));
    TRY(read_ids(source, entry, "cpus", &reader->arena, &cpus));
    for (size_t i = 0; i < cpus.count && cpus.ids[i] < BERTH_MAX_CPUS; i++)
        bits_set(reader->builder->local_cpus[index], cpus.ids[i]);
    TRY(doc_list(source, entry, "distances", &distances));
    for (size_t to = 0; distances && to < MIN(distances->count, BERTH_MAX_NUMA_NODES); to++) {
        int64_t distance;
        TRY(doc_as_integer(source, &distances->items[to], 0, MAX_FIRMWARE_DISTANCE, &distance));
        machine->numa[index].distances[to] = (uint32_t)distance;
    }
    return BERTH_OK;
}

/* A NUMA node without CPUs goes with the socket of the first of its peers that has some. */
static berth_status join_sockets(struct machine_reader *reader, const struct doc_node *entries,
                                 berth_machine *machine)
{
    bool joined = false;
    for (numa_index index = 0; index < machine->numa_count; index++) {
        berth_id_list peers = {0};
        TRY(read_ids(reader->source, &entries->items[index], "socketPeers", &reader->arena, &peers));
        for (size_t i = 0; i < peers.count && machine->numa[index].socket_peers == numa_only(index); i++) {
            numa_index peer = machine_find_numa(machine, peers.ids[i]);
            if (peer == NO_NUMA || !machine->info.numa_nodes[peer]->cpus.count)
                continue;
            numa_set socket = machine->numa[peer].socket_peers | numa_only(index);
            FOR_EACH_NUMA (member, socket)
                machine->numa[member].socket_peers = socket;
            joined = true;
        }
    }
    return !joined || machine_publish(machine) ? BERTH_OK : FAIL_MEMORY(reader->source->error);
}

berth_status report_read_machine(const struct doc_source *source, const struct doc_node *description,
                                 berth_machine **machine)
{
    CLEANUP(machine_reader_free) struct machine_reader reader = {source};
    CLEANUP(berth_machine_freep) berth_machine *read = NULL;
    const struct doc_node *entries = NULL;
    TRY(machine_builder_new(source->file, NULL, &reader.builder, source->error));
    TRY(read_cpus(&reader, description));
    TRY(doc_list(source, description, "numaNodes", &entries));
    if (!entries)
        return DOC_FAIL(source, description, "the machine has no numaNodes");
    for (EACH_CHILD(entry, entries))
        TRY(read_numa_node(&reader, entry));
    TRY(machine_builder_finish(reader.builder, &read));
    TRY(join_sockets(&reader, entries, read));
    *machine = STEAL(read);
    return BERTH_OK;
}
