/* Resolves a tree's names, works out its static types as Kubernetes does, and folds its constants.
 * Each function gives the node's type, or NULL when the selector is to be refused. */
#include "base/document/document.h"
#include "kube/dra/cel/functions.h"
#include "kube/dra/cel/tree.h"
#include "kube/dra/cel/types.h"

enum {
    FOLDING_STEPS = 2000
};

struct scope {
    const char *name;
    const struct cel_type *type;
    size_t slot;
    const struct scope *outer;
};

struct checker {
    struct cel_run *run;
    const struct scope *scope;
    size_t variable_count;
    struct cel_problem type_error;
    struct cel_problem needs_lists;
    bool mixed_lists_allowed; /* within the arguments of format() */
    int64_t folding_steps;
};

static const struct cel_type *check(struct checker *checker, struct cel_node *node);

/* Keeps the run's problem as a type error. Checking goes on with dyn, so that unknown names are found. */
static const struct cel_type *keep_type_error(struct checker *checker, const struct cel_node *node)
{
    if (!checker->type_error.message)
        checker->type_error = (struct cel_problem){node->at, checker->run->problem.message};
    return cel_plain_type(CEL_DYN);
}

#define TYPE_ERROR(checker, node, ...)                                                                       \
    (cel_set_problem((checker)->run, __VA_ARGS__), keep_type_error(checker, node))

#define REFUSE(checker, node, ...)                                                                           \
    ((checker)->run->at = (node)->at, cel_set_problem((checker)->run, __VA_ARGS__), NULL)

static const struct cel_type *check_as(struct checker *checker, struct cel_node *node, enum cel_kind kind)
{
    const struct cel_type *type = check(checker, node);
    if (!type || type->kind == kind || type->kind == CEL_DYN)
        return type;
    return TYPE_ERROR(checker, node, "expected %s, found %s", cel_kind_name(kind), cel_kind_name(type->kind));
}

static const struct cel_type *agree(struct checker *checker, const struct cel_node *node,
                                    const struct cel_type *a, const struct cel_type *b)
{
    const struct cel_type *joined = cel_join(a, b);
    return joined ? joined
                  : TYPE_ERROR(checker, node, "this %s must have the same type as the %s before it",
                               cel_kind_name(b->kind), cel_kind_name(a->kind));
}

static const struct cel_type *wrapped(struct checker *checker, enum cel_kind kind,
                                      const struct cel_type *type)
{
    return cel_container_type(checker->run, kind, CEL_DYN, type);
}

static const struct scope *find_variable(const struct checker *checker, const char *name)
{
    const struct scope *scope = checker->scope;
    while (scope && strcmp(scope->name, name) != 0)
        scope = scope->outer;
    return scope;
}

static const struct cel_type *check_variable(struct checker *checker, struct cel_node *node)
{
    const struct scope *scope = find_variable(checker, node->name);
    if (scope) {
        node->slot = scope->slot;
        return scope->type;
    }
    for (enum cel_kind kind = CEL_NULL; kind <= CEL_TYPE; kind++) {
        if (strcmp(node->name, cel_kind_name(kind)) == 0) {
            node->form = FORM_LITERAL;
            node->value = CEL_VALUE(CEL_TYPE, .type = kind);
            return cel_plain_type(CEL_TYPE);
        }
    }
    const char *similar = near_miss(node->name, WORDS("device", "true", "false"));
    if (similar)
        return REFUSE(checker, node, "unknown name %.64s; did you mean %s?", node->name, similar);
    return REFUSE(checker, node, "unknown name %.64s; a selector starts from device", node->name);
}

static const struct cel_type *device_field(struct checker *checker, const struct cel_node *field)
{
    struct cel_string name = field->value.string;
    if (string_equal(name, string_of("driver")))
        return cel_plain_type(CEL_STRING);
    if (string_equal(name, string_of("allowMultipleAllocations")))
        return cel_plain_type(CEL_BOOL);
    bool is_capacity = string_equal(name, string_of("capacity"));
    if (!is_capacity && !string_equal(name, string_of("attributes")))
        return REFUSE(checker, field, "device has no field %.*s; it has driver, attributes and capacity",
                      SHOWN(name));
    const struct cel_type *value = is_capacity ? cel_plain_type(CEL_QUANTITY) : &cel_attribute_type;
    return cel_container_type(checker->run, CEL_MAP, CEL_STRING,
                              cel_container_type(checker->run, CEL_MAP, CEL_STRING, value));
}

