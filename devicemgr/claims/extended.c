/* Extended resources that a DeviceClass serves: the claim that the scheduler makes for them.
 * A function that returns bool gives false when out of memory. */
#include "devicemgr/claims/store.h"
#include "devicemgr/manager.h"
#include "kube/pod_check.h"

#define CLASS_PREFIX "deviceclass.resource.kubernetes.io/"

struct extension {
    struct arena *arena;
    const berth_pod *pod;
    struct dra_claim spec;
    berth_request_mapping *mappings;
    size_t mapping_count;
};

static bool is_newer(const berth_object *a, const berth_object *b)
{
    if (a->device_class.created != b->device_class.created)
        return a->device_class.created > b->device_class.created;
    return strcmp(a->name, b->name) < 0;
}

/* NULL when none serves it. */
static const berth_object *find_class(const struct claim_store *store, const char *resource)
{
    if (starts_with(resource, CLASS_PREFIX)) {
        const struct known_object *named = store_find(store, DRA_CLASS, resource + strlen(CLASS_PREFIX));
        return named ? named->object : NULL;
    }
    const berth_object *newest = NULL;
    FOR_EACH_VALUE (const struct known_object, known, &store->objects[DRA_CLASS]) {
        const char *served = known->object->device_class.extended_resource;
        if (served && strcmp(served, resource) == 0 && (!newest || is_newer(known->object, newest)))
            newest = known->object;
    }
    return newest;
}

static int64_t amount_of(const struct container *container, const char *resource)
{
    const struct container_resource *found = container_resource(container, resource);
    return found ? found->request : 0;
}

/* After the container's place in the pod, and the resource's in the container. */
static const char *name_request(const struct extension *extension, const struct container *container,
                                const char *resource)
{
    return arena_printf(extension->arena, "container-%td-request-%td", container - extension->pod->containers,
                        container_resource(container, resource) - container->resources);
}

static bool add_request(struct extension *extension, const char *name, const char *class_name, int64_t count)
{
    struct dra_request *request =
        ARENA_PUSH(extension->arena, extension->spec.requests, extension->spec.request_count);
    struct dra_alternative *exact = ARENA_NEW(extension->arena, struct dra_alternative, 1);
    if (!name || !request || !exact)
        return false;
    *exact = (struct dra_alternative){name, class_name, .count = (uint32_t)MIN(count, INT32_MAX)};
    *request = (struct dra_request){name, exact, 1};
    return true;
}

static bool add_mapping(struct extension *extension, const struct container *container, const char *resource,
                        const char *request)
{
    berth_request_mapping *mapping =
        request ? ARENA_PUSH(extension->arena, extension->mappings, extension->mapping_count) : NULL;
    if (mapping)
        *mapping = (berth_request_mapping){sizeof *mapping, container->name, resource, request};
    return mapping;
}

/* Maps a plain init container to the requests of the sidecars and app containers after it, until they cover
 * `lack`. */
static bool reuse_later_requests(struct extension *extension, const struct container *init,
                                 const char *resource, int64_t *lack)
{
    const struct container *end = extension->pod->containers + extension->pod->container_count;
    for (const struct container *later = init + 1; *lack > 0 && later < end; later++) {
        int64_t amount = later->role == BERTH_ROLE_INIT ? 0 : amount_of(later, resource);
        if (amount && !add_mapping(extension, init, resource, name_request(extension, later, resource)))
            return false;
        *lack -= amount;
    }
    return true;
}

/* One more request, named after the first container with the greatest lack, serves all that lack something.
 */
static bool serve_init_containers(struct extension *extension, const char *resource, const char *class_name)
{
    static const char lacking[] = "";
    const struct container *neediest = NULL;
    int64_t greatest = 0;
    size_t first_mapping = extension->mapping_count;
    for (EACH_OF(container, extension->pod->containers, extension->pod->container_count)) {
        int64_t lack = container->role == BERTH_ROLE_INIT ? amount_of(container, resource) : 0;
        if (!reuse_later_requests(extension, container, resource, &lack) ||
            (lack > 0 && !add_mapping(extension, container, resource, lacking)))
            return false;
        neediest = lack > greatest ? container : neediest;
        greatest = MAX(greatest, lack);
    }
    if (!neediest)
        return true;
    const char *name = name_request(extension, neediest, resource);
    for (size_t i = first_mapping; i < extension->mapping_count; i++) {
        if (extension->mappings[i].request == lacking)
            extension->mappings[i].request = name;
    }
    return add_request(extension, name, class_name, greatest);
}

static bool serve(struct extension *extension, const char *resource, const char *class_name, bool reuses)
{
    for (EACH_OF(container, extension->pod->containers, extension->pod->container_count)) {
        int64_t amount = amount_of(container, resource);
        if (!amount || (reuses && container->role == BERTH_ROLE_INIT))
            continue;
        const char *name = name_request(extension, container, resource);
        if (!add_request(extension, name, class_name, amount) ||
            !add_mapping(extension, container, resource, name))
            return false;
    }
    return !reuses || serve_init_containers(extension, resource, class_name);
}

/* A NULL `container` stands for any. */
static bool is_mapped(const berth_request_mapping *mappings, size_t count, const char *container,
                      const char *resource)
{
    for (EACH_OF(mapping, mappings, count)) {
        if (strcmp(mapping->resource, resource) == 0 &&
            (!container || strcmp(mapping->container, container) == 0))
            return true;
    }
    return false;
}

static int compare_requests(const void *a, const void *b)
{
    return strcmp(((const struct dra_request *)a)->name, ((const struct dra_request *)b)->name);
}

