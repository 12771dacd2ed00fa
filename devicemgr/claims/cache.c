/* What the catalog remembers for all pods: selectors' verdicts, and the devices' groups by an attribute. */
#include "devicemgr/claims/catalog.h"

enum {
    CACHE_BYTES = 4 << 20,
    ENTRY_BYTES = 128
};

struct valued_device {
    const struct cel_value *value;
    uint32_t device;
};

/* The arena for a cache entry of about that size: the cache's, or `overflow` once the cache is full. */
static struct arena *arena_for_entry(struct catalog *catalog, size_t bytes, struct arena *overflow)
{
    if (catalog->cache.bytes >= CACHE_BYTES)
        return overflow;
    catalog->cache.bytes += bytes + ENTRY_BYTES;
    return &catalog->cache.arena;
}

static struct verdicts *find_verdicts(struct catalog *catalog, struct table *table, const char *text,
                                      struct arena *overflow)
{
    struct verdicts *verdicts = table_get(table, text);
    if (verdicts)
        return verdicts;
    size_t words = catalog->words;
    struct arena *arena = arena_for_entry(catalog, strlen(text) + 3 * words * sizeof(uint64_t), overflow);
    uint64_t *sets = ARENA_NEW(arena, uint64_t, 3 * words);
    const char *source = arena_strdup(arena, text);
    if (!sets || !source || !(verdicts = ARENA_NEW(arena, struct verdicts, 1)))
        return NULL;
    *verdicts = (struct verdicts){source, sets, sets + words, sets + 2 * words};
    return arena == overflow || table_put(table, source, verdicts) ? verdicts : NULL;
}

struct verdicts *catalog_verdicts(struct catalog *catalog, const struct cel_program *selector,
                                  struct arena *overflow)
{
    return find_verdicts(catalog, &catalog->cache.verdicts, selector->source, overflow);
}

struct verdicts *catalog_misfits(struct catalog *catalog, const struct dra_alternative *spec,
                                 struct arena *overflow)
{
    return find_verdicts(catalog, &catalog->cache.misfits, spec->needs ? spec->needs : "", overflow);
}

enum cel_verdict catalog_evaluate(struct catalog *catalog, const struct cel_program *selector,
                                  const struct dra_device *device, const char **why)
{
    arena_reset(&catalog->scratch);
    const char *problem = selector->type_error_without_lists;
    if (device->has_list)
        problem = "an attribute that is a list, since the gate DRAListTypeAttributes is off";
    if (catalog->takes_lists || selector->type_error || !problem)
        return cel_select(selector, &device->fields, &catalog->scratch, why);
    if (why)
        *why = problem;
    return CEL_FAILED;
}

enum cel_verdict catalog_select(struct catalog *catalog, const struct cel_program *selector,
                                struct verdicts *verdicts, size_t device)
{
    if (bits_has(verdicts->known, device))
        return bits_has(verdicts->failed, device)   ? CEL_FAILED
               : bits_has(verdicts->passed, device) ? CEL_TRUE
                                                    : CEL_FALSE;
    enum cel_verdict verdict = catalog_evaluate(catalog, selector, catalog->devices[device].device, NULL);
    if (verdict != CEL_OUT_OF_MEMORY)
        bits_set(verdicts->known, device);
    if (verdict == CEL_TRUE || verdict == CEL_FAILED)
        bits_set(verdict == CEL_TRUE ? verdicts->passed : verdicts->failed, device);
    return verdict;
}

static int compare_values(const void *left, const void *right)
{
    const struct valued_device *a = left, *b = right;
    return dra_attribute_compare(a->value, b->value);
}

static bool form_groups(struct catalog *catalog, struct grouping *grouping, struct arena *arena)
{
    arena_reset(&catalog->scratch);
    struct valued_device *sorted = ARENA_NEW(&catalog->scratch, struct valued_device, catalog->count);
    if (!sorted)
        return false;
    uint32_t count = 0;
    bool has_list = false;
    for (uint32_t i = 0; i < catalog->count; i++) {
        const struct catalog_device *entry = &catalog->devices[i];
        const struct cel_value *value =
            dra_attribute(entry->device, grouping->attribute, entry->slice->driver);
        if (value && entry->is_here) {
            sorted[count++] = (struct valued_device){value, i};
            has_list |= value->kind == CEL_LIST;
        }
    }
    if (has_list && catalog->takes_lists &&
        !(grouping->values = ARENA_NEW(arena, const struct cel_value *, count + 1)))
        return false;
    qsort(sorted, count, sizeof *sorted, compare_values);
    for (uint32_t i = 0; i < count; i++) {
        /* Without the gate, a list is equal to nothing. */
        bool stands_alone = sorted[i].value->kind == CEL_LIST && !catalog->takes_lists;
        grouping->group_count += i == 0 || stands_alone || compare_values(&sorted[i - 1], &sorted[i]) != 0;
        if (grouping->values)
            grouping->values[grouping->group_count] = sorted[i].value;
        grouping->ends[grouping->group_count] = i + 1;
        grouping->members[i] = sorted[i].device;
        grouping->group_of[sorted[i].device] = grouping->group_count;
        bits_set(grouping->present, sorted[i].device);
    }
    return true;
}

const struct grouping *catalog_grouping(struct catalog *catalog, const char *attribute,
                                        struct arena *overflow)
{
    struct grouping *grouping = table_get(&catalog->cache.groupings, attribute);
    if (grouping)
        return grouping;
    size_t count = catalog->count;
    struct arena *arena =
        arena_for_entry(catalog, strlen(attribute) + 3 * count * sizeof(uint32_t), overflow);
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, 3 * count + 1);
    if (!numbers || !(grouping = ARENA_NEW(arena, struct grouping, 1)))
        return NULL;
    *grouping = (struct grouping){arena_strdup(arena, attribute), catalog_new_set(catalog, arena), numbers,
                                  numbers + count, numbers + 2 * count};
    if (!grouping->attribute || !grouping->present || !form_groups(catalog, grouping, arena))
        return NULL;
    return arena == overflow || table_put(&catalog->cache.groupings, grouping->attribute, grouping) ? grouping
                                                                                                    : NULL;
}

void catalog_clear_cache(struct catalog *catalog)
{
    table_free(&catalog->cache.verdicts);
    table_free(&catalog->cache.misfits);
    table_free(&catalog->cache.groupings);
    arena_free(&catalog->cache.arena);
    memset(&catalog->cache, 0, sizeof catalog->cache);
}

void catalog_trim_cache(struct catalog *catalog)
{
    if (catalog->cache.bytes >= CACHE_BYTES)
        catalog_clear_cache(catalog);
}
