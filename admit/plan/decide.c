/* Turns a finished plan into its decision: dense indexes become ids and names here. */
#include "admit/plan/plan.h"

static void list_blocks(berth_plan *plan, size_t container, berth_placement *placement)
{
    const struct memory_blocks *blocks = plan->memory.blocks;
    berth_memory_block *shown = blocks ? PLAN_NEW(plan, berth_memory_block, blocks->count) : NULL;
    for (size_t i = 0; shown && i < blocks->count; i++) {
        const struct memory_block *block = &blocks->items[i];
        if (block->container == container)
            shown[placement->block_count++] =
                (berth_memory_block){sizeof *shown, plan->memory.manager->types[block->type].name,
                                     block->bytes, plan_numa_ids(plan, block->numa)};
    }
    placement->blocks = PLAN_POINTERS(plan, shown, placement->block_count);
}

static void list_grants(berth_plan *plan, const struct wants *wants, berth_placement *placement)
{
    berth_device_grant *grants = PLAN_NEW(plan, berth_device_grant, wants->device_count);
    for (EACH_OF(want, wants->devices, wants->device_count)) {
        const struct device_resource *resource = want->plan->resource;
        const char **ids = PLAN_NEW(plan, const char *, (size_t)want->count);
        if (!want->count || !grants || !ids)
            continue;
        berth_device_grant *grant = &grants[placement->device_count++];
        *grant = (berth_device_grant){sizeof *grant, resource->name, ids, 0};
        FOR_EACH_BIT (index, want->taken, resource->words)
            ids[grant->id_count++] = resource->devices[index].id;
    }
    placement->devices = PLAN_POINTERS(plan, grants, placement->device_count);
}

static berth_id_list list_cpus(berth_plan *plan, const cpu_bits *cpus)
{
    if (!cpus)
        return (berth_id_list){0};
    berth_id_list list = node_cpu_ids(plan->node, cpus, plan->arena);
    plan_had_memory(plan, list.ids);
    return list;
}

static berth_placement draft_placed(berth_plan *plan, const struct placed *placed)
{
    return (berth_placement){.size = sizeof(berth_placement),
                             .name = "",
                             .preferred = placed->hint.preferred,
                             .numa_nodes = plan_numa_ids(plan, placed->hint.numa),
                             .cpus = list_cpus(plan, placed->cpus),
                             .memory_nodes = plan_numa_ids(plan, placed->memory_nodes),
                             .pod_shared_cpus = list_cpus(plan, placed->pod_shared_cpus)};
}

/* NULL for a pod that has none. */
static const berth_placement *draft_pool(berth_plan *plan)
{
    const struct placed *placed = plan->pools ? &plan->pools->placed : NULL;
    berth_placement *pool =
        placed && (placed->cpus || placed->memory_nodes) ? PLAN_NEW(plan, berth_placement, 1) : NULL;
    if (pool) {
        *pool = draft_placed(plan, placed);
        list_blocks(plan, BERTH_WHOLE_POD, pool);
    }
    return pool;
}

static void draft_placement(berth_plan *plan, size_t index, berth_placement *placement)
{
    const struct container *container = &plan->pod->containers[index];
    *placement = draft_placed(plan, &plan->placed[index]);
    placement->name = container->name;
    placement->role = container->role;
    placement->claim_uses = PLAN_POINTERS(plan, container->claim_uses, container->claim_use_count);
    placement->claim_use_count = container->claim_use_count;
    list_blocks(plan, index, placement);
    list_grants(plan, &plan->wants[index], placement);
}

static void draft_admission(berth_plan *plan, berth_decision *draft)
{
    berth_placement *placements = PLAN_NEW(plan, berth_placement, plan->pod->container_count);
    for (size_t i = 0; placements && i < plan->pod->container_count; i++)
        draft_placement(plan, i, &placements[i]);
    draft->containers = PLAN_POINTERS(plan, placements, plan->pod->container_count);
    draft->container_count = plan->pod->container_count;
    draft->frees_init = plan->node->policy.table.frees_init;
    draft->pool = draft_pool(plan);
    draft->sizes = plan->pod->sizes;
    /* It was judged by its spec, but counts for what its status says too. */
    if (draft->sizes->has_status)
        plan_had_memory(plan, sum_into_requests(draft, node_counted_sum(plan->node), plan->arena));
    if (plan->volumes)
        plan_list_volumes(plan, draft);
    plan_claim_results(plan);
    draft->claims = plan->claims.results.items;
    draft->claim_count = plan->claims.results.count;
}

berth_status plan_decide(berth_plan *plan, struct admitted_pod **admitted)
{
    const berth_pod_info *pod = plan->counted;
    berth_decision draft = {.size = sizeof draft,
                            .namespace_name = pod->namespace_name,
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
    struct certainty certainty = plan_certainty(plan);
    draft.unknowns = certainty.verdict;
    draft.alignment_unknowns = certainty.alignment;
    if (plan_had_memory(plan, true))
        plan_had_memory(plan, (*admitted = admitted_pod_new(&draft)) != NULL);
    return plan->status;
}
