/* Carries what a reader knows over to the next one, as JSON. docs/manifests.md has the format. */
#include <jansson.h>
#include <string.h>

#include "kube/manifest/reader.h"
#include "kube/resource.h"

#define DAMAGED(error, place) FAIL(error, BERTH_BAD_STATE, "the history of documents is damaged: %s", place)

enum {
    HISTORY_VERSION = 1,
    MOST_WITHOUT_PODS = 256 /* objects with no pod on the node, such as rejected pods; the newest stay */
};

struct history {
    json_t *root, *objects;
    json_int_t generated_names;
    json_t *held; /* the UID of each of the node's pods, by "namespace/name" */
};

static void history_free(struct history *history)
{
    json_decref(history->root);
    json_decref(history->held);
}

static berth_status history_open(struct history *history, const char *text, const berth_view *view,
                                 berth_error *error)
{
    if (!text || !*text)
        text = "{\"version\": 1, \"generatedNames\": 0, \"objects\": {}}";
    json_error_t problem;
    int version;
    history->root = json_loads(text, 0, &problem);
    if (!history->root ||
        json_unpack_ex(history->root, &problem, 0, "{si sI s{} so}", "version", &version, "generatedNames",
                       &history->generated_names, "objects", "objects", &history->objects))
        return *problem.text ? DAMAGED(error, problem.text) : FAIL_MEMORY(error);
    if (version != HISTORY_VERSION)
        return FAIL(error, BERTH_BAD_STATE,
                    "the history of documents has version %d, which only a later berth knows", version);
    history->held = json_object();
    CLEANUP(arena_free) struct arena arena = {0};
    for (size_t i = 0; view && i < view->pod_count; i++) {
        const berth_decision *pod = view->pods[i]->decision;
        const char *key = arena_printf(&arena, "%s/%s", pod->namespace_name, pod->name);
        if (json_object_set_new_nocheck(history->held, key, json_string_nocheck(pod->uid)))
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}

/* Whether the pod "namespace/name" is one of those that a saved workload's templates stand for. */
static bool is_pod_of(const json_t *object, const char *pod_key)
{
    const char *dash = strrchr(pod_key, '-'), *prefix;
    if (!dash || !dash[1] || dash[1 + strspn(dash + 1, "0123456789")] || json_object_get(object, "listed"))
        return false;
    size_t i, length = (size_t)(dash - pod_key);
    json_int_t number = strtoll(dash + 1, NULL, 10);
    int first, count;
    json_t *group;
    json_array_foreach (json_object_get(object, "groups"), i, group) {
        if (!json_unpack(group, "[sii]", &prefix, &first, &count) && strlen(prefix) == length &&
            strncmp(prefix, pod_key, length) == 0 && number >= first && number < (json_int_t)first + count)
            return true;
    }
    return false;
}

static bool has_held_pod(const struct history *history, const char *key, const json_t *object)
{
    if (!json_object_get(object, "groups"))
        return json_object_get(history->held, key);
    json_t *uid;
    json_object_foreach (history->held, key, uid) {
        if (is_pod_of(object, key))
            return true;
    }
    return false;
}

/* Drops the objects whose pods have all been removed, and the oldest of those that have had none. */
static berth_status prune(struct history *history, berth_error *error)
{
    size_t without_pods = 0;
    const char *key;
    json_t *object;
    void *next;
    json_object_foreach_safe (history->objects, next, key, object) {
        if (has_held_pod(history, key, object)) {
            if (json_object_set(object, "held", json_true()))
                return FAIL_MEMORY(error);
        } else if (json_object_get(object, "held")) {
            json_object_del(history->objects, key);
        } else if (!json_object_get(object, "supplies")) {
            without_pods++;
        }
    }
    json_object_foreach_safe (history->objects, next, key, object) {
        if (without_pods > MOST_WITHOUT_PODS && !json_object_get(object, "supplies") &&
            !json_object_get(object, "held")) {
            json_object_del(history->objects, key);
            without_pods--;
        }
    }
    return BERTH_OK;
}

static berth_status resume_definition(struct entry *entry, json_t *supplies, struct arena *arena,
                                      berth_error *error)
{
    entry->kind = ENTRY_DEFINITION;
    const char *name;
    json_t *amount;
    json_object_foreach (supplies, name, amount) {
        struct container_resource resource;
        if (resource_init(&resource, name, error) != BERTH_OK || json_integer_value(amount) < 0)
            return DAMAGED(error, entry->key);
        resource.request = json_integer_value(amount);
        resource.has_request = true;
        if (!arena_keep_string(arena, &resource.name) ||
            !container_put_resource(&entry->supplies, &resource, arena))
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}

static berth_status resume_workload(struct entry *entry, json_t *groups, struct arena *arena,
                                    berth_error *error)
{
    entry->kind = ENTRY_WORKLOAD;
    entry->groups = ARENA_NEW(arena, struct pod_group, json_array_size(groups));
    if (!entry->groups)
        return FAIL_MEMORY(error);
    for (; entry->group_count < json_array_size(groups); entry->group_count++) {
        const char *prefix, *digest;
        int first, count;
        if (json_unpack(json_array_get(groups, entry->group_count), "[siis]", &prefix, &first, &count,
                        &digest) ||
            !strchr(prefix, '/') || count < 0 || count > MAX_WORKLOAD_PODS)
            return DAMAGED(error, entry->key);
        char *name_prefix = arena_alloc(arena, strlen(prefix) + NAME_PREFIX_SUFFIX_SIZE);
        if (!name_prefix || !arena_keep_string(arena, &digest))
            return FAIL_MEMORY(error);
        memcpy(name_prefix, prefix, strlen(prefix) + 1);
        entry->groups[entry->group_count] =
            (struct pod_group){NULL, name_prefix, digest, (uint32_t)first, (uint32_t)count};
    }
    return BERTH_OK;
}

static berth_status resume_object(berth_reader *reader, const char *saved_key, json_t *object,
                                  berth_error *error)
{
    struct arena *arena = &reader->arena;
    struct entry *entry = entry_add(reader, ENTRY_POD, EVENT_NONE);
    char *key = arena_strdup(arena, saved_key);
    if (!entry || !key)
        return FAIL_MEMORY(error);
    json_t *supplies = json_object_get(object, "supplies"), *groups = json_object_get(object, "groups");
    const char *digest = NULL;
    if (!strchr(key, '/') || json_unpack(object, "{s?s s?s s?s s?s}", "owner", &entry->owner, "uid",
                                         &entry->uid, "created", &entry->created, "digest", &digest))
        return DAMAGED(error, key);
    if (!arena_keep_string(arena, &entry->owner) || !arena_keep_string(arena, &entry->uid) ||
        !arena_keep_string(arena, &entry->created) || !arena_keep_string(arena, &digest))
        return FAIL_MEMORY(error);
    entry->key = key;
    entry->resumed = true;
    entry->was_listed = json_object_get(object, "listed");
    if (supplies)
        return resume_definition(entry, supplies, arena, error);
    if (groups)
        return resume_workload(entry, groups, arena, error);
    if (!entry_set_one_pod(reader, entry, key))
        return FAIL_MEMORY(error);
    entry->groups->digest = digest;
    return BERTH_OK;
}

/* Adds a held pod that the history has neither by itself nor in a workload. */
static berth_status resume_held_pod(berth_reader *reader, struct history *history, const char *pod_key,
                                    const char *uid, berth_error *error)
{
    const char *key, *name = strchr(pod_key, '/') + 1;
    json_t *object;
    json_object_foreach (history->objects, key, object) {
        if (strcmp(key, pod_key) == 0 || is_pod_of(object, pod_key))
            return BERTH_OK;
    }
    struct entry *entry = entry_add(reader, ENTRY_POD, EVENT_NONE);
    char *kept_key = arena_strdup(&reader->arena, pod_key), derived[UID_SIZE];
    const char *namespace_name = arena_strndup(&reader->arena, pod_key, (size_t)(name - 1 - pod_key));
    if (!entry || !kept_key || !namespace_name || !entry_set_one_pod(reader, entry, kept_key) ||
        !arena_keep_string(&reader->arena, &uid))
        return FAIL_MEMORY(error);
    derive_uid("Pod", namespace_name, name, derived);
    entry->uid = strcmp(uid, derived) == 0 ? NULL : uid;
    entry->resumed = true;
    return BERTH_OK;
}

berth_status berth_reader_resume(berth_reader *reader, const char *text, const berth_view *view,
                                 berth_error *error)
{
    if (reader->head.next)
        return FAIL(error, BERTH_BAD_INPUT, "a reader can resume only once, and before it gets input");
    CLEANUP(history_free) struct history history = {0};
    TRY(history_open(&history, text, view, error));
    TRY(prune(&history, error));
    reader->resumed = true;
    reader->generated_names = (size_t)history.generated_names;
    const char *key;
    json_t *value;
    json_object_foreach (history.objects, key, value) {
        if (view || json_object_get(value, "supplies"))
            TRY(resume_object(reader, key, value, error));
    }
    json_object_foreach (history.held, key, value) {
        TRY(resume_held_pod(reader, &history, key, json_string_value(value), error));
    }
    return history_extend(&(struct input){reader, {.error = error}}, &reader->head);
}

/* How many of a group's pods have been played. Only the entry at the cursor can have fewer than all. */
static uint32_t count_played(const struct cursor *cursor, const struct entry *entry, uint32_t index)
{
    const struct pod_group *group = &entry->groups[index];
    if (entry != cursor->entry || cursor->at_end || index < cursor->group)
        return group->count;
    uint32_t done = index == cursor->group && cursor->done ? cursor->done - 1 : 0;
    return MAX(group->inherited, first_admitted(entry, group) + done);
}

/* NULL when out of memory. */
static json_t *entry_json(const berth_reader *reader, const struct entry *entry)
{
    json_t *supplies = entry->kind == ENTRY_DEFINITION ? json_object() : NULL;
    json_t *groups = entry->kind == ENTRY_WORKLOAD ? json_array() : NULL;
    int failed = entry->kind != ENTRY_POD && !supplies && !groups;
    for (size_t i = 0; supplies && i < entry->supplies.resource_count; i++) {
        const struct container_resource *resource = &entry->supplies.resources[i];
        failed |= json_object_set_new(supplies, resource->name, json_integer(resource->request));
    }
    for (uint32_t i = 0; groups && i < entry->group_count; i++) {
        const struct pod_group *group = &entry->groups[i];
        failed |= json_array_append_new(groups, json_pack("[siis]", group->name_prefix, (int)group->first,
                                                          (int)count_played(&reader->cursor, entry, i),
                                                          group->digest));
    }
    json_t *object = json_pack(
        "{ss* ss* ss* ss* so* so* so*}", "owner", entry->owner, "uid", entry->uid, "created", entry->created,
        "digest", entry->kind == ENTRY_POD ? entry->groups->digest : NULL, "listed",
        workload_has_listed_pods(reader, entry) ? json_true() : NULL, "supplies", supplies, "groups", groups);
    if (failed)
        json_decref(STEAL(object));
    return object;
}

static berth_status save_entry(const berth_reader *reader, struct history *history, const struct entry *entry,
                               berth_error *error)
{
    if (entry->resumed && entry->was_listed == workload_has_listed_pods(reader, entry))
        return BERTH_OK;
    bool view_has_all = entry->kind == ENTRY_POD && !entry->owner && !entry->created &&
                        !entry->groups->digest && json_object_get(history->held, entry->key);
    if (entry->ended || view_has_all) {
        json_object_del(history->objects, entry->key);
        return BERTH_OK;
    }
    return json_object_set_new(history->objects, entry->key, entry_json(reader, entry)) ? FAIL_MEMORY(error)
                                                                                        : BERTH_OK;
}

berth_status berth_reader_save(const berth_reader *reader, const char *text, const berth_view *view,
                               char **updated, berth_error *error)
{
    CLEANUP(history_free) struct history history = {0};
    TRY(history_open(&history, text, view, error));
    const struct cursor *cursor = &reader->cursor;
    for (const struct entry *entry = &reader->head; cursor->entry && entry != cursor->entry;) {
        entry = entry->next;
        bool played =
            entry != cursor->entry || cursor->at_end || (entry->kind == ENTRY_WORKLOAD && cursor->admitting);
        if (played && entry->key && (view || entry->kind == ENTRY_DEFINITION))
            TRY(save_entry(reader, &history, entry, error));
    }
    if (view)
        TRY(prune(&history, error));
    json_int_t generated_names = MAX(history.generated_names, (json_int_t)reader->generated_names);
    if (json_object_set_new(history.root, "generatedNames", json_integer(generated_names)))
        return FAIL_MEMORY(error);
    *updated = generated_names || json_object_size(history.objects) ? json_dumps(history.root, JSON_COMPACT)
                                                                    : strdup("");
    return *updated ? BERTH_OK : FAIL_MEMORY(error);
}
