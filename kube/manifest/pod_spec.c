/* Reads a pod's spec, labels and annotations. */
#include <string.h>

#include "kube/manifest/pod_object.h"
#include "kube/pod_check.h"

/* Large annotations that tools keep on a pod, and that no policy wants. */
static bool is_bookkeeping(const char *key)
{
    static const char *const keys[] = {
        "kubectl.kubernetes.io/last-applied-configuration",
        "k8s.v1.cni.cncf.io/network-status",
        "k8s.v1.cni.cncf.io/networks-status",
        "k8s.ovn.org/pod-networks",
        "kapp.k14s.io/original",
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

static berth_status read_metadata(const struct doc_source *source, const struct doc_node *metadata,
                                  struct berth_pod *pod)
{
    const struct doc_node *labels = NULL, *annotations = NULL;
    TRY(doc_map(source, metadata, "labels", &labels));
    TRY(doc_string(source, labels, "kubernetes.io/os", &pod->os_label));
    TRY(doc_map(source, metadata, "annotations", &annotations));
    for (size_t i = 0; annotations && i < annotations->count; i++) {
        const struct doc_node *node = &annotations->items[i];
        if (node->kind >= DOC_LIST)
            return DOC_FAIL(source, node, "the annotation %.100s must be a string; put it in quotes",
                            node->key);
        if (is_bookkeeping(node->key))
            continue;
        struct annotation *annotation = ARENA_PUSH(&pod->arena, pod->annotations, pod->annotation_count);
        if (!annotation)
            return FAIL_MEMORY(source->error);
        *annotation = (struct annotation){node->key, node->text ? node->text : ""};
    }
    return BERTH_OK;
}

/* Reads a string that must be one of `choices`, which `listed` spells out. */
static berth_status read_choice(const struct doc_source *source, const struct doc_node *map, const char *key,
                                const char *const *choices, const char *listed, const char **value)
{
    TRY(doc_string(source, map, key, value));
    for (; *value && *choices; choices++)
        if (strcmp(*value, *choices) == 0)
            return BERTH_OK;
    return *value ? DOC_FAIL(source, doc_get(map, key), "%s must be %s, not \"%.60s\"", key, listed, *value)
                  : BERTH_OK;
}

static berth_status read_init_role(const struct doc_source *source, const struct doc_node *node,
                                   berth_role *role)
{
    static const char *const policies[] = {"Always", "Never", "OnFailure", NULL};
    const char *policy = NULL;
    TRY(read_choice(source, node, "restartPolicy", policies, "Always (for a sidecar), Never or OnFailure",
                    &policy));
    *role = policy && strcmp(policy, "Always") == 0 ? BERTH_ROLE_SIDECAR : BERTH_ROLE_INIT;
    return BERTH_OK;
}

static berth_status read_container(const struct doc_source *source, const struct doc_node *node, bool is_init,
                                   bool name_optional, struct berth_pod *pod)
{
    static const char *const keys[] = {"name", "resources", "restartPolicy", NULL};
    struct container *container = &pod->containers[pod->container_count++];
    TRY(doc_expect(source, node, DOC_MAP));
    doc_warn_near_misses(source, node, keys);
    TRY(doc_string(source, node, "name", &container->name));
    if (name_optional && (!container->name || !*container->name) &&
        !(container->name = arena_printf(&pod->arena, "container-%zu", pod->container_count - 1)))
        return FAIL_MEMORY(source->error);
    TRY(doc_wrap(source, node, pod_check_name(container->name, "a container's name", source->error)));
    if (is_init)
        TRY(read_init_role(source, node, &container->role));
    return resources_read(source, node, container, &pod->arena);
}

static size_t count_of(const struct doc_node *list)
{
    return list ? list->count : 0;
}

/* The node of the container at `index`, counting init containers first. */
static const struct doc_node *container_node(const struct doc_node *spec, size_t index)
{
    const struct doc_node *inits = doc_get(spec, "initContainers");
    return index < count_of(inits) ? &inits->items[index]
                                   : &doc_get(spec, "containers")->items[index - count_of(inits)];
}

static berth_status read_containers(const struct doc_source *source, const struct doc_node *spec,
                                    bool names_optional, struct berth_pod *pod)
{
    const struct doc_node *inits = NULL, *apps = NULL;
    TRY(doc_list(source, spec, "initContainers", &inits));
    TRY(doc_list(source, spec, "containers", &apps));
    size_t count = count_of(inits) + count_of(apps);
    if (count > BERTH_MAX_CONTAINERS)
        return DOC_FAIL(source, spec, "%zu containers, more than the limit of %d in a pod", count,
                        BERTH_MAX_CONTAINERS);
    pod->containers = ARENA_NEW(&pod->arena, struct container, count);
    if (!pod->containers)
        return FAIL_MEMORY(source->error);
    for (size_t i = 0; i < count; i++)
        TRY(read_container(source, container_node(spec, i), i < count_of(inits), names_optional, pod));
    return BERTH_OK;
}

static berth_status read_claim(const struct doc_source *source, const struct doc_node *node,
                               struct pod_claim *claim)
{
    static const char *const keys[] = {"name", "resourceClaimName", "resourceClaimTemplateName", NULL};
    TRY(doc_expect(source, node, DOC_MAP));
    doc_warn_near_misses(source, node, keys);
    TRY(doc_string(source, node, "name", &claim->name));
    TRY(doc_wrap(source, node,
                 pod_check_name(claim->name, "the name of an entry of resourceClaims", source->error)));
    TRY(doc_string(source, node, "resourceClaimName", &claim->claim_name));
    TRY(doc_string(source, node, "resourceClaimTemplateName", &claim->template_name));
    if (!claim->claim_name == !claim->template_name)
        return DOC_FAIL(
            source, node,
            "the claim \"%s\" needs exactly one of resourceClaimName and resourceClaimTemplateName%s",
            claim->name,
            doc_get(node, "source")
                ? "; since Kubernetes 1.31 they stand beside the name, not under \"source\""
                : "");
    return BERTH_OK;
}

berth_status pod_read_claims(const struct doc_source *source, const struct doc_node *spec,
                             struct berth_pod *pod)
{
    const struct doc_node *list = NULL;
    TRY(doc_list(source, spec, "resourceClaims", &list));
    for (size_t i = 0; i < count_of(list); i++) {
        struct pod_claim *claim = ARENA_PUSH(&pod->arena, pod->claims, pod->claim_count);
        if (!claim)
            return FAIL_MEMORY(source->error);
        TRY(read_claim(source, &list->items[i], claim));
    }
    return BERTH_OK;
}

static berth_status read_runtime(const struct doc_source *source, const struct doc_node *spec,
                                 struct berth_pod *pod)
{
    static const char *const systems[] = {"linux", "windows", NULL};
    const struct doc_node *os = NULL;
    TRY(doc_map(source, spec, "os", &os));
    TRY(read_choice(source, os, "name", systems, "linux or windows", &pod->os_name));
    TRY(doc_string(source, spec, "runtimeClassName", &pod->runtime_class));
    return resources_read_amounts(source, spec, "overhead", &pod->overhead, &pod->arena);
}

static const struct doc_node *node_at_fault(const struct doc_node *spec, const struct berth_pod *pod,
                                            struct pod_fault fault)
{
    bool in_container = fault.container && fault.container != &pod->whole;
    const struct doc_node *owner =
        in_container ? container_node(spec, (size_t)(fault.container - pod->containers)) : spec;
    if (!fault.resource)
        return owner;
    const struct doc_node *resources = doc_get(owner, "resources");
    const struct doc_node *request = doc_get(doc_get(resources, "requests"), fault.resource);
    return request ? request : doc_get(doc_get(resources, "limits"), fault.resource);
}

berth_status pod_read_spec(const struct doc_source *source, const struct doc_node *metadata,
                           const struct doc_node *spec, bool names_optional, struct berth_pod *pod)
{
    static const char *const keys[] = {"containers", "initContainers",   "resources", "resourceClaims",
                                       "overhead",   "runtimeClassName", "os",        NULL};
    doc_warn_near_misses(source, spec, keys);
    TRY(read_metadata(source, metadata, pod));
    TRY(read_containers(source, spec, names_optional, pod));
    TRY(resources_read(source, spec, &pod->whole, &pod->arena));
    TRY(pod_read_claims(source, spec, pod));
    TRY(read_runtime(source, spec, pod));
    TRY(pod_read_scheduling(source, spec, pod));
    if (pod->volumes.wanted)
        TRY(pod_read_volumes(source, spec, pod));
    struct pod_fault fault;
    berth_status status = pod_check(pod, &fault, source->error);
    return status == BERTH_OK ? status : doc_wrap(source, node_at_fault(spec, pod, fault), status);
}
