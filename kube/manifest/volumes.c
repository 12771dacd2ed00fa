/* Reads a pod's volumes. Those of other types than a claim or `csi` are not looked at. */
#include <inttypes.h>

#include "base/document/lookup.h"
#include "base/text.h"
#include "kube/manifest/pod_object.h"
#include "kube/pod_check.h"
#include "kube/storage/object.h"

static berth_status read_inline(struct dra_reader *reader, const struct doc_node *csi,
                                struct pod_volume *volume)
{
    const struct doc_node *secret = NULL;
    struct dra_names attributes = {0};
    volume->source = VOLUME_INLINE;
    doc_warn_near_misses(reader->source, csi,
                         WORDS("readOnly", "fsType", "volumeAttributes", "nodePublishSecretRef"));
    TRY(storage_read_driver_name(reader, csi, &volume->driver));
    TRY(doc_bool(reader->source, csi, "readOnly", &volume->read_only));
    TRY(dra_read_string(reader, csi, "fsType", &volume->fs_type));
    TRY(storage_read_map(reader, csi, "volumeAttributes", &attributes));
    volume->attributes = attributes.items;
    volume->attribute_count = attributes.count;
    TRY(doc_map(reader->source, csi, "nodePublishSecretRef", &secret));
    return secret ? dra_require_string(reader, secret, "name", &volume->secret_name) : BERTH_OK;
}

static berth_status read_source(struct dra_reader *reader, const struct doc_node *node,
                                struct pod_volume *volume)
{
    const struct doc_node *claim = NULL, *csi = NULL;
    TRY(doc_map(reader->source, node, "persistentVolumeClaim", &claim));
    TRY(doc_map(reader->source, node, "csi", &csi));
    if (!!claim + !!csi + !!doc_get(node, "ephemeral") > 1)
        return DOC_FAIL(reader->source, node, "the volume \"%s\" has more than one type", volume->name);
    if (csi)
        return read_inline(reader, csi, volume);
    volume->source = claim ? VOLUME_CLAIM : VOLUME_EPHEMERAL;
    doc_warn_near_misses(reader->source, claim, WORDS("readOnly"));
    TRY(doc_bool(reader->source, claim, "readOnly", &volume->read_only));
    return claim ? dra_require_string(reader, claim, "claimName", &volume->claim_name) : BERTH_OK;
}

static berth_status add_volume(struct dra_reader *reader, const struct doc_node *named,
                               struct pod_volumes *volumes, struct pod_volume **volume)
{
    *volume = ARENA_PUSH(reader->arena, volumes->items, volumes->count);
    if (!*volume)
        return FAIL_MEMORY(reader->source->error);
    TRY(dra_require_string(reader, named, "name", &(*volume)->name));
    return doc_wrap(reader->source, named,
                    pod_check_name((*volume)->name, "a volume's name", reader->source->error));
}

static berth_status read_list(struct dra_reader *reader, const struct doc_node *spec,
                              struct pod_volumes *volumes)
{
    const struct doc_node *list = NULL, *templates = NULL;
    struct pod_volume *volume;
    TRY(doc_list(reader->source, spec, "volumes", &list));
    for (EACH_CHILD(node, list)) {
        doc_warn_near_misses(reader->source, node->kind == DOC_MAP ? node : NULL,
                             WORDS("persistentVolumeClaim", "ephemeral"));
        if (!doc_get(node, "persistentVolumeClaim") && !doc_get(node, "csi") && !doc_get(node, "ephemeral"))
            continue;
        TRY(add_volume(reader, node, volumes, &volume));
        TRY(read_source(reader, node, volume));
    }
    /* A StatefulSet has them beside the pod's template. */
    TRY(doc_list(reader->source, spec->parent ? spec->parent->parent : NULL, "volumeClaimTemplates",
                 &templates));
    for (EACH_CHILD(template, templates)) {
        if (!doc_get(doc_get(template, "metadata"), "name"))
            continue;
        TRY(add_volume(reader, doc_get(template, "metadata"), volumes, &volume));
        volume->source = VOLUME_CLAIM_TEMPLATE;
    }
    return BERTH_OK;
}

static bool leads_out(const char *path)
{
    for (const char *at = path; (at = strstr(at, "..")); at++)
        if ((at == path || at[-1] == '/') && (!at[2] || at[2] == '/'))
            return true;
    return *path == '/';
}

static berth_status read_mount(struct dra_reader *reader, const struct doc_node *node, struct volume_use *use)
{
    doc_warn_near_misses(reader->source, node, WORDS("readOnly", "subPath", "subPathExpr"));
    TRY(dra_require_string(reader, node, "mountPath", &use->path));
    TRY(doc_bool(reader->source, node, "readOnly", &use->read_only));
    TRY(dra_read_string(reader, node, "subPath", &use->sub_path));
    if (use->sub_path && leads_out(use->sub_path))
        return DOC_FAIL(reader->source, doc_get(node, "subPath"),
                        "subPath must be a relative path without \"..\", not \"%.100s\"", use->sub_path);
    if (*text_at(node, "subPathExpr"))
        use->unsupported = "subPathExpr";
    else if (*text_at(node, "mountPropagation") && !field_is(node, "mountPropagation", "None"))
        use->unsupported = "mountPropagation";
    else if (field_is(node, "recursiveReadOnly", "Enabled"))
        use->unsupported = "recursiveReadOnly";
    return BERTH_OK;
}

