/* Following a device plugin's lists of devices. */
#pragma once

#include "plugins/registry.h"

/* Asks the plugin's endpoint for its options. Fails with the cause logged. */
MUST_USE berth_status list_and_watch_connect(struct plugin *plugin, berth_error *error);

/* Reports its lists, and then their loss. Returns when the stream ends. */
void list_and_watch_run(struct plugin *plugin);
