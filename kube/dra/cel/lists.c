/* The methods of lists, and the functions that treat lists as sets. */
#include "kube/dra/cel/functions.h"

static bool is_sorted(struct cel_call *call)
{
    const struct cel_value *list = call->arguments;
    int order = 0;
    for (size_t i = 1; i < list->count && order <= 0; i++) {
        if (!cel_order(call->run, &list->items[i - 1], &list->items[i], &order))
            return false;
    }
    return CEL_RETURN(call, CEL_BOOL, .boolean = order <= 0);
}

static bool sum(struct cel_call *call)
{
    const struct cel_value *list = call->arguments;
    *call->result = CEL_VALUE(list->count ? list->items[0].kind : (enum cel_kind)call->variant, .natural = 0);
    for (size_t i = 0; i < list->count; i++) {
        if (!cel_arithmetic(call->run, '+', call->result, &list->items[i], call->result))
            return false;
    }
    return true;
}

/* min() and max(). The variant is the result of a comparison that makes an item the new best. */
static bool extreme(struct cel_call *call)
{
    const struct cel_value *list = call->arguments;
    if (!list->count)
        return CEL_FAIL(call->run, "an empty list has no minimum or maximum");
    *call->result = list->items[0];
    for (size_t i = 0; i < list->count; i++) {
        int order;
        if (!cel_order(call->run, &list->items[i], call->result, &order))
            return false;
        if (order == call->variant)
            *call->result = list->items[i];
    }
    return true;
}

static bool position_of(struct cel_call *call)
{
    const struct cel_value *list = call->arguments;
    for (size_t i = 0; i < list->count; i++) {
        size_t index = call->variant == '$' ? list->count - 1 - i : i;
        if (cel_equal(call->run, &list->items[index], &call->arguments[1]))
            return CEL_RETURN(call, CEL_INT, .integer = (int64_t)index);
    }
    return CEL_RETURN(call, CEL_INT, .integer = -1);
}

/* For a list, `in`; for anything else, ==. */
static bool includes(struct cel_call *call)
{
    enum {
        MOST_ITEMS = 48
    };
    struct cel_value whole = call->arguments[0];
    if (whole.kind != CEL_LIST)
        return CEL_RETURN(call, CEL_BOOL, .boolean = cel_equal(call->run, &whole, &call->arguments[1]));
    whole.count = MIN(whole.count, MOST_ITEMS);
    bool found = cel_list_has(call->run, &whole, &call->arguments[1]);
    if (!found && call->arguments[0].count > MOST_ITEMS)
        return CEL_FAIL(call->run, "includes() takes at most %d items", MOST_ITEMS);
    return CEL_RETURN(call, CEL_BOOL, .boolean = found);
}

static bool slice(struct cel_call *call)
{
    const struct cel_value *list = call->arguments;
    uint64_t start = call->arguments[1].natural, end = call->arguments[2].natural;
    if (start > end || end > list->count)
        return CEL_FAIL(call->run, "the slice does not lie within the list of %zu", list->count);
    return CEL_RETURN(call, CEL_LIST, .items = start < end ? list->items + start : NULL,
                      .count = end - start);
}

static bool reverse(struct cel_call *call)
{
    const struct cel_value *list = call->arguments;
    struct cel_value *items = CEL_NEW(call->run, struct cel_value, list->count);
    for (size_t i = 0; items && i < list->count; i++)
        items[i] = list->items[list->count - 1 - i];
    return items && CEL_RETURN(call, CEL_LIST, .items = items, .count = list->count);
}

static bool distinct(struct cel_call *call)
{
    const struct cel_value *list = call->arguments;
    *call->result = CEL_VALUE(CEL_LIST, .count = 0);
    for (size_t i = 0; i < list->count; i++) {
        if (!cel_list_has(call->run, call->result, &list->items[i]) &&
            !cel_append(call->run, call->result, &list->items[i]))
            return false;
    }
    return true;
}

