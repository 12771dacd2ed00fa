/* Feeds JSON to the builder. jansson reads the values; the outermost object and its list of items are
 * taken apart here, so that a long list is never held whole. */
#include <jansson.h>
#include <string.h>

#include "base/document/builder.h"

enum {
    SHORT_PRECISION = 15, /* any number of up to this many digits comes back as it was written */
    FULL_PRECISION = 17
};

struct json_input {
    struct builder *builder;
    const char *at;
    const char *end;
};

/* The next character that is not white space, or NUL at the end. */
static char peek(struct json_input *input)
{
    for (; input->at < input->end; input->at++)
        if (*input->at != ' ' && *input->at != '\n' && *input->at != '\r' && *input->at != '\t')
            return *input->at;
    return '\0';
}

static bool accept(struct json_input *input, char wanted)
{
    bool found = peek(input) == wanted;
    input->at += found;
    return found;
}

static berth_status refuse_syntax(struct json_input *input, const char *cause)
{
    struct builder *builder = input->builder;
    builder->bad_syntax = true;
    return FAIL_AT(builder->source->error, builder->source->file, builder_line_at(builder, input->at),
                   "not valid JSON: %s%s", cause, peek(input) ? "" : "; is the file cut short?");
}

static berth_status refuse_value(struct json_input *input, const json_error_t *problem)
{
    input->at += problem->position;
    if (!problem->text[0] || json_error_code(problem) == json_error_out_of_memory)
        return FAIL_MEMORY(input->builder->source->error);
    if (json_error_code(problem) == json_error_stack_overflow)
        return builder_refuse_depth(input->builder, builder_line_at(input->builder, input->at));
    json_error_t shown = *problem;
    char *quoted = strstr(shown.text, " near '");
    if (quoted && builder_may_hold_secret(input->builder))
        *quoted = '\0';
    return refuse_syntax(input, shown.text);
}

/* jansson refuses a duplicate key or a huge integer unless told otherwise, so the value is then read again
 * with other flags. */
static berth_status load_value(struct json_input *input, json_t **value)
{
    size_t flags = JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES;
    json_error_t problem;
    while (!(*value = json_loadb(input->at, (size_t)(input->end - input->at), flags, &problem))) {
        enum json_error_code code = problem.text[0] ? json_error_code(&problem) : json_error_out_of_memory;
        if (code == json_error_duplicate_key) {
            struct doc_node place = {.line = builder_line_at(input->builder, input->at + problem.position)};
            const char *key = strchr(problem.text, '"');
            doc_warn(input->builder->source, &place, "duplicate key%s%.*s: the last one counts",
                     key ? " " : "", key ? (int)strlen(key) - 1 : 0, key ? key : "");
            flags &= ~(size_t)JSON_REJECT_DUPLICATES;
        } else if (code == json_error_numeric_overflow && !(flags & JSON_DECODE_INT_AS_REAL)) {
            flags |= JSON_DECODE_INT_AS_REAL;
        } else {
            return refuse_value(input, &problem);
        }
    }
    input->at += problem.position;
    return BERTH_OK;
}

static berth_status add_text(struct builder *builder, enum doc_kind kind, const char *text, size_t length)
{
    const char *kept = builder_keep(builder, text, length);
    return kept ? builder_scalar(builder, kind, kept, 0) : FAIL_MEMORY(builder->source->error);
}

static berth_status add_key(struct builder *builder, const char *key, size_t length)
{
    const char *kept = builder_keep(builder, key, length);
    if (!kept)
        return FAIL_MEMORY(builder->source->error);
    builder_key(builder, kept, 0);
    return BERTH_OK;
}

static berth_status add_number(struct builder *builder, const json_t *number)
{
    char text[DOC_NUMBER_SIZE];
    size_t length =
        json_dumpb(number, text, sizeof text, JSON_ENCODE_ANY | JSON_REAL_PRECISION(SHORT_PRECISION));
    if (json_is_real(number)) {
        CLEANUP(json_decrefp) json_t *again = json_loadb(text, length, JSON_DECODE_ANY, NULL);
        if (!json_equal(number, again))
            length =
                json_dumpb(number, text, sizeof text, JSON_ENCODE_ANY | JSON_REAL_PRECISION(FULL_PRECISION));
    }
    return length ? add_text(builder, DOC_NUMBER, text, length) : FAIL_MEMORY(builder->source->error);
}

static berth_status add_value(struct builder *builder, json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        TRY(builder_open(builder, DOC_MAP, 0, NULL));
        for (void *entry = json_object_iter(value); entry; entry = json_object_iter_next(value, entry)) {
            const char *key = json_object_iter_key(entry);
            TRY(add_key(builder, key, strlen(key)));
            TRY(add_value(builder, json_object_iter_value(entry)));
        }
        return builder_close(builder);
    case JSON_ARRAY:
        TRY(builder_open(builder, DOC_LIST, 0, NULL));
        for (size_t i = 0; i < json_array_size(value); i++)
            TRY(add_value(builder, json_array_get(value, i)));
        return builder_close(builder);
    case JSON_STRING:
        return add_text(builder, DOC_STRING, json_string_value(value), json_string_length(value));
    case JSON_INTEGER:
    case JSON_REAL:
        return add_number(builder, value);
    case JSON_TRUE:
    case JSON_FALSE:
        return builder_scalar(builder, DOC_BOOL, json_is_true(value) ? "true" : "false", 0);
    default:
        return builder_scalar(builder, DOC_NULL, NULL, 0);
    }
}

static berth_status read_value(struct json_input *input)
{
    CLEANUP(json_decrefp) json_t *value = NULL;
    TRY(load_value(input, &value));
    builder_progress(input->builder, input->at);
    return add_value(input->builder, value);
}

/* Reads members up to `closer`; the opening bracket is behind. */
static berth_status read_members(struct json_input *input, enum doc_kind kind, char closer,
                                 berth_status (*read_member)(struct json_input *input))
{
    TRY(builder_open(input->builder, kind, 0, NULL));
    if (peek(input) != closer) {
        do
            TRY(read_member(input));
        while (accept(input, ','));
    }
    if (!accept(input, closer))
        return refuse_syntax(input, kind == DOC_MAP ? "',' or '}' expected" : "',' or ']' expected");
    return builder_close(input->builder);
}

static berth_status read_entry(struct json_input *input)
{
    if (peek(input) != '"')
        return refuse_syntax(input, "a key in double quotes expected");
    CLEANUP(json_decrefp) json_t *key = NULL;
    TRY(load_value(input, &key));
    TRY(add_key(input->builder, json_string_value(key), json_string_length(key)));
    if (!accept(input, ':'))
        return refuse_syntax(input, "':' expected");
    return accept(input, '[') ? read_members(input, DOC_LIST, ']', read_value) : read_value(input);
}

berth_status json_read(struct builder *builder, const char **at, const char *end)
{
    struct json_input input = {builder, *at + 1, end};
    builder->json_line = builder_line_at(builder, *at);
    TRY(**at == '{' ? read_members(&input, DOC_MAP, '}', read_entry)
                    : read_members(&input, DOC_LIST, ']', read_value));
    *at = input.at;
    return BERTH_OK;
}
