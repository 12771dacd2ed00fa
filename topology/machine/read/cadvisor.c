/* Reads cAdvisor's machine info, from which the kubelet itself learns the machine. */
#include "topology/machine/read/outline.h"

bool is_cadvisor_info(const struct doc_node *root)
{
    const struct doc_node *nodes = doc_get(root, "topology");
    return !doc_get(root, "kind") && (doc_get(root, "num_cores") || (nodes && nodes->kind == DOC_LIST));
}

static berth_status read_core(struct outline *outline, const struct doc_node *core, int64_t numa_node)
{
    const struct doc_source *source = &outline->source;
    const struct doc_node *threads = NULL, *caches = NULL;
    struct outline_cpu cpu = {true, false, numa_node, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN};
    TRY(doc_expect(source, core, DOC_MAP));
    TRY(doc_integer(source, core, "socket_id", NOT_GIVEN, INT32_MAX, &cpu.socket));
    TRY(doc_list(source, core, "thread_ids", &threads));
    TRY(doc_list(source, core, "uncore_caches", &caches));
    /* As in the kubelet: the first uncore cache, or else the socket. */
    cpu.cache = cpu.socket;
    if (caches && caches->count)
        TRY(doc_integer(source, &caches->items[0], "id", 0, INT32_MAX, &cpu.cache));
    for (size_t i = 0; threads && i < threads->count; i++) {
        int64_t id;
        TRY(doc_as_integer(source, &threads->items[i], 0, BERTH_MAX_CPUS - 1, &id));
        if (outline->cpus[id].online)
            return DOC_FAIL(source, &threads->items[i], "this CPU is in two cores");
        cpu.core = i ? cpu.core : id;
        TRY(outline_add_cpu(outline, id, cpu));
    }
    return BERTH_OK;
}

static berth_status read_pages(struct outline *outline, const struct doc_node *list,
                               struct outline_numa *node)
{
    if (list->count > MAX_PAGE_SIZES)
        return DOC_FAIL(&outline->source, list, "more hugepage sizes than the limit of %d", MAX_PAGE_SIZES);
    for (node->page_size_count = 0; (size_t)node->page_size_count < list->count; node->page_size_count++) {
        const struct doc_node *pages = &list->items[node->page_size_count];
        int64_t kibibytes = 0;
        TRY(doc_integer(&outline->source, pages, "page_size", 1, INT32_MAX, &kibibytes));
        TRY(doc_integer(&outline->source, pages, "num_pages", 0, INT64_MAX,
                        &node->pages[node->page_size_count].count));
        node->pages[node->page_size_count].size = kibibytes << 10;
    }
    outline->lists_hugepages = true;
    return BERTH_OK;
}

static berth_status read_node(struct outline *outline, const struct doc_node *item)
{
    const struct doc_source *source = &outline->source;
    const struct doc_node *cores = NULL, *pages = NULL, *distances = NULL;
    struct outline_numa *node;
    int64_t id = 0;
    TRY(doc_expect(source, item, DOC_MAP));
    TRY(doc_integer(source, item, "node_id", 0, MAX_NUMA_ID, &id));
    TRY(doc_list(source, item, "cores", &cores));
    TRY(doc_list(source, item, "hugepages", &pages));
    TRY(doc_list(source, item, "distances", &distances));
    TRY(outline_numa(outline, id, &node));
    TRY(doc_integer(source, item, "memory", 0, MAX_NUMA_MEMORY, &node->memory));
    if (pages)
        TRY(read_pages(outline, pages, node));
    node->distance_count = distances ? (int)MIN(distances->count, BERTH_MAX_NUMA_NODES) : 0;
    for (int i = 0; i < node->distance_count; i++)
        TRY(doc_as_integer(source, &distances->items[i], 1, MAX_FIRMWARE_DISTANCE, &node->distances[i]));
    for (size_t i = 0; cores && i < cores->count; i++)
        TRY(read_core(outline, &cores->items[i], id));
    return BERTH_OK;
}

berth_status outline_read_cadvisor(struct outline *outline, const struct doc_node *root)
{
    const struct doc_source *source = &outline->source;
    const struct doc_node *nodes = NULL, *pages = NULL;
    TRY(doc_integer(source, root, "num_cores", 1, BERTH_MAX_CPUS, &outline->total.cpus));
    TRY(doc_integer(source, root, "num_sockets", 0, BERTH_MAX_CPUS, &outline->total.sockets));
    TRY(doc_integer(source, root, "memory_capacity", 0, MAX_NUMA_MEMORY, &outline->total.memory));
    TRY(doc_list(source, root, "topology", &nodes));
    TRY(doc_list(source, root, "hugepages", &pages));
    outline->lists_all_cpus = true;
    int64_t memory = 0;
    for (size_t i = 0; nodes && i < nodes->count; i++)
        TRY(read_node(outline, &nodes->items[i]));
    for (numa_index node = 0; node < outline->numa_count; node++)
        memory += MAX(outline->numa[node].memory, 0);
    /* Without NUMA, cAdvisor has the memory and hugepages only of the whole machine. */
    for (numa_index node = 0; !memory && node < outline->numa_count; node++)
        outline->numa[node].memory = NOT_GIVEN;
    if (pages && !outline->lists_hugepages && outline->numa_count == 1)
        return read_pages(outline, pages, outline->numa);
    return BERTH_OK;
}
