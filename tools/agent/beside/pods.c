#include "tools/agent/beside/pods.h"

#include <time.h>

#include "base/document/lookup.h"
#include "base/json_writer.h"
#include "tools/common/apiclient/json_span.h"
#include "tools/common/daemon/log.h"
#include "tools/common/library.h"

enum {
    EVENT_LIFE_SECONDS = 3600, /* an older rejection may have had an Event that is gone */
    NAME_SIZE = 256,
};

static void drop_keys(const struct doc_node *map, const char *const *keys)
{
    for (; *keys; keys++) {
        struct doc_node *node = (struct doc_node *)doc_get(map, *keys);
        if (node)
            *node = (struct doc_node){DOC_NULL, .key = node->key, .parent = node->parent};
    }
}

#define DROP(map, ...) drop_keys(map, WORDS(__VA_ARGS__))

static void trim_containers(const struct doc_node *containers)
{
    for (size_t i = 0; containers && i < containers->count; i++) {
        const struct doc_node *container = &containers->items[i];
        DROP(container, "env", "envFrom", "command", "args", "volumeMounts", "ports", "lifecycle",
             "securityContext", "livenessProbe", "readinessProbe", "startupProbe");
        DROP(doc_get(container, "resources"), "claims");
    }
}

/* Claims go too: the scheduler allocates them, and they have no say in the kubelet's admission. */
static void trim(const struct doc_node *pod)
{
    const struct doc_node *metadata = doc_get(pod, "metadata"), *spec = doc_get(pod, "spec");
    DROP(metadata, "managedFields");
    DROP(doc_get(metadata, "annotations"), "kubectl.kubernetes.io/last-applied-configuration");
    DROP(spec, "volumes", "affinity", "tolerations", "topologySpreadConstraints", "resourceClaims");
    DROP(doc_get(pod, "status"), "resourceClaimStatuses");
    trim_containers(doc_get(spec, "initContainers"));
    trim_containers(doc_get(spec, "containers"));
}

static void pod_free(struct node_pod *pod)
{
    free(pod->uid);
    free(pod->namespace_name);
    free(pod->name);
    free(pod->json);
    free(pod);
}

DEFINE_CLEANUP(struct node_pod *, pod_free)

static struct node_pod *add_pod(struct node_pods *pods, const struct api_object *object)
{
    CLEANUP(pod_freep) struct node_pod *pod = malloc(sizeof *pod);
    if (!pod)
        return NULL;
    *pod = (struct node_pod){strdup(object->uid),
                             strdup(object->namespace_name),
                             strdup(object->name),
                             .bound = pods->now,
                             NOT_YET,
                             NOT_YET,
                             NOT_YET};
    bool whole = pod->uid && pod->namespace_name && pod->name && table_put(&pods->by_uid, pod->uid, pod);
    return whole ? STEAL(pod) : NULL;
}

static void note_end(const struct node_pods *pods, struct node_pod *pod)
{
    if (pod->ended != NOT_YET)
        return;
    pod->ending = MIN(pod->ending, pods->now);
    pod->ended = pods->now;
    pod->ended_time = clock_now();
}

static bool is_recent(const struct doc_node *object)
{
    int64_t started = time_at(doc_get(object, "status"), "startTime");
    int64_t since = started ? started : time_at(doc_get(object, "metadata"), "creationTimestamp");
    return time(NULL) - since < EVENT_LIFE_SECONDS;
}

/* The kubelet sets startTime in its first status, after the admission. */
static enum pod_outcome outcome_of(const struct node_pod *pod, const struct doc_node *status)
{
    const char *phase = text_at(status, "phase");
    if (strcmp(phase, "Failed") != 0)
        return doc_get(status, "startTime") || (*phase && strcmp(phase, "Pending") != 0) ? POD_ADMITTED
                                                                                         : POD_PENDING;
    CLEANUP(release_pod) berth_pod *parsed = NULL;
    bool rejected =
        berth->pod_parse(pod->name, pod->json, strlen(pod->json), NULL, &parsed, NULL) == BERTH_OK &&
        berth->pod_describe(parsed)->kubelet_reason;
    return rejected ? POD_REJECTED : POD_ADMITTED;
}

static void note_outcome(const struct node_pods *pods, struct node_pod *pod, const struct doc_node *object)
{
    enum pod_outcome outcome = outcome_of(pod, doc_get(object, "status"));
    if (outcome <= pod->outcome)
        return;
    /* A static pod runs before its mirror is made, and a kubelet that restarts may reject a running pod. */
    bool is_mirror =
        doc_get(doc_get(doc_get(object, "metadata"), "annotations"), "kubernetes.io/config.mirror");
    pod->unwitnessed = !pods->caught_up || is_mirror || pod->outcome == POD_ADMITTED;
    pod->awaits_replay =
        !pod->unwitnessed || (outcome == POD_REJECTED && (pods->caught_up || is_recent(object)));
    pod->outcome = outcome;
    pod->decided = pods->now;
    pod->decided_time = clock_now();
}

