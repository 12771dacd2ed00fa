/* The device manager's state: each resource's devices, and which of them are free. */
#pragma once

#include "base/error.h"
#include "devicemgr/device.h"
#include "topology/hint/demand.h"

/* A set of one resource's devices, by their position in its list. */
typedef uint64_t device_bits;

/* All that a plan changes, in one block of `size` bytes that starts at `free_on`. */
struct device_state {
    int64_t *free_on;      /* by numa_index; a device on several NUMA nodes counts on each */
    device_bits *free;     /* healthy and not held */
    device_bits *reusable; /* only ever set in a plan */
    size_t size;
};

struct device_resource {
    struct arena arena; /* holds all of this */
    const char *name;
    struct device *devices; /* in byte order of their ids */
    size_t count;
    size_t words;
    size_t healthy_count;
    device_bits *held;
    device_bits *withdrawn; /* no longer advertised, and listed only because a pod held them */
    device_bits *on_numa;   /* `words` for each NUMA node */
    device_bits *spanning;  /* those on several NUMA nodes */
    bool has_numa;
    bool has_spans;
    bool knows_pci;
    bool offers_preference; /* its plugin answers GetPreferredAllocation */
    bool plugin_away;       /* its plugin has gone, or has not come back since a restart */
    int64_t total[BERTH_MAX_NUMA_NODES];
    int64_t largest[BERTH_MAX_NUMA_NODES + 1]; /* on the i NUMA nodes that have the most */
    struct device_state state;
};

/* Zero, with `numa_count` set, is an empty manager. */
struct device_manager {
    int numa_count;
    struct device_resource **resources; /* by name */
    size_t count;
};

/* Replaces a resource's whole list, which is copied, and may come in any order; of a repeated id the first
 * stands. Held devices stay held, and the resource keeps its flags. Earlier pointers to it become void. */
MUST_USE berth_status device_manager_update(struct device_manager *manager, const char *name,
                                            const struct device *devices, size_t count, berth_error *error);

void device_manager_free(struct device_manager *manager);

/* NULL when the node has no such resource. */
struct device_resource *device_manager_find(const struct device_manager *manager, const char *name);

/* The device's position, or NO_BIT. */
size_t device_find(const struct device_resource *resource, const char *id);

void device_set_held(struct device_resource *resource, size_t index, bool held);
void device_set_free(const struct device_resource *resource, struct device_state *state, size_t index,
                     bool free);

MUST_USE bool device_state_copy(const struct device_resource *resource, int numa_count,
                                struct device_state *copy, struct arena *arena);
