/* Values that a BerthNode, a Node and a NodeResourceTopology have in common. */
#include "base/id_list.h"
#include "fleet/report/report.h"

berth_status read_ids(const struct doc_source *source, const struct doc_node *map, const char *key,
                      struct arena *arena, berth_id_list *ids)
{
    const char *text = NULL;
    TRY(doc_string(source, map, key, &text));
    return text ? doc_wrap(source, doc_get(map, key), id_list_parse(text, arena, ids, source->error))
                : BERTH_OK;
}

berth_status read_amount(const struct doc_source *source, const struct doc_node *value, const char *resource,
                         int64_t *amount)
{
    struct quantity quantity;
    if (!value)
        return BERTH_OK;
    if (!value->text)
        return DOC_FAIL(source, value, "an amount of %.100s must be a quantity", resource);
    TRY(doc_wrap(source, value, quantity_parse(value->text, &quantity, source->error)));
    *amount = MAX(quantity_amount(quantity, resource), 0);
    return BERTH_OK;
}

berth_status read_strings(const struct doc_source *source, const struct doc_node *list, struct arena *arena,
                          const char *const **strings, size_t *count)
{
    TRY(doc_expect(source, list, DOC_LIST));
    const char **items = ARENA_NEW(arena, const char *, list->count);
    if (!items)
        return FAIL_MEMORY(source->error);
    for (size_t i = 0; i < list->count; i++) {
        TRY(doc_expect(source, &list->items[i], DOC_STRING));
        items[i] = list->items[i].text;
    }
    *strings = items;
    *count = list->count;
    return BERTH_OK;
}

berth_status read_allocatable(const struct doc_source *source, const struct doc_node *amounts, bool only_new,
                              berth_node *node)
{
    if (!amounts)
        return BERTH_OK;
    TRY(doc_expect(source, amounts, DOC_MAP));
    if (amounts->count > MOST_RESOURCES)
        return DOC_FAIL(source, amounts, "more resources than the limit of %d", MOST_RESOURCES);
    for (EACH_CHILD(item, amounts)) {
        struct fit_entry *entry = fit_find(&node->fit, item->key);
        if (entry && only_new)
            continue;
        if (!entry && !(entry = fit_add(&node->fit, item->key, 0, &node->arena)))
            return FAIL_MEMORY(source->error);
        TRY(read_amount(source, item, item->key, &entry->allocatable));
    }
    return BERTH_OK;
}
