/* Opens the node that a BerthNode object describes. */
#include <inttypes.h>

#include "fleet/report/report.h"
#include "kube/names.h"

DEFINE_CLEANUP(berth_inventory *, berth_inventory_free)

static berth_status check_format(const struct doc_source *source, const struct doc_node *object)
{
    const struct doc_node *spec = doc_get(object, "spec");
    const char *failure = text_at(doc_get(object, "status"), "error");
    int64_t format = 0;
    if (*failure)
        return FAIL(source->error, BERTH_BAD_INPUT, "%s", failure);
    TRY(doc_integer(source, spec, "format", 1, INT64_MAX, &format));
    if (!format || !doc_get(spec, "machine") || !doc_get(spec, "policy") || !doc_get(object, "status"))
        return DOC_FAIL(source, object,
                        "a BerthNode needs spec.format, spec.machine, spec.policy and status");
    if (format > BERTH_REPORT_FORMAT)
        return DOC_FAIL(source, doc_get(spec, "format"),
                        "the report has format %" PRId64 ", but this berth reads up to %d; upgrade it",
                        format, BERTH_REPORT_FORMAT);
    const char *mode = text_at(spec, "mode");
    if (*mode && strcmp(mode, "kubelet") != 0 && strcmp(mode, "nri") != 0)
        return DOC_FAIL(source, doc_get(spec, "mode"), "this berth does not know the mode \"%.40s\"", mode);
    return BERTH_OK;
}

berth_status open_described_node(const struct doc_source *source, const berth_machine *machine,
                                 const struct text *policy, const char *name, berth_node **node)
{
    /* An inventory, even an empty one, says that the node has no other devices. */
    static const char no_devices[] = "{\"kind\":\"DeviceInventory\",\"resources\":{}}";
    CLEANUP(berth_config_freep) berth_config *config = NULL;
    CLEANUP(berth_inventory_freep) berth_inventory *inventory = NULL;
    if (policy->failed)
        return FAIL_MEMORY(source->error);
    TRY(berth_config_parse(source->file, policy->data, policy->length, NULL, &config, source->error));
    /* Whoever can write a report must not get to load code into its readers. */
    if (config->policy_plugin)
        return FAIL_AT(source->error, source->file, 0,
                       "the policy is a plugin's, which only its node can load");
    TRY(berth_inventory_parse(source->file, no_devices, strlen(no_devices), machine, NULL, &inventory,
                              source->error));
    berth_node_options options = {.size = sizeof options,
                                  .machine = machine,
                                  .config = config,
                                  .inventory = inventory,
                                  .node_name = name};
    return node_open(&options, node, source->error);
}

static berth_status read_place(const struct doc_source *source, const struct doc_node *map, const char *key,
                               const berth_node *node, numa_set *place)
{
    CLEANUP(arena_free) struct arena arena = {0};
    berth_id_list ids = {0};
    TRY(read_ids(source, map, key, &arena, &ids));
    *place = node_numa_set(node, ids);
    if ((size_t)numa_width(*place) != ids.count)
        return DOC_FAIL(source, doc_get(map, key), "names a NUMA node that the machine lacks");
    return BERTH_OK;
}

/* Withdrawn devices are listed at first, so that their holders can be restored, and then withdrawn. */
static berth_status read_devices(const struct doc_source *source, const struct doc_node *groups,
                                 bool with_withdrawn, berth_node *node)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct device *devices = NULL;
    size_t count = 0;
    bool changes = with_withdrawn;
    TRY(doc_expect(source, groups, DOC_LIST));
    for (EACH_CHILD(group, groups)) {
        const char *health = text_at(group, "health");
        const struct doc_node *ids = NULL;
        numa_set numa;
        if (!with_withdrawn && strcmp(health, "withdrawn") == 0) {
            changes = true;
            continue;
        }
        TRY(read_place(source, group, "numaNodes", node, &numa));
        TRY(doc_list(source, group, "ids", &ids));
        for (EACH_CHILD(id, ids)) {
            TRY(doc_expect(source, id, DOC_STRING));
            if (count == BERTH_MAX_DEVICES)
                return DOC_FAIL(source, groups, "more devices than the limit of %d", BERTH_MAX_DEVICES);
            struct device *device = ARENA_PUSH(&arena, devices, count);
            if (!device)
                return FAIL_MEMORY(source->error);
            *device = (struct device){id->text, numa, !*health};
        }
    }
    return changes ? node_update_devices(node, groups->key, devices, count, source->error) : BERTH_OK;
}

static berth_status read_unknown(const struct doc_source *source, const struct doc_node *entry,
                                 berth_node *node)
{
    berth_unknown unknown = {sizeof unknown, unknown_kind_named(text_at(entry, "kind")),
                             .message = text_at(entry, "message")};
    TRY(doc_string(source, entry, "resources", &unknown.resources));
    TRY(doc_string(source, entry, "remedy", &unknown.remedy));
    TRY(doc_integer(source, entry, "margin", 0, INT64_MAX, &unknown.margin));
    return berth_node_add_unknown(node, &unknown, source->error);
}

