/* One `berth run`, and the two places where its pod can be held. */
#pragma once

#include <berth/reader.h>

#include "tools/berth/live/client.h"
#include "tools/berth/live/manifests.h"
#include "tools/berth/live/supervisor.h"
#include "tools/berth/live/workstation.h"

struct run {
    struct invocation *call;
    struct manifests manifests;
    berth_reader *reader;
    berth_pod *pod; /* under a name of this run's own */
    const berth_pod_info *info;
    const char *container; /* NULL for the first app container */
    int leases, lease;
    struct supervisor supervisor;
    struct client client;
    struct workstation workstation;

    /* Set by admit. */
    struct output rejection;
    berth_runtime runtime; /* `size` is 0 when the pod was rejected */
    const berth_runtime *borrowed;
};

struct pod_holder {
    berth_status (*admit)(struct run *run, berth_error *error);
    /* Also of a pod that is not held. NULL where the end of the lease is enough. */
    berth_status (*release)(struct run *run, berth_error *error);
};

extern const struct pod_holder held_by_agent, held_on_workstation;
