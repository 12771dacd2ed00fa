/* Opening, copying and closing a node. */
#include <berth/berth.h>

#include "admit/live/entry.h"
#include "admit/snapshot/restore.h"
#include "base/sized.h"

DEFINE_CLEANUP(berth_node *, berth_node_close)

berth_status berth_node_open(const berth_node_options *options, berth_node **opened, berth_error *error)
{
    if (!SIZE_IS_SET(berth_node_options, options) || !COPY_IN(berth_node_options, options)->snapshot)
        return node_open(options, opened, error);
    CLEANUP(node_sources_free) struct node_sources sources = {*COPY_IN(berth_node_options, options)};
    CLEANUP(node_closep) berth_node *node = NULL;
    TRY(node_sources_complete(&sources, error));
    TRY(node_open(&sources.options, &node, error));
    TRY(berth_snapshot_restore(sources.options.snapshot, node, error));
    *opened = STEAL(node);
    return BERTH_OK;
}

berth_status berth_node_open_live(const berth_node_options *options, const berth_live_options *live,
                                  berth_node **opened, berth_error *error)
{
    if (!SIZE_IS_SET(berth_live_options, live))
        return FAIL(error, BERTH_BAD_INPUT, "berth_live_options.size is not set");
    live = COPY_IN(berth_live_options, live);
    if (!live->root_dir || !*live->root_dir)
        return FAIL(error, BERTH_BAD_INPUT, "a live node needs a root directory");
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(node_open(options, &node, error));
    if (COPY_IN(berth_node_options, options)->snapshot)
        return FAIL(error, BERTH_BAD_INPUT, "a live node starts from its saved state, not from a snapshot");
    TRY(live_open(node, live, error));
    *opened = STEAL(node);
    return BERTH_OK;
}

berth_status berth_node_fork(berth_node *node, const berth_config *config, berth_node **fork,
                             berth_error *error)
{
    LOCK_NODE(node);
    return node_fork(node, config, true, fork, error);
}

berth_status berth_node_join(berth_node *kubelet, berth_node *pinning, berth_node **joined,
                             berth_error *error)
{
    /* A copy, so that two locks are never held at once. */
    CLEANUP(node_closep) berth_node *copy = NULL;
    TRY(berth_node_fork(pinning, NULL, &copy, error));
    LOCK_NODE(kubelet);
    return node_join(kubelet, copy, joined, error);
}

berth_status berth_node_listen(berth_node *node, berth_error *error)
{
    return node->live ? live_listen(node, error)
                      : FAIL(error, BERTH_BAD_INPUT, "only a node that was opened live can listen");
}

void berth_node_interrupt(berth_node *node)
{
    if (node && node->live)
        live_interrupt(node);
}

void berth_node_close(berth_node *node)
{
    if (node && node->live)
        live_close(node);
    node_close(node);
}
