/* How a machine's NUMA nodes lie to each other, in the form that the search wants. */
#pragma once

#include "topology/machine/machine.h"

/* Linux's distances end at 255. Larger ones are cut here, so that a set's cost fits one word. */
enum {
    MAX_SEARCH_DISTANCE = 2047
};

/* Two clusters of NUMA nodes become one. Each goes by its lowest member. */
struct numa_join {
    uint8_t into, from;
    uint16_t round_trip; /* the least between them */
};

struct numa_map {
    int count;
    numa_set all;
    bool flat; /* all sets of one width are equally close */
    numa_set socket_peers[BERTH_MAX_NUMA_NODES];
    numa_set twins[BERTH_MAX_NUMA_NODES]; /* those that can take its place without changing any distance */
    uint16_t distance[BERTH_MAX_NUMA_NODES][BERTH_MAX_NUMA_NODES];
    uint16_t round_trip[BERTH_MAX_NUMA_NODES][BERTH_MAX_NUMA_NODES];
    uint8_t nearest[BERTH_MAX_NUMA_NODES][BERTH_MAX_NUMA_NODES]; /* the others, nearest first */
    struct numa_join joins[BERTH_MAX_NUMA_NODES - 1]; /* nearest first, until all are one cluster */
};

void numa_map_init(struct numa_map *map, const struct numa_node *nodes, int count);

/* The sum over all ordered pairs, each NUMA node with itself included. */
int64_t numa_map_spread(const struct numa_map *map, numa_set set);

int numa_map_sockets(const struct numa_map *map, numa_set set);

/* Those of `among` that are nearest to some NUMA node of `to`. */
numa_set numa_map_nearest(const struct numa_map *map, numa_set to, numa_set among);
