#include "tools/agent/beside/publisher.h"

#include <stdatomic.h>
#include <string.h>

#include "base/json_writer.h"
#include "tools/common/apiclient/json_span.h"
#include "tools/common/apiclient/watch.h"
#include "tools/common/daemon/log.h"
#include "tools/common/daemon/prometheus.h"

#define REPORTS "/apis/berth.internal/v1/berthnodes"

enum {
    WRITE_TIMEOUT_MS = 10000,
    REPAIR_PAUSE_MS = 1000, /* so that two agents on one node do not fight at full speed */
    UID_SIZE = 64,
};

/* The server raises an object's generation at each change beyond its metadata. */
struct revision {
    char uid[UID_SIZE]; /* "" for no object */
    int64_t generation;
};

struct publisher {
    struct api_client *client;
    const char *node_name;
    struct text path, creation_path, selector;
    struct api_watcher watcher;
    struct api_watch *watch;
    pthread_t thread;
    bool running;
    atomic_bool ready;
    atomic_size_t writes, failures;

    pthread_mutex_t lock; /* covers the rest */
    pthread_cond_t changed;
    char *wanted; /* the whole object; NULL for none */
    bool is_due, closing;
    struct revision written, seen;
    bool seen_deleted;
    bool lost_written; /* it was deleted, and another object may have its name by now */
};

DEFINE_CLEANUP(struct publisher *, publisher_close)

static struct revision revision_of(const char *json, size_t length)
{
    struct revision revision = {0};
    struct json_span metadata = span_member((struct json_span){json, json + length}, "metadata");
    struct json_span generation = span_member(metadata, "generation");
    span_copy_string(metadata, "uid", revision.uid, sizeof revision.uid);
    revision.generation = generation.start ? strtoll(generation.start, NULL, 10) : 0;
    return revision;
}

/* The watch may be behind the agent's own writes, or ahead of their answers. */
static bool needs_repair(const struct publisher *publisher)
{
    const struct revision *written = &publisher->written, *seen = &publisher->seen;
    return *written->uid && strcmp(seen->uid, written->uid) == 0 &&
           (publisher->seen_deleted || seen->generation > written->generation);
}

static berth_status note_object(void *context, const struct api_object *object, berth_error *error)
{
    (void)error;
    struct publisher *publisher = context;
    LOCK(&publisher->lock);
    publisher->seen_deleted = object->deleted;
    if (!object->deleted)
        publisher->seen = revision_of(object->json, object->length);
    else
        publisher->lost_written |= needs_repair(publisher);
    pthread_cond_signal(&publisher->changed);
    return BERTH_OK;
}

/* Whatever became of the object while the server was away, writing it again puts it right. */
static void note_caught_up(void *context, bool caught_up)
{
    struct publisher *publisher = context;
    LOCK(&publisher->lock);
    publisher->is_due |= caught_up && *publisher->written.uid &&
                         (strcmp(publisher->seen.uid, publisher->written.uid) != 0 ||
                          publisher->seen.generation != publisher->written.generation);
    pthread_cond_signal(&publisher->changed);
}

static void put_span(struct text *text, const char *key, struct json_span value)
{
    json_key(text, key);
    text_append(text, value.start, (size_t)(value.end - value.start));
}

static void put_replacement(struct text *patch, const char *path, struct json_span value)
{
    if (!value.start)
        return;
    json_open(patch, NULL, '{');
    json_put_string(patch, "op", "add");
    json_put_string(patch, "path", path);
    put_span(patch, "value", value);
    json_close(patch, '}');
}

/* A JSON patch replaces whole parts, needs no resourceVersion, and keeps the labels that others have set. */
static berth_status write_object(struct publisher *publisher, const char *json, struct api_response *response,
                                 berth_error *error)
{
    const struct json_span object = {json, json + strlen(json)};
    CLEANUP(text_free) struct text patch = {0};
    json_open(&patch, NULL, '[');
    put_replacement(&patch, "/metadata/ownerReferences",
                    span_member(span_member(object, "metadata"), "ownerReferences"));
    put_replacement(&patch, "/spec", span_member(object, "spec"));
    put_replacement(&patch, "/status", span_member(object, "status"));
    json_close(&patch, ']');
    if (patch.failed)
        return FAIL_MEMORY(error);
    int64_t deadline = deadline_in(WRITE_TIMEOUT_MS);
    const struct api_request update = {"PATCH", publisher->path.data, patch.data, API_JSON_PATCH, deadline};
    berth_status status = api_call(publisher->client, &update, response, error);
    if (status != BERTH_NOT_FOUND)
        return status;
    /* Not a POST, which the server holds back for two seconds while the definition is new. */
    const struct api_request creation = {"PATCH", publisher->creation_path.data, json, API_APPLY_PATCH,
                                         deadline};
    status = api_call(publisher->client, &creation, response, error);
    return status == BERTH_NOT_FOUND ? error_wrap(error, status, "is deploy/crd.yaml applied?") : status;
}

/* Waits until there is something to write, and copies it. False when the publisher closes. */
static bool await_work(struct publisher *publisher, int64_t next_repair, char **json)
{
    LOCK(&publisher->lock);
    while (!publisher->closing) {
        bool damaged = publisher->wanted && (publisher->lost_written || needs_repair(publisher));
        if ((publisher->wanted && publisher->is_due) || (damaged && clock_now() >= next_repair)) {
            publisher->is_due = publisher->lost_written = false;
            *json = strdup(publisher->wanted);
            return true;
        }
        condition_wait(&publisher->changed, &publisher->lock, damaged ? next_repair : DEADLINE_NEVER);
    }
    return false;
}

