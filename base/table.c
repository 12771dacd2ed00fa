#include "base/table.h"

#include <string.h>
#include <sys/random.h>

#define MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* With a seed the product's upper half counts too; without it, some keys would collide under every seed. */
static uint64_t mix(uint64_t hash, uint64_t word, uint64_t seed)
{
    __extension__ unsigned __int128 product = (unsigned __int128)(hash ^ word) * (MULTIPLIER ^ seed << 1);
    hash = (uint64_t)product;
    return hash ^ (seed ? (uint64_t)(product >> 64) : hash >> 32);
}

static uint64_t hash_with_seed(const void *bytes, size_t length, uint64_t seed)
{
    const unsigned char *at = bytes;
    uint64_t hash = seed ^ length;
    for (uint64_t word; length >= sizeof word; at += sizeof word, length -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mix(hash, word, seed);
    }
    uint64_t tail = 0;
    while (length)
        tail = tail << 8 | at[--length];
    return mix(mix(hash, tail, seed), 0, seed);
}

uint64_t hash_bytes(const void *bytes, size_t length)
{
    return hash_with_seed(bytes, length, 0);
}

static struct table_entry entry_for(const struct table *table, const char *key, void *value)
{
    return (struct table_entry){key, value, hash_with_seed(key, strlen(key), table->seed)};
}

/* The slot of the entry's key, or the empty one where it belongs. */
static uint32_t *probe(const struct table *table, struct table_entry wanted)
{
    for (size_t at = wanted.hash;; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (!*slot)
            return slot;
        const struct table_entry *entry = &table->entries[*slot - 1];
        if (entry->hash == wanted.hash && (entry->key == wanted.key || strcmp(entry->key, wanted.key) == 0))
            return slot;
    }
}

void *table_get(const struct table *table, const char *key)
{
    uint32_t found = table->count ? *probe(table, entry_for(table, key, NULL)) : 0;
    return found ? table->entries[found - 1].value : NULL;
}

static bool grow(struct table *table, size_t capacity)
{
    size_t slot_count = MAX(table->slot_count, 16);
    while (slot_count < 2 * capacity)
        slot_count *= 2;
    struct table_entry *entries = realloc(table->entries, slot_count / 2 * sizeof *entries);
    if (!entries)
        return false;
    table->entries = entries;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    /* Early in a boot the kernel has no random bytes yet; the address is then the best there is. */
    if (!table->slots && getrandom(&table->seed, sizeof table->seed, GRND_NONBLOCK) < 0)
        table->seed = (uintptr_t)slots;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (uint32_t i = 0; i < table->count; i++)
        *probe(table, entries[i]) = i + 1;
    return true;
}

bool table_reserve(struct table *table, size_t more)
{
    return 2 * (table->count + more) <= table->slot_count || grow(table, table->count + more);
}

bool table_put(struct table *table, const char *key, void *value)
{
    if (!table_reserve(table, 1))
        return false;
    struct table_entry entry = entry_for(table, key, value);
    uint32_t *slot = probe(table, entry);
    if (!*slot)
        *slot = (uint32_t)++table->count;
    table->entries[*slot - 1] = entry;
    return true;
}

/* Later slots of the run move up, so that no tombstones gather. */
static void empty_slot(struct table *table, size_t hole)
{
    size_t mask = table->slot_count - 1;
    for (size_t at = (hole + 1) & mask; table->slots[at]; at = (at + 1) & mask) {
        if (((at - table->entries[table->slots[at] - 1].hash) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole] = 0;
}

void *table_remove(struct table *table, const char *key)
{
    uint32_t *slot = table->count ? probe(table, entry_for(table, key, NULL)) : NULL;
    if (!slot || !*slot)
        return NULL;
    struct table_entry *entry = &table->entries[*slot - 1], last = table->entries[--table->count];
    void *value = entry->value;
    *probe(table, last) = *slot;
    *entry = last;
    empty_slot(table, (size_t)(slot - table->slots));
    return value;
}

void table_free(struct table *table)
{
    free(table->entries);
    free(table->slots);
    *table = (struct table){0};
}

void table_free_values(struct table *table)
{
    FOR_EACH_VALUE (char, value, table)
        free(value);
    table_free(table);
}
