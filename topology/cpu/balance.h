/* The choice of NUMA nodes under distribute-cpus-across-numa. */
#pragma once

#include "topology/cpu/take.h"

/* `members` NUMA nodes give `share` CPUs each, and some of them, the takers, give `rest` more units
 * round-robin. */
struct spread {
    int members;
    int share;
    int rest;
    int unit;
};

/* Two sets of NUMA nodes, each by their positions in the numa_order. */
struct spread_choice {
    uint64_t members;
    uint64_t takers;
};

/* The kubelet's first choice among those that leave the pool most even. Without any, `members` is empty.
 * False when out of memory. */
MUST_USE bool balance_spread(const struct numa_order *order, struct spread spread, struct arena *scratch,
                             struct spread_choice *choice);

/* hang.c: sets `hangs` if the kubelet would never finish choosing this spread. False when out of memory. */
MUST_USE bool check_kubelet_hangs(const struct numa_order *order, struct spread spread, struct arena *scratch,
                                  bool *hangs);
