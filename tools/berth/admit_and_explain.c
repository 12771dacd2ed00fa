#include "tools/berth/admit_and_explain.h"

#include <string.h>

#include "base/os.h"

/* A node answers a UID that it knows with that pod's decision, as for a renamed copy of a snapshot's pod. */
static berth_status check_same_pod(const berth_pod_info *pod, const berth_decision *decision,
                                   berth_error *error)
{
    if (!decision->admitted || (strcmp(pod->name, decision->name) == 0 &&
                                strcmp(pod->namespace_name, decision->namespace_name) == 0))
        return BERTH_OK;
    return FAIL_AT(error, pod->file ? pod->file : pod->name, pod->line,
                   "pod %s/%s has the UID of the running pod %s/%s; remove its metadata.uid",
                   pod->namespace_name, pod->name, decision->namespace_name, decision->name);
}

berth_status admit_and_explain(berth_node *node, const berth_pod *pod, unsigned flags,
                               struct verdict *verdict, berth_error *error)
{
    int64_t start = flags & ADMIT_TIMED ? clock_now() : 0;
    TRY(berth_admit(node, pod, flags & ADMIT_DRY_RUN ? BERTH_ADMIT_DRY_RUN : BERTH_ADMIT_START,
                    &verdict->decision, error));
    if (flags & ADMIT_TIMED) {
        int64_t taken = clock_now() - start;
        verdict->nanoseconds = MAX(taken, 1);
    }
    TRY(check_same_pod(berth_pod_describe(pod), verdict->decision, error));
    verdict->kubelet_reason = berth_pod_describe(pod)->kubelet_reason;
    if (verdict->decision->admitted || !(flags & ADMIT_NO_CAUSES))
        TRY(berth_explain(node, verdict->decision, &verdict->explanation, error));
    if ((flags & ADMIT_FIXES) && !verdict->decision->admitted)
        TRY(berth_find_fixes(node, pod, &verdict->fixes, error));
    return BERTH_OK;
}

void verdict_free(struct verdict *verdict)
{
    berth_fixes_free(verdict->fixes);
    berth_explanation_free(verdict->explanation);
    berth_decision_free(verdict->decision);
}
