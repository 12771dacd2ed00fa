/* Loading an hwloc topology, and reading it into a machine_builder. */
#pragma once

#include <hwloc.h>

#include "topology/machine/machine_builder.h"

DEFINE_CLEANUP(hwloc_topology_t, hwloc_topology_destroy)
DEFINE_CLEANUP(hwloc_bitmap_t, hwloc_bitmap_free)

/* A topology that is not loaded yet, set to keep disallowed CPUs and the whole PCI tree. */
MUST_USE berth_status topology_new(hwloc_topology_t *topology, berth_error *error);

MUST_USE berth_status machine_builder_read_topology(struct machine_builder *builder,
                                                    hwloc_topology_t topology);
