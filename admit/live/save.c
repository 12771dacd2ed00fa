/* What is saved when a pod or a container comes or goes. Each change is one commit of the journal. */
#include "admit/live/live.h"
#include "admit/state/node_records.h"

/* Copies the memory state as it is saved: without reserved pods, other than `kept`. */
static berth_status copy_memory(const berth_node *node, const struct admitted_pod *kept,
                                struct memory_state *state, struct delta *delta, berth_error *error)
{
    if (!memory_state_copy(&node->memory, state, &delta->arena))
        return FAIL_MEMORY(error);
    release_reserved_memory(node, kept, state);
    return BERTH_OK;
}

/* The container ids are saved with that of `container` replaced by `id`, which may be NULL. */
static void put_progress(const struct admitted_pod *admitted, struct progress progress, size_t container,
                         const char *id, struct delta *delta)
{
    size_t count = admitted->decision.container_count;
    Saved__Progress saved = SAVED__PROGRESS__INIT;
    saved.finished_before = (uint32_t)progress.finished_before;
    saved.started = progress.started;
    saved.ids = delta_messages(delta, &saved__container_id__descriptor, count);
    for (size_t i = 0; saved.ids && i < count; i++) {
        const char *earlier = admitted->container_ids ? admitted->container_ids[i] : NULL;
        Saved__ContainerId *entry = saved.ids[saved.n_ids];
        entry->container = (uint32_t)i;
        entry->id = (char *)(i == container ? id : earlier);
        saved.n_ids += entry->id != NULL;
    }
    delta_put(delta, KIND_PROGRESS, admitted->decision.uid, &saved);
}

berth_status save_pod(berth_node *node, const struct admitted_pod *admitted, struct answers answers,
                      bool starts, berth_error *error)
{
    size_t last = admitted->decision.container_count - 1;
    CLEANUP(delta_free) struct delta delta = {0};
    struct memory_state state;
    TRY(copy_memory(node, admitted, &state, &delta, error));
    Saved__Pod pod = encode_pod(&delta, &admitted->decision);
    pod.answers = answers.items;
    pod.n_answers = answers.count;
    pod.skips_unused_claims = admitted->skips_unused_claims;
    pod.has_spec_digest = true;
    pod.spec_digest = admitted->spec_digest;
    pod.has_volumes_digest = admitted->volumes_digest != 0;
    pod.volumes_digest = admitted->volumes_digest;
    delta_put(&delta, KIND_POD, admitted->decision.uid, &pod);
    if (admitted->decision.pool) {
        Saved__Container pool = encode_pool(&delta, admitted->decision.pool);
        delta_put(&delta, KIND_POOL, admitted->decision.uid, &pool);
    }
    put_progress(admitted, starts ? progress_after(admitted, last) : admitted->progress, last, NULL, &delta);
    if (starts)
        node_release_init_memory(node, &state, admitted, last);
    memory_save(node, &state, &delta);
    return journal_commit(&node->live->journal, &delta, error);
}

berth_status save_resize(berth_node *node, const struct admitted_pod *next, berth_error *error)
{
    struct journal *journal = &node->live->journal;
    CLEANUP(delta_free) struct delta delta = {0};
    Saved__Pod *pod, now = encode_pod(&delta, &next->decision);
    TRY(journal_get(journal, KIND_POD, next->decision.uid, &saved__pod__descriptor, &delta.arena, &pod,
                    error));
    pod->containers = now.containers;
    pod->requests = now.requests;
    pod->n_requests = now.n_requests;
    pod->sizes = now.sizes;
    pod->has_spec_digest = true;
    pod->spec_digest = next->spec_digest;
    delta_put(&delta, KIND_POD, next->decision.uid, pod);
    return journal_commit(journal, &delta, error);
}

berth_status save_container_added(berth_node *node, const struct container_map_entry *mapping,
                                  berth_error *error)
{
    const struct admitted_pod *admitted = mapping->admitted;
    CLEANUP(delta_free) struct delta delta = {0};
    struct memory_state state;
    TRY(copy_memory(node, NULL, &state, &delta, error));
    put_progress(admitted, progress_after(admitted, mapping->container), mapping->container, mapping->id,
                 &delta);
    node_release_init_memory(node, &state, admitted, mapping->container);
    memory_save(node, &state, &delta);
    return journal_commit(&node->live->journal, &delta, error);
}

berth_status save_container_removed(berth_node *node, const struct container_map_entry *mapping,
                                    berth_error *error)
{
    CLEANUP(delta_free) struct delta delta = {0};
    put_progress(mapping->admitted, mapping->admitted->progress, mapping->container, NULL, &delta);
    return journal_commit(&node->live->journal, &delta, error);
}

berth_status save_removal(berth_node *node, const struct pod_selector *selector, berth_error *error)
{
    const struct admitted_pod *admitted = node_next_selected(node, selector, NULL);
    if (!admitted)
        return BERTH_OK;
    CLEANUP(delta_free) struct delta delta = {0};
    struct memory_state state;
    TRY(copy_memory(node, NULL, &state, &delta, error));
    for (; admitted; admitted = node_next_selected(node, selector, admitted)) {
        delta_delete(&delta, KIND_POD, admitted->decision.uid);
        delta_delete(&delta, KIND_PROGRESS, admitted->decision.uid);
        if (admitted->decision.pool)
            delta_delete(&delta, KIND_POOL, admitted->decision.uid);
        objects_save_released(node, &admitted->decision, &delta);
        node_release_memory(node, &state, admitted);
    }
    memory_save(node, &state, &delta);
    return journal_commit(&node->live->journal, &delta, error);
}
