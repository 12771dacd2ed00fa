/* A pod in a report. Only what it holds now is written, and its requests only where they are more than that.
 */
#include "base/id_list.h"
#include "base/json_writer.h"
#include "base/role_names.h"
#include "fleet/report/report.h"
#include "kube/snapshot/parts.h"

static bool requests_follow_from_holdings(struct text *json, const berth_decision *decision)
{
    CLEANUP(arena_free) struct arena arena = {0};
    berth_decision inferred = *decision;
    json->failed |= !snapshot_infer_requests(&arena, &inferred);
    bool same = inferred.request_count == decision->request_count;
    for (size_t i = 0; same && i < decision->request_count; i++)
        same = inferred.requests[i]->amount == decision->requests[i]->amount &&
               strcmp(inferred.requests[i]->resource, decision->requests[i]->resource) == 0;
    return same;
}

static bool same_place(const berth_memory_block *a, const berth_memory_block *b)
{
    return a->numa_nodes.count == b->numa_nodes.count &&
           memcmp(a->numa_nodes.ids, b->numa_nodes.ids, a->numa_nodes.count * sizeof(uint32_t)) == 0;
}

/* The bytes of all blocks like the one at `index`; -1 unless it is the first of them. A NULL type is any. */
static int64_t sum_like(const berth_placement *placement, size_t index, const char *type)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < placement->block_count; i++) {
        const berth_memory_block *block = placement->blocks[i];
        if (!same_place(block, placement->blocks[index]) || (type && strcmp(block->type, type) != 0))
            continue;
        if (i < index)
            return -1;
        bytes = amount_add(bytes, block->bytes);
    }
    return bytes;
}

static void put_memory(struct text *json, const berth_placement *placement)
{
    json_open(json, "memory", '{');
    for (size_t first = 0; first < placement->block_count; first++) {
        if (sum_like(placement, first, NULL) < 0)
            continue;
        char place[BERTH_MAX_NUMA_NODES * 8];
        id_list_format(placement->blocks[first]->numa_nodes, place, sizeof place);
        json_open(json, place, '{');
        for (size_t i = first; i < placement->block_count; i++) {
            int64_t bytes = sum_like(placement, i, placement->blocks[i]->type);
            if (bytes >= 0 && same_place(placement->blocks[i], placement->blocks[first]))
                json_put_string(json, placement->blocks[i]->type, BYTES_TEXT(bytes));
        }
        json_close(json, '}');
    }
    json_close(json, '}');
}

/* The placement less what the container has given back. */
static berth_placement still_held(const struct admitted_pod *admitted, size_t container)
{
    berth_placement placement = *admitted->decision.containers[container];
    if (!holds_memory(admitted, container))
        placement.block_count = 0;
    if (!holds_cpus_and_devices(admitted, container))
        placement.cpus.count = placement.device_count = 0;
    return placement;
}

static void put_container(struct text *json, const char *key, const berth_placement *placement)
{
    json_open(json, key, '{');
    if (*placement->name)
        json_put_string(json, "name", placement->name);
    if (placement->role != BERTH_ROLE_APP)
        json_put_string(json, "role", role_names[placement->role]);
    if (placement->cpus.count)
        json_put_id_ranges(json, "cpus", placement->cpus);
    if (placement->block_count)
        put_memory(json, placement);
    if (placement->device_count) {
        json_open(json, "devices", '{');
        for (size_t i = 0; i < placement->device_count; i++) {
            const berth_device_grant *grant = placement->devices[i];
            json_put_strings(json, grant->resource, grant->ids, grant->id_count);
        }
        json_close(json, '}');
    }
    json_close(json, '}');
}

void report_put_pod(struct text *json, const struct admitted_pod *admitted)
{
    const berth_decision *decision = &admitted->decision;
    json_open(json, NULL, '{');
    json_put_string(json, "uid", decision->uid);
    json_put_pod_name(json, "name", decision->namespace_name, decision->name);
    if (!requests_follow_from_holdings(json, decision)) {
        json_open(json, "requests", '{');
        for (size_t i = 0; i < decision->request_count; i++) {
            const berth_amount *request = decision->requests[i];
            json_put_string(json, request->resource, spell_amount(request->amount, request->resource).text);
        }
        json_close(json, '}');
    }
    if (decision->pool)
        put_container(json, "pool", decision->pool);
    size_t listed = 0;
    for (size_t i = 0; i < decision->container_count; i++) {
        berth_placement placement = still_held(admitted, i);
        if (!placement.cpus.count && !placement.block_count && !placement.device_count)
            continue;
        if (!listed++)
            json_open(json, "containers", '[');
        put_container(json, NULL, &placement);
    }
    if (listed)
        json_close(json, ']');
    json_close(json, '}');
}

