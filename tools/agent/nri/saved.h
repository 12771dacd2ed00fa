/* The saved state: each pinned container's last place. The runtime tells where running containers are, so
 * this matters only for one that has exited, and is restarted after the agent was. */
#pragma once

#include "tools/agent/nri/plugin.h"

void saved_write(const struct plugin *plugin, struct text *json);

/* Makes records of stopped containers, for Synchronize to keep or drop. A missing file is no error. */
MUST_USE berth_status saved_read(struct plugin *plugin, const char *path, berth_error *error);
