/* Which of several valid sets is better: the one that leaves CPUs and memory beside free devices, and then
 * the one that numa-allocation-strategy asks for. Both are sums over NUMA nodes, so that the search can bound
 * them. */
#include <string.h>

#include "policies/aligned/problem.h"

/* Stranding is graded coarsely, so that NUMA nodes which differ by a reserved CPU are left to the strategy.
 */
enum {
    STRANDING_GRADES = 16,
    STRATEGY_GRADES = 8191
};

void left_for(const struct problem *problem, const struct scope *scope, const berth_demand *demand,
              int64_t *left)
{
    memcpy(left, demand->free, (size_t)problem->numa_count * sizeof *left);
    const struct resource *resource = problem->scope_count > 1 ? resource_for(problem, demand) : NULL;
    for (size_t other = 0; resource && other < problem->pod->container_count; other++) {
        if (berth_numa_width(problem->sets[other]) != 1 || !runs_beside(problem, scope, other))
            continue;
        int numa = berth_numa_lowest(problem->sets[other]);
        left[numa] = greatest(0, left[numa] - resource->need[other]);
    }
}

/* A resource's free part of each NUMA node, and how much of one the scope would take. */
struct portions {
    float before[BERTH_MAX_NUMA_NODES];
    float after[BERTH_MAX_NUMA_NODES];
};

static void measure(const berth_demand *demand, const int64_t *left, float taken, berth_numa_set may,
                    struct portions *portions)
{
    BERTH_FOR_EACH_NUMA (numa, may) {
        float whole = demand->total[numa] ? 1 / (float)demand->total[numa] : 0, before = (float)left[numa];
        portions->before[numa] = before * whole;
        portions->after[numa] = before > taken ? (before - taken) * whole : 0;
    }
}

/* Free devices have a claim to the same part of their NUMA node's CPUs and memory. The harm is linear: one
 * that grows faster spreads small pods, which leaves fewer NUMA nodes whole and so rejects more. */
static float harm(float devices, float beside)
{
    return devices > beside ? devices - beside : 0;
}

static int64_t need_of(const struct scope *scope, const berth_demand *with_free)
{
    int64_t need = 0;
    for (size_t i = 0; i < scope->demands->count; i++) {
        const berth_demand *demand = scope->demands->demands[i];
        if (demand->kind == with_free->kind &&
            (demand->kind == BERTH_DEMAND_CLAIM || strcmp(demand->resource, with_free->resource) == 0))
            need += demand->need;
    }
    return need;
}

/* Adds, for each device resource, the harm to it of taking `beside`. Returns how many resources there are. */
static int add_harm(const struct problem *problem, const struct scope *scope, int width, berth_numa_set may,
                    const struct portions *beside, int beside_count, float *stranding)
{
    int count = 0;
    for (size_t i = 0; beside_count && i < problem->node_devices->count; i++) {
        const berth_demand *with_free = problem->node_devices->demands[i];
        if (!with_free->min_width || is_exempt(problem, with_free))
            continue;
        int64_t left[BERTH_MAX_NUMA_NODES];
        struct portions devices;
        left_for(problem, scope, with_free, left);
        measure(with_free, left, (float)need_of(scope, with_free) / (float)width, may, &devices);
        for (const struct portions *other = beside; other < beside + beside_count; other++, count++) {
            BERTH_FOR_EACH_NUMA (numa, may) {
                float added = harm(devices.after[numa], other->after[numa]) -
                              harm(devices.before[numa], other->before[numa]);
                stranding[numa] += added > 0 ? added : 0;
            }
        }
    }
    return count;
}

/* An init container goes where later containers can reuse what it held. */
static void weigh_init(const struct problem *problem, const struct scope *scope, berth_numa_set may,
                       uint32_t *weights)
{
    berth_numa_set later = 0;
    for (size_t container = scope->container + 1; container < problem->pod->container_count; container++)
        later |= problem->sets[container];
    BERTH_FOR_EACH_NUMA (numa, may)
        weights[numa] = !(later & berth_numa_only(numa));
}

void score_numa_nodes(const struct problem *problem, const struct scope *scope, int width, berth_numa_set may,
                      uint32_t *weights)
{
    if (scope->is_init) {
        weigh_init(problem, scope, may, weights);
        return;
    }
    float vacancy[BERTH_MAX_NUMA_NODES] = {0}, stranding[BERTH_MAX_NUMA_NODES] = {0};
    struct portions portions[3]; /* CPUs and memory are kept; the last is for all else */
    int kept = 0, vacancy_count = 0;
    for (size_t i = 0; i < scope->demands->count; i++) {
        const berth_demand *demand = scope->demands->demands[i];
        if (!demand->total || !is_aligned(problem, demand))
            continue;
        int64_t left[BERTH_MAX_NUMA_NODES];
        left_for(problem, scope, demand, left);
        measure(demand, left, (float)demand->need / (float)width, may, &portions[kept]);
        BERTH_FOR_EACH_NUMA (numa, may)
            vacancy[numa] += portions[kept].before[numa];
        vacancy_count++;
        kept += demand->kind == BERTH_DEMAND_CPUS ||
                (demand->kind == BERTH_DEMAND_MEMORY && strcmp(demand->resource, "memory") == 0);
    }
    int harm_count = add_harm(problem, scope, width, may, portions, kept, stranding);
    /* The strategy's grades of a whole set stay below one grade of stranding. */
    int64_t strategy_grades = STRATEGY_GRADES / width;
    float per_harm = harm_count ? (float)STRANDING_GRADES / (float)harm_count : 0,
          per_vacancy = vacancy_count ? (float)strategy_grades / (float)vacancy_count : 0;
    BERTH_FOR_EACH_NUMA (numa, may) {
        int64_t stranded = least(STRANDING_GRADES, (int64_t)(stranding[numa] * per_harm + 0.999F));
        int64_t vacant = least(strategy_grades, (int64_t)(vacancy[numa] * per_vacancy + 0.5F));
        weights[numa] = (uint32_t)(stranded * (STRATEGY_GRADES + 1) +
                                   (problem->options.least_allocated ? strategy_grades - vacant : vacant));
    }
}
