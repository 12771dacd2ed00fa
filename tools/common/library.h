/* The library's table of functions, for code that the agent runs: it loads the library, and does not link it.
 */
#pragma once

#include <berth/hook.h>

#include "base/error.h"

/* Set by library_load, or by a program that links the library. Valid until the process ends. */
extern const berth_api *berth;

/* With a NULL `path` the dynamic loader searches, starting with the program's own run path. */
MUST_USE berth_status library_load(const char *path, berth_error *error);

/* CLEANUP(release_view) and the like. */
#define DEFINE_RELEASE(name, type, release)                                                                  \
    static inline void release_##name(__typeof__(type) *pointer)                                             \
    {                                                                                                        \
        berth->release(*pointer);                                                                            \
    }

DEFINE_RELEASE(view, const berth_view *, view_free)
DEFINE_RELEASE(text, char *, text_free)
DEFINE_RELEASE(node, berth_node *, node_close)
DEFINE_RELEASE(pod, berth_pod *, pod_free)
DEFINE_RELEASE(reader, berth_reader *, reader_free)
DEFINE_RELEASE(config, berth_config *, config_free)
DEFINE_RELEASE(decision, const berth_decision *, decision_free)
