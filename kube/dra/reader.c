#include "kube/dra/reader.h"

#include "base/document/lookup.h"
#include "base/text.h"

berth_status dra_read_list(struct dra_reader *reader, const struct doc_node *map, const char *key,
                           size_t limit, dra_item_reader *read, size_t item_size, void *array_address,
                           size_t *count)
{
    const struct doc_node *list = NULL;
    TRY(doc_list(reader->source, map, key, &list));
    if (!list)
        return BERTH_OK;
    if (list->count > limit)
        return DOC_FAIL(reader->source, list, "%s has %zu entries; the limit is %zu", key, list->count,
                        limit);
    char *array = arena_zeroed(reader->arena, list->count, item_size);
    if (!array)
        return FAIL_MEMORY(reader->source->error);
    for (size_t i = 0; i < list->count; i++) {
        TRY(doc_expect(reader->source, &list->items[i], DOC_MAP));
        TRY(read(reader, &list->items[i], array + i * item_size));
    }
    memcpy(array_address, &array, sizeof array);
    *count = list->count;
    return BERTH_OK;
}

berth_status dra_read_string(struct dra_reader *reader, const struct doc_node *map, const char *key,
                             const char **value)
{
    const char *text = "";
    TRY(doc_string(reader->source, map, key, &text));
    if (*text && !(*value = arena_strdup(reader->arena, text)))
        return FAIL_MEMORY(reader->source->error);
    return BERTH_OK;
}

static berth_status fail_missing(struct dra_reader *reader, const struct doc_node *map, const char *key)
{
    for (size_t i = 0; i < map->count; i++) {
        const struct doc_node *entry = &map->items[i];
        if (strcmp(entry->key, key) != 0 && near_miss(entry->key, WORDS(key)))
            return DOC_FAIL(reader->source, entry, "unknown key %s; did you mean %s?", entry->key, key);
    }
    return DOC_FAIL(reader->source, map, "%s is missing", key);
}

berth_status dra_require_string(struct dra_reader *reader, const struct doc_node *map, const char *key,
                                const char **value)
{
    *value = NULL;
    TRY(dra_read_string(reader, map, key, value));
    return *value ? BERTH_OK : fail_missing(reader, map, key);
}

berth_status dra_require_map(struct dra_reader *reader, const struct doc_node *map, const char *key,
                             const struct doc_node **value)
{
    *value = NULL;
    TRY(doc_map(reader->source, map, key, value));
    return *value ? BERTH_OK : fail_missing(reader, map, key);
}

berth_status dra_read_names(struct dra_reader *reader, const struct doc_node *map, const char *key,
                            struct dra_names *names)
{
    const struct doc_node *list = NULL;
    TRY(doc_list(reader->source, map, key, &list));
    for (size_t i = 0; list && i < list->count; i++) {
        if (!list->items[i].text)
            return DOC_FAIL(reader->source, &list->items[i], "%s must be a list of strings", key);
        const char **name = ARENA_PUSH(reader->arena, names->items, names->count);
        if (!name || !(*name = arena_strdup(reader->arena, list->items[i].text)))
            return FAIL_MEMORY(reader->source->error);
    }
    return BERTH_OK;
}

berth_status dra_read_choice(struct dra_reader *reader, const struct doc_node *node, const char *what,
                             const char *const *words, unsigned *index)
{
    if (!node)
        return BERTH_OK;
    for (*index = 0; words[*index]; ++*index)
        if (has_text(node, words[*index]))
            return BERTH_OK;
    CLEANUP(text_free) struct text choices = {0};
    for (; *words; words++)
        text_printf(&choices, "%s%s", !choices.length ? "" : words[1] ? ", " : " or ", *words);
    return DOC_FAIL(reader->source, node, "%s is \"%.60s\", but must be %s", what,
                    node->text ? node->text : "", text_string(&choices));
}

berth_status dra_read_word(struct dra_reader *reader, const struct doc_node *map, const char *key,
                           const char *const *words, const char **value)
{
    const char *word = "";
    unsigned index = 0;
    TRY(doc_string(reader->source, map, key, &word));
    if (!*word)
        return BERTH_OK;
    TRY(dra_read_choice(reader, doc_get(map, key), key, words, &index));
    *value = words[index];
    return BERTH_OK;
}

berth_status dra_unsupported(struct dra_reader *reader, const char *format, ...)
{
    if (*reader->unsupported)
        return BERTH_OK;
    CLEANUP(text_free) struct text clause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&clause, format, arguments);
    va_end(arguments);
    if (clause.failed || !(*reader->unsupported = arena_strdup(reader->arena, text_string(&clause))))
        return FAIL_MEMORY(reader->source->error);
    return BERTH_OK;
}

berth_status dra_forgive_saved(struct dra_reader *reader, berth_status status)
{
    if (status != BERTH_BAD_INPUT || !reader->saved)
        return status;
    return dra_unsupported(reader, "it was saved with a field that is not valid; apply it again");
}

