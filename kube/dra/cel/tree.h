/* A selector's tree, and the three passes over it: parse, check, evaluate. */
#pragma once

#include "kube/dra/cel/value.h"

enum {
    CEL_MAX_DEPTH = 250
};

enum cel_form {
    FORM_LITERAL,
    FORM_VARIABLE,
    FORM_FIELD, /* operands: the whole, and the field's name as a literal */
    FORM_INDEX,
    FORM_LIST,
    FORM_MAP, /* operands: key, value, key, value */
    FORM_AND, /* these two take any number of operands */
    FORM_OR,
    FORM_CHOICE,
    FORM_CALL,  /* operators too; a method's receiver is its first operand */
    FORM_HAS,   /* the checker makes this kind and those below out of calls; operands as for a field */
    FORM_MACRO, /* operands: the range, the variables, then the expressions */
};

struct cel_node {
    enum cel_form form;
    size_t at;
    unsigned height;
    bool looks_optionally; /* a.?b or a[?b] */
    bool is_optional_item; /* [?this] or {?key: this} */
    const char *name;      /* of a variable or function; a method's starts with a dot */
    struct cel_node **operands;
    size_t count;
    struct cel_value value; /* of a literal */

    /* From the checker. */
    size_t slot; /* of a variable, or a macro's first */
    const struct cel_macro *macro;
    struct cel_candidate *candidates;
    size_t candidate_count;
    const struct cel_pattern *pattern; /* of a call whose pattern is a literal */
};

enum cel_token_kind {
    TOKEN_END,
    TOKEN_LITERAL, /* an int may be 2^63, which is in range only after a minus */
    TOKEN_NAME,
    TOKEN_SYMBOL, /* punctuation, an operator or `in` */
};

struct cel_token {
    enum cel_token_kind kind;
    struct cel_string text;
    struct cel_value value;
};

/* Replaces `token` with the one after it; start with an empty one at `source`. Leaves run->at at its start.
 */
bool cel_next_token(struct cel_run *run, const char *source, struct cel_token *token);

/* NULL on a syntax error. The tree borrows `source`. */
struct cel_node *cel_parse(struct cel_run *run, const char *source);

/* Resolves names and folds constants; fails on a name that it does not know. `type_error` gets the first
 * misuse of a type, and `needs_lists` one that passes where attributes may be lists. */
bool cel_check(struct cel_run *run, struct cel_node *root, size_t *variable_count,
               struct cel_problem *type_error, struct cel_problem *needs_lists);

bool cel_evaluate(struct cel_run *run, const struct cel_node *node, struct cel_value *result);
bool cel_evaluate_as(struct cel_run *run, const struct cel_node *node, enum cel_kind kind,
                     struct cel_value *result);

/* The state of &&, ||, all() or exists(), whose terms' errors count only if no term decides. */
struct cel_junction {
    bool deciding; /* the value that decides */
    bool decided;
    struct cel_problem first_problem;
};

/* Evaluates one more term. False once there is no point in going on. */
bool cel_junction_add(struct cel_run *run, struct cel_junction *junction, const struct cel_node *term);
bool cel_junction_result(struct cel_run *run, const struct cel_junction *junction, struct cel_value *result);

/* Macros: calls that bind variables, or that evaluate an argument only when it is needed. */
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
