#include "base/document/builder.h"

#include <string.h>

#include "base/text.h"

enum {
    FEW_KEYS = 24, /* up to here, comparing keys beats hashing them */
    PROGRESS_BYTES = 1 << 20
};

const char builder_merge_key[] = "<<";

const char *builder_keep(struct builder *builder, const char *text, size_t length)
{
    static const char replacement[] = "\xef\xbf\xbd";
    if (!memchr(text, '\0', length))
        return arena_strndup(&builder->arena, text, length);
    char *copy = arena_alloc(&builder->arena, length * (sizeof replacement - 1) + 1), *out = copy;
    if (!copy)
        return NULL;
    for (size_t i = 0; i < length; i++)
        out = text[i] ? mempcpy(out, text + i, 1) : mempcpy(out, replacement, sizeof replacement - 1);
    *out = '\0';
    return copy;
}

static berth_status push(struct builder *builder, const struct doc_node *node)
{
    if (builder->pending_count == builder->pending_capacity) {
        size_t capacity = MAX(builder->pending_capacity * 2, 64);
        struct doc_node *larger = realloc(builder->pending, capacity * sizeof *larger);
        if (!larger)
            return FAIL_MEMORY(builder->source->error);
        builder->pending = larger;
        builder->pending_capacity = capacity;
    }
    builder->pending[builder->pending_count++] = *node;
    return BERTH_OK;
}

/* Points the items at their parent. Call it once the parent will move no more. */
static void set_parent_of_items(struct doc_node *node)
{
    for (size_t i = 0; i < node->count; i++)
        node->items[i].parent = node;
}

static void forget_document(struct builder *builder)
{
    arena_reset(&builder->arena);
    table_free(&builder->anchors);
    builder->depth = builder->pending_count = builder->alias_nodes = 0;
    builder->taken = builder->to_skip = 0;
}

void builder_start_over(struct builder *builder)
{
    size_t taken = builder->taken;
    forget_document(builder);
    builder->to_skip = taken;
    builder->bad_syntax = false;
}

static berth_status visit_document(struct builder *builder, struct doc_node *root)
{
    root->json_line = builder->json_line;
    set_parent_of_items(root);
    if (root->kind != DOC_NULL)
        TRY(builder->visitor->document(builder->visitor->context, root));
    forget_document(builder);
    return BERTH_OK;
}

/* Passes an item to the visitor. Its list and the root are still open, so it gets temporary copies as
 * parents. */
static berth_status offer_item(struct builder *builder, struct doc_node item, bool *taken)
{
    struct doc_node root = builder->open[0].node, list = builder->open[builder->depth - 1].node;
    root.items = builder->pending;
    root.count = builder->pending_count;
    root.json_line = list.json_line = builder->json_line;
    list.parent = builder->depth > 1 ? &root : NULL;
    list.items = &item;
    list.count = 1;
    item.parent = &list;
    set_parent_of_items(&root);
    for (size_t i = 0; i < root.count; i++)
        set_parent_of_items(&root.items[i]);
    set_parent_of_items(&item);
    return builder->visitor->item(builder->visitor->context, &item, taken);
}

static berth_status stream_item(struct builder *builder, struct open_node *list, const struct doc_node *item)
{
    bool taken = builder->taken < builder->to_skip;
    if (!taken)
        TRY(offer_item(builder, *item, &taken));
    list->streams = taken;
    if (!taken)
        return push(builder, item);
    builder->taken++;
    list->node.taken++;
    /* Frees the item, unless it has an anchor, which later items may refer to: builder_anchor clears the
     * mark. */
    if (list->mark.first)
        arena_rewind(&builder->arena, &list->mark);
    list->mark = builder->arena;
    return BERTH_OK;
}

/* A value in a map gets the key that was read last, and that key's line. */
static void name_node(const struct builder *builder, struct doc_node *node)
{
    const struct open_node *top = builder->depth ? &builder->open[builder->depth - 1] : NULL;
    node->key = top ? top->key : NULL;
    if (node->key)
        node->line = top->key_line;
}

static berth_status add(struct builder *builder, struct doc_node *node)
{
    name_node(builder, node);
    if (!builder->depth)
        return visit_document(builder, node);
    struct open_node *top = &builder->open[builder->depth - 1];
    top->key = NULL;
    return top->streams ? stream_item(builder, top, node) : push(builder, node);
}

berth_status builder_scalar(struct builder *builder, enum doc_kind kind, const char *text, unsigned line)
{
    return add(builder,
               &(struct doc_node){.kind = kind, .line = line, .text = kind == DOC_NULL ? NULL : text});
}

