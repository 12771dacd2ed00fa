#include "tools/common/play.h"

#include <string.h>

#include "base/os.h"

static berth_status at_pod(const berth_pod *pod, berth_status status, berth_error *error)
{
    const berth_pod_info *info = berth->pod_describe(pod);
    if ((status != BERTH_CONFLICT && status != BERTH_BAD_INPUT) || !info->file)
        return status;
    return info->line ? error_wrap(error, status, "%s:%u", info->file, info->line)
                      : error_wrap(error, status, "%s", info->file);
}

berth_status admit_and_explain(berth_node *node, const berth_pod *pod, unsigned flags,
                               struct verdict *verdict, berth_error *error)
{
    const berth_pod_info *info = berth->pod_describe(pod);
    unsigned admit_flags = flags & ADMIT_NO_START ? 0 : BERTH_ADMIT_START;
    if (flags & ADMIT_DRY_RUN)
        admit_flags = BERTH_ADMIT_DRY_RUN;
    unsigned note_flags = (flags & ADMIT_WARNINGS ? BERTH_NOTES_KUBELET : 0) |
                          (flags & ADMIT_FIXES ? BERTH_NOTES_PLACEMENT : 0);
    if (note_flags)
        TRY(berth->find_notes(node, pod, note_flags, &verdict->notes, error));
    int64_t start = clock_now();
    berth_status status = berth->admit(node, pod, admit_flags, &verdict->decision, error);
    int64_t taken = clock_now() - start;
    TRY(at_pod(pod, status, error));
    verdict->nanoseconds = flags & ADMIT_TIMED ? MAX(taken, 1) : 0;
    verdict->must_be_aligned = flags & ADMIT_MUST_ALIGN;
    verdict->kubelet_reason = info->kubelet_reason;
    if (verdict->decision->admitted || !(flags & ADMIT_NO_CAUSES))
        TRY(berth->explain(node, verdict->decision, &verdict->explanation, error));
    if ((flags & ADMIT_FIXES) && !verdict->decision->admitted)
        TRY(berth->find_fixes(node, pod, &verdict->fixes, error));
    return BERTH_OK;
}

void verdict_free(struct verdict *verdict)
{
    berth->hindsight_free(verdict->hindsight);
    berth->notes_free(verdict->notes);
    berth->fixes_free(verdict->fixes);
    berth->explanation_free(verdict->explanation);
    berth->decision_free(verdict->decision);
}

static berth_status give_verdict(struct player *player, struct verdict *verdict, berth_error *error)
{
    tally_add(&player->tally, verdict);
    if (player->decided)
        TRY(player->decided(player, verdict, error));
    if (player->report)
        report_add(player->report, verdict);
    return BERTH_OK;
}

/* BERTH_NOT_FOUND when the node does not hold the pod. */
static berth_status play_resize(struct player *player, const berth_pod *pod, berth_error *error)
{
    CLEANUP(verdict_free) struct verdict verdict = {.machine = player->machine, .is_resize = true};
    int64_t start = clock_now();
    TRY(at_pod(pod, berth->resize(player->node, pod, &verdict.decision, error), error));
    int64_t taken = clock_now() - start;
    if (verdict.decision->resize == BERTH_RESIZE_NONE && !(player->flags & ADMIT_EVERY_UPDATE))
        return BERTH_OK;
    verdict.nanoseconds = player->flags & ADMIT_TIMED ? MAX(taken, 1) : 0;
    TRY(berth->explain(player->node, verdict.decision, &verdict.explanation, error));
    return give_verdict(player, &verdict, error);
}

static berth_status play_admission(struct player *player, const berth_pod *pod, berth_error *error)
{
    CLEANUP(verdict_free) struct verdict verdict = {.machine = player->machine, .alike = player->alike};
    TRY(admit_and_explain(player->node, pod, player->flags, &verdict, error));
    if (player->snapshot && verdict.kubelet_reason && verdict.decision->admitted)
        TRY(berth->snapshot_look_back(player->snapshot, player->node, pod, &verdict.hindsight, error));
    return give_verdict(player, &verdict, error);
}

