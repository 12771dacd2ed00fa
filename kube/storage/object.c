#include "kube/storage/object.h"

#include "base/document/lookup.h"
#include "base/json_writer.h"
#include "kube/dra/object.h"
#include "kube/names.h"
#include "kube/pod_check.h"

bool storage_add_string(struct arena *arena, struct dra_names *list, const char *string)
{
    const char **place = string ? ARENA_PUSH(arena, list->items, list->count) : NULL;
    return place && (*place = string);
}

berth_status storage_read_map(struct dra_reader *reader, const struct doc_node *owner, const char *key,
                              struct dra_names *pairs)
{
    const struct doc_node *map = NULL;
    TRY(doc_map(reader->source, owner, key, &map));
    for (EACH_CHILD(entry, map)) {
        if (entry->kind >= DOC_LIST)
            return DOC_FAIL(reader->source, entry, "%.100s in %s must be a string; put it in quotes",
                            entry->key, key);
        if (!storage_add_string(reader->arena, pairs, arena_strdup(reader->arena, entry->key)) ||
            !storage_add_string(reader->arena, pairs,
                                arena_strdup(reader->arena, entry->text ? entry->text : "")))
            return FAIL_MEMORY(reader->source->error);
    }
    return BERTH_OK;
}

berth_status storage_read_driver_name(struct dra_reader *reader, const struct doc_node *map,
                                      const char **name)
{
    TRY(dra_require_string(reader, map, "driver", name));
    if (is_domain_name(*name))
        return BERTH_OK;
    return DOC_FAIL(reader->source, doc_get(map, "driver"),
                    "\"%.100s\" is no driver name: it must be a domain, as disk.example.com", *name);
}

static berth_status read_secret_reference(struct dra_reader *reader, const struct doc_node *csi,
                                          const char *key, const char **secret)
{
    const struct doc_node *reference = NULL;
    const char *name, *namespace_name;
    TRY(doc_map(reader->source, csi, key, &reference));
    if (!reference)
        return BERTH_OK;
    TRY(dra_require_string(reader, reference, "name", &name));
    TRY(dra_require_string(reader, reference, "namespace", &namespace_name));
    *secret = storage_key(reader->arena, STORAGE_SECRET, namespace_name, name);
    return *secret ? BERTH_OK : FAIL_MEMORY(reader->source->error);
}

static berth_status read_modes(struct dra_reader *reader, const struct doc_node *spec,
                               struct persistent_volume *volume)
{
    const struct doc_node *modes = NULL;
    unsigned index = 0;
    TRY(dra_read_choice(reader, doc_get(spec, "volumeMode"), "volumeMode", WORDS("Filesystem", "Block"),
                        &index));
    volume->block = index;
    TRY(doc_list(reader->source, spec, "accessModes", &modes));
    for (EACH_CHILD(mode, modes)) {
        TRY(dra_read_choice(reader, mode, "an access mode",
                            WORDS("ReadWriteOnce", "ReadWriteOncePod", "ReadOnlyMany", "ReadWriteMany"),
                            &index));
        if (!volume->modes)
            volume->first_mode = index;
        volume->modes |= 1U << index;
    }
    return volume->modes ? BERTH_OK : DOC_FAIL(reader->source, spec, "accessModes is missing");
}

static berth_status read_volume(struct dra_reader *reader, const struct doc_node *document,
                                struct storage_object *object)
{
    struct persistent_volume *volume = &object->volume;
    const struct doc_node *spec, *csi = NULL, *claim = NULL;
    TRY(dra_require_map(reader, document, "spec", &spec));
    doc_warn_near_misses(reader->source, spec,
                         WORDS("csi", "claimRef", "accessModes", "volumeMode", "mountOptions"));
    TRY(doc_map(reader->source, spec, "claimRef", &claim));
    TRY(dra_read_string(reader, claim, "namespace", &volume->claim_namespace));
    TRY(dra_read_string(reader, claim, "name", &volume->claim_name));
    TRY(dra_read_string(reader, claim, "uid", &volume->claim_uid));
    TRY(doc_map(reader->source, spec, "csi", &csi));
    if (!csi)
        return BERTH_OK;
    doc_warn_near_misses(reader->source, csi,
                         WORDS("fsType", "volumeAttributes", "nodeStageSecretRef", "nodePublishSecretRef"));
    TRY(storage_read_driver_name(reader, csi, &volume->driver));
    TRY(dra_require_string(reader, csi, "volumeHandle", &volume->handle));
    TRY(dra_read_string(reader, csi, "fsType", &volume->fs_type));
    TRY(storage_read_map(reader, csi, "volumeAttributes", &volume->attributes));
    TRY(read_secret_reference(reader, csi, "nodeStageSecretRef", &volume->stage_secret));
    TRY(read_secret_reference(reader, csi, "nodePublishSecretRef", &volume->publish_secret));
    TRY(dra_read_names(reader, spec, "mountOptions", &volume->mount_options));
    return read_modes(reader, spec, volume);
}

