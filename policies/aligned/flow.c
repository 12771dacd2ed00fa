/* How much of one resource cannot be shared out among containers that run together. It is a maximum flow:
 * each takes what is left in its bins, and then has others move their shares to bins that it cannot use. */
#include <string.h>

#include "policies/aligned/problem.h"

struct flow {
    const struct problem *problem;
    const struct resource *resource;
    struct taker *takers;
    size_t count;
    int64_t *left;  /* by bin */
    int64_t *taken; /* by taker, then by bin */
};

/* The taker's first bin from `bin` on; bin_count if it has none. */
static size_t next_bin(const struct flow *flow, const struct taker *taker, size_t bin)
{
    size_t numa_count = (size_t)flow->problem->numa_count;
    if (bin < numa_count && taker->set >> bin)
        return bin + (size_t)berth_numa_lowest(taker->set >> bin);
    bin = bin > numa_count ? bin : numa_count;
    while (bin < flow->resource->bin_count && !(bin_numa(flow->problem, flow->resource, bin) & taker->set))
        bin++;
    return bin;
}

/* Gets a taker up to `wanted` more. Returns how much it got. */
static int64_t augment(struct flow *flow, size_t index, int64_t wanted)
{
    struct taker *taker = &flow->takers[index];
    size_t bins = flow->resource->bin_count, first = next_bin(flow, taker, taker->first_bin);
    int64_t *own = flow->taken + index * bins, rest = wanted;
    taker->visited = true;
    for (size_t bin = first; rest && bin < bins; bin = next_bin(flow, taker, bin + 1)) {
        int64_t part = least(rest, flow->left[bin]);
        flow->left[bin] -= part;
        own[bin] += part;
        rest -= part;
    }
    for (size_t bin = first; rest && bin < bins; bin = next_bin(flow, taker, bin + 1)) {
        for (size_t other = 0; rest && other < flow->count; other++) {
            int64_t *theirs = &flow->taken[other * bins + bin];
            if (!*theirs || flow->takers[other].visited)
                continue;
            int64_t moved = augment(flow, other, least(rest, *theirs));
            *theirs -= moved;
            own[bin] += moved;
            rest -= moved;
        }
    }
    return wanted - rest;
}

static int64_t shortfall(const struct problem *problem, const struct resource *resource, size_t count)
{
    size_t bins = resource->bin_count;
    struct flow flow = {problem, resource, problem->takers, 0, resource->flow, resource->flow + bins};
    memcpy(flow.left, resource->left, bins * sizeof *flow.left);
    int64_t lacking = 0;
    while (flow.count < count) {
        size_t index = flow.count++;
        memset(flow.taken + index * bins, 0, bins * sizeof *flow.taken);
        int64_t rest = flow.takers[index].need, got = 1;
        for (; rest && got; rest -= got) {
            for (size_t i = 0; i < flow.count; i++)
                flow.takers[i].visited = false;
            got = augment(&flow, index, rest);
        }
        lacking += rest;
    }
    return lacking;
}

int64_t shortfall_from(const struct problem *problem, const struct resource *resource, size_t container,
                       struct taker before)
{
    size_t count = 0;
    int64_t lacking = 0;
    if (before.need)
        problem->takers[count++] = before;
    for (; container < problem->pod->container_count; container++) {
        if (!problem->sets[container] || !resource->need[container])
            continue;
        problem->takers[count] = (struct taker){problem->sets[container], resource->need[container]};
        if (is_init(problem, container))
            lacking += shortfall(problem, resource, count + 1);
        else
            count++;
    }
    return lacking + shortfall(problem, resource, count);
}
