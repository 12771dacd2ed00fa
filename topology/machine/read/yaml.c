/* Reads the short machine YAML: CPUs, memory and distances. */
#include "topology/machine/read/yaml.h"

#include <inttypes.h>
#include <string.h>

#include "kube/quantity.h"
#include "topology/machine/change.h"

enum {
    LEAST_MEMORY = 1 << 20
};

struct shape {
    int64_t sockets;
    int64_t nodes_per_socket;
    int64_t cores_per_node;
    int64_t threads_per_core;
    int64_t cores_per_cache; /* 0 without an L3 */
};

static berth_status check_kind(const struct doc_source *source, const struct doc_node *root)
{
    if (!root)
        return FAIL_AT(source->error, source->file, 0, "is empty; expected hwloc XML or `kind: Machine`");
    if (root->kind != DOC_MAP)
        return DOC_FAIL(source, root, "expected hwloc XML (`lstopo --of xml`) or YAML with `kind: Machine`");
    const char *kind = "Machine";
    TRY(doc_string(source, root, "kind", &kind));
    if (strcmp(kind, "Machine") != 0)
        return DOC_FAIL(source, doc_get(root, "kind"), "the kind is %s, but a machine has `kind: Machine`",
                        kind);
    return BERTH_OK;
}

static berth_status read_shape(const struct doc_source *source, const struct doc_node *root,
                               struct shape *shape)
{
    *shape = (struct shape){.sockets = 1, .nodes_per_socket = 1, .threads_per_core = 1};
    TRY(doc_integer(source, root, "sockets", 1, BERTH_MAX_CPUS, &shape->sockets));
    TRY(doc_integer(source, root, "numaNodesPerSocket", 1, BERTH_MAX_CPUS, &shape->nodes_per_socket));
    TRY(doc_integer(source, root, "coresPerNumaNode", 1, BERTH_MAX_CPUS, &shape->cores_per_node));
    TRY(doc_integer(source, root, "threadsPerCore", 1, BERTH_MAX_CPUS, &shape->threads_per_core));
    TRY(doc_integer(source, root, "coresPerCache", 1, BERTH_MAX_CPUS, &shape->cores_per_cache));
    int64_t nodes = shape->sockets * shape->nodes_per_socket;
    int64_t cpus = nodes * shape->cores_per_node * shape->threads_per_core;
    int64_t cores_per_socket = shape->nodes_per_socket * shape->cores_per_node;
    if (!shape->cores_per_node)
        return DOC_FAIL(source, root, "coresPerNumaNode is missing");
    if (nodes > BERTH_MAX_NUMA_NODES)
        return DOC_FAIL(source, root, "%" PRId64 " NUMA nodes are more than the limit of %d", nodes,
                        BERTH_MAX_NUMA_NODES);
    if (cpus > BERTH_MAX_CPUS)
        return DOC_FAIL(source, root, "%" PRId64 " CPUs are more than the limit of %d", cpus, BERTH_MAX_CPUS);
    if (shape->cores_per_cache && cores_per_socket % shape->cores_per_cache)
        return DOC_FAIL(source, doc_get(root, "coresPerCache"),
                        "coresPerCache must divide the %" PRId64 " cores of a socket", cores_per_socket);
    return BERTH_OK;
}

/* Linux numbers the first thread of every core, then the second of every core. */
static berth_status add_cpus(struct machine_builder *builder, const struct shape *shape)
{
    int64_t cores = shape->sockets * shape->nodes_per_socket * shape->cores_per_node;
    for (uint32_t id = 0; id < cores * shape->threads_per_core; id++) {
        uint32_t core = id % cores, node = core / shape->cores_per_node;
        struct cpu cpu = {
            .id = id,
            .core = core,
            .socket = node / shape->nodes_per_socket,
            .cache = shape->cores_per_cache ? core / shape->cores_per_cache : NO_L3,
            .allowed = true,
        };
        TRY(machine_builder_add_cpu(builder, cpu));
        bits_set(builder->local_cpus[node], id);
    }
    return BERTH_OK;
}

