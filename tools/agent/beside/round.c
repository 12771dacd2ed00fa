/* One round: read the node, report it, and replay the admissions that the reading shows. */
#include <malloc.h>
#include <string.h>

#include "tools/agent/beside/beside.h"
#include "tools/common/daemon/log.h"

enum {
    GAP_MS = 25,      /* between rounds: PodResources takes 100 calls a second, from all its clients */
    SETTLE_MS = 2000, /* how long a new unknown must last to be reported */
    RETRY_MS = 250,
};

struct round {
    berth_error problem; /* why the node cannot be read */
    moment read_at;
    bool caught_up; /* with the API server, at that moment */
    berth_node *node;
    const berth_view *view;
    int64_t next; /* when the next round is due, if nothing changes */
};

static void round_free(struct round *round)
{
    berth->view_free(round->view);
    berth->node_close(round->node);
}

static void read_host(struct beside *beside, struct round *round)
{
    char version[sizeof beside->news.kubelet_version];
    {
        LOCK(&beside->news.lock);
        round->read_at = beside->news.pods.now;
        round->caught_up = beside->news.pods.caught_up && beside->news.node_caught_up;
        memcpy(version, beside->news.kubelet_version, sizeof version);
    }
    const struct kubelet *kubelet = &beside->reading.kubelet;
    bool followed = file_watch_renew(&beside->files, kubelet);
    bool read = reading_renew(&beside->reading, version, &round->problem) == BERTH_OK;
    beside->troubled_rounds =
        followed && read && beside->reading.state.answered ? 0 : beside->troubled_rounds + 1;
    round->next = beside->troubled_rounds ? clock_now() + api_backoff(beside->troubled_rounds)
                                          : beside->reading.next_survey;
}

static berth_status open_node(struct beside *beside, struct round *round, berth_error *error)
{
    struct reading *reading = &beside->reading;
    struct text *files = reading->state.files;
    text_free(&files[STATE_NODE]);
    text_puts(&files[STATE_NODE], text_string(&beside->news.node));
    pods_write_list(&beside->news.pods, round->read_at, text_string(&files[STATE_POD_RESOURCES]),
                    &files[STATE_PODS]);
    berth_status status = round->problem.status;
    if (status == BERTH_OK)
        status = files[STATE_PODS].failed || files[STATE_NODE].failed
                     ? FAIL_MEMORY(&round->problem)
                     : reading_open_node(reading, beside->node_name, &round->node, &round->problem);
    text_free(&files[STATE_PODS]);
    if (status != BERTH_OK) {
        round->problem.message[strcspn(round->problem.message, "\n")] = '\0';
        TRY(reading_open_unknown_node(reading, round->problem.message, &round->node, error));
    }
    return berth->node_view(round->node, &round->view, error);
}

static uint64_t hash_unknowns(berth_unknowns unknowns)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < unknowns.count; i++)
        hash += hash_bytes(unknowns.items[i]->message, strlen(unknowns.items[i]->message));
    return hash;
}

/* The kubelet's files and the API server are briefly out of step whenever a pod comes or goes. That shows as
 * an unknown, or a contradiction, which is not worth reporting unless it lasts. */
static bool is_settled(struct beside *beside, struct round *round)
{
    berth_unknowns unknowns = round->view->unknowns;
    uint64_t hash = hash_unknowns(unknowns);
    if (unknowns.count && hash != beside->reported_unknowns) {
        if (!beside->doubtful_since)
            beside->doubtful_since = clock_now();
        if (clock_now() < beside->doubtful_since + SETTLE_MS * MILLISECOND) {
            round->next = MIN(round->next, deadline_in(RETRY_MS));
            return false;
        }
        for (size_t i = 0; i < unknowns.count; i++)
            log_event("warning: %s", unknowns.items[i]->message);
    }
    beside->doubtful_since = 0;
    beside->reported_unknowns = hash;
    return true;
}

/* A report whose Node is deleted would be collected as garbage, and made again, without end. */
static berth_status report(struct beside *beside, struct round *round, berth_error *error)
{
    const struct cluster_news *news = &beside->news;
    CLEANUP(release_text) char *json = NULL;
    CLEANUP(release_node) berth_node *joined = NULL;
    TRY(pinning_join(beside->pinning, round->node, &joined, error));
    if (joined) {
        berth->view_free(STEAL(round->view));
        TRY(berth->node_view(joined, &round->view, error));
    }
    TRY(berth->report_write(joined ? joined : round->node, beside->node_name, joined ? "nri" : NULL, &json,
                            error));
    if (news->node_deleted)
        publisher_withdraw(beside->publisher);
    else
        TRY(publisher_offer(beside->publisher, json, *news->node_uid ? news->node_uid : NULL, error));
    LOCK(&beside->view_lock);
    berth->view_free(beside->view);
    beside->view = STEAL(round->view);
    return BERTH_OK;
}

static berth_status run_round(struct beside *beside, struct round *round, berth_error *error)
{
    read_host(beside, round);
    pinning_follow_kubelet(beside->pinning, &beside->reading);
    int64_t again = start_warning_update(&beside->start_warning, &beside->reading, beside->events);
    round->next = MIN(round->next, again);
    LOCK(&beside->news.lock);
    if (!round->caught_up || round->read_at < beside->news.pods.listed_at || wakeup_wait(&beside->stop, 0))
        return BERTH_OK;
    TRY(open_node(beside, round, error));
    if (!is_settled(beside, round))
        return BERTH_OK;
    TRY(report(beside, round, error));
    TRY(replays_run(&beside->replays, round->node, &beside->news.pods, round->read_at, &again, error));
    round->next = MIN(round->next, again);
    return BERTH_OK;
}

/* Returns when the next is due. */
static int64_t try_round(struct beside *beside)
{
    CLEANUP(round_free) struct round round = {BERTH_ERROR_INIT};
    berth_error error = BERTH_ERROR_INIT;
    if (run_round(beside, &round, &error) == BERTH_OK)
        return round.next;
    log_event("error: cannot report the node: %s", error.message);
    return deadline_in(SETTLE_MS);
}

void *beside_run_rounds(void *context)
{
    struct beside *beside = context;
    while (!wakeup_wait(&beside->stop, 0)) {
        wakeup_lower(&beside->changed);
        int64_t next = try_round(beside);
        malloc_trim(0);
        if (!wakeup_wait(&beside->stop, deadline_in(GAP_MS)))
            file_watch_wait(&beside->files, &beside->changed, next);
    }
    return NULL;
}
