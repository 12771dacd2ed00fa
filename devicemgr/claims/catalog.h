/* The devices that a node's slices offer, numbered in allocation order, with sets of them as bits. */
#pragma once

#include "base/table.h"
#include "kube/config/config.h"
#include "kube/dra/model.h"
#include "topology/machine/machine.h"

#define NO_DEVICE NO_BIT

/* Who uses a device or a supply: the claims that hold it, or the choices of the search under way. */
enum tier {
    HELD,
    CHOSEN,
    TIER_COUNT
};

/* A counter of a pool, or a capacity of a device. */
struct supply {
    const char *name;
    dra_nanos limit;
    dra_nanos used[TIER_COUNT];
    struct catalog_device *first_user; /* of a counter */
};

struct draw {
    struct supply *supply;
    dra_nanos amount;
};

struct catalog_pool {
    const char *driver, *name;
    const berth_object **slices; /* of its generation, by name */
    size_t slice_count;
    size_t first, end;                /* its devices */
    const char *incomplete, *invalid; /* clauses, or NULL */
    bool follows_1_35;                /* it is passed over while it is either of those */
    bool has_binding_conditions;
    uint32_t overdrawn; /* counters of which claims hold more than there is */
};

struct catalog_device {
    const struct dra_device *device;
    const struct dra_slice *slice;
    struct catalog_pool *pool;
    numa_set numa; /* empty when unknown */
    const char *unsupported;
    const char *barred;       /* a clause about why no claim can have it, or NULL */
    struct dra_taints taints; /* those that keep claims away, the rules' too */
    bool is_here;      /* else it is another node's, and is known for its counters or to the selectors */
    bool is_reached;   /* by the search, which evaluates selectors on it */
    bool is_misplaced; /* its attributes name a place that the machine lacks */
    bool shareable;
    struct supply *capacities; /* in the order of the device's */
    size_t capacity_count;
    struct draw *draws;
    size_t draw_count;
    /* Devices that draw on a common counter, directly or through others, are a family. */
    struct catalog_device *family, *next_in_family; /* `family` is its first device */
    uint32_t holders[TIER_COUNT], shares[TIER_COUNT];
};

/* What one selector says of the devices that it has been tried on. */
struct verdicts {
    const char *source;
    uint64_t *known;
    uint64_t *passed;
    uint64_t *failed;
    uint64_t releases; /* for catalog_misfits */
};

/* The devices, grouped by their value of one attribute. Groups count from 1. */
struct grouping {
    const char *attribute;
    uint64_t *present;
    uint32_t *group_of; /* 0 for a device without the attribute */
    uint32_t *members;  /* those of group g are from ends[g - 1] up to ends[g] */
    uint32_t *ends;
    uint32_t group_count;
    const struct cel_value *
        *values; /* by group, if a value is a list, so that groups may overlap; else NULL */
};

/* Points into the slices and taint rules, which must outlive it. */
struct catalog {
    struct arena arena;
    const struct kubelet_behaviour *behaviour;
    struct catalog_pool *pools; /* by driver and name */
    size_t pool_count;
    struct catalog_device *devices;
    struct catalog_device **by_name; /* within each pool */
    size_t count;
    size_t words; /* in each set */
    uint64_t *reached;
    uint64_t *here;
    uint64_t *held; /* exclusively */
    uint64_t *barred;
    uint64_t *shareable;
    uint64_t *metered; /* shareable, or drawing on counters */
    uint64_t *special; /* metered, tainted or with shares: being free does not suffice */
    uint64_t *unsupported;
    uint64_t *invalid;  /* those of invalid pools, where reaching one is an error */
    uint64_t *unplaced; /* on no known NUMA node */
    uint64_t *on_numa[BERTH_MAX_NUMA_NODES];
    numa_set numa;            /* the NUMA nodes that have a device */
    const char *unready_pool; /* a clause about the first pool that is incomplete or invalid, or NULL */
    bool takes_lists;
    bool has_metered;
    bool has_misplaced;
    const char *nodes[2]; /* without a node's name: the first two that devices are for */
    uint64_t releases;    /* grows whenever a device may have gained room */

    struct {
        struct arena arena;
        struct table verdicts, misfits, groupings;
        size_t bytes;
    } cache;
    struct arena scratch; /* holds the values of the selector last evaluated */
};

struct catalog_rule {
    const struct dra_taint_rule *rule;
    const struct dra_class *device_class; /* the one that it names, or NULL */
};

