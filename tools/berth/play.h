/* Plays a workload's steps in order, for a report or for a picture. */
#pragma once

#include "tools/berth/picture/timeline.h"
#include "tools/berth/steps.h"
#include "tools/common/report.h"

/* Opens the node and the workload that the arguments describe. Free all three after a failure too. */
MUST_USE berth_status open_simulation(const struct invocation *call, struct setup *setup, berth_node **node,
                                      struct step_source *workload, berth_error *error);

struct play {
    berth_node *node;
    const berth_machine_info *machine;
    unsigned judge_flags;
    struct report *report; /* either may be NULL */
    struct timeline *timeline;
    struct tally tally;
};

MUST_USE berth_status play_workload(struct play *play, struct step_source *workload, berth_error *error);
