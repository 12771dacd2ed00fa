/* Runtime classes and Multus networks: what they add to the pods that name them. */
#include <string.h>

#include "kube/manifest/pod_object.h"
#include "kube/manifest/reader.h"
#include "kube/resource.h"

#define SPACE " \t\r\n"

static berth_status add_definition(struct input *input, const struct manifest *manifest, const char *kind,
                                   const char *namespace_name, const struct container *supplies)
{
    berth_reader *reader = input->reader;
    struct berth_pod kept = {0};
    struct entry *entry = entry_add(reader, ENTRY_DEFINITION, manifest->event);
    if (!entry || !pod_copy_parts(&(struct berth_pod){.overhead = *supplies}, &kept, &reader->arena))
        return FAIL_MEMORY(input->source.error);
    entry->key = entry_key(&reader->arena, kind, namespace_name, reader->current.info.name);
    entry->supplies = kept.overhead;
    return entry->key ? BERTH_OK : FAIL_MEMORY(input->source.error);
}

berth_status read_runtime_class_entry(struct input *input, const struct manifest *manifest)
{
    static const char *const keys[] = {"overhead", NULL}, *const overhead_keys[] = {"podFixed", NULL};
    const struct doc_source *source = &input->source;
    const struct doc_node *overhead = NULL;
    struct container supplies = {0};
    TRY(input_begin_pod(input, manifest));
    doc_warn_near_misses(source, manifest->node, keys);
    TRY(doc_map(source, manifest->node, "overhead", &overhead));
    doc_warn_near_misses(source, overhead, overhead_keys);
    TRY(resources_read_amounts(source, overhead, "podFixed", &supplies, &input->reader->current.arena));
    return add_definition(input, manifest, RUNTIME_CLASS_KIND, "", &supplies);
}

/* `name` is that of the network's resource, which `place` has; "" for none. */
static berth_status add_network(struct input *input, const struct manifest *manifest,
                                const char *namespace_name, const char *name, const struct doc_node *place)
{
    const struct doc_source *source = &input->source;
    struct container_resource resource;
    if (*name) {
        TRY(doc_wrap(source, place, resource_init(&resource, name, source->error)));
        if (resource.kind != RESOURCE_EXTENDED)
            return DOC_FAIL(source, place,
                            "a network's resource must be a device, such as example.com/nic, not %s", name);
    }
    return add_definition(input, manifest, NETWORK_KIND, namespace_name,
                          &(struct container){.resources = &resource, .resource_count = *name != '\0'});
}

berth_status read_network_entry(struct input *input, const struct manifest *manifest)
{
    static const char *const keys[] = {"k8s.v1.cni.cncf.io/resourceName", NULL};
    const struct doc_source *source = &input->source;
    const struct doc_node *metadata = doc_get(manifest->node, "metadata"), *annotations = NULL;
    const char *name = "", *namespace_name = "";
    TRY(input_begin_pod(input, manifest));
    TRY(doc_string(source, metadata, "namespace", &namespace_name));
    TRY(doc_map(source, metadata, "annotations", &annotations));
    doc_warn_near_misses(source, annotations, keys);
    TRY(doc_string(source, annotations, keys[0], &name));
    return add_network(input, manifest, namespace_name, name, doc_get(annotations, keys[0]));
}

/* The SR-IOV operator makes a definition of the same name. The resource's prefix is a setting of the
 * operator, which NVIDIA's build of it changes. */
berth_status read_sriov_network_entry(struct input *input, const struct manifest *manifest)
{
    static const char *const keys[] = {"resourceName", "networkNamespace", NULL};
    const struct doc_source *source = &input->source;
    const struct doc_node *spec = NULL;
    const char *name = "", *own_namespace = "", *namespace_name = "";
    TRY(input_begin_pod(input, manifest));
    TRY(doc_string(source, doc_get(manifest->node, "metadata"), "namespace", &own_namespace));
    TRY(doc_map(source, manifest->node, "spec", &spec));
    doc_warn_near_misses(source, spec, keys);
    TRY(doc_string(source, spec, "networkNamespace", &namespace_name));
    TRY(doc_string(source, spec, "resourceName", &name));
    if (!*name && manifest->event != EVENT_DELETED)
        return DOC_FAIL(source, manifest->node, "this %s has no spec.resourceName", manifest->kind);
    bool is_nvidias = strstr(own_namespace, "nvidia") || strcmp(manifest->kind, "HostDeviceNetwork") == 0;
    if (*name && !strchr(name, '/'))
        name = arena_printf(&input->reader->current.arena, "%s/%s",
                            is_nvidias ? "nvidia.com" : "openshift.io", name);
    if (!name)
        return FAIL_MEMORY(source->error);
    return add_network(input, manifest, *namespace_name ? namespace_name : own_namespace, name,
                       doc_get(spec, "resourceName"));
}

/* A pod while its overhead and its networks' devices are added. */
struct completion {
    const berth_reader *reader;
    const struct doc_source *source;
    struct berth_pod *pod;
    struct doc_node place;
    struct container injected;
};

static berth_status find_definition(const struct completion *completion, const char *kind,
                                    const char *namespace_name, const char *name,
                                    const struct container **supplies)
{
    const char *key = entry_key(&completion->pod->arena, kind, namespace_name, name);
    if (!key)
        return FAIL_MEMORY(completion->source->error);
    const struct entry *entry = table_get(&completion->reader->definitions, key);
    if (entry && entry->in_force)
        entry = entry->in_force;
    *supplies = entry && !entry->ended ? &entry->supplies : NULL;
    return BERTH_OK;
}