static berth_status read_claim(struct dra_reader *reader, const struct doc_node *document,
                               struct storage_object *object)
{
    const struct doc_node *metadata = doc_get(document, "metadata");
    const struct doc_node *spec = NULL, *status = NULL, *owners = NULL;
    TRY(doc_map(reader->source, document, "spec", &spec));
    TRY(doc_map(reader->source, document, "status", &status));
    doc_warn_near_misses(reader->source, spec, WORDS("volumeName"));
    doc_warn_near_misses(reader->source, status, WORDS("phase"));
    TRY(dra_read_string(reader, spec, "volumeName", &object->claim.volume_name));
    TRY(dra_read_string(reader, status, "phase", &object->claim.phase));
    object->claim.deleted = doc_get(metadata, "deletionTimestamp");
    TRY(doc_list(reader->source, metadata, "ownerReferences", &owners));
    for (EACH_CHILD(owner, owners)) {
        bool controls = false;
        TRY(doc_bool(reader->source, owner, "controller", &controls));
        if (controls)
            TRY(dra_read_string(reader, owner, "uid", &object->claim.owner_uid));
    }
    return BERTH_OK;
}

static berth_status read_unsupported(struct dra_reader *reader, const struct doc_node *spec,
                                     struct csi_driver_spec *driver)
{
    const struct doc_node *tokens = NULL;
    bool republishes = false, labels = false;
    TRY(doc_list(reader->source, spec, "tokenRequests", &tokens));
    TRY(doc_bool(reader->source, spec, "requiresRepublish", &republishes));
    TRY(doc_bool(reader->source, spec, "seLinuxMount", &labels));
    const char *tokens_text = first_child(tokens) ? ", tokenRequests (service account tokens)" : "";
    const char *all = arena_printf(reader->arena, "%s%s%s", tokens_text,
                                   republishes ? ", requiresRepublish (republishing)" : "",
                                   labels ? ", seLinuxMount (SELinux mounts)" : "");
    if (!all)
        return FAIL_MEMORY(reader->source->error);
    driver->unsupported = *all ? all + strlen(", ") : NULL;
    return BERTH_OK;
}

static berth_status read_driver(struct dra_reader *reader, const struct doc_node *document,
                                struct storage_object *object)
{
    struct csi_driver_spec *driver = &object->driver;
    const struct doc_node *spec = NULL, *modes = NULL;
    bool attaches = true, persistent = false;
    unsigned index = FS_GROUP_WITH_FS_TYPE;
    TRY(doc_map(reader->source, document, "spec", &spec));
    doc_warn_near_misses(reader->source, spec,
                         WORDS("attachRequired", "podInfoOnMount", "fsGroupPolicy", "volumeLifecycleModes",
                               "tokenRequests", "requiresRepublish", "seLinuxMount"));
    TRY(doc_bool(reader->source, spec, "attachRequired", &attaches));
    driver->skips_attach = !attaches;
    TRY(doc_bool(reader->source, spec, "podInfoOnMount", &driver->wants_pod_info));
    TRY(dra_read_choice(reader, doc_get(spec, "fsGroupPolicy"), "fsGroupPolicy",
                        WORDS("ReadWriteOnceWithFSType", "File", "None"), &index));
    driver->fs_group_policy = index;
    TRY(doc_list(reader->source, spec, "volumeLifecycleModes", &modes));
    for (EACH_CHILD(mode, modes)) {
        TRY(dra_read_choice(reader, mode, "a lifecycle mode", WORDS("Persistent", "Ephemeral"), &index));
        *(index ? &driver->takes_inline : &persistent) = true;
    }
    driver->only_inline = driver->takes_inline && !persistent;
    return read_unsupported(reader, spec, driver);
}

static berth_status read_attachment(struct dra_reader *reader, const struct doc_node *document,
                                    struct storage_object *object)
{
    struct volume_attachment *attachment = &object->attachment;
    const struct doc_node *spec = NULL, *source = NULL, *status = NULL;
    TRY(doc_map(reader->source, document, "spec", &spec));
    TRY(doc_map(reader->source, spec, "source", &source));
    TRY(doc_map(reader->source, document, "status", &status));
    doc_warn_near_misses(reader->source, spec, WORDS("attacher", "nodeName", "source"));
    doc_warn_near_misses(reader->source, status, WORDS("attached", "attachmentMetadata"));
    TRY(dra_read_string(reader, spec, "attacher", &attachment->driver));
    TRY(dra_read_string(reader, spec, "nodeName", &attachment->node_name));
    TRY(dra_read_string(reader, source, "persistentVolumeName", &attachment->volume_name));
    TRY(doc_bool(reader->source, status, "attached", &attachment->attached));
    return storage_read_map(reader, status, "attachmentMetadata", &attachment->metadata);
}

