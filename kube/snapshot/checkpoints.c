/* Reads the checkpoints of the kubelet's CPU, memory and device managers. */
#include <string.h>

#include "base/id_list.h"
#include "kube/snapshot/parts.h"

typedef berth_status entry_reader(struct file_reading *reading, const struct doc_node *value,
                                  struct holding *holding);

/* "entries" maps a pod's uid to a map of its containers. */
static berth_status read_entries(struct file_reading *reading, const struct doc_node *root,
                                 entry_reader *read)
{
    const struct doc_node *entries = NULL;
    TRY(doc_map(&reading->source, root, "entries", &entries));
    for (EACH_CHILD(pod, entries)) {
        struct holder *holder;
        TRY(doc_expect(&reading->source, pod, DOC_MAP));
        TRY(snapshot_take_holder(reading, &reading->snapshot->checkpointed, pod->key, &holder));
        for (EACH_CHILD(container, pod)) {
            struct holding *holding;
            TRY(snapshot_take_holding(reading, holder, container->key, &holding));
            if (container->kind != DOC_NULL)
                TRY(read(reading, container, holding));
        }
    }
    return BERTH_OK;
}

/* "podEntries" maps a pod's uid to its pool, which is under `key`. */
static berth_status read_pools(struct file_reading *reading, const struct doc_node *root, const char *key,
                               entry_reader *read)
{
    const struct doc_node *entries = NULL;
    TRY(doc_map(&reading->source, root, "podEntries", &entries));
    for (EACH_CHILD(pod, entries)) {
        struct holder *holder;
        struct holding *pool;
        TRY(doc_expect(&reading->source, pod, DOC_MAP));
        if (!doc_get(pod, key))
            continue;
        reading->snapshot->has_pools[reading->file] = true;
        TRY(snapshot_take_holder(reading, &reading->snapshot->checkpointed, pod->key, &holder));
        /* The containers' blocks are parts of the pool's. */
        for (size_t i = 0; reading->file == MEMORY_STATE && i < holder->holding_count; i++)
            holder->holdings[i] = (struct holding){holder->holdings[i].container, holder->holdings[i].cpus};
        TRY(snapshot_take_holding(reading, holder, POOL_HOLDING, &pool));
        TRY(read(reading, doc_get(pod, key), pool));
    }
    return BERTH_OK;
}

static berth_status read_cpu_list(struct file_reading *reading, const struct doc_node *value,
                                  berth_id_list *cpus)
{
    const struct doc_source *source = &reading->source;
    TRY(doc_expect(source, value, DOC_STRING));
    TRY(doc_wrap(source, value, id_list_parse(value->text, reading->arena, cpus, source->error)));
    if (cpus->count > BERTH_MAX_CPUS)
        return DOC_FAIL(source, value, "too many CPUs; the limit is %d", BERTH_MAX_CPUS);
    return BERTH_OK;
}

static berth_status read_cpu_entry(struct file_reading *reading, const struct doc_node *value,
                                   struct holding *holding)
{
    return read_cpu_list(reading, value, &holding->cpus);
}

berth_status snapshot_read_cpu_state(struct file_reading *reading, const struct doc_node *root)
{
    TRY(snapshot_take_name(reading, root, "policyName", &reading->snapshot->cpu_policy));
    if (doc_get(root, "defaultCpuSet"))
        TRY(read_cpu_list(reading, doc_get(root, "defaultCpuSet"), &reading->snapshot->shared_cpus));
    TRY(read_entries(reading, root, read_cpu_entry));
    return read_pools(reading, root, "cpuSet", read_cpu_entry);
}

static berth_status read_memory_entry(struct file_reading *reading, const struct doc_node *value,
                                      struct holding *holding)
{
    TRY(doc_expect(&reading->source, value, DOC_LIST));
    for (EACH_CHILD(item, value)) {
        berth_memory_block block;
        TRY(snapshot_take_name(reading, item, "type", &block.type));
        TRY(snapshot_take_number(reading, doc_get(item, "size"), INT64_MAX, &block.bytes));
        TRY(snapshot_take_ids(reading, doc_get(item, "numaAffinity"), NULL, &block.numa_nodes));
        TRY(snapshot_hold_block(reading, holding, item, block));
    }
    return BERTH_OK;
}

/* A map's key that is a NUMA node's id, or -1. */
static berth_status read_numa_key(struct file_reading *reading, const struct doc_node *item, int64_t *id)
{
    char *end;
    *id = strtoll(item->key, &end, 10);
    if (end == item->key || *end || *id < -1 || *id > INT32_MAX)
        return DOC_FAIL(&reading->source, item, "\"%s\" is not the id of a NUMA node", item->key);
    return BERTH_OK;
}

