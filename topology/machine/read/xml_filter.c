#include "topology/machine/read/xml_filter.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    MOST_PAGE_TYPES = MAX_PAGE_SIZES + 1,
    LONGEST_VALUE = 4096,
};

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(*attributes, name) == 0)
            return attributes[1];
    return NULL;
}

void xml_put(struct text *out, const char *name, const char *value)
{
    static const char special[] = "\"&<>\t\r\n";
    static const char *const escapes[] = {"&quot;", "&amp;", "&lt;", "&gt;", " ", " ", " "};
    if (!value)
        return;
    text_printf(out, " %s=\"", name);
    for (; *value; value++) {
        const char *found = strchr(special, *value);
        if (found)
            text_puts(out, escapes[found - special]);
        else
            text_append(out, value, 1);
    }
    text_puts(out, "\"");
}

berth_status xml_copy_number(struct xml_filter *filter, const char **attributes, const char *name,
                             uint64_t highest, uint64_t *number)
{
    const char *value = xml_attribute(attributes, name);
    if (!value)
        return XML_FAIL(filter, "%s is missing", name);
    char *end;
    errno = 0;
    *number = strtoull(value, &end, 10);
    if (*value < '0' || *value > '9' || *end)
        return XML_FAIL(filter, "%s is \"%.40s\", which is no whole number", name, value);
    if (errno || *number > highest)
        return XML_FAIL(filter, "%s is %.40s, past the limit of %" PRIu64, name, value, highest);
    text_printf(&filter->out, " %s=\"%" PRIu64 "\"", name, *number);
    return BERTH_OK;
}

static berth_status open_topology(struct xml_filter *filter, const char *name, const char **attributes)
{
    const char *version = xml_attribute(attributes, "version");
    if (strcmp(name, "topology") != 0)
        return XML_FAIL(filter, "starts with <%.40s>, where hwloc XML (`lstopo --of xml`) has <topology>",
                        name);
    long major = version ? strtol(version, NULL, 10) : 1;
    if (major != 1 && major != 2)
        return XML_FAIL(
            filter,
            "this is hwloc XML of version %.10s, and berth reads versions 1 and 2; export it with "
            "`lstopo --disallowed --whole-io --export-xml-flags v2 machine.xml` (add `-i FILE` to "
            "convert this file)",
            version);
    filter->version_1 = major == 1;
    xml_innermost(filter)->role = XML_TOPOLOGY;
    text_puts(&filter->out, filter->version_1 ? XML_OPENING_1 : XML_OPENING_2);
    return BERTH_OK;
}

static berth_status open_page_type(struct xml_filter *filter, const char **attributes)
{
    struct xml_frame *owner = xml_innermost(filter) - 1;
    /* Version 1 gives a machine without NUMA nodes its memory directly. */
    if (owner->role != XML_NUMA && !(filter->version_1 && owner == &filter->frames[XML_MACHINE_DEPTH]))
        return BERTH_OK;
    if (++owner->page_type_count > MOST_PAGE_TYPES)
        return XML_FAIL(filter, "more hugepage sizes than the limit of %d", MAX_PAGE_SIZES);
    if (owner->child_count)
        return XML_FAIL(filter, "<page_type> must come before the objects beside it");
    uint64_t number;
    text_puts(&filter->out, "<page_type");
    TRY(xml_copy_number(filter, attributes, "size", MAX_NUMA_MEMORY, &number));
    TRY(xml_copy_number(filter, attributes, "count", MAX_NUMA_MEMORY, &number));
    text_puts(&filter->out, "/>\n");
    return BERTH_OK;
}

static berth_status open_info(struct xml_filter *filter, const char **attributes)
{
    const char *name = xml_attribute(attributes, "name"), *value = xml_attribute(attributes, "value");
    struct xml_frame *owner = xml_innermost(filter) - 1;
    if (!name || strcmp(name, "PCIDevice") != 0 || !value || strlen(value) > LONGEST_VALUE ||
        owner->child_count++)
        return BERTH_OK;
    text_puts(&filter->out, "<info name=\"PCIDevice\"");
    xml_put(&filter->out, "value", value);
    text_puts(&filter->out, "/>\n");
    return BERTH_OK;
}

static unsigned current_line(const struct xml_filter *filter)
{
    return filter->skipped_lines + (unsigned)XML_GetCurrentLineNumber(filter->parser);
}

