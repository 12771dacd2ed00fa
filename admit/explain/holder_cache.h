/* The lists of holders that have been worked out for a node's pods as they stand. A full node rejects pod
 * after pod, and their explanations share one roll. */
#pragma once

#include <berth/explain.h>

#include "admit/node/node.h"

struct holders {
    const berth_holder **list; /* the largest first */
    size_t count;
    int64_t idle; /* what only their finished init containers had */
    size_t idler_count;
    const char *first_idler;
};

struct holder_cache_key {
    int way; /* of counting */
    const char *resource;
    numa_set there; /* only the pods on these NUMA nodes; empty for all */
};

/* It grows only under the node's lock, and what it has never changes. */
struct holder_cache {
    atomic_uint references;
    size_t pod_count;
    size_t progress;
    struct arena arena;
    struct holder_cache_entry *entries;
    size_t count;
};

/* Needs the lock, and a node with a pod. The caller gets a reference; NULL when out of memory. */
struct holder_cache *holder_cache_of_node(berth_node *node);
void holder_cache_release(struct holder_cache *holder_cache);

/* NULL when it is not there yet. Valid until the next is added. */
const struct holders *holder_cache_find(const struct holder_cache *holder_cache, struct holder_cache_key key);

/* The holders lie in the roll's arena. False when out of memory. */
MUST_USE bool holder_cache_add(struct holder_cache *holder_cache, struct holder_cache_key key,
                               struct holders holders);

/* In record.c: where a pod keeps the roll while it is its node's newest. */
struct holder_cache **admitted_pod_holder_cache(struct admitted_pod *admitted);
