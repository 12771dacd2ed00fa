#include "tools/berth/simulation.h"

#include "tools/berth/progress.h"

berth_status open_simulation(const struct invocation *call, struct setup *setup, berth_node **node,
                             struct step_source *steps, berth_error *error)
{
    TRY(setup_open(setup, call, error));
    if (!setup->policy_path)
        log_printf(&call->log, BERTH_LOG_NOTE,
                   "without --policy the kubelet's defaults apply, which pin and align nothing");
    TRY(setup_node(setup, setup->config, &call->log, node, error));
    return steps_open(steps, call, setup, error);
}

static berth_status draw_verdict(struct player *player, struct verdict *verdict, berth_error *error)
{
    return timeline_add_verdict(player->context, player->node, verdict, error);
}

static berth_status draw_removal(struct player *player, const berth_step *step, berth_error *error)
{
    return timeline_add_removal(player->context, player->node, step, error);
}

berth_status play_steps(struct player *player, struct step_source *steps, struct timeline *timeline,
                        berth_error *error)
{
    steps_rewind(steps);
    /* A snapshot's pods are each tried on the node as it was found. */
    if (!steps->reader)
        player->flags |= ADMIT_DRY_RUN;
    if (timeline) {
        player->decided = draw_verdict;
        player->removed = draw_removal;
        player->context = timeline;
        TRY(timeline_begin(timeline, player->node, error));
    }
    for (const berth_step *step;;) {
        TRY(steps_next(steps, &step, error));
        if (!step)
            return timeline ? timeline_end(timeline, player->node, error) : BERTH_OK;
        player->alike = steps->alike;
        TRY(play_step(player, step, error));
        progress_show("admitting pods", steps->pods_taken, steps->pod_count);
    }
}
