/* Follows the cluster: feeds the fleet from watches, and works out changed nodes before they are asked about.
 */
#include <string.h>

#include "base/json_writer.h"
#include "tools/common/daemon/log.h"
#include "tools/scheduler/scheduler.h"

enum {
    TURN_MS = 10,
    PAUSE_MS = 3,
};

bool scheduler_is_current(const struct scheduler *scheduler)
{
    for (size_t i = 0; i < WATCHED_COUNT; i++)
        if (!scheduler->watched[i].is_current)
            return false;
    return true;
}

static void put_identity(struct text *json, const struct api_object *object)
{
    text_puts(json, "{\"metadata\":{");
    json_put_string(json, "namespace", object->namespace_name);
    json_put_string(json, "name", object->name);
    json_put_string(json, "uid", object->uid);
    text_puts(json, "}}");
}

static berth_status change_fleet(const struct watched *watched, const struct api_object *object,
                                 berth_error *error)
{
    berth_fleet *fleet = watched->scheduler->fleet;
    const char *kind = watched->watcher.kind;
    CLEANUP(text_free) struct text json = {0};
    if (object->deleted) {
        put_identity(&json, object);
        return json.failed ? FAIL_MEMORY(error)
                           : berth_fleet_delete(fleet, kind, object->name, json.data, json.length, error);
    }
    /* A report keeps its managedFields, which tell its age. */
    if (watched != &watched->scheduler->watched[WATCHED_PODS])
        return berth_fleet_put(fleet, kind, object->name, object->json, object->length, error);
    put_without_managed_fields(&json, (struct json_span){object->json, object->json + object->length});
    return json.failed ? FAIL_MEMORY(error)
                       : berth_fleet_put(fleet, kind, object->name, json.data, json.length, error);
}

/* The scheduler writes its reasons into the pod's conditions. So a pod that berth refused before a restart is
 * not left waiting. */
static berth_status note_if_refused(struct scheduler *scheduler, const char *uid, struct json_span status,
                                    berth_error *error)
{
    if (scheduler->has_caught_up || table_get(&scheduler->refused_pods, uid) || !status.start ||
        !memmem(status.start, (size_t)(status.end - status.start), MESSAGE_PREFIX, strlen(MESSAGE_PREFIX)))
        return BERTH_OK;
    CLEANUP(berth_pod_freep) berth_pod *spec = NULL;
    TRY(berth_fleet_copy_pod(scheduler->fleet, uid, &spec, error));
    return retry_note(scheduler, uid, spec, NULL, error);
}

static berth_status note_if_waiting(struct scheduler *scheduler, const struct api_object *object,
                                    berth_error *error)
{
    const berth_fleet_pod *pod = berth_fleet_find_pod(scheduler->fleet, object->uid);
    if (!pod || pod->state != BERTH_POD_WAITING || object->deleted) {
        retry_forget(scheduler, object->uid);
        return nominees_change(scheduler, object->uid, (struct json_span){0}, error);
    }
    struct json_span status =
        span_member((struct json_span){object->json, object->json + object->length}, "status");
    TRY(nominees_change(scheduler, object->uid, status, error));
    return note_if_refused(scheduler, object->uid, status, error);
}

static berth_status apply(const struct watched *watched, const struct api_object *object, berth_error *error)
{
    struct scheduler *scheduler = watched->scheduler;
    if (watched == &scheduler->watched[WATCHED_BUDGETS])
        return budgets_change(scheduler, object, error);
    berth_status status = change_fleet(watched, object, error);
    if (watched == &scheduler->watched[WATCHED_PODS])
        return status == BERTH_OK ? note_if_waiting(scheduler, object, error) : status;
    /* A report that cannot be parsed must not leave the one before it in force. */
    if (status == BERTH_BAD_INPUT)
        TRY(change_fleet(watched, &(struct api_object){"", object->name, object->uid, .deleted = true},
                         NULL));
    return status;
}

static berth_status object_changed(void *context, const struct api_object *object, berth_error *error)
{
    const struct watched *watched = context;
    LOCK(&watched->scheduler->lock);
    berth_status status = apply(watched, object, error);
    pthread_cond_broadcast(&watched->scheduler->changed);
    if (status != BERTH_OK && status != BERTH_NO_MEMORY)
        log_printf(&daemon_log, BERTH_LOG_WARNING, "left out a %s: %s", watched->watcher.kind,
                   error->message);
    return status == BERTH_NO_MEMORY ? status : BERTH_OK;
}

