/* Lenient reading of a tree, for objects that a program wrote: what is absent or of another type is empty. */
#pragma once

#include "base/document/document.h"

/* A scalar's text, or "". */
static inline const char *text_at(const struct doc_node *map, const char *key)
{
    const struct doc_node *node = doc_get(map, key);
    return node && node->text ? node->text : "";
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
