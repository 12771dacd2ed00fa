/* CEL's values, and the run, which counts the steps of making and comparing them. */
#pragma once

#include "base/arena.h"
#include "kube/dra/cel/semver.h"
#include "kube/quantity.h"

/* Each kind, its letter in a signature (functions.h), and its name. The last two are static types only. */
#define CEL_KINDS(X)                                                                                         \
    X(CEL_NULL, 'n', "null_type")                                                                            \
    X(CEL_BOOL, 'b', "bool")                                                                                 \
    X(CEL_INT, 'i', "int")                                                                                   \
    X(CEL_UINT, 'u', "uint")                                                                                 \
    X(CEL_DOUBLE, 'd', "double")                                                                             \
    X(CEL_STRING, 's', "string")                                                                             \
    X(CEL_BYTES, 'y', "bytes")                                                                               \
    X(CEL_LIST, '[', "list")                                                                                 \
    X(CEL_MAP, '{', "map")                                                                                   \
    X(CEL_OPTIONAL, '?', "optional_type")                                                                    \
    X(CEL_TYPE, 't', "type")                                                                                 \
    X(CEL_QUANTITY, 'q', "quantity")                                                                         \
    X(CEL_VERSION, 'v', "semver")                                                                            \
    X(CEL_DEVICE, 'o', "device")                                                                             \
    X(CEL_DYN, '*', "dyn")

enum cel_kind {
#define CEL_KIND_NAME(kind, letter, name) kind,
    CEL_KINDS(CEL_KIND_NAME)
#undef CEL_KIND_NAME
};

struct cel_problem {
    size_t at; /* an offset in the source */
    const char *message;
};

struct cel_value {
    enum cel_kind kind;
    bool by_domain; /* a map in which an unknown key stands for an empty map */
    union {
        bool boolean;
        int64_t integer;
        uint64_t natural;
        double real;
        struct cel_string string; /* bytes too */
        struct {
            const struct cel_value *items; /* of a map: key, value, key, value */
            size_t count;                  /* of a map: its entries; of an optional: 0 or 1 */
        };
        struct quantity quantity;
        const struct semver *version;
        enum cel_kind type;
        struct cel_problem problem; /* as CEL_DYN, only in a variable whose cel.bind() failed */
    };
};

#define CEL_VALUE(of_kind, ...) ((struct cel_value){.kind = (of_kind), __VA_ARGS__})

/* One compilation or evaluation. A function that takes it fails by filling `problem`. */
struct cel_run {
    struct arena *arena;
    int64_t steps; /* left; negative once they have run out */
    bool out_of_memory;
    size_t at; /* what is being worked on */
    struct cel_problem problem;
    struct cel_value *variables;
};

#define CEL_FAIL(run, ...) (cel_set_problem(run, __VA_ARGS__), false)
PRINTF_LIKE(2, 3) void cel_set_problem(struct cel_run *run, const char *format, ...);

static inline bool cel_spend(struct cel_run *run, size_t steps)
{
    run->steps -= (int64_t)steps;
    if (run->steps < 0)
        run->problem = (struct cel_problem){run->at, "the step limit is exceeded"};
    return run->steps >= 0;
}

/* Whether its failure is one that && and || cannot absorb. */
static inline bool cel_run_is_over(const struct cel_run *run)
{
    return run->steps < 0 || run->out_of_memory;
}

/* Zeroed. Memory costs steps, so that the step limit bounds it too. */
#define CEL_NEW(run, type, count) ((type *)cel_allocate(run, count, sizeof(type)))
void *cel_allocate(struct cel_run *run, size_t count, size_t size);

/* A copy that ends in NUL, or NULL. */
char *cel_terminated(struct cel_run *run, struct cel_string string);

/* Adds to a list whose items only this function has allocated. */
bool cel_append(struct cel_run *run, struct cel_value *list, const struct cel_value *item);

/* The same for a map; a key that is there already has its value replaced. */
bool cel_insert(struct cel_run *run, struct cel_value *map, const struct cel_value *key,
                const struct cel_value *value);

/* An optional that holds `value`, or none for NULL. */
bool cel_wrap(struct cel_run *run, const struct cel_value *value, struct cel_value *optional);

const char *cel_kind_name(enum cel_kind kind);

/* Numbers are equal by value; other values of different kinds are unequal. It spends steps, and its answer
 * means nothing once the run is over. */
bool cel_equal(struct cel_run *run, const struct cel_value *a, const struct cel_value *b);

/* Fails on values that have no order between them. */
bool cel_order(struct cel_run *run, const struct cel_value *a, const struct cel_value *b, int *order);

/* The key's value, or NULL. */
const struct cel_value *cel_find(struct cel_run *run, const struct cel_value *map,
                                 const struct cel_value *key);
bool cel_list_has(struct cel_run *run, const struct cel_value *list, const struct cel_value *item);
