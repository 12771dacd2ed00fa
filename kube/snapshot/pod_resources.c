/* Reads a PodResources List answer, as grpcurl prints it (podResources) or as Go does (pod_resources). */
#include "kube/snapshot/parts.h"

/* Both forms leave a zero out, so NUMA node 0 is written {}. */
static berth_status read_topology(struct file_reading *reading, const struct doc_node *owner,
                                  berth_id_list *numa_nodes)
{
    const struct doc_node *topology = NULL, *nodes = NULL;
    TRY(doc_map(&reading->source, owner, "topology", &topology));
    TRY(doc_list(&reading->source, topology, "nodes", &nodes));
    const char *key = "ID";
    for (EACH_CHILD(node, nodes))
        key = spelling(node, key, "id");
    return snapshot_take_ids(reading, nodes, key, numa_nodes);
}

static berth_status read_devices(struct file_reading *reading, const struct doc_node *item,
                                 struct holding *holding)
{
    const char *resource;
    berth_id_list numa_nodes;
    TRY(snapshot_take_name(reading, item, spelling(item, "resourceName", "resource_name"), &resource));
    TRY(read_topology(reading, item, &numa_nodes));
    return snapshot_hold_devices(reading, holding, resource,
                                 doc_get(item, spelling(item, "deviceIds", "device_ids")), numa_nodes);
}

static berth_status read_block(struct file_reading *reading, const struct doc_node *item,
                               struct holding *holding)
{
    berth_memory_block block;
    TRY(snapshot_take_name(reading, item, spelling(item, "memoryType", "memory_type"), &block.type));
    TRY(snapshot_take_number(reading, doc_get(item, "size"), INT64_MAX, &block.bytes));
    TRY(read_topology(reading, item, &block.numa_nodes));
    return snapshot_hold_block(reading, holding, item, block);
}

static berth_status read_container(struct file_reading *reading, const struct doc_node *container,
                                   struct holder *holder)
{
    const char *name;
    struct holding *holding;
    const struct doc_node *devices = NULL, *blocks = NULL;
    TRY(snapshot_take_name(reading, container, "name", &name));
    TRY(snapshot_take_holding(reading, holder, name, &holding));
    TRY(snapshot_take_ids(reading, doc_get(container, spelling(container, "cpuIds", "cpu_ids")), NULL,
                          &holding->cpus));
    TRY(doc_list(&reading->source, container, "devices", &devices));
    TRY(doc_list(&reading->source, container, "memory", &blocks));
    for (EACH_CHILD(item, devices))
        TRY(read_devices(reading, item, holding));
    for (EACH_CHILD(item, blocks))
        TRY(read_block(reading, item, holding));
    return snapshot_read_reported_claims(reading, container, holder->key);
}

static berth_status read_reported_pod(struct file_reading *reading, const struct doc_node *pod)
{
    const char *namespace_name, *name;
    const struct doc_node *containers = NULL;
    struct holder *holder;
    TRY(snapshot_take_name(reading, pod, "name", &name));
    TRY(snapshot_take_name(reading, pod, "namespace", &namespace_name));
    const char *key = arena_printf(reading->arena, "%s/%s", namespace_name, name);
    if (!key)
        return FAIL_MEMORY(reading->source.error);
    TRY(snapshot_take_holder(reading, &reading->snapshot->reported, key, &holder));
    holder->namespace_name = namespace_name;
    holder->name = name;
    TRY(doc_list(&reading->source, pod, "containers", &containers));
    for (EACH_CHILD(container, containers))
        TRY(read_container(reading, container, holder));
    return BERTH_OK;
}

berth_status snapshot_read_pod_resources(struct file_reading *reading, const struct doc_node *root)
{
    const char *key = spelling(root, "podResources", "pod_resources");
    const struct doc_node *pods = NULL;
    TRY(doc_expect(&reading->source, root, DOC_MAP));
    TRY(doc_list(&reading->source, root, key, &pods));
    /* A node without pods answers {}. */
    if (!pods && root->count && root->items[0].kind != DOC_NULL)
        return DOC_FAIL(&reading->source, root, "podResources is missing; this must be the answer to List");
    for (EACH_CHILD(pod, pods))
        TRY(read_reported_pod(reading, pod));
    return BERTH_OK;
}
