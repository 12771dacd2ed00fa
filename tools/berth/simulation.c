#include "tools/berth/simulation.h"

#include "tools/berth/progress.h"

berth_status open_simulation(const struct invocation *call, struct setup *setup, berth_node **node,
                             struct step_source *steps, berth_error *error)
{
    TRY(setup_open(setup, call, error));
    if (!setup->policy_path && !setup->snapshot && !setup->start)
        log_printf(&call->log, BERTH_LOG_NOTE,
                   "without --policy the kubelet's defaults apply, which pin and align nothing");
    TRY(setup_node(setup, setup->config, &call->log, node, error));
    return steps_open(steps, call, setup, error);
}

berth_status play_steps(struct player *player, struct step_source *steps, struct timeline *timeline,
                        berth_error *error)
{
    steps_rewind(steps);
    /* A snapshot's pods, and those of --each, are each tried on the node as it was found. */
    if (!steps->reader || steps->each)
        player->flags |= ADMIT_DRY_RUN;
    player->snapshot = steps->replayed;
    if (steps->each)
        TRY(steps_apply_objects(steps, player->node, error));
    player->tally.unread = steps_unread(steps).count;
    if (timeline) {
        timeline->unread = steps_unread(steps);
        TRY(timeline_follow(timeline, player, error));
    }
    for (const berth_step *step;;) {
        TRY(steps_next(steps, &step, error));
        if (!step)
            return timeline ? timeline_end(timeline, player->node, error) : BERTH_OK;
        player->alike = steps->alike;
        if (!steps->each || step->kind == BERTH_STEP_ADMIT)
            TRY(play_step(player, step, error));
        progress_show("admitting pods", steps->pods_taken, steps->pod_count);
    }
}
