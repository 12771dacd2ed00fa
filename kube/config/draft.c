#include "kube/config/draft.h"

#include <stdio.h>
#include <string.h>

#include "base/document/lookup.h"
#include "kube/config/flags.h"
#include "kube/config/reading.h"

void policy_draft_free(struct policy_draft *draft)
{
    arena_free(&draft->arena);
}

void *policy_draft_kept(struct policy_draft *draft, void *pointer)
{
    draft->out_of_memory |= !pointer;
    return pointer;
}

bool policy_draft_has_room(struct policy_draft *draft, size_t count)
{
    draft->value_count += count;
    draft->out_of_memory |= draft->value_count > MOST_DRAFT_VALUES;
    return !draft->out_of_memory;
}

void set_lines(struct doc_node *node, unsigned line)
{
    node->line = line;
    for (size_t i = 0; i < node->count; i++)
        set_lines(&node->items[i], line);
}

static void set_files(struct doc_node *node, const char *file)
{
    node->file = file;
    for (size_t i = 0; i < node->count; i++)
        set_files(&node->items[i], file);
}

const struct doc_node *setting_at(const struct doc_node *map, const char *path)
{
    char key[LONGEST_KEY + 1];
    for (size_t length; path && *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        snprintf(key, sizeof key, "%.*s", (int)length, path);
        map = doc_get(map, key);
    }
    return path ? map : NULL;
}

struct doc_node *policy_draft_put(struct policy_draft *draft, struct doc_node *map, struct doc_node value)
{
    if (!map || !policy_draft_has_room(draft, map->count + 1))
        return NULL;
    struct doc_node *items =
        policy_draft_kept(draft, ARENA_NEW(&draft->arena, struct doc_node, map->count + 1));
    if (!items)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < map->count; i++)
        if (!value.key || strcmp(map->items[i].key, value.key) != 0)
            items[count++] = map->items[i];
    items[count] = value;
    map->items = items;
    map->count = count + 1;
    return &items[count];
}

struct doc_node *policy_draft_set(struct policy_draft *draft, const char *key, enum doc_kind kind,
                                  const char *text, const struct doc_node *cause)
{
    struct doc_node value = {kind, cause->line, key, text, .file = cause->file};
    draft->out_of_memory |= !arena_keep_string(&draft->arena, &value.text);
    return policy_draft_put(draft, &draft->settings, value);
}

void policy_draft_patch(struct policy_draft *draft, struct doc_node *map, const struct doc_node *patch)
{
    CLEANUP(table_free) struct table by_key = {0};
    size_t most = map->count + patch->count;
    if (!policy_draft_has_room(draft, most))
        return;
    struct doc_node *items = ARENA_NEW(&draft->arena, struct doc_node, most);
    if (!policy_draft_kept(draft, table_reserve(&by_key, most) ? items : NULL))
        return;
    for (size_t i = 0; i < map->count; i++) {
        items[i] = map->items[i];
        table_put(&by_key, items[i].key, &items[i]);
    }
    for (EACH_OF(value, patch->items, patch->count)) {
        struct doc_node *item = table_get(&by_key, value->key);
        if (item && item->kind == DOC_MAP && value->kind == DOC_MAP) {
            policy_draft_patch(draft, item, value);
            item->line = value->line;
            item->file = value->file;
            continue;
        }
        item = item ? item : &items[by_key.count];
        *item = *value;
        table_put(&by_key, item->key, item);
    }
    map->items = items;
    map->count = by_key.count;
}

/* The kubelet ignores what it does not know, so such a setting would be lost in silence. */
static void warn_if_lost(const struct doc_source *source, const struct doc_node *item)
{
    const char *meant = config_near_key(item->key);
    bool like_flag = strpbrk(item->key, "-_");
    if (!meant && !config_is_key(item->key))
        meant = flags_key_meant(item->key);
    if (meant)
        doc_warn(source, item, "unknown key \"%s\" is ignored; did you mean \"%s\"?", item->key, meant);
    else if (like_flag && item->text)
        doc_warn(source, item,
                 "unknown key \"%.100s\" is ignored; an option belongs under cpuManagerPolicyOptions or "
                 "topologyManagerPolicyOptions",
                 item->key);
    for (size_t i = 0; item->kind == DOC_MAP && i < item->count; i++)
        if (config_is_key(item->items[i].key) && !doc_get(item->parent, item->items[i].key))
            doc_warn(source, &item->items[i], "%s is ignored under \"%.100s\"; move it up one level",
                     item->items[i].key, item->key);
}

berth_status policy_draft_merge(struct policy_draft *draft, const struct doc_node *map)
{
    TRY(doc_expect(draft->source, map, DOC_MAP));
    /* Only the keys that bear on admission are kept, so that many drop-ins take linear time. */
    struct doc_node patch = {DOC_MAP};
    for (EACH_OF(item, map->items, map->count)) {
        warn_if_lost(draft->source, item);
        if (!config_is_key(item->key))
            continue;
        struct doc_node *copy = doc_copy(item, &draft->arena);
        if (!copy)
            return FAIL_MEMORY(draft->source->error);
        if (draft->source->file != draft->origin.file)
            set_files(copy, draft->source->file);
        policy_draft_put(draft, &patch, *copy);
    }
    policy_draft_patch(draft, &draft->settings, &patch);
    if (draft->source->file == draft->origin.file)
        draft->settings.line = map->line;
    return BERTH_OK;
}

berth_status policy_draft_merge_embedded(struct policy_draft *draft, const struct doc_node *string)
{
    TRY(doc_expect(draft->source, string, DOC_STRING));
    /* A block of text starts on the line after its key: padded so, its lines are those of the file. */
    CLEANUP(text_free) struct text padded = {0};
    for (unsigned i = 0; i < string->line; i++)
        text_puts(&padded, "\n");
    text_puts(&padded, string->text);
    if (padded.failed)
        return FAIL_MEMORY(draft->source->error);
    const struct doc_node *root;
    TRY(doc_parse_one(draft->source, text_string(&padded), padded.length, &draft->arena, &root));
    const struct doc_node *kind = doc_get(root, "kind");
    if (!root || root->kind != DOC_MAP || (kind && !has_text(kind, "KubeletConfiguration")))
        return DOC_FAIL(draft->source, string, "\"%s\" does not hold a KubeletConfiguration", string->key);
    if (!string->line || !root->line)
        set_lines((struct doc_node *)root, string->line);
    return policy_draft_merge(draft, root);
}

void policy_draft_add_pages(struct policy_draft *draft, struct page_request request)
{
    struct page_request *kept =
        policy_draft_kept(draft, ARENA_PUSH(&draft->arena, draft->origin.pages, draft->origin.page_count));
    if (kept)
        *kept = request;
}

void policy_draft_assume(struct policy_draft *draft, berth_unknown unknown)
{
    draft->out_of_memory |= !unknowns_add(&draft->origin.unknowns, &draft->arena, &unknown);
}
