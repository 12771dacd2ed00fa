#include "kube/pod_sizes.h"

#include <string.h>

#include "kube/pod_check.h"

const char *const resizable_names[RESIZABLE_COUNT] = {[RESOURCE_CPU] = "cpu", [RESOURCE_MEMORY] = "memory"};

struct amounts amounts_of(const struct container *container, int64_t missing)
{
    struct amounts amounts = {{missing, missing}};
    for (size_t i = 0; i < container->resource_count; i++) {
        const struct container_resource *resource = &container->resources[i];
        if (is_resizable(resource)) {
            amounts.request[resource->kind] = resource->request;
            amounts.limit[resource->kind] = resource->limit;
        }
    }
    return amounts;
}

static struct part_sizes part_of(const struct container *container, const struct container_status *status,
                                 int64_t missing)
{
    struct amounts amounts = amounts_of(container, missing);
    struct part_sizes part = {container->role, amounts, amounts};
    FOR_EACH_RESIZABLE (kind)
        part.reported[kind] =
            status->has_resources ? MAX(status->requests[kind], status->allocated[kind]) : NO_AMOUNT;
    return part;
}

struct berth_sizes *sizes_of_pod(const struct berth_pod *pod, struct arena *arena)
{
    struct berth_sizes *sizes = arena_zeroed(arena, 1, sizes_length(pod->container_count));
    if (!sizes)
        return NULL;
    *sizes = (struct berth_sizes){.shape_digest = pod_digest_shape(pod),
                                  .priority = pod->priority,
                                  .guaranteed = pod->guaranteed,
                                  .pod_level = pod_is_pod_level(pod),
                                  .has_status = pod->whole.status.has_resources,
                                  .reported_infeasible = pod->resize_infeasible,
                                  .container_count = pod->container_count};
    memcpy(sizes->overhead, amounts_of(&pod->overhead, 0).request, sizeof sizes->overhead);
    for (size_t i = 0; i < pod->container_count; i++) {
        sizes->parts[i] = part_of(&pod->containers[i], &pod->containers[i].status, 0);
        sizes->has_status |= pod->containers[i].status.has_resources;
    }
    sizes->parts[pod->container_count] = part_of(&pod->filled_whole, &pod->whole.status, NO_AMOUNT);
    return sizes;
}

struct berth_sizes *sizes_copy(const struct berth_sizes *sizes, struct arena *arena)
{
    return arena_copy(arena, sizes, sizes_length(sizes->container_count));
}

void part_set_allocated(struct part_sizes *part, size_t kind, int64_t request)
{
    if (part->allocated.limit[kind] == part->allocated.request[kind])
        part->allocated.limit[kind] = request;
    part->allocated.request[kind] = request;
}

bool part_is_resized(const struct part_sizes *part)
{
    return memcmp(&part->allocated, &part->wanted, sizeof part->wanted) != 0;
}

bool sizes_are_pending(const struct berth_sizes *sizes)
{
    for (size_t i = 0; i <= sizes->container_count; i++)
        if (part_is_resized(&sizes->parts[i]))
            return true;
    return false;
}

bool sizes_are_best_effort(const struct berth_sizes *sizes)
{
    for (EACH_OF(part, sizes->parts, sizes->container_count + 1))
        FOR_EACH_RESIZABLE (kind)
            if (part->wanted.request[kind] > 0 || part->wanted.limit[kind] > 0)
                return false;
    return true;
}

static int64_t request_of(const struct berth_sizes *sizes, size_t index, size_t kind, enum sum sum)
{
    const struct part_sizes *part = &sizes->parts[index];
    if (sum == SUM_WANTED)
        return part->wanted.request[kind];
    int64_t allocated = part->allocated.request[kind], reported = part->reported[kind];
    bool status_counts = index == sizes->container_count
                             ? sum == SUM_WITH_ALL_STATUS
                             : sum != SUM_ALLOCATED && part->role != BERTH_ROLE_INIT;
    if (!status_counts || allocated == NO_AMOUNT || reported == NO_AMOUNT)
        return allocated;
    return sizes->reported_infeasible ? reported : MAX(allocated, reported);
}

int64_t sizes_sum(const struct berth_sizes *sizes, size_t kind, enum sum sum)
{
    struct effective effective = {0};
    for (size_t i = 0; i < sizes->container_count; i++)
        effective_add(&effective, sizes->parts[i].role, request_of(sizes, i, kind, sum));
    int64_t own = request_of(sizes, sizes->container_count, kind, sum);
    return amount_add(own == NO_AMOUNT ? effective.peak : own, sizes->overhead[kind]);
}
