#include "tools/agent/agent.h"

#include <string.h>

#include "tools/agent/log.h"

static enum rpc_code code_for(berth_status status)
{
    static const enum rpc_code codes[] = {
        [BERTH_NO_MEMORY] = RPC_RESOURCE_EXHAUSTED, [BERTH_BAD_INPUT] = RPC_INVALID_ARGUMENT,
        [BERTH_NOT_FOUND] = RPC_NOT_FOUND,          [BERTH_CONFLICT] = RPC_FAILED_PRECONDITION,
        [BERTH_SYSTEM_ERROR] = RPC_INTERNAL,        [BERTH_PLUGIN_ERROR] = RPC_ABORTED,
        [BERTH_BAD_STATE] = RPC_DATA_LOSS,
    };
    return (size_t)status < COUNT_OF(codes) ? codes[status] : RPC_UNKNOWN;
}

enum rpc_code agent_serve(struct agent *agent, struct rpc_exchange *exchange, agent_method *method)
{
    berth_error error = BERTH_ERROR_INIT;
    berth_status status = method(agent, exchange, &error);
    if (status == BERTH_OK)
        return RPC_OK;
    if (status != BERTH_BAD_INPUT && status != BERTH_NOT_FOUND)
        log_printf(&daemon_log, BERTH_LOG_ERROR, "%s", error.message);
    return rpc_fail(&exchange->status, code_for(status), "%s", error.message);
}

berth_status response_detach(struct rpc_exchange *exchange, berth_error *error)
{
    const ProtobufCMessageDescriptor *type = ((ProtobufCMessage *)exchange->response)->descriptor;
    size_t size;
    const void *bytes = proto_pack(exchange->arena, exchange->response, &size);
    if (!bytes)
        return FAIL_MEMORY(error);
    const void *copy;
    TRY(proto_unpack(exchange->arena, type, bytes, size, &copy, error));
    memcpy(exchange->response, copy, type->sizeof_message);
    return BERTH_OK;
}

struct output output_for_display(const Berth__V1__Display *display)
{
    enum {
        NARROWEST = 40
    };
    struct output out = {.no_spill = true};
    if (display && display->text) {
        out.colour = display->colour;
        out.width = display->width ? MAX(display->width, NARROWEST) : 0;
    }
    return out;
}

berth_status report_deliver(struct agent *agent, struct rpc_exchange *exchange, struct output *out,
                            berth_error *error)
{
    Berth__V1__Report *report = exchange->response;
    if (output_failed(out))
        return FAIL_MEMORY(error);
    report->output = (char *)text_string(&out->text);
    if (fits_one_message(report)) {
        report->output = arena_strdup(exchange->arena, report->output);
        return report->output ? BERTH_OK : FAIL_MEMORY(error);
    }
    Berth__V1__Transfer *download = proto_new(exchange->arena, &berth__v1__transfer__descriptor);
    if (!download)
        return FAIL_MEMORY(error);
    TRY(transfers_offer(&agent->transfers, report, &download->id, error));
    berth__v1__report__init(report);
    report->download = download;
    return BERTH_OK;
}

Berth__V1__Pod *pod_message(const berth_decision *decision, struct arena *arena)
{
    Berth__V1__Pod *pod = proto_new(arena, &berth__v1__pod__descriptor);
    if (!pod)
        return NULL;
    pod->namespace_ = arena_strdup(arena, decision->namespace_name);
    pod->name = arena_strdup(arena, decision->name);
    pod->uid = arena_strdup(arena, decision->uid);
    return pod->namespace_ && pod->name && pod->uid ? pod : NULL;
}

bool is_named(const berth_decision *decision, const Berth__V1__Pod *wanted)
{
    if (*wanted->uid)
        return strcmp(decision->uid, wanted->uid) == 0;
    return strcmp(decision->name, wanted->name) == 0 &&
           strcmp(decision->namespace_name, *wanted->namespace_ ? wanted->namespace_ : "default") == 0;
}

const berth_decision *find_pod(const berth_view *view, const Berth__V1__Pod *wanted)
{
    for (size_t i = view->pod_count; i--;)
        if (is_named(view->pods[i]->decision, wanted))
            return view->pods[i]->decision;
    return NULL;
}
