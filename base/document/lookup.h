/* Lenient reading of a tree, for objects that a program wrote: what is absent or of another type is empty. */
#pragma once

#include <time.h>

#include "base/document/document.h"

/* A scalar's text, or "". */
static inline const char *text_at(const struct doc_node *map, const char *key)
{
    const struct doc_node *node = doc_get(map, key);
    return node && node->text ? node->text : "";
}

/* Whether `node`, which may be NULL, is a scalar with this text. */
static inline bool has_text(const struct doc_node *node, const char *text)
{
    return node && node->text && strcmp(node->text, text) == 0;
}

static inline bool field_is(const struct doc_node *map, const char *key, const char *text)
{
    return has_text(doc_get(map, key), text);
}

/* Unix time of a field in RFC 3339's form, as the API server writes it; else 0. */
static inline int64_t time_at(const struct doc_node *map, const char *key)
{
    struct tm parts = {0};
    return strptime(text_at(map, key), "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : 0;
}

/* Whether the status of a Pod says Succeeded or Failed. */
static inline bool has_terminal_phase(const struct doc_node *status)
{
    return field_is(status, "phase", "Succeeded") || field_is(status, "phase", "Failed");
}

static inline const struct doc_node *first_child(const struct doc_node *node)
{
    return node && node->count ? node->items : NULL;
}

static inline const struct doc_node *next_sibling(const struct doc_node *item)
{
    return item + 1 < item->parent->items + item->parent->count ? item + 1 : NULL;
}

/* The head of a for loop over the items of a list or map, which may be NULL. */
#define EACH_CHILD(item, node)                                                                               \
    const struct doc_node *(item) = first_child(node);                                                       \
    (item);                                                                                                  \
    (item) = next_sibling(item)

/* How many items of a list, which may be NULL, have the key. */
static inline size_t count_with_key(const struct doc_node *list, const char *key)
{
    size_t count = 0;
    for (EACH_CHILD(item, list))
        count += doc_get(item, key) != NULL;
    return count;
}
