/* The device manager's hints and Allocate, within one pod's plan. */
#pragma once

#include "devicemgr/manager.h"

struct device_plan {
    struct device_resource *resource;
    struct device_state state;
    bool reuses; /* false while no device has ever been reusable */
};

/* What GetPreferredAllocation is asked. It lives until `prefer` returns. */
struct preference_question {
    size_t container;
    const char *resource;
    const char *const *available;
    size_t available_count;
    const char *const *must_include;
    size_t must_include_count;
    size_t size;
};

/* Stands for the plugins that offer a preference. Planning holds the node's lock, so `prefer` only gives an
 * answer that it has already; without one it notes the question and returns 0. Returns how many ids there
 * are. */
struct preference_source {
    size_t (*prefer)(void *context, const struct preference_question *question, const char *const **ids);
    void *context;
};

struct device_request {
    size_t container;
    int64_t count;
    numa_set hint;
    bool is_plain_init; /* a plain init container's devices become reusable */
    bool confined;
    const berth_device_choice *choice;                 /* may be NULL */
    const struct preference_source *preference_source; /* may be NULL */
};

enum device_outcome {
    DEVICES_TAKEN,
    DEVICES_TOO_FEW,
    DEVICES_BAD_CHOICE, /* the policy named devices that the container cannot have */
    DEVICES_NO_MEMORY,
};

/* False when out of memory. */
MUST_USE bool device_demand(const struct device_plan *plan, int64_t count, struct searcher *searcher,
                            struct arena *arena, struct demand *demand);

/* Adds the devices to `taken`, which is empty. The state changes only with DEVICES_TAKEN. */
enum device_outcome device_allocate(struct device_plan *plan, const struct device_request *request,
                                    struct searcher *searcher, device_bits *taken);
