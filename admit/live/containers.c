/* What a live node does before a container starts: the last calls, and the plugins' settings for it. */
#include <string.h>

#include "admit/live/claims.h"
#include "admit/live/volumes/volumes.h"
#include "kube/dra/model.h"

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

berth_status gather_runtime_sources(const berth_node *node, const struct admitted_pod *admitted,
                                    size_t container, struct answers answers, struct arena *arena,
                                    struct runtime_sources *sources, berth_error *error)
{
    const berth_placement *placement = admitted->decision.containers[container];
    *sources = (struct runtime_sources){0};
    TRY(unpack_answers(placement, container, answers, arena, sources, error));
    for (size_t i = 0; i < placement->claim_use_count; i++)
        TRY(add_claim_use(node, admitted, placement->claim_uses[i], arena, sources, error));
    return BERTH_OK;
}

berth_status call_before_start(berth_node *node, const struct container_map_entry *mapping,
                               struct arena *arena, struct runtime_sources *sources, berth_error *error)
{
    struct admitted_pod *admitted = mapping->admitted;
    const Saved__Pod *saved;
    TRY(journal_get(&node->live->journal, KIND_POD, admitted->decision.uid, &saved__pod__descriptor, arena,
                    &saved, error));
    const struct answers answers = {saved->answers, saved->n_answers};
    struct blame blame = {.error = BERTH_ERROR_INIT};
    CALLING_FOR(node, admitted);
    berth_status status = call_node_prepare_resources(node, admitted, &blame);
    if (status == BERTH_OK)
        status = call_node_publish_volumes(node, admitted, &blame);
    if (status == BERTH_OK)
        status = call_pre_start_container(node, &admitted->decision, mapping->container, answers, &blame);
    TRY(blame_report(&blame, status, error));
    TRY(gather_runtime_sources(node, admitted, mapping->container, answers, arena, sources, error));
    return volumes_add_to_runtime(node, admitted, mapping->container, arena, sources, error);
}
