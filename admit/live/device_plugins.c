/* A container's calls to device plugins, and what their answers give it. */
#include <string.h>

#include "admit/live/claims.h"
#include "base/proto.h"
#include "kube/dra/model.h"

static struct plugin_strings ids_of(const berth_device_grant *grant)
{
    return (struct plugin_strings){grant->ids, grant->id_count};
}

static berth_status allocate(berth_node *node, const berth_device_grant *grant, struct arena *arena,
                             Saved__Answer *answer, berth_error *error)
{
    UNLOCK_NODE(node);
    struct plugin_manager *manager = node->live->manager;
    struct plugin_options options;
    struct plugin_allocation allocation;
    if (!manager || !device_plugin_options(manager, grant->resource, &options))
        return FAIL(error, BERTH_NOT_FOUND, "%s is not registered", grant->resource);
    TRY(device_plugin_allocate(manager, grant->resource, ids_of(grant), arena, &allocation, error));
    answer->resource = (char *)grant->resource;
    answer->allocation = (ProtobufCBinaryData){allocation.packed_size, (uint8_t *)allocation.packed};
    answer->pre_start_required = options.pre_start_required;
    return BERTH_OK;
}

berth_status call_allocate(berth_node *node, const berth_decision *pod, struct arena *arena,
                           struct answers *answers, struct blame *blame)
{
    size_t most = 0;
    for (size_t container = 0; container < pod->container_count; container++)
        most += pod->containers[container]->device_count;
    *answers = (struct answers){proto_new_repeated(arena, &saved__answer__descriptor, most), 0};
    if (!answers->items)
        return FAIL_MEMORY(&blame->error);
    for (size_t container = 0; container < pod->container_count; container++) {
        const berth_placement *placement = pod->containers[container];
        for (size_t i = 0; i < placement->device_count; i++) {
            const berth_device_grant *grant = placement->devices[i];
            if (!table_get(&node->live->plugin_resources, grant->resource))
                continue;
            Saved__Answer *answer = answers->items[answers->count++];
            answer->container = (uint32_t)container;
            TRY(blame_plugin(blame, allocate(node, grant, arena, answer, &blame->error), grant->resource,
                             placement->name));
        }
    }
    return BERTH_OK;
}

static const Saved__Answer *find_answer(struct answers answers, size_t container, const char *resource)
{
    for (size_t i = 0; i < answers.count; i++)
        if (answers.items[i]->container == container && strcmp(answers.items[i]->resource, resource) == 0)
            return answers.items[i];
    return NULL;
}

/* A plugin that is away is missed only if it asked for the call when it allocated. */
static berth_status pre_start(berth_node *node, const berth_device_grant *grant, const Saved__Answer *answer,
                              berth_error *error)
{
    struct plugin_manager *manager = node->live->manager;
    struct plugin_options options;
    if (!manager || !device_plugin_options(manager, grant->resource, &options))
        return answer && answer->pre_start_required
                   ? FAIL(error, BERTH_NOT_FOUND, "%s is not back yet, and must be called before a start",
                          grant->resource)
                   : BERTH_OK;
    if (!options.pre_start_required)
        return BERTH_OK;
    UNLOCK_NODE(node);
    return device_plugin_pre_start_container(manager, grant->resource, ids_of(grant), error);
}

berth_status call_pre_start_container(berth_node *node, const berth_decision *pod, size_t container,
                                      struct answers answers, struct blame *blame)
{
    const berth_placement *placement = pod->containers[container];
    for (size_t i = 0; i < placement->device_count; i++) {
        const berth_device_grant *grant = placement->devices[i];
        const Saved__Answer *answer = find_answer(answers, container, grant->resource);
        TRY(blame_plugin(blame, pre_start(node, grant, answer, &blame->error), grant->resource,
                         placement->name));
    }
    return BERTH_OK;
}

static berth_status unpack_answers(const berth_placement *placement, size_t container, struct answers answers,
                                   struct arena *arena, struct runtime_sources *sources, berth_error *error)
{
    sources->allocations = ARENA_NEW(arena, const struct plugin_allocation *, placement->device_count);
    struct plugin_allocation *unpacked = ARENA_NEW(arena, struct plugin_allocation, placement->device_count);
    if (!sources->allocations || !unpacked)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < placement->device_count; i++) {
        const Saved__Answer *answer = find_answer(answers, container, placement->devices[i]->resource);
        if (!answer)
            continue;
        TRY(plugin_allocation_unpack(answer->allocation.data, answer->allocation.len, arena, &unpacked[i],
                                     error));
        sources->allocations[i] = &unpacked[i];
    }
    return BERTH_OK;
}

static bool serves_request(const Saved__PreparedDevice *device, const char *request)
{
    for (size_t i = 0; request && i < device->n_requests; i++)
        if (dra_is_of_request(device->requests[i], request))
            return true;
    return !request || !device->n_requests;
}

static berth_status add_claim_use(const berth_node *node, const struct admitted_pod *admitted,
                                  const berth_claim_use *use, struct arena *arena,
                                  struct runtime_sources *sources, berth_error *error)
{
    struct prepared_devices devices = {0};
    for (size_t i = 0; i < admitted->decision.claim_count; i++)
        if (strcmp(admitted->decision.claims[i]->name, use->claim) == 0)
            TRY(claims_prepared_devices(node, admitted, admitted->decision.claims[i], arena, &devices,
                                        error));
    for (size_t i = 0; i < devices.count; i++) {
        const Saved__PreparedDevice *device = devices.items[i];
        for (size_t at = 0; at < device->n_cdi_ids && serves_request(device, use->request); at++) {
            const char **name = ARENA_PUSH(arena, sources->cdi_devices, sources->cdi_device_count);
            if (!name)
                return FAIL_MEMORY(error);
            *name = device->cdi_ids[at];
        }
    }
    return BERTH_OK;
}

berth_status describe_container(berth_node *node, const struct admitted_pod *admitted, size_t container,
                                struct answers answers, struct runtime **runtime, berth_error *error)
{
    const berth_placement *placement = admitted->decision.containers[container];
    CLEANUP(arena_free) struct arena arena = {0};
    struct runtime_sources sources = {0};
    TRY(unpack_answers(placement, container, answers, &arena, &sources, error));
    for (size_t i = 0; i < placement->claim_use_count; i++)
        TRY(add_claim_use(node, admitted, placement->claim_uses[i], &arena, &sources, error));
    return runtime_describe(node, &admitted->decision, container, &sources, runtime, error);
}
