/* Options that several commands, or both programs, take. */
#pragma once

#include "tools/common/library.h"
#include "tools/common/options.h"

/* In the order of the choices of --output. */
enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_HTML,
    FORMAT_SVG,
};

extern const struct option_spec option_machine, option_hugepages, option_links;
extern const struct option_spec option_policy, option_kubelet_version, option_devices, option_node_name;
extern const struct option_spec option_output; /* text or json */
extern const struct option_spec option_output_or_picture;
extern const struct option_spec option_timings, option_require_aligned;

#define MACHINE_OPTIONS &option_machine, &option_hugepages, &option_links

/* What either form of --output asks for. */
enum format output_format(const struct arguments *arguments);

static inline bool is_picture(enum format format)
{
    return format == FORMAT_HTML || format == FORMAT_SVG;
}

/* Opens the machine at `source`, or this one, with what --hugepages and --links add. Free it after a failure
 * too. */
MUST_USE berth_status open_machine(const struct arguments *arguments, const char *source,
                                   const berth_log *log, berth_machine **machine, berth_error *error);
