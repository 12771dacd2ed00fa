#include "tools/agent/nri/specs.h"

#include "base/document/lookup.h"
#include "tools/common/daemon/log.h"

struct entry {
    struct spec spec;
    enum pod_fate fate;
    char uid[];
};

static void entry_free(struct entry *entry)
{
    if (entry)
        berth->pod_free(entry->spec.pod);
    free(entry);
}
DEFINE_CLEANUP(struct entry *, entry_free)

static enum pod_fate fate_of(const struct doc_node *root)
{
    const struct doc_node *spec = doc_get(root, "spec"), *status = doc_get(root, "status");
    if (has_terminal_phase(status))
        return FATE_ENDED;
    bool may_end = doc_get(doc_get(root, "metadata"), "deletionTimestamp") ||
                   field_is(spec, "restartPolicy", "Never") || field_is(spec, "restartPolicy", "OnFailure");
    return may_end ? FATE_MAY_END : FATE_STAYS;
}

static berth_status read_entry(const struct api_object *object, struct entry *entry, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_node *root;
    TRY(doc_parse_one(&(struct doc_source){object->name, .error = error}, object->json, object->length,
                      &arena, &root));
    entry->fate = fate_of(root);
    /* The runtime knows a static pod by another UID than its mirror has. */
    if (entry->fate == FATE_ENDED ||
        doc_get(doc_get(doc_get(root, "metadata"), "annotations"), "kubernetes.io/config.mirror"))
        return BERTH_OK;
    TRY(berth->pod_parse(object->name, object->json, object->length, NULL, &entry->spec.pod, error));
    entry->spec.has_devices = doc_get(doc_get(root, "spec"), "resourceClaims");
    const berth_pod_info *info = berth->pod_describe(entry->spec.pod);
    for (size_t i = 0; i < info->request_count; i++)
        entry->spec.has_devices |= strchr(info->requests[i]->resource, '/') != NULL;
    return BERTH_OK;
}

static berth_status new_entry(const struct api_object *object, struct entry **made, berth_error *error)
{
    size_t size = strlen(object->uid) + 1;
    CLEANUP(entry_freep) struct entry *entry = calloc(1, sizeof *entry + size);
    if (!entry)
        return FAIL_MEMORY(error);
    memcpy(entry->uid, object->uid, size);
    entry->fate = FATE_MAY_END;
    berth_status status = read_entry(object, entry, error);
    if (status == BERTH_NO_MEMORY)
        return status;
    if (status != BERTH_OK)
        log_printf(&daemon_log, BERTH_LOG_WARNING, "%s/%s will be placed without its spec: %s",
                   object->namespace_name, object->name, error->message);
    *made = STEAL(entry);
    return BERTH_OK;
}

berth_status specs_note(struct specs *specs, const struct api_object *object, berth_error *error)
{
    CLEANUP(entry_freep) struct entry *entry = NULL;
    if (!object->deleted)
        TRY(new_entry(object, &entry, error));
    LOCK(&specs->lock);
    if (!table_reserve(&specs->by_uid, 1))
        return FAIL_MEMORY(error);
    entry_free(table_remove(&specs->by_uid, object->uid));
    if (entry)
        table_put(&specs->by_uid, entry->uid, entry);
    entry = NULL;
    pthread_cond_broadcast(&specs->changed);
    return BERTH_OK;
}

void specs_set_caught_up(struct specs *specs, bool caught_up)
{
    LOCK(&specs->lock);
    specs->caught_up = caught_up;
    pthread_cond_broadcast(&specs->changed);
}

void specs_await_caught_up(struct specs *specs, int64_t deadline)
{
    LOCK(&specs->lock);
    while (!specs->caught_up && clock_now() < deadline)
        condition_wait(&specs->changed, &specs->lock, deadline);
}

bool specs_copy(struct specs *specs, const char *uid, int64_t deadline, struct spec *spec)
{
    LOCK(&specs->lock);
    while (!table_get(&specs->by_uid, uid) && specs->caught_up && clock_now() < deadline)
        condition_wait(&specs->changed, &specs->lock, deadline);
    const struct entry *entry = table_get(&specs->by_uid, uid);
    if (!entry || !entry->spec.pod || berth->pod_copy(entry->spec.pod, NULL, &spec->pod, NULL) != BERTH_OK)
        return false;
    spec->has_devices = entry->spec.has_devices;
    return true;
}

enum pod_fate specs_fate(struct specs *specs, const char *uid)
{
    LOCK(&specs->lock);
    const struct entry *entry = table_get(&specs->by_uid, uid);
    return entry ? entry->fate : specs->caught_up ? FATE_UNLISTED : FATE_UNKNOWN;
}

void specs_free(struct specs *specs)
{
    FOR_EACH_VALUE (struct entry, entry, &specs->by_uid)
        entry_free(entry);
    table_free(&specs->by_uid);
}
