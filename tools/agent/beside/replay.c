#include "tools/agent/beside/replay.h"

#include <string.h>

#include "base/id_list.h"
#include "tools/common/daemon/log.h"
#include "tools/common/daemon/prometheus.h"

/* For the statuses of the pods that came or went at the same time. */
#define PATIENCE (1500 * MILLISECOND)
/* How long a pod that has left can still have a part in a replay. */
#define MEMORY (30000 * MILLISECOND)

struct replay {
    struct node_pod *record;
    berth_pod *pod;
    const char *reason;             /* the kubelet's; NULL if it admitted the pod */
    const berth_decision *holdings; /* what it gave; NULL if no reading has had that */
    struct possible_states states;
    berth_node *state;              /* one in which berth agrees, or else the likeliest */
    const berth_decision *decision; /* berth's, in that state */
    bool agrees;
};

static void replay_free(struct replay *replay)
{
    berth->decision_free(replay->decision);
    berth->node_close(replay->state);
    possible_states_free(&replay->states);
    berth->pod_free(replay->pod);
}

static bool same_ids(berth_id_list a, berth_id_list b)
{
    return a.count == b.count && (!a.count || memcmp(a.ids, b.ids, a.count * sizeof *a.ids) == 0);
}

/* The first container that the two place differently, or NULL. Devices are not compared, since their plugin
 * chooses among them; nor init containers, whose entries do not last. */
static const berth_placement *first_difference(const berth_decision *ours, const berth_decision *theirs,
                                               size_t *index)
{
    for (*index = 0; *index < MIN(ours->container_count, theirs->container_count); ++*index) {
        const berth_placement *a = ours->containers[*index], *b = theirs->containers[*index];
        if (a->role != BERTH_ROLE_INIT &&
            !(same_ids(a->cpus, b->cpus) && same_ids(a->memory_nodes, b->memory_nodes)))
            return a;
    }
    return NULL;
}

static bool agrees(const struct replay *replay, const berth_decision *decision)
{
    if (replay->reason)
        return !decision->admitted && strcmp(decision->reason, replay->reason) == 0;
    return decision->admitted && replay->holdings &&
           !first_difference(decision, replay->holdings, &(size_t){0});
}

static berth_status try_states(struct replay *replay, berth_error *error)
{
    for (unsigned index = 0; !replay->agrees; index++) {
        CLEANUP(release_node) berth_node *state = NULL;
        CLEANUP(release_decision) const berth_decision *decision = NULL;
        berth_status status = possible_states_get(&replay->states, index, &state, error);
        if (status == BERTH_NOT_FOUND)
            break;
        if (status == BERTH_CONFLICT)
            continue;
        TRY(status);
        TRY(berth->admit(state, replay->pod, BERTH_ADMIT_DRY_RUN, &decision, error));
        replay->agrees = agrees(replay, decision);
        if (replay->agrees || !replay->state) {
            berth->decision_free(replay->decision);
            berth->node_close(replay->state);
            replay->decision = STEAL(decision);
            replay->state = STEAL(state);
        }
    }
    return BERTH_OK;
}

static void put_outcome(struct text *line, const char *reason, const berth_placement *container)
{
    if (!container) {
        text_printf(line, reason ? "rejected it with %s" : "admitted it", reason);
        return;
    }
    text_printf(line, "gave %s cpus=", container->name);
    text_put_ids(line, container->cpus);
    text_puts(line, " memory=");
    text_put_ids(line, container->memory_nodes);
}

static void log_disagreement(const struct replay *replay)
{
    CLEANUP(text_free) struct text line = {0};
    size_t index = 0;
    const berth_placement *ours = !replay->reason && replay->holdings
                                      ? first_difference(replay->decision, replay->holdings, &index)
                                      : NULL;
    put_outcome(&line, replay->reason, ours ? replay->holdings->containers[index] : NULL);
    text_puts(&line, "; berth ");
    put_outcome(&line, replay->decision->reason, ours);
    log_event("warning: berth disagrees with the kubelet on %s/%s uid=%s: the kubelet %s",
              replay->record->namespace_name, replay->record->name, replay->record->uid, text_string(&line));
}

