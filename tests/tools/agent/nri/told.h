/* Pods as a runtime tells of them, for tests of the NRI plugin in C. */
#pragma once

#include "tests/support/scene.h"
#include "tools/agent/nri/session.h"

enum {
    SHARED_MILLI_CPUS = 500,
    PINNED_MILLI_CPUS = 2000,
};

/* For its machine and policy, under which such a pinned pod gets CPUs 1 and 3, and the others 0 and 2. */
berth_node *open_four_cpu_node(void);

/* Gives `specs` a pod, and returns an event about it. The pod, its sandbox and its container all go by
 * `name`. */
Nri__Event *add_pod(struct specs *specs, struct arena *arena, char *name, int milli_cpus);

/* Appends the frames of the runtime's call. */
void put_call(struct text *frames, const char *method, const void *payload, struct arena *arena);

void ignore_event(void *context, const struct nri_event_on_pod *event);
