/* The states of a node while a workload is played, kept for a picture. */
#pragma once

#include <berth/reader.h>
#include <berth/view.h>

#include "base/arena.h"
#include "tools/berth/totals.h"
#include "tools/common/report.h"

/* The node after one step. Step 0 is the start, and has neither a verdict nor a removed pod. */
struct frame {
    size_t step;
    struct verdict verdict;
    char *removed; /* "namespace/name" */
    const berth_view *view;
    struct totals totals;
};

struct scene {
    int64_t wanted_step; /* the one to show first; -1 to let the scene choose */
    size_t frame_limit;
    struct frame *frames;
    size_t frame_count;
    struct frame latest; /* a step that was not kept; it will be if it is the last */
    size_t step_count;
    size_t weight; /* of the frames kept, in things to draw */
    struct tally tally;
    struct arena arena;
};

/* An empty scene. One for SVG keeps a single frame; one for HTML keeps as many as a page can bear. */
struct scene scene_for(enum format format);

MUST_USE berth_status scene_begin(struct scene *scene, berth_node *node, berth_error *error);

/* Takes the verdict, and leaves it empty. */
MUST_USE berth_status scene_add_verdict(struct scene *scene, berth_node *node, struct verdict *verdict,
                                        berth_error *error);
MUST_USE berth_status scene_add_removal(struct scene *scene, berth_node *node, const berth_step *step,
                                        berth_error *error);
MUST_USE berth_status scene_end(struct scene *scene, berth_node *node, berth_error *error);

/* The index of the wanted step's frame, else of the first rejection, else of the last frame. */
size_t scene_opening_frame(const struct scene *scene);
void scene_free(struct scene *scene);

bool frame_is_rejection(const struct frame *frame);

/* "default/train: rejected with OutOfcpu" */
void say_frame_title(struct output *out, const struct frame *frame);
