/* Cuts input into sections at its --- lines, and gives each to the JSON or the YAML reader. */
#include <string.h>

#include "base/document/builder.h"
#include "base/document/encoding.h"

enum {
    MARKER_LENGTH = sizeof "---" - 1
};

static bool is_space(char character)
{
    return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}

static bool bytes_start_with(const char *at, const char *end, const char *start)
{
    return (size_t)(end - at) >= strlen(start) && memcmp(at, start, strlen(start)) == 0;
}

static bool is_marker(const char *at, const char *end, const char *marker)
{
    return bytes_start_with(at, end, marker) && (end - at == MARKER_LENGTH || is_space(at[MARKER_LENGTH]));
}

/* Where the next --- line after `at` starts, or `end`. */
static const char *section_end(const char *at, const char *end)
{
    while (++at < end && (at = memchr(at, '-', (size_t)(end - at))))
        if (at[-1] == '\n' && is_marker(at, end, "---"))
            return at;
    return end;
}

static bool is_directive(const char *at, const char *end)
{
    return bytes_start_with(at, end, "%YAML ") || bytes_start_with(at, end, "%TAG ");
}

/* Moves past white space, comments, directives and the markers of a document's start and end. */
static const char *skip_filler(const char *at, const char *end)
{
    while (at < end) {
        if (is_space(*at))
            at++;
        else if (is_marker(at, end, "---") || is_marker(at, end, "..."))
            at += MARKER_LENGTH;
        else if (*at != '#' && !is_directive(at, end))
            break;
        else
            while (at < end && *at != '\n' && *at != '\r')
                at++;
    }
    return at;
}

/* True for [ and for { before a quoted key or }; false for flow YAML such as {a: b}. */
static bool looks_like_json(const char *at, const char *end)
{
    if (at == end || *at != '{')
        return at < end && *at == '[';
    while (++at < end && is_space(*at))
        ;
    return at < end && (*at == '"' || *at == '}');
}

/* What JSON refuses may be YAML: a comment, a final comma. If it is neither, the JSON error is reported. */
static berth_status read_as_yaml_instead(struct builder *builder, const char *start, const char *end)
{
    berth_error *error = builder->source->error;
    berth_error complaint = error ? *error : (berth_error)BERTH_ERROR_INIT;
    error_clear(error);
    builder_start_over(builder);
    berth_status status = yaml_read(builder, start, end);
    if (builder->bad_syntax && error)
        *error = complaint;
    return status;
}

static berth_status read_json_section(struct builder *builder, const char *at, const char *end)
{
    while ((at = skip_filler(at, end)) < end) {
        if (!looks_like_json(at, end))
            return FAIL_AT(
                builder->source->error, builder->source->file, builder_line_at(builder, at),
                "unexpected text after a JSON document; check the brackets, or put a --- line before YAML");
        berth_status status = json_read(builder, &at, end);
        if (builder->bad_syntax)
            return read_as_yaml_instead(builder, at, end);
        TRY(status);
    }
    return BERTH_OK;
}

/* YAML sections in a row share one parser. */
static berth_status read_sections(struct builder *builder)
{
    const char *unread = builder->start;
    for (const char *at = builder->start, *end; at < builder->end; at = end) {
        end = section_end(at, builder->end);
        const char *content = skip_filler(at, end);
        if (!looks_like_json(content, end))
            continue;
        if (skip_filler(unread, at) < at)
            TRY(yaml_read(builder, unread, at));
        TRY(read_json_section(builder, content, end));
        unread = end;
    }
    if (skip_filler(unread, builder->end) < builder->end)
        TRY(yaml_read(builder, unread, builder->end));
    builder_progress(builder, builder->end);
    return BERTH_OK;
}

berth_status doc_parse_stream(const struct doc_source *source, const char *bytes, size_t length,
                              const struct doc_visitor *visitor)
{
    CLEANUP(freep) char *converted = NULL;
    if (!encoding_is_plain_utf8(bytes, length))
        TRY(encoding_to_utf8(source, bytes, length, &converted));
    const char *text = converted ? converted : bytes;
    CLEANUP(builder_free)
    struct builder builder = {
        .source = source,
        .visitor = visitor,
        .start = text,
        .end = text + (converted ? strlen(converted) : length),
        .counted = text,
        .reported = text,
        .open = malloc(DOC_MAX_DEPTH * sizeof(struct open_node)),
    };
    return builder.open ? read_sections(&builder) : FAIL_MEMORY(source->error);
}

berth_status doc_parse_each(const struct doc_source *source, const char *bytes, size_t length,
                            berth_status (*visit)(void *context, const struct doc_node *root), void *context)
{
    return doc_parse_stream(source, bytes, length,
                            &(struct doc_visitor){.document = visit, .context = context});
}

struct only_document {
    const struct doc_source *source;
    struct arena *arena;
    const struct doc_node *root;
};

static berth_status keep_only_document(void *context, const struct doc_node *root)
{
    struct only_document *only = context;
    if (only->root)
        return DOC_FAIL(only->source, root, "a second document, where only one is expected");
    only->root = doc_copy(root, only->arena);
    return only->root ? BERTH_OK : FAIL_MEMORY(only->source->error);
}

berth_status doc_parse_one(const struct doc_source *source, const char *bytes, size_t length,
                           struct arena *arena, const struct doc_node **root)
{
    struct only_document only = {source, arena, NULL};
    TRY(doc_parse_each(source, bytes, length, keep_only_document, &only));
    *root = only.root;
    return BERTH_OK;
}
