/* The states of a node after each step of a workload, kept for a picture. */
#pragma once

#include <berth/reader.h>
#include <berth/view.h>

#include "base/arena.h"
#include "tools/berth/totals.h"
#include "tools/common/play.h"

/* The node after one step. Step 0 is the start, and has neither a verdict nor a removed pod. */
struct frame {
    size_t step;
    struct verdict verdict;
    char *removed; /* "namespace/name" */
    const berth_view *view;
    struct totals totals;
};

struct timeline {
    int64_t wanted_step; /* the one to show first; -1 to let the timeline choose */
    size_t frame_limit;
    struct frame *frames;
    size_t frame_count;
    struct frame latest; /* the newest step if it was skipped; the last step is always kept */
    size_t step_count;
    size_t weight; /* how many things the kept frames draw */
    struct tally tally;
    berth_unknowns unread; /* input that gave no step; borrowed */
    struct arena arena;
};

/* An empty timeline. One for SVG keeps a single frame; one for HTML keeps as many as keep the page small. */
struct timeline timeline_for(enum format format);

/* Adds the start, and from then on a frame for each step of the player, whose verdicts it takes. */
MUST_USE berth_status timeline_follow(struct timeline *timeline, struct player *player, berth_error *error);
MUST_USE berth_status timeline_end(struct timeline *timeline, berth_node *node, berth_error *error);

/* The index of the wanted step's frame, else of the first rejection, else of the last frame. */
size_t timeline_opening_frame(const struct timeline *timeline);
void timeline_free(struct timeline *timeline);

bool frame_is_rejection(const struct frame *frame);

/* "default/train is rejected: OutOfcpu" */
void say_frame_title(struct output *out, const struct frame *frame);
