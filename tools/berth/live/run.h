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
    int lock_folder, lock;
    struct supervisor supervisor;
    struct client client;
    struct workstation workstation;

    /* Set by admit. */
    struct output rejection;
    berth_runtime runtime;              /* `size` is 0 when the pod was rejected */
    const berth_runtime *owned_runtime; /* what `runtime` points into, on a workstation */
};

struct pod_holder {
    berth_status (*admit)(struct run *run, berth_error *error);
    /* Succeeds if the pod is not held. NULL where deleting the run's lock is enough. */
    berth_status (*release)(struct run *run, berth_error *error);
};

extern const struct pod_holder held_by_agent, held_on_workstation;

/* Those of `cpus` that this process may run on, by its cgroup and its affinity; or else the others. */
MUST_USE berth_status select_cpus(berth_id_list cpus, bool usable, struct arena *arena,
                                  berth_id_list *selected, berth_error *error);
