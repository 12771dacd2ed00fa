/* What the drivers answered for a pod's claims, for the host. */
#include "admit/live/claims.h"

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
                                              saved->n_cdi_ids};
        const berth_prepared_device **place =
            ARENA_PUSH(&list->arena, list->devices, list->public.device_count);
        if (!device.claim || !device.driver || !place ||
            !(*place = arena_copy(&list->arena, &device, sizeof device)))
            return FAIL_MEMORY(error);
    }
    list->public.devices = list->devices;
    return BERTH_OK;
}

berth_status berth_list_prepared(berth_node *node, const char *pod_uid, const berth_prepared **prepared,
                                 berth_error *error)
{
    struct arena arena = {0};
    struct prepared *list = ARENA_NEW(&arena, struct prepared, 1);
    if (!list)
        return FAIL_MEMORY(error);
    *list = (struct prepared){{sizeof list->public}, arena};
    CLEANUP(berth_prepared_freep) const berth_prepared *result = &list->public;
    LOCK_NODE(node);
    const struct admitted_pod *admitted = table_get(&node->by_uid, pod_uid);
    if (!admitted)
        return FAIL(error, BERTH_NOT_FOUND, "the node holds no pod with uid %s", pod_uid);
    for (size_t i = 0; i < admitted->decision.claim_count; i++)
        TRY(list_claim(node, admitted, admitted->decision.claims[i], list, error));
    *prepared = STEAL(result);
    return BERTH_OK;
}
