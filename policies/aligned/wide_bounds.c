/* Containers on several NUMA nodes have not settled what they take from each, so the search's supplies cannot
 * count them out. But where their sets lie, only so much is spare. That cuts the search for a later wide
 * container short. */
#include "policies/aligned/problem.h"

void find_wide_sets(const struct problem *problem, const struct scope *scope, struct wide_sets *wide_sets)
{
    wide_sets->count = 0;
    wide_sets->all = 0;
    for (size_t other = 0; other < problem->pod->container_count; other++) {
        berth_numa_set set = runs_beside(problem, scope, other) ? problem->sets[other] : 0;
        if (berth_numa_width(set) < 2)
            continue;
        wide_sets->all |= set;
        int kept = 0;
        for (int i = 0; i < wide_sets->count; i++) {
            if (wide_sets->sets[i] & set)
                set |= wide_sets->sets[i];
            else
                wide_sets->sets[kept++] = wide_sets->sets[i];
        }
        wide_sets->sets[kept] = set;
        wide_sets->count = kept + 1;
    }
}

void count_spare(const struct problem *problem, const struct scope *scope, const struct wide_sets *wide_sets,
                 const berth_demand *demand, const int64_t *left, int64_t *spare)
{
    const struct resource *resource = resource_for(problem, demand);
    for (int i = 0; i < wide_sets->count; i++) {
        spare[i] = berth_numa_sum(left, wide_sets->sets[i]);
        for (size_t other = 0; resource && other < problem->pod->container_count; other++)
            if (problem->sets[other] & wide_sets->sets[i] && berth_numa_width(problem->sets[other]) > 1 &&
                runs_beside(problem, scope, other))
                spare[i] = greatest(0, spare[i] - resource->need[other]);
    }
}

void cap_by_spare(const struct wide_sets *wide_sets, const int64_t *spare, int64_t *supply)
{
    for (int i = 0; i < wide_sets->count; i++)
        BERTH_FOR_EACH_NUMA (numa, wide_sets->sets[i])
            supply[numa] = least(supply[numa], spare[i]);
}

bool has_enough_spare(const struct wide_sets *wide_sets, const int64_t *spare, berth_supply supply,
                      berth_numa_set chosen, berth_numa_set undecided, int more)
{
    int64_t richest = 0, all = 0;
    BERTH_FOR_EACH_NUMA (numa, undecided & ~wide_sets->all) {
        richest = greatest(richest, supply.per_numa[numa]);
        all += supply.per_numa[numa];
    }
    int64_t most = berth_numa_sum(supply.per_numa, chosen & ~wide_sets->all) + least(all, richest * more);
    for (int i = 0; i < wide_sets->count; i++)
        most += least(spare[i], berth_numa_sum(supply.per_numa, (chosen | undecided) & wide_sets->sets[i]));
    return most >= supply.need;
}
