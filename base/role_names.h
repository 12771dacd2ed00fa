/* A container's role, as JSON has it. */
#pragma once

#include <berth/common.h>

static const char *const role_names[] = {
    [BERTH_ROLE_APP] = "app", [BERTH_ROLE_INIT] = "init", [BERTH_ROLE_SIDECAR] = "sidecar"};
