#include "tools/common/apiclient/changes.h"

#include <stdio.h>
#include <string.h>

#include "base/json_writer.h"
#include "tools/common/apiclient/json_span.h"

enum {
    NAME_SIZE = 256,
    MOST_EVENT_MEBIBYTES = 16, /* the server stores no object of more than a few */
    KEPT_BYTES = 64 << 10,
};

struct known_object {
    uint64_t version; /* a hash: versions are only ever compared for equality */
    unsigned listing; /* the last list that had it */
    const char *uid;  /* follows the key */
    char key[];
};

struct metadata {
    char namespace_name[NAME_SIZE], name[NAME_SIZE], uid[NAME_SIZE], version[VERSION_SIZE];
    char key[2 * NAME_SIZE];
};

static berth_status read_metadata(struct json_span object, struct metadata *found, berth_error *error)
{
    struct json_span metadata = span_member(object, "metadata");
    if (!span_copy_string(metadata, "namespace", found->namespace_name, sizeof found->namespace_name) ||
        !span_copy_string(metadata, "name", found->name, sizeof found->name) ||
        !span_copy_string(metadata, "uid", found->uid, sizeof found->uid) ||
        !span_copy_string(metadata, "resourceVersion", found->version, sizeof found->version) ||
        !*found->version)
        return FAIL(error, BERTH_BAD_INPUT, "the API server sent an object without usable metadata");
    snprintf(found->key, sizeof found->key, "%s/%s", found->namespace_name, found->name);
    return BERTH_OK;
}

static berth_status delete_object(struct changes *changes, struct known_object *known, berth_error *error)
{
    char key[2 * NAME_SIZE], *name = key;
    snprintf(key, sizeof key, "%s", known->key);
    const char *namespace_name = strsep(&name, "/");
    const struct api_object object = {namespace_name, name, known->uid, .deleted = true};
    TRY(changes->watcher->changed(changes->watcher->context, &object, error));
    free(table_remove(&changes->known, known->key));
    return BERTH_OK;
}

static struct known_object *remember(struct changes *changes, const struct metadata *metadata)
{
    size_t key_size = strlen(metadata->key) + 1, uid_size = strlen(metadata->uid) + 1;
    struct known_object *known = calloc(1, sizeof *known + key_size + uid_size);
    if (!known)
        return NULL;
    memcpy(known->key, metadata->key, key_size);
    known->uid = memcpy(known->key + key_size, metadata->uid, uid_size);
    if (table_put(&changes->known, known->key, known))
        return known;
    free(known);
    return NULL;
}

/* The items of a built-in kind's list come without kind and apiVersion. */
static void copy_whole(struct changes *changes, struct json_span object)
{
    struct text *text = &changes->object;
    text_clear(text);
    text_puts(text, "{");
    if (!span_member(object, "kind").start) {
        json_put_string(text, "kind", changes->watcher->kind);
        json_put_string(text, "apiVersion", changes->watcher->api_version);
        text_puts(text, ",");
    }
    text_append(text, object.start + 1, (size_t)(object.end - object.start) - 1);
}

/* Frees a buffer that one large object has grown. */
static void release_if_large(struct text *text)
{
    if (text->capacity > KEPT_BYTES || text->failed)
        text_free(text);
    text_clear(text);
}

static berth_status update_object(struct changes *changes, struct json_span object,
                                  const struct metadata *metadata, berth_error *error)
{
    struct known_object *known = table_get(&changes->known, metadata->key);
    if (known && strcmp(known->uid, metadata->uid) != 0)
        TRY(delete_object(changes, STEAL(known), error));
    if (!known && !(known = remember(changes, metadata)))
        return FAIL_MEMORY(error);
    known->listing = changes->listing;
    uint64_t version = hash_bytes(metadata->version, strlen(metadata->version));
    if (known->version == version)
        return BERTH_OK;
    copy_whole(changes, object);
    const struct api_object changed = {metadata->namespace_name, metadata->name, metadata->uid,
                                       changes->object.data, changes->object.length};
    berth_status status = changes->object.failed
                              ? FAIL_MEMORY(error)
                              : changes->watcher->changed(changes->watcher->context, &changed, error);
    release_if_large(&changes->object);
    if (status == BERTH_OK)
        known->version = version;
    return status;
}

