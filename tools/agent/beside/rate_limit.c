#include "tools/agent/beside/rate_limit.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/os.h"

enum level {
    KIND,
    NAMESPACE,
    NODE,
    LEVELS
};

static const struct {
    int64_t burst, interval;
} rules[LEVELS] = {
    [KIND] = {25, 30000 * MILLISECOND},
    [NAMESPACE] = {60, 2000 * MILLISECOND},
    [NODE] = {100, 1000 * MILLISECOND},
};

/* A full bucket needs no record. */
struct bucket {
    int64_t full_at;
    char key[sizeof "0123456789abcdef/" + 63];
};

static void forget_full_buckets(struct rate_limit *limit, int64_t now)
{
    for (size_t i = limit->buckets.count; i--;) {
        struct bucket *bucket = limit->buckets.entries[i].value;
        if (bucket->full_at <= now)
            free(table_remove(&limit->buckets, bucket->key));
    }
}

static struct bucket *find_bucket(struct rate_limit *limit, const struct bucket *full)
{
    struct bucket *known = table_get(&limit->buckets, full->key);
    if (known)
        return known;
    CLEANUP(freep) struct bucket *added = malloc(sizeof *added);
    if (!added)
        return NULL;
    *added = *full;
    return table_put(&limit->buckets, added->key, added) ? STEAL(added) : NULL;
}

static bool has_token(const struct bucket *bucket, enum level level, int64_t now)
{
    return bucket->full_at - now <= (rules[level].burst - 1) * rules[level].interval;
}

enum allowance rate_limit_take(struct rate_limit *limit, const char *namespace_name, uint64_t kind,
                               int64_t now)
{
    struct bucket full[LEVELS] = {{now}, {now}, {now}}, *buckets[LEVELS];
    snprintf(full[KIND].key, sizeof full[KIND].key, "%" PRIx64 "/%s", kind, namespace_name);
    snprintf(full[NAMESPACE].key, sizeof full[NAMESPACE].key, "/%s", namespace_name);
    forget_full_buckets(limit, now);
    for (enum level level = 0; level < LEVELS; level++)
        if (!(buckets[level] = find_bucket(limit, &full[level])) || !has_token(buckets[level], level, now))
            return REFUSED;
    bool more = true;
    for (enum level level = 0; level < LEVELS; level++) {
        buckets[level]->full_at += rules[level].interval;
        more &= has_token(buckets[level], level, now);
    }
    return more ? ALLOWED : LAST_ALLOWED;
}

void rate_limit_free(struct rate_limit *limit)
{
    table_free_values(&limit->buckets);
}
