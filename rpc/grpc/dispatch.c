#include "rpc/grpc/dispatch.h"

#include <string.h>

enum {
    MAX_RUNNING = 1024,
    MAX_HALF_SENT_BYTES = 8 * RPC_MAX_MESSAGE,
};

const struct rpc_route *rpc_dispatcher_route(const struct rpc_dispatcher *dispatcher, const char *path)
{
    for (size_t i = 0; *path == '/' && i < dispatcher->route_count; i++) {
        const struct rpc_route *route = &dispatcher->routes[i];
        size_t length = strlen(route->service->name);
        if (strncmp(path + 1, route->service->name, length) == 0 && path[length + 1] == '/' &&
            strcmp(path + length + 2, route->method) == 0)
            return route;
    }
    return NULL;
}

bool rpc_exchange_abandoned(struct rpc_exchange *exchange)
{
    struct rpc_served_call *call = (struct rpc_served_call *)exchange;
    return call->abandoned || call->dispatcher->stopping;
}

struct rpc_served_call *rpc_served_call_new(struct rpc_dispatcher *dispatcher)
{
    struct rpc_served_call *call = calloc(1, sizeof *call);
    if (!call)
        return NULL;
    call->dispatcher = dispatcher;
    call->deadline = DEADLINE_NEVER;
    LIST_INSERT_HEAD(&dispatcher->calls, call, entry);
    return call;
}

enum rpc_code rpc_served_call_take(struct rpc_served_call *call, const uint8_t *bytes, size_t length)
{
    struct rpc_dispatcher *dispatcher = call->dispatcher;
    struct rpc_status *status = &call->exchange.status;
    if (dispatcher->half_sent_bytes + length > MAX_HALF_SENT_BYTES)
        return rpc_fail(status, RPC_RESOURCE_EXHAUSTED, "too many large requests are arriving at once");
    size_t before = call->request.body.length;
    enum rpc_code code = rpc_incoming_take(&call->request, &bytes, &length, status);
    dispatcher->half_sent_bytes += call->request.body.length - before;
    if (code == RPC_OK && length)
        return rpc_fail(status, RPC_INTERNAL, "the request has more than one message");
    return code;
}

static enum rpc_code handle(struct rpc_served_call *call)
{
    const struct rpc_route *route = call->route;
    const ProtobufCMethodDescriptor *method =
        protobuf_c_service_descriptor_get_method_by_name(route->service, route->method);
    struct rpc_exchange *exchange = &call->exchange;
    CLEANUP(arena_free) struct arena arena = {0};
    exchange->arena = &arena;
    exchange->request = rpc_incoming_unpack(&call->request, &arena, method->input, &exchange->status);
    if (!exchange->request)
        return exchange->status.code;
    exchange->response = proto_new(&arena, method->output);
    if (!exchange->response)
        return rpc_fail_memory(&exchange->status);
    enum rpc_code code = route->handle(call->dispatcher->context, exchange);
    return code == RPC_OK ? rpc_outgoing_pack(&call->response, exchange->response, &exchange->status) : code;
}

static void *run_handler(void *argument)
{
    struct rpc_served_call *call = argument;
    struct rpc_dispatcher *dispatcher = call->dispatcher;
    call->exchange.status.code = handle(call);
    call->handled = true;
    wakeup_raise(&dispatcher->wake);
    return NULL;
}

enum rpc_code rpc_served_call_start(struct rpc_served_call *call)
{
    struct rpc_dispatcher *dispatcher = call->dispatcher;
    struct rpc_status *status = &call->exchange.status;
    if (!rpc_incoming_complete(&call->request))
        return rpc_fail(status, RPC_INTERNAL, "the request ended without a whole message");
    if (dispatcher->stopping)
        return rpc_fail(status, RPC_UNAVAILABLE, "the server is stopping");
    if (clock_now() >= call->deadline)
        return rpc_fail(status, RPC_DEADLINE_EXCEEDED, "the deadline passed before the call began");
    if (dispatcher->running == MAX_RUNNING)
        return rpc_fail(status, RPC_RESOURCE_EXHAUSTED, "%d calls are running already", MAX_RUNNING);
    size_t size = call->request.body.length;
    if (thread_start(&call->thread, "berth-call", run_handler, call, NULL) != BERTH_OK)
        return rpc_fail(status, RPC_RESOURCE_EXHAUSTED, "cannot start a thread for the call");
    call->running = true;
    dispatcher->running++;
    dispatcher->half_sent_bytes -= size;
    return RPC_OK;
}

bool rpc_served_call_collect(struct rpc_served_call *call)
{
    if (!call->running || !call->handled)
        return false;
    pthread_join(call->thread, NULL);
    call->running = false;
    call->dispatcher->running--;
    return true;
}

void rpc_served_call_free(struct rpc_served_call *call)
{
    LIST_REMOVE(call, entry);
    call->dispatcher->half_sent_bytes -= call->request.body.length;
    rpc_incoming_clear(&call->request);
    free(call->response.bytes);
    free(call);
}
