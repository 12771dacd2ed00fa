/* Checks the NUMA distances of hwloc XML, and writes them again. */
#include <inttypes.h>
#include <string.h>

#include "topology/machine/read/xml_filter.h"

#define WHITE_SPACE " \t\r\n"

enum {
    KIND_FROM_OS = 1,
    KIND_LATENCY = 4,
};

static bool has_value(const char **attributes, const char *name, const char *wanted)
{
    const char *value = xml_attribute(attributes, name);
    return value && strcmp(value, wanted) == 0;
}

static berth_status begin_matrix(struct xml_filter *filter, const char **attributes)
{
    xml_innermost(filter)->role = XML_MATRIX;
    text_clear(&filter->matrix.indexes);
    text_clear(&filter->matrix.values);
    TRY(xml_copy_number(filter, attributes, "nbobjs", BERTH_MAX_NUMA_NODES, &filter->matrix.size));
    return filter->matrix.size ? BERTH_OK : XML_FAIL(filter, "the distances are of no NUMA node");
}

berth_status xml_open_matrix(struct xml_filter *filter, const char **attributes)
{
    const char *kind = xml_attribute(attributes, "kind");
    /* Exports from before hwloc 2.1 give the matrix no name. */
    bool is_latency = xml_attribute(attributes, "name") ? has_value(attributes, "name", "NUMALatency")
                                                        : kind && strtoul(kind, NULL, 10) & KIND_LATENCY;
    if (filter->version_1 || !is_latency || !has_value(attributes, "type", "NUMANode"))
        return BERTH_OK;
    if (!filter->frames[XML_TOPOLOGY_DEPTH].child_count)
        return XML_FAIL(filter, "the distances must come after the Machine object");
    text_printf(&filter->out, "<distances2 type=\"NUMANode\" kind=\"%d\" indexing=\"os\"",
                KIND_FROM_OS | KIND_LATENCY);
    TRY(begin_matrix(filter, attributes));
    text_puts(&filter->out, ">\n");
    return BERTH_OK;
}

berth_status xml_open_numbers(struct xml_filter *filter, const char *name)
{
    if (filter->version_1)
        return BERTH_OK;
    xml_innermost(filter)->role = XML_NUMBERS;
    filter->matrix.reading = strcmp(name, "indexes") == 0 ? &filter->matrix.indexes : &filter->matrix.values;
    text_puts(filter->matrix.reading, " ");
    return BERTH_OK;
}

static berth_status copy_numbers(struct xml_filter *filter, const char *tag, const struct text *numbers,
                                 uint64_t wanted)
{
    CLEANUP(text_free) struct text clean = {0};
    const char *at = text_string(numbers);
    uint64_t count = 0;
    for (size_t digits; *(at += strspn(at, WHITE_SPACE)) && count <= wanted; at += digits, count++) {
        digits = strspn(at, "0123456789");
        if (!digits || digits > 9)
            return XML_FAIL(filter, "<%s> of the distances has \"%.12s\" for a number", tag, at);
        text_printf(&clean, "%lu ", strtoul(at, NULL, 10));
    }
    if (numbers->failed || clean.failed)
        return FAIL_MEMORY(filter->source->error);
    if (count != wanted)
        return XML_FAIL(filter, "the distances need %" PRIu64 " numbers in <%s>", wanted, tag);
    text_printf(&filter->out, "<%s length=\"%zu\">%s</%s>\n", tag, clean.length, text_string(&clean), tag);
    return BERTH_OK;
}

static berth_status copy_decimal(struct xml_filter *filter, const char **attributes, const char *name)
{
    static const char digits[] = "0123456789";
    const char *value = xml_attribute(attributes, name);
    size_t whole = value ? strspn(value, digits) : 0;
    const char *rest = whole ? value + whole + (value[whole] == '.') : NULL;
    if (!rest || whole > 5 || rest[strspn(rest, digits)])
        return XML_FAIL(filter, "%s must be a number such as 2.1", name);
    xml_put(&filter->out, name, value);
    return BERTH_OK;
}

berth_status xml_open_old_matrix(struct xml_filter *filter, const char **attributes)
{
    const struct xml_frame *owner = xml_innermost(filter) - 1;
    if (!filter->version_1 || owner != &filter->frames[XML_MACHINE_DEPTH])
        return BERTH_OK;
    if (owner->child_count)
        return XML_FAIL(filter, "<distances> must come before the objects beside it");
    uint64_t depth;
    text_puts(&filter->out, "<distances");
    TRY(begin_matrix(filter, attributes));
    TRY(xml_copy_number(filter, attributes, "relative_depth", XML_MAX_DEPTH, &depth));
    TRY(copy_decimal(filter, attributes, "latency_base"));
    text_puts(&filter->out, ">\n");
    return BERTH_OK;
}

berth_status xml_open_latency(struct xml_filter *filter, const char **attributes)
{
    if (!filter->version_1)
        return BERTH_OK;
    xml_innermost(filter)[-1].child_count++;
    text_puts(&filter->out, "<latency");
    TRY(copy_decimal(filter, attributes, "value"));
    text_puts(&filter->out, "/>\n");
    return BERTH_OK;
}

berth_status xml_close_matrix(struct xml_filter *filter)
{
    const struct xml_matrix *matrix = &filter->matrix;
    uint64_t cells = matrix->size * matrix->size;
    if (!filter->version_1) {
        TRY(copy_numbers(filter, "indexes", &matrix->indexes, matrix->size));
        TRY(copy_numbers(filter, "u64values", &matrix->values, cells));
    } else if (xml_innermost(filter)->child_count != cells) {
        return XML_FAIL(filter, "the distances need %" PRIu64 " of <latency>", cells);
    }
    text_puts(&filter->out, filter->version_1 ? "</distances>\n" : "</distances2>\n");
    return BERTH_OK;
}
