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

bool gather_demands(berth_plan *plan, struct requester *requester)
{
    struct demands demands;
    search_renew_budget(&plan->searcher);
    if (!plan_demands(plan, requester->container, requester->confined, &demands) ||
        (requester->rule == RULE_COMMON_WIDTH && plan->claims.request_count &&
         !add_claim_demands(plan, requester->container, &demands)))
        return false;
    requester->demands = demands.items;
    requester->count = MIN(demands.count, MAX_DEMANDS);
    for (size_t i = 0; i < requester->count; i++) {
        struct demand *demand = &demands.items[i];
        requester->open |= is_allocated(plan, requester->container, demand) ? 0 : demand_only(i);
        /* Only the kubelet's hints must include what is reusable, and an earlier container may yet take it.
         */
        if (demand->kind != BERTH_DEMAND_CLAIM && (!requester->refused || requester->confined)) {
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

void keep_aligned_demands(const berth_plan *plan, struct requester *requester)
{
    int widest = 1;
    for (size_t i = 0; i < requester->count; i++) {
        const struct demand *demand = &requester->demands[i];
        if (!demand->min_width || is_exempt(&plan->refusal.by_policy, demand))
            requester->open &= ~demand_only(i);
        else
            widest = MAX(widest, demand->min_width);
    }
    requester->width = requester->width ? requester->width : widest;
}

const struct demand *tightest_demand(const berth_plan *plan, const struct requester *requester)
{
    const struct demand *tightest = NULL;
    double highest = -1;
    FOR_EACH_DEMAND (index, requester->open) {
        const struct demand *demand = &requester->demands[index];
        double part =
            (double)demand->rows->need / (double)MAX(1, supply_available(plan, demand, demand->rows));
        tightest = part > highest ? demand : tightest;
        highest = MAX(highest, part);
    }
    return tightest;
}

const struct demand_row *widest_row(const berth_plan *plan, const struct demand *demand)
{
    const struct demand_row *widest = demand->rows;
    int most = 0;
    for (size_t i = 0; demand->row_count > 1 && i < demand->row_count; i++) {
        int width = fewest_to_reach(demand->rows[i].total, plan->node->map.all, demand->rows[i].need);
        widest = width > most ? &demand->rows[i] : widest;
        most = MAX(most, width);
    }
    return widest;
}

int allowed_width(const struct requester *requester, demand_set some)
{
    if (requester->rule != RULE_OWN_WIDTH)
        return requester->rule == RULE_ONE_NODE ? 1 : requester->width;
    int width = 1;
    FOR_EACH_DEMAND (index, some)
        width = MAX(width, requester->demands[index].min_width);
    return width;
}
