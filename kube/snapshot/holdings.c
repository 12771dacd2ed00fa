/* Gathers who holds what, whichever file says so. */
#include <string.h>

#include "base/id_list.h"
#include "kube/snapshot/parts.h"

#define KEPT(reading, pointer) ((pointer) ? BERTH_OK : FAIL_MEMORY((reading)->source.error))

static int compare_ids(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

berth_id_list snapshot_sorted_ids(uint32_t *ids, size_t count)
{
    if (count)
        qsort(ids, count, sizeof *ids, compare_ids);
    berth_id_list list = {ids, 0};
    for (size_t i = 0; i < count; i++)
        if (i == 0 || ids[i] != ids[list.count - 1])
            ids[list.count++] = ids[i];
    return list;
}

int compare_seen_devices(const void *a, const void *b)
{
    const struct seen_device *left = *(struct seen_device *const *)a,
                             *right = *(struct seen_device *const *)b;
    int order = strcmp(left->resource, right->resource);
    return order ? order : strcmp(left->id, right->id);
}

berth_status snapshot_take_name(struct file_reading *reading, const struct doc_node *map, const char *key,
                                const char **name)
{
    const char *text = "";
    TRY(doc_expect(&reading->source, map, DOC_MAP));
    TRY(doc_string(&reading->source, map, key, &text));
    if (!*text)
        return DOC_FAIL(&reading->source, map, "%s is missing; is this the right file?", key);
    return KEPT(reading, *name = arena_strdup(reading->arena, text));
}

berth_status snapshot_take_number(struct file_reading *reading, const struct doc_node *node, int64_t highest,
                                  int64_t *number)
{
    *number = 0;
    if (!node)
        return BERTH_OK;
    if (node->kind != DOC_STRING || !node->text || !*node->text ||
        node->text[strspn(node->text, "0123456789")])
        return doc_as_integer(&reading->source, node, 0, highest, number);
    unsigned long long value = strtoull(node->text, NULL, 10);
    if (value > (unsigned long long)highest)
        return DOC_FAIL(&reading->source, node, "%.40s is too large", node->text);
    *number = (int64_t)value;
    return BERTH_OK;
}

berth_status snapshot_take_ids(struct file_reading *reading, const struct doc_node *list, const char *key,
                               berth_id_list *ids)
{
    *ids = (berth_id_list){0};
    if (!list)
        return BERTH_OK;
    TRY(doc_expect(&reading->source, list, DOC_LIST));
    uint32_t *all = ARENA_NEW(reading->arena, uint32_t, list->count);
    TRY(KEPT(reading, all));
    size_t count = 0;
    for (EACH_CHILD(item, list)) {
        int64_t id;
        if (key)
            TRY(doc_expect(&reading->source, item, DOC_MAP));
        const struct doc_node *value = key ? doc_get(item, key) : item;
        /* Plugins pass on the kernel's -1 for a device that is on no NUMA node. */
        if (key && value && value->text && strcmp(value->text, "-1") == 0)
            continue;
        TRY(snapshot_take_number(reading, value, INT32_MAX, &id));
        all[count++] = (uint32_t)id;
    }
    *ids = snapshot_sorted_ids(all, count);
    return BERTH_OK;
}

berth_status snapshot_take_holder(struct file_reading *reading, struct holders *holders, const char *key,
                                  struct holder **holder)
{
    if ((*holder = table_get(&holders->by_key, key)))
        return BERTH_OK;
    struct holder *added = ARENA_NEW(reading->arena, struct holder, 1);
    TRY(KEPT(reading, added && (added->key = arena_strdup(reading->arena, key))));
    struct holder **slot = ARENA_PUSH(reading->arena, holders->all, holders->count);
    TRY(KEPT(reading, slot && table_put(&holders->by_key, added->key, added)));
    *holder = *slot = added;
    return BERTH_OK;
}

struct holding *find_holding(const struct holder *holder, const char *container)
{
    for (size_t i = 0; holder && i < holder->holding_count; i++)
        if (strcmp(holder->holdings[i].container, container) == 0)
            return &holder->holdings[i];
    return NULL;
}

berth_status snapshot_take_holding(struct file_reading *reading, struct holder *holder, const char *container,
                                   struct holding **holding)
{
    if ((*holding = find_holding(holder, container)))
        return BERTH_OK;
    if (holder->holding_count == BERTH_MAX_CONTAINERS)
        return FAIL_AT(reading->source.error, reading->source.file, 0,
                       "pod %s has too many containers; the limit is %d", holder->key, BERTH_MAX_CONTAINERS);
    *holding = ARENA_PUSH(reading->arena, holder->holdings, holder->holding_count);
    return KEPT(reading, *holding && ((*holding)->container = arena_strdup(reading->arena, container)));
}

berth_status snapshot_take_device(struct file_reading *reading, const char *resource,
                                  const struct doc_node *id, struct seen_device **device)
{
    berth_snapshot *snapshot = reading->snapshot;
    TRY(doc_expect(&reading->source, id, DOC_STRING));
    char *key = arena_printf(reading->arena, "%s\n%s", resource, id->text);
    TRY(KEPT(reading, key));
    if ((*device = table_get(&snapshot->device_by_key, key)))
        return BERTH_OK;
    if (snapshot->device_count == BERTH_MAX_DEVICES)
        return DOC_FAIL(&reading->source, id, "too many devices; the limit is %d", BERTH_MAX_DEVICES);
    struct seen_device seen = {key, resource, key + strlen(resource) + 1};
    struct seen_device **slot = ARENA_PUSH(reading->arena, snapshot->devices, snapshot->device_count);
    *device = arena_copy(reading->arena, &seen, sizeof seen);
    TRY(KEPT(reading, slot && *device && table_put(&snapshot->device_by_key, key, *device)));
    *slot = *device;
    return BERTH_OK;
}

berth_status snapshot_hold_block(struct file_reading *reading, struct holding *holding,
                                 const struct doc_node *place, berth_memory_block block)
{
    if (block.numa_nodes.count == 0)
        return DOC_FAIL(&reading->source, place, "this block of %s lies on no NUMA node", block.type);
    block.size = sizeof block;
    const berth_memory_block **slot = ARENA_PUSH(reading->arena, holding->blocks, holding->block_count);
    return KEPT(reading, slot && (*slot = arena_copy(reading->arena, &block, sizeof block)));
}

static berth_status place_device(struct file_reading *reading, struct seen_device *device,
                                 berth_id_list numa_nodes)
{
    device->given = true;
    for (size_t i = 0; i < numa_nodes.count; i++) {
        if (id_list_has((berth_id_list){device->numa_nodes, device->numa_count}, numa_nodes.ids[i]))
            continue;
        if (device->numa_count == BERTH_MAX_NUMA_NODES)
            return FAIL_AT(reading->source.error, reading->source.file, 0,
                           "device %s lies on too many NUMA nodes; the limit is %d", device->id,
                           BERTH_MAX_NUMA_NODES);
        uint32_t *slot = ARENA_PUSH(reading->arena, device->numa_nodes, device->numa_count);
        TRY(KEPT(reading, slot));
        *slot = numa_nodes.ids[i];
        snapshot_sorted_ids(device->numa_nodes, device->numa_count);
    }
    return BERTH_OK;
}

berth_status snapshot_hold_devices(struct file_reading *reading, struct holding *holding,
                                   const char *resource, const struct doc_node *ids, berth_id_list numa_nodes)
{
    if (!ids || ids->kind == DOC_NULL)
        return BERTH_OK;
    TRY(doc_expect(&reading->source, ids, DOC_LIST));
    for (EACH_CHILD(id, ids)) {
        struct seen_device **slot = ARENA_PUSH(reading->arena, holding->devices, holding->device_count);
        TRY(KEPT(reading, slot));
        TRY(snapshot_take_device(reading, resource, id, slot));
        TRY(place_device(reading, *slot, numa_nodes));
    }
    return BERTH_OK;
}