berth_status builder_refuse_depth(const struct builder *builder, unsigned line)
{
    return FAIL_AT(builder->source->error, builder->source->file, line ? line : builder->json_line,
                   "nested deeper than the limit of %d levels", DOC_MAX_DEPTH);
}

static bool holds_the_items(const struct builder *builder, const struct doc_node *list)
{
    return builder->depth == 0 || (builder->depth == 1 && list->key && strcmp(list->key, "items") == 0);
}

berth_status builder_open(struct builder *builder, enum doc_kind kind, unsigned line, const char *anchor)
{
    if (builder->depth == DOC_MAX_DEPTH)
        return builder_refuse_depth(builder, line);
    struct open_node *open = &builder->open[builder->depth];
    open->node = (struct doc_node){.kind = kind, .line = line};
    open->first = builder->pending_count;
    open->key = NULL;
    open->anchor = anchor;
    open->mark.first = NULL;
    name_node(builder, &open->node);
    open->streams =
        kind == DOC_LIST && builder->visitor->item && !anchor && holds_the_items(builder, &open->node);
    builder->depth++;
    return BERTH_OK;
}

/* Appends the entries of the maps that a << names, behind the map's own. */
static berth_status push_merged(struct builder *builder, struct doc_node merge)
{
    const struct doc_node *maps = merge.kind == DOC_LIST ? merge.items : &merge;
    for (size_t i = 0; i < (merge.kind == DOC_LIST ? merge.count : 1); i++) {
        if (maps[i].kind != DOC_MAP)
            return DOC_FAIL(builder->source, &merge, "<< merges a map or a list of maps, such as *name");
        for (size_t j = 0; j < maps[i].count; j++)
            TRY(push(builder, &maps[i].items[j]));
    }
    return BERTH_OK;
}

/* The entries of a map, while duplicate keys are being removed. */
struct entries {
    struct doc_node *items;
    size_t count;
    struct table index; /* unused for a few keys */
};

static void entries_free(struct entries *entries)
{
    table_free(&entries->index);
}

/* Returns the earlier entry with the same key, or keeps this one and returns NULL. */
static struct doc_node *keep_if_new(struct entries *entries, const struct doc_node *entry)
{
    if (entries->index.slots) {
        struct doc_node *earlier = table_get(&entries->index, entry->key);
        if (earlier)
            return earlier;
        table_put(&entries->index, entry->key, &entries->items[entries->count]);
    } else {
        for (size_t i = 0; i < entries->count; i++)
            if (strcmp(entries->items[i].key, entry->key) == 0)
                return &entries->items[i];
    }
    struct doc_node *place = &entries->items[entries->count++];
    if (place != entry)
        *place = *entry;
    return NULL;
}

static void keep_own_entries(const struct builder *builder, struct entries *entries, size_t count)
{
    for (const struct doc_node *entry = entries->items; entry < entries->items + count; entry++) {
        struct doc_node *earlier = entry->key == builder_merge_key ? NULL : keep_if_new(entries, entry);
        if (!earlier)
            continue;
        bool second_object = builder->depth == 1 && strcmp(entry->key, "kind") == 0;
        doc_warn(builder->source, entry, "duplicate key \"%.100s\": the last one counts%s", entry->key,
                 second_object ? "; is a --- line missing between two objects?" : "");
        *earlier = *entry;
    }
}

static void keep_merged_entries(const struct builder *builder, struct entries *entries, size_t from,
                                size_t to, unsigned merge_line)
{
    const struct doc_node *own_end = entries->items + entries->count;
    for (size_t i = from; i < to; i++) {
        const struct doc_node *own = keep_if_new(entries, &entries->items[i]);
        if (own && own < own_end && own->line < merge_line)
            doc_warn(
                builder->source, own,
                "\"%.100s\" overrides the << below it, but kubectl may take the merged value; put << first",
                own->key);
    }
}

static berth_status resolve_keys(struct builder *builder, size_t first)
{
    size_t own_count = builder->pending_count - first;
    unsigned merge_line = 0;
    for (size_t i = first; i < first + own_count; i++) {
        if (builder->pending[i].key != builder_merge_key)
            continue;
        merge_line = builder->pending[i].line;
        TRY(push_merged(builder, builder->pending[i]));
    }
    size_t count = builder->pending_count - first;
    CLEANUP(entries_free) struct entries entries = {.items = builder->pending + first};
    if (count > FEW_KEYS && !table_reserve(&entries.index, count))
        return FAIL_MEMORY(builder->source->error);
    keep_own_entries(builder, &entries, own_count);
    keep_merged_entries(builder, &entries, own_count, count, merge_line);
    builder->pending_count = first + entries.count;
    return BERTH_OK;
}

