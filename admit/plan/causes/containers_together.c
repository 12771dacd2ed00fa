/* Why containers that each fit alone do not fit together. */
#include <string.h>

#include "admit/plan/causes/diagnosis.h"

enum {
    MOST_CONTAINERS = 16 /* each is compared with all others */
};

/* One container, as if it were the pod's only one. */
struct lone_container {
    struct requester requester;
    struct solo_fit solo_fit;
};

struct whole_pod {
    struct diagnosis *diagnosis;
    const struct requester *pod;
    struct lone_container *containers; /* by container */
    size_t count;
};

static void fit_alone(struct diagnosis *diagnosis, size_t container, struct lone_container *lone)
{
    berth_plan *plan = diagnosis->plan;
    struct requester *requester = &lone->requester;
    *requester = (struct requester){container, .confined = true, .rule = RULE_COMMON_WIDTH};
    if (!gather_demands(plan, requester))
        return;
    keep_aligned_demands(plan, requester);
    lone->solo_fit = (struct solo_fit){plan->pod->containers[container].name, requester->width};
    if (requester->width > 1) {
        lone->solo_fit.where = probe_demands(diagnosis, requester, requester->demands, requester->open).set;
        return;
    }
    lone->solo_fit.where = requester->open ? plan->node->map.all : 0;
    FOR_EACH_DEMAND (index, requester->open) {
        const struct demand *demand = &requester->demands[index];
        for (EACH_OF(row, demand->rows, demand->row_count))
            lone->solo_fit.where &= probe_single_places(plan->node, demand, row);
    }
}

static int64_t need_of(const struct requester *requester, const char *resource)
{
    for (EACH_OF(demand, requester->demands, requester->count))
        for (EACH_OF(row, demand->rows, demand->row_count))
            if (strcmp(row->resource, resource) == 0)
                return row->need;
    return 0;
}

/* The most that the containers which fit only within `set` want at one time. */
static int64_t need_within(const struct whole_pod *whole_pod, numa_set set, const char *resource)
{
    int64_t running = 0, peak = 0;
    for (size_t i = 0; i < whole_pod->count; i++) {
        const struct lone_container *lone = &whole_pod->containers[i];
        if (lone->solo_fit.width > 1 || !lone->solo_fit.where || lone->solo_fit.where & ~set)
            continue;
        int64_t together = amount_add(running, need_of(&lone->requester, resource));
        peak = MAX(peak, together);
        running = whole_pod->diagnosis->plan->pod->containers[i].role == BERTH_ROLE_INIT ? running : together;
    }
    return peak;
}

/* NULL when the set has enough for the containers that have no other place. */
static struct finding *note_overflow(const struct whole_pod *whole_pod, numa_set set)
{
    FOR_EACH_DEMAND (index, whole_pod->pod->open) {
        const struct demand *demand = &whole_pod->pod->demands[index];
        /* Containers share a claim's devices. */
        for (size_t i = 0; demand->kind != BERTH_DEMAND_CLAIM && i < demand->row_count; i++) {
            const struct demand_row *row = &demand->rows[i];
            int64_t need = need_within(whole_pod, set, row->resource),
                    supply = demand_supply(demand, row, set);
            if (need <= supply)
                continue;
            struct finding *finding =
                note_row(whole_pod->diagnosis, NOT_ALL_CONTAINERS, whole_pod->pod, demand, row);
            finding->cause.asked = amount_of_demand(demand, need);
            finding->evidence.figure = amount_of_demand(demand, supply);
            finding->cause.numa_nodes = plan_numa_ids(whole_pod->diagnosis->plan, set);
            return finding;
        }
    }
    return NULL;
}

static const struct demand *wide_memory(const struct whole_pod *whole_pod)
{
    for (EACH_OF(lone, whole_pod->containers, whole_pod->count))
        FOR_EACH_DEMAND (index, lone->requester.open)
            if (lone->requester.demands[index].kind == BERTH_DEMAND_MEMORY &&
                lone->requester.demands[index].min_width > 1)
                return &lone->requester.demands[index];
    return NULL;
}

static struct finding *note_containers_together(const struct whole_pod *whole_pod,
                                                const struct demand *tightest)
{
    for (size_t i = 0; !whole_pod->pod->by_socket && i < whole_pod->count; i++) {
        struct finding *finding = note_overflow(whole_pod, whole_pod->containers[i].solo_fit.where);
        if (finding)
            return finding;
    }
    const struct demand *memory = wide_memory(whole_pod), *blamed = memory ? memory : tightest;
    struct finding *finding = note_row(whole_pod->diagnosis, NOT_ALL_CONTAINERS, whole_pod->pod, blamed,
                                       widest_row(whole_pod->diagnosis->plan, blamed));
    finding->cause.detail =
        memory
            ? "one takes memory from several NUMA nodes, where the others cannot have theirs on just a part"
            : NULL;
    return finding;
}

void check_containers_together(struct diagnosis *diagnosis, struct requester *pod)
{
    berth_plan *plan = diagnosis->plan;
    if (!gather_demands(plan, pod))
        return;
    check_supply(diagnosis, pod);
    keep_aligned_demands(plan, pod);
    const struct demand *tightest = diagnosis->count ? NULL : tightest_demand(plan, pod);
    size_t count = MIN(plan->pod->container_count, MOST_CONTAINERS);
    struct whole_pod whole_pod = {diagnosis, pod, PLAN_NEW(plan, struct lone_container, count), count};
    if (!tightest || !whole_pod.containers)
        return;
    for (size_t i = 0; i < count; i++)
        fit_alone(diagnosis, i, &whole_pod.containers[i]);
    if (plan->status != BERTH_OK)
        return;
    struct berth_evidence *evidence = &note_containers_together(&whole_pod, tightest)->evidence;
    for (EACH_OF(lone, whole_pod.containers, count))
        if (lone->solo_fit.where)
            plan_append(plan, &evidence->solo_fits, &evidence->solo_fit_count, &lone->solo_fit,
                        sizeof lone->solo_fit);
}
