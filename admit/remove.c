/* Removing pods: by uid, by name, or all but some. */
#include <berth/live.h>

#include <string.h>

#include "admit/live/entry.h"

static bool has_uid(const struct admitted_pod *admitted, const void *uid)
{
    return strcmp(admitted->decision.uid, uid) == 0;
}

berth_status berth_remove_pod(berth_node *node, const char *uid, berth_error *error)
{
    if (node->live)
        return live_remove(node, has_uid, uid, error);
    LOCK_NODE(node);
    struct admitted_pod *admitted = table_get(&node->by_uid, uid);
    if (admitted)
        node_release(node, admitted, false);
    return BERTH_OK;
}

struct pod_name {
    const char *namespace_name, *name;
};

static bool has_name(const struct admitted_pod *admitted, const void *context)
{
    const struct pod_name *wanted = context;
    return strcmp(admitted->decision.name, wanted->name) == 0 &&
           strcmp(admitted->decision.namespace_name, wanted->namespace_name) == 0;
}

berth_status berth_remove_pod_named(berth_node *node, const char *namespace_name, const char *name,
                                    berth_error *error)
{
    const struct pod_name wanted = {namespace_name ? namespace_name : "default", name};
    if (node->live)
        return live_remove(node, has_name, &wanted, error);
    LOCK_NODE(node);
    for (struct admitted_pod *admitted = table_get(&node->by_name, name), *next; admitted; admitted = next) {
        next = admitted->namesake;
        if (has_name(admitted, &wanted))
            node_release(node, admitted, false);
    }
    return BERTH_OK;
}

/* The host's list cannot know of a pod that is still being admitted. */
static bool is_not_kept(const struct admitted_pod *admitted, const void *kept)
{
    return !admitted->reserved && !table_get(kept, admitted->decision.uid);
}

berth_status berth_keep_pods(berth_node *node, const char *const *uids, size_t uid_count, berth_error *error)
{
    CLEANUP(table_free) struct table kept = {0};
    for (size_t i = 0; i < uid_count; i++)
        if (!table_put(&kept, uids[i], node))
            return FAIL_MEMORY(error);
    if (node->live)
        return live_remove(node, is_not_kept, &kept, error);
    LOCK_NODE(node);
    for (struct admitted_pod *admitted = node->first, *next; admitted; admitted = next) {
        next = admitted->next;
        if (is_not_kept(admitted, &kept))
            node_release(node, admitted, false);
    }
    return BERTH_OK;
}
