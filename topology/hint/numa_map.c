#include "topology/hint/numa_map.h"

#include <string.h>

static void sort_neighbours(struct numa_map *map, numa_index from)
{
    uint8_t *nearest = map->nearest[from];
    int count = 0;
    FOR_EACH_NUMA (other, map->all & ~numa_only(from)) {
        int at = count++;
        for (; at && map->round_trip[from][nearest[at - 1]] > map->round_trip[from][other]; at--)
            nearest[at] = nearest[at - 1];
        nearest[at] = (uint8_t)other;
    }
}

static bool are_twins(const struct numa_map *map, numa_index a, numa_index b)
{
    FOR_EACH_NUMA (other, map->all & ~numa_only(a) & ~numa_only(b))
        if (map->round_trip[a][other] != map->round_trip[b][other])
            return false;
    return map->distance[a][a] == map->distance[b][b];
}

static void join_clusters(struct numa_map *map)
{
    uint16_t between[BERTH_MAX_NUMA_NODES][BERTH_MAX_NUMA_NODES];
    memcpy(between, map->round_trip, (size_t)map->count * sizeof *between);
    numa_set clusters = map->all;
    for (struct numa_join *join = map->joins; join < map->joins + (map->count - 1); join++) {
        join->round_trip = UINT16_MAX;
        FOR_EACH_NUMA (from, clusters)
            FOR_EACH_NUMA (into, clusters & numa_below(from))
                if (between[into][from] < join->round_trip)
                    *join = (struct numa_join){(uint8_t)into, (uint8_t)from, between[into][from]};
        clusters &= ~numa_only(join->from);
        FOR_EACH_NUMA (other, clusters)
            between[other][join->into] = between[join->into][other] =
                MIN(between[join->into][other], between[join->from][other]);
    }
}

void numa_map_init(struct numa_map *map, const struct numa_node *nodes, int count)
{
    memset(map, 0, sizeof *map);
    map->count = count;
    map->all = numa_below(count);
    for (numa_index a = 0; a < count; a++) {
        map->socket_peers[a] = nodes[a].socket_peers;
        for (numa_index b = 0; b < count; b++) {
            map->distance[a][b] = MIN(nodes[a].distances[b], MAX_SEARCH_DISTANCE);
            map->round_trip[a][b] += map->distance[a][b];
            map->round_trip[b][a] += map->distance[a][b];
        }
    }
    for (numa_index a = 0; a < count; a++) {
        sort_neighbours(map, a);
        for (numa_index b = 0; b < count; b++)
            map->twins[a] |= are_twins(map, a, b) ? numa_only(b) : 0;
    }
    map->flat = map->twins[0] == map->all;
    join_clusters(map);
}

int64_t numa_map_spread(const struct numa_map *map, numa_set set)
{
    int64_t sum = 0;
    FOR_EACH_NUMA (a, set)
        FOR_EACH_NUMA (b, set)
            sum += map->distance[a][b];
    return sum;
}

int numa_map_sockets(const struct numa_map *map, numa_set set)
{
    int count = 0;
    for (; set; count++)
        set &= ~map->socket_peers[numa_lowest(set)];
    return count;
}

numa_set numa_map_nearest(const struct numa_map *map, numa_set to, numa_set among)
{
    numa_set nearest = 0;
    int least = INT32_MAX;
    FOR_EACH_NUMA (from, to) {
        FOR_EACH_NUMA (numa, among) {
            if (map->distance[from][numa] < least)
                nearest = 0;
            least = MIN(least, map->distance[from][numa]);
            nearest |= map->distance[from][numa] == least ? numa_only(numa) : 0;
        }
    }
    return nearest;
}