static berth_status read_memory(const struct doc_source *source, const struct doc_node *places,
                                struct arena *arena, berth_placement *placement)
{
    const berth_memory_block **blocks = NULL;
    for (EACH_CHILD(place, places)) {
        berth_id_list ids;
        TRY(doc_expect(source, place, DOC_MAP));
        TRY(doc_wrap(source, place, id_list_parse(place->key, arena, &ids, source->error)));
        if (!ids.count || ids.count > BERTH_MAX_NUMA_NODES)
            return DOC_FAIL(source, place, "memory must lie on 1 to %d NUMA nodes", BERTH_MAX_NUMA_NODES);
        if (ids.count > placement->memory_nodes.count)
            placement->memory_nodes = ids;
        for (EACH_CHILD(item, place)) {
            berth_memory_block *block = ARENA_NEW(arena, berth_memory_block, 1);
            const berth_memory_block **slot = ARENA_PUSH(arena, blocks, placement->block_count);
            if (!block || !slot)
                return FAIL_MEMORY(source->error);
            *block = (berth_memory_block){sizeof *block, item->key, 0, ids};
            TRY(read_amount(source, item, item->key, &block->bytes));
            *slot = block;
        }
    }
    placement->blocks = blocks;
    return BERTH_OK;
}

static berth_status read_grants(const struct doc_source *source, const struct doc_node *resources,
                                struct arena *arena, berth_placement *placement)
{
    const berth_device_grant **grants = NULL;
    for (EACH_CHILD(resource, resources)) {
        berth_device_grant *grant = ARENA_NEW(arena, berth_device_grant, 1);
        const berth_device_grant **slot = ARENA_PUSH(arena, grants, placement->device_count);
        if (!grant || !slot)
            return FAIL_MEMORY(source->error);
        *grant = (berth_device_grant){sizeof *grant, resource->key};
        TRY(read_strings(source, resource, arena, &grant->ids, &grant->id_count));
        *slot = grant;
    }
    placement->devices = grants;
    return BERTH_OK;
}

static berth_status read_container(const struct doc_source *source, const struct doc_node *entry,
                                   struct arena *arena, berth_placement *placement)
{
    const struct doc_node *memory = NULL, *devices = NULL;
    *placement = (berth_placement){sizeof *placement, text_at(entry, "name")};
    TRY(doc_expect(source, entry, DOC_MAP));
    for (berth_role role = 0; role < COUNT_OF(role_names); role++)
        if (strcmp(text_at(entry, "role"), role_names[role]) == 0)
            placement->role = role;
    TRY(read_ids(source, entry, "cpus", arena, &placement->cpus));
    TRY(doc_map(source, entry, "memory", &memory));
    TRY(doc_map(source, entry, "devices", &devices));
    TRY(read_memory(source, memory, arena, placement));
    return read_grants(source, devices, arena, placement);
}

static berth_status read_requests(const struct doc_source *source, const struct doc_node *amounts,
                                  struct arena *arena, berth_decision *decision)
{
    berth_amount *items = ARENA_NEW(arena, berth_amount, amounts->count);
    const berth_amount **list = ARENA_NEW(arena, const berth_amount *, amounts->count);
    if (!items || !list)
        return FAIL_MEMORY(source->error);
    for (size_t i = 0; i < amounts->count; i++) {
        items[i] = (berth_amount){sizeof *items, amounts->items[i].key};
        TRY(read_amount(source, &amounts->items[i], items[i].resource, &items[i].amount));
        list[i] = &items[i];
    }
    decision->requests = list;
    decision->request_count = amounts->count;
    return BERTH_OK;
}

berth_status report_read_pod(const struct doc_source *source, const struct doc_node *entry,
                             struct arena *arena, berth_decision *decision)
{
    const char *name = text_at(entry, "name"), *slash = strchr(name, '/');
    const struct doc_node *containers = NULL, *requests = NULL;
    if (!slash || !*text_at(entry, "uid"))
        return DOC_FAIL(source, entry, "a pod needs a uid, and a name such as \"default/train\"");
    TRY(doc_list(source, entry, "containers", &containers));
    TRY(doc_map(source, entry, "requests", &requests));
    size_t count = containers ? containers->count : 0;
    if (count > BERTH_MAX_CONTAINERS)
        return DOC_FAIL(source, containers, "more containers than the limit of %d", BERTH_MAX_CONTAINERS);
    berth_placement *placements = ARENA_NEW(arena, berth_placement, count + 1);
    const berth_placement **list = ARENA_NEW(arena, const berth_placement *, count);
    *decision = (berth_decision){.size = sizeof *decision,
                                 .namespace_name = arena_strndup(arena, name, (size_t)(slash - name)),
                                 .name = slash + 1,
                                 .uid = text_at(entry, "uid"),
                                 .admitted = true,
                                 .exhaustive = true,
                                 .containers = list,
                                 .container_count = count};
    if (!placements || !list || !decision->namespace_name)
        return FAIL_MEMORY(source->error);
    for (size_t i = 0; i < count; i++) {
        TRY(read_container(source, &containers->items[i], arena, &placements[i]));
        list[i] = &placements[i];
    }
    if (doc_get(entry, "pool")) {
        TRY(read_container(source, doc_get(entry, "pool"), arena, &placements[count]));
        decision->pool = &placements[count];
    }
    if (requests)
        return read_requests(source, requests, arena, decision);
    return snapshot_infer_requests(arena, decision) ? BERTH_OK : FAIL_MEMORY(source->error);
}