static const struct kind {
    const char *name;
    bool namespaced;
    berth_status (*read)(struct dra_reader *reader, const struct doc_node *document,
                         struct storage_object *object);
} kinds[STORAGE_KIND_COUNT] = {
    [STORAGE_VOLUME] = {"PersistentVolume", false, read_volume},
    [STORAGE_CLAIM] = {"PersistentVolumeClaim", true, read_claim},
    [STORAGE_DRIVER] = {"CSIDriver", false, read_driver},
    [STORAGE_ATTACHMENT] = {"VolumeAttachment", false, read_attachment},
    [STORAGE_SECRET] = {"Secret", true, storage_read_secret},
};

enum storage_kind storage_kind_named(const char *name)
{
    enum storage_kind kind = STORAGE_VOLUME;
    while (kind < STORAGE_KIND_COUNT && strcmp(kinds[kind].name, name) != 0)
        kind++;
    return kind;
}

const char *storage_kind_name(enum storage_kind kind)
{
    return kinds[kind].name;
}

const char *storage_key(struct arena *arena, enum storage_kind kind, const char *namespace_name,
                        const char *name)
{
    return kinds[kind].namespaced ? arena_printf(arena, "%s/%s/%s", kinds[kind].name, namespace_name, name)
                                  : arena_printf(arena, "%s/%s", kinds[kind].name, name);
}

static berth_status read_metadata(struct dra_reader *reader, const struct doc_node *document,
                                  enum storage_kind kind, berth_object *object)
{
    const struct doc_source *source = reader->source;
    const struct doc_node *metadata;
    TRY(dra_require_map(reader, document, "metadata", &metadata));
    doc_warn_near_misses(source, metadata, WORDS("name", "namespace", "uid"));
    object->name = ""; /* no pod can name an object that has only generateName */
    if (doc_get(metadata, "name") || !doc_get(metadata, "generateName")) {
        TRY(dra_require_string(reader, metadata, "name", &object->name));
        TRY(doc_wrap(source, metadata, pod_check_name(object->name, "the name", source->error)));
    }
    object->namespace_name = "default";
    TRY(dra_read_string(reader, metadata, "namespace", &object->namespace_name));
    TRY(doc_wrap(source, metadata, pod_check_name(object->namespace_name, "the namespace", source->error)));
    TRY(dra_read_string(reader, metadata, "uid", &object->uid));
    object->key = storage_key(reader->arena, kind, object->namespace_name, object->name);
    return object->key ? BERTH_OK : FAIL_MEMORY(source->error);
}

static berth_status keep_json(const struct doc_node *document, berth_object *object, berth_error *error)
{
    CLEANUP(text_free) struct text text = {0};
    json_open(&text, NULL, '{');
    json_put_string(&text, "kind", kinds[object->storage->kind].name);
    json_open(&text, "metadata", '{');
    json_put_members(
        &text, doc_get(document, "metadata"),
        WORDS("name", "generateName", "namespace", "uid", "ownerReferences", "deletionTimestamp"));
    json_close(&text, '}');
    json_put_members(&text, document, WORDS("spec", "status"));
    json_close(&text, '}');
    object->json = text.failed ? NULL : arena_strdup(&object->arena, text.data);
    return object->json ? BERTH_OK : FAIL_MEMORY(error);
}

berth_status storage_object_read(const struct doc_source *source, const struct doc_node *document,
                                 enum storage_kind kind, bool name_only, berth_object **object)
{
    CLEANUP(dra_object_releasep) berth_object *read = calloc(1, sizeof *read);
    if (!read)
        return FAIL_MEMORY(source->error);
    atomic_init(&read->references, 1);
    struct dra_reader reader = {.source = source, .arena = &read->arena};
    struct storage_object *storage = ARENA_NEW(&read->arena, struct storage_object, 1);
    if (!storage)
        return FAIL_MEMORY(source->error);
    storage->kind = kind;
    read->storage = storage;
    read->name_only = name_only;
    TRY(read_metadata(&reader, document, kind, read));
    if (!name_only)
        TRY(kinds[kind].read(&reader, document, storage));
    if (!name_only && kind != STORAGE_SECRET)
        TRY(keep_json(document, read, source->error));
    *object = STEAL(read);
    return BERTH_OK;
}
