/* Reads one Pod or DRA object, and keeps nothing of it. */
#include <berth/fleet.h>

#include "kube/dra/object.h"
#include "kube/pod.h"

static berth_status parse_object(const struct doc_source *source, const char *text, size_t length,
                                 struct arena *arena, const struct doc_node **root)
{
    TRY(doc_parse_one(source, text, length, arena, root));
    return *root ? BERTH_OK : FAIL_AT(source->error, source->file, 0, "is empty; expected an object");
}

berth_status berth_pod_parse(const char *name, const char *text, size_t length, const berth_log *log,
                             berth_pod **pod, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_source source = {name ? name : "pod", log, error};
    const struct doc_node *root;
    TRY(parse_object(&source, text, length, &arena, &root));
    const struct doc_node *kind = doc_get(root, "kind");
    if (kind && kind->text && strcmp(kind->text, "Pod") != 0)
        return DOC_FAIL(&source, kind, "expected a Pod, but the kind is %.64s", kind->text);
    return pod_read(&source, root, pod);
}

berth_status berth_object_parse(const char *name, const char *text, size_t length, const berth_log *log,
                                berth_object **object, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const struct doc_source source = {name ? name : "object", log, error};
    const struct doc_node *root;
    TRY(parse_object(&source, text, length, &arena, &root));
    return dra_object_read(&source, root, false, object);
}

void berth_object_free(berth_object *object)
{
    dra_object_release(object);
}