berth_status report_open(const struct doc_source *source, const struct doc_node *object, const char *name,
                         berth_node **opened)
{
    const struct doc_node *spec = doc_get(object, "spec"), *devices = NULL, *unknowns = NULL;
    CLEANUP(berth_machine_freep) berth_machine *machine = NULL;
    CLEANUP(node_closep) berth_node *node = NULL;
    CLEANUP(text_free) struct text policy = {0};
    TRY(check_format(source, object));
    TRY(report_read_machine(source, doc_get(spec, "machine"), &machine));
    TRY(doc_expect(source, doc_get(spec, "policy"), DOC_MAP));
    doc_write_json(doc_get(spec, "policy"), &policy);
    TRY(open_described_node(source, machine, &policy, name, &node));
    TRY(doc_map(source, spec, "devices", &devices));
    TRY(doc_list(source, doc_get(object, "status"), "unknowns", &unknowns));
    if ((devices && devices->count > MOST_RESOURCES) || (unknowns && unknowns->count > MOST_RESOURCES))
        return DOC_FAIL(source, object, "more resources or unknowns than the limit of %d", MOST_RESOURCES);
    for (EACH_CHILD(groups, devices)) {
        if (!strchr(groups->key, '/'))
            return DOC_FAIL(source, groups, "a device resource has a name such as example.com/gpu");
        TRY(read_devices(source, groups, true, node));
    }
    TRY(read_allocatable(source, doc_get(spec, "allocatable"), false, node));
    if (fit_find(&node->fit, MANAGEMENT_RESOURCE))
        TRY(node_partition_workloads(node, source->error));
    for (EACH_CHILD(entry, unknowns))
        TRY(read_unknown(source, entry, node));
    *opened = STEAL(node);
    return BERTH_OK;
}

static berth_status read_memory_group(const struct doc_source *source, const struct doc_node *entry,
                                      berth_node *node)
{
    struct memory_manager *memory = &node->memory;
    int64_t id = -1;
    numa_set group;
    TRY(doc_integer(source, entry, "numaNode", 0, INT32_MAX, &id));
    TRY(read_place(source, entry, "group", node, &group));
    numa_index numa = machine_find_numa(node->machine, id);
    if (numa == NO_NUMA || !numa_has(group, numa))
        return DOC_FAIL(source, entry, "a NUMA node must be in its own memory group");
    if (!memory->state.blocks[numa])
        return BERTH_OK;
    memory->state.groups[numa] = group;
    for (int type = 0; type < memory->type_count; type++) {
        int64_t *free = &memory_free_of(memory, &memory->state, type)[numa];
        TRY(read_amount(source, doc_get(doc_get(entry, "free"), memory->types[type].name), "memory", free));
        *free = MIN(*free, memory->types[type].per_numa[numa]);
    }
    return BERTH_OK;
}

berth_status report_restore(const struct doc_source *source, const struct doc_node *object,
                            const struct pod_completer *completer, berth_node *node)
{
    const struct doc_node *status = doc_get(object, "status"), *pods = NULL, *groups = NULL;
    CLEANUP(arena_free) struct arena arena = {0};
    TRY(doc_expect(source, status, DOC_MAP));
    TRY(doc_list(source, status, "pods", &pods));
    for (EACH_CHILD(entry, pods)) {
        berth_decision decision;
        arena_reset(&arena);
        TRY(report_read_pod(source, entry, &arena, &decision));
        if (completer)
            TRY(completer->complete(completer->context, &decision, &arena, source->error));
        berth_status restored = restore_holdings(node, &decision, source->error);
        TRY(doc_wrap(source, entry, restored == BERTH_CONFLICT ? BERTH_BAD_INPUT : restored));
    }
    TRY(doc_list(source, status, "memoryGroups", &groups));
    for (EACH_CHILD(entry, groups))
        TRY(read_memory_group(source, entry, node));
    for (EACH_CHILD(resource, doc_get(doc_get(object, "spec"), "devices")))
        TRY(read_devices(source, resource, false, node));
    return BERTH_OK;
}

berth_status report_check_size(const struct doc_source *source, size_t length)
{
    if (length <= BERTH_MAX_REPORT_BYTES)
        return BERTH_OK;
    return FAIL_AT(source->error, source->file, 0, "%zu bytes are more than the limit of 1 MiB", length);
}

berth_status berth_report_parse(const char *name, const char *text, size_t length, berth_node **opened,
                                berth_error *error)
{
    const struct doc_source source = {name ? name : "BerthNode", NULL, error};
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(node_closep) berth_node *node = NULL;
    const struct doc_node *object;
    TRY(report_check_size(&source, length));
    TRY(doc_parse_one(&source, text, length, &arena, &object));
    if (!object)
        return FAIL_AT(error, source.file, 0, "is empty; expected a BerthNode");
    TRY(report_open(&source, object, text_at(doc_get(object, "metadata"), "name"), &node));
    TRY(report_restore(&source, object, NULL, node));
    *opened = STEAL(node);
    return BERTH_OK;
}

const berth_machine *berth_node_machine(const berth_node *node)
{
    return node->machine;
}

const berth_config *berth_node_config(const berth_node *node)
{
    return node->config;
}
