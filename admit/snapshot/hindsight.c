/* Who was in the way when the kubelet rejected a pod that would fit now. */
#include "admit/explain/words.h"
#include "admit/plan/plan.h"
#include "admit/snapshot/restore.h"

enum {
    MOST_SUSPECTS = 256 /* each is tried beside all others */
};

/* A pod that ran at the rejection, or may have, and has ended since. */
struct suspect {
    const struct listed_pod *listed; /* NULL for one that is deleted */
    const berth_decision *held;      /* by its stale entries; NULL without any */
    bool cleared;
};

struct hindsight {
    berth_hindsight shown;
    struct arena arena;
};

struct inquiry {
    const berth_snapshot *snapshot;
    berth_node *then; /* without the pods that came later */
    const struct listed_pod *rejected;
    struct suspect suspects[MOST_SUSPECTS];
    size_t count;
    struct arena *arena;
    berth_error *error;
};

DEFINE_CLEANUP(const berth_hindsight *, berth_hindsight_free)

/* False when either time is unknown. */
static bool is_before(const char *time, const char *other)
{
    return *time && *other && strcmp(time, other) < 0;
}

static void add_suspect(struct inquiry *inquiry, const struct listed_pod *listed, const berth_decision *held)
{
    const char *time = inquiry->rejected->started;
    if (listed && (is_before(time, listed->started) || is_before(listed->finished, time)))
        return;
    if (inquiry->count < MOST_SUSPECTS)
        inquiry->suspects[inquiry->count++] = (struct suspect){listed, held};
}

/* The kubelet drops stale entries at the next admission. Where it has, only the times tell. */
static void list_suspects(struct inquiry *inquiry)
{
    const berth_snapshot *snapshot = inquiry->snapshot;
    for (EACH_OF(ended, snapshot->ended, snapshot->ended_count))
        add_suspect(inquiry, ended->listed, &ended->decision);
    for (EACH_OF(listed, snapshot->listed, snapshot->listed_count))
        if (!listed->active && !listed->elsewhere && !listed->pod->info.kubelet_reason && *listed->finished &&
            *inquiry->rejected->started && !table_get(&snapshot->checkpointed.by_key, listed->state_uid))
            add_suspect(inquiry, listed, NULL);
}

static void remove_later_pods(const struct inquiry *inquiry)
{
    for (EACH_OF(running, inquiry->snapshot->running, inquiry->snapshot->info.running_count)) {
        struct admitted_pod *admitted = table_get(&inquiry->then->by_uid, running->decision.uid);
        if (admitted && running->listed && is_before(inquiry->rejected->started, running->listed->started))
            node_release(inquiry->then, admitted, false);
    }
}

/* Where its entries say, or else where the kubelet would put it. One that fits nowhere is left out. */
static berth_status bring_back(berth_node *node, const struct suspect *suspect, berth_error *error)
{
    CLEANUP(admitted_pod_releasep) struct admitted_pod *placed = NULL;
    const berth_decision *decision = suspect->held;
    if (!decision) {
        berth_plan plan;
        TRY(plan_pod(&plan, node, suspect->listed->pod, NULL, error));
        TRY(plan_decide(&plan, &placed));
        decision = &placed->decision;
    }
    berth_status status =
        node_restore(node, decision, (struct progress){decision->container_count, true}, SPEC_UNKNOWN, NULL);
    return status == BERTH_NO_MEMORY ? FAIL_MEMORY(error) : BERTH_OK;
}

/* Sets `reason` to that of the pod's rejection beside the suspects that are not cleared, or to NULL. */
static berth_status replay(const struct inquiry *inquiry, const char **reason)
{
    CLEANUP(node_closep) berth_node *node = NULL;
    TRY(node_fork(inquiry->then, NULL, true, &node, inquiry->error));
    for (EACH_OF(suspect, inquiry->suspects, inquiry->count))
        if (!suspect->cleared)
            TRY(bring_back(node, suspect, inquiry->error));
    berth_plan plan;
    TRY(plan_pod(&plan, node, inquiry->rejected->pod, NULL, inquiry->error));
    *reason = plan.refusal.stage == NOT_REFUSED ? NULL : plan.refusal.reason;
    return arena_keep_string(inquiry->arena, reason) ? BERTH_OK : FAIL_MEMORY(inquiry->error);
}

