/* AddContainer and RemoveContainer on a live node. */
#include "admit/live/claims.h"
#include "admit/node/container_map.h"
#include "admit/state/memory.h"

static berth_status saved_answers(const berth_node *node, const char *uid, struct arena *arena,
                                  struct answers *answers, berth_error *error)
{
    const Saved__Pod *pod;
    TRY(journal_get(&node->live->journal, KIND_POD, uid, &saved__pod__descriptor, arena, &pod, error));
    *answers = (struct answers){pod->answers, pod->n_answers};
    return BERTH_OK;
}

static berth_status call_before_start(berth_node *node, const struct container_map_entry *mapping,
                                      struct answers answers, berth_error *error)
{
    struct blame blame = {.error = BERTH_ERROR_INIT};
    CALLING_FOR(node, mapping->admitted);
    berth_status status = claims_prepare(node, mapping->admitted, &blame);
    if (status == BERTH_OK)
        status =
            call_pre_start_container(node, &mapping->admitted->decision, mapping->container, answers, &blame);
    return blame_report(&blame, status, error);
}

static berth_status save_container_id(berth_node *node, const struct container_map_entry *mapping,
                                      berth_error *error)
{
    CLEANUP(delta_free) struct delta delta = {0};
    struct memory_state state;
    save_progress(mapping->admitted, progress_after(mapping->admitted, mapping->container),
                  mapping->container, mapping->id, &delta);
    if (draft_memory(node, NULL, &state, &delta)) {
        node_release_init_memory(node, &state, mapping->admitted, mapping->container);
        memory_save(node, &state, &delta);
    }
    return journal_commit(&node->live->journal, &delta, error);
}

static berth_status add_container(berth_node *node, const char *pod_uid, const char *container,
                                  const char *container_id, const berth_runtime **runtime, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(runtime_freep) struct runtime *described = NULL;
    CLEANUP(container_map_entry_free) struct container_map_entry mapping = {0};
    struct answers answers;
    LOCK_NODE(node);
    settled_pod(node, pod_uid);
    TRY(container_map_find(node, pod_uid, container, container_id, &mapping, error));
    TRY(saved_answers(node, pod_uid, &arena, &answers, error));
    TRY(call_before_start(node, &mapping, answers, error));
    TRY(describe_container(node, mapping.admitted, mapping.container, answers, &described, error));
    TRY(container_map_make_room(node, &mapping, container_id, error));
    TRY(save_container_id(node, &mapping, error));
    container_map_add(node, &mapping);
    node_container_added(node, mapping.admitted, mapping.container);
    pool_note(node);
    if (runtime)
        *runtime = runtime_finish(STEAL(described), node);
    return BERTH_OK;
}

berth_status live_add_container(berth_node *node, const char *pod_uid, const char *container,
                                const char *container_id, const berth_runtime **runtime, berth_error *error)
{
    TRY(add_container(node, pod_uid, container, container_id, runtime, error));
    pool_announce(node);
    return BERTH_OK;
}

berth_status live_remove_container(berth_node *node, const char *container_id, berth_error *error)
{
    CLEANUP(delta_free) struct delta delta = {0};
    struct container_map_entry mapping;
    LOCK_NODE(node);
    if (!container_map_by_id(node, container_id, &mapping))
        return BERTH_OK;
    save_progress(mapping.admitted, mapping.admitted->progress, mapping.container, NULL, &delta);
    TRY(journal_commit(&node->live->journal, &delta, error));
    container_map_remove(node, &mapping);
    return BERTH_OK;
}
