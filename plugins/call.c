#include "plugins/call.h"

#include <unistd.h>

void plugin_call_report(struct plugin_manager *manager, const struct plugin_call *call, int64_t start)
{
    const struct plugin_call_report report = {
        call->plugin, call->rpc.method, call->outcome, call->status.code, clock_now() - start,
    };
    manager->events.call_finished(manager->events.context, &report);
}

bool plugin_call_make(struct plugin_manager *manager, struct plugin_call *call)
{
    int64_t start = clock_now();
    call->outcome = rpc_unary(&call->rpc, call->arena, &call->response, &call->status);
    plugin_call_report(manager, call, start);
    return call->outcome == RPC_DONE;
}

bool plugin_call_dial(struct plugin *plugin, struct plugin_call *call)
{
    struct plugin_manager *manager = plugin->manager;
    call->rpc.wait_for_server = !plugin->retrying || access(call->rpc.socket, F_OK) != 0;
    call->rpc.dial_timeout_ms = manager->timeouts.connect;
    call->rpc.timeout_ms = manager->timeouts.options;
    call->rpc.stop = &plugin->stop;
    if (plugin_call_make(manager, call))
        return true;
    plugin_call_log_failure(plugin, call);
    return false;
}

berth_status plugin_call_failure(const struct plugin_call *call, berth_error *error)
{
    if (call->status.out_of_memory)
        return FAIL_MEMORY(error);
    bool absent = !call->status.sent && call->status.code == RPC_UNAVAILABLE;
    return FAIL(error, absent ? BERTH_NOT_FOUND : BERTH_PLUGIN_ERROR, "%s: %s failed: %s (%s)", call->plugin,
                call->rpc.method, call->status.message, rpc_code_name(call->status.code));
}

void plugin_call_log_failure(struct plugin *plugin, const struct plugin_call *call)
{
    if (call->status.code == plugin->logged_failure || wakeup_wait(&plugin->stop, 0))
        return;
    plugin->logged_failure = call->status.code;
    log_printf(&plugin->manager->log, BERTH_LOG_WARNING, "plugin at %s: %s failed: %s (%s)", call->rpc.socket,
               call->rpc.method, call->status.message, rpc_code_name(call->status.code));
}
