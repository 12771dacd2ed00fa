/* A node and steps from the command line, and playing them. */
#pragma once

#include "tools/berth/picture/timeline.h"
#include "tools/berth/steps.h"
#include "tools/common/play.h"

/* Opens the node and the steps that the arguments describe. Free all three after a failure too. */
MUST_USE berth_status open_simulation(const struct invocation *call, struct setup *setup, berth_node **node,
                                      struct step_source *steps, berth_error *error);

/* Plays all steps from the first. `timeline`, which may be NULL, gets the node's state after each. */
MUST_USE berth_status play_steps(struct player *player, struct step_source *steps, struct timeline *timeline,
                                 berth_error *error);
