#include "tools/berth/picture/timeline.h"

#include <inttypes.h>

enum {
    PAGE_FRAMES = 300,
    PAGE_WEIGHT = 400000,
};

struct timeline timeline_for(enum format format)
{
    return (struct timeline){.wanted_step = -1, .frame_limit = format == FORMAT_HTML ? PAGE_FRAMES : 0};
}

bool frame_is_rejection(const struct frame *frame)
{
    return frame->verdict.decision && !frame->verdict.decision->admitted;
}

static void frame_free(struct frame *frame)
{
    verdict_free(&frame->verdict);
    free(frame->removed);
    totals_free(&frame->totals);
    berth_view_free(frame->view);
    *frame = (struct frame){0};
}

static berth_status keep_latest(struct timeline *timeline, berth_node *node, berth_error *error)
{
    struct frame *frame = ARENA_PUSH(&timeline->arena, timeline->frames, timeline->frame_count);
    if (!frame)
        return FAIL_MEMORY(error);
    *frame = timeline->latest;
    timeline->latest = (struct frame){0};
    TRY(berth_node_view(node, &frame->view, error));
    timeline->weight += frame->view->machine->cpu_count + frame->view->device_count + frame->view->pod_count;
    return totals_of(frame->view, &frame->totals, error);
}

static berth_status add_frame(struct timeline *timeline, berth_node *node, struct frame frame,
                              berth_error *error)
{
    frame_free(&timeline->latest);
    timeline->latest = frame;
    /* In a long run, the last third of the room is saved for rejections. */
    size_t thirds = frame_is_rejection(&frame) ? 3 : 2;
    bool has_room = timeline->frame_count < timeline->frame_limit / 3 * thirds &&
                    timeline->weight < PAGE_WEIGHT / 3 * thirds;
    return has_room || (int64_t)frame.step == timeline->wanted_step ? keep_latest(timeline, node, error)
                                                                    : BERTH_OK;
}

static berth_status add_verdict(struct player *player, struct verdict *verdict, berth_error *error)
{
    struct timeline *timeline = player->context;
    if (verdict->is_resize && verdict->decision->resize == BERTH_RESIZE_NONE)
        return BERTH_OK;
    tally_add(&timeline->tally, verdict);
    struct frame frame = {++timeline->step_count, *verdict};
    /* That string is the pod's, which is freed before the frame is drawn. */
    if (verdict->kubelet_reason)
        frame.verdict.kubelet_reason = arena_strdup(&timeline->arena, verdict->kubelet_reason);
    bool lost = verdict->kubelet_reason && !frame.verdict.kubelet_reason;
    *verdict = (struct verdict){0};
    TRY(add_frame(timeline, player->node, frame, error));
    return lost ? FAIL_MEMORY(error) : BERTH_OK;
}

static berth_status add_removal(struct player *player, const berth_step *step, berth_error *error)
{
    struct timeline *timeline = player->context;
    struct frame frame = {++timeline->step_count};
    if (asprintf(&frame.removed, "%s/%s", step->namespace_name, step->name) < 0)
        return FAIL_MEMORY(error);
    return add_frame(timeline, player->node, frame, error);
}

berth_status timeline_follow(struct timeline *timeline, struct player *player, berth_error *error)
{
    player->decided = add_verdict;
    player->removed = add_removal;
    player->context = timeline;
    return add_frame(timeline, player->node, (struct frame){0}, error);
}

berth_status timeline_end(struct timeline *timeline, berth_node *node, berth_error *error)
{
    if (timeline->wanted_step > (int64_t)timeline->step_count)
        return FAIL(error, BERTH_BAD_INPUT, "--step is %" PRId64 ", but the last step is %zu",
                    timeline->wanted_step, timeline->step_count);
    bool has_last =
        timeline->frame_count && timeline->frames[timeline->frame_count - 1].step == timeline->step_count;
    bool has_its_one = !timeline->frame_limit && timeline->frame_count;
    return has_last || has_its_one ? BERTH_OK : keep_latest(timeline, node, error);
}

size_t timeline_opening_frame(const struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->frame_count; i++) {
        const struct frame *frame = &timeline->frames[i];
        if (timeline->wanted_step < 0 ? frame_is_rejection(frame)
                                      : (int64_t)frame->step == timeline->wanted_step)
            return i;
    }
    return timeline->frame_count - 1;
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->frame_count; i++)
        frame_free(&timeline->frames[i]);
    frame_free(&timeline->latest);
    arena_free(&timeline->arena);
}

void say_frame_title(struct output *out, const struct frame *frame)
{
    const berth_decision *decision = frame->verdict.decision;
    size_t pods = frame->view->pod_count;
    if (frame->removed)
        say(out, PLAIN, "%s is removed", frame->removed);
    else if (!decision && pods)
        say(out, PLAIN, "The node, with %zu running pod%s", pods, plural(pods));
    else if (!decision)
        say_text(out, PLAIN, "The empty node");
    else if (frame->verdict.is_resize)
        say(out, PLAIN, "%s/%s: %sits resize is %s", decision->namespace_name, decision->name,
            decision->unknowns.count ? "cannot tell; perhaps " : "", resize_word(decision->resize));
    else if (decision->unknowns.count)
        say(out, PLAIN, "%s/%s: cannot tell; perhaps %s%s", decision->namespace_name, decision->name,
            decision->admitted ? "admitted" : "rejected: ", decision->admitted ? "" : decision->reason);
    else if (decision->admitted)
        say(out, PLAIN, "%s/%s is admitted", decision->namespace_name, decision->name);
    else
        say(out, PLAIN, "%s/%s is rejected: %s", decision->namespace_name, decision->name, decision->reason);
}