static berth_status note_object(const struct node_pods *pods, struct node_pod *pod,
                                const struct doc_node *object, berth_error *error)
{
    CLEANUP(text_free) struct text json = {0};
    trim(object);
    doc_write_json(object, &json);
    free(STEAL(pod->json));
    TRY(text_take(&json, &pod->json, error));
    note_outcome(pods, pod, object);
    if (doc_get(doc_get(object, "metadata"), "deletionTimestamp"))
        pod->ending = MIN(pod->ending, pods->now);
    if (has_terminal_phase(doc_get(object, "status")))
        note_end(pods, pod);
    if (pod->ended != NOT_YET && !pod->awaits_replay)
        free(STEAL(pod->json));
    return BERTH_OK;
}

berth_status pods_note(struct node_pods *pods, const struct api_object *object, berth_error *error)
{
    struct node_pod *pod = table_get(&pods->by_uid, object->uid);
    pods->now++;
    if (!pod && !(pod = add_pod(pods, object)))
        return FAIL_MEMORY(error);
    if (object->deleted) {
        pod->deleted = true;
        note_end(pods, pod);
        return BERTH_OK;
    }
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_node *root;
    berth_status status = doc_parse_one(&(struct doc_source){object->name, NULL, error}, object->json,
                                        object->length, &arena, &root);
    if (status == BERTH_BAD_INPUT) {
        /* Listing again would not help. While PodResources has the pod, the report says that it is missing.
         */
        log_event("warning: cannot read a pod: %s", error->message);
        pod_free(table_remove(&pods->by_uid, object->uid));
        return BERTH_OK;
    }
    TRY(status);
    return note_object(pods, pod, root, error);
}

static bool is_listed(const struct node_pod *pod, const char *listed)
{
    struct json_span all = span_member((struct json_span){listed, listed + strlen(listed)}, "podResources");
    for (struct json_span item = {0}; span_next_item(all, &item);) {
        char namespace_name[NAME_SIZE], name[NAME_SIZE];
        if (span_copy_string(item, "name", name, sizeof name) && strcmp(name, pod->name) == 0 &&
            span_copy_string(item, "namespace", namespace_name, sizeof namespace_name) &&
            strcmp(namespace_name, pod->namespace_name) == 0)
            return true;
    }
    return false;
}

/* A deleted pod's resources are free before its object says so; PodResources tells sooner. */
static bool is_running(const struct node_pod *pod, moment read_at, const char *listed)
{
    return pod->outcome == POD_ADMITTED && pod->decided <= read_at && pod->ended == NOT_YET && pod->json &&
           (pod->ending == NOT_YET || !*listed || is_listed(pod, listed));
}

/* An ended pod stays in the list: if PodResources still has it, it would otherwise count as unknown. */
static void put_ended(struct text *json, const struct node_pod *pod)
{
    json_open(json, NULL, '{');
    json_open(json, "metadata", '{');
    json_put_string(json, "namespace", pod->namespace_name);
    json_put_string(json, "name", pod->name);
    json_put_string(json, "uid", pod->uid);
    json_close(json, '}');
    json_put_raw(json, "spec", "{\"containers\":[{\"name\":\"any\"}]}");
    json_put_raw(json, "status", "{\"phase\":\"Succeeded\"}");
    json_close(json, '}');
}

static int by_uid(const void *a, const void *b)
{
    return strcmp((*(const struct node_pod *const *)a)->uid, (*(const struct node_pod *const *)b)->uid);
}

/* In a fixed order, so that the same pods give the same report. */
void pods_write_list(const struct node_pods *pods, moment read_at, const char *listed, struct text *json)
{
    size_t count = 0;
    CLEANUP(freep) const struct node_pod **sorted = calloc(pods->by_uid.count + 1, sizeof(struct node_pod *));
    json->failed |= !sorted;
    if (!sorted)
        return;
    FOR_EACH_VALUE (const struct node_pod, pod, &pods->by_uid)
        sorted[count++] = pod;
    qsort(sorted, count, sizeof(struct node_pod *), by_uid);
    json_open(json, NULL, '{');
    json_open(json, "items", '[');
    for (size_t i = 0; i < count; i++) {
        if (is_running(sorted[i], read_at, listed))
            json_put_raw(json, NULL, sorted[i]->json);
        else if (is_listed(sorted[i], listed))
            put_ended(json, sorted[i]);
    }
    json_close(json, ']');
    json_close(json, '}');
}

bool pods_forget(struct node_pods *pods, int64_t time)
{
    bool more = false;
    for (size_t i = pods->by_uid.count; i--;) {
        struct node_pod *pod = pods->by_uid.entries[i].value;
        if (pod->ended == NOT_YET || pod->awaits_replay)
            continue;
        free(STEAL(pod->json));
        if (pod->deleted && pod->ended_time < time)
            pod_free(table_remove(&pods->by_uid, pod->uid));
        else
            more |= pod->deleted;
    }
    return more;
}

void pods_free(struct node_pods *pods)
{
    FOR_EACH_VALUE (struct node_pod, pod, &pods->by_uid)
        pod_free(pod);
    table_free(&pods->by_uid);
}
