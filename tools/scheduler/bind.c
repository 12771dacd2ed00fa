/* Bind: lets a pod through only if its kubelet is sure to admit it. Filter counts pods that are not reported
 * yet by replaying them, which can be wrong, so here each node's pods go one at a time, after the report of
 * the earlier ones; and each terminating pod is tried as gone and as still there. */
#include <string.h>

#include "base/fleet_pod.h"
#include "base/json_writer.h"
#include "tools/common/daemon/log.h"
#include "tools/scheduler/scheduler.h"

enum {
    MOST_TRIED_BOTH_WAYS = 5, /* of more terminating pods, the last ones go or stay together */
    BINDING_TIMEOUT_MS = 15000,
    BINDING_LIFE_MS = 120000, /* twice what an API server gives a request by default */
};

struct bind {
    struct bind *next;
    struct scheduler *scheduler;
    char namespace_name[NAME_SIZE], name[NAME_SIZE], uid[NAME_SIZE], node[NAME_SIZE];
    int64_t deadline; /* of all its waits */
    bool is_sent;
    enum bind_outcome outcome;
};

/* One pod that a node's report lacks, and since when bind has known that. */
struct awaited_report {
    char node[NAME_SIZE], uid[NAME_SIZE];
    int64_t since;
};

static const struct bind *find_bind(const struct scheduler *scheduler, const char *uid)
{
    const struct bind *bind = scheduler->binds;
    while (bind && strcmp(bind->uid, uid) != 0)
        bind = bind->next;
    return bind;
}

bool is_being_bound(const struct scheduler *scheduler, const char *uid)
{
    const struct sent_binding *sent = table_get(&scheduler->sent_bindings, uid);
    return (sent && sent->is_confirmed) || find_bind(scheduler, uid);
}

/* A pod does not always come back to the filter: the scheduler calls none if its own checks leave no node. */
int64_t bind_expire(struct scheduler *scheduler)
{
    int64_t next = DEADLINE_NEVER;
    for (size_t i = scheduler->sent_bindings.count; i--;) {
        const struct sent_binding *sent = scheduler->sent_bindings.entries[i].value;
        const berth_fleet_pod *pod = berth_fleet_find_pod(scheduler->fleet, sent->uid);
        if (find_bind(scheduler, sent->uid))
            continue;
        if (pod && pod->state == BERTH_POD_ASSUMED && clock_now() < sent->until) {
            next = MIN(next, sent->until);
        } else if (berth_fleet_forget(scheduler->fleet, sent->uid, NULL) == BERTH_OK) {
            free(table_remove(&scheduler->sent_bindings, sent->uid));
            next = 0;
        }
    }
    return next;
}

static bool waits_its_turn(const struct scheduler *scheduler, const berth_fleet_pod *pod)
{
    const struct bind *bind = pod->state == BERTH_POD_ASSUMED ? find_bind(scheduler, pod->uid) : NULL;
    return bind && !bind->is_sent;
}

static bool is_awaited(const struct scheduler *scheduler, const berth_fleet_pod *pod)
{
    return pod && pod_is_on_node(pod) && !pod->reported && !pod->terminating &&
           !waits_its_turn(scheduler, pod);
}

void bind_node_changed(struct scheduler *scheduler, const char *name)
{
    const struct awaited_report *awaited = table_get(&scheduler->awaited_reports, name);
    if (awaited && !is_awaited(scheduler, berth_fleet_find_pod(scheduler->fleet, awaited->uid)))
        free(table_remove(&scheduler->awaited_reports, name));
}

size_t count_quiet_nodes(const struct scheduler *scheduler)
{
    size_t count = 0;
    FOR_EACH_VALUE (const struct awaited_report, awaited, &scheduler->awaited_reports)
        count += clock_now() > awaited->since + scheduler->report_wait;
    return count;
}

/* Sets `until` to when the node's next report is no longer waited for; to 0 if none is due. */
static berth_status find_awaited_report(struct scheduler *scheduler, const berth_fleet_node *node,
                                        int64_t *until, berth_error *error)
{
    bind_node_changed(scheduler, node->name);
    struct awaited_report *awaited = table_get(&scheduler->awaited_reports, node->name);
    for (size_t i = 0; !awaited && node->source == BERTH_SOURCE_REPORT && i < node->pod_count; i++) {
        if (!is_awaited(scheduler, node->pods[i]))
            continue;
        if (!table_reserve(&scheduler->awaited_reports, 1) || !(awaited = calloc(1, sizeof *awaited)))
            return FAIL_MEMORY(error);
        strncat(awaited->node, node->name, NAME_SIZE - 1);
        strncat(awaited->uid, node->pods[i]->uid, NAME_SIZE - 1);
        awaited->since = clock_now();
        table_put(&scheduler->awaited_reports, awaited->node, awaited);
    }
    *until = awaited ? awaited->since + scheduler->report_wait : 0;
    return BERTH_OK;
}

