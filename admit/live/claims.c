#include "admit/live/claims.h"

#include <string.h>

#include "base/os.h"
#include "kube/pod.h"
#include "plugins/dra_driver.h"
#include "rpc/message.h"

struct preparation {
    struct operation operation;
    struct arena arena;
    struct admitted_pod *first_user; /* `claim` lies in it */
    const berth_claim_allocation *claim;
    struct admitted_pod *last_user; /* in whose name the devices are held until the unprepare; or NULL */
    bool was_used;
    bool allocated_here;
};

static struct preparation *preparation_of(const struct operation *operation)
{
    return (struct preparation *)operation;
}

static void preparation_free(struct preparation *preparation)
{
    admitted_pod_release(preparation->first_user);
    arena_free(&preparation->arena);
    free(preparation);
}

DEFINE_CLEANUP(struct preparation *, preparation_free)

/* Holding devices for the last user */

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

/* The calls */

static bool pack_result(const struct driver_result *result, struct arena *arena, ProtobufCBinaryData *packed)
{
    Saved__ClaimResult saved = SAVED__CLAIM_RESULT__INIT;
    saved.devices = rpc_messages_new(arena, &saved__prepared_device__descriptor, result->device_count);
    if (!saved.devices)
        return false;
    for (; saved.n_devices < result->device_count; saved.n_devices++) {
        const struct driver_device *given = &result->devices[saved.n_devices];
        Saved__PreparedDevice *device = saved.devices[saved.n_devices];
        device->requests = (char **)given->requests.items;
        device->n_requests = given->requests.count;
        device->pool = (char *)given->pool;
        device->name = (char *)given->name;
        device->cdi_ids = (char **)given->cdi_ids.items;
        device->n_cdi_ids = given->cdi_ids.count;
    }
    packed->data = rpc_message_pack(arena, &saved, &packed->len);
    return packed->data;
}

static berth_status call_driver(const berth_node *node, __typeof__(dra_node_prepare_resources) *method,
                                struct operation_call *call, berth_error *error)
{
    struct driver_claim *claims = ARENA_NEW(&call->arena, struct driver_claim, call->count);
    struct driver_result *results = ARENA_NEW(&call->arena, struct driver_result, call->count);
    if (!claims || !results)
        return FAIL_MEMORY(error);
    if (!node->live->manager)
        return FAIL(error, BERTH_NOT_FOUND, "%s: the node takes no drivers", call->operations[0]->peer);
    for (size_t i = 0; i < call->count; i++) {
        const struct preparation *preparation = preparation_of(call->operations[i]);
        claims[i] = (struct driver_claim){preparation->first_user->decision.namespace_name,
                                          preparation->claim->claim_name, preparation->claim->claim_uid,
                                          preparation->allocated_here};
    }
    berth_status status = method(node->live->manager, call->operations[0]->peer, claims, call->count,
                                 &call->arena, results, error);
    for (size_t i = 0; i < call->count; i++) {
        if (results[i].outcome != RPC_DONE)
            continue;
        call->done[i] = pack_result(&results[i], &call->arena, &call->results[i]);
        if (!call->done[i])
            return FAIL_MEMORY(error);
    }
    return status;
}

static berth_status prepare(void *node, struct operation_call *call, berth_error *error)
{
    return call_driver(node, dra_node_prepare_resources, call, error);
}

static berth_status unprepare(void *node, struct operation_call *call, berth_error *error)
{
    return call_driver(node, dra_node_unprepare_resources, call, error);
}

const struct operation_kind preparation_kind = {KIND_PREPARED, prepare, unprepare, forget_preparation};

/* Users */

static bool write_args(struct preparation *preparation)
{
    CLEANUP(delta_free) struct delta scratch = {0};
    Saved__Claim claim = encode_claim(&scratch, preparation->claim);
    Saved__ClaimOrder args = SAVED__CLAIM_ORDER__INIT;
    args.namespace_name = (char *)preparation->first_user->decision.namespace_name;
    args.pod_uid = (char *)preparation->first_user->decision.uid;
    args.claim = &claim;
    ProtobufCBinaryData *packed = &preparation->operation.args;
    packed->data = scratch.failed ? NULL : rpc_message_pack(&preparation->arena, &args, &packed->len);
    return packed->data;
}

