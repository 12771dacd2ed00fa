#include "kube/dra/cel/value.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    BYTES_PER_STEP = 16
};

void cel_set_problem(struct cel_run *run, const char *format, ...)
{
    if (cel_run_is_over(run))
        return;
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const char *copy = cel_terminated(run, string_of(message));
    if (copy)
        run->problem = (struct cel_problem){run->at, copy};
}

void *cel_allocate(struct cel_run *run, size_t count, size_t size)
{
    if (!cel_spend(run, MIN(count, (size_t)UINT32_MAX) * size / BYTES_PER_STEP + 1))
        return NULL;
    void *memory = arena_zeroed(run->arena, count, size);
    run->out_of_memory |= !memory;
    return memory;
}

char *cel_terminated(struct cel_run *run, struct cel_string string)
{
    char *copy = CEL_NEW(run, char, string.length + 1);
    return copy ? memcpy(copy, string.bytes, string.length) : NULL;
}

static bool put_item(struct cel_run *run, struct cel_value *whole, size_t index, const struct cel_value *item)
{
    struct cel_value *items = (struct cel_value *)whole->items;
    if (!cel_spend(run, 4))
        return false;
    if (!arena_make_room(run->arena, &items, index, sizeof *items)) {
        run->out_of_memory = true;
        return false;
    }
    items[index] = *item;
    whole->items = items;
    return true;
}

bool cel_append(struct cel_run *run, struct cel_value *list, const struct cel_value *item)
{
    return put_item(run, list, list->count++, item);
}

static bool is_number(enum cel_kind kind)
{
    return kind == CEL_INT || kind == CEL_UINT || kind == CEL_DOUBLE;
}

bool cel_insert(struct cel_run *run, struct cel_value *map, const struct cel_value *key,
                const struct cel_value *value)
{
    if (!is_number(key->kind) && key->kind != CEL_BOOL && key->kind != CEL_STRING)
        return CEL_FAIL(run, "a %s cannot be the key of a map", cel_kind_name(key->kind));
    struct cel_value *known = (struct cel_value *)cel_find(run, map, key);
    if (known) {
        *known = *value;
        return true;
    }
    size_t index = 2 * map->count++;
    return put_item(run, map, index, key) && put_item(run, map, index + 1, value);
}

bool cel_wrap(struct cel_run *run, const struct cel_value *value, struct cel_value *optional)
{
    struct cel_value *copy = NULL;
    if (value) {
        if (!(copy = CEL_NEW(run, struct cel_value, 1)))
            return false;
        *copy = *value;
    }
    *optional = CEL_VALUE(CEL_OPTIONAL, .items = copy, .count = copy != NULL);
    return true;
}

const char *cel_kind_name(enum cel_kind kind)
{
#define CEL_KIND_TEXT(kind, letter, name) name,
    static const char *const names[] = {CEL_KINDS(CEL_KIND_TEXT)};
    return names[kind];
}

static bool is_nan(const struct cel_value *value)
{
    return value->kind == CEL_DOUBLE && isnan(value->real);
}

static double as_double(const struct cel_value *number)
{
    if (number->kind == CEL_DOUBLE)
        return number->real;
    return number->kind == CEL_INT ? (double)number->integer : (double)number->natural;
}

static int order_numbers(const struct cel_value *a, const struct cel_value *b)
{
    if (a->kind == CEL_DOUBLE || b->kind == CEL_DOUBLE)
        return (as_double(a) > as_double(b)) - (as_double(a) < as_double(b));
    bool a_negative = a->kind == CEL_INT && a->integer < 0, b_negative = b->kind == CEL_INT && b->integer < 0;
    if (a_negative != b_negative)
        return a_negative ? -1 : 1;
    return (a->natural > b->natural) - (a->natural < b->natural);
}

static bool items_equal(struct cel_run *run, const struct cel_value *a, const struct cel_value *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        bool is_map = a->kind == CEL_MAP;
        const struct cel_value *other = is_map ? cel_find(run, b, &a->items[2 * i]) : &b->items[i];
        if (!other || !cel_equal(run, &a->items[is_map ? 2 * i + 1 : i], other))
            return false;
    }
    return true;
}

bool cel_equal(struct cel_run *run, const struct cel_value *a, const struct cel_value *b)
{
    if (!cel_spend(run, 1))
        return false;
    if (a->kind != b->kind && !(is_number(a->kind) && is_number(b->kind)))
        return false;
    switch (a->kind) {
    case CEL_STRING:
    case CEL_BYTES:
        return cel_spend(run, a->string.length / 256) && string_equal(a->string, b->string);
    case CEL_INT:
    case CEL_UINT:
    case CEL_DOUBLE:
        return !is_nan(a) && !is_nan(b) && order_numbers(a, b) == 0;
    case CEL_LIST:
    case CEL_MAP:
    case CEL_OPTIONAL:
        return items_equal(run, a, b);
    case CEL_BOOL:
        return a->boolean == b->boolean;
    case CEL_TYPE:
        return a->type == b->type;
    case CEL_QUANTITY:
        return a->quantity.nanos == b->quantity.nanos;
    case CEL_VERSION:
        return cel_spend(run, a->version->text.length / 8) && semver_compare(a->version, b->version) == 0;
    default:
        return true;
    }
}

bool cel_order(struct cel_run *run, const struct cel_value *a, const struct cel_value *b, int *order)
{
    if (is_nan(a) || is_nan(b))
        return CEL_FAIL(run, "NaN has no order");
    bool is_text = a->kind == b->kind && (a->kind == CEL_STRING || a->kind == CEL_BYTES);
    if (!cel_spend(run, is_text ? 1 + a->string.length / 256 : 1))
        return false;
    if (is_text)
        *order = string_compare(a->string, b->string);
    else if (is_number(a->kind) && is_number(b->kind))
        *order = order_numbers(a, b);
    else if (a->kind == CEL_BOOL && b->kind == CEL_BOOL)
        *order = a->boolean - b->boolean;
    else
        return CEL_FAIL(run, "%s and %s have no order", cel_kind_name(a->kind), cel_kind_name(b->kind));
    return true;
}

const struct cel_value *cel_find(struct cel_run *run, const struct cel_value *map,
                                 const struct cel_value *key)
{
    for (size_t i = 0; i < map->count; i++) {
        if (cel_equal(run, &map->items[2 * i], key))
            return &map->items[2 * i + 1];
    }
    return NULL;
}

bool cel_list_has(struct cel_run *run, const struct cel_value *list, const struct cel_value *item)
{
    for (size_t i = 0; i < list->count && !cel_run_is_over(run); i++) {
        if (cel_equal(run, item, &list->items[i]))
            return true;
    }
    return false;
}
