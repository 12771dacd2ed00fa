/* ListAndWatch: the stream on which a device plugin lists its devices. */
#pragma once

#include "plugins/registry.h"

/* Calls GetDevicePluginOptions. Fails with the cause logged. */
MUST_USE berth_status list_and_watch_connect(struct plugin *plugin, berth_error *error);

/* Reports each list. When the stream ends, it reports the devices as lost and returns. */
void list_and_watch_run(struct plugin *plugin);
