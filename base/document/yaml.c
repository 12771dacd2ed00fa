/* Feeds libyaml's events to the builder, and explains its errors. */
#include <string.h>
#include <yaml.h>

#include "base/document/builder.h"
#include "base/document/scalar.h"

#define TEMPLATE_ADVICE "this looks like an unrendered template; render it first, as with helm template"
#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"

struct yaml_input {
    struct builder *builder;
    const char *start;
    const char *end;
    unsigned first_line;
    yaml_parser_t parser;
};

/* Advice for a line with a syntax error, by what the line contains. */
static const struct {
    const char *sign;
    const char *advice;
} advice_by_sign[] = {
    {"{{", TEMPLATE_ADVICE},
    {"{%", TEMPLATE_ADVICE},
    {"\t", "indent with spaces, not tabs"},
    {DOC_NO_BREAK_SPACE, "the line has a no-break space; use plain spaces"},
    {"Error from server", "this is an error message of kubectl; the command that wrote it failed"},
    {"```", "remove the Markdown fence"},
    {"<<<<<<<", "resolve the merge conflict"},
};

static const char *advice_for_line(const struct yaml_input *input, size_t index)
{
    const char *line = input->start, *end;
    for (; (end = memchr(line, '\n', (size_t)(input->end - line))) && index; index--)
        line = end + 1;
    size_t length = (size_t)((end ? end : input->end) - line);
    for (size_t i = 0; i < COUNT_OF(advice_by_sign); i++)
        if (memmem(line, length, advice_by_sign[i].sign, strlen(advice_by_sign[i].sign)))
            return advice_by_sign[i].advice;
    return NULL;
}

static berth_status refuse_syntax(struct yaml_input *input)
{
    const yaml_parser_t *parser = &input->parser;
    const struct doc_source *source = input->builder->source;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return FAIL_MEMORY(source->error);
    input->builder->bad_syntax = true;
    if (parser->error == YAML_READER_ERROR) {
        const char *at = input->start + MIN(parser->problem_offset, (size_t)(input->end - input->start));
        return FAIL_AT(source->error, source->file, builder_line_at(input->builder, at),
                       "%s; the file must be plain text", parser->problem);
    }
    const char *advice = advice_for_line(input, parser->problem_mark.line);
    if (!advice)
        advice = advice_for_line(input,
                                 parser->context ? parser->context_mark.line : parser->problem_mark.line - 1);
    unsigned line = input->first_line + (unsigned)parser->problem_mark.line;
    if (advice || !parser->context)
        return FAIL_AT(source->error, source->file, line, "not valid YAML: %s; %s", parser->problem,
                       advice ? advice : "check the indentation and the colons here and just above");
    return FAIL_AT(source->error, source->file, line, "not valid YAML: %s, %s from line %zu", parser->problem,
                   parser->context, input->first_line + parser->context_mark.line);
}

static berth_status keep_anchor(struct builder *builder, const yaml_char_t *name, const char **anchor)
{
    *anchor = name ? arena_strdup(&builder->arena, (const char *)name) : NULL;
    return name && !*anchor ? FAIL_MEMORY(builder->source->error) : BERTH_OK;
}

static enum doc_kind kind_of_scalar(const yaml_event_t *event, const char *text)
{
    static const char *const typed_tags[] = {YAML_NULL_TAG, YAML_BOOL_TAG, YAML_INT_TAG, YAML_FLOAT_TAG};
    const char *tag = (const char *)event->data.scalar.tag;
    if (!tag)
        return event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? scalar_kind(text) : DOC_STRING;
    for (size_t i = 0; i < COUNT_OF(typed_tags); i++)
        if (strcmp(tag, typed_tags[i]) == 0)
            return scalar_kind(text);
    return DOC_STRING;
}

static berth_status take_key(struct builder *builder, const yaml_event_t *event, const char *key,
                             unsigned line)
{
    bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    /* Text pasted from a web page: YAML would take these for part of the key, and lose the nesting. */
    if (plain && (strstr(key, DOC_NO_BREAK_SPACE) == key || strstr(key, ZERO_WIDTH_SPACE) == key))
        return FAIL_AT(builder->source->error, builder->source->file, line,
                       "the line is indented with a no-break or zero-width space; use plain spaces");
    builder_key(builder, plain && strcmp(key, builder_merge_key) == 0 ? builder_merge_key : key, line);
    return BERTH_OK;
}

static berth_status take_scalar(struct builder *builder, const yaml_event_t *event, unsigned line)
{
    const char *text =
        builder_keep(builder, (const char *)event->data.scalar.value, event->data.scalar.length);
    if (!text)
        return FAIL_MEMORY(builder->source->error);
    if (event->data.scalar.anchor) {
        struct doc_node node = {.kind = kind_of_scalar(event, text)};
        node.text = node.kind == DOC_NULL ? NULL : text;
        const char *anchor;
        TRY(keep_anchor(builder, event->data.scalar.anchor, &anchor));
        TRY(builder_anchor(builder, anchor, &node));
    }
    if (builder_wants_key(builder))
        return take_key(builder, event, text, line);
    return builder_scalar(builder, kind_of_scalar(event, text), text, line);
}

static berth_status take_start(struct yaml_input *input, enum doc_kind kind, const yaml_char_t *name,
                               unsigned line)
{
    struct builder *builder = input->builder;
    if (builder_wants_key(builder)) {
        const char *advice = advice_for_line(input, line - input->first_line);
        builder->bad_syntax = true;
        return FAIL_AT(builder->source->error, builder->source->file, line, "a key must be a string; %s",
                       advice ? advice : "check the brackets");
    }
    const char *anchor;
    TRY(keep_anchor(builder, name, &anchor));
    return builder_open(builder, kind, line, anchor);
}

static berth_status take_event(struct yaml_input *input, const yaml_event_t *event)
{
    unsigned line = input->first_line + (unsigned)event->start_mark.line;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return take_scalar(input->builder, event, line);
    case YAML_ALIAS_EVENT:
        return builder_alias(input->builder, (const char *)event->data.alias.anchor, line);
    case YAML_MAPPING_START_EVENT:
        return take_start(input, DOC_MAP, event->data.mapping_start.anchor, line);
    case YAML_SEQUENCE_START_EVENT:
        return take_start(input, DOC_LIST, event->data.sequence_start.anchor, line);
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        builder_progress(input->builder, input->start + input->parser.offset);
        return builder_close(input->builder);
    default:
        return BERTH_OK;
    }
}

static berth_status take_events(struct yaml_input *input)
{
    for (bool ended = false; !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&input->parser, &event))
            return refuse_syntax(input);
        ended = event.type == YAML_STREAM_END_EVENT;
        berth_status status = take_event(input, &event);
        yaml_event_delete(&event);
        TRY(status);
    }
    return BERTH_OK;
}

berth_status yaml_read(struct builder *builder, const char *start, const char *end)
{
    struct yaml_input input = {builder, start, end, builder_line_at(builder, start)};
    builder->json_line = 0;
    if (!yaml_parser_initialize(&input.parser))
        return FAIL_MEMORY(builder->source->error);
    yaml_parser_set_encoding(&input.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&input.parser, (const unsigned char *)start, (size_t)(end - start));
    berth_status status = take_events(&input);
    yaml_parser_delete(&input.parser);
    return status;
}
