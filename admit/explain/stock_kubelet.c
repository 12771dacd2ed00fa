/* Where a stock kubelet would stall, hang or give out what it should not, in admitting a pod. */
#include <math.h>

#include "admit/explain/notes.h"

/* docs/kubelet.md has the method. */
#define SECONDS_PER_SET 1e-6
#define SECONDS_PER_COMBINATION 2e-7
#define STALL_SECONDS 10.0

/* What the kubelet's managers go through for hints, and its topology manager to merge them. */
struct enumeration {
    double sets;
    double combinations;
};

static double seconds_of(struct enumeration work)
{
    return work.sets * SECONDS_PER_SET + work.combinations * SECONDS_PER_COMBINATION;
}

/* How many sets of `count` NUMA nodes have from `narrowest` to `widest` of them. */
static double count_sets(int count, int narrowest, int widest)
{
    double sum = 0, of_width = 1;
    for (int width = 1; width <= MIN(widest, count); width++) {
        of_width = of_width * (count - width + 1) / width;
        sum += width >= narrowest ? of_width : 0;
    }
    return sum;
}

static bool policy_is(const berth_node *node, const char *name)
{
    return strcmp(node->config->topology_policy, name) == 0;
}

static bool add_enumeration(berth_plan *plan, size_t container, struct enumeration *total)
{
    const berth_node *node = plan->node;
    struct demands demands;
    if (!plan_demands(plan, container, false, &demands))
        return false;
    double combinations = 1;
    for (EACH_OF(demand, demands.items, demands.count)) {
        /* Under "none" only the memory manager looks for hints, in its Allocate. */
        bool is_memory = demand->kind == BERTH_DEMAND_MEMORY;
        if (policy_is(node, "none") ? !is_memory : !demand->min_width && !is_memory)
            continue;
        int count = is_memory ? node->map.count : numa_width(demand->may);
        total->sets += count_sets(count, 1, count);
        double hints = count_sets(numa_width(demand->may), demand->min_width,
                                  policy_is(node, "single-numa-node") ? 1 : count);
        combinations *= pow(demand_has_hints(demand) ? fmax(hints, 1) : 1, (double)demand->row_count);
    }
    total->combinations += policy_is(node, "none") ? 0 : combinations;
    return true;
}

static void put_duration(struct text *text, double seconds)
{
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{86400, "days"}, {3600, "hours"}, {60, "minutes"}, {1, "seconds"}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && seconds < 2 * units[unit].seconds)
        unit++;
    if (seconds > 365 * units[0].seconds)
        text_puts(text, "more than a year");
    else
        text_printf(text, "roughly %.0f %s", seconds / units[unit].seconds, units[unit].name);
}

static berth_status note_stall(struct note_search *search)
{
    const berth_pod *pod = search->pod;
    int count = search->node->map.count;
    double most = ldexp((double)pod->container_count, count * (int)MIN(pod->info.request_count, 16));
    if (seconds_of((struct enumeration){most, most}) < STALL_SECONDS)
        return BERTH_OK;
    berth_plan plan;
    struct enumeration work = {0};
    bool by_pod = search->node->config->pod_scope,
         going = plan_begin(&plan, search->node, pod, search->error);
    for (size_t i = 0; going && i < (by_pod ? 1 : pod->container_count); i++)
        going = add_enumeration(&plan, by_pod ? BERTH_WHOLE_POD : i, &work);
    TRY(plan.status);
    if (seconds_of(work) < STALL_SECONDS)
        return BERTH_OK;
    text_printf(&search->message,
                "a stock kubelet would stall: on %d NUMA nodes it goes through about %.0e sets of them for "
                "such a pod, which takes ",
                count, work.sets + work.combinations);
    put_duration(&search->message, seconds_of(work));
    text_puts(&search->message, ", and admits no other pod meanwhile");
    return note_add(search, BERTH_NOTE_KUBELET_STALLS, NULL);
}

static bool has_unequal_groups(const struct cpu_layout *layout, enum cpu_level level)
{
    return layout->levels[level].smallest * layout->levels[level].count != layout->cpu_count;
}

static berth_status note_cpu_faults(struct note_search *search)
{
    struct cpu_manager *manager = &search->node->cpus;
    const struct cpu_options *options = &manager->options;
    bool cores_differ = has_unequal_groups(&manager->layout, LEVEL_CORE);
    bool sizes_differ = cores_differ || has_unequal_groups(&manager->layout, LEVEL_SOCKET);
    if (!sizes_differ && !options->strict_reservation &&
        !(options->distribute_across_numa && options->full_pcpus_only))
        return BERTH_OK;
    berth_plan plan;
    bool hangs = false;
    manager->kubelet_hangs = &hangs;
    berth_status status = plan_pod(&plan, search->node, search->pod, NULL, search->error);
    manager->kubelet_hangs = NULL;
    TRY(status);
    if (hangs) {
        text_puts(&search->message, "a stock kubelet would hang for ever on this pod: with "
                                    "distribute-cpus-across-numa and full-pcpus-only it "
                                    "looks for whole cores among the halves of reserved ones; reserve whole "
                                    "cores, or drop one of the options");
        TRY(note_add(search, BERTH_NOTE_KUBELET_HANGS, NULL));
    }
    size_t left = bits_count(plan.cpus.free, manager->layout.words);
    if (plan.refusal.stage != NOT_REFUSED || left == bits_count(manager->state.free, manager->layout.words))
        return BERTH_OK;
    if (sizes_differ) {
        text_printf(&search->message,
                    "this machine's %s are of unequal size, and a stock kubelet goes by their average: it "
                    "may choose other CPUs "
                    "than these, and give out reserved CPUs or one CPU twice",
                    cores_differ ? "cores" : "sockets");
        TRY(note_add(search, BERTH_NOTE_KUBELET_GIVES_TAKEN_CPUS, NULL));
    }
    if (left || !options->strict_reservation)
        return BERTH_OK;
    text_puts(&search->message, "this pod empties the shared pool, as strict-cpu-reservation keeps the "
                                "reserved CPUs out of it: a stock kubelet admits it, "
                                "then has no CPU for other containers, and refuses to start again on that "
                                "checkpoint; leave at least one CPU free");
    return note_add(search, BERTH_NOTE_KUBELET_EMPTIES_POOL, NULL);
}

berth_status note_kubelet_faults(struct note_search *search)
{
    if (!search->node->config->kubelet_policy)
        return BERTH_OK;
    TRY(note_stall(search));
    return search->node->config->static_cpu ? note_cpu_faults(search) : BERTH_OK;
}
