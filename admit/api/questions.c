/* Questions that leave a node as it is. */
#include <berth/berth.h>

#include "admit/explain/notes.h"
#include "admit/live/entry.h"
#include "kube/pod_check.h"

berth_status berth_node_view(berth_node *node, const berth_view **view, berth_error *error)
{
    LOCK_NODE(node);
    return node_view(node, view, error);
}

berth_id_list berth_node_shared_cpus(berth_node *node, uint32_t *ids)
{
    LOCK_NODE(node);
    return node_list_shared_cpus(node, ids);
}

berth_status berth_list_prepared(berth_node *node, const char *pod_uid, const berth_prepared **prepared,
                                 berth_error *error)
{
    struct admitted_pod *admitted;
    LOCK_NODE(node);
    TRY(node_find_pod(node, pod_uid, &admitted, error));
    return list_prepared(node, admitted, prepared, error);
}

berth_status berth_explain(berth_node *node, const berth_decision *decision,
                           const berth_explanation **explained, berth_error *error)
{
    LOCK_NODE(node);
    return explain_decision(node, decision, explained, error);
}

berth_status berth_find_notes(berth_node *node, const berth_pod *pod, unsigned flags,
                              const berth_notes **found, berth_error *error)
{
    TRY(pod_check_finished(pod, error));
    LOCK_NODE(node);
    return find_notes(node, pod, flags, found, error);
}

berth_status berth_find_fixes(berth_node *node, const berth_pod *pod, const berth_fixes **found,
                              berth_error *error)
{
    TRY(pod_check_finished(pod, error));
    CLEANUP(node_closep) berth_node *fork = NULL;
    TRY(berth_node_fork(node, NULL, &fork, error));
    return find_fixes(fork, pod, found, error);
}
