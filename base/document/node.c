/* Reads, copies and writes the nodes of a tree. */
#include <inttypes.h>
#include <string.h>

#include "base/document/scalar.h"
#include "base/json_writer.h"

static const char *const kind_names[] = {
    [DOC_NULL] = "empty",      [DOC_BOOL] = "true or false", [DOC_NUMBER] = "a number",
    [DOC_STRING] = "a string", [DOC_LIST] = "a list",        [DOC_MAP] = "a map",
};

/* Gives a shallow copy its own strings and items. */
static bool deepen(struct doc_node *node, struct arena *arena)
{
    if (!arena_keep_string(arena, &node->key) || !arena_keep_string(arena, &node->text) ||
        !arena_keep_string(arena, &node->file))
        return false;
    node->items = node->count ? arena_copy(arena, node->items, node->count * sizeof *node) : NULL;
    for (size_t i = 0; i < node->count; i++) {
        if (!node->items || !deepen(&node->items[i], arena))
            return false;
        node->items[i].parent = node;
    }
    return true;
}

struct doc_node *doc_copy(const struct doc_node *node, struct arena *arena)
{
    struct doc_node *copy = arena_copy(arena, node, sizeof *node);
    if (!copy || !deepen(copy, arena))
        return NULL;
    copy->parent = NULL;
    return copy;
}

const struct doc_node *doc_get(const struct doc_node *map, const char *key)
{
    if (!map || map->kind != DOC_MAP)
        return NULL;
    for (size_t i = 0; i < map->count; i++) {
        const struct doc_node *item = &map->items[i];
        if (strcmp(item->key, key) == 0)
            return item->kind == DOC_NULL ? NULL : item;
    }
    return NULL;
}

static const char *label_of(const struct doc_node *node)
{
    return node->key ? node->key : node->parent ? "this item" : "the document";
}

static const char *advice_for(const struct doc_node *node, enum doc_kind wanted)
{
    if (node->kind == DOC_MAP && wanted == DOC_LIST && node->line)
        return "; start each item with \"- \"";
    if (node->kind != DOC_STRING || !node->text)
        return "";
    if (wanted != DOC_NULL && scalar_kind(node->text) == wanted)
        return "; remove the quotes";
    if (strstr(node->text, DOC_NO_BREAK_SPACE))
        return "; it has a no-break space: use plain spaces";
    if (wanted == DOC_MAP && strchr(node->text, ':'))
        return "; is a space missing after the colon?";
    return "";
}

berth_status doc_expect(const struct doc_source *source, const struct doc_node *node, enum doc_kind kind)
{
    if (node->kind == kind)
        return BERTH_OK;
    if (!node->text)
        return DOC_FAIL(source, node, "%s must be %s, not %s%s", label_of(node), kind_names[kind],
                        kind_names[node->kind], advice_for(node, kind));
    const char *quote = node->kind == DOC_STRING ? "\"" : "";
    return DOC_FAIL(source, node, "%s must be %s, not %s%.60s%s%s", label_of(node), kind_names[kind], quote,
                    node->text, quote, advice_for(node, kind));
}

static berth_status get_of_kind(const struct doc_source *source, const struct doc_node *map, const char *key,
                                enum doc_kind kind, const struct doc_node **value)
{
    const struct doc_node *node = doc_get(map, key);
    if (!node)
        return BERTH_OK;
    TRY(doc_expect(source, node, kind));
    *value = node;
    return BERTH_OK;
}

berth_status doc_map(const struct doc_source *source, const struct doc_node *map, const char *key,
                     const struct doc_node **value)
{
    return get_of_kind(source, map, key, DOC_MAP, value);
}

berth_status doc_list(const struct doc_source *source, const struct doc_node *map, const char *key,
                      const struct doc_node **value)
{
    return get_of_kind(source, map, key, DOC_LIST, value);
}

berth_status doc_string(const struct doc_source *source, const struct doc_node *map, const char *key,
                        const char **value)
{
    const struct doc_node *node = doc_get(map, key);
    if (!node)
        return BERTH_OK;
    if (!node->text)
        return doc_expect(source, node, DOC_STRING);
    *value = node->text;
    return BERTH_OK;
}

berth_status doc_bool(const struct doc_source *source, const struct doc_node *map, const char *key,
                      bool *value)
{
    const struct doc_node *node = NULL;
    TRY(get_of_kind(source, map, key, DOC_BOOL, &node));
    if (node)
        *value = doc_is_true(node);
    return BERTH_OK;
}

berth_status doc_as_integer(const struct doc_source *source, const struct doc_node *node, int64_t lowest,
                            int64_t highest, int64_t *value)
{
    TRY(doc_expect(source, node, DOC_NUMBER));
    int64_t number;
    if (!scalar_integer(node->text, &number) || number < lowest || number > highest)
        return DOC_FAIL(source, node, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not %.60s",
                        label_of(node), lowest, highest, node->text);
    *value = number;
    return BERTH_OK;
}

berth_status doc_integer(const struct doc_source *source, const struct doc_node *map, const char *key,
                         int64_t lowest, int64_t highest, int64_t *value)
{
    const struct doc_node *node = doc_get(map, key);
    return node ? doc_as_integer(source, node, lowest, highest, value) : BERTH_OK;
}

/* JSON has no "+1", "09", ".5" or "1.". */
static void write_number(const struct doc_node *node, struct text *text)
{
    char buffer[DOC_NUMBER_SIZE];
    const char *number = doc_scalar_text(node, buffer);
    text_puts(text, *number == '-' ? "-" : "");
    number += strspn(number, "+-0");
    size_t whole = strspn(number, "0123456789");
    text_append(text, whole ? number : "0", MAX(whole, 1));
    number += whole;
    bool bare_point = number[0] == '.' && (number[1] < '0' || number[1] > '9');
    text_puts(text, number + bare_point);
}

static void write_items(const struct doc_node *node, struct text *text)
{
    text_puts(text, node->kind == DOC_MAP ? "{" : "[");
    for (size_t i = 0; i < node->count; i++) {
        json_key(text, node->items[i].key);
        doc_write_json(&node->items[i], text);
    }
    text_puts(text, node->kind == DOC_MAP ? "}" : "]");
}

void doc_write_json(const struct doc_node *node, struct text *text)
{
    switch (node->kind) {
    case DOC_NULL:
        text_puts(text, "null");
        break;
    case DOC_BOOL:
        text_puts(text, doc_is_true(node) ? "true" : "false");
        break;
    case DOC_NUMBER:
        write_number(node, text);
        break;
    case DOC_STRING:
        text_put_json_string(text, node->text);
        break;
    case DOC_LIST:
    case DOC_MAP:
        write_items(node, text);
        break;
    }
}
