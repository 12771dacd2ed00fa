#include "kube/pinning.h"

#include <string.h>

#include <berth/given.h>

#include "kube/pod_check.h"

/* What the API server adds for a resource that a container names. False when out of memory. */
static bool fill_from_container(struct berth_pod *pod, const struct container_resource *named)
{
    const struct container_resource *own = container_resource(&pod->filled_whole, named->name);
    if (own && (own->has_request || !is_resizable(named)))
        return true;
    struct container_resource filled = own ? *own : (struct container_resource){named->name, named->kind};
    filled.request = pod_effective_request(pod, named->name);
    filled.has_request = true;
    if (named->kind == RESOURCE_HUGEPAGES) {
        filled.limit = filled.request;
        filled.has_limit = true;
    }
    return container_put_resource(&pod->filled_whole, &filled, &pod->arena);
}

static bool fill_from_containers(struct berth_pod *pod, bool hugepages)
{
    for (EACH_OF(container, pod->containers, pod->container_count))
        for (EACH_OF(named, container->resources, container->resource_count))
            if ((hugepages ? named->kind == RESOURCE_HUGEPAGES : is_resizable(named)) &&
                !fill_from_container(pod, named))
                return false;
    return true;
}

bool pod_fill_whole(struct berth_pod *pod)
{
    struct container *filled = &pod->filled_whole;
    *filled = (struct container){0};
    if (!pod_is_pod_level(pod))
        return true;
    filled->resources =
        arena_copy(&pod->arena, pod->whole.resources, pod->whole.resource_count * sizeof *filled->resources);
    filled->resource_count = filled->resources ? pod->whole.resource_count : 0;
    if (!filled->resources || !fill_from_containers(pod, true))
        return false;
    bool has_limit = false;
    for (EACH_OF(resource, filled->resources, filled->resource_count))
        has_limit |= resource->has_limit;
    return !has_limit || fill_from_containers(pod, false);
}

bool container_stands_alone(const struct container *container)
{
    size_t guaranteed = 0;
    for (EACH_OF(resource, container->resources, container->resource_count))
        guaranteed += is_resizable(resource) && resource->limit > 0 && resource->request == resource->limit;
    return guaranteed == RESIZABLE_COUNT;
}

static bool all_stand_alone(const struct berth_pod *pod)
{
    for (EACH_OF(container, pod->containers, pod->container_count))
        if (!container_stands_alone(container))
            return false;
    return true;
}

bool spec_is_guaranteed(const struct berth_pod *pod)
{
    return pod_is_pod_level(pod) ? container_stands_alone(&pod->filled_whole) : all_stand_alone(pod);
}

bool managers_see_whole_pod(const berth_config *config, const struct berth_pod *pod)
{
    return pod_is_pod_level(pod) && config->behaviour.has[GATE_POD_LEVEL_MANAGERS] && config->pod_scope &&
           !config->kubelet_topology_manager.policy &&
           (config->policy_plugin || strcmp(config->topology_policy, "none") != 0);
}

enum pinning pod_pinning(const berth_config *config, const struct berth_pod *pod)
{
    const bool *has = config->behaviour.has;
    if (pod_is_pod_level(pod) && !has[GATE_POD_LEVEL_RESOURCES] && !has[RULE_POD_LEVEL_IS_NOT_PINNED])
        return all_stand_alone(pod) ? PINS_ALL : PINS_NOTHING;
    if (!pod->guaranteed)
        return PINS_NOTHING;
    if (!pod_is_pod_level(pod) || !has[RULE_POD_LEVEL_IS_NOT_PINNED])
        return PINS_ALL;
    if (!has[GATE_POD_LEVEL_MANAGERS])
        return PINS_NOTHING;
    return managers_see_whole_pod(config, pod) ? PINS_POOLS : PINS_STANDALONE;
}

static bool is_listed(const char *list, const char *name)
{
    for (size_t length; list += strspn(list, ", "), (length = strcspn(list, ", ")); list += length)
        if ((length == 1 && *list == '*') || (strncmp(list, name, length) == 0 && !name[length]))
            return true;
    return false;
}

bool is_pinned_by_annotation(const berth_config *config, const struct berth_pod *pod,
                             const struct container *container)
{
    const char *list = config->allows_pin_annotation ? pod_annotation(pod, BERTH_PIN_ANNOTATION) : NULL;
    const struct container_resource *cpu = list ? container_resource(container, "cpu") : NULL;
    return cpu && cpu->request && cpu->request % 1000 == 0 && is_listed(list, container->name);
}
