/* Whether the kubelet's takeByTopologyNUMADistributed would never return.
 *
 * It accepts a set of NUMA nodes as takers of the remainder if their CPUs add up to it, and then deals it out
 * in whole cores. Where the CPUs are enough but the whole cores are not, its loop does not end. It tries
 * every set of takers within every combination of members, so one such set is enough. */
#include <string.h>

#include "topology/cpu/balance.h"

enum {
    UNREACHED = -1
};

/* For some members among the NUMA nodes so far, the most CPUs that their takers can have left. */
struct table_of_takers {
    int rest;
    int16_t
        *most_cpus; /* [members][their whole cores, up to `rest`][the takers' whole cores, below `rest`] */
};

static int16_t *cell(struct table_of_takers table, int members, int cores, int takers_cores)
{
    return &table
                .most_cpus[(members * (table.rest + 1) + MIN(cores, table.rest)) * table.rest + takers_cores];
}

static void raise_to(int16_t *most, int cpus)
{
    *most = (int16_t)MAX(*most, cpus);
}

/* Adds a NUMA node that has `left` CPUs after its share to the choices of `members` others. */
static void add_member(struct table_of_takers table, int members, int left, int unit)
{
    int own = left / unit;
    for (int cores = 0; cores <= table.rest; cores++) {
        for (int takers_cores = 0; takers_cores < table.rest; takers_cores++) {
            int cpus = *cell(table, members, cores, takers_cores);
            if (cpus == UNREACHED)
                continue;
            raise_to(cell(table, members + 1, cores + own, takers_cores), cpus);
            if (own && takers_cores + own < table.rest)
                raise_to(cell(table, members + 1, cores + own, takers_cores + own), cpus + left);
        }
    }
}

bool check_kubelet_hangs(const struct numa_order *order, struct spread spread, struct arena *scratch,
                         bool *hangs)
{
    if (spread.unit == 1 || !spread.rest)
        return true;
    size_t size = (size_t)((spread.members + 1) * (spread.rest + 1) * spread.rest) * sizeof(int16_t);
    struct table_of_takers table = {spread.rest, arena_alloc(scratch, size)};
    if (!table.most_cpus)
        return false;
    memset(table.most_cpus, UNREACHED, size);
    *cell(table, 0, 0, 0) = 0;
    for (int i = 0; i < order->count; i++)
        for (int members = spread.members - 1; members >= 0 && order->cpus[i] >= spread.share; members--)
            add_member(table, members, order->cpus[i] - spread.share, spread.unit);
    for (int takers_cores = 0; takers_cores < spread.rest; takers_cores++)
        *hangs |= *cell(table, spread.members, spread.rest, takers_cores) >= spread.rest * spread.unit;
    return true;
}
