/* The functions and operators that selectors may use. Each library lists its own in a table, which serves
 * the checker and the evaluator alike. */
#pragma once

#include "base/text.h"
#include "kube/dra/cel/value.h"

enum {
    CEL_MAX_ARGUMENTS = 4
};

/* The arguments have the kinds that the signature names; the items of a list may have any. */
struct cel_call {
    struct cel_run *run;
    struct cel_value arguments[CEL_MAX_ARGUMENTS];
    size_t count;
    int variant;
    const struct cel_pattern *pattern; /* compiled beforehand, or NULL */
    struct cel_value *result;
};

struct cel_overload {
    const char *name; /* a method's starts with a dot; NULL ends a table */
    /* The parameters, '>' and the result, in the letters of CEL_KINDS. '[' and '?' are followed by the
     * element, '{' by the key and the value. A and B are any type, the same each time. */
    const char *signature;
    bool (*function)(struct cel_call *call);
    int variant;        /* for a function that serves several rows */
    bool takes_pattern; /* its second argument is a regular expression */
};

/* An overload that a call's static types allow. */
struct cel_candidate {
    const struct cel_overload *overload;
    enum cel_kind kinds[CEL_MAX_ARGUMENTS];
};

/* The libraries. */
extern const struct cel_overload cel_operators[], cel_conversions[], cel_string_functions[],
    cel_format_functions[], cel_pattern_functions[], cel_list_functions[], cel_optional_functions[],
    cel_measure_functions[];

/* Where a walk through all the libraries has got to. Start with zero. */
struct cel_overload_cursor {
    size_t library;
    size_t row;
};

/* The next overload of that name, or of any for NULL. NULL at the end. */
const struct cel_overload *cel_next_overload(struct cel_overload_cursor *cursor, const char *name);

struct cel_node;
struct cel_type;

/* Gives a call the overloads that arguments of these types may reach, and returns its type. NULL if there is
 * none, with the run's problem set. */
const struct cel_type *cel_resolve_overloads(struct cel_run *run, struct cel_node *node,
                                             const struct cel_type *const *types, size_t count);

/* The problems of a call: no function has its name, or none of that name takes its arguments. */
void cel_set_no_function(struct cel_run *run, const char *name);
void cel_set_no_overload(struct cel_run *run, const char *name, const enum cel_kind *kinds, size_t count);

#define CEL_RETURN(call, kind, ...) (*(call)->result = CEL_VALUE(kind, __VA_ARGS__), true)

/* Appends to a string that is being built, and charges steps for the bytes. */
bool cel_put(struct cel_call *call, struct text *text, struct cel_string piece);
bool cel_return_text(struct cel_call *call, enum cel_kind kind, const struct text *text);

/* As Go reads a double, whatever the host's locale. */
bool real_parse(struct cel_run *run, struct cel_string text, double *real);

/* What string() gives. */
bool cel_to_string(struct cel_run *run, const struct cel_value *value, struct cel_string *string);

/* `operation` is one of + - * / %. */
bool cel_arithmetic(struct cel_run *run, int operation, const struct cel_value *a, const struct cel_value *b,
                    struct cel_value *result);

/* `items` in the order of `keys`, a list of the same length. */
bool cel_sort(struct cel_run *run, const struct cel_value *items, const struct cel_value *keys,
              struct cel_value *sorted);

/* A pattern in RE2's syntax, compiled into the run's arena; or NULL. */
const struct cel_pattern *cel_compile_pattern(struct cel_run *run, struct cel_string source);

/* Returns what in the pattern RE2 would refuse, or NULL. Errors common to both are left to PCRE2. */
const char *re2_to_pcre2(struct cel_string pattern, struct text *rewritten);
