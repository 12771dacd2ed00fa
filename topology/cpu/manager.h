/* The static CPU manager: which CPUs are free, a container's demand, and Allocate. */
#pragma once

#include "topology/cpu/take.h"
#include "topology/hint/demand.h"

/* All that changes, in one block of `size` bytes that starts at `free_on`. */
struct cpu_state {
    int64_t *free_on; /* by numa_index */
    cpu_bits *free;
    cpu_bits *reusable; /* only ever set in a plan */
    size_t size;
};

struct cpu_manager {
    const berth_machine *machine;
    struct cpu_layout layout;
    struct cpu_options options;
    bool rounds_cores_down;
    cpu_bits *reserved;
    cpu_bits *beside_reserved; /* every CPU of a core that has a reserved one */
    int64_t total[BERTH_MAX_NUMA_NODES];
    int64_t largest[BERTH_MAX_NUMA_NODES + 1]; /* the CPUs of the i largest NUMA nodes */
    struct cpu_state state;
    bool *kubelet_hangs; /* unless NULL, Allocate sets it where the kubelet would never return */
};

/* `reserved_count` CPUs are reserved unless the policy names them. False when out of memory. */
MUST_USE bool cpu_manager_init(struct cpu_manager *manager, const berth_machine *machine,
                               const berth_config *config, size_t reserved_count, struct arena *arena);

/* The cpu_index of an id, or NO_BIT. */
size_t cpu_find(const struct cpu_manager *manager, uint32_t id);

/* Marks one CPU, which lies on a NUMA node, as free or held. */
void cpu_set_free(const struct cpu_manager *manager, struct cpu_state *state, size_t cpu, bool free);

MUST_USE bool cpu_state_copy(const struct cpu_manager *manager, struct cpu_state *copy, struct arena *arena);
void cpu_state_commit(struct cpu_manager *manager, const struct cpu_state *plan);

/* With `confined`, under full-pcpus-only only wholly free cores count. False when out of memory. */
MUST_USE bool cpu_demand(const struct cpu_manager *manager, const struct cpu_state *state, int64_t count,
                         bool confined, struct arena *arena, struct demand *demand);

/* How many free CPUs the kubelet counts under full-pcpus-only. */
size_t cpu_count_on_unreserved_cores(const struct cpu_manager *manager, const struct cpu_state *state);

/* Adds `count` CPUs of `pool`, which has that many, to `taken`, with the options in force. False when out of
 * memory. */
MUST_USE bool cpu_take(const struct cpu_manager *manager, const cpu_bits *pool, size_t count,
                       struct arena *scratch, cpu_bits *taken);

struct cpu_request {
    int64_t count;
    numa_set hint;
    bool is_plain_init; /* a plain init container's CPUs become reusable */
    bool confined;
    const int64_t *quota;
};

enum cpu_outcome {
    CPUS_TAKEN,
    CPUS_TOO_FEW,
    CPUS_NOT_WHOLE_CORES, /* SMTAlignmentError */
    CPUS_NO_MEMORY,
};

/* Adds the CPUs to `taken`, which is empty. The state changes only with CPUS_TAKEN. */
enum cpu_outcome cpu_allocate(const struct cpu_manager *manager, struct cpu_state *state,
                              struct cpu_request request, struct arena *scratch, cpu_bits *taken);
