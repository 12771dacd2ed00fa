/* berth-scheduler, an extender for a stock kube-scheduler. All that it knows comes from the API server:
 *   cluster.c     follows pods, reports and disruption budgets
 *   request.c     reads the scheduler's calls
 *   filter.c, prioritize.c, preempt.c, bind.c   the four verbs
 *   retry.c       has the scheduler try a refused pod again
 *   nominees.c    keeps a preemptor's room for it
 *   budgets.c     PodDisruptionBudgets
 *   routes.c      the verbs over HTTP, probes and metrics */
#pragma once

#include <berth/fleet.h>

#include "base/table.h"
#include "tools/common/apiclient/json_span.h"
#include "tools/common/apiclient/watch.h"
#include "tools/common/daemon/http_server.h"
#include "tools/common/daemon/prometheus.h"

/* Starts every message for the scheduler, and so marks the pods that berth has refused. */
#define MESSAGE_PREFIX "berth: "

enum {
    NAME_SIZE = 256, /* of a node, pod or namespace, and of a UID */
    LONGEST_REQUEST = 32 << 20,
    HTTP_BAD_REQUEST = 400,
    HTTP_NOT_READY = 503,
};

enum watched_kind {
    WATCHED_PODS,
    WATCHED_REPORTS,
    WATCHED_BUDGETS,
    WATCHED_COUNT
};

struct watched {
    struct scheduler *scheduler;
    struct api_watcher watcher;
    struct api_watch *watch;
    bool is_current;
};

enum node_verdict {
    VERDICT_ADMITTED,
    VERDICT_REJECTED,
    VERDICT_UNCERTAIN,
    VERDICT_COUNT
};

enum bind_outcome {
    BIND_DONE,
    BIND_WOULD_BE_REJECTED,
    BIND_WAITED_TOO_LONG,
    BIND_FAILED,
    BIND_OUTCOME_COUNT
};

/* A Binding that was sent, while the watch does not yet show its pod as bound. */
struct sent_binding {
    char uid[NAME_SIZE];
    bool is_confirmed; /* the API server said that the pod is bound */
    int64_t until;     /* by when it has happened, or never will */
};

struct scheduler {
    /* These do not change once it is open. */
    struct api_client *client;
    bool refuses_uncertain;
    int64_t bind_wait, report_wait; /* nanoseconds */
    pthread_t worker;
    bool has_worker;
    struct timings timings; /* of the verbs */

    pthread_mutex_t lock;   /* covers all below, and is never held across a request to the API server */
    pthread_cond_t changed; /* the fleet, or `binds` */
    berth_fleet *fleet;
    struct watched watched[WATCHED_COUNT];
    bool has_caught_up; /* at least once */
    bool is_stopping;
    struct table budgets;         /* by UID */
    struct table refused_pods;    /* by UID */
    struct table nominees;        /* by UID */
    struct table awaited_reports; /* by node name */
    struct table sent_bindings;   /* by UID */
    struct bind *binds;           /* under way, the oldest first */
    uint64_t verdicts[VERDICT_COUNT], bind_outcomes[BIND_OUTCOME_COUNT], retries;
};

DEFINE_CLEANUP(berth_pod *, berth_pod_free)

/* An uncertain answer passes, unless an option says otherwise. */
static inline bool passes(const struct scheduler *scheduler, const berth_verdict *verdict)
{
    return verdict->certain ? verdict->admitted : !scheduler->refuses_uncertain;
}

/* Functions from here on take the lock themselves, unless they say "under the lock". */

/* cluster.c */

/* Makes an empty fleet. Close the scheduler after a failure too. */
MUST_USE berth_status scheduler_open(struct scheduler *scheduler, berth_error *error);

/* Starts to follow the API server of `client`. */
MUST_USE berth_status scheduler_follow(struct scheduler *scheduler, berth_error *error);

/* Ends every wait and request. */
void scheduler_stop(struct scheduler *scheduler);
void scheduler_close(struct scheduler *scheduler);

/* Under the lock. Whether it has all that the API server has. */
bool scheduler_is_current(const struct scheduler *scheduler);

/* request.c */

/* What filter, prioritize and preempt are called with. Free it after a failure too. */
struct request {
    struct json_span body;
    berth_pod *pod; /* NULL if berth cannot read it */
    int32_t priority;
    const char **node_names;
    size_t node_count;
    struct json_span whole_nodes;   /* the list, if the scheduler sent Nodes rather than names */
    const berth_verdict **verdicts; /* on each node, from request_ask */
    struct arena arena;
};

MUST_USE berth_status request_read(const struct http_exchange *exchange, struct request *request,
                                   berth_error *error);
void request_free(struct request *request);

/* Under the lock, as long as the verdicts are used. They are uncertain for a pod that could not be read. */
MUST_USE berth_status request_ask(struct scheduler *scheduler, struct request *request, berth_error *error);

/* The verbs. Each appends its answer, and fails with BERTH_BAD_INPUT for a malformed call. */

typedef berth_status verb(struct scheduler *scheduler, struct http_exchange *exchange, berth_error *error);
verb verb_filter, verb_prioritize, verb_preempt, verb_bind;

/* filter.c. Appends why a node does not pass, in words that do not differ from node to node. */
void put_refusal(struct text *text, const berth_verdict *verdict);

/* bind.c. All under the lock. */

/* Whether a bind of the pod is under way, or has succeeded and is not yet in the watch. */
bool is_being_bound(const struct scheduler *scheduler, const char *uid);

/* Drops the sent bindings that the watch has shown, and frees the room of those that never happened. Returns
 * when to call again. */
int64_t bind_expire(struct scheduler *scheduler);

/* Forgets what it awaited of a node if that has come, or the node has gone. */
void bind_node_changed(struct scheduler *scheduler, const char *name);

/* How many nodes' reports are so late that bind no longer waits for them. */
size_t count_quiet_nodes(const struct scheduler *scheduler);

/* retry.c. All under the lock. */

/* Notes a pod that no node passed, with the nodes that were offered: NULL stands for all. */
MUST_USE berth_status retry_note(struct scheduler *scheduler, const char *uid, const berth_pod *pod,
                                 const struct request *offered, berth_error *error);
void retry_forget(struct scheduler *scheduler, const char *uid);
void retry_node_changed(struct scheduler *scheduler, const char *name);

/* Has one pod tried again if one is due, dropping the lock meanwhile. Returns when to call again. */
int64_t retry_next(struct scheduler *scheduler);

/* nominees.c. All under the lock. */

/* `status` is that of a waiting pod, and no value for any other. */
MUST_USE berth_status nominees_change(struct scheduler *scheduler, const char *uid, struct json_span status,
                                      berth_error *error);

/* Makes a refusal of each verdict on a node where the pod would take a nominated pod's room. */
MUST_USE berth_status nominees_keep_room(struct scheduler *scheduler, struct request *request,
                                         berth_error *error);

/* budgets.c. All under the lock. */

MUST_USE berth_status budgets_change(struct scheduler *scheduler, const struct api_object *object,
                                     berth_error *error);
void budgets_free(struct scheduler *scheduler);

/* Sets `count` to how many of the pods, evicted in this order, a budget does not allow. */
MUST_USE berth_status count_violations(const struct scheduler *scheduler, const berth_fleet_pod *const *pods,
                                       size_t pod_count, size_t *count, berth_error *error);

/* routes.c */

/* The verbs and /readyz; and the probes and metrics. The context of both is the scheduler. */
extern const struct http_options verb_routes, probe_routes;
