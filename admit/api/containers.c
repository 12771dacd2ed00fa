/* AddContainer and RemoveContainer. */
#include <berth/berth.h>

#include "admit/live/entry.h"

static berth_status add_container(berth_node *node, const char *pod_uid, const char *container,
                                  const char *container_id, const berth_runtime **runtime, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(runtime_freep) struct runtime *described = NULL;
    CLEANUP(container_map_entry_free) struct container_map_entry mapping = {0};
    struct runtime_sources sources = {0};
    LOCK_NODE(node);
    if (node->live)
        await_admission(node, pod_uid);
    TRY(container_map_find(node, pod_uid, container, container_id, &mapping, error));
    if (node->live)
        TRY(call_before_start(node, &mapping, &arena, &sources, error));
    /* The lock is not dropped from here on. */
    if (runtime)
        TRY(runtime_describe(node, &mapping.admitted->decision, mapping.container, &sources, &described,
                             error));
    TRY(container_map_make_room(node, &mapping, container_id, error));
    if (node->live)
        TRY(save_container_added(node, &mapping, error));
    container_map_add(node, &mapping);
    node_container_added(node, mapping.admitted, mapping.container);
    if (node->live)
        shared_pool_note(node);
    if (runtime)
        *runtime = runtime_finish(STEAL(described), node);
    return BERTH_OK;
}

berth_status berth_add_container(berth_node *node, const char *pod_uid, const char *container,
                                 const char *container_id, const berth_runtime **runtime, berth_error *error)
{
    TRY(add_container(node, pod_uid, container, container_id, runtime, error));
    if (node->live)
        shared_pool_announce(node);
    return BERTH_OK;
}

berth_status berth_remove_container(berth_node *node, const char *container_id, berth_error *error)
{
    struct container_map_entry mapping;
    LOCK_NODE(node);
    if (!container_map_by_id(node, container_id, &mapping))
        return BERTH_OK;
    if (node->live)
        TRY(save_container_removed(node, &mapping, error));
    container_map_remove(node, &mapping);
    return BERTH_OK;
}