static const struct cel_type *member_type(struct checker *checker, const struct cel_node *node,
                                          const struct cel_type *whole, const struct cel_type *key)
{
    bool is_index = node->form == FORM_INDEX;
    if (whole->kind == CEL_DEVICE && !is_index)
        return device_field(checker, node->operands[1]);
    if (whole->kind == CEL_DYN || (whole->kind == CEL_MAP && cel_join(cel_plain_type(whole->key), key)) ||
        (whole->kind == CEL_LIST && cel_join(cel_plain_type(CEL_INT), key)))
        return whole->element;
    if (is_index)
        return TYPE_ERROR(checker, node, "%s cannot be indexed by %s", cel_kind_name(whole->kind),
                          cel_kind_name(key->kind));
    return TYPE_ERROR(checker, node, "%s has no fields", cel_kind_name(whole->kind));
}

static const struct cel_type *check_member(struct checker *checker, struct cel_node *node)
{
    const struct cel_type *whole = check(checker, node->operands[0]);
    const struct cel_type *key = whole ? check(checker, node->operands[1]) : NULL;
    if (!key)
        return NULL;
    bool chained = whole->kind == CEL_OPTIONAL;
    const struct cel_type *type = member_type(checker, node, chained ? whole->element : whole, key);
    return type && (chained || node->looks_optionally) ? wrapped(checker, CEL_OPTIONAL, type) : type;
}

static const struct cel_type *check_has(struct checker *checker, struct cel_node *node)
{
    const struct cel_node *field = node->count == 1 ? node->operands[0] : NULL;
    if (!field || field->form != FORM_FIELD || field->looks_optionally)
        return REFUSE(checker, node, "has() takes a field, as in has(map.key); or write \"key\" in map");
    node->form = FORM_HAS;
    node->operands = field->operands;
    node->count = field->count;
    return check_member(checker, node) ? cel_plain_type(CEL_BOOL) : NULL;
}

/* The one type of every `stride`-th operand from `first` on. */
static const struct cel_type *check_items(struct checker *checker, struct cel_node *node, size_t first,
                                          size_t stride)
{
    const struct cel_type *common = cel_plain_type(CEL_DYN);
    for (size_t i = first; i < node->count; i += stride) {
        struct cel_node *item = node->operands[i];
        const struct cel_type *type =
            item->is_optional_item ? check_as(checker, item, CEL_OPTIONAL) : check(checker, item);
        if (!type)
            return NULL;
        if (item->is_optional_item)
            type = type->element;
        if (i == first)
            common = type;
        else if (checker->mixed_lists_allowed && node->form == FORM_LIST && !cel_join(common, type))
            common = cel_plain_type(CEL_DYN);
        else
            common = agree(checker, item, common, type);
    }
    return common;
}

static const struct cel_type *check_aggregate(struct checker *checker, struct cel_node *node)
{
    bool is_map = node->form == FORM_MAP;
    const struct cel_type *key = is_map ? check_items(checker, node, 0, 2) : cel_plain_type(CEL_DYN);
    const struct cel_type *value = key ? check_items(checker, node, is_map, 1 + is_map) : NULL;
    return value ? cel_container_type(checker->run, is_map ? CEL_MAP : CEL_LIST, key->kind, value) : NULL;
}

static const struct cel_type *check_macro_body(struct checker *checker, struct cel_node *node,
                                               const struct cel_type *range, const struct cel_type *variable)
{
    struct cel_node *body = node->operands[node->count - 1];
    const struct cel_type *type;
    switch (node->macro->kind) {
    case MACRO_ALL:
    case MACRO_EXISTS:
    case MACRO_EXISTS_ONE:
        return check_as(checker, body, CEL_BOOL) ? cel_plain_type(CEL_BOOL) : NULL;
    case MACRO_FILTER:
        return check_as(checker, body, CEL_BOOL) ? wrapped(checker, CEL_LIST, variable) : NULL;
    case MACRO_TO_ENTRIES:
        return check_as(checker, body, CEL_MAP);
    case MACRO_OPTIONAL_FLAT_MAP:
        return check_as(checker, body, CEL_OPTIONAL);
    default:
        if (!(type = check(checker, body)))
            return NULL;
    }
    switch (node->macro->kind) {
    case MACRO_TO_LIST:
        return wrapped(checker, CEL_LIST, type);
    case MACRO_TO_MAP:
        return cel_container_type(checker->run, CEL_MAP, variable->kind, type);
    case MACRO_SORT_BY:
        return range;
    case MACRO_OPTIONAL_MAP:
        return wrapped(checker, CEL_OPTIONAL, type);
    case MACRO_OR:
        return agree(checker, body, range, type);
    case MACRO_OR_VALUE:
        return agree(checker, body, range->element, type);
    default:
        return type;
    }
}

