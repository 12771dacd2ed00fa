#include "admit/explain/holder_cache.h"

#include <string.h>

enum {
    MOST_ENTRIES = 64
};

struct holder_cache_entry {
    struct holder_cache_key key;
    struct holders holders;
};

/* Only ever grows while the pods stay the same. */
static size_t sum_progress(const berth_node *node)
{
    size_t sum = 0;
    for (const struct admitted_pod *pod = node->first; pod; pod = pod->next)
        sum += pod->progress.finished_before + pod->progress.started;
    return sum;
}

/* Pods join a node only at the end, so its newest pod and their number tell which it has. */
struct holder_cache *holder_cache_of_node(berth_node *node)
{
    struct holder_cache **kept = admitted_pod_holder_cache(node->last);
    size_t progress = sum_progress(node);
    if (!*kept || (*kept)->pod_count != node->by_uid.count || (*kept)->progress != progress ||
        (*kept)->count >= MOST_ENTRIES) {
        for (struct admitted_pod *pod = node->first; pod; pod = pod->next)
            holder_cache_release(STEAL(*admitted_pod_holder_cache(pod)));
        *kept = malloc(sizeof **kept);
        if (!*kept)
            return NULL;
        **kept = (struct holder_cache){1, node->by_uid.count, progress};
    }
    atomic_fetch_add_explicit(&(*kept)->references, 1, memory_order_relaxed);
    return *kept;
}

void holder_cache_release(struct holder_cache *holder_cache)
{
    if (!holder_cache || atomic_fetch_sub_explicit(&holder_cache->references, 1, memory_order_acq_rel) > 1)
        return;
    arena_free(&holder_cache->arena);
    free(holder_cache);
}

const struct holders *holder_cache_find(const struct holder_cache *holder_cache, struct holder_cache_key key)
{
    for (size_t i = 0; i < holder_cache->count; i++) {
        const struct holder_cache_entry *entry = &holder_cache->entries[i];
        if (entry->key.way == key.way && entry->key.there == key.there &&
            strcmp(entry->key.resource, key.resource) == 0)
            return &entry->holders;
    }
    return NULL;
}

bool holder_cache_add(struct holder_cache *holder_cache, struct holder_cache_key key, struct holders holders)
{
    key.resource = arena_strdup(&holder_cache->arena, key.resource);
    struct holder_cache_entry *entry =
        key.resource ? ARENA_PUSH(&holder_cache->arena, holder_cache->entries, holder_cache->count) : NULL;
    if (entry)
        *entry = (struct holder_cache_entry){key, holders};
    return entry;
}
