#include "kube/dra/object.h"

#include <time.h>

#include "base/json_writer.h"
#include "kube/dra/reader.h"

/* Of two classes that serve one extended resource, the newer does. */
static berth_status read_creation_time(struct dra_reader *reader, const struct doc_node *metadata,
                                       int64_t *seconds)
{
    const char *text = NULL;
    TRY(dra_read_string(reader, metadata, "creationTimestamp", &text));
    if (!text)
        return BERTH_OK;
    struct tm time = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &time);
    if (!rest || !strptime(rest + strspn(rest, ".0123456789"), "%z", &time))
        return DOC_FAIL(reader->source, doc_get(metadata, "creationTimestamp"),
                        "\"%.60s\" is not a time such as 2026-01-31T12:00:00Z", text);
    *seconds = -time.tm_gmtoff;
    *seconds += timegm(&time);
    return BERTH_OK;
}

static berth_status read_class(struct dra_reader *reader, const struct doc_node *document,
                               berth_object *object)
{
    const struct doc_node *spec = NULL;
    reader->unsupported = &object->device_class.unsupported;
    TRY(doc_map(reader->source, document, "spec", &spec));
    doc_warn_near_misses(reader->source, spec, WORDS("selectors", "config", "extendedResourceName"));
    TRY(dra_forgive_saved(reader, dra_read_string(reader, spec, "extendedResourceName",
                                                  &object->device_class.extended_resource)));
    if (object->device_class.extended_resource)
        TRY(read_creation_time(reader, doc_get(document, "metadata"), &object->device_class.created));
    TRY(dra_read_selectors(reader, spec, &object->device_class.selectors));
    return dra_read_configs(reader, spec, &object->device_class.configs);
}

static berth_status read_claim(struct dra_reader *reader, const struct doc_node *document,
                               berth_object *object)
{
    const struct doc_node *spec = NULL, *status = NULL;
    reader->unsupported = &object->claim.unsupported;
    TRY(doc_map(reader->source, document, "spec", &spec));
    TRY(doc_map(reader->source, document, "status", &status));
    TRY(dra_read_claim_spec(reader, spec, &object->claim));
    return dra_read_claim_status(reader, status, &object->claim);
}

static berth_status read_template(struct dra_reader *reader, const struct doc_node *document,
                                  berth_object *object)
{
    const struct doc_node *outer, *spec = NULL;
    reader->unsupported = &object->claim.unsupported;
    TRY(dra_require_map(reader, document, "spec", &outer));
    if (doc_get(outer, "devices"))
        return DOC_FAIL(reader->source, doc_get(outer, "devices"),
                        "in a template, devices goes under spec.spec");
    doc_warn_near_misses(reader->source, outer, WORDS("spec", "metadata"));
    TRY(doc_map(reader->source, outer, "spec", &spec));
    return dra_read_claim_spec(reader, spec, &object->claim);
}

static const struct kind {
    const char *name;
    bool namespaced;
    berth_status (*read)(struct dra_reader *reader, const struct doc_node *document, berth_object *object);
} kinds[DRA_KIND_COUNT] = {
    [DRA_CLASS] = {"DeviceClass", false, read_class},
    [DRA_SLICE] = {"ResourceSlice", false, dra_read_slice},
    [DRA_CLAIM] = {"ResourceClaim", true, read_claim},
    [DRA_TEMPLATE] = {"ResourceClaimTemplate", true, read_template},
    [DRA_TAINT_RULE] = {"DeviceTaintRule", false, dra_read_taint_rule},
};

static enum dra_kind find_kind(const char *name)
{
    enum dra_kind kind = DRA_CLASS;
    while (kind < DRA_KIND_COUNT && strcmp(kinds[kind].name, name) != 0)
        kind++;
    return kind;
}

bool dra_is_kind(const char *kind)
{
    return find_kind(kind) != DRA_KIND_COUNT;
}

const char *dra_kind_name(int kind)
{
    return kinds[kind].name;
}

/* An item of a typed list, such as a ResourceSliceList from the API, leaves these to the list. */
static const struct doc_node *type_holder(const struct doc_node *document, const char *key)
{
    const struct doc_node *list = document->parent ? document->parent->parent : NULL;
    return !doc_get(document, key) && doc_get(list, key) ? list : document;
}

static berth_status read_kind(struct dra_reader *reader, const struct doc_node *document, enum dra_kind *kind)
{
    const struct doc_node *holder = type_holder(document, "kind");
    const char *name;
    TRY(dra_require_string(reader, holder, "kind", &name));
    char *suffix = holder == document ? NULL : strstr(name, "List");
    if (suffix)
        *suffix = '\0';
    *kind = find_kind(name);
    return *kind == DRA_KIND_COUNT ? DOC_FAIL(reader->source, document, "%s is no DRA object", name)
                                   : BERTH_OK;
}

