#include "tools/agent/beside/beside.h"

#include <stdio.h>
#include <string.h>

#include "tools/agent/command.h"
#include "tools/agent/metrics.h"
#include "tools/common/apiclient/json_span.h"
#include "tools/common/daemon/log.h"

enum {
    LONGEST_NAME = 253,
    HTTP_UNAVAILABLE = 503,
};

static berth_status note_pod(void *context, const struct api_object *pod, berth_error *error)
{
    struct beside *beside = context;
    TRY(pinning_note_pod(beside->pinning, pod, error));
    LOCK(&beside->news.lock);
    wakeup_raise(&beside->changed);
    return pods_note(&beside->news.pods, pod, error);
}

static void note_pods_caught_up(void *context, bool caught_up)
{
    struct beside *beside = context;
    pinning_note_caught_up(beside->pinning, caught_up);
    LOCK(&beside->news.lock);
    wakeup_raise(&beside->changed);
    beside->news.pods.caught_up = caught_up;
    beside->news.pods.listed_at = beside->news.pods.now;
}

static berth_status note_node(void *context, const struct api_object *node, berth_error *error)
{
    struct beside *beside = context;
    struct cluster_news *news = &beside->news;
    LOCK(&news->lock);
    wakeup_raise(&beside->changed);
    text_free(&news->node);
    news->node_deleted = node->deleted;
    if (node->deleted)
        return BERTH_OK;
    struct json_span status =
        span_member((struct json_span){node->json, node->json + node->length}, "status");
    span_copy_string(span_member(status, "nodeInfo"), "kubeletVersion", news->kubelet_version,
                     sizeof news->kubelet_version);
    snprintf(news->node_uid, sizeof news->node_uid, "%s", node->uid);
    text_append(&news->node, node->json, node->length);
    return news->node.failed ? FAIL_MEMORY(error) : BERTH_OK;
}

static void note_node_caught_up(void *context, bool caught_up)
{
    struct beside *beside = context;
    LOCK(&beside->news.lock);
    wakeup_raise(&beside->changed);
    beside->news.node_caught_up = caught_up;
    if (caught_up && !beside->news.node.length)
        log_event("warning: the cluster shows no Node %s; is --node-name right?", beside->node_name);
}

static berth_status open_watches(struct beside *beside, berth_error *error)
{
    text_printf(&beside->pod_selector, "spec.nodeName=%s", beside->node_name);
    text_printf(&beside->node_selector, "metadata.name=%s", beside->node_name);
    if (beside->pod_selector.failed || beside->node_selector.failed)
        return FAIL_MEMORY(error);
    beside->pod_watcher = (struct api_watcher){
        "v1", "Pod", "pods", beside->pod_selector.data, .changed = note_pod, note_pods_caught_up, beside};
    beside->node_watcher = (struct api_watcher){
        "v1", "Node", "nodes", beside->node_selector.data, .changed = note_node, note_node_caught_up, beside};
    TRY(api_watch_open(beside->client, &beside->pod_watcher, &beside->pod_watch, error));
    return api_watch_open(beside->client, &beside->node_watcher, &beside->node_watch, error);
}

static void send_metrics(void *context, struct http_exchange *exchange)
{
    struct beside *beside = context;
    struct text *page = &exchange->answer;
    replays_put_metrics(&beside->replays, page);
    events_put_metrics(beside->events, page);
    publisher_put_metrics(beside->publisher, page);
    pinning_put_metrics(beside->pinning, page);
    put_single(page, "berth_kubelet_would_not_start", "gauge",
               "1 while the kubelet would refuse its checkpoints at its next start.",
               beside->start_warning.stands);
    LOCK(&beside->view_lock);
    if (!beside->view)
        return;
    put_single(page, "berth_unknowns", "gauge", "Facts that the report lacks.", beside->view->unknowns.count);
    metrics_put_view(page, beside->view);
}

