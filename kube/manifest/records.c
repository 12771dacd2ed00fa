/* Makes records, and those of pods and DRA objects in particular. */
#include <string.h>

#include "kube/dra/object.h"
#include "kube/manifest/pod_object.h"
#include "kube/manifest/reader.h"

struct manifest_record *record_add(berth_reader *reader, enum record_kind kind, enum event event)
{
    struct manifest_record *record = ARENA_NEW(&reader->arena, struct manifest_record, 1);
    if (!record)
        return NULL;
    *record = (struct manifest_record){.kind = kind, .event = event, .ended = event == EVENT_DELETED};
    reader->last = reader->last->next = record;
    return record;
}

const char *record_key(struct arena *arena, const char *kind, const char *namespace_name, const char *name)
{
    return arena_printf(arena, "%s/%s/%s", kind, namespace_name, name);
}

berth_status record_begin_pod(struct input *input, const struct manifest *manifest)
{
    struct berth_pod *pod = &input->reader->current;
    arena_reset(&pod->arena);
    *pod = (struct berth_pod){.arena = pod->arena};
    TRY(object_read_identity(&input->source, manifest->node, &pod->info));
    if (!pod->info.name) {
        const char *prefix = doc_get(doc_get(manifest->node, "metadata"), "generateName")->text;
        pod->info.name = arena_printf(&pod->arena, "%s%05zu", prefix, input->reader->generated_names++);
    }
    return pod->info.name ? BERTH_OK : FAIL_MEMORY(input->source.error);
}

berth_status record_read_owner(struct input *input, const struct manifest *manifest,
                               struct manifest_record *record)
{
    const struct doc_source *source = &input->source;
    const struct doc_node *owners = NULL;
    TRY(doc_list(source, doc_get(manifest->node, "metadata"), "ownerReferences", &owners));
    for (size_t i = 0; owners && i < owners->count; i++) {
        const char *kind = "", *name = "";
        bool controls = false;
        TRY(doc_bool(source, &owners->items[i], "controller", &controls));
        TRY(doc_string(source, &owners->items[i], "kind", &kind));
        TRY(doc_string(source, &owners->items[i], "name", &name));
        if (controls && !(record->owner = record_key(&input->reader->arena, kind,
                                                     input->reader->current.info.namespace_name, name)))
            return FAIL_MEMORY(source->error);
    }
    return BERTH_OK;
}

berth_status record_keep_pod(struct input *input, struct pod_group *group)
{
    struct arena *arena = &input->reader->arena;
    /* The stem has the names, and all pods of a file share its name. */
    struct berth_pod bare = input->reader->current;
    bare.info.namespace_name = bare.info.name = bare.info.file = NULL;
    group->pod = ARENA_NEW(arena, struct berth_pod, 1);
    if (!group->pod || !pod_copy_parts(&bare, group->pod, arena))
        return FAIL_MEMORY(input->source.error);
    group->pod->info.file = input->source.file;
    return BERTH_OK;
}

static struct pod_group *group_of_one(berth_reader *reader)
{
    const berth_pod_info *info = &reader->current.info;
    struct pod_group group = {.count = 1,
                              .version = info->uid ? hash_bytes(info->uid, strlen(info->uid)) : 0};
    group.name_prefix =
        arena_alloc(&reader->arena, strlen(info->namespace_name) + strlen(info->name) + sizeof "/");
    if (!group.name_prefix)
        return NULL;
    stpcpy(stpcpy(stpcpy(group.name_prefix, info->namespace_name), "/"), info->name);
    return arena_copy(&reader->arena, &group, sizeof group);
}

berth_status record_pod(struct input *input, const struct manifest *manifest)
{
    berth_reader *reader = input->reader;
    TRY(record_begin_pod(input, manifest));
    struct manifest_record *record = record_add(reader, RECORD_POD, manifest->event);
    if (!record || !(record->groups = group_of_one(reader)))
        return FAIL_MEMORY(input->source.error);
    record->group_count = 1;
    record->key = record->groups->name_prefix;
    TRY(record_read_owner(input, manifest, record));
    if (!record->ended && pod_has_ended(manifest->node)) {
        record->ended = true;
        if (manifest->event == EVENT_NONE)
            input_note(input, "%s: skipped pod %s, which has finished", input->source.file, record->key);
    }
    if (record->ended)
        return BERTH_OK;
    TRY(pod_read_body(&input->source, manifest->node, &reader->current));
    return record_keep_pod(input, record->groups);
}

berth_status record_dra_object(struct input *input, const struct manifest *manifest)
{
    struct manifest_record *record = record_add(input->reader, RECORD_DRA_OBJECT, manifest->event);
    if (!record)
        return FAIL_MEMORY(input->source.error);
    return dra_object_read(&input->source, manifest->node, record->ended, &record->object);
}
