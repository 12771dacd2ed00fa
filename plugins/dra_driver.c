#include "plugins/dra_driver.h"

#include "base/proto.h"
#include "base/table.h"
#include "plugins/call.h"
#include "rpc/dra_v1beta1.pb-c.h"
#include "rpc/socket.h"

#define DRA_TYPE(name) K8s__Io__Kubelet__Pkg__Apis__Dra__V1__##name
#define DRA_DESCRIPTOR(name) (&k8s__io__kubelet__pkg__apis__dra__##name##__descriptor)

struct batch {
    struct plugin_call call;
    const struct driver_claim *claims;
    struct driver_result *results;
    size_t count;
    struct table by_uid; /* the results */
    const char *stray;   /* a UID in the answer that was not asked about */
};

/* Reads `call.response` into the results. False when out of memory. */
typedef bool answer_reader(struct batch *batch);

static void batch_free(struct batch *batch)
{
    table_free(&batch->by_uid);
}

bool dra_driver_is_registered(struct plugin_manager *manager, const char *driver)
{
    LOCK(&manager->lock);
    for (struct plugin *plugin = NULL; (plugin = plugins_find(manager, PLUGIN_DRA_DRIVER, driver, plugin));) {
        bool listening;
        /* If the probe fails, the call will say what is wrong. */
        if (rpc_socket_probe(plugin->identity.endpoint, &listening, NULL) != BERTH_OK || listening)
            return true;
    }
    return false;
}

bool dra_drivers_list(struct plugin_manager *manager, struct arena *arena, struct plugin_strings *names)
{
    const char **items = NULL;
    size_t count = 0;
    LOCK(&manager->lock);
    for (struct plugin *plugin = LIST_FIRST(&manager->plugins); plugin; plugin = LIST_NEXT(plugin, entry)) {
        if (!plugin->live || plugin->identity.kind != PLUGIN_DRA_DRIVER)
            continue;
        const char **name = ARENA_PUSH(arena, items, count);
        if (!name || !(*name = arena_strdup(arena, plugin->identity.name)))
            return false;
    }
    *names = (struct plugin_strings){items, count};
    return true;
}

static bool copy_endpoints(struct plugin_manager *manager, const struct plugin_call *call,
                           struct plugin_identity **endpoints, size_t *count)
{
    LOCK(&manager->lock);
    for (struct plugin *plugin = NULL;
         (plugin = plugins_find(manager, PLUGIN_DRA_DRIVER, call->plugin, plugin));) {
        struct plugin_identity *copy = ARENA_PUSH(call->arena, *endpoints, *count);
        if (!copy || !(copy->endpoint = arena_strdup(call->arena, plugin->identity.endpoint)))
            return false;
        copy->only_older_service = plugin->identity.only_older_service;
    }
    return true;
}

/* Both tries share one deadline. */
static void call_newest_service(struct plugin_call *call, const struct plugin_identity *driver)
{
    struct rpc_call rpc = call->rpc;
    int64_t deadline = deadline_in(rpc.timeout_ms);
    rpc.socket = driver->endpoint;
    if (!driver->only_older_service) {
        rpc.service = DRA_DESCRIPTOR(v1__draplugin);
        call->outcome = rpc_unary(&rpc, call->arena, &call->response, &call->status);
        if (call->outcome != RPC_REFUSED || call->status.code != RPC_UNIMPLEMENTED)
            return;
        int left = poll_timeout(deadline);
        rpc.timeout_ms = (unsigned)MAX(left, 1);
    }
    rpc.service = DRA_DESCRIPTOR(v1beta1__draplugin);
    call->outcome = rpc_unary(&rpc, call->arena, &call->response, &call->status);
}

static void call_driver(struct plugin_manager *manager, struct plugin_call *call)
{
    CLEANUP(plugin_manager_leave) struct plugin_manager *entered = plugin_manager_enter(manager);
    struct plugin_identity *endpoints = NULL;
    size_t count = 0;
    if (!copy_endpoints(entered, call, &endpoints, &count)) {
        rpc_fail_memory(&call->status);
        return;
    }
    if (!count) {
        rpc_fail(&call->status, RPC_UNAVAILABLE, "the driver is not registered");
        return;
    }
    int64_t start = clock_now();
    call->rpc.stop = &entered->stop;
    for (size_t i = 0; i < count; i++) {
        call_newest_service(call, &endpoints[i]);
        if (call->status.sent || call->status.code != RPC_UNAVAILABLE)
            break;
    }
    plugin_call_report(entered, call, start);
}

static bool make_request(struct batch *batch)
{
    struct arena *arena = batch->call.arena;
    DRA_TYPE(Claims) *request = proto_new(arena, DRA_DESCRIPTOR(v1__claims));
    DRA_TYPE(Claim) **claims = proto_new_repeated(arena, DRA_DESCRIPTOR(v1__claim), batch->count);
    if (!request || !claims || !table_reserve(&batch->by_uid, batch->count))
        return false;
    for (size_t i = 0; i < batch->count; i++) {
        claims[i]->namespace_ = (char *)batch->claims[i].namespace;
        claims[i]->name = (char *)batch->claims[i].name;
        claims[i]->uid = (char *)batch->claims[i].uid;
        table_put(&batch->by_uid, batch->claims[i].uid, &batch->results[i]);
    }
    request->claims = claims;
    request->n_claims = batch->count;
    batch->call.rpc.request = request;
    return true;
}

static void set_results(struct batch *batch, enum rpc_outcome outcome, const char *why)
{
    for (size_t i = 0; i < batch->count; i++)
        batch->results[i] = (struct driver_result){outcome, why};
}

