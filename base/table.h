/* A hash table from strings to pointers. It borrows its keys. Each table hashes with a random seed, so that
 * names cannot be chosen to collide; the order of its entries depends only on the puts and removals. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/common.h"

struct table_entry {
    const char *key;
    void *value;
    uint64_t hash;
};

/* Zero is an empty table. */
struct table {
    struct table_entry *entries; /* in the order of putting; the last takes the place of a removed one */
    size_t count;
    uint32_t *slots; /* by hash: an entry's index plus one, or 0 */
    size_t slot_count;
    uint64_t seed;
};

/* The table must not change meanwhile, and `break` does not end the loop. */
#define FOR_EACH_VALUE(type, item, table)                                                                    \
    for (size_t item##_index = 0; item##_index < (table)->count; item##_index++)                             \
        for (__typeof__(type) *(item) = (table)->entries[item##_index].value; (item); (item) = NULL)

/* The same in every run, for fingerprints. Tables do not use it. */
uint64_t hash_bytes(const void *bytes, size_t length);

/* The key's value, or NULL. */
void *table_get(const struct table *table, const char *key);

/* Makes sure that the next `more` calls of table_put succeed. */
MUST_USE bool table_reserve(struct table *table, size_t more);

/* Adds or replaces, key and value. False when out of memory. */
bool table_put(struct table *table, const char *key, void *value);

/* Returns the value that the key had, or NULL. */
void *table_remove(struct table *table, const char *key);

void table_free(struct table *table);

/* Also calls free on each value. */
void table_free_values(struct table *table);