const char *dra_other_key(const struct doc_node *map, const char *but)
{
    for (size_t i = 0; i < map->count; i++) {
        if (map->items[i].kind != DOC_NULL && strcmp(map->items[i].key, but) != 0)
            return map->items[i].key;
    }
    return "none";
}

static berth_status read_selector(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    const struct cel_program **program = item;
    const struct doc_node *cel = NULL;
    doc_warn_near_misses(reader->source, node, WORDS("cel"));
    TRY(doc_map(reader->source, node, "cel", &cel));
    if (!cel)
        return dra_unsupported(reader, "a selector is of an unknown kind (%s); berth knows cel",
                               dra_other_key(node, "cel"));
    const char *source;
    TRY(dra_require_string(reader, cel, "expression", &source));
    const struct doc_node *expression = doc_get(cel, "expression");
    berth_status status = cel_compile(source, reader->arena, program, reader->source->error);
    if (status != BERTH_OK)
        return doc_wrap(reader->source, expression, error_wrap(reader->source->error, status, "selector"));
    if ((*program)->type_error)
        doc_warn(reader->source, expression, "selector: %s; it fails on every device",
                 (*program)->type_error);
    return BERTH_OK;
}

berth_status dra_read_selectors(struct dra_reader *reader, const struct doc_node *map,
                                struct dra_selectors *selectors)
{
    return DRA_READ_LIST(reader, map, "selectors", DRA_MAX_SELECTORS, read_selector, selectors->items,
                         selectors->count);
}

berth_status dra_keep_json(struct dra_reader *reader, const struct doc_node *node, const char **json)
{
    CLEANUP(text_free) struct text text = {0};
    doc_write_json(node, &text);
    *json = text.failed ? NULL : arena_strdup(reader->arena, text_string(&text));
    return *json ? BERTH_OK : FAIL_MEMORY(reader->source->error);
}

static berth_status read_config(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_config *config = item;
    const struct doc_node *opaque = NULL;
    doc_warn_near_misses(reader->source, node, WORDS("requests", "opaque"));
    TRY(dra_read_names(reader, node, "requests", &config->requests));
    TRY(doc_map(reader->source, node, "opaque", &opaque));
    if (!opaque)
        return dra_unsupported(reader, "a configuration is of an unknown kind (%s); berth knows opaque",
                               dra_other_key(node, "requests"));
    const char *driver;
    TRY(dra_require_string(reader, opaque, "driver", &driver));
    return dra_keep_json(reader, opaque, &config->opaque);
}

berth_status dra_read_configs(struct dra_reader *reader, const struct doc_node *map,
                              struct dra_configs *configs)
{
    return DRA_READ_LIST(reader, map, "config", DRA_MAX_CONFIGS, read_config, configs->items, configs->count);
}

static berth_status read_node_rule(struct dra_reader *reader, const struct doc_node *node,
                                   struct dra_node_rule *rule)
{
    const char *key, *operation = "";
    TRY(doc_expect(reader->source, node, DOC_MAP));
    TRY(dra_require_string(reader, node, "key", &key));
    TRY(dra_read_word(reader, node, "operator", WORDS("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
                      &operation));
    rule->negated = strcmp(operation, "NotIn") == 0;
    bool is_name = strcmp(key, "metadata.name") == 0 || strcmp(key, "kubernetes.io/hostname") == 0;
    if (!is_name || !(rule->negated || strcmp(operation, "In") == 0))
        rule->label = key;
    return dra_read_names(reader, node, "values", &rule->values);
}

static berth_status read_node_term(struct dra_reader *reader, const struct doc_node *node, void *item)
{
    struct dra_node_term *term = item;
    const char *const *keys = WORDS("matchExpressions", "matchFields");
    doc_warn_near_misses(reader->source, node, keys);
    for (; *keys; keys++) {
        const struct doc_node *list = NULL;
        TRY(doc_list(reader->source, node, *keys, &list));
        for (size_t i = 0; list && i < list->count; i++) {
            struct dra_node_rule *rule = ARENA_PUSH(reader->arena, term->rules, term->count);
            TRY(rule ? read_node_rule(reader, &list->items[i], rule) : FAIL_MEMORY(reader->source->error));
        }
    }
    return BERTH_OK;
}

berth_status dra_read_node_selector(struct dra_reader *reader, const struct doc_node *map, const char *key,
                                    struct dra_nodes *nodes)
{
    const struct doc_node *selector = NULL;
    TRY(doc_map(reader->source, map, key, &selector));
    TRY(DRA_READ_LIST(reader, selector, "nodeSelectorTerms", SIZE_MAX, read_node_term, nodes->terms,
                      nodes->term_count));
    return selector && !nodes->term_count ? fail_missing(reader, selector, "nodeSelectorTerms") : BERTH_OK;
}
