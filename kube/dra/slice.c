/* Reads a ResourceSlice, and builds for each device the value that selectors see. */
#include "kube/dra/reader.h"

typedef berth_status value_reader(struct dra_reader *reader, const struct doc_node *node,
                                  struct cel_value *value);

static struct cel_value string_value(const char *text)
{
    return CEL_VALUE(CEL_STRING, .string = string_of(text));
}

static berth_status read_attribute(struct dra_reader *reader, const struct doc_node *node,
                                   struct cel_value *value)
{
    const struct doc_node *integer = doc_get(node, "int"), *boolean = doc_get(node, "bool"),
                          *string = doc_get(node, "string"), *version = doc_get(node, "version");
    if (!!integer + !!boolean + !!string + !!version != 1)
        return DOC_FAIL(reader->source, node,
                        "attribute %s must have exactly one of int, bool, string and version, as in {int: 0}",
                        node->key);
    value->kind = integer ? CEL_INT : CEL_BOOL;
    if (integer)
        return doc_as_integer(reader->source, integer, INT64_MIN, INT64_MAX, &value->integer);
    if (boolean)
        return doc_bool(reader->source, node, "bool", &value->boolean);
    const char *text = "";
    TRY(dra_read_string(reader, node, string ? "string" : "version", &text));
    *value = string_value(text);
    if (!version)
        return BERTH_OK;
    struct semver *parsed = ARENA_NEW(reader->arena, struct semver, 1);
    if (parsed && !semver_parse(value->string, false, parsed))
        return DOC_FAIL(reader->source, version, "\"%s\" is not a semantic version such as 1.2.0", text);
    *value = CEL_VALUE(CEL_VERSION, .version = parsed);
    return parsed ? BERTH_OK : FAIL_MEMORY(reader->source->error);
}

static berth_status read_capacity(struct dra_reader *reader, const struct doc_node *node,
                                  struct cel_value *value)
{
    const struct doc_node *amount = doc_get(node, "value");
    if (!amount || !amount->text)
        return DOC_FAIL(reader->source, node, "capacity %s must have a value, as in {value: 80Gi}",
                        node->key);
    char buffer[DOC_NUMBER_SIZE];
    value->kind = CEL_QUANTITY;
    return doc_wrap(reader->source, amount,
                    quantity_parse(doc_scalar_text(amount, buffer), &value->quantity, reader->source->error));
}

/* The map's value for `key`: a new one is null. NULL when out of memory. */
static struct cel_value *entry_for(struct arena *arena, struct cel_value *map, struct cel_string key)
{
    struct cel_run run = {.arena = arena, .steps = CEL_MAX_STEPS};
    struct cel_value name = CEL_VALUE(CEL_STRING, .string = key);
    map->kind = CEL_MAP;
    if (!cel_find(&run, map, &name) && !cel_insert(&run, map, &name, &(struct cel_value){0}))
        return NULL;
    return (struct cel_value *)cel_find(&run, map, &name);
}

static berth_status read_by_domain(struct dra_reader *reader, const struct doc_node *map, const char *driver,
                                   value_reader *read, struct cel_value *domains)
{
    *domains = CEL_VALUE(CEL_MAP, .by_domain = true);
    for (size_t i = 0; map && i < map->count; i++) {
        const struct doc_node *node = &map->items[i];
        const char *key = arena_strdup(reader->arena, node->key), *slash = key ? strchr(key, '/') : NULL;
        struct cel_string domain =
            slash ? (struct cel_string){key, (size_t)(slash - key)} : string_of(driver);
        struct cel_value *names = key ? entry_for(reader->arena, domains, domain) : NULL;
        struct cel_value *value =
            names ? entry_for(reader->arena, names, string_of(slash ? slash + 1 : key)) : NULL;
        if (!value)
            return FAIL_MEMORY(reader->source->error);
        if (value->kind != CEL_NULL)
            return DOC_FAIL(reader->source, node, "%s is there twice: with and without the driver's domain",
                            key);
        TRY(read(reader, node, value));
    }
    return BERTH_OK;
}

static berth_status read_fields(struct dra_reader *reader, const struct doc_node *node, const char *driver,
                                struct dra_device *device)
{
    const struct doc_node *attributes = NULL, *capacity = NULL;
    TRY(doc_map(reader->source, node, "attributes", &attributes));
    TRY(doc_map(reader->source, node, "capacity", &capacity));
    if ((attributes ? attributes->count : 0) + (capacity ? capacity->count : 0) > DRA_MAX_ATTRIBUTES)
        return DOC_FAIL(reader->source, node, "a device has at most %d attributes and capacities",
                        DRA_MAX_ATTRIBUTES);
    struct cel_value capacities;
    bool shareable = false;
    TRY(read_by_domain(reader, attributes, driver, read_attribute, &device->attributes));
    TRY(read_by_domain(reader, capacity, driver, read_capacity, &capacities));
    TRY(doc_bool(reader->source, node, "allowMultipleAllocations", &shareable));
    const struct cel_value fields[][2] = {
        {string_value("driver"), string_value(driver)},
        {string_value("attributes"), device->attributes},
        {string_value("capacity"), capacities},
        {string_value("allowMultipleAllocations"), CEL_VALUE(CEL_BOOL, .boolean = shareable)},
    };
    device->fields = CEL_VALUE(CEL_MAP, .items = arena_copy(reader->arena, fields, sizeof fields),
                               .count = COUNT_OF(fields));
    if (!device->fields.items)
        return FAIL_MEMORY(reader->source->error);
    return shareable ? dra_unsupported(reader, "berth does not implement allowMultipleAllocations")
                     : BERTH_OK;
}

