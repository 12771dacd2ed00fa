/* The PodResources API, v1 and v1alpha1, answered from a view of the node. */
#include <string.h>

#include "base/id_list.h"
#include "base/table.h"
#include "rpc/pod_resources_v1alpha1.pb-c.h"
#include "tools/agent/agent.h"

/* The answer points into the view until it is detached. */
struct answer {
    struct arena *arena;
    const berth_view *view;
    struct table devices; /* by device_key */
    berth_node *node;
    const berth_prepared *prepared; /* for the pod in hand; NULL when it has no claim, or has just gone */
    bool v1alpha1;
    bool failed;
};

static void answer_free(struct answer *answer)
{
    table_free(&answer->devices);
    berth->view_free(answer->view);
}

/* Adds a new message to a repeated field. Evaluates to it, or to NULL when out of memory. */
#define ADD(answer, owner, field, type)                                                                      \
    add_message(answer, ARENA_PUSH((answer)->arena, (owner)->field, (owner)->n_##field),                     \
                &v1__##type##__descriptor)

static void *add_message(struct answer *answer, void *slot, const ProtobufCMessageDescriptor *type)
{
    void *message = slot ? proto_new(answer->arena, type) : NULL;
    answer->failed |= !message;
    if (slot)
        memcpy(slot, &message, sizeof message);
    return message;
}

static V1__Topology *topology_of(struct answer *answer, berth_id_list numa_nodes)
{
    V1__Topology *topology = NULL;
    if (!numa_nodes.count || !add_message(answer, &topology, &v1__topology__descriptor))
        return NULL;
    for (size_t i = 0; i < numa_nodes.count; i++) {
        V1__NumaNode *node = ADD(answer, topology, nodes, numa_node);
        if (node)
            node->id = numa_nodes.ids[i];
    }
    return topology;
}

/* `held` has the three fields that a container and the whole node have in common. */
static void add_device(struct answer *answer, V1__Allocatable *held, const char *resource,
                       const char *const *id, berth_id_list numa_nodes)
{
    for (size_t i = 0; i < MAX(numa_nodes.count, 1); i++) {
        V1__Devices *entry = ADD(answer, held, devices, devices);
        if (!entry)
            return;
        entry->resource_name = (char *)resource;
        entry->device_ids = (char **)id;
        entry->n_device_ids = 1;
        if (numa_nodes.count && !answer->v1alpha1)
            entry->topology = topology_of(answer, (berth_id_list){&numa_nodes.ids[i], 1});
    }
}

static void add_cpu(struct answer *answer, V1__Allocatable *held, uint32_t id)
{
    int64_t *slot = ARENA_PUSH(answer->arena, held->cpu_ids, held->n_cpu_ids);
    answer->failed |= !slot;
    if (slot)
        *slot = id;
}

static void add_memory(struct answer *answer, V1__Allocatable *held, const char *type, int64_t bytes,
                       berth_id_list numa_nodes)
{
    V1__Memory *memory = ADD(answer, held, memory, memory);
    if (!memory)
        return;
    memory->memory_type = (char *)type;
    memory->size = (uint64_t)bytes;
    memory->topology = topology_of(answer, numa_nodes);
}

/* A resource's name has no space. */
static const char *device_key(struct answer *answer, const char *resource, const char *id)
{
    const char *key = arena_printf(answer->arena, "%s %s", resource, id);
    answer->failed |= !key;
    return key ? key : "";
}

static void index_held_devices(struct answer *answer)
{
    for (size_t i = 0; i < answer->view->device_count; i++) {
        const berth_device_view *device = answer->view->devices[i];
        if (device->resource && device->held)
            answer->failed |= !table_put(&answer->devices, device_key(answer, device->resource, device->id),
                                         (void *)device);
    }
}

static void add_grant(struct answer *answer, V1__Allocatable *held, const berth_device_grant *grant)
{
    for (size_t i = 0; i < grant->id_count; i++) {
        const berth_device_view *device =
            table_get(&answer->devices, device_key(answer, grant->resource, grant->ids[i]));
        add_device(answer, held, grant->resource, &grant->ids[i],
                   device ? device->numa_nodes : (berth_id_list){0});
    }
}

/* With a NULL `request`, whether the container uses any of the claim. */
static bool uses(const berth_placement *container, const char *claim, const char *request)
{
    for (size_t i = 0; i < container->claim_use_count; i++) {
        const berth_claim_use *use = container->claim_uses[i];
        if (strcmp(use->claim, claim) != 0)
            continue;
        size_t length = use->request ? strlen(use->request) : 0;
        if (!request || !length ||
            (strncmp(request, use->request, length) == 0 && (!request[length] || request[length] == '/')))
            return true;
    }
    return false;
}

static char *copy_string(struct answer *answer, const char *string)
{
    char *copy = arena_strdup(answer->arena, string);
    answer->failed |= !copy;
    return copy;
}

static void add_claim_resource(struct answer *answer, V1__Claim *claim, const berth_prepared_device *device)
{
    V1__ClaimResource *resource = ADD(answer, claim, resources, claim_resource);
    if (!resource)
        return;
    resource->driver_name = copy_string(answer, device->driver);
    resource->pool_name = copy_string(answer, device->pool);
    resource->device_name = copy_string(answer, device->device);
    if (device->share_id)
        resource->share_id = copy_string(answer, device->share_id);
    for (size_t i = 0; i < device->cdi_device_count; i++) {
        V1__CdiDevice *cdi = ADD(answer, resource, cdi_devices, cdi_device);
        if (cdi)
            cdi->name = copy_string(answer, device->cdi_devices[i]);
    }
}

static bool uses_prepared(const berth_placement *container, const berth_prepared_device *device)
{
    for (size_t i = 0; i < device->request_count; i++)
        if (uses(container, device->claim, device->requests[i]))
            return true;
    return !device->request_count;
}

/* As with the kubelet, the devices are those that the drivers' answers name. */
static void add_claim(struct answer *answer, V1__Container *message, const berth_decision *pod,
                      const berth_placement *container, const berth_claim_allocation *allocation)
{
    V1__Claim *claim = uses(container, allocation->name, NULL) ? ADD(answer, message, claims, claim) : NULL;
    if (!claim)
        return;
    claim->claim_name = (char *)allocation->claim_name;
    claim->claim_namespace = (char *)pod->namespace_name;
    for (size_t i = 0; answer->prepared && i < answer->prepared->device_count; i++) {
        const berth_prepared_device *device = answer->prepared->devices[i];
        if (strcmp(device->claim, allocation->name) == 0 && uses_prepared(container, device))
            add_claim_resource(answer, claim, device);
    }
}

static void add_container(struct answer *answer, V1__Pod *owner, const berth_decision *pod,
                          const berth_placement *container)
{
    V1__Allocatable held = V1__ALLOCATABLE__INIT;
    for (size_t i = 0; i < container->device_count; i++)
        add_grant(answer, &held, container->devices[i]);
    V1__Container *message = ADD(answer, owner, containers, container);
    if (!message)
        return;
    message->name = (char *)container->name;
    message->devices = held.devices;
    message->n_devices = held.n_devices;
    if (answer->v1alpha1)
        return;
    berth_id_list cpus = container->cpus.count ? container->cpus : container->pod_shared_cpus;
    for (size_t i = 0; i < cpus.count; i++)
        add_cpu(answer, &held, cpus.ids[i]);
    message->cpu_ids = held.cpu_ids;
    message->n_cpu_ids = held.n_cpu_ids;
    /* A pool's memory is listed once, since exporters add up the containers'. */
    bool is_last = container == pod->containers[pod->container_count - 1];
    const berth_placement *charged = pod->pool && is_last ? pod->pool : container;
    for (size_t i = 0; i < charged->block_count; i++)
        add_memory(answer, &held, charged->blocks[i]->type, charged->blocks[i]->bytes,
                   charged->blocks[i]->numa_nodes);
    message->memory = held.memory;
    message->n_memory = held.n_memory;
    for (size_t i = 0; i < pod->claim_count; i++)
        add_claim(answer, message, pod, container, pod->claims[i]);
}

static void fill_pod(struct answer *answer, V1__Pod *message, const berth_decision *pod)
{
    if (!message)
        return;
    message->name = (char *)pod->name;
    message->namespace_ = (char *)pod->namespace_name;
    if (pod->claim_count)
        answer->failed |=
            berth->list_prepared(answer->node, pod->uid, &answer->prepared, NULL) == BERTH_NO_MEMORY;
    for (size_t i = 0; i < pod->container_count; i++)
        if (pod->containers[i]->role == BERTH_ROLE_APP ||
            (pod->containers[i]->role == BERTH_ROLE_SIDECAR && !answer->v1alpha1))
            add_container(answer, message, pod, pod->containers[i]);
    berth->prepared_free(STEAL(answer->prepared));
}

static berth_status fill_list(struct answer *answer, struct rpc_exchange *exchange, berth_error *error)
{
    (void)error;
    V1__ListResponse *response = exchange->response;
    for (size_t i = 0; i < answer->view->pod_count; i++)
        fill_pod(answer, ADD(answer, response, pods, pod), answer->view->pods[i]->decision);
    return BERTH_OK;
}

/* As with the kubelet, v1alpha1 has only the devices of app containers. */
static berth_status fill_list_v1alpha1(struct answer *answer, struct rpc_exchange *exchange,
                                       berth_error *error)
{
    answer->v1alpha1 = true;
    return fill_list(answer, exchange, error);
}

static berth_status fill_one(struct answer *answer, struct rpc_exchange *exchange, berth_error *error)
{
    const V1__GetRequest *request = exchange->request;
    V1__GetResponse *response = exchange->response;
    Berth__V1__Pod wanted = {.namespace_ = request->pod_namespace, .name = request->pod_name, .uid = ""};
    const berth_decision *pod = find_pod(answer->view, &wanted);
    if (!pod)
        return FAIL(error, BERTH_NOT_FOUND, "pod %s in namespace %s not found", request->pod_name,
                    request->pod_namespace);
    fill_pod(answer, add_message(answer, &response->pod, &v1__pod__descriptor), pod);
    return BERTH_OK;
}

static void add_allocatable_memory(struct answer *answer, V1__Allocatable *response, size_t numa)
{
    const berth_view *view = answer->view;
    for (size_t i = 0; i < view->resource_count; i++) {
        const berth_resource_view *resource = view->resources[i];
        if (is_memory(resource->name) && resource->numa_allocatable && resource->numa_allocatable[numa])
            add_memory(answer, response, resource->name, resource->numa_allocatable[numa],
                       (berth_id_list){&view->machine->numa_nodes[numa]->id, 1});
    }
}

/* As with the kubelet, a manager that pins nothing has nothing allocatable. */
static berth_status fill_allocatable(struct answer *answer, struct rpc_exchange *exchange, berth_error *error)
{
    (void)error;
    const berth_view *view = answer->view;
    for (size_t i = 0; i < view->device_count; i++) {
        const berth_device_view *device = view->devices[i];
        if (device->resource && device->healthy)
            add_device(answer, exchange->response, device->resource, &device->id, device->numa_nodes);
    }
    for (size_t i = 0; view->static_cpu && i < view->machine->cpu_count; i++)
        if (!id_list_has(view->reserved_cpus, view->machine->cpus[i]->id))
            add_cpu(answer, exchange->response, view->machine->cpus[i]->id);
    for (size_t numa = 0; view->static_memory && numa < view->machine->numa_count; numa++)
        add_allocatable_memory(answer, exchange->response, numa);
    return BERTH_OK;
}

static berth_status answer_with(struct agent *agent, struct rpc_exchange *exchange,
                                __typeof__(fill_list) *fill, berth_error *error)
{
    CLEANUP(answer_free) struct answer answer = {exchange->arena, .node = agent->node};
    TRY(berth->node_view(agent->node, &answer.view, error));
    index_held_devices(&answer);
    TRY(fill(&answer, exchange, error));
    return answer.failed ? FAIL_MEMORY(error) : response_detach(exchange, error);
}

#define DEFINE_METHOD(method)                                                                                \
    static berth_status method(struct agent *agent, struct rpc_exchange *exchange, berth_error *error)       \
    {                                                                                                        \
        return answer_with(agent, exchange, fill_##method, error);                                           \
    }                                                                                                        \
    DEFINE_HANDLER(method)

DEFINE_METHOD(list)
DEFINE_METHOD(list_v1alpha1)
DEFINE_METHOD(one)
DEFINE_METHOD(allocatable)

berth_status pod_resources_open(struct agent *agent, const char *socket, struct rpc_server **server,
                                berth_error *error)
{
    static const struct rpc_route routes[] = {
        {&v1__pod_resources_lister__descriptor, "List", on_list},
        {&v1__pod_resources_lister__descriptor, "Get", on_one},
        {&v1__pod_resources_lister__descriptor, "GetAllocatableResources", on_allocatable},
        {&v1alpha1__pod_resources_lister__descriptor, "List", on_list_v1alpha1},
    };
    return rpc_server_open(server, socket, routes, COUNT_OF(routes), agent, error);
}
