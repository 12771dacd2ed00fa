/* The pools of a Guaranteed pod with pod-level resources, under PodLevelResourceManagers and scope pod. */
#include "admit/plan/plan.h"

/* What a container uses of a pool by itself, or NO_AMOUNT if it shares the pool. */
static int64_t own_part(const struct container *container, const struct container_resource *pool)
{
    if (!container_stands_alone(container))
        return NO_AMOUNT;
    const struct container_resource *own = container_resource(container, pool->name);
    int64_t request = own ? own->request : 0;
    return pool->kind == RESOURCE_CPU && request % 1000 ? NO_AMOUNT : request;
}

/* The first container that would share a pool of which nothing is left, or NULL. */
static const char *starving_container(const berth_pod *pod, const struct container_resource *pool)
{
    const char *lasting_sharer = NULL;
    int64_t used = 0;
    for (EACH_OF(container, pod->containers, pod->container_count)) {
        int64_t part = own_part(container, pool);
        if (container->role == BERTH_ROLE_INIT) {
            if (part == NO_AMOUNT && used >= pool->request)
                return container->name;
        } else if (part != NO_AMOUNT) {
            used = amount_add(used, part);
        } else if (!lasting_sharer) {
            lasting_sharer = container->name;
        }
    }
    return used >= pool->request ? lasting_sharer : NULL;
}

bool plan_begin_pools(berth_plan *plan)
{
    const berth_pod *pod = plan->pod;
    const struct wants *wants = &plan->wants[pod->container_count - 1];
    struct pools *pools = plan->pools = PLAN_NEW(plan, struct pools, 1);
    if (!pools)
        return false;
    for (EACH_OF(pool, pod->filled_whole.resources, pod->filled_whole.resource_count)) {
        size_t kind = pool->kind == RESOURCE_CPU ? RESOURCE_CPU : RESOURCE_MEMORY;
        bool exists = pool->request && (kind == RESOURCE_CPU ? wants->cpus > 0 : wants->memory.count > 0);
        if (exists && !pools->starved[kind] && (pools->sharer[kind] = starving_container(pod, pool)))
            pools->starved[kind] = pool;
    }
    return true;
}

static cpu_bits *copy_cpus(berth_plan *plan, const cpu_bits *cpus)
{
    cpu_bits *copy = arena_copy(plan->arena, cpus, plan->node->cpus.layout.words * sizeof *cpus);
    plan_had_memory(plan, copy);
    return copy;
}

static bool divide_cpus(berth_plan *plan, const cpu_bits *pool)
{
    const struct cpu_manager *manager = &plan->node->cpus;
    const struct container_resource *whole = container_resource(&plan->pod->filled_whole, "cpu");
    cpu_bits *left = copy_cpus(plan, pool);
    for (size_t i = 0; plan->status == BERTH_OK && i < plan->pod->container_count; i++) {
        const struct container *container = &plan->pod->containers[i];
        bool lasts = container->role != BERTH_ROLE_INIT;
        int64_t part = own_part(container, whole);
        if (part == NO_AMOUNT) {
            plan->placed[i].pod_shared_cpus = lasts ? left : copy_cpus(plan, left);
            continue;
        }
        size_t count = MIN((size_t)(part / 1000), bits_count(left, manager->layout.words));
        cpu_bits *taken = PLAN_NEW(plan, cpu_bits, manager->layout.words);
        if (!plan_had_memory(plan, taken && cpu_take(manager, left, count, plan->searcher.scratch, taken)))
            return false;
        plan->placed[i].cpus = taken;
        if (lasts)
            bits_subtract(left, taken, manager->layout.words);
    }
    return plan->status == BERTH_OK;
}

bool plan_divide_pools(berth_plan *plan)
{
    struct placed *last = &plan->placed[plan->pod->container_count - 1];
    struct placed *pools = &plan->pools->placed;
    *pools = *last;
    last->cpus = NULL;
    for (EACH_OF(placed, plan->placed, plan->pod->container_count))
        placed->memory_nodes = pools->memory_nodes;
    for (size_t i = 0; plan->memory.blocks && i < plan->memory.blocks->count; i++)
        plan->memory.blocks->items[i].container = BERTH_WHOLE_POD;
    return !pools->cpus || divide_cpus(plan, pools->cpus);
}
