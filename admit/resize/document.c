/* A held pod's new document: what it changes, and whether the queue gets a pass. */
#include <string.h>

#include "admit/resize/trial.h"

#define POD_IS "%s/%s "

struct admitted_pod *resize_find_pod(const berth_node *node, const berth_pod *pod)
{
    const berth_pod_info *info = &pod->info;
    struct admitted_pod *held = table_get(&node->by_uid, info->uid);
    char derived[UID_SIZE];
    derive_uid("Pod", info->namespace_name, info->name, derived);
    if (held || strcmp(info->uid, derived) != 0)
        return held;
    return node_next_selected(
        node, &(struct pod_selector){.namespace_name = info->namespace_name, .name = info->name}, NULL);
}

static void set_allocated(struct part_sizes *part, size_t kind, int64_t request)
{
    part_set_allocated(part, kind, request);
    part->wanted = part->allocated;
}

/* For a pod that was restored without sizes: a container has what it holds, and the last part takes up the
 * difference to the pod's requests. */
static void infer_allocated(const berth_decision *held, struct berth_sizes *sizes)
{
    for (size_t i = 0; i < held->container_count; i++) {
        const berth_placement *placement = held->containers[i];
        if (placement->cpus.count)
            set_allocated(&sizes->parts[i], RESOURCE_CPU, 1000 * (int64_t)placement->cpus.count);
        for (EACH_OF(block, placement->blocks, placement->block_count))
            if (placement->role != BERTH_ROLE_INIT && strcmp((*block)->type, "memory") == 0)
                set_allocated(&sizes->parts[i], RESOURCE_MEMORY, (*block)->bytes);
    }
    FOR_EACH_RESIZABLE (kind) {
        struct part_sizes *last = &sizes->parts[sizes->container_count];
        last -= last->allocated.request[kind] == NO_AMOUNT;
        int64_t requested = requested_by(held, resizable_names[kind]);
        int64_t excess = sizes_sum(sizes, kind, SUM_ALLOCATED) - requested;
        if (requested && excess)
            set_allocated(last, kind, MAX(0, last->allocated.request[kind] - excess));
    }
}

static bool has_same_shape(const berth_decision *held, const berth_pod *pod)
{
    bool same = held->container_count == pod->container_count;
    if (held->sizes)
        return same && held->sizes->shape_digest == pod->sizes->shape_digest;
    for (size_t i = 0; same && i < pod->container_count; i++)
        same = strcmp(held->containers[i]->name, pod->containers[i].name) == 0;
    return same;
}

/* NULL when out of memory. */
static struct berth_sizes *sizes_before(const berth_node *node, const struct admitted_pod *held,
                                        const berth_pod *pod, struct arena *arena)
{
    if (held->decision.sizes)
        return sizes_copy(held->decision.sizes, arena);
    struct berth_sizes *sizes = sizes_copy(pod->sizes, arena);
    if (sizes && node_check_same_pod(node, held, pod, NULL) != BERTH_OK)
        infer_allocated(&held->decision, sizes);
    return sizes;
}

static berth_status check_as_api_server(const struct berth_sizes *before, const berth_pod *pod,
                                        berth_error *error)
{
    const berth_pod_info *info = &pod->info;
    if (before->guaranteed != pod->guaranteed ||
        sizes_are_best_effort(before) != sizes_are_best_effort(pod->sizes))
        return FAIL(error, BERTH_BAD_INPUT,
                    POD_IS "would change its QoS class, which the API server refuses; %s",
                    info->namespace_name, info->name,
                    before->guaranteed ? "keep each request equal to its limit" : "recreate the pod");
    for (size_t i = 0; i <= pod->container_count; i++) {
        const struct amounts *old = &before->parts[i].wanted, *now = &pod->sizes->parts[i].wanted;
        const struct container *part = i < pod->container_count ? &pod->containers[i] : &pod->filled_whole;
        FOR_EACH_RESIZABLE (kind) {
            const struct container_resource *named = container_resource(part, resizable_names[kind]);
            if ((old->request[kind] > 0 && !named) || (old->limit[kind] && !now->limit[kind]))
                return FAIL(
                    error, BERTH_BAD_INPUT,
                    POD_IS
                    "would drop the %s %s of %s, which the API server refuses; a resize can only change it",
                    info->namespace_name, info->name, resizable_names[kind], named ? "limit" : "request",
                    part->name ? part->name : "spec.resources");
        }
    }
    return BERTH_OK;
}