static berth_status read_version(struct dra_reader *reader, const struct doc_node *document,
                                 enum dra_kind kind)
{
    static const char *const names[] = {"resource.k8s.io/v1alpha2", "resource.k8s.io/v1beta1",
                                        "resource.k8s.io/v1beta2", "resource.k8s.io/v1", NULL};
    static const char *const of_rules[] = {"resource.k8s.io/v1alpha3", "resource.k8s.io/v1beta2",
                                           "resource.k8s.io/v1", NULL};
    const char *name = NULL;
    TRY(dra_read_word(reader, type_holder(document, "apiVersion"), "apiVersion",
                      kind == DRA_TAINT_RULE ? of_rules : names + (kind != DRA_CLAIM), &name));
    reader->version = name == names[0] ? DRA_V1ALPHA2 : name == names[1] ? DRA_V1BETA1 : DRA_V1;
    return BERTH_OK;
}

static berth_status read_metadata(struct dra_reader *reader, const struct doc_node *document,
                                  berth_object *object)
{
    const struct doc_node *metadata;
    TRY(dra_require_map(reader, document, "metadata", &metadata));
    doc_warn_near_misses(reader->source, metadata, WORDS("name", "namespace", "uid"));
    TRY(dra_require_string(reader, metadata, "name", &object->name));
    TRY(dra_read_string(reader, metadata, "uid", &object->uid));
    object->key = object->name;
    if (!kinds[object->kind].namespaced)
        return BERTH_OK;
    object->namespace_name = "default";
    TRY(dra_read_string(reader, metadata, "namespace", &object->namespace_name));
    if (strchr(object->namespace_name, '/') || strchr(object->name, '/'))
        return DOC_FAIL(reader->source, metadata, "a name or namespace cannot have a slash");
    object->key = arena_printf(reader->arena, "%s/%s", object->namespace_name, object->name);
    return object->key ? BERTH_OK : FAIL_MEMORY(reader->source->error);
}

static berth_status keep_json(const struct doc_node *document, berth_object *object, berth_error *error)
{
    CLEANUP(text_free) struct text text = {0};
    json_open(&text, NULL, '{');
    json_put_string(&text, "kind", kinds[object->kind].name);
    json_open(&text, "metadata", '{');
    json_put_string(&text, "name", object->name);
    if (object->namespace_name)
        json_put_string(&text, "namespace", object->namespace_name);
    if (object->uid)
        json_put_string(&text, "uid", object->uid);
    if (object->kind == DRA_CLASS && object->device_class.extended_resource)
        json_put_members(&text, doc_get(document, "metadata"), WORDS("creationTimestamp"));
    json_close(&text, '}');
    json_put_members(&text, type_holder(document, "apiVersion"), WORDS("apiVersion"));
    json_put_members(&text, document, WORDS("spec", "status"));
    json_close(&text, '}');
    object->json = text.failed ? NULL : arena_strdup(&object->arena, text.data);
    return object->json ? BERTH_OK : FAIL_MEMORY(error);
}

static berth_status read_object(const struct doc_source *source, const struct doc_node *document,
                                bool name_only, bool saved, berth_object **object)
{
    CLEANUP(dra_object_releasep) berth_object *read = calloc(1, sizeof *read);
    if (!read)
        return FAIL_MEMORY(source->error);
    atomic_init(&read->references, 1);
    struct dra_reader reader = {.source = source, .arena = &read->arena, .saved = saved};
    TRY(doc_expect(source, document, DOC_MAP));
    TRY(read_kind(&reader, document, &read->kind));
    TRY(read_metadata(&reader, document, read));
    read->name_only = name_only;
    if (!name_only) {
        doc_warn_near_misses(source, document, WORDS("apiVersion", "spec", "status"));
        TRY(read_version(&reader, document, read->kind));
        TRY(kinds[read->kind].read(&reader, document, read));
        TRY(keep_json(document, read, source->error));
    }
    *object = STEAL(read);
    return BERTH_OK;
}

berth_status dra_object_read(const struct doc_source *source, const struct doc_node *document, bool name_only,
                             berth_object **object)
{
    return read_object(source, document, name_only, false, object);
}

berth_status dra_object_read_saved(const struct doc_source *source, const struct doc_node *document,
                                   berth_object **object)
{
    return read_object(source, document, false, true, object);
}

const char *dra_object_node(const berth_object *object)
{
    if (object->kind != DRA_SLICE && object->kind != DRA_CLAIM)
        return NULL;
    const struct dra_nodes *nodes =
        object->kind == DRA_SLICE ? &object->slice.nodes : &object->claim.allocated_for;
    const struct dra_node_rule *rule =
        nodes->term_count == 1 && nodes->terms->count == 1 ? nodes->terms->rules : NULL;
    return rule && !rule->label && !rule->negated && rule->values.count == 1 ? rule->values.items[0]
                                                                             : nodes->name;
}

berth_object *dra_object_retain(const berth_object *object)
{
    berth_object *shared = (berth_object *)object;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void dra_object_release(berth_object *object)
{
    if (!object || atomic_fetch_sub(&object->references, 1) != 1)
        return;
    arena_free(&object->arena);
    free(object);
}