/* False once the bind has waited as long as it may. */
static bool wait_for_change(struct bind *bind, int64_t until)
{
    struct scheduler *scheduler = bind->scheduler;
    if (scheduler->is_stopping || clock_now() >= bind->deadline) {
        bind->outcome = BIND_WAITED_TOO_LONG;
        return false;
    }
    condition_wait(&scheduler->changed, &scheduler->lock, MIN(until, bind->deadline));
    return true;
}

/* The scheduler may have heard of the pod first. */
static berth_status wait_for_pod(struct bind *bind, berth_error *error)
{
    while (!scheduler_is_current(bind->scheduler) || !berth_fleet_find_pod(bind->scheduler->fleet, bind->uid))
        if (!wait_for_change(bind, DEADLINE_NEVER))
            return FAIL(error, BERTH_BAD_STATE,
                        "the pod is gone, or berth has not caught up with the API server");
    return BERTH_OK;
}

static bool is_first_for_node(const struct bind *bind)
{
    for (const struct bind *other = bind->scheduler->binds; other != bind; other = other->next)
        if (!other->is_sent && strcmp(other->node, bind->node) == 0)
            return false;
    return true;
}

static berth_status wait_for_earlier_pods(struct bind *bind, berth_error *error)
{
    for (;;) {
        const berth_fleet_node *node;
        int64_t until;
        TRY(berth_fleet_find_node(bind->scheduler->fleet, bind->node, &node, error));
        TRY(find_awaited_report(bind->scheduler, node, &until, error));
        bool awaits_report = until > clock_now();
        if (!awaits_report && is_first_for_node(bind) && scheduler_is_current(bind->scheduler))
            return BERTH_OK;
        if (!wait_for_change(bind, awaits_report ? until : DEADLINE_NEVER))
            return FAIL(error, BERTH_BAD_STATE, "node %s has not yet reported its earlier pods", bind->node);
    }
}

static berth_status check_without(struct bind *bind, const berth_pod *pod, const char *const *uids,
                                  size_t count, berth_error *error)
{
    const berth_verdict *verdict;
    berth_what_if what_if = {sizeof what_if, uids, count};
    TRY(berth_fleet_ask_if(bind->scheduler->fleet, bind->node, pod, &what_if, BERTH_ASK_CAUSE, &verdict,
                           error));
    if (passes(bind->scheduler, verdict))
        return BERTH_OK;
    CLEANUP(text_free) struct text words = {0};
    put_refusal(&words, verdict);
    bind->outcome = BIND_WOULD_BE_REJECTED;
    return FAIL(error, BERTH_CONFLICT, "node %s has changed since the filter: %s", bind->node,
                words.failed ? "" : text_string(&words) + strlen(MESSAGE_PREFIX));
}

/* More room does not always help: an init container may then bind the pod to other NUMA nodes. */
static berth_status check_each_way(struct bind *bind, const berth_pod *pod, berth_error *error)
{
    const berth_fleet_node *node;
    TRY(berth_fleet_find_node(bind->scheduler->fleet, bind->node, &node, error));
    CLEANUP(freep) const char **gone = calloc(node->pod_count + 1, sizeof *gone);
    if (!gone)
        return FAIL_MEMORY(error);
    for (unsigned way = 0; way < 1U << MIN(node->terminating_count, MOST_TRIED_BOTH_WAYS); way++) {
        size_t count = 0, terminating = 0;
        for (size_t i = 0; i < node->pod_count; i++) {
            const berth_fleet_pod *other = node->pods[i];
            bool is_terminating = pod_is_on_node(other) && other->terminating;
            if (waits_its_turn(bind->scheduler, other) ||
                (is_terminating && way >> MIN(terminating, MOST_TRIED_BOTH_WAYS - 1) & 1))
                gone[count++] = other->uid;
            terminating += is_terminating;
        }
        TRY(check_without(bind, pod, gone, count, error));
    }
    return BERTH_OK;
}

/* Whether the node's report has all its pods, and none is about to go. */
static bool is_settled(const struct bind *bind)
{
    const berth_fleet_node *node;
    return berth_fleet_find_node(bind->scheduler->fleet, bind->node, &node, NULL) == BERTH_OK &&
           !node->unreported_count && !node->terminating_count;
}

/* The pod counts on its node from the start, so that the filter sends no other pod to the same room. */
static berth_status check(struct bind *bind, berth_error *error)
{
    berth_fleet *fleet = bind->scheduler->fleet;
    CLEANUP(berth_pod_freep) berth_pod *pod = NULL;
    TRY(wait_for_pod(bind, error));
    berth_status status = berth_fleet_copy_pod(fleet, bind->uid, &pod, error);
    if (status != BERTH_OK)
        return status == BERTH_NOT_FOUND && !bind->scheduler->refuses_uncertain ? BERTH_OK : status;
    const berth_verdict *verdict;
    TRY(berth_fleet_forget(fleet, bind->uid, error));
    TRY(berth_fleet_ask(fleet, bind->node, pod, BERTH_ASK_SCORE, &verdict, error));
    /* What takes nothing from a NUMA node fits whatever the order, and changes no other pod's place. */
    bool depends_on_order = !verdict->admitted || verdict->width;
    bool is_sure = passes(bind->scheduler, verdict) && is_settled(bind);
    TRY(berth_fleet_assume(fleet, pod, bind->node, error));
    if (is_sure)
        return BERTH_OK;
    if (depends_on_order)
        TRY(wait_for_earlier_pods(bind, error));
    return check_each_way(bind, pod, error);
}

