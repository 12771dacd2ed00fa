/* The input's first line is a list, and the rest a watch. However the watch is cut into parts, it tells the
 * same; and an empty list afterwards deletes all that is known. */
#include <string.h>

#include "tools/common/apiclient/changes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static berth_status record(void *told, const struct api_object *object, berth_error *error)
{
    (void)error;
    text_printf(told, "%d %s/%s %s\n", object->deleted, object->namespace_name, object->name, object->uid);
    if (!object->deleted)
        text_append(told, object->json, object->length + 1);
    return BERTH_OK;
}

static void play(const char *bytes, size_t size, size_t part, struct text *told)
{
    static const char empty[] = "{\"metadata\":{\"resourceVersion\":\"1\"},\"items\":[]}";
    const struct api_watcher watcher = {"v1", "Pod", "pods", .changed = record, .context = told};
    CLEANUP(changes_free) struct changes changes = {&watcher};
    berth_error error = BERTH_ERROR_INIT;
    const char *newline = memchr(bytes, '\n', size);
    size_t done = newline ? (size_t)(newline - bytes) : size;
    changes_begin_list(&changes);
    berth_status status = changes_take_page(&changes, bytes, done, &error);
    for (; status == BERTH_OK && done < size; done += part)
        status = changes_take_events(&changes, bytes + done, MIN(part, size - done), &error);
    changes_begin_list(&changes);
    if (changes_take_page(&changes, empty, strlen(empty), &error) != BERTH_OK || changes.known.count)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(text_free) struct text whole = {0};
    CLEANUP(text_free) struct text in_parts = {0};
    play((const char *)data, size, size, &whole);
    play((const char *)data, size, 7, &in_parts);
    if (whole.length != in_parts.length ||
        memcmp(text_string(&whole), text_string(&in_parts), whole.length) != 0)
        abort();
    return 0;
}