/* The ledger's, made if there is none. NULL when out of memory. */
static struct operation *operation_for(berth_node *node, const struct admitted_pod *user,
                                       const berth_claim_allocation *claim, const char *driver)
{
    CLEANUP(preparation_freep) struct preparation *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    made->first_user = admitted_pod_retain(&user->decision);
    made->claim = claim;
    made->allocated_here = claim_store_allocated_here(node->claims, claim->claim_uid);
    made->operation = (struct operation){arena_strdup(&made->arena, driver), claim->claim_uid,
                                         arena_printf(&made->arena, "%s/%s", driver, claim->claim_uid)};
    if (!made->operation.peer || !made->operation.name)
        return NULL;
    struct operation *known = table_get(&node->live->ledger.by_name, made->operation.name);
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
                       "%s: a claim's devices are free before its unprepare: %s", operation->peer,
                       error.message);
        ledger_release(&node->live->ledger, operation, waiter);
    }
    admitted->operation_count = 0;
    free(STEAL(admitted->operations));
}

/* Preparing */

static bool has_driver(const berth_node *node, const char *driver)
{
    return node->live->manager && dra_driver_is_registered(node->live->manager, driver);
}

static berth_status blame_absence(const struct operation *operation, struct blame *blame)
{
    const struct preparation *preparation = preparation_of(operation);
    error_set(&blame->error, BERTH_NOT_FOUND, DRIVER_NOT_REGISTERED, operation->peer,
              preparation->first_user->decision.namespace_name, preparation->claim->claim_name);
    return blame_driver(blame, BERTH_NOT_FOUND, operation->peer);
}

bool claims_list_drivers(const berth_node *node, struct arena *arena, struct drivers *drivers)
{
    struct plugin_strings names = {0};
    bool enough = !node->live->manager || dra_drivers_list(node->live->manager, arena, &names);
    for (size_t i = 0; enough && i < names.count; i++)
        if (has_driver(node, names.items[i]))
            enough = drivers_add(drivers, (struct driver_fact){DRIVER_REGISTERED, names.items[i]}, arena);
    for (const struct operation *operation = node->live->ledger.first; enough && operation;
         operation = operation->next) {
        const struct preparation *preparation = preparation_of(operation);
        struct driver_fact fact = {CLAIM_PREPARED,
                                   operation->peer,
                                   operation->id,
                                   preparation->claim->claim_name,
                                   preparation->first_user->decision.uid,
                                   preparation->claim->name};
        if (operation->done)
            enough = drivers_add(drivers, fact, arena);
        fact.kind = CLAIM_AWAITS_UNPREPARE;
        if (enough && operation_is_owed(operation))
            enough = drivers_add(drivers, fact, arena);
    }
    return enough;
}

/* NULL when none is saved. */
static berth_status saved_result(const berth_node *node, const struct operation *operation,
                                 struct arena *arena, const Saved__ClaimResult **result, berth_error *error)
{
    const Saved__Work *saved;
    *result = NULL;
    TRY(journal_get(&node->live->journal, KIND_PREPARED, operation->name, &saved__work__descriptor, arena,
                    &saved, error));
    if (!saved || !saved->has_result)
        return BERTH_OK;
    return saved_unpack(saved->result.data, saved->result.len, &saved__claim_result__descriptor, arena,
                        result, error);
}

static berth_status require_saved_results(const berth_node *node, struct operation *const *operations,
                                          size_t count, struct blame *blame)
{
    CLEANUP(arena_free) struct arena arena = {0};
    for (size_t i = 0; i < count; i++) {
        const Saved__ClaimResult *result;
        TRY(saved_result(node, operations[i], &arena, &result, &blame->error));
        if (!result)
            return blame_absence(operations[i], blame);
    }
    return BERTH_OK;
}

/* The pod's works for the driver of the one at `first`; none if an earlier one has that driver too. */
static size_t gather_batch(const struct admitted_pod *admitted, size_t first, struct operation **batch)
{
    size_t count = 0;
    for (size_t i = 0; i < admitted->operation_count; i++) {
        if (strcmp(admitted->operations[i]->peer, admitted->operations[first]->peer) != 0)
            continue;
        if (i < first)
            return 0;
        batch[count++] = admitted->operations[i];
    }
    return count;
}

berth_status claims_prepare(berth_node *node, const struct admitted_pod *admitted, struct blame *blame)
{
    if (!admitted->operation_count)
        return BERTH_OK;
    CLEANUP(freep) struct operation **batch = calloc(admitted->operation_count, sizeof(struct operation *));
    if (!batch)
        return FAIL_MEMORY(&blame->error);
    for (size_t first = 0; first < admitted->operation_count; first++) {
        size_t count = gather_batch(admitted, first, batch);
        const char *driver = admitted->operations[first]->peer;
        if (!admitted->reserved && !has_driver(node, driver))
            TRY(require_saved_results(node, batch, count, blame));
        else
            TRY(blame_driver(blame, ledger_perform(&node->live->ledger, batch, count, &blame->error),
                             driver));
    }
    return BERTH_OK;
}

