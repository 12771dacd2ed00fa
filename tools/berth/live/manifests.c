#include "tools/berth/live/manifests.h"

#include <string.h>

#include "base/document/document.h"
#include "base/proto.h"

enum content {
    NOTHING,
    NO_OBJECT, /* such as a chart's values */
    OTHER,
};

/* Returns a failure at the first object, only to stop the parser early. */
static berth_status classify_document(void *context, const struct doc_node *root)
{
    bool is_object = root->kind != DOC_MAP;
    for (const char *const *key = (const char *const[]){"kind", "spec", "metadata", "items", "object", NULL};
         *key; key++)
        is_object |= doc_get(root, *key) != NULL;
    *(enum content *)context = NO_OBJECT;
    return is_object ? BERTH_CONFLICT : BERTH_OK;
}

static berth_status classify_item(void *context, const struct doc_node *item, bool *taken)
{
    (void)context;
    (void)item;
    *taken = false;
    return BERTH_CONFLICT;
}

/* Text that does not parse is OTHER: the agent says what is wrong with it. */
static enum content classify(const char *name, const char *bytes, size_t length)
{
    enum content content = NOTHING;
    berth_error ignored = BERTH_ERROR_INIT;
    const struct doc_visitor visitor = {classify_document, classify_item, .context = &content};
    return doc_parse_stream(&(struct doc_source){name, NULL, &ignored}, bytes, length, &visitor) == BERTH_OK
               ? content
               : OTHER;
}

struct gathering {
    struct manifests *manifests;
    const berth_log *log;
    berth_error *error;
    uint32_t folder; /* a number that no earlier folder has */
    bool any_document;
};

static berth_status add_file(struct gathering *gathering, const char *path, const char *name, bool in_folder)
{
    struct manifests *manifests = gathering->manifests;
    CLEANUP(freep) char *bytes = NULL;
    size_t length;
    TRY(doc_read_file(path, &bytes, &length, gathering->error));
    enum content content = classify(name, bytes, length);
    gathering->any_document |= content != NOTHING;
    if (in_folder && content == NO_OBJECT) {
        log_printf(gathering->log, BERTH_LOG_NOTE, "%s: skipped, since it holds no object with a kind", name);
        return BERTH_OK;
    }
    Berth__V1__Document *document = proto_new(&manifests->arena, &berth__v1__document__descriptor);
    Berth__V1__Document **slot = document && (document->name = arena_strdup(&manifests->arena, name))
                                     ? ARENA_PUSH(&manifests->arena, manifests->documents, manifests->count)
                                     : NULL;
    if (!slot)
        return FAIL_MEMORY(gathering->error);
    document->data = (ProtobufCBinaryData){length, (uint8_t *)STEAL(bytes)};
    document->folder = in_folder ? gathering->folder : 0;
    *slot = document;
    return BERTH_OK;
}

static berth_status add_found(void *gathering, const char *path)
{
    return add_file(gathering, path, path, true);
}

berth_status manifests_add(struct manifests *manifests, const char *path, const berth_log *log,
                           berth_error *error)
{
    struct gathering gathering = {manifests, log, error, (uint32_t)manifests->count + 1};
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    TRY(doc_is_folder(path) ? doc_walk_folder(path, add_found, &gathering, error)
                            : add_file(&gathering, path, name, false));
    if (!gathering.any_document)
        log_printf(log, BERTH_LOG_WARNING, "%s: holds no document; did the command that wrote it fail?",
                   name);
    return BERTH_OK;
}

void manifests_free(struct manifests *manifests)
{
    for (size_t i = 0; i < manifests->count; i++)
        free(manifests->documents[i]->data.data);
    arena_free(&manifests->arena);
}
