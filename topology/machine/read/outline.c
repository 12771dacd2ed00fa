#include "topology/machine/read/outline.h"

#include <inttypes.h>
#include <string.h>

#include "kube/quantity.h"
#include "topology/machine/change.h"

#define GUESSED_MEMORY_PER_CPU (INT64_C(8) << 30)

struct outline *outline_new(struct machine_builder *builder)
{
    struct outline *outline = calloc(1, sizeof *outline);
    if (!outline)
        return NULL;
    outline->builder = builder;
    outline->source = (struct doc_source){builder->source, builder->log, builder->error};
    outline->total =
        (__typeof__(outline->total)){NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN};
    for (size_t id = 0; id < BERTH_MAX_CPUS; id++)
        outline->cpus[id] = (struct outline_cpu){false, false, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN};
    return outline;
}

berth_status outline_numa(struct outline *outline, int64_t id, struct outline_numa **node)
{
    int at = 0;
    while (at < outline->numa_count && outline->numa[at].id < id)
        at++;
    *node = &outline->numa[at];
    if (at < outline->numa_count && (*node)->id == id)
        return BERTH_OK;
    if (id > MAX_NUMA_ID)
        return OUTLINE_FAIL(outline, "NUMA node %" PRId64 " is past the highest id, %d", id, MAX_NUMA_ID);
    if (outline->numa_count == BERTH_MAX_NUMA_NODES)
        return OUTLINE_FAIL(outline, "more NUMA nodes than the limit of %d", BERTH_MAX_NUMA_NODES);
    memmove(*node + 1, *node, (size_t)(outline->numa_count++ - at) * sizeof **node);
    **node = (struct outline_numa){id, NOT_GIVEN};
    return BERTH_OK;
}

berth_status outline_agree(struct outline *outline, int64_t *fact, int64_t value, const char *what)
{
    if (value == NOT_GIVEN)
        return BERTH_OK;
    if (*fact != NOT_GIVEN && *fact != value)
        return OUTLINE_FAIL(outline,
                            "%s is %" PRId64 " here, and %" PRId64 " above; give the output of one machine",
                            what, value, *fact);
    *fact = value;
    return BERTH_OK;
}

berth_status outline_add_cpu(struct outline *outline, int64_t id, struct outline_cpu facts)
{
    if (id >= BERTH_MAX_CPUS)
        return OUTLINE_FAIL(outline, "CPU %" PRId64 " is past the limit of %d CPUs", id, BERTH_MAX_CPUS);
    struct outline_cpu *cpu = &outline->cpus[id];
    struct outline_numa *node;
    cpu->online = true;
    if (facts.numa_node != NOT_GIVEN)
        TRY(outline_numa(outline, facts.numa_node, &node));
    TRY(outline_agree(outline, &cpu->numa_node, facts.numa_node, "a CPU's NUMA node"));
    TRY(outline_agree(outline, &cpu->socket, facts.socket, "a CPU's socket"));
    TRY(outline_agree(outline, &cpu->core, facts.core, "a CPU's core"));
    return outline_agree(outline, &cpu->cache, facts.cache, "a CPU's L3 cache");
}

berth_status outline_list_cpu(struct outline *outline, int64_t id, int64_t numa_node)
{
    return outline_add_cpu(outline, id,
                           (struct outline_cpu){true, false, numa_node, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN});
}

berth_status outline_assume(struct outline *outline, berth_unknown_kind kind, const char *resources,
                            const char *message, const char *remedy)
{
    berth_unknown unknown = {0, kind, resources, message, remedy};
    return machine_assume(outline->builder->machine, unknown) ? BERTH_OK : FAIL_MEMORY(outline->source.error);
}

/* The lowest CPU of the same core. */
static uint32_t first_thread(const struct outline *outline, const struct outline_cpu *cpu)
{
    const struct outline_cpu *first = outline->cpus;
    while (!first->online || first->core != cpu->core || first->socket != cpu->socket ||
           first->numa_node != cpu->numa_node)
        first++;
    return (uint32_t)(first - outline->cpus);
}

