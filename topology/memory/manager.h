/* The Static memory manager: free memory and groups, a container's demand, and Allocate. */
#pragma once

#include "topology/allocatable/allocatable.h"
#include "topology/hint/demand.h"

enum {
    NO_MEMORY_TYPE = -1
};

/* All that changes, in one block of `size` bytes that starts at `free`. */
struct memory_state {
    int64_t *free;    /* by type, then by numa_index */
    int64_t *blocks;  /* how many lie on each NUMA node */
    numa_set *groups; /* empty where no block lies */
    size_t size;
};

struct memory_manager {
    int numa_count;
    const struct memory_type *types;
    int type_count;
    int64_t largest[MAX_MEMORY_TYPES][BERTH_MAX_NUMA_NODES + 1]; /* of the i largest NUMA nodes */
    struct memory_state state;
};

struct memory_want {
    const char *name;
    int type; /* NO_MEMORY_TYPE for hugepages of a size that the machine lacks */
    int64_t bytes;
};

struct memory_wants {
    struct memory_want *items;
    size_t count;
};

struct memory_block {
    numa_set numa;
    int64_t bytes;
    int type;
    size_t container;
    bool reusable; /* a plain init container's */
};

/* The blocks of one pod's plan, in one block of memory. */
struct memory_blocks {
    size_t count;
    struct memory_block items[];
};

struct memory_plan {
    const struct memory_manager *manager;
    struct memory_state state;
    struct memory_blocks *blocks;
};

/* Borrows the allocatable. False when out of memory. */
MUST_USE bool memory_manager_init(struct memory_manager *manager, const struct allocatable *allocatable,
                                  int numa_count, struct arena *arena);

int memory_find_type(const struct memory_manager *manager, const char *name);

MUST_USE bool memory_state_copy(const struct memory_manager *manager, struct memory_state *copy,
                                struct arena *arena);
void memory_state_commit(struct memory_manager *manager, const struct memory_state *plan);

/* By numa_index. */
int64_t *memory_free_of(const struct memory_manager *manager, const struct memory_state *state, int type);

/* Whether each NUMA node of the set holds nothing, or is in exactly that group. */
bool memory_is_allowed(const struct memory_state *state, numa_set set);

/* Adds a block on a set, which becomes a group, and charges `bytes` to its NUMA nodes in order. */
void memory_hold(const struct memory_manager *manager, struct memory_state *state, numa_set set, int type,
                 int64_t bytes);
void memory_release(const struct memory_manager *manager, struct memory_state *state, numa_set set, int type,
                    int64_t bytes);

/* False when out of memory. */
MUST_USE bool memory_demand(const struct memory_plan *plan, struct memory_wants wants,
                            struct searcher *searcher, struct arena *arena, struct demand *demand);

/* Whether the set's free and reusable memory holds the wants. */
bool memory_holds(const struct memory_plan *plan, struct memory_wants wants, numa_set set);

/* The set to which the kubelet pins a container with this hint, if that set is allowed; or empty. */
numa_set memory_choose(const struct memory_plan *plan, struct memory_wants wants, berth_hint hint,
                       struct searcher *searcher);

/* The narrowest hint between `core` and `within`, which is the most likely to be preferred; or empty. */
berth_hint memory_best_hint(const struct memory_plan *plan, struct memory_wants wants, numa_set core,
                            numa_set within, struct searcher *searcher);

/* Adds a block for each type, reusing what init containers have on that set. */
void memory_allocate(struct memory_plan *plan, struct memory_wants wants, numa_set set, size_t container,
                     bool is_plain_init);

/* For an init container that was planned apart from the later ones: adds blocks for `owner`, in the groups as
 * they now are, for as much of its wants as the pod does not hold around `set` already. At most one for each
 * NUMA node and type. */
void memory_cover(struct memory_plan *plan, struct memory_wants wants, numa_set set, size_t init,
                  size_t owner);