static berth_status send_binding(const struct bind *bind, berth_error *error)
{
    CLEANUP(text_free) struct text path = {0}, body = {0};
    api_put_pod_path(&path, bind->namespace_name, bind->name);
    text_puts(&path, "/binding");
    text_puts(&body, "{\"apiVersion\":\"v1\",\"kind\":\"Binding\"");
    json_open(&body, "metadata", '{');
    json_put_string(&body, "name", bind->name);
    json_put_string(&body, "uid", bind->uid);
    json_close(&body, '}');
    json_open(&body, "target", '{');
    json_put_string(&body, "kind", "Node");
    json_put_string(&body, "name", bind->node);
    json_close(&body, '}');
    json_finish(&body);
    if (path.failed || body.failed)
        return FAIL_MEMORY(error);
    struct api_request request = {"POST", path.data, body.data, .deadline = deadline_in(BINDING_TIMEOUT_MS)};
    return api_call(bind->scheduler->client, &request, NULL, error);
}

/* Drops the lock for the request. Sets `may_be_bound` unless the API server has refused it. */
static berth_status send_and_note(struct bind *bind, bool *may_be_bound, berth_error *error)
{
    struct scheduler *scheduler = bind->scheduler;
    struct sent_binding *sent = table_get(&scheduler->sent_bindings, bind->uid);
    if (!sent) {
        if (!table_reserve(&scheduler->sent_bindings, 1) || !(sent = calloc(1, sizeof *sent)))
            return FAIL_MEMORY(error);
        memcpy(sent->uid, bind->uid, NAME_SIZE);
        table_put(&scheduler->sent_bindings, sent->uid, sent);
    }
    bind->is_sent = true;
    pthread_mutex_unlock(&scheduler->lock);
    berth_status status = send_binding(bind, error);
    pthread_mutex_lock(&scheduler->lock);
    /* A conflict means that the pod is bound or being deleted, and the watch will show which. This very call
     * may have bound it, since libcurl repeats a request when a reused connection dies. */
    sent->is_confirmed = status == BERTH_OK || status == BERTH_CONFLICT;
    sent->until = deadline_in(BINDING_LIFE_MS);
    *may_be_bound = sent->is_confirmed || status == BERTH_SYSTEM_ERROR || status == BERTH_NO_MEMORY;
    return status;
}

static berth_status run_bind(struct bind *bind, berth_error *error)
{
    struct scheduler *scheduler = bind->scheduler;
    LOCK(&scheduler->lock);
    if (is_being_bound(scheduler, bind->uid))
        return FAIL(error, BERTH_CONFLICT, "the pod is being bound already");
    struct bind **link = &scheduler->binds;
    while (*link)
        link = &(*link)->next;
    *link = bind;
    berth_status status = check(bind, error);
    bool may_be_bound = false;
    if (status == BERTH_OK)
        status = send_and_note(bind, &may_be_bound, error);
    for (link = &scheduler->binds; *link != bind;)
        link = &(*link)->next;
    *link = bind->next;
    /* A binding that got no answer counts until the pod shows up, bound or in a filter, or it expires. */
    if (!may_be_bound && berth_fleet_forget(scheduler->fleet, bind->uid, NULL) != BERTH_OK)
        status = FAIL_MEMORY(error);
    scheduler->bind_outcomes[status == BERTH_OK ? BIND_DONE : bind->outcome]++;
    pthread_cond_broadcast(&scheduler->changed);
    return status;
}

berth_status verb_bind(struct scheduler *scheduler, struct http_exchange *exchange, berth_error *error)
{
    struct json_span body = {exchange->body, exchange->body + exchange->length};
    struct bind bind = {
        .scheduler = scheduler, .deadline = clock_now() + scheduler->bind_wait, .outcome = BIND_FAILED};
    const struct {
        const char *key;
        char *value;
    } fields[] = {{"PodNamespace", bind.namespace_name},
                  {"PodName", bind.name},
                  {"PodUID", bind.uid},
                  {"Node", bind.node}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!span_copy_string(body, fields[i].key, fields[i].value, NAME_SIZE) || !*fields[i].value)
            return FAIL(error, BERTH_BAD_INPUT, "the call has no valid %s", fields[i].key);
    /* A refusal is an answer, which the scheduler shows in the pod's event. */
    CLEANUP(text_free) struct text message = {0};
    if (run_bind(&bind, error) != BERTH_OK) {
        log_event("did not bind %s/%s: %s", bind.namespace_name, bind.name, error->message);
        text_printf(&message, MESSAGE_PREFIX "%s", error->message);
    }
    json_open(&exchange->answer, NULL, '{');
    json_put_string(&exchange->answer, "Error", text_string(&message));
    json_finish(&exchange->answer);
    return message.failed ? FAIL_MEMORY(error) : BERTH_OK;
}
