/* A claim's preparation by one driver: its users, and its hold on the devices until it is unprepared. */
#include "admit/live/claims.h"

#include <string.h>

#include "base/proto.h"

static void preparation_free(struct preparation *preparation)
{
    admitted_pod_release(preparation->first_user);
    arena_free(&preparation->arena);
    free(preparation);
}

DEFINE_CLEANUP(struct preparation *, preparation_free)

static berth_status hold_devices(berth_node *node, struct preparation *preparation, struct admitted_pod *user,
                                 berth_error *error)
{
    TRY(claim_store_hold(node->claims, user->decision.uid, user->decision.namespace_name,
                         (struct claim_allocations){&preparation->claim, 1}, error));
    preparation->last_user = admitted_pod_retain(&user->decision);
    return BERTH_OK;
}

static void release_devices(berth_node *node, struct preparation *preparation)
{
    CLEANUP(admitted_pod_releasep) struct admitted_pod *user = STEAL(preparation->last_user);
    if (user)
        (preparation->was_used ? claim_store_release : claim_store_cancel)(
            node->claims, user->decision.uid, user->decision.namespace_name,
            (struct claim_allocations){&preparation->claim, 1});
}

static void forget_preparation(void *node, struct operation *operation)
{
    release_devices(node, preparation_of(operation));
    preparation_free(preparation_of(operation));
}

const struct operation_kind preparation_kind = {KIND_PREPARED, preparation_perform, preparation_undo,
                                                forget_preparation, .batches = true};

/* Users */

static bool write_args(struct preparation *preparation)
{
    CLEANUP(delta_free) struct delta scratch = {0};
    Saved__Claim claim = encode_claim(&scratch, preparation->claim);
    Saved__ClaimArgs args = SAVED__CLAIM_ARGS__INIT;
    args.namespace_name = (char *)preparation->first_user->decision.namespace_name;
    args.pod_uid = (char *)preparation->first_user->decision.uid;
    args.claim = &claim;
    ProtobufCBinaryData *packed = &preparation->operation.args;
    packed->data = scratch.failed ? NULL : proto_pack(&preparation->arena, &args, &packed->len);
    return packed->data;
}

/* Finds the operation in the ledger, or adds it. NULL when out of memory. */
static struct operation *operation_for(berth_node *node, const struct admitted_pod *user,
                                       const berth_claim_allocation *claim, const char *driver)
{
    CLEANUP(preparation_freep) struct preparation *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    made->first_user = admitted_pod_retain(&user->decision);
    made->claim = claim;
    made->allocated_here = claim_store_allocated_here(node->claims, claim->claim_uid);
    made->operation =
        (struct operation){&preparation_kind, arena_strdup(&made->arena, driver), claim->claim_uid,
                           arena_printf(&made->arena, KIND_PREPARED "/%s/%s", driver, claim->claim_uid)};
    if (!made->operation.plugin || !made->operation.key)
        return NULL;
    struct operation *known = table_get(&node->live->ledger.by_key, made->operation.key);
    if (known)
        return known;
    return write_args(made) && ledger_add(&node->live->ledger, &made->operation) ? &STEAL(made)->operation
                                                                                 : NULL;
}

static bool needs_claim(const struct admitted_pod *admitted, const berth_claim_allocation *claim)
{
    const berth_decision *pod = &admitted->decision;
    for (size_t container = 0; container < pod->container_count; container++)
        for (size_t i = 0; i < pod->containers[container]->claim_use_count; i++)
            if (strcmp(pod->containers[container]->claim_uses[i]->claim, claim->name) == 0)
                return true;
    return !admitted->skips_unused_claims;
}

static void use_once(berth_node *node, struct admitted_pod *admitted, struct operation *operation)
{
    for (size_t i = 0; i < admitted->operation_count; i++)
        if (admitted->operations[i] == operation)
            return;
    admitted->operations[admitted->operation_count++] = operation;
    ledger_use(&node->live->ledger, operation);
    release_devices(node, preparation_of(operation));
}

berth_status claims_add_user(berth_node *node, struct admitted_pod *admitted, berth_error *error)
{
    const berth_decision *pod = &admitted->decision;
    size_t most = 0;
    for (size_t i = 0; i < pod->claim_count; i++)
        most += pod->claims[i]->driver_count;
    if (most && !(admitted->operations = calloc(most, sizeof(struct operation *))))
        return FAIL_MEMORY(error);
    for (size_t i = 0; most && i < pod->claim_count; i++) {
        const berth_claim_allocation *claim = pod->claims[i];
        size_t driver_count = needs_claim(admitted, claim) ? claim->driver_count : 0;
        for (size_t driver = 0; driver < driver_count; driver++) {
            struct operation *operation = operation_for(node, admitted, claim, claim->drivers[driver]);
            if (!operation)
                return FAIL_MEMORY(error);
            use_once(node, admitted, operation);
        }
    }
    return BERTH_OK;
}

void claims_remove_user(berth_node *node, struct admitted_pod *admitted, bool cancelled, const void *waiter)
{
    for (size_t i = 0; i < admitted->operation_count; i++) {
        struct operation *operation = admitted->operations[i];
        berth_error error = BERTH_ERROR_INIT;
        preparation_of(operation)->was_used |= !cancelled;
        if (operation->users == 1 && operation->begun &&
            hold_devices(node, preparation_of(operation), admitted, &error) != BERTH_OK)
            log_printf(&node->log, BERTH_LOG_WARNING,
                       "%s: a claim's devices are free before its unprepare: %s", operation->plugin,
                       error.message);
        ledger_release(&node->live->ledger, operation, waiter);
    }
    admitted->operation_count = 0;
    free(STEAL(admitted->operations));
}

/* After a restart */

static berth_status load_one(berth_node *node, const struct journal_entry *entry, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const Saved__Operation *saved;
    const Saved__ClaimArgs *args;
    berth_claim_allocation claim;
    TRY(saved_unpack(entry->value, entry->size, &saved__operation__descriptor, &arena, &saved, error));
    TRY(saved_unpack(saved->args.data, saved->args.len, &saved__claim_args__descriptor, &arena, &args,
                     error));
    TRY(decode_claim(args->claim, &arena, &claim, error));
    const berth_decision pod = {.namespace_name = args->namespace_name,
                                .uid = args->pod_uid,
                                .claims = (const berth_claim_allocation *[]){&claim},
                                .claim_count = 1};
    CLEANUP(admitted_pod_releasep) struct admitted_pod *user = admitted_pod_new(&pod);
    struct operation *operation =
        user ? operation_for(node, user, user->decision.claims[0], saved->plugin) : NULL;
    if (!operation)
        return FAIL_MEMORY(error);
    if (strcmp(operation->key, entry->key) != 0)
        return FAIL(error, BERTH_BAD_STATE, "it is about another claim");
    operation->begun = true;
    const Saved__ClaimResult *result;
    return claims_saved_result(node, operation, &arena, &result, error);
}

berth_status claims_load(berth_node *node, berth_error *error)
{
    for (EACH_SAVED(entry, &node->live->journal, KIND_PREPARED))
        TRY(error_wrap(error, load_one(node, entry, error), "%s", entry->key));
    return BERTH_OK;
}

berth_status claims_hold_unused(berth_node *node, berth_error *error)
{
    for (EACH_OPERATION(operation, &node->live->ledger, &preparation_kind)) {
        struct preparation *preparation = preparation_of(operation);
        /* An intent that could not be deleted from the journal may clash with a pod that came later. */
        if (!operation->users &&
            hold_devices(node, preparation, preparation->first_user, NULL) == BERTH_NO_MEMORY)
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}
