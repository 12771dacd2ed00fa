/* Removing pods from a live node. */
#include "admit/live/claims.h"
#include "admit/state/memory.h"
#include "base/os.h"

struct choice_of_pods {
    struct admitted_pod **records;
    size_t count;
};

/* Waits for the pods' calls out: a plugin must not be at work on a device that has gone to another pod. */
static void choose_pods(berth_node *node, pod_filter *chosen, const void *context,
                        struct choice_of_pods *pods, struct delta *delta)
{
    for (struct admitted_pod *admitted = node->first; admitted && !delta->failed;) {
        bool is_chosen = chosen(admitted, context);
        if (is_chosen && (admitted->reserved || admitted->callers)) {
            pthread_cond_wait(&node->live->settled, &node->lock);
            *pods = (struct choice_of_pods){0};
            admitted = node->first;
            continue;
        }
        struct admitted_pod **place =
            is_chosen ? ARENA_PUSH(&delta->arena, pods->records, pods->count) : NULL;
        if (place)
            *place = admitted;
        delta->failed = is_chosen && !place;
        admitted = admitted->next;
    }
}

static void save_removal(const berth_node *node, struct choice_of_pods pods, struct delta *delta)
{
    struct memory_state state;
    if (!draft_memory(node, NULL, &state, delta))
        return;
    for (size_t i = 0; i < pods.count; i++) {
        const berth_decision *pod = &pods.records[i]->decision;
        delta_delete(delta, KIND_POD, pod->uid);
        delta_delete(delta, KIND_PROGRESS, pod->uid);
        objects_save_released(node, pod, delta);
        node_release_memory(node, &state, pods.records[i]);
    }
    memory_save(node, &state, delta);
}

static berth_status remove_pods(berth_node *node, pod_filter *chosen, const void *context, const void *waiter,
                                berth_error *error)
{
    CLEANUP(delta_free) struct delta delta = {0};
    struct choice_of_pods pods = {0};
    LOCK_NODE(node);
    choose_pods(node, chosen, context, &pods, &delta);
    if (!pods.count && !delta.failed)
        return BERTH_OK;
    save_removal(node, pods, &delta);
    TRY(journal_commit(&node->live->journal, &delta, error));
    for (size_t i = 0; i < pods.count; i++) {
        claims_remove_user(node, pods.records[i], false, waiter);
        node_release(node, pods.records[i], false);
    }
    return BERTH_OK;
}

berth_status live_remove(berth_node *node, pod_filter *chosen, const void *context, berth_error *error)
{
    const char waiter = 0;
    TRY(remove_pods(node, chosen, context, &waiter, error));
    pool_announce(node);
    LOCK_NODE(node);
    ledger_await(&node->live->ledger, &waiter, DEADLINE_NEVER);
    return BERTH_OK;
}
