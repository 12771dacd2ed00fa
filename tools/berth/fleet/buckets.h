/* Nodes sorted into buckets by a line of text, such as a cause. */
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "tools/common/output.h"

struct bucket {
    const char *key;
    const void *example; /* what came with its first node */
    const char **names;
    size_t count;
    int64_t sum; /* for the caller */
};

/* Zero is empty. */
struct buckets {
    struct table by_key;
    struct arena arena;
};

/* Copies the key, and borrows the rest. NULL, with `out` marked as failed, when out of memory. */
struct bucket *buckets_add(struct buckets *buckets, const char *key, const char *name, const void *example,
                           struct output *out);

/* Ends the adding, and orders them for buckets_at: the fullest first. */
void buckets_sort(struct buckets *buckets);

/* NULL past the last. */
const struct bucket *buckets_at(const struct buckets *buckets, size_t index);
void buckets_free(struct buckets *buckets);

/* "a, b, c and 7 more" */
void say_names(struct output *out, const struct bucket *bucket);
