/* Making and opening optional values. or() and orValue() are in macros.c, since they are lazy. */
#include "kube/dra/cel/functions.h"

static bool is_zero(const struct cel_value *value)
{
    if (value->kind == CEL_STRING || value->kind == CEL_BYTES)
        return value->string.length == 0;
    if (value->kind == CEL_LIST || value->kind == CEL_MAP)
        return value->count == 0;
    if (value->kind == CEL_INT || value->kind == CEL_UINT)
        return value->natural == 0;
    return value->kind == CEL_NULL || (value->kind == CEL_BOOL && !value->boolean) ||
           (value->kind == CEL_DOUBLE && value->real == 0);
}

/* The variant says whether a zero value gives none. */
static bool make(struct cel_call *call)
{
    bool is_none = !call->count || (call->variant && is_zero(call->arguments));
    return cel_wrap(call->run, is_none ? NULL : call->arguments, call->result);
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
    {"optional.ofNonZeroValue", "A>?A", make, true},
    {"optional.unwrap", "[?A>[A", unwrap_all},
    {".unwrapOpt", "[?A>[A", unwrap_all},
    {".hasValue", "?A>b", has_value},
    {".value", "?A>A", value_of},
    {".first", "[A>?A", end_item, '^'},
    {".last", "[A>?A", end_item, '$'},
    {NULL},
};
