/* Which CPUs of a pool a container gets. */
#pragma once

#include "kube/config/config.h"
#include "topology/cpu/layout.h"

struct cpu_taker {
    const struct cpu_layout *layout;
    struct cpu_options options;
    struct arena *scratch;  /* left as it was found */
    bool rounds_cores_down; /* in taking part of a cache, as old kubelets do */
    bool *kubelet_hangs;    /* as in the cpu_manager */
};

/* Each adds `count` CPUs of `pool`, which has that many, to `taken`. False when out of memory. */
MUST_USE bool take_packed(const struct cpu_taker *taker, const cpu_bits *pool, size_t count, cpu_bits *taken);
MUST_USE bool take_distributed(const struct cpu_taker *taker, const cpu_bits *pool, size_t count,
                               cpu_bits *taken);

/* The NUMA nodes that have a CPU in the pool, in the order in which they are taken from. */
struct numa_order {
    int count;
    numa_index numa[BERTH_MAX_NUMA_NODES];
    int cpus[BERTH_MAX_NUMA_NODES];
};

MUST_USE bool take_numa_order(const struct cpu_taker *taker, const cpu_bits *pool, struct numa_order *order);
