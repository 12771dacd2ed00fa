/* Turns what containers hold into the berth_decision of a running pod. */
#include <string.h>

#include "kube/quantity.h"
#include "kube/snapshot/parts.h"

static bool fill_devices(struct arena *arena, const struct holding *holding, berth_placement *placement)
{
    size_t count = holding->device_count;
    if (count == 0)
        return true;
    struct seen_device **devices = arena_copy(arena, holding->devices, count * sizeof *devices);
    const char **ids = ARENA_NEW(arena, const char *, count);
    const berth_device_grant **grants = ARENA_NEW(arena, const berth_device_grant *, count);
    if (!devices || !ids || !grants)
        return false;
    qsort(devices, count, sizeof *devices, compare_seen_devices);
    berth_device_grant *grant = NULL;
    for (size_t i = 0; i < count; i++) {
        if (i && devices[i] == devices[i - 1])
            continue;
        if (!grant || strcmp(grant->resource, devices[i]->resource) != 0) {
            grant = arena_copy(arena, &(berth_device_grant){sizeof *grant, devices[i]->resource, ids},
                               sizeof *grant);
            if (!grant)
                return false;
            grants[placement->device_count++] = grant;
        }
        *ids++ = devices[i]->id;
        grant->id_count++;
    }
    placement->devices = grants;
    return true;
}

bool snapshot_fill_placements(struct arena *arena, const struct member *members, size_t count,
                              berth_decision *decision)
{
    berth_placement *placements = ARENA_NEW(arena, berth_placement, count);
    const berth_placement **pointers = ARENA_NEW(arena, const berth_placement *, count);
    if (!placements || !pointers)
        return false;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        const struct holding *holding = &members[i].holding;
        placements[i] = (berth_placement){
            .size = sizeof placements[i],
            .name = holding->container,
            .role = members[i].role,
            .memory_nodes = holding->block_count ? holding->blocks[0]->numa_nodes : (berth_id_list){0},
            .blocks = holding->blocks,
            .block_count = holding->block_count,
        };
        *(members[i].shares_pool ? &placements[i].pod_shared_cpus : &placements[i].cpus) = holding->cpus;
        if (!fill_devices(arena, holding, &placements[i]))
            return false;
        if (strcmp(holding->container, POOL_HOLDING) == 0) {
            placements[i].role = BERTH_ROLE_APP;
            decision->pool = &placements[i];
        } else {
            pointers[listed++] = &placements[i];
        }
    }
    for (size_t i = 0; decision->pool && decision->pool->block_count && i < count; i++)
        placements[i].memory_nodes = decision->pool->memory_nodes;
    decision->containers = pointers;
    decision->container_count = listed;
    return true;
}

static int compare_amounts(const void *a, const void *b)
{
    return strcmp(((const berth_amount *)a)->resource, ((const berth_amount *)b)->resource);
}

/* Writes an amount for the CPUs, each block and each grant. Returns the end. */
static berth_amount *list_amounts(const berth_placement *placement, berth_amount *next)
{
    *next++ = (berth_amount){sizeof *next, "cpu", (int64_t)placement->cpus.count * 1000};
    for (EACH_OF(block, placement->blocks, placement->block_count))
        *next++ = (berth_amount){sizeof *next, (*block)->type, (*block)->bytes};
    for (EACH_OF(grant, placement->devices, placement->device_count))
        *next++ = (berth_amount){sizeof *next, (*grant)->resource, (int64_t)(*grant)->id_count};
    return next;
}

/* The least that the pod can have asked for: what its lasting containers hold. */
bool snapshot_infer_requests(struct arena *arena, berth_decision *decision)
{
    const berth_placement *pool = decision->pool;
    size_t most = pool ? 1 + pool->block_count : 0, count = 0;
    for (EACH_OF(placement, decision->containers, decision->container_count))
        most += 1 + (*placement)->block_count + (*placement)->device_count;
    berth_amount *amounts = ARENA_NEW(arena, berth_amount, most), *end = amounts;
    berth_amount **sums = ARENA_NEW(arena, berth_amount *, most);
    if (!amounts || !sums)
        return false;
    for (EACH_OF(placement, decision->containers, decision->container_count))
        if ((*placement)->role != BERTH_ROLE_INIT)
            end = list_amounts(*placement, end);
    /* The containers' CPUs are parts of the pool. */
    for (berth_amount *amount = amounts; pool && pool->cpus.count && amount < end; amount++)
        amount->amount = strcmp(amount->resource, "cpu") == 0 ? 0 : amount->amount;
    end = pool ? list_amounts(pool, end) : end;
    qsort(amounts, (size_t)(end - amounts), sizeof *amounts, compare_amounts);
    for (berth_amount *amount = amounts; amount < end; amount++) {
        if (count && compare_amounts(sums[count - 1], amount) == 0)
            sums[count - 1]->amount = amount_add(sums[count - 1]->amount, amount->amount);
        else if (amount->amount)
            sums[count++] = amount;
    }
    decision->requests = (const berth_amount *const *)sums;
    decision->request_count = count;
    return true;
}
