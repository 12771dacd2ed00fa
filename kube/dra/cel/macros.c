#include "kube/dra/cel/tree.h"

#include "kube/dra/cel/functions.h"

const struct cel_macro cel_macros[] = {
    {".all", MACRO_ALL, 1},
    {".all", MACRO_ALL, 2},
    {".exists", MACRO_EXISTS, 1},
    {".exists", MACRO_EXISTS, 2},
    {".exists_one", MACRO_EXISTS_ONE, 1},
    {".exists_one", MACRO_EXISTS_ONE, 2},
    {".existsOne", MACRO_EXISTS_ONE, 2},
    {".filter", MACRO_FILTER, 1},
    {".map", MACRO_TO_LIST, 1},
    {".map", MACRO_TO_LIST, 1, true},
    {".transformList", MACRO_TO_LIST, 2},
    {".transformList", MACRO_TO_LIST, 2, true},
    {".transformMap", MACRO_TO_MAP, 2},
    {".transformMap", MACRO_TO_MAP, 2, true},
    {".transformMapEntry", MACRO_TO_ENTRIES, 2},
    {".transformMapEntry", MACRO_TO_ENTRIES, 2, true},
    {".sortBy", MACRO_SORT_BY, 1},
    {"cel.bind", MACRO_BIND, 1},
    {".optMap", MACRO_OPTIONAL_MAP, 1},
    {".optFlatMap", MACRO_OPTIONAL_FLAT_MAP, 1},
    {".or", MACRO_OR, 0},
    {".orValue", MACRO_OR_VALUE, 0},
    {NULL},
};

const struct cel_macro *cel_find_macro(const char *name, size_t operand_count)
{
    for (const struct cel_macro *macro = cel_macros; macro->name; macro++) {
        if (operand_count == 2 + macro->variable_count + macro->has_condition && !strcmp(macro->name, name))
            return macro;
    }
    return NULL;
}

static const struct cel_node *body_of(const struct cel_node *node)
{
    return node->operands[node->count - 1];
}

/* One variable gets a list's item or a map's key; two get the index or key, and the value. */
static void bind_item(struct cel_run *run, const struct cel_node *node, const struct cel_value *range,
                      size_t index)
{
    struct cel_value *variable = &run->variables[node->slot];
    if (range->kind == CEL_MAP) {
        memcpy(variable, &range->items[2 * index], node->macro->variable_count * sizeof *variable);
        return;
    }
    if (node->macro->variable_count == 2)
        *variable++ = CEL_VALUE(CEL_INT, .integer = (int64_t)index);
    *variable = range->items[index];
}

static bool quantify(struct cel_run *run, const struct cel_node *node, const struct cel_value *range,
                     struct cel_value *result)
{
    struct cel_junction junction = {.deciding = node->macro->kind == MACRO_EXISTS};
    for (size_t i = 0; i < range->count; i++) {
        bind_item(run, node, range, i);
        if (!cel_junction_add(run, &junction, body_of(node)))
            break;
    }
    return cel_junction_result(run, &junction, result);
}

static bool merge_entries(struct cel_run *run, struct cel_value *map, const struct cel_value *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        if (cel_find(run, map, &entries->items[2 * i]))
            return CEL_FAIL(run, "two entries have the same key");
        if (!cel_insert(run, map, &entries->items[2 * i], &entries->items[2 * i + 1]))
            return false;
    }
    return true;
}

static bool collect_item(struct cel_run *run, const struct cel_node *node, struct cel_value *collected)
{
    const struct cel_value *variable = &run->variables[node->slot];
    struct cel_value value;
    switch (node->macro->kind) {
    case MACRO_FILTER:
    case MACRO_EXISTS_ONE:
        return cel_evaluate_as(run, body_of(node), CEL_BOOL, &value) &&
               (!value.boolean || cel_append(run, collected, variable));
    case MACRO_TO_MAP:
        return cel_evaluate(run, body_of(node), &value) && cel_insert(run, collected, variable, &value);
    case MACRO_TO_ENTRIES:
        return cel_evaluate_as(run, body_of(node), CEL_MAP, &value) && merge_entries(run, collected, &value);
    default:
        return cel_evaluate(run, body_of(node), &value) && cel_append(run, collected, &value);
    }
}

static bool collect(struct cel_run *run, const struct cel_node *node, const struct cel_value *range,
                    struct cel_value *result)
{
    enum cel_macro_kind kind = node->macro->kind;
    struct cel_value collected = {.kind =
                                      kind == MACRO_TO_MAP || kind == MACRO_TO_ENTRIES ? CEL_MAP : CEL_LIST};
    for (size_t i = 0; i < range->count; i++) {
        bind_item(run, node, range, i);
        struct cel_value wanted = {.boolean = true};
        if (node->macro->has_condition &&
            !cel_evaluate_as(run, node->operands[node->count - 2], CEL_BOOL, &wanted))
            return false;
        if (wanted.boolean && !collect_item(run, node, &collected))
            return false;
    }
    run->at = node->at;
    if (kind == MACRO_SORT_BY)
        return cel_sort(run, range, &collected, result);
    *result = kind == MACRO_EXISTS_ONE ? CEL_VALUE(CEL_BOOL, .boolean = collected.count == 1) : collected;
    return true;
}

static bool evaluate_loop(struct cel_run *run, const struct cel_node *node, struct cel_value *result)
{
    enum cel_macro_kind kind = node->macro->kind;
    struct cel_value range;
    if (!cel_evaluate(run, node->operands[0], &range))
        return false;
    run->at = node->at;
    if (range.kind != CEL_LIST && (range.kind != CEL_MAP || kind == MACRO_SORT_BY))
        return CEL_FAIL(run, "%s() cannot range over %s", node->name + 1, cel_kind_name(range.kind));
    if (kind == MACRO_ALL || kind == MACRO_EXISTS)
        return quantify(run, node, &range, result);
    return collect(run, node, &range, result);
}

static bool evaluate_on_optional(struct cel_run *run, const struct cel_node *node, struct cel_value *result)
{
    if (!cel_evaluate_as(run, node->operands[0], CEL_OPTIONAL, result))
        return false;
    enum cel_macro_kind kind = node->macro->kind;
    if (kind == MACRO_OR)
        return result->count || cel_evaluate_as(run, body_of(node), CEL_OPTIONAL, result);
    if (!result->count)
        return kind != MACRO_OR_VALUE || cel_evaluate(run, body_of(node), result);
    if (kind == MACRO_OR_VALUE) {
        *result = result->items[0];
        return true;
    }
    run->variables[node->slot] = result->items[0];
    if (kind == MACRO_OPTIONAL_FLAT_MAP)
        return cel_evaluate_as(run, body_of(node), CEL_OPTIONAL, result);
    return cel_evaluate(run, body_of(node), result) && cel_wrap(run, result, result);
}

bool cel_evaluate_macro(struct cel_run *run, const struct cel_node *node, struct cel_value *result)
{
    if (node->macro->kind < MACRO_BIND)
        return evaluate_loop(run, node, result);
    if (node->macro->kind != MACRO_BIND)
        return evaluate_on_optional(run, node, result);
    /* A bound value's error counts only where the variable is used. */
    bool bound = cel_evaluate(run, node->operands[0], result);
    run->variables[node->slot] = bound ? *result : CEL_VALUE(CEL_DYN, .problem = run->problem);
    return !cel_run_is_over(run) && cel_evaluate(run, body_of(node), result);
}