static berth_status open_element(struct xml_filter *filter, const char *name, const char **attributes)
{
    if (filter->depth == XML_MAX_DEPTH)
        return XML_FAIL(filter, "nested deeper than the limit of %d levels", XML_MAX_DEPTH);
    struct xml_frame *frame = &filter->frames[filter->depth++];
    *frame = (struct xml_frame){.role = XML_IGNORED, .line = current_line(filter)};
    if (frame == &filter->frames[XML_TOPOLOGY_DEPTH])
        return open_topology(filter, name, attributes);
    enum xml_role parent = frame[-1].role;
    if (parent != XML_IGNORED && strcmp(name, "object") == 0)
        return xml_open_object(filter, attributes);
    if ((parent == XML_NUMA || parent == XML_COMPUTE) && strcmp(name, "page_type") == 0)
        return open_page_type(filter, attributes);
    if (parent == XML_PCI_DEVICE && strcmp(name, "info") == 0)
        return open_info(filter, attributes);
    if (parent == XML_TOPOLOGY && strcmp(name, "distances2") == 0)
        return xml_open_matrix(filter, attributes);
    if (parent == XML_MATRIX && (strcmp(name, "indexes") == 0 || strcmp(name, "u64values") == 0))
        return xml_open_numbers(filter, name);
    if (parent == XML_COMPUTE && strcmp(name, "distances") == 0)
        return xml_open_old_matrix(filter, attributes);
    if (parent == XML_MATRIX && strcmp(name, "latency") == 0)
        return xml_open_latency(filter, attributes);
    return BERTH_OK;
}

static berth_status close_element(struct xml_filter *filter)
{
    const struct xml_frame *frame = xml_innermost(filter);
    if (frame->type)
        TRY(xml_close_object(filter));
    else if (frame->role == XML_MATRIX)
        TRY(xml_close_matrix(filter));
    else if (frame->role == XML_TOPOLOGY && !frame->child_count)
        return XML_FAIL(filter, "<topology> holds no Machine object");
    filter->depth--;
    return BERTH_OK;
}

static void settle(struct xml_filter *filter, berth_status status)
{
    filter->status = status;
    if (status != BERTH_OK)
        XML_StopParser(filter->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct xml_filter *filter = context;
    if (filter->status == BERTH_OK)
        settle(filter, open_element(filter, name, attributes));
}

static void on_end(void *context, const char *name)
{
    (void)name;
    struct xml_filter *filter = context;
    if (filter->status == BERTH_OK)
        settle(filter, close_element(filter));
}

static void on_text(void *context, const char *text, int length)
{
    struct xml_filter *filter = context;
    if (filter->status == BERTH_OK && xml_innermost(filter)->role == XML_NUMBERS)
        text_append(filter->matrix.reading, text, (size_t)length);
}

/* Entities can make a small file huge, and hwloc writes none. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_declarations)
{
    (void)name, (void)system, (void)public;
    struct xml_filter *filter = context;
    if (has_declarations)
        settle(filter, FAIL_AT(filter->source->error, filter->source->file, current_line(filter),
                               "hwloc XML has no declarations in its DOCTYPE"));
}

static berth_status explain_syntax(struct xml_filter *filter)
{
    enum XML_Error code = XML_GetErrorCode(filter->parser);
    if (code == XML_ERROR_NO_MEMORY)
        return FAIL_MEMORY(filter->source->error);
    bool ends_early = code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN;
    return FAIL_AT(filter->source->error, filter->source->file, current_line(filter), "bad XML: %s",
                   ends_early ? "the file ends too soon; was it cut short?" : XML_ErrorString(code));
}

static void xml_filter_free(struct xml_filter *filter)
{
    if (filter->parser)
        XML_ParserFree(filter->parser);
    text_free(&filter->out);
    text_free(&filter->matrix.indexes);
    text_free(&filter->matrix.values);
    free(filter);
}
DEFINE_CLEANUP(struct xml_filter *, xml_filter_free)

berth_status xml_filter(const struct doc_source *source, const char *text, char **filtered)
{
    CLEANUP(xml_filter_freep) struct xml_filter *filter = calloc(1, sizeof *filter);
    /* The declaration's encoding is overruled: a shell that saves as UTF-16 leaves it saying UTF-8. */
    if (!filter || !(filter->parser = XML_ParserCreate("UTF-8")))
        return FAIL_MEMORY(source->error);
    filter->source = source;
    for (; isspace((unsigned char)*text); text++)
        filter->skipped_lines += *text == '\n';
    XML_SetUserData(filter->parser, filter);
    XML_SetElementHandler(filter->parser, on_start, on_end);
    XML_SetCharacterDataHandler(filter->parser, on_text);
    XML_SetStartDoctypeDeclHandler(filter->parser, on_doctype);
    if (XML_Parse(filter->parser, text, (int)strlen(text), true) != XML_STATUS_OK)
        return filter->status == BERTH_OK ? explain_syntax(filter) : filter->status;
    text_puts(&filter->out, "</topology>\n");
    return text_take(&filter->out, filtered, source->error);
}
