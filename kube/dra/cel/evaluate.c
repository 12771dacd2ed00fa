/* Evaluates a checked tree. */
#include <math.h>

#include "kube/dra/cel/functions.h"
#include "kube/dra/cel/tree.h"

bool cel_evaluate_as(struct cel_run *run, const struct cel_node *node, enum cel_kind kind,
                     struct cel_value *result)
{
    if (!cel_evaluate(run, node, result))
        return false;
    run->at = node->at;
    return result->kind == kind ||
           CEL_FAIL(run, "expected %s, found %s", cel_kind_name(kind), cel_kind_name(result->kind));
}

bool cel_junction_add(struct cel_run *run, struct cel_junction *junction, const struct cel_node *term)
{
    struct cel_value value;
    if (cel_evaluate_as(run, term, CEL_BOOL, &value))
        junction->decided = value.boolean == junction->deciding;
    else if (!junction->first_problem.message)
        junction->first_problem = run->problem;
    return !junction->decided && !cel_run_is_over(run);
}

bool cel_junction_result(struct cel_run *run, const struct cel_junction *junction, struct cel_value *result)
{
    if (cel_run_is_over(run))
        return false;
    if (!junction->decided && junction->first_problem.message) {
        run->problem = junction->first_problem;
        return false;
    }
    *result = CEL_VALUE(CEL_BOOL, .boolean = junction->decided == junction->deciding);
    return true;
}

static bool evaluate_junction(struct cel_run *run, const struct cel_node *node, struct cel_value *result)
{
    struct cel_junction junction = {.deciding = node->form == FORM_OR};
    for (size_t i = 0; i < node->count && cel_junction_add(run, &junction, node->operands[i]);)
        i++;
    return cel_junction_result(run, &junction, result);
}

static bool index_list(struct cel_run *run, const struct cel_value *list, const struct cel_value *key,
                       const struct cel_value **found)
{
    uint64_t index;
    if (key->kind == CEL_INT || key->kind == CEL_UINT)
        index = key->natural;
    else if (key->kind == CEL_DOUBLE && key->real == trunc(key->real))
        index = key->real >= 0 && key->real < (double)list->count ? (uint64_t)key->real : UINT64_MAX;
    else
        return CEL_FAIL(run, "a list cannot be indexed by %s", cel_kind_name(key->kind));
    *found = index < list->count ? &list->items[index] : NULL;
    return true;
}

/* `found` stays NULL when the key is missing. */
static bool look_up(struct cel_run *run, const struct cel_value *whole, const struct cel_value *key,
                    bool may_miss, const struct cel_value **found)
{
    static const struct cel_value empty_map = {.kind = CEL_MAP};
    if (whole->kind == CEL_LIST) {
        if (!index_list(run, whole, key, found))
            return false;
    } else if (whole->kind == CEL_MAP) {
        *found = cel_find(run, whole, key);
        if (!*found && whole->by_domain)
            *found = &empty_map;
    } else if (!may_miss) {
        return CEL_FAIL(run, "%s has no fields or items", cel_kind_name(whole->kind));
    }
    struct cel_string shown;
    const char *problem = whole->kind == CEL_LIST ? "index out of range" : "no such key";
    return *found || may_miss ||
           (cel_to_string(run, key, &shown) && CEL_FAIL(run, "%s: %.*s", problem, SHOWN(shown)));
}

static bool evaluate_member(struct cel_run *run, const struct cel_node *node, struct cel_value *result)
{
    struct cel_value whole, key;
    if (!cel_evaluate(run, node->operands[0], &whole) || !cel_evaluate(run, node->operands[1], &key))
        return false;
    run->at = node->at;
    bool optional = node->looks_optionally || whole.kind == CEL_OPTIONAL;
    const struct cel_value *inner = whole.kind != CEL_OPTIONAL ? &whole : whole.count ? whole.items : NULL;
    const struct cel_value *found = NULL;
    if (inner && !look_up(run, inner, &key, optional || node->form == FORM_HAS, &found))
        return false;
    if (optional && node->form != FORM_HAS)
        return cel_wrap(run, found, result);
    *result = found && node->form != FORM_HAS ? *found : CEL_VALUE(CEL_BOOL, .boolean = found != NULL);
    return true;
}

