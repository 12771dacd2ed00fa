/* Compiles and evaluates selectors, and adds the column to each error. */
#include "kube/dra/cel/cel.h"

#include "kube/dra/cel/tree.h"

/* NULL when out of memory. */
static const char *locate(const char *source, struct cel_problem problem, struct arena *arena)
{
    unsigned line = 1;
    size_t start = 0;
    for (size_t i = 0; i < problem.at; i++) {
        if (source[i] == '\n') {
            line++;
            start = i + 1;
        }
    }
    size_t column = utf8_count((struct cel_string){source + start, problem.at - start}) + 1;
    if (line == 1)
        return arena_printf(arena, "column %zu: %s", column, problem.message);
    return arena_printf(arena, "line %u, column %zu: %s", line, column, problem.message);
}

berth_status cel_compile(const char *source, struct arena *arena, const struct cel_program **program,
                         berth_error *error)
{
    size_t length = strlen(source);
    if (length > CEL_MAX_LENGTH)
        return FAIL(error, BERTH_BAD_INPUT, "%zu bytes long; the limit is 10 KiB", length);
    if (u8_check((const uint8_t *)source, length))
        return FAIL(error, BERTH_BAD_INPUT, "not valid UTF-8");
    struct cel_program *compiled = ARENA_NEW(arena, struct cel_program, 1);
    if (!compiled || !(compiled->source = arena_strdup(arena, source)))
        return FAIL_MEMORY(error);

    struct cel_run run = {.arena = arena, .steps = CEL_MAX_STEPS};
    struct cel_problem type_error = {0}, needs_lists = {0};
    struct cel_node *root = cel_parse(&run, compiled->source);
    if (!root || !cel_check(&run, root, &compiled->variable_count, &type_error, &needs_lists) ||
        run.out_of_memory) {
        const char *message = run.out_of_memory ? NULL : locate(source, run.problem, arena);
        return message ? FAIL(error, BERTH_BAD_INPUT, "%s", message) : FAIL_MEMORY(error);
    }
    if (type_error.message && !(compiled->type_error = locate(source, type_error, arena)))
        return FAIL_MEMORY(error);
    if (needs_lists.message && !(compiled->type_error_without_lists = locate(source, needs_lists, arena)))
        return FAIL_MEMORY(error);
    compiled->root = root;
    *program = compiled;
    return BERTH_OK;
}

enum cel_verdict cel_select(const struct cel_program *program, const struct cel_value *device,
                            struct arena *scratch, const char **why)
{
    if (program->type_error) {
        if (why)
            *why = program->type_error;
        return CEL_FAILED;
    }
    struct cel_run run = {.arena = scratch, .steps = CEL_MAX_STEPS};
    run.variables = arena_alloc(scratch, program->variable_count * sizeof *run.variables);
    if (!run.variables)
        return CEL_OUT_OF_MEMORY;
    run.variables[0] = *device;
    struct cel_value selected;
    if (cel_evaluate_as(&run, program->root, CEL_BOOL, &selected))
        return selected.boolean ? CEL_TRUE : CEL_FALSE;
    if (run.out_of_memory || (why && !(*why = locate(program->source, run.problem, scratch))))
        return CEL_OUT_OF_MEMORY;
    return CEL_FAILED;
}