static enum replay_result result_of(const struct replay *replay)
{
    if (replay->agrees)
        return REPLAY_AGREED;
    bool is_sure = replay->states.complete && !replay->decision->unknowns.count &&
                   (replay->reason ? is_modelled(replay->record, replay->reason) : replay->holdings != NULL);
    return is_sure ? REPLAY_DISAGREED : REPLAY_UNDECIDED;
}

/* A replay that does not match is put off once, since the news that would settle it may be on its way. */
static berth_status replay_pod(struct replays *replays, berth_node *node, const struct node_pods *pods,
                               struct node_pod *record, berth_error *error)
{
    CLEANUP(replay_free)
    struct replay replay = {record, .holdings = past_holdings(&replays->past, record->uid)};
    record->awaits_replay = false;
    if (!record->json)
        return FAIL_MEMORY(error);
    TRY(berth->pod_parse(record->name, record->json, strlen(record->json), NULL, &replay.pod, error));
    replay.reason = berth->pod_describe(replay.pod)->kubelet_reason;
    TRY(possible_states_open(&replay.states, &replays->past, node, pods, record, error));
    TRY(try_states(&replay, error));
    if (!replay.state)
        return FAIL(error, BERTH_CONFLICT, "its node's pods contradict each other");
    if (!replay.agrees && !record->unwitnessed && !record->has_waited &&
        (!replay.reason || is_modelled(record, replay.reason))) {
        record->awaits_replay = record->has_waited = true;
        return BERTH_OK;
    }
    enum replay_result result = result_of(&replay);
    replays->results[result] += !record->unwitnessed;
    if (result == REPLAY_DISAGREED)
        log_disagreement(&replay);
    return replay.reason ? explain_rejection(replays, record, replay.pod, replay.state, error) : BERTH_OK;
}

berth_status replays_run(struct replays *replays, berth_node *node, struct node_pods *pods, moment read_at,
                         int64_t *again, berth_error *error)
{
    int64_t now = clock_now();
    *again = DEADLINE_NEVER;
    TRY(past_add(&replays->past, node, error));
    FOR_EACH_VALUE (struct node_pod, pod, &pods->by_uid) {
        int64_t due = pod->has_waited ? pod->decided_time + PATIENCE : now;
        if (pod->awaits_replay && pod->decided <= read_at && due <= now &&
            replay_pod(replays, node, pods, pod, error) != BERTH_OK)
            log_event("warning: cannot replay %s/%s: %s", pod->namespace_name, pod->name, error->message);
        if (pod->awaits_replay)
            *again = MIN(*again, pod->decided_time + PATIENCE);
    }
    bool has_views = past_forget(&replays->past, now - MEMORY);
    if (pods_forget(pods, now - MEMORY) || has_views)
        *again = MIN(*again, now + MEMORY);
    return BERTH_OK;
}

void replays_put_metrics(struct replays *replays, struct text *page)
{
    static const char *const names[] = {
        [REPLAY_AGREED] = "agreed", [REPLAY_DISAGREED] = "disagreed", [REPLAY_UNDECIDED] = "undecided"};
    put_family(page, "berth_replays_total", "counter",
               "The kubelet's decisions, by whether berth makes the same.");
    for (enum replay_result result = 0; result < REPLAY_RESULTS; result++)
        text_printf(page, "berth_replays_total{result=\"%s\"} %zu\n", names[result],
                    atomic_load(&replays->results[result]));
    put_single(page, "berth_events_suppressed_total", "counter",
               "Rejections that the rate limit left without an Event.", replays->suppressed);
}

void replays_free(struct replays *replays)
{
    past_free(&replays->past);
    rate_limit_free(&replays->limit);
}
