/* The devices of a must-gather's node. Its Node says how many there are, PodResources names those in use, and
 * the SR-IOV operator's state names free virtual functions. */
#include <glob.h>
#include <inttypes.h>

#include "base/json_writer.h"
#include "tools/berth/cluster/must_gather.h"
#include "tools/common/files.h"

enum {
    DEEPEST_PCI_PATH = 10,
    NO_PLACE = -1,
};

struct device_list {
    struct gathered *node;
    const char *resource;
    struct text *json;
    struct table seen;
};

static void put_device(struct device_list *list, const char *id, long numa_node)
{
    if (!id || !*id || table_get(&list->seen, id))
        return;
    list->json->failed |= !table_put(&list->seen, id, list);
    json_open(list->json, NULL, '{');
    json_put_string(list->json, "id", id);
    if (numa_node >= 0)
        json_put_integers(list->json, "numaNodes", &(int64_t){numa_node}, 1);
    json_close(list->json, '}');
}

static void put_held_devices(struct device_list *list)
{
    for (EACH_CHILD(pod, doc_get(list->node->pod_resources, "pod_resources"))) {
        for (EACH_CHILD(container, doc_get(pod, "containers"))) {
            for (EACH_CHILD(grant, doc_get(container, "devices"))) {
                const struct doc_node *place = first_child(doc_get(doc_get(grant, "topology"), "nodes"));
                if (strcmp(text_at(grant, "resource_name"), list->resource) != 0)
                    continue;
                for (EACH_CHILD(id, doc_get(grant, "device_ids")))
                    put_device(list, id->text, place ? strtol(text_at(place, "ID"), NULL, 10) : NO_PLACE);
            }
        }
    }
}

static long read_numa_node(struct device_list *list, const char *path)
{
    CLEANUP(freep) char *digits = NULL;
    berth_status status = doc_read_file(path, &digits, &(size_t){0}, NULL);
    list->json->failed |= status == BERTH_NO_MEMORY;
    return status == BERTH_OK && *digits ? strtol(digits, NULL, 10) : NO_PLACE;
}

/* The links of /sys/bus/pci are not unpacked, so the device is looked for at each depth of its tree. */
static long numa_node_of(struct device_list *list, const char *address)
{
    CLEANUP(text_free) struct text pattern = {0};
    long numa_node = NO_PLACE;
    if (!list->node->sysinfo || !*address || address[strspn(address, "0123456789abcdef:.")] ||
        strstr(address, ".."))
        return NO_PLACE;
    for (int depth = 1; numa_node == NO_PLACE && depth <= DEEPEST_PCI_PATH; depth++) {
        glob_t found;
        text_clear(&pattern);
        put_glob_literal(&pattern, list->node->sysinfo);
        text_printf(&pattern, "/sys/devices%.*s/%s/numa_node", 2 * depth, "/*/*/*/*/*/*/*/*/*/*", address);
        list->json->failed |= pattern.failed;
        if (pattern.failed || glob(pattern.data, 0, NULL, &found) != 0)
            continue;
        numa_node = read_numa_node(list, found.gl_pathv[0]);
        globfree(&found);
    }
    return numa_node;
}

/* `range` is as "0-7". */
static void put_functions(struct device_list *list, const struct doc_node *state, const char *parent,
                          const char *range)
{
    char *end;
    long first = strtol(range, &end, 10), last = *end == '-' ? strtol(end + 1, NULL, 10) : first;
    for (EACH_CHILD(interface, doc_get(doc_get(state, "status"), "interfaces"))) {
        if (strcmp(text_at(interface, "pciAddress"), parent) != 0)
            continue;
        long numa_node = numa_node_of(list, parent);
        for (EACH_CHILD(function, doc_get(interface, "Vfs"))) {
            long id = strtol(text_at(function, "vfID"), NULL, 10);
            if (first <= id && id <= last)
                put_device(list, text_at(function, "pciAddress"), numa_node);
        }
    }
}

static void put_virtual_functions(struct device_list *list, const struct doc_node *state)
{
    for (EACH_CHILD(interface, doc_get(doc_get(state, "spec"), "interfaces")))
        for (EACH_CHILD(group, doc_get(interface, "vfGroups")))
            if (strcmp(text_at(group, "resourceName"), strchr(list->resource, '/') + 1) == 0)
                put_functions(list, state, text_at(interface, "pciAddress"), text_at(group, "vfRange"));
}

static berth_status put_resource(struct gathered *node, const struct doc_node *allocatable,
                                 const struct doc_node *state, struct text *json, berth_error *error)
{
    CLEANUP(text_free) struct text devices = {0};
    struct device_list list = {node, allocatable->key, &devices};
    int64_t count = allocatable->text ? strtoll(allocatable->text, NULL, 10) : 0;
    json_open(&devices, NULL, '[');
    put_held_devices(&list);
    put_virtual_functions(&list, state);
    int64_t named = (int64_t)list.seen.count;
    for (int64_t i = named; named && i < MIN(count, BERTH_MAX_DEVICES); i++) {
        const char *id = arena_printf(&node->arena, "unknown-%" PRId64, i);
        devices.failed |= !id;
        put_device(&list, id, NO_PLACE);
    }
    json_close(&devices, ']');
    table_free(&list.seen);
    /* A resource of which no device is named is left to the fit check, with the Node's count. */
    if (named)
        json_put_raw(json, list.resource, text_string(&devices));
    json->failed |= devices.failed;
    if (named >= count)
        return BERTH_OK;
    return gathered_note(
        node, BERTH_UNKNOWN_PLACE, list.resource,
        arena_printf(&node->arena, "the must-gather does not tell where the free %s are", list.resource),
        error);
}

berth_status gathered_inventory(struct gathered *node, const berth_machine *machine,
                                berth_inventory **inventory, berth_error *error)
{
    CLEANUP(text_free) struct text json = {0};
    const struct doc_node *state, *allocatable = doc_get(doc_get(node->node_object, "status"), "allocatable");
    if (!allocatable || allocatable->kind != DOC_MAP)
        return BERTH_OK;
    TRY(gathered_read(node, &state, error,
                      "namespaces/openshift-sriov-network-operator/sriovnetwork.openshift.io/"
                      "sriovnetworknodestates/%s.yaml",
                      node->name));
    json_open(&json, NULL, '{');
    json_put_string(&json, "kind", "DeviceInventory");
    json_open(&json, "resources", '{');
    for (EACH_CHILD(resource, allocatable))
        if (strchr(resource->key, '/') && !strstr(resource->key, "workload.openshift.io/"))
            TRY(put_resource(node, resource, state, &json, error));
    json_close(&json, '}');
    json_close(&json, '}');
    return json.failed ? FAIL_MEMORY(error)
                       : berth_inventory_parse("the must-gather's devices", json.data, json.length, machine,
                                               NULL, inventory, error);
}
