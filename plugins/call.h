/* The manager's calls out, timed and reported. */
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

/* A new plugin's first call. Waits for it to start serving, and tries again for as long as it is there but
 * does not answer. Logs why it gives up. */
bool plugin_call_dial_back(struct plugin *plugin, struct plugin_call *call);

/* Why it is not done, as "example.com/gpu: Allocate failed: ...". */
berth_status plugin_call_failure(const struct plugin_call *call, berth_error *error);

/* Logs that, unless the plugin was dismissed. */
void plugin_call_log_failure(struct plugin *plugin, const struct plugin_call *call);
