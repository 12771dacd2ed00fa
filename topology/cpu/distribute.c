/* distribute-cpus-across-numa: even shares from the fewest NUMA nodes that can give them. */
#include "topology/cpu/balance.h"

struct distribution {
    const struct cpu_taker *taker;
    const cpu_bits *pool;
    cpu_bits *taken;
    cpu_bits *part;
};

/* Makes `part` what a NUMA node still has. Returns how many CPUs that is. */
static size_t gather_remaining(const struct distribution *distribution, numa_index numa)
{
    const struct cpu_layout *layout = distribution->taker->layout;
    cpus_on(layout, distribution->pool, numa_only(numa), distribution->part);
    bits_subtract(distribution->part, distribution->taken, layout->words);
    return bits_count(distribution->part, layout->words);
}

static bool take_shares(const struct distribution *distribution, const struct numa_order *order,
                        struct spread spread, struct spread_choice choice)
{
    FOR_EACH_NUMA (position, choice.members) {
        gather_remaining(distribution, order->numa[position]);
        if (!take_packed(distribution->taker, distribution->part, (size_t)spread.share, distribution->taken))
            return false;
    }
    for (int round = spread.rest; round > 0; round--) {
        FOR_EACH_NUMA (position, choice.takers) {
            if (!spread.rest || gather_remaining(distribution, order->numa[position]) < (size_t)spread.unit)
                continue;
            if (!take_packed(distribution->taker, distribution->part, (size_t)spread.unit,
                             distribution->taken))
                return false;
            spread.rest--;
        }
    }
    return true;
}

static int divide_up(int count, int by)
{
    return (count + by - 1) / by;
}

static bool distribute(const struct cpu_taker *taker, const cpu_bits *pool, int count, int unit,
                       cpu_bits *taken)
{
    const struct cpu_layout *layout = taker->layout;
    struct distribution distribution = {taker, pool, taken,
                                        ARENA_NEW(taker->scratch, cpu_bits, layout->words)};
    struct numa_order order;
    if (!distribution.part || !take_numa_order(taker, pool, &order))
        return false;
    int units = count / unit;
    int average_units =
        divide_up(divide_up((int)layout->cpu_count, unit), numa_width(layout->numa_with_cpus));
    /* With one NUMA node in the pool, the result is that of take_packed. */
    int most = order.count > 1 ? MIN(units, order.count) : 0;
    for (int members = divide_up(units, average_units); members <= most; members++) {
        struct spread spread = {members, units / members * unit, units % members, unit};
        struct spread_choice choice;
        if (!balance_spread(&order, spread, taker->scratch, &choice))
            return false;
        if (choice.members && taker->kubelet_hangs &&
            !check_kubelet_hangs(&order, spread, taker->scratch, taker->kubelet_hangs))
            return false;
        if (choice.members)
            return take_shares(&distribution, &order, spread, choice);
    }
    return take_packed(taker, pool, (size_t)count, taken);
}

bool take_distributed(const struct cpu_taker *taker, const cpu_bits *pool, size_t count, cpu_bits *taken)
{
    size_t unit = taker->options.full_pcpus_only ? taker->layout->threads_per_core : 1;
    if (!count || count % unit)
        return take_packed(taker, pool, count, taken);
    struct arena mark = *taker->scratch;
    bool done = distribute(taker, pool, (int)count, (int)unit, taken);
    arena_rewind(taker->scratch, &mark);
    return done;
}
