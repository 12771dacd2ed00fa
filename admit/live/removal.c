/* What a removal or a resize on a live node waits for. */
#include "admit/live/live.h"
#include "admit/resize/resize.h"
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

void await_resizable(berth_node *node, const berth_pod *pod)
{
    for (;;) {
        const struct admitted_pod *named = pod ? resize_find_pod(node, pod) : NULL, *busy = node->first;
        while (busy && !((busy == named || is_queued(busy)) && (busy->reserved || busy->callers)))
            busy = busy->next;
        if (!busy)
            return;
        pthread_cond_wait(&node->live->pod_calls_ended, &node->lock);
    }
}

void retry_resizes(berth_node *node)
{
    if (!node->resizes_wait)
        return;
    berth_error error = BERTH_ERROR_INIT;
    if (node->live)
        await_resizable(node, NULL);
    if (resize_pass(node, &error) != BERTH_OK)
        log_printf(&node->log, BERTH_LOG_WARNING, "the resizes that wait were not tried again: %s",
                   error.message);
}

void live_after_removal(berth_node *node, const struct pod_selector *selector)
{
    shared_pool_announce(node);
    LOCK_NODE(node);
    ledger_await(&node->live->ledger, selector, DEADLINE_NEVER);
}
