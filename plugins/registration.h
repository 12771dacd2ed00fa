/* Registration through plugins_registry/: GetInfo, and then NotifyRegistrationStatus. */
#pragma once

#include "plugins/registry.h"

/* Registers the plugin, and follows it until it is lost. Only a wrong answer to GetInfo is final. */
plugin_attempt registration_attempt;
