/* Whether a live node's DRA drivers can be asked to prepare the pod's claims. No driver is called. */
#include <string.h>

#include "admit/plan/plan.h"

static bool refuse(berth_plan *plan, const char *driver, const char *detail)
{
    if (plan_had_memory(plan, detail))
        plan->claims.driver_fault = (struct driver_fault){driver, detail};
    if (plan->refusal.stage == NOT_REFUSED)
        plan->refusal = (struct refusal){REFUSED_BY_DRIVER, "UnexpectedAdmissionError", BERTH_WHOLE_POD};
    return false;
}

bool plan_check_unprepared(berth_plan *plan)
{
    const berth_pod *pod = plan->pod;
    struct drivers *drivers = &plan->claims.drivers;
    if (!pod->claim_count)
        return true;
    if (!plan_had_memory(plan, node_drivers(plan->node, plan->arena, drivers)))
        return false;
    for (EACH_OF(fact, drivers->facts, drivers->count)) {
        if (fact->kind != CLAIM_AWAITS_UNPREPARE || strcmp(fact->pod_uid, pod->info.uid) != 0)
            continue;
        for (EACH_OF(claim, pod->claims, pod->claim_count))
            if (claim->template_name && strcmp(claim->name, fact->pod_claim) == 0)
                return refuse(plan, fact->driver,
                              arena_printf(plan->arena, "DRA driver " NOT_YET_UNPREPARED, fact->driver,
                                           pod->info.namespace_name, fact->claim_name));
    }
    return true;
}

static bool needs_preparing(const berth_plan *plan, const berth_claim_allocation *claim)
{
    for (EACH_OF(container, plan->pod->containers, plan->pod->container_count))
        for (EACH_OF(use, container->claim_uses, container->claim_use_count))
            if (strcmp(use->claim, claim->name) == 0)
                return true;
    return !plan->node->config->skip_unused_claims;
}

static bool is_ready(const struct drivers *drivers, const char *driver, const char *claim_uid)
{
    for (EACH_OF(fact, drivers->facts, drivers->count))
        if (strcmp(fact->driver, driver) == 0 &&
            (fact->kind == DRIVER_REGISTERED ||
             (fact->kind == CLAIM_PREPARED && strcmp(fact->claim_uid, claim_uid) == 0)))
            return true;
    return false;
}

bool plan_check_drivers(berth_plan *plan)
{
    if (!plan->claims.drivers.known || !plan_claim_results(plan))
        return plan->status == BERTH_OK;
    for (size_t i = 0; i < plan->claims.results.count; i++) {
        const berth_claim_allocation *claim = plan->claims.results.items[i];
        for (EACH_OF(driver, claim->drivers, claim->driver_count))
            if (needs_preparing(plan, claim) && !is_ready(&plan->claims.drivers, *driver, claim->claim_uid))
                return refuse(plan, *driver,
                              arena_printf(plan->arena, "DRA driver " DRIVER_NOT_REGISTERED, *driver,
                                           plan->pod->info.namespace_name, claim->claim_name));
    }
    return true;
}
