#include "tools/berth/play.h"

#include "tools/berth/admit_and_explain.h"
#include "tools/berth/progress.h"

berth_status open_simulation(const struct invocation *call, struct setup *setup, berth_node **node,
                             struct step_source *workload, berth_error *error)
{
    TRY(setup_open(setup, call, error));
    if (!setup->policy_path)
        log_printf(&call->log, BERTH_LOG_NOTE,
                   "without --policy the kubelet's defaults apply, which pin and align nothing");
    TRY(setup_node(setup, setup->config, &call->log, node, error));
    return steps_open(workload, call, setup, error);
}

static berth_status play_pod(struct play *play, const struct step_source *workload, const berth_pod *pod,
                             berth_error *error)
{
    /* A snapshot's pods are each tried on the node as it was found. */
    unsigned flags = play->judge_flags | (workload->reader ? 0 : ADMIT_DRY_RUN);
    CLEANUP(verdict_free) struct verdict verdict = {.machine = play->machine, .alike = workload->alike};
    TRY(admit_and_explain(play->node, pod, flags, &verdict, error));
    tally_add(&play->tally, &verdict);
    if (play->report)
        report_add(play->report, &verdict);
    return play->timeline ? timeline_add_verdict(play->timeline, play->node, &verdict, error) : BERTH_OK;
}

static berth_status play_other(struct play *play, const berth_step *step, berth_error *error)
{
    TRY(play_change(play->node, step, error));
    if (step->kind != BERTH_STEP_REMOVE)
        return BERTH_OK;
    if (play->report)
        report_removal(play->report, step->namespace_name, step->name);
    return play->timeline ? timeline_add_removal(play->timeline, play->node, step, error) : BERTH_OK;
}

berth_status play_workload(struct play *play, struct step_source *workload, berth_error *error)
{
    steps_rewind(workload);
    if (play->timeline)
        TRY(timeline_begin(play->timeline, play->node, error));
    for (const berth_step *step;;) {
        TRY(steps_next(workload, &step, error));
        if (!step)
            break;
        if (step->kind == BERTH_STEP_ADMIT)
            TRY(play_pod(play, workload, step->pod, error));
        else
            TRY(play_other(play, step, error));
        progress_show("admitting pods", workload->pods_taken, workload->pod_count);
    }
    return play->timeline ? timeline_end(play->timeline, play->node, error) : BERTH_OK;
}