static berth_status add_cpus(struct outline *outline)
{
    for (uint32_t id = 0; id < BERTH_MAX_CPUS; id++) {
        const struct outline_cpu *cpu = &outline->cpus[id];
        struct outline_numa *node;
        if (!cpu->online)
            continue;
        TRY(outline_numa(outline, cpu->numa_node, &node));
        bits_set(outline->builder->local_cpus[node - outline->numa], id);
        TRY(machine_builder_add_cpu(
            outline->builder, (struct cpu){.id = id,
                                           .core = first_thread(outline, cpu),
                                           .socket = (uint32_t)cpu->socket,
                                           .cache = cpu->cache == NOT_GIVEN ? NO_L3 : (uint32_t)cpu->cache,
                                           .allowed = true}));
    }
    return BERTH_OK;
}

/* Memory that no source gives by NUMA node is shared out by CPUs. */
static berth_status complete_memory(struct outline *outline)
{
    berth_machine *machine = outline->builder->machine;
    bool has_total = outline->total.memory != NOT_GIVEN;
    int64_t per_cpu =
        has_total ? outline->total.memory / (int64_t)machine->cpu_count : GUESSED_MEMORY_PER_CPU;
    bool guessed = false;
    for (numa_index index = 0; index < outline->numa_count; index++) {
        struct outline_numa *node = &outline->numa[index];
        if (node->memory != NOT_GIVEN)
            continue;
        guessed = true;
        node->memory = has_total && outline->numa_count == 1
                           ? outline->total.memory
                           : per_cpu * (int64_t)bits_count(outline->builder->local_cpus[index], CPU_WORDS);
    }
    if (!guessed || (has_total && outline->numa_count == 1))
        return BERTH_OK;
    return outline_assume(
        outline, has_total ? BERTH_UNKNOWN_PLACE : BERTH_UNKNOWN_AMOUNT, "memory",
        has_total ? "nothing says how much memory each NUMA node has, so it is shared out by CPUs"
                  : "nothing says how much memory the NUMA nodes have, so 8Gi is assumed for each CPU",
        "add the output of `numactl -H` to the machine");
}

static berth_status add_numa_nodes(struct outline *outline)
{
    struct machine_builder *builder = outline->builder;
    for (const struct outline_numa *node = outline->numa; node < outline->numa + outline->numa_count;
         node++) {
        numa_index index;
        TRY(machine_builder_add_numa(builder, (uint32_t)node->id, (uint64_t)node->memory, &index));
        for (int i = 0; i < node->page_size_count; i++)
            TRY(machine_builder_add_pages(builder, index, (uint64_t)node->pages[i].size,
                                          (uint64_t)node->pages[i].count));
        if (node->distance_count && node->distance_count != outline->numa_count)
            return OUTLINE_FAIL(outline,
                                "NUMA node %" PRId64
                                " has %d distances, but there are %d NUMA nodes; was a line cut?",
                                node->id, node->distance_count, outline->numa_count);
        builder->machine->lacks_distances |= !node->distance_count;
        for (numa_index to = 0; to < node->distance_count; to++)
            builder->machine->numa[index].distances[to] =
                (uint32_t)MIN(node->distances[to], MAX_FIRMWARE_DISTANCE);
    }
    if (!builder->machine->lacks_distances)
        machine_builder_place_memory_nodes(builder);
    return BERTH_OK;
}

berth_status outline_build(struct outline *outline)
{
    outline->line = 0;
    TRY(outline_complete_cpus(outline));
    TRY(add_cpus(outline));
    TRY(complete_memory(outline));
    TRY(add_numa_nodes(outline));
    if (!outline->lists_hugepages)
        TRY(outline_assume(outline, BERTH_UNKNOWN_AMOUNT, "hugepages",
                           "nothing says how many hugepages the machine has, so none are assumed",
                           "give them with --hugepages, as `grep . "
                           "/sys/devices/system/node/node*/hugepages/*/nr_hugepages` counts them"));
    return gpu_matrix_add_devices(&outline->gpus, outline->builder);
}