/* A field that holds one value for all NUMA nodes, or a list with one for each. */
static berth_status value_for_node(const struct doc_source *source, const struct doc_node *field,
                                   size_t index, size_t nodes, const struct doc_node **value)
{
    bool listed = field && field->kind == DOC_LIST;
    if (listed && field->count != nodes)
        return DOC_FAIL(source, field, "%s lists %zu values for %zu NUMA nodes", field->key, field->count,
                        nodes);
    *value = listed ? &field->items[index] : field;
    return BERTH_OK;
}

static berth_status read_memory(const struct doc_source *source, const struct doc_node *value, int64_t *bytes)
{
    berth_error cause = BERTH_ERROR_INIT;
    struct quantity quantity;
    const char *key = value->key ? value->key : "memoryPerNumaNode";
    if (!value->text)
        return DOC_FAIL(source, value, "%s must be a quantity, such as 64Gi", key);
    if (quantity_parse(value->text, &quantity, &cause) != BERTH_OK)
        return DOC_FAIL(source, value, "%s: %s", key, cause.message);
    *bytes = quantity_value(quantity);
    if (*bytes != 0 && *bytes < LEAST_MEMORY)
        return DOC_FAIL(source, value, "%s is %s, under 1Mi; give it a unit, as in 64Gi", key, value->text);
    return BERTH_OK;
}

static berth_status add_hugepages(struct machine_builder *builder, const struct doc_source *source,
                                  const struct doc_node *sizes, numa_index index)
{
    if (!sizes || sizes->kind == DOC_NULL)
        return BERTH_OK;
    TRY(doc_expect(source, sizes, DOC_MAP));
    for (size_t i = 0; i < sizes->count; i++) {
        const struct doc_node *pages = &sizes->items[i];
        berth_error cause = BERTH_ERROR_INIT;
        int64_t size, count;
        TRY(doc_as_integer(source, pages, 0, INT64_MAX, &count));
        if (page_size_parse(pages->key, &size, &cause) != BERTH_OK ||
            machine_put_pages(builder->machine, index, size, count, &cause) != BERTH_OK)
            return DOC_FAIL(source, pages, "%s", cause.message);
    }
    return BERTH_OK;
}

static berth_status add_numa_nodes(struct machine_builder *builder, const struct doc_source *source,
                                   const struct doc_node *root, size_t count)
{
    for (uint32_t id = 0; id < count; id++) {
        const struct doc_node *memory, *pages;
        TRY(value_for_node(source, doc_get(root, "memoryPerNumaNode"), id, count, &memory));
        TRY(value_for_node(source, doc_get(root, "hugepagesPerNumaNode"), id, count, &pages));
        if (!memory)
            return DOC_FAIL(source, root, "memoryPerNumaNode is missing");
        int64_t bytes;
        numa_index index;
        TRY(read_memory(source, memory, &bytes));
        TRY(machine_builder_add_numa(builder, id, (uint64_t)bytes, &index));
        TRY(add_hugepages(builder, source, pages, index));
    }
    return BERTH_OK;
}

/* Adds to `sockets`, where a node that is near no CPUs has one of its own. */
static berth_status add_nodes_without_cpus(struct machine_builder *builder, const struct doc_source *source,
                                           const struct doc_node *root, int64_t *sockets)
{
    static const char *const keys[] = {"count", "memory", "hugepages", "near", NULL};
    const struct doc_node *list = NULL;
    int64_t last_with_cpus = builder->machine->numa_count - 1;
    TRY(doc_list(source, root, "numaNodesWithoutCpus", &list));
    for (size_t i = 0; list && i < list->count; i++) {
        const struct doc_node *item = &list->items[i], *memory = doc_get(item, "memory");
        int64_t count = 1, bytes = 0, near = -1;
        TRY(yaml_check_keys(source, item, keys));
        TRY(doc_integer(source, item, "count", 1, BERTH_MAX_NUMA_NODES, &count));
        TRY(doc_integer(source, item, "near", 0, last_with_cpus, &near));
        if (memory)
            TRY(read_memory(source, memory, &bytes));
        for (numa_index index; count; count--) {
            TRY(machine_builder_add_numa(builder, (uint32_t)builder->machine->numa_count, (uint64_t)bytes,
                                         &index));
            TRY(add_hugepages(builder, source, doc_get(item, "hugepages"), index));
            sockets[index] = near < 0 ? -index : sockets[near];
            if (near >= 0)
                bits_add(builder->local_cpus[index], builder->local_cpus[near], CPU_WORDS);
        }
    }
    return BERTH_OK;
}

