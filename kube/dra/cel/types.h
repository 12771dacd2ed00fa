/* Static types, and how they fit the signatures of functions.h. */
#pragma once

#include "kube/dra/cel/value.h"

struct cel_type {
    enum cel_kind kind;
    enum cel_kind key;              /* of a map */
    const struct cel_type *element; /* of a list, map or optional */
};

/* What A and B stand for in one use of a signature. */
struct cel_bindings {
    const struct cel_type *types[2];
};

/* Any element and key are dyn. */
const struct cel_type *cel_plain_type(enum cel_kind kind);

/* The type of an attribute. It is a dyn, but the only one that a selector may end in, and no range for a
 * loop. */
extern const struct cel_type cel_attribute_type;

/* Returns dyn when the run is out of steps or memory. */
const struct cel_type *cel_container_type(struct cel_run *run, enum cel_kind kind, enum cel_kind key,
                                          const struct cel_type *element);

/* The more general of two types, or NULL when neither can stand for the other. */
const struct cel_type *cel_join(const struct cel_type *a, const struct cel_type *b);

/* The kind that a signature's letter asks for: dyn for A and B. */
enum cel_kind cel_kind_of_letter(char letter);

/* Whether `type` fits the parameter at `*signature`. If it does, the signature moves past it. */
bool cel_fits(const char **signature, const struct cel_type *type, struct cel_bindings *bindings);

/* The type that a signature's result stands for. */
const struct cel_type *cel_result_type(struct cel_run *run, const char *result,
                                       const struct cel_bindings *bindings);
