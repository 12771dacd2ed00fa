/* A machine while it is read. Each reader adds what its source says, and machine_builder_finish derives the
 * topology as the kubelet sees it. */
#pragma once

#include "base/document/document.h"
#include "topology/machine/machine.h"
#include "topology/machine/pci.h"

#define NO_L3 UINT32_MAX

/* Low enough that the sum over every NUMA node cannot overflow. */
#define MAX_NUMA_MEMORY (INT64_C(1) << 56)

enum {
    CPU_WORDS = BERTH_MAX_CPUS / 64,
    MAX_NUMA_ID = 1023, /* Linux's own bound */
    LOCAL_DISTANCE = 10,
    REMOTE_DISTANCE = 20,
    MAX_FIRMWARE_DISTANCE = 65535,
};

struct machine_builder {
    berth_machine *machine; /* each CPU's `cache` is still its L3, or NO_L3 */
    const char *source;
    const berth_log *log;
    berth_error *error;
    uint64_t local_cpus[BERTH_MAX_NUMA_NODES][CPU_WORDS]; /* the CPU ids that each NUMA node covers */
};

#define BUILDER_FAIL(builder, ...) FAIL_AT((builder)->error, (builder)->source, 0, __VA_ARGS__)

MUST_USE berth_status machine_builder_new(const char *source, const berth_log *log,
                                          struct machine_builder **builder, berth_error *error);
void machine_builder_free(struct machine_builder *builder);
DEFINE_CLEANUP(struct machine_builder *, machine_builder_free)

/* CPUs and NUMA nodes come in the order of their ids; PCI devices in any. */
MUST_USE berth_status machine_builder_add_cpu(struct machine_builder *builder, struct cpu cpu);
MUST_USE berth_status machine_builder_add_numa(struct machine_builder *builder, uint32_t id, uint64_t memory,
                                               numa_index *index);
MUST_USE berth_status machine_builder_add_pages(struct machine_builder *builder, numa_index index,
                                                uint64_t size, uint64_t count);

/* Copies `device`, and gives it its address and the name of its root complex. */
MUST_USE berth_status machine_builder_add_pci(struct machine_builder *builder,
                                              const struct pci_device *device, struct pci_address address,
                                              struct pci_address root);

/* Makes each NUMA node without CPUs local to the nearest that have some, by the distances. */
void machine_builder_place_memory_nodes(struct machine_builder *builder);

MUST_USE berth_status machine_builder_finish(struct machine_builder *builder, berth_machine **machine);

/* Whether text that names no file is meant as an hwloc synthetic string. */
bool looks_synthetic(const char *text);

/* The sources. */
MUST_USE berth_status machine_builder_read_this_machine(struct machine_builder *builder);
MUST_USE berth_status machine_builder_read_xml(struct machine_builder *builder, const char *text);
MUST_USE berth_status machine_builder_read_yaml(struct machine_builder *builder, const struct doc_node *root);
MUST_USE berth_status machine_builder_read_synthetic(struct machine_builder *builder,
                                                     const char *description);
MUST_USE berth_status machine_builder_read_tree(struct machine_builder *builder, const char *root);