static berth_status check_one_for_each_node(const struct doc_source *source, const struct doc_node *list,
                                            const berth_machine *machine)
{
    TRY(doc_expect(source, list, DOC_LIST));
    if (list->count != (size_t)machine->numa_count)
        return DOC_FAIL(source, list,
                        "distances needs %d rows of %d numbers, one for each NUMA node; found %zu",
                        machine->numa_count, machine->numa_count, list->count);
    return BERTH_OK;
}

static berth_status read_distance_matrix(berth_machine *machine, const struct doc_source *source,
                                         const struct doc_node *rows)
{
    TRY(check_one_for_each_node(source, rows, machine));
    for (numa_index from = 0; from < machine->numa_count; from++) {
        TRY(check_one_for_each_node(source, &rows->items[from], machine));
        for (numa_index to = 0; to < machine->numa_count; to++) {
            int64_t distance;
            TRY(doc_as_integer(source, &rows->items[from].items[to], 1, MAX_FIRMWARE_DISTANCE, &distance));
            machine->numa[from].distances[to] = (uint32_t)distance;
        }
    }
    return BERTH_OK;
}

static berth_status read_distances(berth_machine *machine, const struct doc_source *source,
                                   const struct doc_node *field, const int64_t *sockets)
{
    if (!field)
        return BERTH_OK;
    if (field->kind == DOC_LIST)
        return read_distance_matrix(machine, source, field);
    int64_t same = REMOTE_DISTANCE, other = REMOTE_DISTANCE;
    TRY(yaml_check_keys(source, field, (const char *const[]){"sameSocket", "otherSocket", NULL}));
    TRY(doc_integer(source, field, "sameSocket", 1, MAX_FIRMWARE_DISTANCE, &same));
    TRY(doc_integer(source, field, "otherSocket", 1, MAX_FIRMWARE_DISTANCE, &other));
    for (numa_index from = 0; from < machine->numa_count; from++)
        for (numa_index to = 0; to < machine->numa_count; to++)
            if (from != to)
                machine->numa[from].distances[to] = sockets[from] == sockets[to] ? same : other;
    return BERTH_OK;
}

berth_status machine_builder_read_yaml(struct machine_builder *builder, const struct doc_node *root)
{
    static const char *const keys[] = {"kind",
                                       "sockets",
                                       "numaNodesPerSocket",
                                       "coresPerNumaNode",
                                       "threadsPerCore",
                                       "coresPerCache",
                                       "memoryPerNumaNode",
                                       "hugepagesPerNumaNode",
                                       "numaNodesWithoutCpus",
                                       "distances",
                                       "pciDevices",
                                       "apiVersion",
                                       "metadata",
                                       NULL};
    const struct doc_source source = {builder->source, builder->log, builder->error};
    const struct doc_node *devices = NULL;
    int64_t sockets[BERTH_MAX_NUMA_NODES];
    struct shape shape;
    TRY(check_kind(&source, root));
    TRY(yaml_check_keys(&source, root, keys));
    TRY(read_shape(&source, root, &shape));
    TRY(add_cpus(builder, &shape));
    TRY(add_numa_nodes(builder, &source, root, (size_t)(shape.sockets * shape.nodes_per_socket)));
    for (numa_index node = 0; node < builder->machine->numa_count; node++)
        sockets[node] = node / shape.nodes_per_socket;
    TRY(add_nodes_without_cpus(builder, &source, root, sockets));
    TRY(read_distances(builder->machine, &source, doc_get(root, "distances"), sockets));
    TRY(doc_list(&source, root, "pciDevices", &devices));
    return devices ? yaml_read_pci(builder, &source, devices) : BERTH_OK;
}
