/* Reads what surrounds a pod's spec: its identity and its status. */
#include "kube/manifest/pod_object.h"

#include <string.h>

#include "kube/pod_check.h"

/* An empty one counts as absent. */
static berth_status read_name(const struct doc_source *source, const struct doc_node *metadata,
                              const char *key, const char **name)
{
    const char *text = "";
    TRY(doc_string(source, metadata, key, &text));
    if (!*text)
        return BERTH_OK;
    *name = text;
    return doc_wrap(source, doc_get(metadata, key), pod_check_name(text, key, source->error));
}

static void warn_of_odd_name(const struct doc_source *source, const struct doc_node *node)
{
    if (node && node->text[strspn(node->text, "abcdefghijklmnopqrstuvwxyz0123456789-.")])
        doc_warn(source, node,
                 "the API server would refuse this %s: it takes lower-case letters, digits, '-' and '.'",
                 node->key);
}

berth_status object_read_identity(const struct doc_source *source, const struct doc_node *object,
                                  berth_pod_info *info)
{
    static const char *const object_keys[] = {"apiVersion", "kind", "metadata", "spec", "status", NULL};
    static const char *const keys[] = {"name",        "namespace",    "uid", "labels",
                                       "annotations", "generateName", NULL};
    *info = (berth_pod_info){sizeof *info, "default", .file = source->file,
                             .line = object->line ? object->line : object->json_line};
    const struct doc_node *metadata = NULL;
    const char *prefix = NULL;
    doc_warn_near_misses(source, object, object_keys);
    TRY(doc_map(source, object, "metadata", &metadata));
    doc_warn_near_misses(source, metadata, keys);
    TRY(read_name(source, metadata, "namespace", &info->namespace_name));
    TRY(read_name(source, metadata, "name", &info->name));
    TRY(read_name(source, metadata, "generateName", &prefix));
    TRY(read_name(source, metadata, "uid", &info->uid));
    if (!info->name && !prefix)
        return DOC_FAIL(source, metadata ? metadata : object, "metadata.name is missing");
    warn_of_odd_name(source, doc_get(metadata, "name"));
    warn_of_odd_name(source, doc_get(metadata, "namespace"));
    return BERTH_OK;
}

/* The reason, if the kubelet refused to admit the pod. */
static const char *rejection_of(const struct doc_node *status)
{
    static const char *const starts[] = {
        "OutOf",
        "TopologyAffinityError",
        "UnexpectedAdmissionError",
        "SMTAlignmentError",
        "PodOSNotSupported",
        "PodOSSelectorNodeLabelDoesNotMatch",
        "NodeAffinity",
        "NodeName",
        "NodePorts",
        "TaintToleration",
        "SysctlForbidden",
        "AppArmor",
        "InvalidNodeInfo",
        "PodLevelResourcesNotSupported",
        "EmptyPodSharedPoolError",
        "PodFeatureUnsupported",
    };
    const struct doc_node *reason = doc_get(status, "reason");
    if (!reason || !reason->text || !field_is(status, "phase", "Failed"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(reason->text, starts[i]))
            return reason->text;
    return NULL;
}

bool pod_has_ended(const struct doc_node *object)
{
    const struct doc_node *status = doc_get(object, "status");
    return field_is(status, "phase", "Succeeded") ||
           (field_is(status, "phase", "Failed") && !rejection_of(status));
}

static berth_status read_generated_claims(const struct doc_source *source, const struct doc_node *status,
                                          struct berth_pod *pod)
{
    const struct doc_node *list = NULL;
    TRY(doc_list(source, status, "resourceClaimStatuses", &list));
    CLEANUP(table_free) struct table claims = {0};
    for (size_t i = 0; list && i < pod->claim_count; i++)
        if (pod->claims[i].template_name && !table_put(&claims, pod->claims[i].name, &pod->claims[i]))
            return FAIL_MEMORY(source->error);
    for (size_t i = 0; list && i < list->count; i++) {
        const char *name = "";
        TRY(doc_string(source, &list->items[i], "name", &name));
        struct pod_claim *claim = table_get(&claims, name);
        if (claim)
            TRY(doc_string(source, &list->items[i], "resourceClaimName", &claim->generated_name));
    }
    return BERTH_OK;
}

static berth_status read_extended_claim(const struct doc_source *source, const struct doc_node *status,
                                        struct berth_pod *pod)
{
    const struct doc_node *claim = NULL, *list = NULL;
    struct extended_claim *extended = &pod->extended_claim;
    TRY(doc_map(source, status, "extendedResourceClaimStatus", &claim));
    TRY(doc_string(source, claim, "resourceClaimName", &extended->name));
    TRY(doc_list(source, claim, "requestMappings", &list));
    if (list && list->count && !extended->name)
        return DOC_FAIL(source, claim, "resourceClaimName is missing");
    for (size_t i = 0; list && i < list->count; i++) {
        berth_request_mapping *mapping = ARENA_PUSH(&pod->arena, extended->mappings, extended->mapping_count);
        if (!mapping)
            return FAIL_MEMORY(source->error);
        mapping->size = sizeof *mapping;
        TRY(doc_string(source, &list->items[i], "containerName", &mapping->container));
        TRY(doc_string(source, &list->items[i], "resourceName", &mapping->resource));
        TRY(doc_string(source, &list->items[i], "requestName", &mapping->request));
        if (!mapping->container || !mapping->resource || !mapping->request)
            return DOC_FAIL(source, &list->items[i],
                            "a request mapping needs containerName, resourceName and requestName");
    }
    return BERTH_OK;
}

berth_status pod_read_body(const struct doc_source *source, const struct doc_node *object,
                           struct berth_pod *pod)
{
    const struct doc_node *spec = NULL, *status = NULL;
    TRY(doc_map(source, object, "spec", &spec));
    if (!spec)
        return DOC_FAIL(source, object, "the pod has no spec");
    TRY(pod_read_spec(source, doc_get(object, "metadata"), spec, false, pod));
    int64_t priority = 0;
    TRY(doc_integer(source, spec, "priority", INT32_MIN, INT32_MAX, &priority));
    pod->priority = (int32_t)priority;
    TRY(doc_map(source, object, "status", &status));
    if (status)
        TRY(pod_read_status_amounts(source, status, pod));
    pod->info.kubelet_reason = rejection_of(status);
    TRY(read_extended_claim(source, status, pod));
    return read_generated_claims(source, status, pod);
}

static berth_status read_and_copy(const struct doc_source *source, const struct doc_node *object,
                                  struct berth_pod *borrowing, berth_pod **pod)
{
    TRY(doc_expect(source, object, DOC_MAP));
    TRY(object_read_identity(source, object, &borrowing->info));
    if (!borrowing->info.name)
        return DOC_FAIL(source, object, "metadata.name is missing");
    TRY(pod_read_body(source, object, borrowing));
    return berth_pod_copy(borrowing, NULL, pod, source->error);
}

berth_status pod_read(const struct doc_source *source, const struct doc_node *object, berth_pod **pod)
{
    struct berth_pod borrowing = {0};
    berth_status status = read_and_copy(source, object, &borrowing, pod);
    arena_free(&borrowing.arena);
    return status;
}
