#include "kube/dra/cel/functions.h"

#include "base/document/document.h"
#include "kube/dra/cel/tree.h"
#include "kube/dra/cel/types.h"

const struct cel_overload *cel_next_overload(struct cel_overload_cursor *cursor, const char *name)
{
    static const struct cel_overload *const libraries[] = {
        cel_operators,         cel_conversions,    cel_string_functions,   cel_format_functions,
        cel_pattern_functions, cel_list_functions, cel_optional_functions, cel_measure_functions,
    };
    for (; cursor->library < COUNT_OF(libraries); cursor->library++, cursor->row = 0) {
        const struct cel_overload *rows = libraries[cursor->library];
        while (rows[cursor->row].name) {
            const struct cel_overload *row = &rows[cursor->row++];
            if (!name || (row->name[0] == name[0] && strcmp(row->name, name) == 0))
                return row;
        }
    }
    return NULL;
}

static const char *undotted(const char *name)
{
    return name + (*name == '.');
}

static bool resembles(const char *name, const char *known)
{
    return strcmp(undotted(name), undotted(known)) == 0 ||
           (strlen(name) > 3 && near_miss(name, WORDS(known)));
}

static const char *similar_name(const char *name)
{
    for (const struct cel_macro *macro = cel_macros; macro->name; macro++) {
        if (resembles(name, macro->name))
            return macro->name;
    }
    struct cel_overload_cursor cursor = {0};
    for (const struct cel_overload *row; (row = cel_next_overload(&cursor, NULL));) {
        if (resembles(name, row->name))
            return row->name;
    }
    return NULL;
}

void cel_set_no_function(struct cel_run *run, const char *name)
{
    const char *similar = similar_name(name), *what = *name == '.' ? "method" : "function";
    if (!similar)
        cel_set_problem(run, "berth has no %s %.64s()", what, undotted(name));
    else if (strcmp(similar, name) == 0)
        cel_set_problem(run, "%s() has the wrong number of arguments", undotted(name));
    else
        cel_set_problem(run, "berth has no %s %.64s(); did you mean %s()?", what, undotted(name), similar);
}

void cel_set_no_overload(struct cel_run *run, const char *name, const enum cel_kind *kinds, size_t count)
{
    CLEANUP(text_free) struct text list = {0};
    bool has_measure = false;
    for (size_t i = 0; i < count; i++) {
        text_printf(&list, "%s%s", i ? ", " : "", cel_kind_name(kinds[i]));
        has_measure |= kinds[i] == CEL_QUANTITY || kinds[i] == CEL_VERSION;
    }
    run->out_of_memory |= list.failed;
    const char *advice =
        has_measure && is_char_of(*name, "<>=!")
            ? "; use compareTo(), isLessThan() or isGreaterThan(), with quantity() or semver()"
            : "";
    cel_set_problem(run, "'%s' does not take (%s)%s", undotted(name), text_string(&list), advice);
}

bool cel_put(struct cel_call *call, struct text *text, struct cel_string piece)
{
    if (!cel_spend(call->run, 1 + piece.length / 8))
        return false;
    text_append(text, piece.bytes, piece.length);
    call->run->out_of_memory |= text->failed;
    return !text->failed;
}

bool cel_return_text(struct cel_call *call, enum cel_kind kind, const struct text *text)
{
    call->run->out_of_memory |= text->failed;
    const char *copy = cel_terminated(call->run, (struct cel_string){text_string(text), text->length});
    return copy && CEL_RETURN(call, kind, .string = {copy, text->length});
}

/* If the arguments fit the overload, adds it to the call's candidates and returns its result type; else NULL.
 */
static const struct cel_type *try_overload(struct cel_run *run, struct cel_node *node,
                                           const struct cel_overload *overload,
                                           const struct cel_type *const *types, size_t count)
{
    struct cel_candidate candidate = {.overload = overload};
    struct cel_bindings bindings = {0};
    const char *signature = overload->signature;
    for (size_t i = 0; i < count; i++) {
        candidate.kinds[i] = cel_kind_of_letter(*signature);
        if (*signature == '>' || !cel_fits(&signature, types[i], &bindings))
            return NULL;
    }
    if (*signature != '>')
        return NULL;
    struct cel_candidate *slot = ARENA_PUSH(run->arena, node->candidates, node->candidate_count);
    if (slot)
        *slot = candidate;
    run->out_of_memory |= !slot;
    return cel_result_type(run, signature + 1, &bindings);
}

const struct cel_type *cel_resolve_overloads(struct cel_run *run, struct cel_node *node,
                                             const struct cel_type *const *types, size_t count)
{
    const struct cel_type *result = NULL;
    struct cel_overload_cursor cursor = {0};
    for (const struct cel_overload *overload; (overload = cel_next_overload(&cursor, node->name));) {
        const struct cel_type *type = try_overload(run, node, overload, types, count);
        if (type)
            result = !result || result == type ? type : cel_plain_type(CEL_DYN);
    }
    if (result)
        return result;
    enum cel_kind kinds[CEL_MAX_ARGUMENTS];
    for (size_t i = 0; i < count; i++)
        kinds[i] = types[i]->kind;
    cel_set_no_overload(run, node->name, kinds, count);
    return NULL;
}
