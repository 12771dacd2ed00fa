/* Removing pods. */
#include <berth/berth.h>

#include "admit/live/entry.h"

static berth_status release_pods(berth_node *node, struct pod_selector *selector, berth_error *error)
{
    LOCK_NODE(node);
    selector->confirmations = node->confirmations;
    if (node->live) {
        await_pod_calls(node, selector);
        TRY(save_removal(node, selector, error));
    }
    size_t before = node->by_uid.count;
    for (struct admitted_pod *admitted = node_next_selected(node, selector, NULL), *next; admitted;
         admitted = next) {
        next = node_next_selected(node, selector, admitted);
        if (node->live) {
            claims_remove_user(node, admitted, false, selector);
            volumes_remove_user(node, admitted, selector);
        }
        node_release(node, admitted, false);
    }
    if (node->by_uid.count < before)
        retry_resizes(node);
    return BERTH_OK;
}

/* Removes all the selected pods, or none. */
static berth_status remove_pods(berth_node *node, struct pod_selector *selector, berth_error *error)
{
    TRY(release_pods(node, selector, error));
    if (node->live)
        live_after_removal(node, selector);
    return BERTH_OK;
}

berth_status berth_remove_pod(berth_node *node, const char *uid, berth_error *error)
{
    return remove_pods(node, &(struct pod_selector){.uid = uid}, error);
}

berth_status berth_remove_pod_named(berth_node *node, const char *namespace_name, const char *name,
                                    berth_error *error)
{
    struct pod_selector selector = {.namespace_name = namespace_name ? namespace_name : "default",
                                    .name = name};
    return remove_pods(node, &selector, error);
}

berth_status berth_keep_pods(berth_node *node, const char *const *uids, size_t uid_count, berth_error *error)
{
    CLEANUP(table_free) struct table kept = {0};
    for (size_t i = 0; i < uid_count; i++)
        if (!table_put(&kept, uids[i], node))
            return FAIL_MEMORY(error);
    return remove_pods(node, &(struct pod_selector){.kept = &kept}, error);
}
