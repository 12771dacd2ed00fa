/* What a policy leaves of a machine for pods, and every check of the one against the other. */
#pragma once

#include "kube/config/config.h"
#include "topology/machine/machine.h"

enum {
    MAX_MEMORY_TYPES = 1 + MAX_PAGE_SIZES,
    MEMORY_TYPE_NAME_SIZE = 32
};

struct memory_type {
    char name[MEMORY_TYPE_NAME_SIZE];       /* "memory", "hugepages-2Mi" */
    int64_t fit;                            /* node allocatable */
    int64_t per_numa[BERTH_MAX_NUMA_NODES]; /* less reservedMemory; by numa_index */
};

struct allocatable {
    int64_t pods;
    int64_t milli_cpus;
    int64_t ephemeral_storage; /* -1 when the node's size is unknown */
    /* How many CPUs the static policy reserves: those of reservedSystemCPUs, or the rounded-up sum. */
    size_t reserved_cpu_count;
    struct memory_type memory[MAX_MEMORY_TYPES]; /* "memory" first, then hugepages by size */
    int memory_type_count;
};

/* Applies the policy's own hugepages too. The error lists every problem, each with its key and line. */
MUST_USE berth_status allocatable_compute(const berth_machine *machine, const berth_config *config,
                                          const berth_log *log, struct allocatable *allocatable,
                                          berth_error *error);

/* Fills the memory types from the machine and the policy's own hugepages. Faults go to `problems`. */
void memory_types_fill(const berth_machine *machine, const berth_config *config,
                       struct allocatable *allocatable, berth_error *problems);

/* Sets `result` to a reference to the machine as the policy makes it, which is mostly `machine` itself. */
MUST_USE berth_status machine_under_policy(const berth_machine *machine, const berth_config *config,
                                           berth_machine **result, berth_error *error);