static const struct cel_type *check_range(struct checker *checker, struct cel_node *node)
{
    if (node->macro->kind > MACRO_BIND)
        return check_as(checker, node->operands[0], CEL_OPTIONAL);
    const struct cel_type *range = check(checker, node->operands[0]);
    if (range == &cel_attribute_type && node->macro->kind != MACRO_BIND)
        checker->needs_lists =
            (struct cel_problem){node->at, "an attribute is a list only with the gate DRAListTypeAttributes"};
    if (!range || node->macro->kind == MACRO_BIND || range->kind == CEL_LIST || range->kind == CEL_MAP ||
        range->kind == CEL_DYN)
        return range;
    return TYPE_ERROR(checker, node, "%s() cannot range over %s", node->name + 1, cel_kind_name(range->kind));
}

static const struct cel_type *first_variable_type(const struct cel_macro *macro, const struct cel_type *range)
{
    if (macro->kind == MACRO_BIND)
        return range;
    if (range->kind == CEL_MAP)
        return cel_plain_type(range->key);
    return macro->variable_count == 2 && range->kind == CEL_LIST ? cel_plain_type(CEL_INT) : range->element;
}

static const struct cel_type *check_macro(struct checker *checker, struct cel_node *node)
{
    node->form = FORM_MACRO;
    if (node->macro->kind == MACRO_BIND) {
        struct cel_node *variable = node->operands[0];
        node->operands[0] = node->operands[1];
        node->operands[1] = variable;
    }
    const struct cel_type *range = check_range(checker, node);
    if (!range)
        return NULL;
    const struct scope *outer = checker->scope, *inner = outer;
    struct scope scopes[2] = {{.type = first_variable_type(node->macro, range)}, {.type = range->element}};
    node->slot = outer->slot + 1;
    for (size_t i = 0; i < node->macro->variable_count; i++) {
        const struct cel_node *variable = node->operands[1 + i];
        if (variable->form != FORM_VARIABLE || (i && strcmp(variable->name, inner->name) == 0))
            return REFUSE(checker, variable, "expected a name for the variable");
        scopes[i] = (struct scope){variable->name, scopes[i].type, node->slot + i, inner};
        inner = &scopes[i];
    }
    checker->variable_count = MAX(checker->variable_count, inner->slot + 1);
    checker->scope = inner;
    const struct cel_type *type = NULL;
    if (!node->macro->has_condition || check_as(checker, node->operands[node->count - 2], CEL_BOOL))
        type = check_macro_body(checker, node, range, scopes[0].type);
    checker->scope = outer;
    return type;
}

static bool prepare_pattern(struct checker *checker, struct cel_node *node)
{
    if (!node->candidate_count || !node->candidates[0].overload->takes_pattern)
        return true;
    const struct cel_node *pattern = node->operands[1];
    if (pattern->form != FORM_LITERAL || pattern->value.kind != CEL_STRING)
        return true;
    checker->run->at = pattern->at;
    node->pattern = cel_compile_pattern(checker->run, pattern->value.string);
    return node->pattern != NULL;
}

static const struct cel_type *check_function(struct checker *checker, struct cel_node *node)
{
    const struct cel_type *types[CEL_MAX_ARGUMENTS];
    size_t count = MIN(node->count, CEL_MAX_ARGUMENTS);
    for (size_t i = 0; i < count; i++) {
        bool allowed_before = checker->mixed_lists_allowed;
        checker->mixed_lists_allowed |= strcmp(node->name, ".format") == 0;
        types[i] = check(checker, node->operands[i]);
        checker->mixed_lists_allowed = allowed_before;
        if (!types[i])
            return NULL;
    }
    const struct cel_type *type = cel_resolve_overloads(checker->run, node, types, count);
    if (!type)
        type = keep_type_error(checker, node);
    return prepare_pattern(checker, node) ? type : NULL;
}

