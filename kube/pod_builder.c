/* The public functions that build, copy and free a pod. */
#include "kube/pod.h"

#include <string.h>

#include "base/error.h"
#include "kube/pod_check.h"
#include "kube/resource.h"

berth_status berth_pod_new(const char *namespace_name, const char *name, const char *uid, berth_pod **pod,
                           berth_error *error)
{
    if (!namespace_name || !*namespace_name)
        namespace_name = "default";
    TRY(pod_check_name(namespace_name, "the namespace", error));
    TRY(pod_check_name(name, "the pod's name", error));
    char derived[UID_SIZE];
    if (!uid || !*uid) {
        derive_uid("Pod", namespace_name, name, derived);
        uid = derived;
    }
    TRY(pod_check_name(uid, "the pod's uid", error));
    const berth_pod named = {.info = {sizeof(berth_pod_info), namespace_name, name, uid}};
    berth_pod *made = calloc(1, sizeof *made);
    if (!made || !pod_copy_parts(&named, made, &made->arena)) {
        berth_pod_free(made);
        return FAIL_MEMORY(error);
    }
    *pod = made;
    return BERTH_OK;
}

static struct container *find_container(berth_pod *pod, const char *name)
{
    for (size_t i = 0; i < pod->container_count; i++)
        if (strcmp(pod->containers[i].name, name) == 0)
            return &pod->containers[i];
    return NULL;
}

/* A copy of an array with `item` at its end, or NULL. */
static void *with_item(berth_pod *pod, const void *array, size_t count, const void *item, size_t size)
{
    char *longer = arena_zeroed(&pod->arena, count + 1, size);
    if (longer && count)
        memcpy(longer, array, count * size);
    if (longer)
        memcpy(longer + count * size, item, size);
    pod->finished &= !longer;
    return longer;
}

berth_status berth_pod_add_container(berth_pod *pod, const char *name, berth_role role, berth_error *error)
{
    TRY(pod_check_name(name, "a container's name", error));
    if ((unsigned)role > BERTH_ROLE_SIDECAR)
        return FAIL(error, BERTH_BAD_INPUT, "container %s: unknown role %u", name, (unsigned)role);
    if (find_container(pod, name))
        return FAIL(error, BERTH_BAD_INPUT, "two containers are named \"%s\"", name);
    if (pod->container_count == BERTH_MAX_CONTAINERS)
        return FAIL(error, BERTH_BAD_INPUT, "more than the limit of %d containers in a pod",
                    BERTH_MAX_CONTAINERS);
    struct container added = {.name = arena_strdup(&pod->arena, name), .role = role};
    struct container *containers =
        added.name ? with_item(pod, pod->containers, pod->container_count, &added, sizeof added) : NULL;
    if (!containers)
        return FAIL_MEMORY(error);
    pod->containers = containers;
    size_t at = pod->container_count++;
    for (; role != BERTH_ROLE_APP && at > 0 && pod->containers[at - 1].role == BERTH_ROLE_APP; at--)
        pod->containers[at] = pod->containers[at - 1];
    pod->containers[at] = added;
    return BERTH_OK;
}

static berth_status set_resource(berth_pod *pod, struct container *target, const char *name,
                                 const char *request, const char *limit, berth_error *error)
{
    if (!name)
        return FAIL(error, BERTH_BAD_INPUT, "the resource's name is missing");
    pod->reported_qos = QOS_NOT_REPORTED;
    if (!request && !limit) {
        container_remove_resource(target, name);
        pod->finished = false;
        return BERTH_OK;
    }
    struct container_resource resource;
    TRY(resource_init(&resource, name, error));
    if (limit)
        TRY(resource_set_limit(&resource, limit, error));
    if (request)
        TRY(resource_set_request(&resource, request, error));
    if (!arena_keep_string(&pod->arena, &resource.name) ||
        !container_put_resource(target, &resource, &pod->arena))
        return FAIL_MEMORY(error);
    pod->finished = false;
    return BERTH_OK;
}

berth_status berth_pod_set_resource(berth_pod *pod, const char *container, const char *resource,
                                    const char *request, const char *limit, berth_error *error)
{
    struct container *target = container ? find_container(pod, container) : &pod->whole;
    if (container && !target)
        return FAIL(error, BERTH_NOT_FOUND, "pod %s has no container \"%s\"", pod->info.name, container);
    return set_resource(pod, target, resource, request, limit, error);
}

berth_status berth_pod_set_overhead(berth_pod *pod, const char *resource, const char *quantity,
                                    berth_error *error)
{
    return set_resource(pod, &pod->overhead, resource, quantity, NULL, error);
}