static bool evaluate_aggregate(struct cel_run *run, const struct cel_node *node, struct cel_value *result)
{
    bool is_map = node->form == FORM_MAP;
    *result = CEL_VALUE(is_map ? CEL_MAP : CEL_LIST, .count = 0);
    for (size_t i = 0; i < node->count; i++) {
        struct cel_value key, value;
        if (is_map && !cel_evaluate(run, node->operands[i++], &key))
            return false;
        const struct cel_node *item = node->operands[i];
        bool optional = item->is_optional_item;
        if (!(optional ? cel_evaluate_as(run, item, CEL_OPTIONAL, &value) : cel_evaluate(run, item, &value)))
            return false;
        if (optional && !value.count)
            continue;
        const struct cel_value *content = optional ? value.items : &value;
        if (!(is_map ? cel_insert(run, result, &key, content) : cel_append(run, result, content)))
            return false;
    }
    return true;
}

static bool accepts(const struct cel_candidate *candidate, const struct cel_call *call)
{
    for (size_t i = 0; i < call->count; i++) {
        if (candidate->kinds[i] != CEL_DYN && candidate->kinds[i] != call->arguments[i].kind)
            return false;
    }
    return true;
}

/* The steps charged for a function that reads its arguments once. */
static size_t weight(const struct cel_value *value)
{
    if (value->kind == CEL_STRING || value->kind == CEL_BYTES)
        return value->string.length / 8;
    if (value->kind == CEL_VERSION)
        return value->version->text.length / 8;
    return value->kind == CEL_LIST ? value->count / 4 : 0;
}

static bool evaluate_call(struct cel_run *run, const struct cel_node *node, struct cel_value *result)
{
    struct cel_call call = {.run = run, .count = node->count, .pattern = node->pattern, .result = result};
    for (size_t i = 0; i < node->count; i++) {
        if (!cel_evaluate(run, node->operands[i], &call.arguments[i]) ||
            !cel_spend(run, weight(&call.arguments[i])))
            return false;
    }
    run->at = node->at;
    for (size_t i = 0; i < node->candidate_count; i++) {
        if (accepts(&node->candidates[i], &call)) {
            call.variant = node->candidates[i].overload->variant;
            return node->candidates[i].overload->function(&call);
        }
    }
    enum cel_kind kinds[CEL_MAX_ARGUMENTS];
    for (size_t i = 0; i < node->count; i++)
        kinds[i] = call.arguments[i].kind;
    cel_set_no_overload(run, node->name, kinds, node->count);
    return false;
}

static bool evaluate_form(struct cel_run *run, const struct cel_node *node, struct cel_value *result)
{
    switch (node->form) {
    case FORM_LITERAL:
        *result = node->value;
        return true;
    case FORM_VARIABLE:
        *result = run->variables[node->slot];
        if (result->kind == CEL_DYN)
            run->problem = result->problem;
        return result->kind != CEL_DYN;
    case FORM_FIELD:
    case FORM_INDEX:
    case FORM_HAS:
        return evaluate_member(run, node, result);
    case FORM_LIST:
    case FORM_MAP:
        return evaluate_aggregate(run, node, result);
    case FORM_AND:
    case FORM_OR:
        return evaluate_junction(run, node, result);
    case FORM_CHOICE:
        return cel_evaluate_as(run, node->operands[0], CEL_BOOL, result) &&
               cel_evaluate(run, node->operands[result->boolean ? 1 : 2], result);
    case FORM_CALL:
        return evaluate_call(run, node, result);
    default:
        return cel_evaluate_macro(run, node, result);
    }
}

bool cel_evaluate(struct cel_run *run, const struct cel_node *node, struct cel_value *result)
{
    run->at = node->at;
    return cel_spend(run, 1) && evaluate_form(run, node, result) && !cel_run_is_over(run);
}