struct catalog_site {
    const berth_machine *machine;
    const berth_config *config;
    const char *node_name;
    const struct catalog_rule *rules;
    size_t rule_count;
};

/* NULL when out of memory. */
struct catalog *catalog_new(const struct catalog_site *site, const struct table *slices);
void catalog_free(struct catalog *catalog);

/* The device's index in the catalog, or NO_DEVICE. */
size_t catalog_find(const struct catalog *catalog, const berth_claimed_device *claimed);

/* One word of the set of all devices from `first` on. */
static inline uint64_t word_from(size_t first, size_t word)
{
    return word < first / 64 ? 0 : word > first / 64 ? ~UINT64_C(0) : ~UINT64_C(0) << first % 64;
}

/* An empty set, or NULL. */
uint64_t *catalog_new_set(const struct catalog *catalog, struct arena *arena);

/* numa.c: a device's NUMA nodes, from its attributes; empty when unknown. Sets `is_misplaced` if they name
 * only places that the machine lacks. */
numa_set locate_device(const struct catalog_site *site, const struct dra_device *device, bool *is_misplaced);

/* pools.c */

/* Whether a slice counts on this node, even if some or all of its devices are for others. */
bool slice_is_near(const struct catalog_site *site, const struct dra_slice *slice);

/* Sorts `slices`, and lists the pools that have a near one. False when out of memory. */
bool catalog_gather_pools(struct catalog *catalog, const struct catalog_site *site,
                          const berth_object **slices, size_t count);

/* Gives the pool's devices their draws, and marks it invalid if its counters are. False when out of memory.
 */
bool pool_link_counters(struct catalog *catalog, const struct catalog_site *site, struct catalog_pool *pool);

/* cache.c. Results are cached by their text until the slices change, so that pods share them. Once the cache
 * is full, they are allocated from `overflow`. NULL when out of memory. */

struct verdicts *catalog_verdicts(struct catalog *catalog, const struct cel_program *selector,
                                  struct arena *overflow);
const struct grouping *catalog_grouping(struct catalog *catalog, const char *attribute,
                                        struct arena *overflow);

/* In `failed`, the special devices that were found not to suit requests with these needs. That holds until
 * catalog->releases changes. */
struct verdicts *catalog_misfits(struct catalog *catalog, const struct dra_alternative *spec,
                                 struct arena *overflow);

/* As cel_select, under the node's gates. It resets catalog->scratch. */
enum cel_verdict catalog_evaluate(struct catalog *catalog, const struct cel_program *selector,
                                  const struct dra_device *device, const char **why);

/* Evaluates the selector only if its verdict on the device is not known yet. */
enum cel_verdict catalog_select(struct catalog *catalog, const struct cel_program *selector,
                                struct verdicts *verdicts, size_t device);

void catalog_clear_cache(struct catalog *catalog);

/* Empties a cache that is full. No plan may be in use. */
void catalog_trim_cache(struct catalog *catalog);

/* supply.c. `tiers` has a bit for each tier that counts. */

enum {
    BY_HOLDS = 1 << HELD,
    BY_CHOICES = 1 << CHOSEN
};

static inline dra_nanos supply_left(const struct supply *supply, unsigned tiers)
{
    return supply->limit - (tiers & BY_HOLDS ? supply->used[HELD] : 0) -
           (tiers & BY_CHOICES ? supply->used[CHOSEN] : 0);
}

/* Counts one more (1) or one fewer (-1) user of an allocation's devices. Takes a NULL catalog. */
void catalog_count_user(struct catalog *catalog, const berth_claim_allocation *allocation, enum tier tier,
                        int change);

/* Whether the allocation could be held beside those that are. */
bool catalog_has_room_for(struct catalog *catalog, const berth_claim_allocation *allocation);

/* What the request takes of each of the device's capacities. False if it can have no part of the device. */
bool device_amounts(const struct catalog_device *device, const struct dra_alternative *spec,
                    struct dra_quantity *amounts);
bool capacity_suffices(const struct catalog_device *device, const struct dra_quantity *amounts,
                       unsigned tiers);
bool counters_suffice(const struct catalog_device *device, unsigned tiers);

/* Counts one more (1) or one fewer (-1) choice of the device against its capacities and counters. */
void device_count_choice(struct catalog_device *device, const struct dra_quantity *amounts, unsigned tiers,
                         int change);
