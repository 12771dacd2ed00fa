/* Says a change of keys in the terms of the file that the policy came from. */
#include <string.h>

#include "kube/config/flags.h"
#include "kube/config/forms.h"

static const char annotations[] = "metadata/annotations/";

static void put_path(struct text *text, const char *path)
{
    for (; *path; path++)
        text_append(text, *path == '/' ? "." : path, 1);
}

static void put_value(struct text *text, const struct doc_node *change)
{
    text_puts(text, ": ");
    if (change->text)
        text_puts(text, change->text);
    else
        doc_write_json(change, text);
}

static bool put_flag(struct text *text, const struct form *form, const struct doc_node *change)
{
    const char *list = form ? form->flags : NULL;
    text_puts(text, list && form->flags_lack_dashes ? "" : "--");
    if (!flags_spell(text, change))
        return false;
    if (list && *list) {
        text_puts(text, " under ");
        put_path(text, list);
    }
    return true;
}

/* Appends nothing for a key that is written as the fix has it. */
static bool put_change(struct text *text, const berth_config *config, const struct doc_node *change)
{
    const struct form *form = config->origin.form;
    const struct doc_node *old = doc_get(config->settings, change->key);
    if (flags_have_set(&config->origin, change->key))
        return put_flag(text, form, change);
    if (old && old->file) {
        text_printf(text, "%s in %s", change->key, old->file);
        return true;
    }
    if (!form || (form->settings && !*form->settings))
        return true;
    for (const struct moved_key *moved = form->moved; moved && moved->key; moved++) {
        if (strcmp(moved->key, change->key) != 0)
            continue;
        if (moved->path) {
            put_path(text, moved->path);
            put_value(text, change);
        }
        return moved->path;
    }
    if (!form->settings)
        return put_flag(text, form, change);
    if (starts_with(form->settings, annotations)) {
        text_printf(text, "{\"%s\":", change->key);
        doc_write_json(change, text);
        text_printf(text, "} in the annotation %s", form->settings + strlen(annotations));
        return true;
    }
    text_puts(text, change->key);
    put_value(text, change);
    text_puts(text, " in ");
    put_path(text, form->settings);
    return !form->only_moved;
}

static bool put_changes(struct text *message, const berth_config *config, const struct doc_node *changes,
                        size_t count)
{
    CLEANUP(text_free) struct text places = {0}, place = {0};
    for (EACH_OF(change, changes, count)) {
        text_clear(&place);
        if (!put_change(&place, config, change))
            return false;
        if (place.length)
            text_printf(&places, "%s%s", places.length ? ", and " : "; write ", place.data);
    }
    text_puts(message, text_string(&places));
    message->failed |= place.failed || places.failed;
    return true;
}

bool config_say_where(const berth_config *config, const char *changes, struct text *message)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_node *root;
    if (doc_parse_one(&(struct doc_source){0}, changes, strlen(changes), &arena, &root) == BERTH_OK)
        return put_changes(message, config, root->items, root->count);
    message->failed = true;
    return true;
}

const char *config_where_to_set(const berth_config *config, const char *map, struct doc_node value,
                                struct text *text)
{
    CLEANUP(policy_draft_free) struct policy_draft scratch = {0};
    const struct doc_node *old = map ? doc_get(config->settings, map) : NULL;
    struct doc_node change = old && old->kind == DOC_MAP ? *old : (struct doc_node){DOC_MAP, .key = map};
    policy_draft_put(&scratch, &change, value);
    put_changes(text, config, map ? &change : &value, 1);
    return text_string(text);
}