/* optional.of(x) is parsed as a method of `optional`. */
static bool resolve_namespace(struct checker *checker, struct cel_node *node)
{
    const struct cel_node *first = node->name[0] == '.' ? node->operands[0] : NULL;
    if (!first || first->form != FORM_VARIABLE || find_variable(checker, first->name))
        return true;
    node->name = arena_printf(checker->run->arena, "%s%s", first->name, node->name);
    node->operands++;
    node->count--;
    checker->run->out_of_memory |= !node->name;
    return node->name != NULL;
}

static const struct cel_type *check_call(struct checker *checker, struct cel_node *node)
{
    if (!resolve_namespace(checker, node))
        return NULL;
    if (strcmp(node->name, "has") == 0)
        return check_has(checker, node);
    if ((node->macro = cel_find_macro(node->name, node->count)))
        return check_macro(checker, node);
    if (node->count <= CEL_MAX_ARGUMENTS && cel_next_overload(&(struct cel_overload_cursor){0}, node->name))
        return check_function(checker, node);
    /* Kubernetes knows the name, so this is a misuse of types to it. */
    if (strcmp(node->name, ".sign") == 0)
        return check(checker, node->operands[0])
                   ? TYPE_ERROR(checker, node, "sign() is no method; write sign(quantity)")
                   : NULL;
    checker->run->at = node->at;
    cel_set_no_function(checker->run, node->name);
    return NULL;
}

static const struct cel_type *check_form(struct checker *checker, struct cel_node *node)
{
    switch (node->form) {
    case FORM_LITERAL:
        return cel_plain_type(node->value.kind);
    case FORM_VARIABLE:
        return check_variable(checker, node);
    case FORM_FIELD:
    case FORM_INDEX:
        return check_member(checker, node);
    case FORM_LIST:
    case FORM_MAP:
        return check_aggregate(checker, node);
    case FORM_AND:
    case FORM_OR:
        for (size_t i = 0; i < node->count; i++) {
            if (!check_as(checker, node->operands[i], CEL_BOOL))
                return NULL;
        }
        return cel_plain_type(CEL_BOOL);
    case FORM_CHOICE:
        return check_as(checker, node->operands[0], CEL_BOOL) ? check_items(checker, node, 1, 1) : NULL;
    default:
        return check_call(checker, node);
    }
}

/* A constant that fails to evaluate is not folded: on a device, && and || may ignore its error. */
static void fold(struct checker *checker, struct cel_node *node)
{
    if (node->form != FORM_CALL && node->form != FORM_LIST && node->form != FORM_MAP)
        return;
    for (size_t i = 0; i < node->count; i++) {
        if (node->operands[i]->form != FORM_LITERAL)
            return;
    }
    struct cel_run run = {.arena = checker->run->arena, .steps = checker->folding_steps};
    if (cel_evaluate(&run, node, &node->value))
        node->form = FORM_LITERAL;
    checker->folding_steps = run.steps;
    checker->run->out_of_memory |= run.out_of_memory;
}

static const struct cel_type *check(struct checker *checker, struct cel_node *node)
{
    const struct cel_type *type = check_form(checker, node);
    if (type && !checker->type_error.message && !cel_run_is_over(checker->run))
        fold(checker, node);
    return cel_run_is_over(checker->run) ? NULL : type;
}

bool cel_check(struct cel_run *run, struct cel_node *root, size_t *variable_count,
               struct cel_problem *type_error, struct cel_problem *needs_lists)
{
    struct scope device = {"device", cel_plain_type(CEL_DEVICE)};
    struct checker checker = {run, &device, .variable_count = 1, .folding_steps = FOLDING_STEPS};
    const struct cel_type *type = check_as(&checker, root, CEL_BOOL);
    if (type == cel_plain_type(CEL_DYN))
        checker.needs_lists =
            (struct cel_problem){root->at, "the result is not known to be a bool; compare it with true"};
    *needs_lists = checker.needs_lists;
    *variable_count = checker.variable_count;
    *type_error = checker.type_error;
    return type != NULL;
}
