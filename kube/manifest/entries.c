/* Makes entries: what all kinds share, and those of pods and of the objects that a node keeps. */
#include <inttypes.h>
#include <string.h>

#include "kube/dra/object.h"
#include "kube/manifest/pod_object.h"
#include "kube/manifest/reader.h"
#include "kube/storage/object.h"

struct entry *entry_add(berth_reader *reader, enum entry_kind kind, enum event event)
{
    struct entry *entry = ARENA_NEW(&reader->arena, struct entry, 1);
    if (!entry)
        return NULL;
    *entry = (struct entry){.kind = kind, .event = event, .ended = event == EVENT_DELETED};
    reader->last = reader->last->next = entry;
    return entry;
}

bool entry_set_one_pod(berth_reader *reader, struct entry *entry, char *key)
{
    entry->groups = ARENA_NEW(&reader->arena, struct pod_group, 1);
    if (!entry->groups)
        return false;
    entry->key = entry->groups->name_prefix = key;
    entry->group_count = entry->groups->count = 1;
    return true;
}

const char *entry_key(struct arena *arena, const char *kind, const char *namespace_name, const char *name)
{
    return arena_printf(arena, "%s/%s/%s", kind, namespace_name, name);
}

/* generateName and a number, such that no known pod has the name. */
static berth_status generate_name(struct input *input, const char *prefix, struct berth_pod *pod)
{
    const char *key;
    do {
        key = arena_printf(&pod->arena, "%s/%s%05zu", pod->info.namespace_name, prefix,
                           input->reader->generated_names++);
        if (!key)
            return FAIL_MEMORY(input->source.error);
    } while (table_get(&input->reader->latest, key) || table_get(&input->pod_keys, key));
    pod->info.name = strchr(key, '/') + 1;
    return BERTH_OK;
}

berth_status input_begin_pod(struct input *input, const struct manifest *manifest)
{
    struct berth_pod *pod = &input->reader->current;
    arena_reset(&pod->arena);
    *pod = (struct berth_pod){.arena = pod->arena, .volumes.wanted = input->reader->takes_volumes};
    TRY(object_read_identity(&input->source, manifest->node, &pod->info));
    if (manifest->entry)
        pod->info.name = strrchr(manifest->entry->key, '/') + 1;
    if (pod->info.name)
        return BERTH_OK;
    return generate_name(input, doc_get(doc_get(manifest->node, "metadata"), "generateName")->text, pod);
}

berth_status entry_read_metadata(struct input *input, const struct manifest *manifest, struct entry *entry)
{
    const struct doc_source *source = &input->source;
    const struct doc_node *metadata = doc_get(manifest->node, "metadata"), *owners = NULL;
    const struct doc_node *created = doc_get(metadata, "creationTimestamp");
    entry->uid = input->reader->current.info.uid;
    entry->created = created ? created->text : NULL;
    if (!arena_keep_string(&input->reader->arena, &entry->uid) ||
        !arena_keep_string(&input->reader->arena, &entry->created))
        return FAIL_MEMORY(source->error);
    TRY(doc_list(source, metadata, "ownerReferences", &owners));
    for (size_t i = 0; owners && i < owners->count; i++) {
        const char *kind = "", *name = "";
        bool controls = false;
        TRY(doc_bool(source, &owners->items[i], "controller", &controls));
        TRY(doc_string(source, &owners->items[i], "kind", &kind));
        TRY(doc_string(source, &owners->items[i], "name", &name));
        if (controls && !(entry->owner = entry_key(&input->reader->arena, kind,
                                                   input->reader->current.info.namespace_name, name)))
            return FAIL_MEMORY(source->error);
    }
    return BERTH_OK;
}

berth_status input_keep_pod(struct input *input, struct pod_group *group)
{
    struct arena *arena = &input->reader->arena;
    group->pod = ARENA_NEW(arena, struct berth_pod, 1);
    return group->pod && pod_copy_parts(&input->reader->current, group->pod, arena)
               ? BERTH_OK
               : FAIL_MEMORY(input->source.error);
}

berth_status read_pod_entry(struct input *input, const struct manifest *manifest)
{
    berth_reader *reader = input->reader;
    TRY(input_begin_pod(input, manifest));
    struct entry *entry = entry_add(reader, ENTRY_POD, manifest->event);
    char *key =
        arena_printf(&reader->arena, "%s/%s", reader->current.info.namespace_name, reader->current.info.name);
    if (!entry || !key || !entry_set_one_pod(reader, entry, key) || !table_put(&input->pod_keys, key, entry))
        return FAIL_MEMORY(input->source.error);
    TRY(entry_read_metadata(input, manifest, entry));
    if (!entry->ended && pod_has_ended(manifest->node)) {
        entry->ended = true;
        if (manifest->event == EVENT_NONE)
            input_note(input, "%s: skipped pod %s, which has finished", input->source.file, entry->key);
    }
    if (entry->ended)
        return BERTH_OK;
    TRY(pod_read_body(&input->source, manifest->node, &reader->current));
    TRY(input_keep_pod(input, entry->groups));
    if (manifest->event == EVENT_NONE)
        return BERTH_OK;
    entry->groups->digest = arena_printf(&reader->arena, "%" PRIx64, pod_digest_spec(&reader->current));
    return entry->groups->digest ? BERTH_OK : FAIL_MEMORY(input->source.error);
}

berth_status read_dra_object_entry(struct input *input, const struct manifest *manifest)
{
    struct entry *entry = entry_add(input->reader, ENTRY_OBJECT, manifest->event);
    if (!entry)
        return FAIL_MEMORY(input->source.error);
    TRY(dra_object_read(&input->source, manifest->node, entry->ended, &entry->object));
    const struct doc_node *metadata = doc_get(manifest->node, "metadata");
    const char *namespace_name = "default", *name = NULL;
    TRY(doc_string(&input->source, metadata, "namespace", &namespace_name));
    TRY(doc_string(&input->source, metadata, "name", &name));
    if (name && !(entry->object_key = entry_key(&input->reader->arena, manifest->kind, namespace_name, name)))
        return FAIL_MEMORY(input->source.error);
    return BERTH_OK;
}

berth_status read_storage_entry(struct input *input, const struct manifest *manifest)
{
    if (!input->reader->takes_volumes)
        return input_skip(input, manifest->kind);
    struct entry *entry = entry_add(input->reader, ENTRY_OBJECT, manifest->event);
    if (!entry)
        return FAIL_MEMORY(input->source.error);
    TRY(storage_object_read(&input->source, manifest->node, storage_kind_named(manifest->kind), entry->ended,
                            &entry->object));
    entry->object_key = entry->object->key;
    return BERTH_OK;
}
