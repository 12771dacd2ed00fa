/* What a plugin may call itself. */
#pragma once

#include "base/error.h"

#define DEVICE_PLUGIN_VERSION "v1beta1"

/* An extended resource's name, as "example.com/gpu". */
MUST_USE berth_status plugin_check_resource_name(const char *name, berth_error *error);

/* A domain, as "gpu.example.com". */
MUST_USE berth_status plugin_check_driver_name(const char *name, berth_error *error);
