#include "base/unknowns.h"

#include <string.h>

static const char *const kind_names[] = {
#define KIND_NAME(kind, name) [kind] = (name),
    BERTH_UNKNOWN_KINDS(KIND_NAME)
#undef KIND_NAME
};

static bool are_equal(const berth_unknown *a, const berth_unknown *b)
{
    return a->kind == b->kind && a->margin == b->margin && strcmp(a->message, b->message) == 0 &&
           strcmp(a->resources ? a->resources : "", b->resources ? b->resources : "") == 0;
}

bool unknowns_add(berth_unknowns *list, struct arena *arena, const berth_unknown *unknown)
{
    if (!unknown->message)
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (are_equal(list->items[i], unknown))
            return true;
    berth_unknown *copy = arena_copy(arena, unknown, sizeof *unknown);
    if (!copy || !arena_keep_string(arena, &copy->resources) || !arena_keep_string(arena, &copy->message) ||
        !arena_keep_string(arena, &copy->remedy))
        return false;
    copy->size = sizeof *copy;
    const berth_unknown **items = (const berth_unknown **)list->items;
    const berth_unknown **slot = ARENA_PUSH(arena, items, list->count);
    if (slot)
        *slot = copy;
    list->items = items;
    return slot;
}

bool unknowns_add_all(berth_unknowns *list, struct arena *arena, berth_unknowns more)
{
    for (size_t i = 0; i < more.count; i++)
        if (!unknowns_add(list, arena, more.items[i]))
            return false;
    return true;
}

void unknowns_remove(berth_unknowns *list, berth_unknown_kind kind, const char *resources)
{
    const berth_unknown **items = (const berth_unknown **)list->items;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (items[i]->kind != kind || !items[i]->resources || strcmp(items[i]->resources, resources) != 0)
            items[kept++] = items[i];
    list->count = kept;
}

bool unknowns_keep(berth_unknowns *list, struct arena *arena)
{
    berth_unknowns borrowed = *list;
    *list = (berth_unknowns){0};
    return unknowns_add_all(list, arena, borrowed);
}

static bool is_listed(const char *list, const char *name)
{
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (strncmp(list, name, length) == 0 && !name[length])
            return true;
    }
    return false;
}

bool unknown_touches(const berth_unknown *unknown, const char *resource)
{
    const char *list = unknown->resources;
    if (!list || is_listed(list, resource))
        return true;
    if (strchr(resource, '/'))
        return is_listed(list, "devices");
    return starts_with(resource, "hugepages-") && is_listed(list, "hugepages");
}

const char *unknown_kind_name(berth_unknown_kind kind)
{
    return kind_names[(size_t)kind < COUNT_OF(kind_names) ? kind : BERTH_UNKNOWN_ANYTHING];
}

berth_unknown_kind unknown_kind_named(const char *name)
{
    for (size_t kind = 0; kind < COUNT_OF(kind_names); kind++)
        if (strcmp(kind_names[kind], name) == 0)
            return (berth_unknown_kind)kind;
    return BERTH_UNKNOWN_ANYTHING;
}
