/* What a removal on a live node waits for, before and after. */
#include "admit/live/live.h"
#include "base/os.h"

void await_pod_calls(berth_node *node, const struct pod_selector *selector)
{
    for (const struct admitted_pod *admitted = NULL;
         (admitted = node_next_selected(node, selector, admitted));) {
        if (admitted->reserved || admitted->callers) {
            pthread_cond_wait(&node->live->pod_calls_ended, &node->lock);
            admitted = NULL; /* the list may have changed, so start again */
        }
    }
}

void live_after_removal(berth_node *node, const struct pod_selector *selector)
{
    shared_pool_announce(node);
    LOCK_NODE(node);
    ledger_await(&node->live->ledger, selector, DEADLINE_NEVER);
}
