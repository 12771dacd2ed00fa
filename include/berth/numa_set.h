/* Sets of NUMA nodes, for policies. Bit i is berth_machine_info.numa_nodes[i], whatever its id. Arrays "for
 * each NUMA node" have that order too. */
#ifndef BERTH_NUMA_SET_H
#define BERTH_NUMA_SET_H

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t berth_numa_set;

/* Runs the next statement with `int index` set to each member, ascending. */
#define BERTH_FOR_EACH_NUMA(index, set)                                                                      \
    for (berth_numa_set index##_left = (set); index##_left; index##_left = 0)                                \
        for (int index; index##_left && ((index) = berth_numa_lowest(index##_left), true);                   \
             index##_left &= index##_left - 1)

/* The set with one member. */
static inline berth_numa_set berth_numa_only(int index)
{
    return UINT64_C(1) << index;
}

/* The first `count` NUMA nodes, up to 64. */
static inline berth_numa_set berth_numa_first(int count)
{
    return count < 64 ? berth_numa_only(count) - 1 : ~UINT64_C(0);
}

/* The index of the lowest member. The set must not be empty. */
static inline int berth_numa_lowest(berth_numa_set set)
{
    return __builtin_ctzll(set);
}

/* How many members the set has. */
static inline int berth_numa_width(berth_numa_set set)
{
#if defined(__POPCNT__) || defined(__aarch64__)
    return __builtin_popcountll(set);
#else
    /* Without an instruction for it, the builtin is a call into libgcc. */
    set -= set >> 1 & 0x5555555555555555U;
    set = (set & 0x3333333333333333U) + (set >> 2 & 0x3333333333333333U);
    return (int)(((set + (set >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >> 56);
#endif
}

/* The sum of `per_numa` over a set. */
static inline int64_t berth_numa_sum(const int64_t *per_numa, berth_numa_set set)
{
    int64_t sum = 0;
    for (; set; set &= set - 1)
        sum += per_numa[berth_numa_lowest(set)];
    return sum;
}

#endif
