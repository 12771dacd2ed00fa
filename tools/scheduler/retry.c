/* The scheduler tries a refused pod again only after an event that it watches, and a new report is none. So
 * when a node that berth refused would admit the pod, an annotation of the pod is changed. Nodes that the
 * scheduler did not offer are its own concern. */
#include <string.h>
#include <time.h>

#include "base/bits.h"
#include "base/json_writer.h"
#include "tools/common/daemon/log.h"
#include "tools/scheduler/scheduler.h"

enum {
    NODE_BITS = 8192,
    FIRST_PAUSE_MS = 700, /* until a change that brought no filter is made again; it then doubles */
    MOST_TRIES = 4,
    BETWEEN_PODS_MS = 5, /* so that the first can take the room before the others are asked about */
    PATCH_TIMEOUT_MS = 5000,
};

struct refused_pod {
    berth_pod *pod;
    uint64_t nodes[NODE_BITS / 64]; /* that were refused, by the hash of their names */
    int64_t due;                    /* DEADLINE_NEVER while no node is known to admit it */
    unsigned tries;
    char uid[];
};

static size_t bit_of(const char *node)
{
    return hash_bytes(node, strlen(node)) % NODE_BITS;
}

void retry_forget(struct scheduler *scheduler, const char *uid)
{
    struct refused_pod *refused = table_remove(&scheduler->refused_pods, uid);
    if (refused)
        berth_pod_free(refused->pod);
    free(refused);
}

berth_status retry_note(struct scheduler *scheduler, const char *uid, const berth_pod *pod,
                        const struct request *offered, berth_error *error)
{
    CLEANUP(freep) struct refused_pod *refused = calloc(1, sizeof *refused + strlen(uid) + 1);
    if (!refused || !table_reserve(&scheduler->refused_pods, 1))
        return FAIL_MEMORY(error);
    TRY(berth_pod_copy(pod, NULL, &refused->pod, error));
    memcpy(refused->uid, uid, strlen(uid) + 1);
    memset(refused->nodes, offered ? 0 : UINT8_MAX, sizeof refused->nodes);
    for (size_t i = 0; offered && i < offered->node_count; i++)
        bits_set(refused->nodes, bit_of(offered->node_names[i]));
    /* Its first turn also drops a pod that has gone meanwhile. */
    refused->due =
        offered && berth_fleet_find_pod(scheduler->fleet, uid) ? DEADLINE_NEVER : deadline_in(FIRST_PAUSE_MS);
    table_put(&scheduler->refused_pods, refused->uid, refused);
    refused = NULL;
    pthread_cond_broadcast(&scheduler->changed);
    return BERTH_OK;
}

static bool would_pass(struct scheduler *scheduler, const struct refused_pod *refused, const char *node)
{
    const berth_verdict *verdict;
    return bits_has(refused->nodes, bit_of(node)) &&
           berth_fleet_ask(scheduler->fleet, node, refused->pod, 0, &verdict, NULL) == BERTH_OK &&
           passes(scheduler, verdict);
}

void retry_node_changed(struct scheduler *scheduler, const char *name)
{
    FOR_EACH_VALUE (struct refused_pod, refused, &scheduler->refused_pods)
        if (refused->due == DEADLINE_NEVER && would_pass(scheduler, refused, name))
            refused->due = clock_now();
}

static bool has_room(struct scheduler *scheduler, const struct refused_pod *refused)
{
    const char *node;
    for (size_t i = 0; (node = berth_fleet_node_name(scheduler->fleet, i)); i++)
        if (would_pass(scheduler, refused, node))
            return true;
    return false;
}

/* Drops the lock for the request. */
static void annotate(struct scheduler *scheduler, const berth_fleet_pod *pod)
{
    CLEANUP(text_free) struct text path = {0}, body = {0};
    api_put_pod_path(&path, pod->namespace_name, pod->name);
    text_puts(&body, "{\"metadata\":{");
    json_put_string(&body, "uid", pod->uid);
    text_printf(&body, ",\"annotations\":{\"berth/retry\":\"%lld\"}}}", (long long)clock_now());
    if (path.failed || body.failed)
        return;
    scheduler->retries++;
    pthread_mutex_unlock(&scheduler->lock);
    berth_error error = BERTH_ERROR_INIT;
    struct api_request request = {"PATCH", path.data, body.data, API_MERGE_PATCH,
                                  deadline_in(PATCH_TIMEOUT_MS)};
    berth_status status = api_call(scheduler->client, &request, NULL, &error);
    if (status != BERTH_OK && status != BERTH_NOT_FOUND && status != BERTH_CONFLICT)
        log_printf(&daemon_log, BERTH_LOG_WARNING, "cannot have a pod tried again: %s", error.message);
    api_client_sleep(scheduler->client, deadline_in(BETWEEN_PODS_MS));
    pthread_mutex_lock(&scheduler->lock);
}

static int64_t priority_of(const struct scheduler *scheduler, const struct refused_pod *refused)
{
    const berth_fleet_pod *pod = berth_fleet_find_pod(scheduler->fleet, refused->uid);
    return pod ? pod->priority : INT64_MAX;
}

int64_t retry_next(struct scheduler *scheduler)
{
    struct refused_pod *first = NULL;
    int64_t now = clock_now(), next = DEADLINE_NEVER;
    FOR_EACH_VALUE (struct refused_pod, refused, &scheduler->refused_pods) {
        next = MIN(next, refused->due);
        if (refused->due <= now &&
            (!first || priority_of(scheduler, refused) > priority_of(scheduler, first)))
            first = refused;
    }
    if (!first)
        return next;
    const berth_fleet_pod *pod = berth_fleet_find_pod(scheduler->fleet, first->uid);
    /* Where no try has brought a filter, the scheduler's own checks fail, and it will try again by itself. */
    if (!pod || pod->state != BERTH_POD_WAITING || first->tries == MOST_TRIES) {
        retry_forget(scheduler, first->uid);
    } else if (has_room(scheduler, first)) {
        first->due = deadline_in((unsigned)FIRST_PAUSE_MS << first->tries++);
        annotate(scheduler, pod);
    } else {
        first->due = DEADLINE_NEVER;
        first->tries = 0;
    }
    return now;
}
