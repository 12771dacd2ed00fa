/* The demands of a container, or of the whole pod, in the form that the checks want. */
#include <string.h>

#include "admit/plan/causes/diagnosis.h"

static bool is_allocated(const berth_plan *plan, size_t container, const struct demand *demand)
{
    if (container == BERTH_WHOLE_POD)
        return false;
    const struct wants *wants = &plan->wants[container];
    for (size_t i = 0; demand->kind == BERTH_DEMAND_DEVICES && i < wants->device_count; i++)
        if (wants->devices[i].plan->resource->name == demand->rows->resource)
            return wants->devices[i].taken;
    int part = demand->kind == BERTH_DEMAND_CPUS     ? PART_CPUS
               : demand->kind == BERTH_DEMAND_MEMORY ? PART_MEMORY
                                                     : PART_DEVICES;
    return container < plan->allocated[part];
}

static bool add_claim_demands(berth_plan *plan, size_t container, struct demands *demands)
{
    size_t most = plan->claims.request_count;
    berth_demand *claims = PLAN_NEW(plan, berth_demand, most);
    struct demand_row *rows = PLAN_NEW(plan, struct demand_row, most);
    struct demand *all = PLAN_NEW(plan, struct demand, demands->count + most);
    if (!claims || !rows || !all)
        return false;
    demands->items = memcpy(all, demands->items, demands->count * sizeof *all);
    for (size_t i = 0, count = plan_claim_demands(plan, container, claims); i < count; i++) {
        rows[i] = (struct demand_row){claims[i].resource, claims[i].need, claims[i].free};
        all[demands->count++] = (struct demand){.kind = BERTH_DEMAND_CLAIM,
                                                .rows = &rows[i],
                                                .row_count = 1,
                                                .min_width = claims[i].min_width,
                                                .may = plan->node->map.all,
                                                .must = claims[i].must};
    }
    return plan->status == BERTH_OK;
}

bool gather_demands(berth_plan *plan, struct subject *subject)
{
    struct demands demands;
    search_renew_budget(&plan->searcher);
    if (!plan_demands(plan, subject->container, subject->confined, &demands) ||
        (subject->rule == RULE_COMMON_WIDTH && plan->claims.request_count &&
         !add_claim_demands(plan, subject->container, &demands)))
        return false;
    subject->demands = demands.items;
    subject->count = MIN(demands.count, MAX_DEMANDS);
    for (size_t i = 0; i < subject->count; i++) {
        struct demand *demand = &demands.items[i];
        subject->open |= is_allocated(plan, subject->container, demand) ? 0 : demand_only(i);
        /* Reuse ties only the kubelet's hints, and a container before this one may yet use it up. */
        if (demand->kind != BERTH_DEMAND_CLAIM && (!subject->refused || subject->confined)) {
            demand->must = 0;
            demand->touch_count = 0;
        }
    }
    return true;
}

static bool is_exempt(const berth_refusal *refusal, const struct demand *demand)
{
    for (size_t i = 0; i < refusal->exempt_count; i++)
        if (strcmp(demand->rows->resource, refusal->exempt[i]) == 0)
            return true;
    return false;
}

void keep_aligned_demands(const berth_plan *plan, struct subject *subject)
{
    int widest = 1;
    for (size_t i = 0; i < subject->count; i++) {
        const struct demand *demand = &subject->demands[i];
        if (!demand->min_width || is_exempt(&plan->refusal.by_policy, demand))
            subject->open &= ~demand_only(i);
        else
            widest = MAX(widest, demand->min_width);
    }
    subject->width = subject->width ? subject->width : widest;
}

const struct demand *tightest_demand(const berth_plan *plan, const struct subject *subject)
{
    const struct demand *tightest = NULL;
    double highest = -1;
    FOR_EACH_DEMAND (index, subject->open) {
        const struct demand *demand = &subject->demands[index];
        double part =
            (double)demand->rows->need / (double)MAX(1, supply_available(plan, demand, demand->rows));
        tightest = part > highest ? demand : tightest;
        highest = MAX(highest, part);
    }
    return tightest;
}
