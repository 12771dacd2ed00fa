/* Reads the quantities of DRA objects: counters, capacities and their request policies. */
#include "kube/dra/reader.h"

static berth_status read_quantity(struct dra_reader *reader, const struct doc_node *node,
                                  struct dra_quantity *quantity)
{
    if (!node->text)
        return DOC_FAIL(reader->source, node, "%s must be a quantity, such as 80Gi",
                        node->key ? node->key : "each value");
    char buffer[DOC_NUMBER_SIZE];
    const char *text = doc_scalar_text(node, buffer), *suffix = text + strspn(text, "+-0123456789.");
    struct quantity parsed;
    TRY(doc_wrap(reader->source, node, quantity_parse(text, &parsed, reader->source->error)));
    if (parsed.nanos < 0)
        return DOC_FAIL(reader->source, node, "%.60s is negative", text);
    quantity->nanos = parsed.nanos;
    quantity->notation = strchr(suffix, 'i') ? DRA_BINARY : *suffix && suffix[1] ? DRA_EXPONENT : DRA_DECIMAL;
    return BERTH_OK;
}

/* An entry of a map: NAME: QUANTITY or, if `boxed`, NAME: {value: QUANTITY}. */
static berth_status read_named(struct dra_reader *reader, const struct doc_node *entry, bool boxed,
                               struct dra_quantity *quantity)
{
    const struct doc_node *value = boxed ? doc_get(entry, "value") : entry;
    if (!value)
        return DOC_FAIL(reader->source, entry, "%s must have a value, as in {value: 80Gi}", entry->key);
    if (!(quantity->name = arena_strdup(reader->arena, entry->key)))
        return FAIL_MEMORY(reader->source->error);
    return read_quantity(reader, value, quantity);
}

berth_status dra_read_quantities(struct dra_reader *reader, const struct doc_node *map, const char *key,
                                 bool boxed, struct dra_quantities *quantities)
{
    const struct doc_node *entries = NULL;
    TRY(doc_map(reader->source, map, key, &entries));
    if (!entries)
        return BERTH_OK;
    if (entries->count > DRA_MAX_COUNTERS)
        return DOC_FAIL(reader->source, entries, "%s has %zu entries; the limit is %d", key, entries->count,
                        DRA_MAX_COUNTERS);
    if (!(quantities->items = ARENA_NEW(reader->arena, struct dra_quantity, entries->count)))
        return FAIL_MEMORY(reader->source->error);
    for (; quantities->count < entries->count; quantities->count++)
        TRY(read_named(reader, &entries->items[quantities->count], boxed,
                       &quantities->items[quantities->count]));
    return BERTH_OK;
}

static berth_status read_counter_set(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_counter_set *set = item;
    const char *key = strcmp(node->parent->key, "sharedCounters") == 0 ? "name" : "counterSet";
    doc_warn_near_misses(reader->source, node, WORDS(key, "counters"));
    TRY(dra_require_string(reader, node, key, &set->name));
    for (const struct dra_counter_set *earlier = set - (node - node->parent->items); earlier < set;
         earlier++) {
        if (strcmp(earlier->name, set->name) == 0)
            return DOC_FAIL(reader->source, node, "the counter set %s is named twice", set->name);
    }
    return dra_read_quantities(reader, node, "counters", true, &set->counters);
}

berth_status dra_read_counter_sets(struct dra_reader *reader, const struct doc_node *map, const char *key,
                                   size_t limit, struct dra_counter_sets *sets)
{
    return DRA_READ_LIST(reader, map, key, limit, read_counter_set, sets->items, sets->count);
}

static berth_status read_optional(struct dra_reader *reader, const struct doc_node *map, const char *key,
                                  const struct dra_quantity **quantity)
{
    if (!doc_get(map, key))
        return BERTH_OK;
    struct dra_quantity *read = ARENA_NEW(reader->arena, struct dra_quantity, 1);
    *quantity = read;
    return read ? read_quantity(reader, doc_get(map, key), read) : FAIL_MEMORY(reader->source->error);
}

static berth_status read_valid_values(struct dra_reader *reader, const struct doc_node *node,
                                      struct dra_quantities *values)
{
    const struct doc_node *list = NULL;
    TRY(doc_list(reader->source, node, "validValues", &list));
    if (list && list->count > DRA_MAX_VALID_VALUES)
        return DOC_FAIL(reader->source, list, "validValues has %zu entries; the limit is %d", list->count,
                        DRA_MAX_VALID_VALUES);
    for (size_t i = 0; list && i < list->count; i++) {
        struct dra_quantity *value = ARENA_PUSH(reader->arena, values->items, values->count);
        TRY(value ? read_quantity(reader, &list->items[i], value) : FAIL_MEMORY(reader->source->error));
        if (i && value->nanos <= value[-1].nanos)
            return DOC_FAIL(reader->source, &list->items[i], "validValues must ascend");
    }
    return BERTH_OK;
}

/* What the API server would say against a policy, or NULL. */
static const char *policy_fault(const struct dra_capacity *capacity, bool has_range)
{
    const struct dra_request_policy *policy = &capacity->policy;
    if (has_range && policy->valid_values.count)
        return "it cannot have both validValues and validRange";
    if (has_range && !policy->min)
        return "validRange needs a min";
    if (policy->step && !policy->step->nanos)
        return "the step must be above zero";
    if (!has_range && !policy->valid_values.count)
        return NULL;
    if (!policy->by_default)
        return "validValues and validRange need a default";
    struct dra_quantity amount;
    bool allowed = dra_capacity_amount(capacity, policy->by_default, &amount) &&
                   amount.nanos == policy->by_default->nanos;
    return allowed ? NULL : "the default is not among the amounts that it allows";
}

berth_status dra_read_capacity(struct dra_reader *reader, const struct doc_node *entry, bool shareable,
                               struct dra_capacity *capacity)
{
    const struct doc_node *node = NULL, *range = NULL;
    struct dra_request_policy *policy = &capacity->policy;
    doc_warn_near_misses(reader->source, entry, WORDS("value", "requestPolicy"));
    TRY(read_named(reader, entry, true, &capacity->value));
    TRY(doc_map(reader->source, entry, "requestPolicy", &node));
    if (!node)
        return BERTH_OK;
    doc_warn_near_misses(reader->source, node, WORDS("default", "validValues", "validRange"));
    TRY(doc_map(reader->source, node, "validRange", &range));
    doc_warn_near_misses(reader->source, range, WORDS("min", "max", "step"));
    TRY(read_optional(reader, node, "default", &policy->by_default));
    TRY(read_optional(reader, range, "min", &policy->min));
    TRY(read_optional(reader, range, "max", &policy->max));
    TRY(read_optional(reader, range, "step", &policy->step));
    TRY(read_valid_values(reader, node, &policy->valid_values));
    const char *fault = shareable ? policy_fault(capacity, range) : "it needs allowMultipleAllocations: true";
    return fault ? DOC_FAIL(reader->source, node, "the requestPolicy of %s: %s", entry->key, fault)
                 : BERTH_OK;
}
