/* The queue of pending resizes: its order, and a pass over it. */
#include "admit/resize/trial.h"

struct queue {
    struct admitted_pod **pods;
    size_t count;
};

berth_status resize_record(berth_node *node, struct admitted_pod **held, const berth_decision *decision,
                           uint64_t spec_digest, berth_error *error)
{
    CLEANUP(admitted_pod_releasep) struct admitted_pod *next = admitted_pod_next(*held, decision);
    if (!next || !table_reserve(&node->by_uid, 1) || !table_reserve(&node->by_name, 1) ||
        (next->container_ids && !table_reserve(&node->by_container_id, 1)))
        return FAIL_MEMORY(error);
    next->spec_digest = spec_digest;
    if (node->save_resize)
        TRY(node->save_resize(node, next, error));
    node_replace_pod(node, *held, next);
    *held = next;
    return BERTH_OK;
}

uint32_t queue_end(const berth_node *node)
{
    uint32_t last = 0;
    for (const struct admitted_pod *pod = node->first; pod; pod = pod->next)
        last = is_queued(pod) ? MAX(last, pod->decision.sizes->queue_place) : last;
    return last + 1;
}

typedef bool queue_order(const struct berth_sizes *pod, const struct berth_sizes *ahead);

/* The same insertion sort as the kubelet's, since its comparison is not a total order. */
static void sort(struct queue queue, queue_order *overtakes)
{
    for (size_t i = 1; i < queue.count; i++) {
        struct admitted_pod *pod = queue.pods[i];
        size_t at = i;
        for (; at && overtakes(pod->decision.sizes, queue.pods[at - 1]->decision.sizes); at--)
            queue.pods[at] = queue.pods[at - 1];
        queue.pods[at] = pod;
    }
}

static bool has_earlier_place(const struct berth_sizes *pod, const struct berth_sizes *ahead)
{
    return pod->queue_place < ahead->queue_place;
}

static bool grows(const struct berth_sizes *sizes)
{
    FOR_EACH_RESIZABLE (kind)
        if (sizes_sum(sizes, kind, SUM_WANTED) > sizes_sum(sizes, kind, SUM_ALLOCATED))
            return true;
    return false;
}

static bool is_more_urgent(const struct berth_sizes *pod, const struct berth_sizes *ahead)
{
    /* As in the kubelet, a resize that grows nothing goes first, even before another such resize. */
    if (!grows(pod) || !grows(ahead))
        return !grows(pod);
    if (pod->priority != ahead->priority)
        return pod->priority > ahead->priority;
    if (pod->guaranteed != ahead->guaranteed)
        return pod->guaranteed;
    return pod->since && (!ahead->since || pod->since < ahead->since);
}

static berth_status list_queue(const berth_node *node, struct arena *arena, struct queue *queue,
                               berth_error *error)
{
    *queue = (struct queue){ARENA_NEW(arena, struct admitted_pod *, node->by_uid.count)};
    if (!queue->pods)
        return FAIL_MEMORY(error);
    for (struct admitted_pod *pod = node->first; pod; pod = pod->next)
        if (is_queued(pod) && !pod->reserved)
            queue->pods[queue->count++] = pod;
    sort(*queue, has_earlier_place);
    return BERTH_OK;
}

/* A draft of the pod's next record, whose sizes may be changed. NULL when out of memory. */
static struct berth_sizes *draft_next(const struct admitted_pod *held, berth_decision *draft,
                                      struct arena *arena)
{
    struct berth_sizes *sizes = sizes_copy(held->decision.sizes, arena);
    *draft = held->decision;
    draft->sizes = sizes;
    return sizes;
}

berth_status queue_sort(berth_node *node, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct queue queue;
    TRY(list_queue(node, &arena, &queue, error));
    sort(queue, is_more_urgent);
    for (size_t i = 1; i < queue.count; i++) {
        uint32_t ahead = queue.pods[i - 1]->decision.sizes->queue_place;
        if (queue.pods[i]->decision.sizes->queue_place > ahead)
            continue;
        berth_decision draft;
        struct berth_sizes *sizes = draft_next(queue.pods[i], &draft, &arena);
        if (!sizes)
            return FAIL_MEMORY(error);
        sizes->queue_place = ahead + 1;
        TRY(resize_record(node, &queue.pods[i], &draft, queue.pods[i]->spec_digest, error));
    }
    return BERTH_OK;
}

static uint64_t next_since(const berth_node *node)
{
    uint64_t latest = 0;
    for (const struct admitted_pod *pod = node->first; pod; pod = pod->next)
        latest = pod->decision.sizes ? MAX(latest, pod->decision.sizes->since) : latest;
    return latest + 1;
}

static berth_status give_verdict(berth_node *node, struct admitted_pod **held, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct trial trial;
    TRY(resize_try(node, *held, &arena, &trial, error));
    bool stands = trial.verdict == (*held)->decision.resize && trial.sizes->since;
    if (stands && trial.verdict == BERTH_RESIZE_DEFERRED)
        return BERTH_OK;
    bool changes = trial.verdict == BERTH_RESIZE_ACCEPTED && sizes_are_pending(trial.sizes);
    berth_decision draft;
    struct berth_sizes *sizes = draft_next(*held, &draft, &arena);
    if (!sizes)
        return FAIL_MEMORY(error);
    draft.resize = trial.verdict;
    if (!stands)
        sizes->since = resize_is_pending(&draft) ? next_since(node) : 0;
    if (trial.verdict != BERTH_RESIZE_DEFERRED)
        sizes->queue_place = 0;
    if (changes) {
        for (EACH_OF(part, sizes->parts, sizes->container_count + 1))
            part->allocated = part->wanted;
        draft.containers = trial.containers;
        if (!sum_into_requests(&draft, node_counted_sum(node), &arena))
            return FAIL_MEMORY(error);
    }
    TRY(resize_record(node, held, &draft, (*held)->spec_digest, error));
    if (changes && node->resized)
        node->resized(node->context, &(*held)->decision);
    return BERTH_OK;
}

berth_status resize_pass(berth_node *node, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct queue queue;
    TRY(list_queue(node, &arena, &queue, error));
    for (EACH_OF(pod, queue.pods, queue.count))
        TRY(give_verdict(node, pod, error));
    node->resizes_wait = queue_end(node) > 1;
    return BERTH_OK;
}

static berth_status take_over(berth_node *node, struct admitted_pod **held, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    berth_decision draft;
    struct berth_sizes *sizes = draft_next(*held, &draft, &arena);
    if (!sizes || !sum_into_requests(&draft, node_counted_sum(node), &arena))
        return FAIL_MEMORY(error);
    if (sizes_are_pending(sizes)) {
        draft.resize = BERTH_RESIZE_DEFERRED;
        sizes->queue_place = queue_end(node);
    }
    return resize_record(node, held, &draft, (*held)->spec_digest, error);
}

berth_status resize_start(berth_node *node, berth_error *error)
{
    for (struct admitted_pod *pod = node->first; pod; pod = pod->next) {
        const struct berth_sizes *sizes = pod->decision.sizes;
        if (!sizes || (!sizes->has_status && !sizes_are_pending(sizes)))
            continue;
        TRY(take_over(node, &pod, error));
        if (!is_queued(pod))
            continue;
        /* The sort may replace any queued pod's record, so this one is found again. */
        struct admitted_pod *after = pod->next;
        TRY(queue_sort(node, error));
        pod = after ? after->previous : node->last;
    }
    return node->resizes_wait ? resize_pass(node, error) : BERTH_OK;
}
