/* Turns a finished plan into its decision: dense indexes become ids and names here. */
#include "admit/plan/plan.h"

static berth_id_list checked(berth_plan *plan, berth_id_list list)
{
    if (!list.ids)
        plan_had_memory(plan, false);
    return list;
}

static void list_blocks(berth_plan *plan, size_t container, berth_placement *placement)
{
    size_t most = plan->memory.blocks ? plan->memory.blocks->count : 0;
    const berth_memory_block **list = PLAN_NEW(plan, const berth_memory_block *, most);
    for (size_t i = 0; list && i < most; i++) {
        const struct memory_block *block = &plan->memory.blocks->items[i];
        berth_memory_block *shown =
            block->container == container ? PLAN_NEW(plan, berth_memory_block, 1) : NULL;
        if (!shown)
            continue;
        *shown =
            (berth_memory_block){sizeof *shown, plan->memory.manager->types[block->type].name, block->bytes,
                                 checked(plan, node_numa_ids(plan->node, block->numa, plan->arena))};
        list[placement->block_count++] = shown;
    }
    placement->blocks = list;
}

static void list_grants(berth_plan *plan, const struct wants *wants, berth_placement *placement)
{
    const berth_device_grant **list = PLAN_NEW(plan, const berth_device_grant *, wants->device_count);
    for (EACH_OF(want, wants->devices, wants->device_count)) {
        const struct device_resource *resource = want->plan->resource;
        berth_device_grant *grant = PLAN_NEW(plan, berth_device_grant, 1);
        const char **ids = PLAN_NEW(plan, const char *, (size_t)want->count);
        if (!want->count || !list || !grant || !ids)
            continue;
        *grant = (berth_device_grant){sizeof *grant, resource->name, ids, 0};
        FOR_EACH_BIT (index, want->taken, resource->words)
            ids[grant->id_count++] = resource->devices[index].id;
        list[placement->device_count++] = grant;
    }
    placement->devices = list;
}

static const berth_placement *draft_placement(berth_plan *plan, size_t index)
{
    const struct container *container = &plan->pod->containers[index];
    const struct placed *placed = &plan->placed[index];
    berth_placement *placement = PLAN_NEW(plan, berth_placement, 1);
    const berth_claim_use **uses = PLAN_NEW(plan, const berth_claim_use *, container->claim_use_count);
    if (!placement || !uses)
        return NULL;
    for (size_t i = 0; i < container->claim_use_count; i++)
        uses[i] = &container->claim_uses[i];
    *placement = (berth_placement){
        .size = sizeof *placement,
        .name = container->name,
        .role = container->role,
        .preferred = placed->hint.preferred,
        .numa_nodes = checked(plan, node_numa_ids(plan->node, placed->hint.numa, plan->arena)),
        .cpus = checked(plan, node_cpu_ids(plan->node, placed->cpus, plan->arena)),
        .memory_nodes = checked(plan, node_numa_ids(plan->node, placed->memory_nodes, plan->arena)),
        .claim_uses = uses,
        .claim_use_count = container->claim_use_count};
    list_blocks(plan, index, placement);
    list_grants(plan, &plan->wants[index], placement);
    return placement;
}

static void draft_admission(berth_plan *plan, berth_decision *draft)
{
    const berth_placement **list = PLAN_NEW(plan, const berth_placement *, plan->pod->container_count);
    for (size_t i = 0; list && i < plan->pod->container_count; i++)
        list[i] = draft_placement(plan, i);
    draft->containers = list;
    draft->container_count = plan->pod->container_count;
    draft->frees_init = plan->node->policy.table.frees_init;
    plan_claim_results(plan);
    draft->claims = plan->claims.results.items;
    draft->claim_count = plan->claims.results.count;
}

berth_status plan_decide(berth_plan *plan, struct admitted_pod **admitted)
{
    const berth_pod_info *pod = &plan->pod->info;
    berth_decision draft = {.namespace_name = pod->namespace_name,
                            .name = pod->name,
                            .uid = pod->uid,
                            .admitted = plan->refusal.stage == NOT_REFUSED,
                            .exhaustive = !plan->searcher.ran_out,
                            .requests = pod->requests,
                            .request_count = pod->request_count};
    if (draft.admitted) {
        draft_admission(plan, &draft);
    } else {
        draft.reason = plan->refusal.reason;
        plan_diagnose(plan, &draft.causes, &draft.cause_count);
    }
    if (plan_had_memory(plan, true))
        plan_had_memory(plan, (*admitted = admitted_pod_new(&draft)) != NULL);
    return plan->status;
}
