/* The registry's route: asking a socket in plugins_registry/ what it is, and telling it the verdict. */
#pragma once

#include "plugins/registry.h"

/* The whole life of such a plugin. */
void registration_run(struct plugin *plugin);
