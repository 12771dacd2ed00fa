/* Checks XML, and writes again the part of it that berth needs. hwloc trusts its input: on a damaged file
 * it may crash or print, and it never says where the fault is. So it gets only what has passed here. */
#pragma once

#include <expat.h>

#include "base/document/document.h"
#include "topology/machine/mask.h"

#define XML_DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
#define XML_OPENING_1 XML_DECLARATION "<!DOCTYPE topology SYSTEM \"hwloc.dtd\">\n<topology>\n"
#define XML_OPENING_2                                                                                        \
    XML_DECLARATION "<!DOCTYPE topology SYSTEM \"hwloc2.dtd\">\n<topology version=\"2.0\">\n"

enum {
    XML_MAX_DEPTH = 128,
    XML_TOPOLOGY_DEPTH = 0,
    XML_MACHINE_DEPTH = 1,
};

enum xml_role {
    XML_IGNORED, /* left out, with all that is in it */
    XML_TOPOLOGY,
    XML_COMPUTE, /* an object that holds CPUs, or a PU */
    XML_NUMA,
    XML_MEMORY_CACHE,
    XML_BRIDGE,
    XML_PCI_DEVICE,
    XML_MATRIX,
    XML_NUMBERS,
};

/* An element that is open. */
struct xml_frame {
    enum xml_role role;
    const char *type; /* of an object */
    unsigned line;
    unsigned child_count;
    unsigned page_type_count;
    struct mask cpus;
    struct mask unseen_cpus; /* those that no child has had yet */
    size_t last_child_start; /* the lowest CPU in its last child's complete_cpuset */
};

struct xml_matrix {
    uint64_t size;
    struct text indexes;
    struct text values;
    struct text *reading; /* one of those two */
};

struct xml_filter {
    const struct doc_source *source;
    XML_Parser parser;
    unsigned skipped_lines;
    berth_status status;
    bool version_1;
    struct text out;
    struct xml_frame frames[XML_MAX_DEPTH];
    int depth;
    size_t object_count;
    size_t pci_count;
    struct mask numa_ids;
    struct xml_matrix matrix;
};

/* Bad input in the innermost open element. */
#define XML_FAIL(filter, ...)                                                                                \
    FAIL_AT((filter)->source->error, (filter)->source->file, xml_innermost(filter)->line, __VA_ARGS__)

static inline struct xml_frame *xml_innermost(struct xml_filter *filter)
{
    return &filter->frames[filter->depth - 1];
}

/* `text` is UTF-8. Free `filtered` with free(). */
MUST_USE berth_status xml_filter(const struct doc_source *source, const char *text, char **filtered);

/* An attribute's value, or NULL. */
const char *xml_attribute(const char **attributes, const char *name);

/* Writes an attribute, unless `value` is NULL. */
void xml_put(struct text *out, const char *name, const char *value);

/* Checks and writes an attribute that must be there, and be a number up to `highest`. */
MUST_USE berth_status xml_copy_number(struct xml_filter *filter, const char **attributes, const char *name,
                                      uint64_t highest, uint64_t *number);

MUST_USE berth_status xml_open_object(struct xml_filter *filter, const char **attributes);
MUST_USE berth_status xml_close_object(struct xml_filter *filter);

/* Distances as version 2 has them, and as version 1 does. */
MUST_USE berth_status xml_open_matrix(struct xml_filter *filter, const char **attributes);
MUST_USE berth_status xml_open_numbers(struct xml_filter *filter, const char *name);
MUST_USE berth_status xml_open_old_matrix(struct xml_filter *filter, const char **attributes);
MUST_USE berth_status xml_open_latency(struct xml_filter *filter, const char **attributes);
MUST_USE berth_status xml_close_matrix(struct xml_filter *filter);