static berth_status publish(struct publisher *publisher, const char *json, berth_error *error)
{
    CLEANUP(api_response_free) struct api_response response = {0};
    berth_status status = json ? write_object(publisher, json, &response, error) : FAIL_MEMORY(error);
    LOCK(&publisher->lock);
    if (status == BERTH_OK)
        publisher->written = revision_of(text_string(&response.body), response.body.length);
    else
        publisher->is_due = true;
    return status;
}

static void *keep_publishing(void *context)
{
    struct publisher *publisher = context;
    unsigned failures = 0;
    int64_t next_repair = 0;
    for (char *json; await_work(publisher, next_repair, &json); free(json)) {
        berth_error error = BERTH_ERROR_INIT;
        bool was_ready = atomic_exchange(&publisher->ready, publish(publisher, json, &error) == BERTH_OK);
        next_repair = deadline_in(REPAIR_PAUSE_MS);
        if (publisher->ready) {
            if (!was_ready)
                log_event("published the BerthNode %s", publisher->node_name);
            publisher->writes++;
            failures = 0;
            continue;
        }
        publisher->failures++;
        if (!failures && api_client_sleep(publisher->client, 0))
            log_event("warning: cannot write the BerthNode, and will keep trying: %s", error.message);
        api_client_sleep(publisher->client, clock_now() + api_backoff(++failures));
    }
    return NULL;
}

berth_status publisher_open(struct api_client *client, const char *node_name, struct publisher **opened,
                            berth_error *error)
{
    CLEANUP(publisher_closep) struct publisher *publisher = malloc(sizeof *publisher);
    if (!publisher)
        return FAIL_MEMORY(error);
    *publisher = (struct publisher){client, node_name, .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER};
    text_printf(&publisher->path, REPORTS "/%s", node_name);
    text_printf(&publisher->creation_path, REPORTS "/%s?fieldManager=berth-agent&force=true", node_name);
    text_printf(&publisher->selector, "metadata.name=%s", node_name);
    if (publisher->path.failed || publisher->creation_path.failed || publisher->selector.failed)
        return FAIL_MEMORY(error);
    publisher->watcher =
        (struct api_watcher){"berth.internal/v1",    "BerthNode",    "berthnodes", publisher->selector.data,
                             .changed = note_object, note_caught_up, publisher};
    TRY(api_watch_open(client, &publisher->watcher, &publisher->watch, error));
    TRY(thread_start(&publisher->thread, "berth-publish", keep_publishing, publisher, error));
    publisher->running = true;
    *opened = STEAL(publisher);
    return BERTH_OK;
}

static void put_owner(struct text *json, const char *node_name, const char *node_uid)
{
    json_open(json, "ownerReferences", '[');
    json_open(json, NULL, '{');
    json_put_string(json, "apiVersion", "v1");
    json_put_string(json, "kind", "Node");
    json_put_string(json, "name", node_name);
    json_put_string(json, "uid", node_uid);
    json_close(json, '}');
    json_close(json, ']');
}

berth_status publisher_offer(struct publisher *publisher, const char *report, const char *node_uid,
                             berth_error *error)
{
    const char *metadata_end =
        span_member((struct json_span){report, report + strlen(report)}, "metadata").end - 1;
    CLEANUP(text_free) struct text json = {0};
    text_append(&json, report, (size_t)(metadata_end - report));
    if (node_uid)
        put_owner(&json, publisher->node_name, node_uid);
    text_puts(&json, metadata_end);
    CLEANUP(freep) char *wanted = NULL;
    TRY(text_take(&json, &wanted, error));
    LOCK(&publisher->lock);
    if (publisher->wanted && strcmp(publisher->wanted, wanted) == 0)
        return BERTH_OK;
    free(publisher->wanted);
    publisher->wanted = STEAL(wanted);
    publisher->is_due = true;
    pthread_cond_signal(&publisher->changed);
    return BERTH_OK;
}

void publisher_withdraw(struct publisher *publisher)
{
    LOCK(&publisher->lock);
    free(STEAL(publisher->wanted));
}

bool publisher_is_ready(struct publisher *publisher)
{
    return publisher->ready;
}

void publisher_put_metrics(struct publisher *publisher, struct text *page)
{
    put_single(page, "berth_report_writes_total", "counter", "Writes of the BerthNode.", publisher->writes);
    put_single(page, "berth_report_failures_total", "counter", "Writes of the BerthNode that failed.",
               publisher->failures);
}

void publisher_close(struct publisher *publisher)
{
    if (!publisher)
        return;
    api_client_interrupt(publisher->client);
    api_watch_close(publisher->watch);
    {
        LOCK(&publisher->lock);
        publisher->closing = true;
        pthread_cond_signal(&publisher->changed);
    }
    if (publisher->running)
        pthread_join(publisher->thread, NULL);
    text_free(&publisher->path);
    text_free(&publisher->creation_path);
    text_free(&publisher->selector);
    free(publisher->wanted);
    free(publisher);
}