static berth_status read_taint(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_taint *taint = item;
    taint->value = "";
    TRY(dra_require_string(reader, node, "key", &taint->key));
    TRY(dra_read_string(reader, node, "value", &taint->value));
    return dra_require_string(reader, node, "effect", &taint->effect);
}

static berth_status read_taints(struct dra_reader *reader, const struct doc_node *node,
                                struct dra_taints *taints)
{
    size_t count = 0;
    TRY(DRA_READ_LIST(reader, node, "taints", DRA_MAX_TAINTS, read_taint, taints->items, count));
    for (size_t i = 0; i < count; i++) {
        const char *effect = taints->items[i].effect;
        if (strcmp(effect, "NoSchedule") == 0 || strcmp(effect, "NoExecute") == 0)
            taints->items[taints->count++] = taints->items[i];
        else if (strcmp(effect, "None") != 0)
            TRY(dra_unsupported(reader, "a taint has the unknown effect %s", effect));
    }
    return BERTH_OK;
}

static berth_status read_nodes(struct dra_reader *reader, const struct doc_node *node,
                               struct dra_nodes *nodes)
{
    bool all = false;
    TRY(dra_read_string(reader, node, "nodeName", &nodes->name));
    TRY(dra_read_node_selector(reader, node, "nodeSelector", nodes));
    TRY(doc_bool(reader->source, node, "allNodes", &all));
    if (!!nodes->name + !!nodes->term_count + all > 1)
        return DOC_FAIL(reader->source, node, "only one of nodeName, nodeSelector and allNodes may be set");
    return BERTH_OK;
}

static berth_status note_unsupported_lists(struct dra_reader *reader, const struct doc_node *node)
{
    for (const char *const *key = KEYS("consumesCounters", "bindingConditions"); *key; key++) {
        const struct doc_node *list = NULL;
        TRY(doc_list(reader->source, node, *key, &list));
        if (list && list->count)
            TRY(dra_unsupported(reader, "berth does not implement %s", *key));
    }
    return BERTH_OK;
}

/* Where this version has the device's fields. Those in the other version's place would be lost. */
static berth_status find_body(struct dra_reader *reader, const struct doc_node *node,
                              const struct doc_node **body)
{
    if (reader->version == DRA_V1) {
        *body = node;
        const struct doc_node *basic = doc_get(node, "basic");
        return basic
                   ? DOC_FAIL(reader->source, basic, "basic belongs to v1beta1; move its fields up one level")
                   : BERTH_OK;
    }
    if (doc_get(node, "attributes") || doc_get(node, "capacity"))
        return DOC_FAIL(reader->source, node,
                        "in v1beta1, a device's attributes and capacity go under basic");
    doc_warn_near_misses(reader->source, node, KEYS("name", "basic"));
    return doc_map(reader->source, node, "basic", body);
}

static berth_status read_device(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_device *device = item;
    const struct doc_node *body = NULL;
    reader->unsupported = &device->unsupported;
    TRY(dra_require_string(reader, node, "name", &device->name));
    TRY(find_body(reader, node, &body));
    doc_warn_near_misses(reader->source, body,
                         KEYS("attributes", "capacity", "taints", "nodeName", "nodeSelector", "allNodes",
                              "consumesCounters", "bindingConditions", "allowMultipleAllocations"));
    TRY(read_fields(reader, body, reader->driver, device));
    TRY(read_taints(reader, body, &device->taints));
    TRY(read_nodes(reader, body, &device->nodes));
    return note_unsupported_lists(reader, body);
}

berth_status dra_read_slice(struct dra_reader *reader, const struct doc_node *document, berth_object *object)
{
    struct dra_slice *slice = &object->slice;
    const struct doc_node *spec, *pool;
    TRY(dra_require_map(reader, document, "spec", &spec));
    doc_warn_near_misses(reader->source, spec,
                         KEYS("driver", "pool", "nodeName", "nodeSelector", "allNodes", "devices"));
    TRY(dra_require_string(reader, spec, "driver", &slice->driver));
    TRY(dra_require_map(reader, spec, "pool", &pool));
    doc_warn_near_misses(reader->source, pool, KEYS("name", "generation", "resourceSliceCount"));
    TRY(dra_require_string(reader, pool, "name", &slice->pool));
    TRY(doc_integer(reader->source, pool, "generation", 0, INT64_MAX, &slice->generation));
    TRY(doc_integer(reader->source, pool, "resourceSliceCount", 1, INT64_MAX, &slice->pool_slice_count));
    TRY(read_nodes(reader, spec, &slice->nodes));
    reader->driver = slice->driver;
    return DRA_READ_LIST(reader, spec, "devices", DRA_MAX_SLICE_DEVICES, read_device, slice->devices,
                         slice->device_count);
}