/* Returns whether the document's amounts differ from those of the last. */
static bool take_document(struct berth_sizes *sizes, const struct berth_sizes *given)
{
    bool differs = false;
    for (size_t i = 0; i <= sizes->container_count; i++) {
        struct part_sizes *part = &sizes->parts[i];
        differs |= memcmp(&part->wanted, &given->parts[i].wanted, sizeof part->wanted) != 0;
        part->wanted = given->parts[i].wanted;
        memcpy(part->reported, given->parts[i].reported, sizeof part->reported);
    }
    sizes->priority = given->priority;
    sizes->pod_level |= given->pod_level;
    sizes->has_status = given->has_status;
    sizes->reported_infeasible = given->reported_infeasible;
    return differs;
}

static berth_status update(berth_node *node, struct admitted_pod *held, const berth_pod *pod,
                           berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    berth_decision draft = held->decision;
    struct berth_sizes *sizes = sizes_before(node, held, pod, &arena);
    if (!(draft.sizes = sizes))
        return FAIL_MEMORY(error);
    TRY(check_as_api_server(sizes, pod, error));
    bool differs = take_document(sizes, pod->sizes);
    /* The pass that should have answered an earlier call may have failed. An infeasible resize leaves the
     * queue, so in a queued pod that verdict is an earlier wish's. */
    bool unanswered = sizes->queue_place && sizes_are_pending(sizes) &&
                      (!sizes->since || draft.resize == BERTH_RESIZE_INFEASIBLE);
    if (held->decision.sizes &&
        memcmp(held->decision.sizes, sizes, sizes_length(sizes->container_count)) == 0)
        return unanswered ? resize_pass(node, error) : BERTH_OK;
    if (!sum_into_requests(&draft, node_counted_sum(node), &arena))
        return FAIL_MEMORY(error);
    bool wants = differs && sizes_are_pending(sizes), joins = wants && !sizes->queue_place, shrinks = false;
    FOR_EACH_RESIZABLE (kind)
        shrinks |= !differs && requested_by(&draft, resizable_names[kind]) <
                                   requested_by(&held->decision, resizable_names[kind]);
    if (joins)
        sizes->queue_place = queue_end(node);
    if (wants && !resize_is_pending(&draft))
        draft.resize = BERTH_RESIZE_DEFERRED;
    /* A pod that withdraws its wish keeps its place until the next pass, as in the kubelet. */
    if (differs && !wants) {
        draft.resize = BERTH_RESIZE_ACCEPTED;
        sizes->since = 0;
    }
    TRY(resize_record(node, &held, &draft, pod->spec_digest, error));
    if (joins)
        TRY(queue_sort(node, error));
    return wants || shrinks ? resize_pass(node, error) : BERTH_OK;
}

berth_status resize_pod(berth_node *node, const berth_pod *pod, const berth_decision **decision,
                        berth_error *error)
{
    const berth_pod_info *info = &pod->info;
    struct admitted_pod *held = resize_find_pod(node, pod);
    if (!held)
        return FAIL(error, BERTH_NOT_FOUND, "the node holds no pod %s/%s with uid %s", info->namespace_name,
                    info->name, info->uid);
    if (held->decision.sizes && (strcmp(held->decision.name, info->name) != 0 ||
                                 strcmp(held->decision.namespace_name, info->namespace_name) != 0))
        return node_check_same_pod(node, held, pod, error);
    if (!has_same_shape(&held->decision, pod))
        return FAIL(error, BERTH_CONFLICT,
                    POD_IS
                    "has changed more than cpu and memory, which no resize can; delete it and add it again",
                    info->namespace_name, info->name);
    TRY(update(node, held, pod, error));
    return resize_describe(node, resize_find_pod(node, pod), decision, error);
}
