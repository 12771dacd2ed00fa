/* The pods that a node holds: adding, finding and releasing them. */
#include <string.h>

#include "admit/node/container_map.h"
#include "base/amounts.h"

static struct claim_allocations claims_of(const struct admitted_pod *admitted)
{
    return (struct claim_allocations){admitted->decision.claims, admitted->decision.claim_count};
}

berth_status node_make_room(berth_node *node, const struct admitted_pod *admitted, berth_error *error)
{
    const berth_decision *decision = &admitted->decision;
    if (!table_reserve(&node->by_uid, 1) || !table_reserve(&node->by_name, 1))
        return FAIL_MEMORY(error);
    return decision->claim_count ? claim_store_hold(node->claims, decision->uid, decision->namespace_name,
                                                    claims_of(admitted), error)
                                 : BERTH_OK;
}

/* Links the pod in between its `previous` and `next`, which the caller has set. */
static void list_pod(berth_node *node, struct admitted_pod *admitted)
{
    admitted_pod_retain(&admitted->decision);
    *(admitted->previous ? &admitted->previous->next : &node->first) = admitted;
    *(admitted->next ? &admitted->next->previous : &node->last) = admitted;
    admitted->next_of_name = table_get(&node->by_name, admitted->decision.name);
    table_put(&node->by_name, admitted->decision.name, admitted);
    table_put(&node->by_uid, admitted->decision.uid, admitted);
    fit_charge(&node->fit, admitted->decision.requests, admitted->decision.request_count, 1);
    node->resizes_wait |= is_queued(admitted);
}

void node_add_pod(berth_node *node, struct admitted_pod *admitted)
{
    admitted->previous = node->last;
    list_pod(node, admitted);
}

static void unlist_pod(berth_node *node, struct admitted_pod *admitted)
{
    *(admitted->previous ? &admitted->previous->next : &node->first) = admitted->next;
    *(admitted->next ? &admitted->next->previous : &node->last) = admitted->previous;
    table_remove(&node->by_uid, admitted->decision.uid);
    struct admitted_pod *first = table_remove(&node->by_name, admitted->decision.name), **link = &first;
    while (*link && *link != admitted)
        link = &(*link)->next_of_name;
    *link = admitted->next_of_name;
    if (first)
        table_put(&node->by_name, first->decision.name, first);
    fit_charge(&node->fit, admitted->decision.requests, admitted->decision.request_count, -1);
}

void node_replace_pod(berth_node *node, struct admitted_pod *held, struct admitted_pod *next)
{
    node_mark_held(node, held, false);
    unlist_pod(node, held);
    list_pod(node, next);
    node_mark_held(node, next, true);
    for (size_t i = 0; next->container_ids && i < next->decision.container_count; i++)
        if (next->container_ids[i])
            table_put(&node->by_container_id, next->container_ids[i], next);
    admitted_pod_release(held);
}

int64_t requested_by(const berth_decision *decision, const char *resource)
{
    return amount_of(decision->requests, decision->request_count, resource);
}

static int compare_amounts(const void *a, const void *b)
{
    return strcmp((*(const berth_amount *const *)a)->resource, (*(const berth_amount *const *)b)->resource);
}

bool sum_into_requests(berth_decision *decision, enum sum sum, struct arena *arena)
{
    const berth_amount **requests =
        ARENA_NEW(arena, const berth_amount *, decision->request_count + RESIZABLE_COUNT);
    berth_amount *sums = ARENA_NEW(arena, berth_amount, RESIZABLE_COUNT);
    if (!requests || !sums)
        return false;
    size_t count = 0;
    for (EACH_OF(request, decision->requests, decision->request_count))
        if (strcmp((*request)->resource, "cpu") != 0 && strcmp((*request)->resource, "memory") != 0)
            requests[count++] = *request;
    FOR_EACH_RESIZABLE (kind) {
        sums[kind] =
            (berth_amount){sizeof *sums, resizable_names[kind], sizes_sum(decision->sizes, kind, sum)};
        if (sums[kind].amount)
            requests[count++] = &sums[kind];
    }
    qsort(requests, count, sizeof *requests, compare_amounts);
    decision->requests = requests;
    decision->request_count = count;
    return true;
}

berth_status node_find_pod(const berth_node *node, const char *uid, struct admitted_pod **admitted,
                           berth_error *error)
{
    *admitted = table_get(&node->by_uid, uid);
    if (!*admitted || (*admitted)->reserved)
        return FAIL(error, BERTH_NOT_FOUND, "the node holds no pod with uid %s", uid);
    return BERTH_OK;
}

