/* Commands and their options as tables, and the parser that follows them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct option_spec {
    const char *name;  /* without the dashes */
    const char *value; /* what help calls its value; NULL for a switch. FILE and DIR complete as paths */
    const char *help;
    const char *const *choices; /* ends in NULL; the first is the default. NULL: any value */
    char letter;                /* 0 for none */
    bool repeats;
    bool required;
};

#define OPTIONS(...) ((const struct option_spec *const[]){__VA_ARGS__, NULL})

enum exit_status {
    EXIT_YES,
    EXIT_NO, /* a pod was rejected */
    EXIT_TROUBLE,
    EXIT_UNKNOWN, /* berth cannot tell */
};

struct invocation;

struct command {
    const char *name;
    const char *operands; /* as help shows them; NULL when it takes none */
    const char *summary;
    const char *description;
    const char *const *examples;              /* command lines; ends in NULL */
    const struct option_spec *const *options; /* ends in NULL; --help is implied */
    berth_status (*run)(struct invocation *call, berth_error *error);
};

struct given_option {
    const struct option_spec *spec;
    const char *value;
};

/* Points into argv. */
struct arguments {
    struct given_option *options;
    size_t option_count;
    char **operands; /* ends in NULL */
    size_t operand_count;
    size_t operands_before_dashes; /* operand_count when there is no "--" */
    struct arena arena;
};

extern const struct option_spec option_help;

/* `words` is what follows the command's name, up to a NULL. With --help, no option is required. */
MUST_USE berth_status arguments_parse(const struct command *command, char **words,
                                      struct arguments *arguments, berth_error *error);
void arguments_free(struct arguments *arguments);

bool option_given(const struct arguments *arguments, const struct option_spec *spec);

/* The value, else the default choice, else NULL. */
const char *option_value(const struct arguments *arguments, const struct option_spec *spec);

/* The value of a repeating option's `index`th use, or NULL. */
const char *option_nth(const struct arguments *arguments, const struct option_spec *spec, size_t index);

/* The value's position among the option's choices. */
size_t option_choice(const struct arguments *arguments, const struct option_spec *spec);

/* Leaves `value` as it was when the option is not given. */
MUST_USE berth_status option_integer(const struct arguments *arguments, const struct option_spec *spec,
                                     int64_t lowest, int64_t highest, int64_t *value, berth_error *error);

/* Whether `word` is a slip away from `known`, or the start of it. */
bool resembles(const char *word, const char *known);
