/* The thread that keeps a plugin for each socket in plugins_registry/, and reaps the plugins that finish. */
#pragma once

#include "plugins/registry.h"

/* Sets `manager->watcher`. */
MUST_USE berth_status watcher_start(struct plugin_manager *manager, berth_error *error);

/* Once the manager's `stop` is raised. Takes NULL. */
void watcher_close(struct watcher *watcher);