static bool is_selected(const struct admitted_pod *admitted, const struct pod_selector *selector)
{
    if (selector->name)
        return strcmp(admitted->decision.namespace_name, selector->namespace_name) == 0;
    /* The host's list cannot know of a pod that was still being admitted when the host gave it. */
    return !admitted->reserved && admitted->confirmation <= selector->confirmations &&
           !table_get(selector->kept, admitted->decision.uid);
}

struct admitted_pod *node_next_selected(const berth_node *node, const struct pod_selector *selector,
                                        const struct admitted_pod *after)
{
    if (selector->uid)
        return after ? NULL : table_get(&node->by_uid, selector->uid);
    for (;;) {
        struct admitted_pod *next;
        if (selector->name)
            next = after ? after->next_of_name : table_get(&node->by_name, selector->name);
        else
            next = after ? after->next : node->first;
        if (!next || is_selected(next, selector))
            return next;
        after = next;
    }
}

static void mark_cpus(berth_node *node, berth_id_list cpus, bool held)
{
    for (size_t i = 0; i < cpus.count; i++)
        cpu_set_free(&node->cpus, &node->cpus.state, cpu_find(&node->cpus, cpus.ids[i]), !held);
}

void node_mark_held(berth_node *node, const struct admitted_pod *admitted, bool held)
{
    if (admitted->decision.pool)
        mark_cpus(node, admitted->decision.pool->cpus, held);
    for (size_t container = 0; container < admitted->decision.container_count; container++) {
        const berth_placement *placement = admitted->decision.containers[container];
        if (!holds_cpus_and_devices(admitted, container))
            continue;
        mark_cpus(node, placement->cpus, held);
        for (size_t i = 0; i < placement->device_count; i++) {
            const berth_device_grant *grant = placement->devices[i];
            struct device_resource *resource = device_manager_find(&node->devices, grant->resource);
            for (size_t id = 0; id < grant->id_count; id++)
                device_set_held(resource, device_find(resource, grant->ids[id]), held);
        }
    }
}

static void mark_blocks(const berth_node *node, struct memory_state *state, const berth_placement *placement,
                        bool held)
{
    for (size_t i = 0; i < placement->block_count; i++) {
        const berth_memory_block *block = placement->blocks[i];
        (held ? memory_hold : memory_release)(&node->memory, state, node_numa_set(node, block->numa_nodes),
                                              memory_find_type(&node->memory, block->type), block->bytes);
    }
}

void node_mark_memory(const berth_node *node, struct memory_state *state, const struct admitted_pod *admitted,
                      bool held)
{
    if (admitted->decision.pool)
        mark_blocks(node, state, admitted->decision.pool, held);
    for (size_t container = 0; container < admitted->decision.container_count; container++)
        if (holds_memory(admitted, container))
            mark_blocks(node, state, admitted->decision.containers[container], held);
}

void node_release_init_memory(const berth_node *node, struct memory_state *state,
                              const struct admitted_pod *admitted, size_t container)
{
    for (size_t earlier = admitted->progress.finished_before; earlier < container; earlier++)
        if (admitted->decision.containers[earlier]->role == BERTH_ROLE_INIT)
            mark_blocks(node, state, admitted->decision.containers[earlier], false);
}

void node_container_added(berth_node *node, struct admitted_pod *admitted, size_t container)
{
    struct progress progress = progress_after(admitted, container);
    bool frees = progress.started && !admitted->progress.started && admitted->decision.frees_init &&
                 admitted->decision.containers[0]->role != BERTH_ROLE_APP;
    node_release_init_memory(node, &node->memory.state, admitted, container);
    if (frees)
        node_mark_held(node, admitted, false);
    admitted->progress = progress;
    if (frees)
        node_mark_held(node, admitted, true);
}

void node_release(berth_node *node, struct admitted_pod *admitted, bool cancelled)
{
    const berth_decision *decision = &admitted->decision;
    node_mark_held(node, admitted, false);
    node_mark_memory(node, &node->memory.state, admitted, false);
    if (decision->claim_count)
        (cancelled ? claim_store_cancel : claim_store_release)(node->claims, decision->uid,
                                                               decision->namespace_name, claims_of(admitted));
    container_map_remove_pod(node, admitted);
    unlist_pod(node, admitted);
    admitted_pod_release(admitted);
}
