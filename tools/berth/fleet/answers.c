/* One workload on one node: whether it is admitted, why not, and how many copies fit. */
#include "base/unknowns.h"
#include "tools/berth/fleet/survey.h"
#include "tools/common/play.h"
#include "tools/common/unknowns.h"

enum {
    MOST_COPIES = 10000,
};

static berth_status count_copies(berth_node *start, const berth_pod *pod, struct node_answer *answer,
                                 struct arena *arena, berth_error *error)
{
    CLEANUP(berth_node_closep) berth_node *node = NULL;
    TRY(berth_node_fork(start, NULL, &node, error));
    for (; answer->copies < MOST_COPIES; answer->copies++) {
        CLEANUP(berth_pod_freep) berth_pod *copy = NULL;
        CLEANUP(berth_decision_freep) const berth_decision *decision = NULL;
        TRY(copy_pod_with_suffix(pod, &copy, error, "-copy%zu", answer->copies + 1));
        TRY(berth_admit(node, copy, BERTH_ADMIT_START, &decision, error));
        if (!answer->unknowns.count && !unknowns_gather(&answer->copy_unknowns, arena, decision->unknowns))
            return FAIL_MEMORY(error);
        if (!decision->admitted)
            break;
    }
    return BERTH_OK;
}

/* A source without UIDs may hold a pod of the workload's name under the UID that is derived from it. */
static berth_status ask_as_new_pod(berth_node *node, const berth_pod *pod, unsigned flags,
                                   struct verdict *verdict, berth_error *error)
{
    CLEANUP(berth_view_freep) const berth_view *view = NULL;
    CLEANUP(berth_pod_freep) berth_pod *renamed = NULL;
    TRY(berth_node_view(node, &view, error));
    for (size_t i = 0; !renamed && i < view->pod_count; i++)
        if (strcmp(view->pods[i]->decision->uid, berth_pod_describe(pod)->uid) == 0)
            TRY(copy_pod_with_suffix(pod, &renamed, error, "-copy"));
    return admit_and_explain(node, renamed ? renamed : pod, flags, verdict, error);
}

static berth_status ask_node(struct survey *survey, berth_node *node, const berth_pod *pod,
                             bool finds_retryable, struct node_answer *answer, berth_error *error)
{
    CLEANUP(verdict_free) struct verdict verdict = {0};
    struct arena *arena = &survey->arena;
    TRY(ask_as_new_pod(node, pod, ADMIT_DRY_RUN | (finds_retryable ? ADMIT_FIXES : 0), &verdict, error));
    answer->admitted = verdict.decision->admitted;
    answer->aligned = answer->admitted && !verdict_is_misaligned(&verdict);
    answer->retryable = verdict.fixes && verdict.fixes->retryable;
    if (!unknowns_add_all(&answer->unknowns, arena, verdict.decision->unknowns))
        return FAIL_MEMORY(error);
    if (answer->admitted)
        return count_copies(node, pod, answer, arena, error);
    const berth_explained_cause *first = verdict.explanation->causes[0];
    answer->reason = arena_strdup(arena, verdict.decision->reason);
    answer->cause = first->kind_name;
    answer->resource = arena_strdup(arena, first->cause->resource ? first->cause->resource : "");
    answer->message = arena_strdup(arena, first->message);
    return answer->reason && answer->resource && answer->message ? BERTH_OK : FAIL_MEMORY(error);
}

berth_status answer_workload(struct survey *survey, struct workload *workload, size_t index, berth_node *node,
                             berth_error *error)
{
    struct node_answer *answer = &workload->answers[index];
    const struct node_summary *summary = &survey->nodes[index];
    TRY(berth_fleet_check_rules(survey->cluster->fleet, summary->name, workload->pod, &answer->rule, error));
    if (answer->rule)
        answer->reason = "Unschedulable";
    else if (node)
        TRY(ask_node(survey, node, workload->pod, survey->finds_retryable && !workload->admitting, answer,
                     error));
    else
        answer->unknowns = summary->unknowns;
    /* One such node is all that is looked for, and looking is slow. */
    survey->finds_retryable &= !answer->retryable;
    workload->admitting += answer->admitted;
    workload->copies += answer->copies;
    workload->guessed += answer->unknowns.count > 0;
    workload->guessed_counts += answer->copy_unknowns.count > 0;
    workload->guessed_copies += answer->unknowns.count ? answer->copies : 0;
    return BERTH_OK;
}
