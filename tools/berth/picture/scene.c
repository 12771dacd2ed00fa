#include "tools/berth/picture/scene.h"

#include <inttypes.h>

#include "tools/berth/admit_and_explain.h"

enum {
    PAGE_FRAMES = 300,
    PAGE_WEIGHT = 400000,
};

struct scene scene_for(enum format format)
{
    return (struct scene){.wanted_step = -1, .frame_limit = format == FORMAT_HTML ? PAGE_FRAMES : 0};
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

/* In a long run, the last third of the room is saved for rejections. */
static bool is_worth_keeping(const struct scene *scene, const struct frame *frame)
{
    size_t thirds = frame_is_rejection(frame) ? 3 : 2;
    return (int64_t)frame->step == scene->wanted_step ||
           (scene->frame_count < scene->frame_limit / 3 * thirds && scene->weight < PAGE_WEIGHT / 3 * thirds);
}

static berth_status keep_latest(struct scene *scene, berth_node *node, berth_error *error)
{
    struct frame *frame = ARENA_PUSH(&scene->arena, scene->frames, scene->frame_count);
    if (!frame)
        return FAIL_MEMORY(error);
    *frame = scene->latest;
    scene->latest = (struct frame){0};
    TRY(berth_node_view(node, &frame->view, error));
    scene->weight += frame->view->machine->cpu_count + frame->view->device_count + frame->view->pod_count;
    return totals_of(frame->view, &frame->totals, error);
}

static berth_status add_frame(struct scene *scene, berth_node *node, struct frame frame, berth_error *error)
{
    frame_free(&scene->latest);
    scene->latest = frame;
    return is_worth_keeping(scene, &frame) ? keep_latest(scene, node, error) : BERTH_OK;
}

berth_status scene_begin(struct scene *scene, berth_node *node, berth_error *error)
{
    return add_frame(scene, node, (struct frame){0}, error);
}

berth_status scene_add_verdict(struct scene *scene, berth_node *node, struct verdict *verdict,
                               berth_error *error)
{
    tally_add(&scene->tally, verdict);
    struct frame frame = {++scene->step_count, *verdict};
    /* The kubelet's reason belongs to the pod, which does not last. */
    if (verdict->kubelet_reason)
        frame.verdict.kubelet_reason = arena_strdup(&scene->arena, verdict->kubelet_reason);
    bool lost = verdict->kubelet_reason && !frame.verdict.kubelet_reason;
    *verdict = (struct verdict){0};
    TRY(add_frame(scene, node, frame, error));
    return lost ? FAIL_MEMORY(error) : BERTH_OK;
}

berth_status scene_add_removal(struct scene *scene, berth_node *node, const berth_step *step,
                               berth_error *error)
{
    struct frame frame = {++scene->step_count};
    if (asprintf(&frame.removed, "%s/%s", step->namespace_name, step->name) < 0)
        return FAIL_MEMORY(error);
    return add_frame(scene, node, frame, error);
}

berth_status scene_end(struct scene *scene, berth_node *node, berth_error *error)
{
    if (scene->wanted_step > (int64_t)scene->step_count)
        return FAIL(error, BERTH_BAD_INPUT, "--step is %" PRId64 ", but the last step is %zu",
                    scene->wanted_step, scene->step_count);
    bool has_last = scene->frame_count && scene->frames[scene->frame_count - 1].step == scene->step_count;
    bool has_its_one = !scene->frame_limit && scene->frame_count;
    return has_last || has_its_one ? BERTH_OK : keep_latest(scene, node, error);
}

size_t scene_opening_frame(const struct scene *scene)
{
    for (size_t i = 0; i < scene->frame_count; i++) {
        const struct frame *frame = &scene->frames[i];
        if (scene->wanted_step < 0 ? frame_is_rejection(frame) : (int64_t)frame->step == scene->wanted_step)
            return i;
    }
    return scene->frame_count - 1;
}

void scene_free(struct scene *scene)
{
    for (size_t i = 0; i < scene->frame_count; i++)
        frame_free(&scene->frames[i]);
    frame_free(&scene->latest);
    arena_free(&scene->arena);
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
    else if (decision->admitted)
        say(out, PLAIN, "%s/%s is admitted", decision->namespace_name, decision->name);
    else
        say(out, PLAIN, "%s/%s is rejected: %s", decision->namespace_name, decision->name, decision->reason);
}