static bool append_flattened(struct cel_call *call, const struct cel_value *list, int64_t depth)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct cel_value *item = &list->items[i];
        bool nested = item->kind == CEL_LIST && depth > 0;
        if (!cel_spend(call->run, 1) ||
            !(nested ? append_flattened(call, item, depth - 1) : cel_append(call->run, call->result, item)))
            return false;
    }
    return true;
}

static bool flatten(struct cel_call *call)
{
    int64_t depth = call->count == 2 ? call->arguments[1].integer : 1;
    if (depth < 0)
        return CEL_FAIL(call->run, "the depth is negative");
    *call->result = CEL_VALUE(CEL_LIST, .count = 0);
    return append_flattened(call, call->arguments, depth);
}

static bool range(struct cel_call *call)
{
    size_t count = (size_t)MAX(call->arguments[0].integer, 0);
    struct cel_value *items = CEL_NEW(call->run, struct cel_value, count);
    for (size_t i = 0; items && i < count; i++)
        items[i] = CEL_VALUE(CEL_INT, .integer = (int64_t)i);
    return items && CEL_RETURN(call, CEL_LIST, .items = items, .count = count);
}

/* By insertion, which is stable and can stop at a failed comparison. */
bool cel_sort(struct cel_run *run, const struct cel_value *items, const struct cel_value *keys,
              struct cel_value *sorted)
{
    struct cel_value *ordered = CEL_NEW(run, struct cel_value, items->count);
    size_t *from = CEL_NEW(run, size_t, items->count);
    if (!ordered || !from)
        return false;
    for (size_t i = 0; i < items->count; i++) {
        size_t place = i;
        for (int order; place > 0; place--) {
            if (!cel_order(run, &keys->items[from[place - 1]], &keys->items[i], &order))
                return false;
            if (order <= 0)
                break;
            from[place] = from[place - 1];
        }
        from[place] = i;
    }
    for (size_t i = 0; i < items->count; i++)
        ordered[i] = items->items[from[i]];
    *sorted = CEL_VALUE(CEL_LIST, .items = ordered, .count = items->count);
    return true;
}

static bool sort(struct cel_call *call)
{
    return cel_sort(call->run, call->arguments, call->arguments, call->result);
}

/* How many items of `part` are in `whole`. */
static size_t count_shared(struct cel_run *run, const struct cel_value *whole, const struct cel_value *part)
{
    size_t count = 0;
    for (size_t i = 0; i < part->count; i++)
        count += cel_list_has(run, whole, &part->items[i]);
    return count;
}

static bool relate_sets(struct cel_call *call)
{
    const struct cel_value *a = &call->arguments[0], *b = &call->arguments[1];
    size_t shared = count_shared(call->run, a, b);
    bool holds = call->variant == '&' ? shared > 0 : shared == b->count;
    if (holds && call->variant == '=')
        holds = count_shared(call->run, b, a) == a->count;
    return CEL_RETURN(call, CEL_BOOL, .boolean = holds);
}

const struct cel_overload cel_list_functions[] = {
    {".isSorted", "[A>b", is_sorted},
    {".sum", "[i>i", sum, CEL_INT},
    {".sum", "[u>u", sum, CEL_UINT},
    {".sum", "[d>d", sum, CEL_DOUBLE},
    {".min", "[A>A", extreme, -1},
    {".max", "[A>A", extreme, 1},
    {".indexOf", "[AA>i", position_of, '^'},
    {".lastIndexOf", "[AA>i", position_of, '$'},
    {".includes", "**>b", includes},
    {".slice", "[Aii>[A", slice},
    {".reverse", "[A>[A", reverse},
    {".distinct", "[A>[A", distinct},
    {".flatten", "[[A>[A", flatten},
    {".flatten", "[*i>[*", flatten},
    {".sort", "[A>[A", sort},
    {"lists.range", "i>[i", range},
    {"sets.contains", "[A[A>b", relate_sets, '>'},
    {"sets.equivalent", "[A[A>b", relate_sets, '='},
    {"sets.intersects", "[A[A>b", relate_sets, '&'},
    {NULL},
};
