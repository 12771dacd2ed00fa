/* What the drivers answered for a pod's claims. */
#include <string.h>

#include "admit/live/claims.h"

berth_status claims_saved_result(const berth_node *node, const struct operation *operation,
                                 struct arena *arena, const Saved__ClaimResult **result, berth_error *error)
{
    const Saved__Operation *saved;
    *result = NULL;
    TRY(journal_get(&node->live->journal, KIND_PREPARED, operation_name(operation),
                    &saved__operation__descriptor, arena, &saved, error));
    if (!saved || !saved->has_result)
        return BERTH_OK;
    return saved_unpack(saved->result.data, saved->result.len, &saved__claim_result__descriptor, arena,
                        result, error);
}

berth_status claims_prepared_devices(const berth_node *node, const struct admitted_pod *admitted,
                                     const berth_claim_allocation *claim, struct arena *arena,
                                     struct prepared_devices *devices, berth_error *error)
{
    *devices = (struct prepared_devices){0};
    size_t driver_count = 0;
    for (size_t i = 0; i < admitted->operation_count; i++) {
        const Saved__ClaimResult *result = NULL;
        if (strcmp(admitted->operations[i]->id, claim->claim_uid) == 0)
            TRY(claims_saved_result(node, admitted->operations[i], arena, &result, error));
        for (size_t at = 0; result && at < result->n_devices; at++) {
            const Saved__PreparedDevice **device = ARENA_PUSH(arena, devices->items, devices->count);
            const char **driver = ARENA_PUSH(arena, devices->drivers, driver_count);
            if (!device || !driver)
                return FAIL_MEMORY(error);
            *device = result->devices[at];
            *driver = admitted->operations[i]->plugin;
        }
    }
    return BERTH_OK;
}

struct prepared {
    berth_prepared public;
    struct arena arena;
    const berth_prepared_device **devices;
};

void berth_prepared_free(const berth_prepared *prepared)
{
    if (prepared)
        arena_free(&((struct prepared *)prepared)->arena);
}

DEFINE_CLEANUP(const berth_prepared *, berth_prepared_free)

static berth_status list_claim(const berth_node *node, const struct admitted_pod *admitted,
                               const berth_claim_allocation *claim, struct prepared *list, berth_error *error)
{
    struct prepared_devices found;
    TRY(claims_prepared_devices(node, admitted, claim, &list->arena, &found, error));
    for (size_t i = 0; i < found.count; i++) {
        const Saved__PreparedDevice *saved = found.items[i];
        const berth_prepared_device device = {sizeof device,
                                              arena_strdup(&list->arena, claim->name),
                                              arena_strdup(&list->arena, found.drivers[i]),
                                              saved->pool,
                                              saved->name,
                                              (const char *const *)saved->requests,
                                              saved->n_requests,
                                              (const char *const *)saved->cdi_ids,
                                              saved->n_cdi_ids,
                                              saved->share_id};
        const berth_prepared_device **place =
            ARENA_PUSH(&list->arena, list->devices, list->public.device_count);
        if (!device.claim || !device.driver || !place ||
            !(*place = arena_copy(&list->arena, &device, sizeof device)))
            return FAIL_MEMORY(error);
    }
    list->public.devices = list->devices;
    return BERTH_OK;
}

berth_status list_prepared(const berth_node *node, const struct admitted_pod *admitted,
                           const berth_prepared **prepared, berth_error *error)
{
    struct arena arena = {0};
    struct prepared *list = ARENA_NEW(&arena, struct prepared, 1);
    if (!list)
        return FAIL_MEMORY(error);
    *list = (struct prepared){{sizeof list->public}, arena};
    CLEANUP(berth_prepared_freep) const berth_prepared *result = &list->public;
    for (size_t i = 0; i < admitted->decision.claim_count; i++)
        TRY(list_claim(node, admitted, admitted->decision.claims[i], list, error));
    *prepared = STEAL(result);
    return BERTH_OK;
}