berth_status builder_close(struct builder *builder)
{
    struct open_node *top = &builder->open[builder->depth - 1];
    struct doc_node *node = &top->node;
    if (node->kind == DOC_MAP && builder->pending_count > top->first)
        TRY(resolve_keys(builder, top->first));
    node->count = builder->pending_count - top->first;
    if (node->count) {
        node->items = arena_copy(&builder->arena, builder->pending + top->first, node->count * sizeof *node);
        if (!node->items)
            return FAIL_MEMORY(builder->source->error);
        for (size_t i = 0; i < node->count; i++)
            set_parent_of_items(&node->items[i]);
    }
    builder->pending_count = top->first;
    builder->depth--;
    if (top->anchor)
        TRY(builder_anchor(builder, top->anchor, node));
    return add(builder, node);
}

berth_status builder_anchor(struct builder *builder, const char *anchor, const struct doc_node *node)
{
    struct doc_node *kept = arena_copy(&builder->arena, node, sizeof *node);
    if (!kept || !table_put(&builder->anchors, anchor, kept))
        return FAIL_MEMORY(builder->source->error);
    for (size_t i = 0; i < MIN(builder->depth, 2); i++)
        builder->open[i].mark = (struct arena){0};
    return BERTH_OK;
}

/* Gives an alias items of its own, so that each node has one parent. Strings stay shared. */
static berth_status expand(struct builder *builder, struct doc_node *node, size_t depth, unsigned line)
{
    const struct doc_source *source = builder->source;
    builder->alias_bytes += (node->text ? strlen(node->text) : 0) + (node->key ? strlen(node->key) : 0);
    if (++builder->alias_nodes > DOC_MAX_ALIAS_NODES)
        return FAIL_AT(source->error, source->file, line,
                       "aliases add more than the limit of %d nodes to a document", DOC_MAX_ALIAS_NODES);
    if (builder->alias_bytes > DOC_MAX_BYTES)
        return FAIL_AT(source->error, source->file, line,
                       "aliases add more than the limit of %d MiB of text to a file", DOC_MAX_MEBIBYTES);
    if (node->kind >= DOC_LIST && depth == DOC_MAX_DEPTH)
        return builder_refuse_depth(builder, line);
    if (!node->count)
        return BERTH_OK;
    node->items = arena_copy(&builder->arena, node->items, node->count * sizeof *node);
    if (!node->items)
        return FAIL_MEMORY(source->error);
    set_parent_of_items(node);
    for (size_t i = 0; i < node->count; i++)
        TRY(expand(builder, &node->items[i], depth + 1, line));
    return BERTH_OK;
}

berth_status builder_alias(struct builder *builder, const char *anchor, unsigned line)
{
    const struct doc_node *target = table_get(&builder->anchors, anchor);
    if (!target && builder_may_hold_secret(builder))
        return FAIL_AT(builder->source->error, builder->source->file, line,
                       "an alias has no anchor that ends earlier in this document; put a value that starts "
                       "with * in quotes");
    if (!target)
        return FAIL_AT(builder->source->error, builder->source->file, line,
                       "*%.100s has no anchor &%.100s that ends earlier in this document", anchor, anchor);
    struct doc_node node = *target;
    node.line = line;
    TRY(expand(builder, &node, builder->depth, line));
    if (!builder_wants_key(builder))
        return add(builder, &node);
    if (!node.text)
        return DOC_FAIL(builder->source, &node, "a key must be a string, and *%.100s is not", anchor);
    builder_key(builder, node.text, line);
    return BERTH_OK;
}

unsigned builder_line_at(struct builder *builder, const char *at)
{
    if (at < builder->counted)
        builder->counted_lines -= count_newlines(at, builder->counted);
    else
        builder->counted_lines += count_newlines(builder->counted, at);
    builder->counted = at;
    return builder->counted_lines + 1;
}

void builder_progress(struct builder *builder, const char *at)
{
    bool long_input_ends = at == builder->end && builder->reported > builder->start && builder->reported < at;
    if (!builder->visitor->progress || (at - builder->reported < PROGRESS_BYTES && !long_input_ends))
        return;
    builder->reported = at;
    builder->visitor->progress(builder->visitor->context, (size_t)(at - builder->start),
                               (size_t)(builder->end - builder->start));
}

void builder_free(struct builder *builder)
{
    arena_free(&builder->arena);
    table_free(&builder->anchors);
    free(builder->pending);
    free(builder->open);
}
