/* A call to a plugin or driver, timed and reported to the manager's owner. */
#pragma once

#include "plugins/registry.h"

#define UNKNOWN_PLUGIN "unknown"

struct plugin_call {
    const char *plugin;
    struct rpc_call rpc;
    struct arena *arena;

    enum rpc_outcome outcome;
    struct rpc_status status;
    void *response;
};

/* Makes the call, and returns whether it is done. */
bool plugin_call_make(struct plugin_manager *manager, struct plugin_call *call);

/* Tells the owner of a call that began at `start`. */
void plugin_call_report(struct plugin_manager *manager, const struct plugin_call *call, int64_t start);

/* Makes a call on the plugin's own thread, and logs its failure. It waits for a new socket to be served. */
bool plugin_call_dial(struct plugin *plugin, struct plugin_call *call);

/* Why it is not done, as "example.com/gpu: Allocate failed: ...". */
berth_status plugin_call_failure(const struct plugin_call *call, berth_error *error);

/* Logs why it is not done, unless the plugin was dismissed or its last failure had the same code. */
void plugin_call_log_failure(struct plugin *plugin, const struct plugin_call *call);