static void caught_up(void *context, bool is_current)
{
    struct watched *watched = context;
    struct scheduler *scheduler = watched->scheduler;
    LOCK(&scheduler->lock);
    /* A watch tells of every deletion itself. This only tells the fleet that it has all pods. */
    if (is_current && watched == &scheduler->watched[WATCHED_PODS])
        berth_fleet_relist_end(scheduler->fleet, "Pod");
    watched->is_current = is_current;
    pthread_cond_broadcast(&scheduler->changed);
}

static bool work_out_a_changed_node(struct scheduler *scheduler)
{
    const berth_fleet_node *node;
    const char *name = berth_fleet_next_changed(scheduler->fleet);
    if (name && berth_fleet_find_node(scheduler->fleet, name, &node, NULL) == BERTH_OK) {
        bind_node_changed(scheduler, name);
        retry_node_changed(scheduler, name);
    }
    return name;
}

/* Returns when there will be more to do, unless something changes before. */
static int64_t work_one_turn(struct scheduler *scheduler)
{
    bool has_more = true;
    for (int64_t end = deadline_in(TURN_MS); has_more && clock_now() < end;)
        has_more = work_out_a_changed_node(scheduler);
    if (!scheduler->has_caught_up && has_more)
        return 0;
    if (!scheduler->has_caught_up)
        log_event("caught up with the API server");
    scheduler->has_caught_up = true;
    int64_t next = retry_next(scheduler);
    int64_t expiry = scheduler_is_current(scheduler) ? bind_expire(scheduler) : DEADLINE_NEVER;
    return has_more ? 0 : MIN(next, expiry);
}

static void *work(void *context)
{
    struct scheduler *scheduler = context;
    LOCK(&scheduler->lock);
    while (!scheduler->is_stopping) {
        int64_t next = scheduler_is_current(scheduler) ? work_one_turn(scheduler) : DEADLINE_NEVER;
        if (next > clock_now() && !scheduler->is_stopping)
            condition_wait(&scheduler->changed, &scheduler->lock, next);
        /* The scheduler's calls get the lock meanwhile, and a node's changes are worked out together. */
        pthread_mutex_unlock(&scheduler->lock);
        wakeup_wait(NULL, deadline_in(PAUSE_MS));
        pthread_mutex_lock(&scheduler->lock);
    }
    return NULL;
}

berth_status scheduler_open(struct scheduler *scheduler, berth_error *error)
{
    /* Nodes are not followed: the scheduler checks their totals itself, and a node without a report passes.
     */
    static const struct api_watcher watchers[WATCHED_COUNT] = {
        [WATCHED_PODS] = {"v1", "Pod", "pods"},
        [WATCHED_REPORTS] = {"berth.internal/v1", "BerthNode", "berthnodes", .optional = true},
        [WATCHED_BUDGETS] = {"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"},
    };
    pthread_mutex_init(&scheduler->lock, NULL);
    pthread_cond_init(&scheduler->changed, NULL);
    for (size_t i = 0; i < WATCHED_COUNT; i++) {
        struct watched *watched = &scheduler->watched[i];
        *watched = (struct watched){scheduler, watchers[i]};
        watched->watcher.changed = object_changed;
        watched->watcher.caught_up = caught_up;
        watched->watcher.context = watched;
    }
    TRY(berth_fleet_new(&daemon_log, &scheduler->fleet, error));
    berth_fleet_relist_begin(scheduler->fleet, "Pod");
    TRY(thread_start(&scheduler->worker, "berth-worker", work, scheduler, error));
    scheduler->has_worker = true;
    return BERTH_OK;
}

berth_status scheduler_follow(struct scheduler *scheduler, berth_error *error)
{
    for (size_t i = 0; i < WATCHED_COUNT; i++)
        TRY(api_watch_open(scheduler->client, &scheduler->watched[i].watcher, &scheduler->watched[i].watch,
                           error));
    return BERTH_OK;
}

void scheduler_stop(struct scheduler *scheduler)
{
    api_client_interrupt(scheduler->client);
    LOCK(&scheduler->lock);
    scheduler->is_stopping = true;
    pthread_cond_broadcast(&scheduler->changed);
}

void scheduler_close(struct scheduler *scheduler)
{
    scheduler_stop(scheduler);
    for (size_t i = 0; i < WATCHED_COUNT; i++)
        api_watch_close(scheduler->watched[i].watch);
    if (scheduler->has_worker)
        pthread_join(scheduler->worker, NULL);
    while (scheduler->refused_pods.count)
        retry_forget(scheduler, scheduler->refused_pods.entries[0].key);
    table_free(&scheduler->refused_pods);
    table_free_values(&scheduler->nominees);
    table_free_values(&scheduler->awaited_reports);
    table_free_values(&scheduler->sent_bindings);
    budgets_free(scheduler);
    timings_free(&scheduler->timings);
    berth_fleet_free(scheduler->fleet);
    api_client_close(scheduler->client);
}
