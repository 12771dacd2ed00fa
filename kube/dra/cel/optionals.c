/* Making and opening optional values. or() and orValue() are in macros.c, since they are lazy. */
#include "kube/dra/cel/functions.h"

static bool make(struct cel_call *call)
{
    return cel_wrap(call->run, call->count ? call->arguments : NULL, call->result);
}

static bool is_zero(const struct cel_value *value)
{
    switch (value->kind) {
    case CEL_BOOL:
        return !value->boolean;
    case CEL_INT:
    case CEL_UINT:
        return value->natural == 0;
    case CEL_DOUBLE:
        return value->real == 0;
    case CEL_STRING:
    case CEL_BYTES:
        return value->string.length == 0;
    case CEL_LIST:
    case CEL_MAP:
        return value->count == 0;
    default:
        return value->kind == CEL_NULL;
    }
}

static bool make_unless_zero(struct cel_call *call)
{
    return cel_wrap(call->run, is_zero(call->arguments) ? NULL : call->arguments, call->result);
}

static bool has_value(struct cel_call *call)
{
    return CEL_RETURN(call, CEL_BOOL, .boolean = call->arguments[0].count > 0);
}

static bool value_of(struct cel_call *call)
{
    if (!call->arguments[0].count)
        return CEL_FAIL(call->run, "the optional has no value");
    *call->result = call->arguments[0].items[0];
    return true;
}

static bool end_item(struct cel_call *call)
{
    const struct cel_value *list = call->arguments;
    size_t index = call->variant == '$' ? list->count - 1 : 0;
    return cel_wrap(call->run, list->count ? &list->items[index] : NULL, call->result);
}

static bool unwrap_all(struct cel_call *call)
{
    const struct cel_value *list = call->arguments;
    *call->result = CEL_VALUE(CEL_LIST, .count = 0);
    for (size_t i = 0; i < list->count; i++) {
        const struct cel_value *item = &list->items[i];
        if (item->kind != CEL_OPTIONAL)
            return CEL_FAIL(call->run, "%s cannot be unwrapped", cel_kind_name(item->kind));
        if (item->count && !cel_append(call->run, call->result, item->items))
            return false;
    }
    return true;
}

const struct cel_overload cel_optional_functions[] = {
    {"optional.of", "A>?A", make},
    {"optional.none", ">?*", make},
    {"optional.ofNonZeroValue", "A>?A", make_unless_zero},
    {"optional.unwrap", "[?A>[A", unwrap_all},
    {".unwrapOpt", "[?A>[A", unwrap_all},
    {".hasValue", "?A>b", has_value},
    {".value", "?A>A", value_of},
    {".first", "[A>?A", end_item, '^'},
    {".last", "[A>?A", end_item, '$'},
    {NULL},
};
