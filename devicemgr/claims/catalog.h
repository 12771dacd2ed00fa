/* The devices that a node's slices offer, numbered in allocation order, with sets of them as bits. */
#pragma once

#include "base/table.h"
#include "kube/config/config.h"
#include "kube/dra/model.h"
#include "topology/machine/machine.h"

#define NO_DEVICE NO_BIT

struct catalog_device {
    const struct dra_device *device;
    const struct dra_slice *slice;
    numa_set numa; /* empty when unknown */
    const char *unsupported;
    uint32_t holders;
};

/* What one selector says of the devices that it has been tried on. */
struct verdicts {
    const char *source;
    uint64_t *known;
    uint64_t *passed;
    uint64_t *failed;
};

/* The devices, grouped by their value of one attribute. Groups count from 1. */
struct grouping {
    const char *attribute;
    uint64_t *present;
    uint32_t *group_of; /* 0 for a device without the attribute */
    uint32_t *members;  /* those of group g are from ends[g - 1] up to ends[g] */
    uint32_t *ends;
    uint32_t group_count;
};

/* Points into the slices, which must outlive it. */
struct catalog {
    struct arena arena;
    struct catalog_device *devices;
    struct catalog_device **by_name;
    size_t count;
    size_t words; /* in each set */
    uint64_t *all;
    uint64_t *held;
    uint64_t *tainted;
    uint64_t *unsupported;
    uint64_t *invalid;  /* those of pools that list a device twice */
    uint64_t *unplaced; /* on no known NUMA node */
    uint64_t *on_numa[BERTH_MAX_NUMA_NODES];
    numa_set numa;               /* the NUMA nodes that have a device */
    const char *invalid_pool;    /* a clause about the first such pool, or NULL */
    const char *incomplete_pool; /* a clause about the first pool that lacks slices, or NULL */

    struct {
        struct arena arena;
        struct table verdicts, groupings;
        size_t bytes;
    } cache;
    struct arena scratch; /* holds the values of the selector last evaluated */
};

struct catalog_site {
    const berth_machine *machine;
    const berth_config *config;
    const char *node_name;
};

/* Sorts `slices`. NULL when out of memory. */
struct catalog *catalog_new(const struct catalog_site *site, const berth_object **slices, size_t count);
void catalog_free(struct catalog *catalog);

/* The device's index in the catalog, or NO_DEVICE. */
size_t catalog_find(const struct catalog *catalog, const berth_claimed_device *claimed);

/* Counts one more (1) or one fewer (-1) holder of an allocation's devices. Takes a NULL catalog. */
void catalog_count_holder(struct catalog *catalog, const berth_claim_allocation *allocation, int change);

/* An empty set, or NULL. */
uint64_t *catalog_new_set(const struct catalog *catalog, struct arena *arena);

/* A device's NUMA nodes, from its attributes; empty when unknown. In numa.c. */
numa_set locate_device(const struct catalog_site *site, const struct dra_device *device);

/* Both results are cached by the selector's or attribute's text until the slices change, so that pods share
 * them. Once the cache is full, they are allocated from `overflow`. NULL when out of memory. */
struct verdicts *catalog_verdicts(struct catalog *catalog, const struct cel_program *selector,
                                  struct arena *overflow);
const struct grouping *catalog_grouping(struct catalog *catalog, const char *attribute,
                                        struct arena *overflow);

/* Evaluates the selector only if its verdict on the device is not known yet. */
enum cel_verdict catalog_select(struct catalog *catalog, const struct cel_program *selector,
                                struct verdicts *verdicts, size_t device);

/* Empties a cache that is full. No plan may be in use. */
void catalog_trim_cache(struct catalog *catalog);
