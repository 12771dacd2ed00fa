/* What berth-scheduler serves over HTTP: the verbs, its probes and its metrics. */
#include <time.h>

#include "base/json_writer.h"
#include "tools/common/daemon/log.h"
#include "tools/scheduler/scheduler.h"

#define JSON "application/json"

/* The scheduler shows an `Error` of filter in the pod's event. Of other answers it shows the status alone. */
static void put_failure(struct http_exchange *exchange, verb *run, const berth_error *error)
{
    CLEANUP(text_free) struct text message = {0};
    text_printf(&message, MESSAGE_PREFIX "%s", error->message);
    text_clear(&exchange->answer);
    json_open(&exchange->answer, NULL, '{');
    json_put_string(&exchange->answer, "Error", message.failed ? MESSAGE_PREFIX : message.data);
    json_finish(&exchange->answer);
    if (error->status == BERTH_BAD_INPUT)
        exchange->code = HTTP_BAD_REQUEST;
    else if (run != verb_filter)
        exchange->code = HTTP_NOT_READY;
}

static void serve(struct scheduler *scheduler, struct http_exchange *exchange, const char *name, verb *run)
{
    berth_error error = BERTH_ERROR_INIT;
    int64_t start = clock_now();
    if (run(scheduler, exchange, &error) != BERTH_OK) {
        log_printf(&daemon_log, BERTH_LOG_WARNING, "%s: %s", name, error.message);
        put_failure(exchange, run, &error);
    }
    CLEANUP(text_free) struct text labels = {0};
    put_label(&labels, "verb", name);
    timings_observe(&scheduler->timings, &labels, clock_now() - start);
}

#define DEFINE_ROUTE(name)                                                                                   \
    static void serve_##name(void *context, struct http_exchange *exchange)                                  \
    {                                                                                                        \
        serve(context, exchange, #name, verb_##name);                                                        \
    }

DEFINE_ROUTE(filter)
DEFINE_ROUTE(prioritize)
DEFINE_ROUTE(preempt)
DEFINE_ROUTE(bind)

static void serve_readiness(void *context, struct http_exchange *exchange)
{
    struct scheduler *scheduler = context;
    LOCK(&scheduler->lock);
    bool is_ready = scheduler->has_caught_up && scheduler_is_current(scheduler);
    if (!is_ready)
        exchange->code = HTTP_NOT_READY;
    text_puts(&exchange->answer, is_ready ? "ok\n" : "not caught up with the API server\n");
}

/* It answers only if the lock can be had. */
static void serve_liveness(void *context, struct http_exchange *exchange)
{
    LOCK(&((struct scheduler *)context)->lock);
    text_puts(&exchange->answer, "ok\n");
}

static void put_series(struct text *page, const char *name, const char *label, const char *const *values,
                       const uint64_t *counts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        text_printf(page, "%s{%s=\"%s\"} %llu\n", name, label, values[i], (unsigned long long)counts[i]);
}

static void put_reports(struct scheduler *scheduler, struct text *page)
{
    uint64_t reports = 0, unreported = 0;
    int64_t now = time(NULL), oldest = now, newest = 0;
    const char *name;
    for (size_t i = 0; scheduler->has_caught_up && (name = berth_fleet_node_name(scheduler->fleet, i)); i++) {
        const berth_fleet_node *node;
        if (berth_fleet_find_node(scheduler->fleet, name, &node, NULL) != BERTH_OK ||
            node->source != BERTH_SOURCE_REPORT)
            continue;
        reports++;
        unreported += node->unreported_count;
        oldest = MIN(oldest, node->report_time);
        newest = MAX(newest, node->report_time);
    }
    put_single(page, "berth_scheduler_reports", "gauge", "Nodes with a report that can be used.", reports);
    put_single(page, "berth_scheduler_oldest_report_age_seconds", "gauge",
               "The age of the oldest report. A node on which nothing changes writes none.",
               (uint64_t)(now - oldest));
    put_single(page, "berth_scheduler_newest_report_age_seconds", "gauge", "The age of the newest report.",
               reports ? (uint64_t)MAX(0, now - newest) : 0);
    put_single(page, "berth_scheduler_unreported_pods", "gauge", "Bound pods that their node's report lacks.",
               unreported);
    put_single(page, "berth_scheduler_quiet_nodes", "gauge", "Nodes whose report bind no longer waits for.",
               count_quiet_nodes(scheduler));
}

static void serve_metrics(void *context, struct http_exchange *exchange)
{
    static const char *const verdicts[VERDICT_COUNT] = {"admitted", "rejected", "uncertain"};
    static const char *const outcomes[BIND_OUTCOME_COUNT] = {"bound", "refused", "waited_too_long", "failed"};
    struct scheduler *scheduler = context;
    struct text *page = &exchange->answer;
    put_histogram(page, &scheduler->timings, "berth_scheduler_call_duration_seconds",
                  "The scheduler's calls.");
    LOCK(&scheduler->lock);
    put_family(page, "berth_scheduler_verdicts_total", "counter",
               "The filter's verdicts, one for each node.");
    put_series(page, "berth_scheduler_verdicts_total", "verdict", verdicts, scheduler->verdicts,
               VERDICT_COUNT);
    put_family(page, "berth_scheduler_binds_total", "counter", "Calls of bind.");
    put_series(page, "berth_scheduler_binds_total", "outcome", outcomes, scheduler->bind_outcomes,
               BIND_OUTCOME_COUNT);
    put_single(page, "berth_scheduler_retries_total", "counter",
               "Waiting pods that were annotated to be tried again.", scheduler->retries);
    put_single(page, "berth_scheduler_refused_pods", "gauge", "Waiting pods for which no node passed.",
               scheduler->refused_pods.count);
    put_reports(scheduler, page);
}

static const struct http_route verbs[] = {
    {"/filter", JSON, serve_filter, .post = true},
    {"/prioritize", JSON, serve_prioritize, .post = true},
    {"/preempt", JSON, serve_preempt, .post = true, .blocks = true},
    {"/bind", JSON, serve_bind, .post = true, .blocks = true},
    {"/readyz", "text/plain", serve_readiness},
};

static const struct http_route probes[] = {
    {"/readyz", "text/plain", serve_readiness},
    {"/livez", "text/plain", serve_liveness},
    {"/metrics", PROMETHEUS_TEXT, serve_metrics},
};

const struct http_options verb_routes = {.longest_body = LONGEST_REQUEST, .routes = verbs, COUNT_OF(verbs)};
const struct http_options probe_routes = {.any_address = true, .routes = probes, COUNT_OF(probes)};