static berth_status add_overhead(struct completion *completion)
{
    struct berth_pod *pod = completion->pod;
    if (!pod->runtime_class || !*pod->runtime_class || pod->overhead.resource_count)
        return BERTH_OK;
    const struct container *overhead;
    TRY(find_definition(completion, RUNTIME_CLASS_KIND, "", pod->runtime_class, &overhead));
    if (overhead)
        pod->overhead = *overhead;
    /* A pod with a uid has been through the API server, which added any overhead. */
    else if (!pod->info.uid)
        doc_warn(completion->source, &completion->place,
                 "the RuntimeClass \"%.100s\" is not in the input, so any overhead of it is not counted",
                 pod->runtime_class);
    return BERTH_OK;
}

static bool asks_for(const struct berth_pod *pod, const char *resource)
{
    for (size_t i = 0; i < pod->container_count; i++)
        if (container_resource(&pod->containers[i], resource))
            return true;
    return false;
}

static berth_status attach_network(struct completion *completion, const char *namespace_name,
                                   const char *name)
{
    struct berth_pod *pod = completion->pod;
    if (!*namespace_name)
        namespace_name = pod->info.namespace_name;
    const struct container *supplies;
    TRY(find_definition(completion, NETWORK_KIND, namespace_name, name, &supplies));
    /* One without a namespace lands in whichever it is applied to. */
    if (!supplies)
        TRY(find_definition(completion, NETWORK_KIND, "", name, &supplies));
    if (!supplies)
        doc_warn(completion->source, &completion->place,
                 "the " NETWORK_KIND " %.100s/%.100s is not in the input, so a device that a webhook adds "
                 "for that network is not counted",
                 namespace_name, name);
    if (!supplies || !supplies->resource_count || asks_for(pod, supplies->resources->name))
        return BERTH_OK;
    const struct container_resource *earlier =
        container_resource(&completion->injected, supplies->resources->name);
    struct container_resource resource = earlier ? *earlier : *supplies->resources;
    resource.has_limit = resource.has_request = true;
    resource.request = ++resource.limit;
    return container_put_resource(&completion->injected, &resource, &pod->arena)
               ? BERTH_OK
               : FAIL_MEMORY(completion->source->error);
}

/* "name, namespace/name@interface" */
static berth_status attach_listed(struct completion *completion, const char *annotation)
{
    char *rest = arena_strdup(&completion->pod->arena, annotation);
    if (!rest)
        return FAIL_MEMORY(completion->source->error);
    for (char *item; (item = strsep(&rest, ","));) {
        item += strspn(item, SPACE);
        item[strcspn(item, "@" SPACE)] = '\0';
        const char *namespace_name = strchr(item, '/') ? strsep(&item, "/") : "";
        if (*item)
            TRY(attach_network(completion, namespace_name, item));
    }
    return BERTH_OK;
}

/* [{"name": ..., "namespace": ...}] */
static berth_status attach_selected(struct completion *completion, const char *key, const char *annotation)
{
    const struct doc_source source = {key, NULL, completion->source->error};
    const struct doc_node *list = NULL;
    TRY(doc_parse_one(&source, annotation, strlen(annotation), &completion->pod->arena, &list));
    TRY(doc_expect(&source, list, DOC_LIST));
    for (size_t i = 0; i < list->count; i++) {
        const char *name = NULL, *namespace_name = "";
        TRY(doc_string(&source, &list->items[i], "name", &name));
        TRY(doc_string(&source, &list->items[i], "namespace", &namespace_name));
        if (!name)
            return DOC_FAIL(&source, &list->items[i], "a network needs a name");
        TRY(attach_network(completion, namespace_name, name));
    }
    return BERTH_OK;
}

static berth_status attach_networks(struct completion *completion, const char *key)
{
    const char *annotation = pod_annotation(completion->pod, key);
    if (!annotation)
        return BERTH_OK;
    annotation += strspn(annotation, SPACE);
    if (*annotation != '[' && *annotation != '{')
        return attach_listed(completion, annotation);
    berth_error problem = BERTH_ERROR_INIT;
    const struct doc_source *source = completion->source;
    completion->source = &(struct doc_source){source->file, source->log, &problem, source->tally};
    berth_status status = attach_selected(completion, key, annotation);
    completion->source = source;
    /* To the kubelet an annotation is only text, so it does not refuse the pod. */
    if (status == BERTH_BAD_INPUT)
        doc_warn(source, &completion->place, "networks are not counted from the annotation %s",
                 problem.message);
    return status == BERTH_NO_MEMORY ? FAIL_MEMORY(source->error) : BERTH_OK;
}

berth_status definitions_apply(const berth_reader *reader, const struct doc_source *source,
                               struct berth_pod *pod)
{
    struct completion completion = {reader, source, pod, {.line = pod->info.line}};
    TRY(add_overhead(&completion));
    TRY(attach_networks(&completion, "v1.multus-cni.io/default-network"));
    TRY(attach_networks(&completion, NETWORKS_ANNOTATION));
    struct container *first_app = pod->containers;
    while (first_app->role != BERTH_ROLE_APP)
        first_app++;
    for (size_t i = 0; i < completion.injected.resource_count; i++)
        if (!container_put_resource(first_app, &completion.injected.resources[i], &pod->arena))
            return FAIL_MEMORY(source->error);
    return BERTH_OK;
}
