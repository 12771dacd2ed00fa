/* Merges what a runtime needs for one container, from the node, its inventory, plugins and drivers. */
#pragma once

#include <berth/container.h>

#include "admit/node/node.h"
#include "plugins/device_plugin/calls.h"

struct runtime;

/* Zero on a node without plugins. */
struct runtime_sources {
    const struct plugin_allocation **allocations; /* by grant; NULL where the inventory has the settings */
    const char **cdi_devices;                     /* of the container's claims */
    size_t cdi_device_count;
    berth_mount *mounts; /* of its volumes, as are the block devices */
    size_t mount_count;
    berth_device_node *block_devices;
    size_t block_device_count;
};

/* Where sources clash, the first is kept and the clash is logged. */
MUST_USE berth_status runtime_describe(const berth_node *node, const berth_decision *pod, size_t container,
                                       const struct runtime_sources *sources, struct runtime **runtime,
                                       berth_error *error);

/* Fills in the shared pool as it is now, for a container without CPUs of its own. */
const berth_runtime *runtime_finish(struct runtime *runtime, const berth_node *node);

void runtime_free(struct runtime *runtime);
DEFINE_CLEANUP(struct runtime *, runtime_free)