/* Returns the claim's result if it is done. */
static struct driver_result *record_result(struct batch *batch, const char *uid, const char *why_not)
{
    struct driver_result *result = table_get(&batch->by_uid, uid);
    if (!result) {
        batch->stray = uid;
        return NULL;
    }
    *result = *why_not ? (struct driver_result){RPC_REFUSED, why_not} : (struct driver_result){RPC_DONE};
    return *why_not ? NULL : result;
}

static bool read_devices(struct arena *arena, const DRA_TYPE(PrepareResult) * given,
                         struct driver_result *result)
{
    struct driver_device *devices = ARENA_NEW(arena, struct driver_device, given->n_devices);
    if (!devices)
        return false;
    for (size_t i = 0; i < given->n_devices; i++) {
        const DRA_TYPE(Device) *device = given->devices[i];
        devices[i] = (struct driver_device){
            .requests = {(const char *const *)device->request_names, device->n_request_names},
            .pool = device->pool_name,
            .name = device->device_name,
            .cdi_ids = {(const char *const *)device->cdi_device_ids, device->n_cdi_device_ids},
            .share_id = *device->share_id ? device->share_id : NULL,
        };
    }
    result->devices = devices;
    result->device_count = given->n_devices;
    return true;
}

/* In both answers, a map entry without a value stands for an empty result. */
static bool read_prepared(struct batch *batch)
{
    const DRA_TYPE(Prepared) *answer = batch->call.response;
    for (size_t i = 0; i < answer->n_claims; i++) {
        const DRA_TYPE(PrepareResult) *given = answer->claims[i]->value;
        struct driver_result *done = record_result(batch, answer->claims[i]->key, given ? given->error : "");
        if (done && given && !read_devices(batch->call.arena, given, done))
            return false;
    }
    return true;
}

static bool read_unprepared(struct batch *batch)
{
    const DRA_TYPE(Unprepared) *answer = batch->call.response;
    for (size_t i = 0; i < answer->n_claims; i++)
        record_result(batch, answer->claims[i]->key,
                      answer->claims[i]->value ? answer->claims[i]->value->error : "");
    return true;
}

static berth_status check_results(const struct batch *batch, berth_error *error)
{
    const char *driver = batch->call.plugin, *method = batch->call.rpc.method;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->results[i].outcome != RPC_DONE)
            return FAIL(error, BERTH_PLUGIN_ERROR, "%s: %s failed for claim %s/%s: %s", driver, method,
                        batch->claims[i].namespace, batch->claims[i].name, batch->results[i].error);
    if (batch->stray)
        return FAIL(error, BERTH_PLUGIN_ERROR,
                    "%s: %s answered for a claim that was not asked about: UID \"%s\"", driver, method,
                    batch->stray);
    return BERTH_OK;
}

static berth_status run_batch(struct plugin_manager *manager, struct batch *batch, answer_reader *read_answer,
                              berth_error *error)
{
    struct plugin_call *call = &batch->call;
    call->outcome = RPC_REFUSED;
    if (make_request(batch))
        call_driver(manager, call);
    else
        rpc_fail_memory(&call->status);
    if (call->outcome != RPC_DONE) {
        const char *why = arena_strdup(call->arena, call->status.message);
        set_results(batch, call->outcome, why ? why : rpc_code_name(call->status.code));
        return plugin_call_failure(call, error);
    }
    set_results(batch, RPC_UNCERTAIN, "the answer has no result for it");
    if (read_answer(batch))
        return check_results(batch, error);
    set_results(batch, RPC_UNCERTAIN, "out of memory");
    return FAIL_MEMORY(error);
}

/* Drivers word a failed look-up in many ways, so any refusal of such a claim gets the advice. */
static berth_status advise_on_refusal(const struct batch *batch, berth_error *error)
{
    for (size_t i = 0; error && i < batch->count; i++) {
        const struct driver_claim *claim = &batch->claims[i];
        if (!claim->allocated_here || batch->results[i].outcome != RPC_REFUSED)
            continue;
        const berth_error refusal = *error;
        return FAIL(error, BERTH_PLUGIN_ERROR,
                    "%.3000s; berth allocated claim %s/%s itself, but a driver built on Kubernetes' helper "
                    "looks each claim up in an API server, so it can prepare only claims that arrive "
                    "allocated: give berth the cluster's ResourceClaim, with its uid and status.allocation",
                    refusal.message, claim->namespace, claim->name);
    }
    return BERTH_PLUGIN_ERROR;
}

berth_status dra_node_prepare_resources(struct plugin_manager *manager, const char *driver,
                                        const struct driver_claim *claims, size_t count, struct arena *arena,
                                        struct driver_result *results, berth_error *error)
{
    const struct rpc_call rpc = {.method = "NodePrepareResources", .timeout_ms = manager->timeouts.prepare};
    CLEANUP(batch_free) struct batch batch = {{driver, rpc, arena}, claims, results, count};
    berth_status status = run_batch(manager, &batch, read_prepared, error);
    return status == BERTH_PLUGIN_ERROR ? advise_on_refusal(&batch, error) : status;
}

berth_status dra_node_unprepare_resources(struct plugin_manager *manager, const char *driver,
                                          const struct driver_claim *claims, size_t count,
                                          struct arena *arena, struct driver_result *results,
                                          berth_error *error)
{
    const struct rpc_call rpc = {.method = "NodeUnprepareResources",
                                 .timeout_ms = manager->timeouts.unprepare};
    CLEANUP(batch_free) struct batch batch = {{driver, rpc, arena}, claims, results, count};
    return run_batch(manager, &batch, read_unprepared, error);
}
