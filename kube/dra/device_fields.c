/* Reads a device's attributes and capacities into the value that selectors see. */
#include "kube/dra/reader.h"

typedef berth_status value_reader(struct dra_reader *reader, const struct doc_node *node,
                                  struct cel_value *value);

static struct cel_value string_value(const char *text)
{
    return CEL_VALUE(CEL_STRING, .string = string_of(text));
}

static const struct attribute_type {
    const char *key, *list_key;
    enum cel_kind kind;
} attribute_types[] = {
    {"int", "ints", CEL_INT},
    {"bool", "bools", CEL_BOOL},
    {"string", "strings", CEL_STRING},
    {"version", "versions", CEL_VERSION},
};

static berth_status read_value(struct dra_reader *reader, const struct doc_node *node, enum cel_kind kind,
                               struct cel_value *value)
{
    value->kind = kind;
    if (kind == CEL_INT)
        return doc_as_integer(reader->source, node, INT64_MIN, INT64_MAX, &value->integer);
    if (kind == CEL_BOOL) {
        TRY(node->key ? doc_bool(reader->source, node->parent, node->key, &value->boolean)
                      : doc_expect(reader->source, node, DOC_BOOL));
        value->boolean |= !node->key && doc_is_true(node);
        return BERTH_OK;
    }
    if (!node->text)
        return doc_expect(reader->source, node, DOC_STRING);
    const char *text = arena_strdup(reader->arena, node->text);
    struct semver *version = kind == CEL_VERSION ? ARENA_NEW(reader->arena, struct semver, 1) : NULL;
    if (!text || (kind == CEL_VERSION && !version))
        return FAIL_MEMORY(reader->source->error);
    if (version && !semver_parse(string_of(text), false, version))
        return DOC_FAIL(reader->source, node, "\"%s\" is not a semantic version such as 1.2.0", text);
    *value = version ? CEL_VALUE(CEL_VERSION, .version = version) : string_value(text);
    return BERTH_OK;
}

static berth_status read_values(struct dra_reader *reader, const struct doc_node *list, enum cel_kind kind,
                                struct cel_value *value)
{
    TRY(doc_expect(reader->source, list, DOC_LIST));
    if (!list->count)
        return DOC_FAIL(reader->source, list, "%s cannot be empty", list->key);
    struct cel_value *items = ARENA_NEW(reader->arena, struct cel_value, list->count);
    if (!items)
        return FAIL_MEMORY(reader->source->error);
    for (size_t i = 0; i < list->count; i++)
        TRY(read_value(reader, &list->items[i], kind, &items[i]));
    *value = CEL_VALUE(CEL_LIST, .items = items, .count = list->count);
    return BERTH_OK;
}

static berth_status read_attribute(struct dra_reader *reader, const struct doc_node *node,
                                   struct cel_value *value)
{
    size_t given = 0;
    for (const struct attribute_type *type = attribute_types;
         type < attribute_types + COUNT_OF(attribute_types); type++) {
        const struct doc_node *single = doc_get(node, type->key), *list = doc_get(node, type->list_key);
        given += !!single + !!list;
        if (single || list)
            TRY(single ? read_value(reader, single, type->kind, value)
                       : read_values(reader, list, type->kind, value));
    }
    if (given == 1)
        return BERTH_OK;
    return DOC_FAIL(reader->source, node,
                    "attribute %s must have exactly one of int, bool, string and version, as in {int: 0}, or "
                    "of ints, bools, strings and versions",
                    node->key);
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

static berth_status count_values(struct dra_reader *reader, const struct doc_node *node,
                                 struct dra_device *device)
{
    size_t count = 0;
    for (size_t domain = 0; domain < device->attributes.count; domain++) {
        const struct cel_value *names = &device->attributes.items[2 * domain + 1], *values;
        for (size_t i = 0; i < names->count; i++) {
            count += dra_attribute_values(&names->items[2 * i + 1], &values);
            device->has_list |= names->items[2 * i + 1].kind == CEL_LIST;
        }
    }
    if (count <= DRA_MAX_ATTRIBUTE_VALUES)
        return BERTH_OK;
    return DOC_FAIL(reader->source, node, "a device's attributes have %zu values; the limit is %d", count,
                    DRA_MAX_ATTRIBUTE_VALUES);
}

static berth_status read_capacities(struct dra_reader *reader, const struct doc_node *map,
                                    struct dra_device *device)
{
    if (map && !(device->capacities = ARENA_NEW(reader->arena, struct dra_capacity, map->count)))
        return FAIL_MEMORY(reader->source->error);
    for (; map && device->capacity_count < map->count; device->capacity_count++)
        TRY(dra_read_capacity(reader, &map->items[device->capacity_count], device->shareable,
                              &device->capacities[device->capacity_count]));
    return BERTH_OK;
}

berth_status dra_read_device_fields(struct dra_reader *reader, const struct doc_node *node,
                                    struct dra_device *device)
{
    const char *driver = reader->slice->driver;
    const struct doc_node *attributes = NULL, *capacity = NULL;
    TRY(doc_map(reader->source, node, "attributes", &attributes));
    TRY(doc_map(reader->source, node, "capacity", &capacity));
    if ((attributes ? attributes->count : 0) + (capacity ? capacity->count : 0) > DRA_MAX_ATTRIBUTES)
        return DOC_FAIL(reader->source, node, "a device has at most %d attributes and capacities",
                        DRA_MAX_ATTRIBUTES);
    struct cel_value capacities;
    TRY(read_by_domain(reader, attributes, driver, read_attribute, &device->attributes));
    TRY(read_by_domain(reader, capacity, driver, read_capacity, &capacities));
    TRY(doc_bool(reader->source, node, "allowMultipleAllocations", &device->shareable));
    TRY(count_values(reader, attributes, device));
    const struct cel_value fields[][2] = {
        {string_value("driver"), string_value(driver)},
        {string_value("attributes"), device->attributes},
        {string_value("capacity"), capacities},
        {string_value("allowMultipleAllocations"), CEL_VALUE(CEL_BOOL, .boolean = device->shareable)},
    };
    device->fields = CEL_VALUE(CEL_MAP, .items = arena_copy(reader->arena, fields, sizeof fields),
                               .count = COUNT_OF(fields));
    if (!device->fields.items)
        return FAIL_MEMORY(reader->source->error);
    return dra_forgive_saved(reader, read_capacities(reader, capacity, device));
}