static bool make_claim(struct extension *extension, const struct claim_store *store,
                       const struct device_manager *plugins)
{
    const struct extended_claim *status = &extension->pod->extended_claim;
    const struct kubelet_behaviour *behaviour = &store->config->behaviour;
    bool reuses = behaviour->has[RULE_DRA_FROM_1_35] || !behaviour->version_given;
    for (EACH_OF(request, extension->pod->info.requests, extension->pod->info.request_count)) {
        const char *resource = (*request)->resource;
        const berth_object *device_class = strchr(resource, '/') ? find_class(store, resource) : NULL;
        const struct device_resource *plugin = device_class ? device_manager_find(plugins, resource) : NULL;
        bool is_plugins = plugin && plugin->healthy_count &&
                          !is_mapped(status->mappings, status->mapping_count, NULL, resource);
        if (device_class && !is_plugins && !serve(extension, resource, device_class->name, reuses))
            return false;
    }
    if (extension->spec.request_count)
        qsort(extension->spec.requests, extension->spec.request_count, sizeof(struct dra_request),
              compare_requests);
    return true;
}

static bool extend_container(const struct extension *extension, struct container *container)
{
    const struct extended_claim *status = &extension->pod->extended_claim;
    berth_claim_use *uses =
        ARENA_NEW(extension->arena, berth_claim_use, container->claim_use_count + extension->mapping_count);
    container->resources = arena_copy(extension->arena, container->resources,
                                      container->resource_count * sizeof *container->resources);
    if (!uses || !container->resources)
        return false;
    for (size_t i = 0; i < container->claim_use_count; i++)
        uses[i] = container->claim_uses[i];
    container->claim_uses = uses;
    for (EACH_OF(mapping, extension->mappings, extension->mapping_count)) {
        if (strcmp(mapping->container, container->name) == 0)
            uses[container->claim_use_count++] =
                (berth_claim_use){sizeof *uses, BERTH_EXTENDED_RESOURCE_CLAIM, mapping->request};
    }
    for (EACH_OF(resource, container->resources, container->resource_count))
        resource->from_claim =
            resource->kind == RESOURCE_EXTENDED &&
            (is_mapped(extension->mappings, extension->mapping_count, container->name, resource->name) ||
             is_mapped(status->mappings, status->mapping_count, container->name, resource->name));
    return true;
}

static bool leave_out_of_requests(berth_pod *pod, struct arena *arena)
{
    const berth_amount **requests = ARENA_NEW(arena, const berth_amount *, pod->info.request_count);
    size_t count = 0;
    for (size_t i = 0; requests && i < pod->info.request_count; i++) {
        berth_amount request = *pod->info.requests[i];
        struct effective rest = {0};
        bool is_claimed = false;
        for (EACH_OF(container, pod->containers, pod->container_count)) {
            const struct container_resource *own = container_resource(container, request.resource);
            is_claimed |= own && own->from_claim;
            effective_add(&rest, container->role, own && !own->from_claim ? own->request : 0);
        }
        request.amount = is_claimed ? rest.peak : request.amount;
        if (request.amount && !(requests[count++] = arena_copy(arena, &request, sizeof request)))
            return false;
    }
    pod->info.requests = requests;
    pod->info.request_count = count;
    return requests;
}

/* The claim is the pod's own, as one from a template is. */
static bool add_claim(const struct extension *extension, berth_pod *pod)
{
    struct pod_claim *claims = ARENA_NEW(extension->arena, struct pod_claim, pod->claim_count + 1);
    const struct dra_claim *spec = arena_copy(extension->arena, &extension->spec, sizeof *spec);
    if (!claims || !spec)
        return false;
    for (size_t i = 0; i < pod->claim_count; i++)
        claims[i] = pod->claims[i];
    claims[pod->claim_count++] = (struct pod_claim){BERTH_EXTENDED_RESOURCE_CLAIM, NULL,
                                                    BERTH_EXTENDED_RESOURCE_CLAIM, pod->extended_claim.name};
    pod->claims = claims;
    pod->extended_claim = (struct extended_claim){pod->extended_claim.name, extension->mappings,
                                                  extension->mapping_count, spec};
    return true;
}

bool claim_store_extend_pod(const struct claim_store *store, const struct device_manager *plugins,
                            const berth_pod **pod, struct arena *arena)
{
    const struct extended_claim *status = &(*pod)->extended_claim;
    if ((!status->name && !store->objects[DRA_CLASS].count) ||
        !store->config->behaviour.has[GATE_DRA_EXTENDED_RESOURCE])
        return true;
    struct extension extension = {arena, *pod};
    const char *key =
        status->name ? arena_printf(arena, "%s/%s", (*pod)->info.namespace_name, status->name) : "";
    if (key && *key && store_find(store, DRA_CLAIM, key)) {
        extension.mappings = status->mappings;
        extension.mapping_count = status->mapping_count;
    } else if (!key || !make_claim(&extension, store, plugins)) {
        return false;
    }
    if (!extension.mapping_count && !status->mapping_count)
        return true;

    berth_pod *copy = arena_copy(arena, *pod, sizeof *copy);
    if (!copy || !(copy->containers =
                       arena_copy(arena, copy->containers, copy->container_count * sizeof *copy->containers)))
        return false;
    for (EACH_OF(container, copy->containers, copy->container_count)) {
        if (!extend_container(&extension, container))
            return false;
    }
    *pod = copy;
    return leave_out_of_requests(copy, arena) && (!extension.mapping_count || add_claim(&extension, copy));
}
