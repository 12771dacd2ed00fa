/* A pod's calls to DRA drivers: NodePrepareResources and NodeUnprepareResources. */
#include <string.h>

#include "admit/live/claims.h"
#include "base/proto.h"
#include "plugins/dra_driver.h"

/* Whether a claim has a device of this driver and name; in any pool, for a NULL `pool`. */
static bool claim_has(const berth_claim_allocation *claim, const char *driver, const char *pool,
                      const char *name)
{
    for (size_t i = 0; i < claim->device_count; i++) {
        const berth_claimed_device *device = claim->devices[i];
        if (strcmp(device->device, name) == 0 && strcmp(device->driver, driver) == 0 &&
            (!pool || strcmp(device->pool, pool) == 0))
            return true;
    }
    return false;
}

/* Fails if the driver prepared a device that is free or another claim's. A name that neither a slice nor a
 * claim has passes: some drivers name what they prepare in their own way. */
static berth_status check_prepared(const berth_node *node, const struct operation *operation,
                                   const Saved__PreparedDevice *device, struct arena *arena,
                                   berth_error *error)
{
    const struct preparation *preparation = preparation_of(operation);
    const char *driver = operation->plugin;
    if (claim_has(preparation->claim, driver, device->pool, device->name))
        return BERTH_OK;
    /* The pool counts only where it is all that tells the device from one of the claim's own. */
    const char *pool = claim_has(preparation->claim, driver, NULL, device->name) ? device->pool : NULL;
    struct claim_device_view *offered;
    size_t count;
    TRY(claim_store_list_devices(node->claims, arena, &offered, &count, error));
    bool known = false;
    for (size_t i = 0; i < count; i++)
        known |= strcmp(offered[i].name, device->name) == 0 && strcmp(offered[i].driver, driver) == 0 &&
                 (!pool || strcmp(offered[i].pool, pool) == 0);
    for (EACH_OPERATION(other, &node->live->ledger, &preparation_kind))
        known |= claim_has(preparation_of(other)->claim, driver, pool, device->name);
    if (!known)
        return BERTH_OK;
    return FAIL(error, BERTH_PLUGIN_ERROR,
                "%s prepared device %s/%s for claim %s/%s, which was allocated other devices; give berth the "
                "claim with the status.allocation that the driver sees",
                driver, device->pool, device->name, preparation->first_user->decision.namespace_name,
                preparation->claim->claim_name);
}

static berth_status check_result(const berth_node *node, const struct operation *operation,
                                 const Saved__ClaimResult *result, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    for (size_t i = 0; i < result->n_devices; i++)
        TRY(check_prepared(node, operation, result->devices[i], &arena, error));
    return BERTH_OK;
}

/* Marks the call's operation at `index` as done, if its result is acceptable. */
static berth_status take_result(const berth_node *node, const struct driver_result *result,
                                struct operation_call *call, size_t index, berth_error *error)
{
    Saved__ClaimResult saved = SAVED__CLAIM_RESULT__INIT;
    saved.devices =
        proto_new_repeated(&call->arena, &saved__prepared_device__descriptor, result->device_count);
    if (!saved.devices)
        return FAIL_MEMORY(error);
    for (; saved.n_devices < result->device_count; saved.n_devices++) {
        const struct driver_device *given = &result->devices[saved.n_devices];
        Saved__PreparedDevice *device = saved.devices[saved.n_devices];
        device->requests = (char **)given->requests.items;
        device->n_requests = given->requests.count;
        device->pool = (char *)given->pool;
        device->name = (char *)given->name;
        device->cdi_ids = (char **)given->cdi_ids.items;
        device->n_cdi_ids = given->cdi_ids.count;
        device->share_id = (char *)given->share_id;
    }
    TRY(check_result(node, call->operations[index], &saved, error));
    ProtobufCBinaryData *packed = &call->results[index];
    packed->data = proto_pack(&call->arena, &saved, &packed->len);
    call->done[index] = packed->data;
    return packed->data ? BERTH_OK : FAIL_MEMORY(error);
}

DROPS_LOCK static berth_status call_driver(berth_node *node, __typeof__(dra_node_prepare_resources) *method,
                                           struct operation_call *call, berth_error *error)
{
    const char *driver = call->operations[0]->plugin;
    struct driver_claim *claims = ARENA_NEW(&call->arena, struct driver_claim, call->count);
    struct driver_result *results = ARENA_NEW(&call->arena, struct driver_result, call->count);
    if (!claims || !results)
        return FAIL_MEMORY(error);
    if (!node->live->manager)
        return FAIL(error, BERTH_NOT_FOUND, "%s: the node takes no drivers", driver);
    for (size_t i = 0; i < call->count; i++) {
        const struct preparation *preparation = preparation_of(call->operations[i]);
        claims[i] = (struct driver_claim){preparation->first_user->decision.namespace_name,
                                          preparation->claim->claim_name, preparation->claim->claim_uid,
                                          preparation->allocated_here};
    }
    berth_status status;
    {
        UNLOCK_NODE(node);
        status = method(node->live->manager, driver, claims, call->count, &call->arena, results, error);
    }
    for (size_t i = 0; i < call->count; i++)
        if (results[i].outcome == RPC_DONE)
            TRY(take_result(node, &results[i], call, i, error));
    return status;
}