void changes_begin_list(struct changes *changes)
{
    changes->listing++;
    changes->version[0] = changes->continuation[0] = '\0';
}

/* Backwards, since the table's last entry takes the place of a removed one. */
static berth_status delete_unlisted(struct changes *changes, berth_error *error)
{
    for (size_t i = changes->known.count; i--;) {
        struct known_object *known = changes->known.entries[i].value;
        if (known->listing != changes->listing)
            TRY(delete_object(changes, known, error));
    }
    return BERTH_OK;
}

berth_status changes_take_page(struct changes *changes, const char *bytes, size_t length, berth_error *error)
{
    const struct json_span page = {bytes, bytes + length};
    struct json_span items = span_member(page, "items"), item = {0};
    struct metadata list;
    if (!items.start || !span_copy_string(span_member(page, "metadata"), "continue", changes->continuation,
                                          sizeof changes->continuation))
        return FAIL(error, BERTH_BAD_INPUT, "the API server's answer is not a list");
    TRY(read_metadata(page, &list, error));
    while (span_next_item(items, &item)) {
        struct metadata metadata;
        TRY(read_metadata(item, &metadata, error));
        TRY(update_object(changes, item, &metadata, error));
    }
    if (*changes->continuation)
        return BERTH_OK;
    TRY(delete_unlisted(changes, error));
    memcpy(changes->version, list.version, sizeof changes->version);
    return BERTH_OK;
}

static berth_status report_error_event(struct json_span status, berth_error *error)
{
    char message[sizeof error->message] = "";
    struct json_span code = span_member(status, "code");
    span_copy_string(status, "message", message, sizeof message);
    bool expired = code.start && strtol(code.start, NULL, 10) == API_GONE;
    return FAIL(error, expired ? BERTH_CONFLICT : BERTH_SYSTEM_ERROR, "the API server ended the watch: %s",
                message);
}

static berth_status take_event(struct changes *changes, struct json_span event, berth_error *error)
{
    char type[sizeof "BOOKMARK"];
    struct json_span object = span_member(event, "object");
    if (!object.start || !span_copy_string(event, "type", type, sizeof type))
        return FAIL(error, BERTH_BAD_INPUT, "the API server sent a line that is not a watch event");
    if (strcmp(type, "ERROR") == 0)
        return report_error_event(object, error);
    struct metadata metadata;
    TRY(read_metadata(object, &metadata, error));
    struct known_object *known = table_get(&changes->known, metadata.key);
    if (strcmp(type, "ADDED") == 0 || strcmp(type, "MODIFIED") == 0)
        TRY(update_object(changes, object, &metadata, error));
    else if (strcmp(type, "DELETED") == 0 && known)
        TRY(delete_object(changes, known, error));
    memcpy(changes->version, metadata.version, sizeof changes->version);
    return BERTH_OK;
}

static berth_status take_lines(struct changes *changes, const char *at, const char *end, berth_error *error)
{
    struct text *line = &changes->line;
    while (at < end) {
        const char *newline = memchr(at, '\n', (size_t)(end - at)), *stop = newline ? newline : end;
        if (line->length + (size_t)(stop - at) > (size_t)MOST_EVENT_MEBIBYTES << 20)
            return FAIL(error, BERTH_BAD_INPUT, "a watch event passes the limit of %d MiB",
                        MOST_EVENT_MEBIBYTES);
        text_append(line, at, (size_t)(stop - at));
        if (line->failed)
            return FAIL_MEMORY(error);
        if (!newline)
            break;
        if (line->length)
            TRY(take_event(changes, (struct json_span){line->data, line->data + line->length}, error));
        release_if_large(line);
        at = newline + 1;
    }
    return BERTH_OK;
}

berth_status changes_take_events(struct changes *changes, const char *bytes, size_t length,
                                 berth_error *error)
{
    berth_status status = take_lines(changes, bytes, bytes + length, error);
    if (status != BERTH_OK)
        changes->version[0] = '\0';
    return status;
}

void changes_free(struct changes *changes)
{
    table_free_values(&changes->known);
    text_free(&changes->line);
    text_free(&changes->object);
}