/* Clears each suspect without whom the reason stays. Those with the least evidence come last, and go first.
 */
static berth_status find_culprits(struct inquiry *inquiry, const char **reason)
{
    TRY(replay(inquiry, reason));
    for (size_t i = inquiry->count; i--;) {
        const char *without = NULL;
        inquiry->suspects[i].cleared = true;
        if (!*reason)
            continue;
        TRY(replay(inquiry, &without));
        inquiry->suspects[i].cleared = without && strcmp(without, *reason) == 0;
    }
    return BERTH_OK;
}

/* NULL when out of memory, as for the next. */
static const char *name_suspect(const struct suspect *suspect, struct arena *arena)
{
    return suspect->listed ? arena_strdup(arena, suspect->listed->full_name)
                           : arena_printf(arena, "%s/%s", suspect->held->namespace_name, suspect->held->name);
}

static const char *describe_suspect(const struct suspect *suspect, struct arena *arena)
{
    const struct listed_pod *listed = suspect->listed;
    if (!listed)
        return arena_printf(arena, "a pod that is deleted now (uid %s)", suspect->held->uid);
    return *listed->finished ? arena_printf(arena, "%s (until %s)", listed->full_name, listed->finished)
                             : listed->full_name;
}

static berth_status name_culprits(const struct inquiry *inquiry, const char *reason, berth_hindsight *shown)
{
    const char *descriptions[MOST_SUSPECTS],
        **names = ARENA_NEW(inquiry->arena, const char *, inquiry->count);
    if (!names)
        return FAIL_MEMORY(inquiry->error);
    size_t count = 0;
    bool known = *inquiry->rejected->started;
    for (EACH_OF(suspect, inquiry->suspects, inquiry->count)) {
        if (suspect->cleared)
            continue;
        known &= suspect->listed && *suspect->listed->finished;
        names[count] = name_suspect(suspect, inquiry->arena);
        descriptions[count] = describe_suspect(suspect, inquiry->arena);
        if (!names[count] || !descriptions[count])
            return FAIL_MEMORY(inquiry->error);
        count++;
    }
    if (!count)
        return BERTH_OK;
    CLEANUP(text_free) struct text text = {0};
    if (known)
        text_printf(&text, "at the rejection (%s) the node still held ", inquiry->rejected->started);
    else
        text_puts(&text, "by the checkpoints' stale entries, the node probably still held ");
    put_names(&text, descriptions, count);
    text_printf(&text, "; beside %s, berth rejects the pod with %s", count == 1 ? "it" : "them", reason);
    *shown = (berth_hindsight){sizeof *shown, keep_text(&text, inquiry->arena), names, count, reason};
    return shown->message ? BERTH_OK : FAIL_MEMORY(inquiry->error);
}

berth_status snapshot_look_back(const berth_snapshot *snapshot, berth_node *fork, const berth_pod *pod,
                                const berth_hindsight **found, berth_error *error)
{
    struct inquiry inquiry = {snapshot, fork, .error = error};
    for (EACH_OF(listed, snapshot->listed, snapshot->listed_count))
        if (listed->pod->info.kubelet_reason && strcmp(listed->pod->info.uid, pod->info.uid) == 0)
            inquiry.rejected = listed;
    if (!inquiry.rejected)
        return FAIL(error, BERTH_NOT_FOUND, "%s: the kubelet did not reject %s/%s", snapshot->folder,
                    pod->info.namespace_name, pod->info.name);
    struct hindsight *hindsight = calloc(1, sizeof *hindsight);
    if (!hindsight)
        return FAIL_MEMORY(error);
    CLEANUP(berth_hindsight_freep) const berth_hindsight *shown = &hindsight->shown;
    hindsight->shown.size = sizeof *shown;
    inquiry.arena = &hindsight->arena;
    const char *reason;
    remove_later_pods(&inquiry);
    list_suspects(&inquiry);
    TRY(find_culprits(&inquiry, &reason));
    TRY(name_culprits(&inquiry, reason, &hindsight->shown));
    *found = STEAL(shown);
    return BERTH_OK;
}

void berth_hindsight_free(const berth_hindsight *shown)
{
    struct hindsight *hindsight = (struct hindsight *)shown;
    if (hindsight)
        arena_free(&hindsight->arena);
    free(hindsight);
}
