/* A plan keeps its first error, so that a policy, and what allocates in the plan, needs no error handling. */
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

const void *plan_pointers(berth_plan *plan, const void *items, size_t count, size_t size)
{
    const void **list = items ? PLAN_NEW(plan, const void *, count) : NULL;
    for (size_t i = 0; list && i < count; i++)
        list[i] = (const char *)items + i * size;
    return list;
}

void plan_append(berth_plan *plan, void *list_address, size_t *count, const void *item, size_t size)
{
    const void *copy = arena_copy(plan->arena, item, size);
    if (plan_had_memory(plan, copy && arena_make_room(plan->arena, list_address, *count, sizeof copy)))
        (*(const void ***)list_address)[(*count)++] = copy;
}

berth_id_list plan_numa_ids(berth_plan *plan, numa_set set)
{
    berth_id_list list = node_numa_ids(plan->node, set, plan->arena);
    plan_had_memory(plan, list.ids);
    return list;
}