berth_status preparation_perform(void *node, struct operation_call *call, berth_error *error)
{
    berth_status status = call_driver(node, dra_node_prepare_resources, call, error);
    call->refused = status == BERTH_NOT_FOUND;
    return status;
}

berth_status preparation_undo(void *node, struct operation_call *call, berth_error *error)
{
    return call_driver(node, dra_node_unprepare_resources, call, error);
}

static bool has_driver(const berth_node *node, const char *driver)
{
    return node->live->manager && dra_driver_is_registered(node->live->manager, driver);
}

bool claims_list_drivers(const berth_node *node, struct arena *arena, struct drivers *drivers)
{
    struct plugin_strings names = {0};
    bool enough = !node->live->manager || dra_drivers_list(node->live->manager, arena, &names);
    for (size_t i = 0; enough && i < names.count; i++)
        if (has_driver(node, names.items[i]))
            enough = drivers_add(drivers, (struct driver_fact){DRIVER_REGISTERED, names.items[i]}, arena);
    for (EACH_OPERATION(operation, &node->live->ledger, &preparation_kind)) {
        const struct preparation *preparation = preparation_of(operation);
        struct driver_fact fact = {CLAIM_PREPARED,
                                   operation->plugin,
                                   operation->id,
                                   preparation->claim->claim_name,
                                   preparation->first_user->decision.uid,
                                   preparation->claim->name};
        if (enough && operation->done)
            enough = drivers_add(drivers, fact, arena);
        fact.kind = CLAIM_AWAITS_UNPREPARE;
        if (enough && operation_needs_undo(operation))
            enough = drivers_add(drivers, fact, arena);
    }
    return enough;
}

static berth_status blame_missing_driver(const struct operation *operation, struct blame *blame)
{
    const struct preparation *preparation = preparation_of(operation);
    error_set(&blame->error, BERTH_NOT_FOUND, DRIVER_NOT_REGISTERED, operation->plugin,
              preparation->first_user->decision.namespace_name, preparation->claim->claim_name);
    return blame_driver(blame, BERTH_NOT_FOUND, operation->plugin);
}

static berth_status require_saved_results(const berth_node *node, struct operation *const *operations,
                                          size_t count, struct blame *blame)
{
    CLEANUP(arena_free) struct arena arena = {0};
    for (size_t i = 0; i < count; i++) {
        const Saved__ClaimResult *result;
        TRY(claims_saved_result(node, operations[i], &arena, &result, &blame->error));
        if (!result)
            return blame_missing_driver(operations[i], blame);
        TRY(blame_driver(blame, check_result(node, operations[i], result, &blame->error),
                         operations[i]->plugin));
    }
    return BERTH_OK;
}

/* The pod's operations for the driver of the one at `first`; none if an earlier one has that driver too. */
static size_t gather_batch(const struct admitted_pod *admitted, size_t first, struct operation **batch)
{
    size_t count = 0;
    for (size_t i = 0; i < admitted->operation_count; i++) {
        if (strcmp(admitted->operations[i]->plugin, admitted->operations[first]->plugin) != 0)
            continue;
        if (i < first)
            return 0;
        batch[count++] = admitted->operations[i];
    }
    return count;
}

berth_status call_node_prepare_resources(berth_node *node, const struct admitted_pod *admitted,
                                         struct blame *blame)
{
    if (!admitted->operation_count)
        return BERTH_OK;
    CLEANUP(freep) struct operation **batch = calloc(admitted->operation_count, sizeof(struct operation *));
    if (!batch)
        return FAIL_MEMORY(&blame->error);
    for (size_t first = 0; first < admitted->operation_count; first++) {
        size_t count = gather_batch(admitted, first, batch);
        const char *driver = admitted->operations[first]->plugin;
        if (!admitted->reserved && !has_driver(node, driver))
            TRY(require_saved_results(node, batch, count, blame));
        else
            TRY(blame_driver(blame, ledger_perform(&node->live->ledger, batch, count, NULL, &blame->error),
                             driver));
    }
    return BERTH_OK;
}
