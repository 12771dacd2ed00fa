/* Writes a node as a BerthNode object. */
#include "base/json_writer.h"
#include "base/rounded.h"
#include "fleet/report/report.h"

DEFINE_CLEANUP(const berth_view *, berth_view_free)

static const char *health_of(const struct device_resource *resource, size_t index)
{
    if (bits_has(resource->withdrawn, index))
        return "withdrawn";
    return resource->devices[index].healthy ? NULL : "unhealthy";
}

/* The devices from `first` on that have its place and health; each is marked as done. */
static void put_device_group(struct text *json, const berth_node *node,
                             const struct device_resource *resource, size_t first, device_bits *done)
{
    uint32_t ids[BERTH_MAX_NUMA_NODES];
    numa_set numa = resource->devices[first].numa;
    const char *health = health_of(resource, first);
    json_open(json, NULL, '{');
    if (numa)
        json_put_id_ranges(json, "numaNodes", machine_numa_ids(node->machine, numa, ids));
    if (health)
        json_put_string(json, "health", health);
    json_open(json, "ids", '[');
    for (size_t index = first; index < resource->count; index++) {
        if (resource->devices[index].numa == numa && health_of(resource, index) == health) {
            bits_set(done, index);
            json_put_string(json, NULL, resource->devices[index].id);
        }
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void put_devices(struct text *json, const berth_node *node)
{
    json_open(json, "devices", '{');
    for (size_t i = 0; i < node->devices.count; i++) {
        const struct device_resource *resource = node->devices.resources[i];
        CLEANUP(freep) device_bits *done = calloc(resource->words + 1, sizeof *done);
        json->failed |= !done;
        json_open(json, resource->name, '[');
        for (size_t first = 0; done && first < resource->count; first++)
            if (!bits_has(done, first))
                put_device_group(json, node, resource, first, done);
        json_close(json, ']');
    }
    json_close(json, '}');
}

void report_put_policy(struct text *json, const berth_node *node)
{
    CLEANUP(freep) char *policy = NULL;
    if (berth_config_write(node->config, true, &policy, NULL) == BERTH_OK)
        json_put_raw(json, "policy", policy);
    else
        json->failed = true;
}

static void put_spec(struct text *json, const berth_node *node, const char *mode)
{
    json_open(json, "spec", '{');
    json_put_integer(json, "format", BERTH_REPORT_FORMAT);
    json_put_string(json, "mode", mode ? mode : "kubelet");
    report_put_machine(json, node, true);
    report_put_policy(json, node);
    put_devices(json, node);
    json_open(json, "allocatable", '{');
    for (EACH_OF(entry, node->fit.entries, node->fit.count))
        json_put_string(json, entry->name, spell_amount(entry->allocatable, entry->name).text);
    json_close(json, '}');
    json_close(json, '}');
}

/* How a group's free memory is split among its NUMA nodes does not follow from the pods that are left. */
static void put_memory_groups(struct text *json, const berth_node *node)
{
    const struct memory_manager *memory = &node->memory;
    json_open(json, "memoryGroups", '[');
    FOR_EACH_NUMA (numa, node->map.all) {
        uint32_t ids[BERTH_MAX_NUMA_NODES];
        if (!memory->state.groups[numa])
            continue;
        json_open(json, NULL, '{');
        json_put_integer(json, "numaNode", node->machine->numa[numa].id);
        json_put_id_ranges(json, "group", machine_numa_ids(node->machine, memory->state.groups[numa], ids));
        json_open(json, "free", '{');
        for (int type = 0; type < memory->type_count; type++)
            json_put_string(json, memory->types[type].name,
                            BYTES_TEXT(memory_free_of(memory, &memory->state, type)[numa]));
        json_close(json, '}');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_unknowns(struct text *json, berth_unknowns unknowns)
{
    json_open(json, "unknowns", '[');
    for (size_t i = 0; i < unknowns.count; i++) {
        const berth_unknown *unknown = unknowns.items[i];
        json_open(json, NULL, '{');
        json_put_string(json, "kind", unknown_kind_name(unknown->kind));
        if (unknown->resources)
            json_put_string(json, "resources", unknown->resources);
        json_put_string(json, "message", unknown->message);
        if (unknown->remedy)
            json_put_string(json, "remedy", unknown->remedy);
        if (unknown->margin)
            json_put_integer(json, "margin", unknown->margin);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* As "cpu 14|16, memory 30Gi|62.5Gi, gpu 1|4". */
static void put_free(struct text *words, const berth_view *view)
{
    for (size_t i = 0; i < view->resource_count; i++) {
        const berth_resource_view *resource = view->resources[i];
        const char *slash = strchr(resource->name, '/');
        bool is_cpu = strcmp(resource->name, "cpu") == 0;
        bool pinned = slash || (is_cpu ? view->static_cpu : view->static_memory);
        if (!resource->numa_free || !resource->allocatable || !pinned)
            continue;
        text_printf(words, "%s%s ", words->length ? ", " : "", slash ? slash + 1 : resource->name);
        for (size_t numa = 0; numa < view->machine->numa_count; numa++) {
            int64_t free = resource->numa_free[numa];
            struct rounded shown = slash || is_cpu ? show_thousandths(is_cpu ? free : free * 1000)
                                                   : show_bytes(free, ROUND_DOWN);
            text_printf(words, "%s%s", numa ? "|" : "", shown.text);
        }
    }
}

/* For kubectl's columns; nothing reads it back. */
static void put_summary(struct text *json, const berth_node *node, const berth_view *view)
{
    CLEANUP(text_free) struct text words = {0};
    json_open(json, "summary", '{');
    json_put_string(json, "policy", view->topology_policy);
    json_put_string(json, "scope", view->pod_scope ? "pod" : "container");
    text_printf(&words, "1.%d", node->config->behaviour.minor);
    json_put_string(json, "version", text_string(&words));
    text_clear(&words);
    put_free(&words, view);
    json_put_string(json, "free", text_string(&words));
    json_put_integer(json, "pods", (int64_t)view->pod_count);
    json_put_integer(json, "unknowns", (int64_t)view->unknowns.count);
    json_close(json, '}');
    json->failed |= words.failed;
}

berth_status berth_report_write(berth_node *node, const char *name, const char *mode, char **written,
                                berth_error *error)
{
    CLEANUP(text_free) struct text json = {0};
    CLEANUP(berth_view_freep) const berth_view *view = NULL;
    LOCK_NODE(node);
    TRY(node_view(node, &view, error));
    json_open(&json, NULL, '{');
    json_put_string(&json, "apiVersion", "berth.internal/v1");
    json_put_string(&json, "kind", "BerthNode");
    json_open(&json, "metadata", '{');
    json_put_string(&json, "name", name);
    json_close(&json, '}');
    put_spec(&json, node, mode);
    json_open(&json, "status", '{');
    put_summary(&json, node, view);
    json_open(&json, "pods", '[');
    for (const struct admitted_pod *admitted = node->first; admitted; admitted = admitted->next)
        report_put_pod(&json, admitted);
    json_close(&json, ']');
    put_memory_groups(&json, node);
    put_unknowns(&json, view->unknowns);
    json_close(&json, '}');
    json_close(&json, '}');
    return text_take(&json, written, error);
}
