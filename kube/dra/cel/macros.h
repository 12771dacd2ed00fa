/* Macros: calls that bind variables, or that evaluate an argument only when it is needed. */
#pragma once

#include "kube/dra/cel/tree.h"

enum cel_macro_kind {
    MACRO_ALL,
    MACRO_EXISTS,
    MACRO_EXISTS_ONE,
    MACRO_FILTER,
    MACRO_TO_LIST,
    MACRO_TO_MAP,
    MACRO_TO_ENTRIES,
    MACRO_SORT_BY,
    MACRO_BIND, /* this kind and those below do not loop */
    MACRO_OPTIONAL_MAP,
    MACRO_OPTIONAL_FLAT_MAP,
    MACRO_OR,
    MACRO_OR_VALUE,
};

struct cel_macro {
    const char *name;
    enum cel_macro_kind kind;
    size_t variable_count;
    bool has_condition; /* before its last expression */
};

/* The macro of that name and number of operands, or NULL. */
const struct cel_macro *cel_find_macro(const char *name, size_t operand_count);

/* Ends with a NULL name. */
extern const struct cel_macro cel_macros[];

bool cel_evaluate_macro(struct cel_run *run, const struct cel_node *node, struct cel_value *result);
