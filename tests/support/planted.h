/* Pods that are known to have an aligned placement, because their amounts were cut from one. */
#pragma once

#include "tests/support/random_pod.h"

enum planting {
    PLANT_LOOSE,       /* up to 4 containers of any width, which leave some of their NUMA nodes free */
    PLANT_EXACT,       /* up to 16 containers of one NUMA node each, which use up those that they are on */
    PLANT_EXACT_MIXED, /* the same, with wide containers among them */
};

struct planted_tally {
    int pods, rejected, not_exhaustive;
};

/* Tries `count` such pods under `aligned`: on 8 to 64 NUMA nodes, empty and busy, in both scopes. With
 * `verbose`, prints each that is rejected. */
struct planted_tally try_planted_pods(uint64_t seed, enum planting planting, int count, bool verbose);
