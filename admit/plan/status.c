/* A plan keeps its first error, so that a policy needs no error handling. */
#include <stdio.h>

#include "admit/plan/plan.h"

bool plan_note(berth_plan *plan, berth_status status)
{
    if (plan->status == BERTH_OK)
        plan->status = status;
    return plan->status == BERTH_OK;
}

bool plan_fault(berth_plan *plan, const char *format, ...)
{
    if (!plan_had_memory(plan, true))
        return false;
    char fault[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    plan->status =
        FAIL(plan->error, BERTH_PLUGIN_ERROR, "%s/%s: policy %s %s", plan->pod->info.namespace_name,
             plan->pod->info.name, plan->node->policy.table.name, fault);
    return false;
}