berth_status berth_pod_set_annotation(berth_pod *pod, const char *key, const char *value, berth_error *error)
{
    if (!key || !value)
        return FAIL(error, BERTH_BAD_INPUT, "an annotation needs a key and a value");
    struct annotation annotation = {key, value};
    if (!arena_keep_string(&pod->arena, &annotation.key) ||
        !arena_keep_string(&pod->arena, &annotation.value))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < pod->annotation_count; i++) {
        if (strcmp(pod->annotations[i].key, key) == 0) {
            pod->annotations[i] = annotation;
            return BERTH_OK;
        }
    }
    struct annotation *annotations =
        with_item(pod, pod->annotations, pod->annotation_count, &annotation, sizeof annotation);
    if (!annotations)
        return FAIL_MEMORY(error);
    pod->annotations = annotations;
    pod->annotation_count++;
    return BERTH_OK;
}

berth_status berth_pod_set_os(berth_pod *pod, const char *label, const char *name, berth_error *error)
{
    if (!arena_keep_string(&pod->arena, &label) || !arena_keep_string(&pod->arena, &name))
        return FAIL_MEMORY(error);
    pod->os_label = label;
    pod->os_name = name;
    pod->finished = false;
    return BERTH_OK;
}

berth_status berth_pod_add_claim(berth_pod *pod, const char *name, const char *claim_name,
                                 const char *template_name, berth_error *error)
{
    TRY(pod_check_name(name, "a claim's name", error));
    if (!claim_name == !template_name)
        return FAIL(error, BERTH_BAD_INPUT, "claim %s needs either a ResourceClaim or a template", name);
    struct pod_claim claim = {.name = name, .claim_name = claim_name, .template_name = template_name};
    bool kept = arena_keep_string(&pod->arena, &claim.name) &&
                arena_keep_string(&pod->arena, &claim.claim_name) &&
                arena_keep_string(&pod->arena, &claim.template_name);
    struct pod_claim *claims =
        kept ? with_item(pod, pod->claims, pod->claim_count, &claim, sizeof claim) : NULL;
    if (!claims)
        return FAIL_MEMORY(error);
    pod->claims = claims;
    pod->claim_count++;
    return BERTH_OK;
}

berth_status berth_pod_use_claim(berth_pod *pod, const char *container, const char *claim,
                                 const char *request, berth_error *error)
{
    TRY(pod_check_name(container, "a container's name", error));
    TRY(pod_check_name(claim, "a claim's name", error));
    struct container *user = find_container(pod, container);
    if (!user)
        return FAIL(error, BERTH_NOT_FOUND, "pod %s has no container \"%s\"", pod->info.name, container);
    berth_claim_use use = {sizeof use, claim, request};
    bool kept = arena_keep_string(&pod->arena, &use.claim) && arena_keep_string(&pod->arena, &use.request);
    berth_claim_use *uses =
        kept ? with_item(pod, user->claim_uses, user->claim_use_count, &use, sizeof use) : NULL;
    if (!uses)
        return FAIL_MEMORY(error);
    user->claim_uses = uses;
    user->claim_use_count++;
    return BERTH_OK;
}

berth_status berth_pod_finish(berth_pod *pod, berth_error *error)
{
    if (pod->finished)
        return BERTH_OK;
    TRY(error_wrap(error, pod_check(pod, &(struct pod_fault){0}, error), "pod %s", pod->info.name));
    return pod_summarize(pod, error);
}

/* The copy is another pod, so it loses the original's UID, rejection, reported amounts and generated claims.
 */
static bool rename_pod(struct berth_pod *pod, const char *name)
{
    pod->info.name = arena_strdup(&pod->arena, name);
    pod->info.uid = pod->info.kubelet_reason = NULL;
    pod->resize_infeasible = false;
    pod->whole.status = (struct container_status){0};
    for (size_t i = 0; i < pod->container_count; i++)
        pod->containers[i].status = (struct container_status){0};
    for (size_t i = 0; i < pod->claim_count; i++)
        pod->claims[i].generated_name = NULL;
    return pod->info.name;
}

berth_status berth_pod_copy(const berth_pod *pod, const char *name, berth_pod **copy, berth_error *error)
{
    if (name)
        TRY(pod_check_name(name, "the pod's name", error));
    CLEANUP(berth_pod_freep) berth_pod *made = calloc(1, sizeof *made);
    if (!made || !pod_copy_parts(pod, made, &made->arena) || (name && !rename_pod(made, name)))
        return FAIL_MEMORY(error);
    TRY(pod->finished ? pod_summarize(made, error) : berth_pod_finish(made, error));
    *copy = STEAL(made);
    return BERTH_OK;
}

const berth_pod_info *berth_pod_describe(const berth_pod *pod)
{
    return &pod->info;
}

void berth_pod_free(berth_pod *pod)
{
    if (!pod)
        return;
    arena_free(&pod->arena);
    free(pod);
}
