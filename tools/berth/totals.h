/* What a node has of each resource and of each DRA driver's devices, in one form. */
#pragma once

#include <berth/view.h>

#include "base/amounts.h"
#include "base/arena.h"
#include "tools/common/output.h"

enum total_kind {
    TOTAL_OTHER,
    TOTAL_CPU,
    TOTAL_MEMORY,  /* hugepages too */
    TOTAL_DEVICES, /* of a device plugin */
    TOTAL_CLAIMED, /* of a DRA driver, whose name it has */
    TOTAL_SHARED,  /* a capacity of its shareable devices; named "DRIVER CAPACITY" */
};

struct resource_total {
    const char *name;
    enum total_kind kind;
    int64_t total;
    int64_t free;
    const int64_t *numa_total; /* NULL for a resource that is not on NUMA nodes */
    const int64_t *numa_free;
    int64_t held; /* of TOTAL_CLAIMED: what is neither this nor free has its counters or a capacity used up */
};

/* Points into its view. Zero is empty. */
struct totals {
    struct resource_total *items;
    size_t count;
    struct arena arena;
};

MUST_USE berth_status totals_of(const berth_view *view, struct totals *totals, berth_error *error);

void totals_free(struct totals *totals);

/* The name of the total that counts a device. */
const char *device_total_name(const berth_device_view *device);

void say_total_name(struct output *out, const struct resource_total *resource_total);
