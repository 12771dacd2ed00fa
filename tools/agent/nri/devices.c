/* The devices that the kubelet gave a pod. NRI does not name them, so PodResources is asked. */
#include <string.h>

#include "rpc/grpc/client.h"
#include "rpc/pod_resources.pb-c.h"
#include "tools/agent/nri/plugin.h"

enum {
    RATE_LIMIT_PAUSE_MS = 20
};

bool pod_lacks_devices(const struct pod *pod)
{
    return !pod->devices_known && (pod->spec.pod ? pod->spec.has_devices : pod_may_be_pinned(pod));
}

static void forget_devices(struct pod *pod)
{
    arena_free(&pod->device_arena);
    pod->devices = NULL;
    pod->device_count = 0;
}

/* A device on several NUMA nodes may be listed once for each. */
static berth_given_device *find_device(const struct pod *pod, const berth_given_device *device)
{
    const berth_given_device *last = pod->device_count ? pod->devices[pod->device_count - 1] : NULL;
    return last && is_same_string(last->id, device->id) &&
                   is_same_string(last->container, device->container) && last->resource &&
                   is_same_string(last->resource, device->resource)
               ? (berth_given_device *)last
               : NULL;
}

static bool add_device(struct pod *pod, berth_given_device device, const V1__Topology *topology)
{
    struct arena *arena = &pod->device_arena;
    berth_given_device *kept = find_device(pod, &device);
    if (!kept) {
        device.size = sizeof device;
        if (!arena_keep_string(arena, &device.container) || !arena_keep_string(arena, &device.resource) ||
            !arena_keep_string(arena, &device.driver) || !arena_keep_string(arena, &device.pool) ||
            !arena_keep_string(arena, &device.id) || !(kept = arena_copy(arena, &device, sizeof device)) ||
            !APPEND(arena, pod->devices, pod->device_count, kept))
            return false;
    }
    uint32_t *ids = (uint32_t *)kept->numa_nodes.ids;
    for (size_t i = 0; topology && i < topology->n_nodes; i++) {
        if (topology->nodes[i]->id < 0 || topology->nodes[i]->id > UINT32_MAX)
            continue;
        if (!APPEND(arena, ids, kept->numa_nodes.count, (uint32_t)topology->nodes[i]->id))
            return false;
        kept->numa_nodes.ids = ids;
    }
    return true;
}

static bool read_container(struct pod *pod, const V1__Container *container)
{
    bool enough = true;
    for (size_t i = 0; i < container->n_devices; i++) {
        const V1__Devices *devices = container->devices[i];
        for (size_t id = 0; enough && id < devices->n_device_ids; id++)
            enough = add_device(pod,
                                (berth_given_device){.container = container->name,
                                                     .resource = devices->resource_name,
                                                     .id = devices->device_ids[id]},
                                devices->topology);
    }
    for (size_t i = 0; i < container->n_claims; i++) {
        for (size_t at = 0; enough && at < container->claims[i]->n_resources; at++) {
            const V1__ClaimResource *device = container->claims[i]->resources[at];
            enough = add_device(pod,
                                (berth_given_device){.container = container->name,
                                                     .driver = device->driver_name,
                                                     .pool = device->pool_name,
                                                     .id = device->device_name},
                                NULL);
        }
    }
    return enough;
}

static void read_pod(struct pod *pod, const V1__Pod *listed)
{
    forget_devices(pod);
    pod->devices_known = true;
    for (size_t i = 0; pod->devices_known && i < listed->n_containers; i++)
        pod->devices_known = read_container(pod, listed->containers[i]);
}

static bool call(const struct plugin *plugin, const char *method, const void *request, struct arena *arena,
                 void *response, struct rpc_status *status)
{
    for (;;) {
        int left = poll_timeout(plugin->deadline);
        const struct rpc_call rpc = {plugin->settings.pod_resources_socket,
                                     &v1__pod_resources_lister__descriptor, method, request,
                                     (unsigned)MAX(left, 1)};
        if (rpc_unary(&rpc, arena, response, status) == RPC_DONE)
            return true;
        if (status->code != RPC_RESOURCE_EXHAUSTED || left <= 2 * RATE_LIMIT_PAUSE_MS)
            return false;
        wakeup_wait(NULL, deadline_in(RATE_LIMIT_PAUSE_MS));
    }
}

static void read_list(struct pod *pod, const V1__ListResponse *list)
{
    for (size_t i = 0; i < list->n_pods; i++)
        if (strcmp(list->pods[i]->name, pod->name) == 0 &&
            strcmp(list->pods[i]->namespace_, pod->namespace_name) == 0)
            read_pod(pod, list->pods[i]);
}

/* Get is off by default before 1.34. */
static bool get(const struct plugin *plugin, struct pod *pod, struct arena *arena, struct rpc_status *status)
{
    V1__GetRequest request = V1__GET_REQUEST__INIT;
    request.pod_name = (char *)pod->name;
    request.pod_namespace = (char *)pod->namespace_name;
    const V1__GetResponse *response;
    if (call(plugin, "Get", &request, arena, &response, status) && response->pod)
        read_pod(pod, response->pod);
    return pod->devices_known;
}

berth_status devices_fetch(struct plugin *plugin, struct pod *pod, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct rpc_status status = {0};
    if (pod && get(plugin, pod, &arena, &status))
        return BERTH_OK;
    const V1__ListResponse *list;
    if (status.code == RPC_DEADLINE_EXCEEDED || !call(plugin, "List", NULL, &arena, &list, &status))
        return FAIL(error, BERTH_PLUGIN_ERROR, "PodResources failed: %s", status.message);
    FOR_EACH_VALUE (struct pod, other, &plugin->pods)
        if ((other == pod || !pod) && pod_lacks_devices(other))
            read_list(other, list);
    return !pod || pod->devices_known ? BERTH_OK
                                      : FAIL(error, BERTH_NOT_FOUND, "PodResources does not list the pod");
}

/* As in NVIDIA_VISIBLE_DEVICES=GPU-1,GPU-2. An id that is a bare number could be any setting's value. */
static bool is_in_environment(const Nri__Container *told, const char *id)
{
    size_t length = strlen(id);
    for (size_t i = 0; id[strspn(id, "0123456789")] && i < told->n_env; i++)
        for (const char *at = strchr(told->env[i], '='); at; at = strchr(at + 1, ','))
            if (strncmp(at + 1, id, length) == 0 && (!at[1 + length] || at[1 + length] == ','))
                return true;
    return false;
}

bool devices_guess(struct plugin *plugin, struct pod *pod, const Nri__Container *told)
{
    for (size_t i = 0; i < pod->device_count; i++)
        if (strcmp(pod->devices[i]->container, told->name) == 0)
            return false;
    CLEANUP(release_view) const berth_view *view = NULL;
    size_t before = pod->device_count;
    if (berth->node_view(plugin->node, &view, NULL) != BERTH_OK)
        return false;
    for (size_t i = 0; i < view->device_count; i++) {
        const berth_device_view *device = view->devices[i];
        if (device->resource && is_in_environment(told, device->id))
            add_device(
                pod,
                (berth_given_device){.container = told->name, .resource = device->resource, .id = device->id},
                NULL);
    }
    return pod->device_count > before;
}
