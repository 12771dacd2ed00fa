/* Device selectors: CEL expressions over `device`, compiled once and evaluated under a step limit. */
#pragma once

#include "base/error.h"
#include "kube/dra/cel/value.h"

enum {
    CEL_MAX_LENGTH = 10 * 1024,
    CEL_MAX_STEPS = 1000000
};

/* Lies in an arena, never changes, and may be evaluated by any number of threads. */
struct cel_program {
    const char *source;
    /* Why Kubernetes' type checker refuses it, or NULL. As in the scheduler, it then fails on every device.
     */
    const char *type_error;
    /* The same, but only while attributes cannot be lists: that gate makes the checker less strict. */
    const char *type_error_without_lists;
    const struct cel_node *root;
    size_t variable_count;
};

enum cel_verdict {
    CEL_FALSE,
    CEL_TRUE,
    CEL_FAILED,
    CEL_OUT_OF_MEMORY,
};

/* A syntax error or an unknown name is bad input. The error has the column and the cause: wrap it with the
 * place. */
MUST_USE berth_status cel_compile(const char *source, struct arena *arena, const struct cel_program **program,
                                  berth_error *error);

/* `device` is a map with the fields of `device`. On CEL_FAILED, `why` (which may be NULL) gets the column and
 * the cause, valid until `scratch` is reset. */
enum cel_verdict cel_select(const struct cel_program *program, const struct cel_value *device,
                            struct arena *scratch, const char **why);