static berth_status read_uses(struct dra_reader *reader, const struct doc_node *container, size_t index,
                              bool devices, const struct table *by_name)
{
    const struct doc_node *list = NULL;
    TRY(doc_list(reader->source, container, devices ? "volumeDevices" : "volumeMounts", &list));
    for (EACH_CHILD(node, list)) {
        const char *name;
        TRY(doc_expect(reader->source, node, DOC_MAP));
        TRY(dra_require_string(reader, node, "name", &name));
        struct pod_volume *volume = table_get(by_name, name);
        if (!volume)
            continue;
        struct volume_use *use = ARENA_PUSH(reader->arena, volume->uses, volume->use_count);
        if (!use)
            return FAIL_MEMORY(reader->source->error);
        *use = (struct volume_use){index, .device = devices};
        TRY(devices ? dra_require_string(reader, node, "devicePath", &use->path)
                    : read_mount(reader, node, use));
    }
    return BERTH_OK;
}

static berth_status read_containers(struct dra_reader *reader, const struct doc_node *spec,
                                    struct pod_volumes *volumes)
{
    CLEANUP(table_free) struct table by_name = {0};
    for (size_t i = 0; i < volumes->count; i++) {
        struct pod_volume *volume = &volumes->items[i];
        if (volume->source != VOLUME_CLAIM_TEMPLATE && table_get(&by_name, volume->name))
            return DOC_FAIL(reader->source, doc_get(spec, "volumes"), "two volumes are named \"%s\"",
                            volume->name);
        if (!table_put(&by_name, volume->name, volume))
            return FAIL_MEMORY(reader->source->error);
    }
    size_t index = 0;
    for (const char *const *key = WORDS("initContainers", "containers"); *key; key++) {
        for (EACH_CHILD(container, doc_get(spec, *key))) {
            doc_warn_near_misses(reader->source, container, WORDS("volumeMounts", "volumeDevices"));
            TRY(read_uses(reader, container, index, false, &by_name));
            TRY(read_uses(reader, container, index++, true, &by_name));
        }
    }
    return BERTH_OK;
}

static void drop_unused(struct pod_volumes *volumes)
{
    size_t kept = 0;
    for (size_t i = 0; i < volumes->count; i++)
        if (volumes->items[i].use_count)
            volumes->items[kept++] = volumes->items[i];
    volumes->count = kept;
}

static berth_status read_owner(struct dra_reader *reader, const struct doc_node *spec,
                               struct pod_volumes *volumes)
{
    const struct doc_node *security = NULL;
    const char *policy = "";
    int64_t group = -1;
    TRY(dra_read_string(reader, spec, "serviceAccount", &volumes->service_account));
    TRY(dra_read_string(reader, spec, "serviceAccountName", &volumes->service_account));
    TRY(doc_map(reader->source, spec, "securityContext", &security));
    doc_warn_near_misses(reader->source, security, WORDS("fsGroup", "fsGroupChangePolicy"));
    TRY(doc_integer(reader->source, security, "fsGroup", 0, INT32_MAX, &group));
    TRY(dra_read_word(reader, security, "fsGroupChangePolicy", WORDS("Always", "OnRootMismatch"), &policy));
    volumes->has_fs_group = group >= 0;
    volumes->fs_group = (uint32_t)MAX(group, 0);
    volumes->only_on_root_mismatch = strcmp(policy, "OnRootMismatch") == 0;
    return BERTH_OK;
}

static void put_string(struct text *text, const char *string)
{
    text_append(text, string ? string : "", string ? strlen(string) + 1 : 1);
}

/* Saved state holds it, so it must not change. The order of attributes does not count. */
static berth_status make_digest(struct pod_volumes *volumes, berth_error *error)
{
    CLEANUP(text_free) struct text text = {0};
    text_printf(&text, "%d %" PRIu32, volumes->has_fs_group, volumes->fs_group);
    for (size_t i = 0; i < volumes->count; i++) {
        const struct pod_volume *volume = &volumes->items[i];
        const char *strings[] = {volume->name, volume->claim_name, volume->driver, volume->fs_type,
                                 volume->secret_name};
        uint64_t attributes = 0;
        for (size_t at = 0; at < COUNT_OF(strings); at++)
            put_string(&text, strings[at]);
        for (size_t at = 0; at < volume->attribute_count; at += 2) {
            const char *key = volume->attributes[at], *value = volume->attributes[at + 1];
            attributes ^= hash_bytes(key, strlen(key)) * (hash_bytes(value, strlen(value)) | 1);
        }
        text_printf(&text, "%d %" PRIx64, volume->read_only, attributes);
        for (const struct volume_use *use = volume->uses; use < volume->uses + volume->use_count; use++) {
            put_string(&text, use->path);
            put_string(&text, use->sub_path);
            text_printf(&text, "%zu %d %d", use->container, use->read_only, use->device);
        }
    }
    volumes->digest = hash_bytes(text_string(&text), text.length) | 1;
    return text.failed ? FAIL_MEMORY(error) : BERTH_OK;
}

berth_status pod_read_volumes(const struct doc_source *source, const struct doc_node *spec,
                              struct berth_pod *pod)
{
    struct dra_reader reader = {.source = source, .arena = &pod->arena};
    struct pod_volumes *volumes = &pod->volumes;
    *volumes = (struct pod_volumes){.wanted = true, .digest = 1};
    doc_warn_near_misses(source, spec, WORDS("volumes"));
    TRY(read_list(&reader, spec, volumes));
    if (volumes->count)
        TRY(read_containers(&reader, spec, volumes));
    drop_unused(volumes);
    if (!volumes->count)
        return BERTH_OK;
    TRY(read_owner(&reader, spec, volumes));
    return make_digest(volumes, source->error);
}