/* Whether the node has given the step's name, or its UID, to another pod than the step means. */
static bool means_another_pod(const berth_view *view, const berth_step *step)
{
    bool name_is_held = false;
    for (size_t i = 0; i < view->pod_count; i++) {
        const berth_decision *pod = view->pods[i]->decision;
        bool same_name =
            strcmp(pod->name, step->name) == 0 && strcmp(pod->namespace_name, step->namespace_name) == 0;
        if (strcmp(pod->uid, step->uid) == 0)
            return !same_name;
        name_is_held |= same_name;
    }
    return name_is_held;
}

static berth_status play_removal(struct player *player, const berth_step *step, berth_error *error)
{
    if (step->uid) {
        CLEANUP(release_view) const berth_view *view = NULL;
        TRY(berth->node_view(player->node, &view, error));
        if (means_another_pod(view, step))
            return BERTH_OK;
        TRY(berth->remove_pod(player->node, step->uid, error));
    } else {
        TRY(berth->remove_pod_named(player->node, step->namespace_name, step->name, error));
    }
    if (player->removed)
        TRY(player->removed(player, step, error));
    if (player->report)
        report_removal(player->report, step->namespace_name, step->name);
    return BERTH_OK;
}

static berth_status dispatch(struct player *player, const berth_step *step, berth_error *error)
{
    if (step->kind == BERTH_STEP_RESIZE || (step->modified && !(player->flags & ADMIT_DRY_RUN))) {
        berth_status status = play_resize(player, step->pod, error);
        if (status != BERTH_NOT_FOUND)
            return status;
    }
    switch (step->kind) {
    case BERTH_STEP_ADMIT:
        return play_admission(player, step->pod, error);
    case BERTH_STEP_REMOVE:
        return play_removal(player, step, error);
    case BERTH_STEP_APPLY:
        return berth->node_apply(player->node, step->object, error);
    case BERTH_STEP_RETRACT:
        return berth->node_retract(player->node, step->object, error);
    case BERTH_STEP_RESIZE: /* of a pod that was rejected */
        return BERTH_OK;
    }
    return FAIL(error, BERTH_BAD_INPUT,
                "the library gave a step that this program does not know; upgrade it");
}

/* Reports the resizes that waited before a step about another pod, and no longer do. */
static berth_status report_late_resizes(struct player *player, const berth_step *step,
                                        const berth_view *before, berth_error *error)
{
    CLEANUP(release_view) const berth_view *after = NULL;
    TRY(berth->node_view(player->node, &after, error));
    for (size_t i = 0; i < before->pod_count; i++) {
        const berth_decision *waited = before->pods[i]->decision;
        if (waited->resize != BERTH_RESIZE_DEFERRED ||
            (strcmp(waited->name, step->name) == 0 &&
             strcmp(waited->namespace_name, step->namespace_name) == 0))
            continue;
        for (size_t at = 0; at < after->pod_count; at++) {
            const berth_decision *now = after->pods[at]->decision;
            if (now->resize != BERTH_RESIZE_DEFERRED && strcmp(now->uid, waited->uid) == 0)
                report_late_resize(player->report, now);
        }
    }
    return BERTH_OK;
}

berth_status play_step(struct player *player, const berth_step *step, berth_error *error)
{
    CLEANUP(release_view) const berth_view *before = NULL;
    bool makes_a_pass = step->kind == BERTH_STEP_REMOVE || step->kind == BERTH_STEP_RESIZE;
    if (makes_a_pass && player->tally.resizes && player->report && player->report->format == FORMAT_TEXT)
        TRY(berth->node_view(player->node, &before, error));
    TRY(dispatch(player, step, error));
    return before ? report_late_resizes(player, step, before, error) : BERTH_OK;
}