static void send_readiness(void *context, struct http_exchange *exchange)
{
    const struct beside *beside = context;
    bool ready = publisher_is_ready(beside->publisher);
    if (!ready)
        exchange->code = HTTP_UNAVAILABLE;
    text_puts(&exchange->answer, ready ? "ok\n" : "the BerthNode is not written\n");
}

static berth_status serve_http(struct beside *beside, const char *address, berth_error *error)
{
    static const struct http_route routes[] = {{"/metrics", PROMETHEUS_TEXT, send_metrics},
                                               {"/readyz", "text/plain", send_readiness}};
    const struct http_options options = {address, .any_address = true, .routes = routes, COUNT_OF(routes),
                                         beside};
    TRY(error_wrap(error, http_server_open(&options, &beside->http, error), "--metrics"));
    log_event("metrics are at %s/metrics", http_server_url(beside->http));
    return http_server_start(beside->http, error);
}

/* The node's name goes into API paths and field selectors unescaped. */
static berth_status check_node_name(const char *name, berth_error *error)
{
    if (!name)
        return FAIL(error, BERTH_BAD_INPUT, "--beside-kubelet needs --node-name NAME");
    if (!*name || strlen(name) > LONGEST_NAME || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789.-")])
        return FAIL(error, BERTH_BAD_INPUT,
                    "--node-name \"%s\" cannot be a Node's name; give it as `kubectl get nodes` shows it",
                    name);
    return BERTH_OK;
}

berth_status beside_open(const struct arguments *arguments, struct beside **opened, berth_error *error)
{
    const char *metrics = option_value(arguments, &option_metrics);
    struct beside *beside = *opened = malloc(sizeof *beside);
    if (!beside)
        return FAIL_MEMORY(error);
    *beside = (struct beside){option_value(arguments, &option_node_name),
                              .news.lock = PTHREAD_MUTEX_INITIALIZER,
                              .view_lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed.fd = -1,
                              .stop.fd = -1,
                              .files.fd = -1};
    TRY(check_node_name(beside->node_name, error));
    TRY(api_client_open(option_value(arguments, &option_kubeconfig), "berth-agent", &daemon_log,
                        &beside->client, error));
    TRY(wakeup_open(&beside->changed, error));
    TRY(wakeup_open(&beside->stop, error));
    TRY(file_watch_open(&beside->files, error));
    TRY(reading_open(&beside->reading, arguments, &beside->stop, error));
    log_event("berth-agent %s follows the kubelet of %s in %s", berth->version(), beside->node_name,
              beside->reading.kubelet.folder);
    TRY(events_open(beside->client, beside->node_name, option_value(arguments, &option_host_root),
                    &beside->events, error));
    beside->replays.events = beside->events;
    TRY(publisher_open(beside->client, beside->node_name, &beside->publisher, error));
    if (option_given(arguments, &option_nri))
        TRY(pinning_open(&beside->reading, beside->client, beside->events, &beside->changed, &beside->pinning,
                         error));
    if (metrics)
        TRY(serve_http(beside, metrics, error));
    TRY(open_watches(beside, error));
    TRY(thread_start(&beside->thread, "berth-rounds", beside_run_rounds, beside, error));
    beside->running = true;
    return BERTH_OK;
}

void beside_close(struct beside *beside)
{
    if (!beside)
        return;
    api_client_interrupt(beside->client);
    if (beside->running) {
        wakeup_raise(&beside->stop);
        wakeup_raise(&beside->changed);
        pthread_join(beside->thread, NULL);
    }
    api_watch_close(beside->pod_watch);
    api_watch_close(beside->node_watch);
    http_server_close(beside->http);
    pinning_close(beside->pinning);
    publisher_close(beside->publisher);
    events_close(beside->events);
    api_client_close(beside->client);
    berth->view_free(beside->view);
    replays_free(&beside->replays);
    reading_close(&beside->reading);
    file_watch_close(&beside->files);
    pods_free(&beside->news.pods);
    text_free(&beside->news.node);
    text_free(&beside->pod_selector);
    text_free(&beside->node_selector);
    wakeup_close(&beside->changed);
    wakeup_close(&beside->stop);
    free(beside);
}
