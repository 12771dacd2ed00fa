/* A fleet's pod, for the library and the scheduler alike. */
#pragma once

#include <berth/fleet.h>

static inline bool pod_is_on_node(const berth_fleet_pod *pod)
{
    return pod->state == BERTH_POD_ASSUMED || pod->state == BERTH_POD_BOUND;
}
