#include "tools/berth/fleet/buckets.h"

#include <string.h>

enum {
    MOST_NAMES = 12
};

struct bucket *buckets_add(struct buckets *buckets, const char *key, const char *name, const void *example,
                           struct output *out)
{
    struct bucket *bucket = table_get(&buckets->by_key, key);
    if (!bucket && (bucket = ARENA_NEW(&buckets->arena, struct bucket, 1))) {
        *bucket = (struct bucket){arena_strdup(&buckets->arena, key), example};
        if (!bucket->key || !table_put(&buckets->by_key, bucket->key, bucket))
            bucket = NULL;
    }
    /* A node may come with one key twice. */
    if (bucket && bucket->count && bucket->names[bucket->count - 1] == name)
        return bucket;
    const char **slot = bucket ? ARENA_PUSH(&buckets->arena, bucket->names, bucket->count) : NULL;
    out->text.failed |= !slot;
    return slot && (*slot = name) ? bucket : NULL;
}

static int compare_buckets(const void *left, const void *right)
{
    const struct bucket *a = ((const struct table_entry *)left)->value,
                        *b = ((const struct table_entry *)right)->value;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : strcmp(a->key, b->key);
}

void buckets_sort(struct buckets *buckets)
{
    if (buckets->by_key.count)
        qsort(buckets->by_key.entries, buckets->by_key.count, sizeof *buckets->by_key.entries,
              compare_buckets);
}

const struct bucket *buckets_at(const struct buckets *buckets, size_t index)
{
    const struct bucket *bucket = index < buckets->by_key.count ? buckets->by_key.entries[index].value : NULL;
    /* One is empty if memory ran out for its first name. */
    return bucket && bucket->count ? bucket : NULL;
}

void buckets_free(struct buckets *buckets)
{
    table_free(&buckets->by_key);
    arena_free(&buckets->arena);
}

void say_names(struct output *out, const struct bucket *bucket)
{
    size_t shown = MIN(bucket->count, MOST_NAMES);
    for (size_t i = 0; i < shown; i++)
        say(out, PLAIN, "%s%s", i ? ", " : "", bucket->names[i]);
    if (shown < bucket->count)
        say(out, PLAIN, " and %zu more", bucket->count - shown);
}
