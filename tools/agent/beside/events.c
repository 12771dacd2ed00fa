#include "tools/agent/beside/events.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>

#include "base/json_writer.h"
#include "base/table.h"
#include "tools/common/daemon/log.h"
#include "tools/common/daemon/prometheus.h"

enum {
    MOST_QUEUED = 256,
    MESSAGE_SIZE = 1024, /* the API's limit */
    LONGEST_NAME_PREFIX = 200,
};

struct event {
    STAILQ_ENTRY(event) entry;
    struct text path, body;
};

struct events {
    struct api_client *client;
    const char *node_name, *host_root;
    pthread_t thread;
    pthread_mutex_t lock; /* covers the queue and `closing` */
    pthread_cond_t changed;
    STAILQ_HEAD(, event) queue;
    size_t queued;
    bool closing;
    atomic_size_t recorded, dropped;
};

static void event_free(struct event *event)
{
    text_free(&event->path);
    text_free(&event->body);
    free(event);
}

DEFINE_CLEANUP(struct event *, event_free)

/* A pod's Event has the same name each time, so that the server refuses a second one. */
static void put_name(struct text *body, struct event_subject subject, const char *reason)
{
    CLEANUP(text_free) struct text words = {0};
    text_printf(&words, "%s %s %" PRId64, subject.uid, reason, subject.namespace_name ? 0 : clock_now());
    uint64_t hash = hash_bytes(text_string(&words), words.length);
    size_t length = strnlen(subject.name, LONGEST_NAME_PREFIX);
    while (length && strchr(".-", subject.name[length - 1]))
        length--;
    text_clear(&words);
    text_printf(&words, "%.*s.%016" PRIx64, (int)length, subject.name, hash);
    json_put_string(body, "name", text_string(&words));
    body->failed |= words.failed;
}

/* Whoever reads an Event knows the node's own paths, and not where the agent's pod has them. */
static void put_without_root(struct text *text, const char *message, const char *root)
{
    size_t length = strlen(root);
    for (const char *at = message; *at; at++) {
        if (length && (at == message || at[-1] == ' ') && strncmp(at, root, length) == 0 && at[length] == '/')
            at += length;
        text_append(text, at, 1);
    }
}

static void write_event(struct text *body, const char *node_name, struct event_subject subject,
                        const char *reason, const char *message)
{
    char now[sizeof "2006-01-02T15:04:05Z"], shortened[MESSAGE_SIZE];
    strftime(now, sizeof now, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    printable_copy(shortened, sizeof shortened, message);
    json_open(body, NULL, '{');
    json_open(body, "metadata", '{');
    put_name(body, subject, reason);
    json_close(body, '}');
    json_open(body, "involvedObject", '{');
    json_put_string(body, "apiVersion", "v1");
    json_put_string(body, "kind", subject.namespace_name ? "Pod" : "Node");
    json_put_string(body, "namespace", subject.namespace_name);
    json_put_string(body, "name", subject.name);
    json_put_string(body, "uid", subject.uid);
    json_close(body, '}');
    json_open(body, "source", '{');
    json_put_string(body, "component", "berth-agent");
    json_put_string(body, "host", node_name);
    json_close(body, '}');
    json_put_string(body, "type", "Warning");
    json_put_string(body, "reason", reason);
    json_put_string(body, "message", shortened);
    json_put_string(body, "firstTimestamp", now);
    json_put_string(body, "lastTimestamp", now);
    json_put_integer(body, "count", 1);
    json_close(body, '}');
}

void events_warn(struct events *events, struct event_subject subject, const char *reason, const char *message)
{
    /* kubectl describe looks for a Node's Events under its name as the UID, which is what the kubelet gives.
     */
    if (!subject.namespace_name)
        subject.name = subject.uid = events->node_name;
    CLEANUP(text_free) struct text words = {0};
    put_without_root(&words, message, events->host_root);
    CLEANUP(event_freep) struct event *event = calloc(1, sizeof *event);
    if (event) {
        text_puts(&event->path, "/api/v1/namespaces/");
        api_put_escaped(&event->path, subject.namespace_name ? subject.namespace_name : "default");
        text_puts(&event->path, "/events");
        write_event(&event->body, events->node_name, subject, reason, text_string(&words));
    }
    LOCK(&events->lock);
    if (!event || words.failed || event->path.failed || event->body.failed || events->queued == MOST_QUEUED) {
        events->dropped++;
        return;
    }
    struct event *queued = STEAL(event);
    STAILQ_INSERT_TAIL(&events->queue, queued, entry);
    events->queued++;
    pthread_cond_signal(&events->changed);
}

/* NULL once the queue is closed and empty. */
static struct event *take_next(struct events *events)
{
    LOCK(&events->lock);
    while (!events->queued && !events->closing)
        pthread_cond_wait(&events->changed, &events->lock);
    struct event *event = STAILQ_FIRST(&events->queue);
    if (event) {
        STAILQ_REMOVE_HEAD(&events->queue, entry);
        events->queued--;
    }
    return event;
}

static void send_event(struct events *events, const struct event *event)
{
    const struct api_request request = {"POST", event->path.data, event->body.data};
    berth_error error = BERTH_ERROR_INIT;
    berth_status status;
    for (unsigned failures = 1;
         (status = api_call(events->client, &request, NULL, &error)) == BERTH_SYSTEM_ERROR; failures++) {
        if (!api_client_sleep(events->client, clock_now() + api_backoff(failures)))
            return;
        if (failures == 1)
            log_event("warning: cannot record an Event, and will keep trying: %s", error.message);
    }
    events->recorded += status == BERTH_OK;
    if (status == BERTH_OK || status == BERTH_CONFLICT)
        return;
    events->dropped++;
    log_event("warning: cannot record an Event: %s", error.message);
}

static void *send_all(void *events)
{
    for (struct event *event; (event = take_next(events)); event_free(event))
        send_event(events, event);
    return NULL;
}

berth_status events_open(struct api_client *client, const char *node_name, const char *host_root,
                         struct events **opened, berth_error *error)
{
    CLEANUP(freep) struct events *events = malloc(sizeof *events);
    if (!events)
        return FAIL_MEMORY(error);
    *events = (struct events){client, node_name, host_root ? host_root : "",
                              .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    STAILQ_INIT(&events->queue);
    TRY(thread_start(&events->thread, "berth-events", send_all, events, error));
    *opened = STEAL(events);
    return BERTH_OK;
}

void events_put_metrics(struct events *events, struct text *page)
{
    put_single(page, "berth_events_total", "counter", "Events that were recorded.", events->recorded);
    put_single(page, "berth_events_dropped_total", "counter",
               "Events that the API server refused, or that found the queue full.", events->dropped);
}

void events_close(struct events *events)
{
    if (!events)
        return;
    api_client_interrupt(events->client);
    {
        LOCK(&events->lock);
        events->closing = true;
        pthread_cond_signal(&events->changed);
    }
    pthread_join(events->thread, NULL);
    free(events);
}