static bool is_in_the_way(const struct operation *operation, const berth_pod *pod)
{
    const struct preparation *preparation = preparation_of(operation);
    if (!operation_is_owed(operation) || strcmp(preparation->first_user->decision.uid, pod->info.uid) != 0)
        return false;
    for (size_t i = 0; i < pod->claim_count; i++)
        if (pod->claims[i].template_name && strcmp(pod->claims[i].name, preparation->claim->name) == 0)
            return true;
    return false;
}

/* One whose undo is under way, if there is one; else any. */
static struct operation *find_in_the_way(const struct ledger *ledger, const berth_pod *pod)
{
    struct operation *found = NULL;
    for (struct operation *operation = pod->claim_count ? ledger->first : NULL; operation;
         operation = operation->next)
        if (is_in_the_way(operation, pod) && (!found || operation->busy || operation->waiter))
            found = operation;
    return found;
}

berth_status claims_await_unprepare(berth_node *node, const berth_pod *pod, bool *waited, struct blame *blame)
{
    struct ledger *ledger = &node->live->ledger;
    struct operation *operation = find_in_the_way(ledger, pod);
    *waited = operation != NULL;
    for (; operation && (operation->busy || operation->waiter); operation = find_in_the_way(ledger, pod))
        pthread_cond_wait(&ledger->call_ended, &node->lock);
    if (!operation)
        return BERTH_OK;
    for (operation = ledger->first; operation; operation = operation->next)
        if (is_in_the_way(operation, pod))
            ledger_retry(ledger, operation, blame);
    ledger_await(ledger, blame, DEADLINE_NEVER);
    operation = find_in_the_way(ledger, pod);
    if (!operation)
        return BERTH_OK;
    error_set(&blame->error, BERTH_PLUGIN_ERROR, NOT_YET_UNPREPARED, operation->peer,
              pod->info.namespace_name, preparation_of(operation)->claim->claim_name);
    return blame_driver(blame, BERTH_PLUGIN_ERROR, operation->peer);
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
            TRY(saved_result(node, admitted->operations[i], arena, &result, error));
        for (size_t at = 0; result && at < result->n_devices; at++) {
            const Saved__PreparedDevice **device = ARENA_PUSH(arena, devices->items, devices->count);
            const char **driver = ARENA_PUSH(arena, devices->drivers, driver_count);
            if (!device || !driver)
                return FAIL_MEMORY(error);
            *device = result->devices[at];
            *driver = admitted->operations[i]->peer;
        }
    }
    return BERTH_OK;
}

/* After a restart */

static berth_status load_one(berth_node *node, const struct journal_entry *entry, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    const Saved__Work *saved;
    const Saved__ClaimOrder *args;
    berth_claim_allocation claim;
    TRY(saved_unpack(entry->value, entry->size, &saved__work__descriptor, &arena, &saved, error));
    TRY(saved_unpack(saved->args.data, saved->args.len, &saved__claim_order__descriptor, &arena, &args,
                     error));
    TRY(decode_claim(args->claim, &arena, &claim, error));
    const berth_decision pod = {.namespace_name = args->namespace_name,
                                .uid = args->pod_uid,
                                .claims = (const berth_claim_allocation *[]){&claim},
                                .claim_count = 1};
    CLEANUP(admitted_pod_releasep) struct admitted_pod *user = admitted_pod_new(&pod);
    struct operation *operation =
        user ? operation_for(node, user, user->decision.claims[0], saved->peer) : NULL;
    if (!operation)
        return FAIL_MEMORY(error);
    if (strcmp(operation->name, journal_name(entry)) != 0)
        return FAIL(error, BERTH_BAD_STATE, "it is about another claim");
    operation->begun = true;
    const Saved__ClaimResult *result;
    return saved_result(node, operation, &arena, &result, error);
}

berth_status claims_load(berth_node *node, berth_error *error)
{
    for (EACH_SAVED(entry, &node->live->journal, KIND_PREPARED))
        TRY(error_wrap(error, load_one(node, entry, error), "%s", entry->key));
    return BERTH_OK;
}

berth_status claims_hold_unused(berth_node *node, berth_error *error)
{
    for (struct operation *operation = node->live->ledger.first; operation; operation = operation->next) {
        struct preparation *preparation = preparation_of(operation);
        /* An intent that could not be struck out may clash with a pod that came later. */
        if (!operation->users &&
            hold_devices(node, preparation, preparation->first_user, NULL) == BERTH_NO_MEMORY)
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}