static berth_status read_account(struct file_reading *reading, const struct doc_node *item,
                                 struct numa_state *state)
{
    TRY(doc_expect(&reading->source, item, DOC_MAP));
    struct memory_account *account = ARENA_PUSH(reading->arena, state->accounts, state->account_count);
    if (!account || !(account->type = arena_strdup(reading->arena, item->key)))
        return FAIL_MEMORY(reading->source.error);
    TRY(snapshot_take_number(reading, doc_get(item, "total"), INT64_MAX, &account->total));
    TRY(snapshot_take_number(reading, doc_get(item, "systemReserved"), INT64_MAX, &account->reserved));
    TRY(snapshot_take_number(reading, doc_get(item, "allocatable"), INT64_MAX, &account->allocatable));
    return snapshot_take_number(reading, doc_get(item, "free"), INT64_MAX, &account->free);
}

static berth_status read_state(struct file_reading *reading, const struct doc_node *item)
{
    berth_snapshot *snapshot = reading->snapshot;
    const struct doc_node *accounts = NULL;
    int64_t id;
    TRY(read_numa_key(reading, item, &id));
    TRY(doc_expect(&reading->source, item, DOC_MAP));
    TRY(doc_map(&reading->source, item, "memoryMap", &accounts));
    struct numa_state *state = ARENA_PUSH(reading->arena, snapshot->numa, snapshot->numa_count);
    if (!state)
        return FAIL_MEMORY(reading->source.error);
    state->id = (uint32_t)id;
    for (EACH_CHILD(account, accounts))
        TRY(read_account(reading, account, state));
    return snapshot_take_ids(reading, doc_get(item, "cells"), NULL, &state->group);
}

berth_status snapshot_read_memory_state(struct file_reading *reading, const struct doc_node *root)
{
    const struct doc_node *machine = NULL;
    TRY(snapshot_take_name(reading, root, "policyName", &reading->snapshot->memory_policy));
    TRY(doc_map(&reading->source, root, "machineState", &machine));
    for (EACH_CHILD(item, machine))
        TRY(read_state(reading, item));
    TRY(read_entries(reading, root, read_memory_entry));
    return read_pools(reading, root, "memoryBlocks", read_memory_entry);
}

static berth_status read_device_entry(struct file_reading *reading, const struct doc_node *entry)
{
    const char *uid, *container, *resource;
    struct holder *holder;
    struct holding *holding;
    const struct doc_node *by_numa = NULL;
    TRY(snapshot_take_name(reading, entry, "PodUID", &uid));
    TRY(snapshot_take_name(reading, entry, "ContainerName", &container));
    TRY(snapshot_take_name(reading, entry, "ResourceName", &resource));
    TRY(snapshot_take_holder(reading, &reading->snapshot->checkpointed, uid, &holder));
    TRY(snapshot_take_holding(reading, holder, container, &holding));
    TRY(doc_map(&reading->source, entry, "DeviceIDs", &by_numa));
    for (EACH_CHILD(ids, by_numa)) {
        int64_t numa_node;
        TRY(read_numa_key(reading, ids, &numa_node));
        uint32_t id = (uint32_t)numa_node;
        TRY(snapshot_hold_devices(reading, holding, resource, ids, (berth_id_list){&id, numa_node >= 0}));
    }
    return BERTH_OK;
}

static berth_status read_registered(struct file_reading *reading, const struct doc_node *ids)
{
    berth_snapshot *snapshot = reading->snapshot;
    if (ids->kind != DOC_NULL)
        TRY(doc_expect(&reading->source, ids, DOC_LIST));
    const char *resource = arena_strdup(reading->arena, ids->key);
    if (!resource)
        return FAIL_MEMORY(reading->source.error);
    if (!ids->count) {
        const char **slot = ARENA_PUSH(reading->arena, snapshot->plugins_down, snapshot->plugin_down_count);
        if (!slot)
            return FAIL_MEMORY(reading->source.error);
        *slot = resource;
    }
    for (EACH_CHILD(id, ids)) {
        struct seen_device *device;
        TRY(snapshot_take_device(reading, resource, id, &device));
        device->registered = true;
    }
    return BERTH_OK;
}

berth_status snapshot_read_device_state(struct file_reading *reading, const struct doc_node *root)
{
    const struct doc_source *source = &reading->source;
    const struct doc_node *data = NULL, *entries = NULL, *registered = NULL;
    TRY(doc_map(source, root, "Data", &data));
    if (!data)
        return DOC_FAIL(source, root, "Data is missing; is this the right file?");
    TRY(doc_list(source, data, "PodDeviceEntries", &entries));
    TRY(doc_map(source, data, "RegisteredDevices", &registered));
    for (EACH_CHILD(entry, entries))
        TRY(read_device_entry(reading, entry));
    for (EACH_CHILD(ids, registered))
        TRY(read_registered(reading, ids));
    return BERTH_OK;
}
