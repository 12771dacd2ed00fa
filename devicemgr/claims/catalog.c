#include "devicemgr/claims/catalog.h"

#include <inttypes.h>

enum {
    CACHE_BYTES = 4 << 20,
    ENTRY_BYTES = 128
};

DEFINE_CLEANUP(struct catalog *, catalog_free)

static int compare_pools(const struct dra_slice *a, const char *driver, const char *pool)
{
    int order = strcmp(a->driver, driver);
    return order ? order : strcmp(a->pool, pool);
}

/* By pool, newest generation first, then by name. */
static int compare_slices(const void *left, const void *right)
{
    const berth_object *a = *(const berth_object *const *)left, *b = *(const berth_object *const *)right;
    int order = compare_pools(&a->slice, b->slice.driver, b->slice.pool);
    if (!order && a->slice.generation != b->slice.generation)
        return a->slice.generation > b->slice.generation ? -1 : 1;
    return order ? order : strcmp(a->name, b->name);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(struct catalog_device *const *)left)->device->name,
                  (*(struct catalog_device *const *)right)->device->name);
}

uint64_t *catalog_new_set(const struct catalog *catalog, struct arena *arena)
{
    return ARENA_NEW(arena, uint64_t, catalog->words);
}

static bool allocate(struct catalog *catalog, size_t capacity, int numa_count)
{
    catalog->words = bits_words(capacity);
    uint64_t **sets[] = {&catalog->all,         &catalog->held,    &catalog->tainted,
                         &catalog->unsupported, &catalog->invalid, &catalog->unplaced};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        if (!(*sets[i] = catalog_new_set(catalog, &catalog->arena)))
            return false;
    }
    for (numa_index numa = 0; numa < numa_count; numa++) {
        if (!(catalog->on_numa[numa] = catalog_new_set(catalog, &catalog->arena)))
            return false;
    }
    catalog->devices = ARENA_NEW(&catalog->arena, struct catalog_device, capacity);
    catalog->by_name = ARENA_NEW(&catalog->arena, struct catalog_device *, capacity);
    return catalog->devices && catalog->by_name;
}

static void add_device(struct catalog *catalog, const struct catalog_site *site,
                       const struct dra_slice *slice, const struct dra_device *device)
{
    enum dra_node_match of_slice = dra_match_node(&slice->nodes, site->node_name),
                        of_device = dra_match_node(&device->nodes, site->node_name);
    if (of_device == DRA_OTHER_NODE)
        return;
    size_t index = catalog->count++;
    struct catalog_device *entry = catalog->by_name[index] = &catalog->devices[index];
    *entry = (struct catalog_device){device, slice, locate_device(site, device), device->unsupported};
    if (MIN(of_slice, of_device) == DRA_MAYBE_THIS_NODE)
        entry->unsupported = "its nodeSelector depends on node labels, which berth does not know";
    bits_set(catalog->all, index);
    bits_assign(catalog->unsupported, index, entry->unsupported);
    bits_assign(catalog->tainted, index, device->taints.count);
    bits_assign(catalog->unplaced, index, !entry->numa);
    FOR_EACH_NUMA (numa, entry->numa)
        bits_set(catalog->on_numa[numa], index);
    catalog->numa |= entry->numa;
}

/* Sorts by name the pool whose devices start at `first`, and marks it invalid if a name repeats. */
static bool index_names(struct catalog *catalog, size_t first)
{
    qsort(catalog->by_name + first, catalog->count - first, sizeof *catalog->by_name, compare_names);
    size_t twice = first + 1;
    while (twice < catalog->count && compare_names(&catalog->by_name[twice - 1], &catalog->by_name[twice]))
        twice++;
    if (twice >= catalog->count)
        return true;
    for (size_t i = first; i < catalog->count; i++)
        bits_set(catalog->invalid, i);
    const struct catalog_device *entry = catalog->by_name[twice];
    if (!catalog->invalid_pool)
        catalog->invalid_pool = arena_printf(&catalog->arena, "pool %s/%s lists device %s twice",
                                             entry->slice->driver, entry->slice->pool, entry->device->name);
    return catalog->invalid_pool != NULL;
}

static bool add_pool(struct catalog *catalog, const struct catalog_site *site, const berth_object **slices,
                     size_t count)
{
    const struct dra_slice *newest = &slices[0]->slice;
    size_t first = catalog->count, current = 0;
    for (; current < count && slices[current]->slice.generation == newest->generation; current++) {
        const struct dra_slice *slice = &slices[current]->slice;
        for (size_t i = 0; i < slice->device_count; i++)
            add_device(catalog, site, slice, &slice->devices[i]);
    }
    if (newest->pool_slice_count && newest->pool_slice_count != (int64_t)current &&
        !catalog->incomplete_pool) {
        catalog->incomplete_pool = arena_printf(
            &catalog->arena, "it wants all devices, but pool %s/%s has %zu slices where it declares %" PRId64,
            newest->driver, newest->pool, current, newest->pool_slice_count);
        if (!catalog->incomplete_pool)
            return false;
    }
    return index_names(catalog, first);
}

struct catalog *catalog_new(const struct catalog_site *site, const berth_object **slices, size_t count)
{
    size_t capacity = 0;
    for (size_t i = 0; i < count; i++)
        capacity += slices[i]->slice.device_count;
    CLEANUP(catalog_freep) struct catalog *catalog = calloc(1, sizeof *catalog);
    if (!catalog || !allocate(catalog, capacity, site->machine->numa_count))
        return NULL;
    qsort(slices, count, sizeof *slices, compare_slices);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct dra_slice *pool = &slices[first]->slice;
        while (end < count && compare_pools(&slices[end]->slice, pool->driver, pool->pool) == 0)
            end++;
        if (!add_pool(catalog, site, slices + first, end - first))
            return NULL;
    }
    return STEAL(catalog);
}

static void clear_cache(struct catalog *catalog)
{
    table_free(&catalog->cache.verdicts);
    table_free(&catalog->cache.groupings);
    arena_free(&catalog->cache.arena);
    memset(&catalog->cache, 0, sizeof catalog->cache);
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    clear_cache(catalog);
    arena_free(&catalog->scratch);
    arena_free(&catalog->arena);
    free(catalog);
}

static int compare_with_claimed(const void *key, const void *element)
{
    const berth_claimed_device *claimed = key;
    const struct catalog_device *entry = *(struct catalog_device *const *)element;
    int order = compare_pools(entry->slice, claimed->driver, claimed->pool);
    return order ? (order < 0) - (order > 0) : strcmp(claimed->device, entry->device->name);
}

size_t catalog_find(const struct catalog *catalog, const berth_claimed_device *claimed)
{
    struct catalog_device *const *found =
        bsearch(claimed, catalog->by_name, catalog->count, sizeof *found, compare_with_claimed);
    return found ? (size_t)(*found - catalog->devices) : NO_DEVICE;
}

void catalog_count_holder(struct catalog *catalog, const berth_claim_allocation *allocation, int change)
{
    for (size_t i = 0; catalog && i < allocation->device_count; i++) {
        size_t index = catalog_find(catalog, allocation->devices[i]);
        if (index == NO_DEVICE || allocation->devices[i]->admin_access)
            continue;
        catalog->devices[index].holders += (uint32_t)change;
        bits_assign(catalog->held, index, catalog->devices[index].holders);
    }
}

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

struct verdicts *catalog_verdicts(struct catalog *catalog, const struct cel_program *selector,
                                  struct arena *overflow)
{
    struct verdicts *verdicts = table_get(&catalog->cache.verdicts, selector->source);
    if (verdicts)
        return verdicts;
    size_t words = catalog->words;
    struct arena *arena =
        arena_for_entry(catalog, strlen(selector->source) + 3 * words * sizeof(uint64_t), overflow);
    uint64_t *sets = ARENA_NEW(arena, uint64_t, 3 * words);
    const char *source = arena_strdup(arena, selector->source);
    if (!sets || !source || !(verdicts = ARENA_NEW(arena, struct verdicts, 1)))
        return NULL;
    *verdicts = (struct verdicts){source, sets, sets + words, sets + 2 * words};
    return arena == overflow || table_put(&catalog->cache.verdicts, source, verdicts) ? verdicts : NULL;
}

enum cel_verdict catalog_select(struct catalog *catalog, const struct cel_program *selector,
                                struct verdicts *verdicts, size_t device)
{
    if (bits_has(verdicts->known, device))
        return bits_has(verdicts->failed, device)   ? CEL_FAILED
               : bits_has(verdicts->passed, device) ? CEL_TRUE
                                                    : CEL_FALSE;
    arena_reset(&catalog->scratch);
    enum cel_verdict verdict =
        cel_select(selector, &catalog->devices[device].device->fields, &catalog->scratch, NULL);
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

static bool form_groups(struct catalog *catalog, struct grouping *grouping)
{
    arena_reset(&catalog->scratch);
    struct valued_device *sorted = ARENA_NEW(&catalog->scratch, struct valued_device, catalog->count);
    if (!sorted)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < catalog->count; i++) {
        const struct catalog_device *entry = &catalog->devices[i];
        const struct cel_value *value =
            dra_attribute(entry->device, grouping->attribute, entry->slice->driver);
        if (value)
            sorted[count++] = (struct valued_device){value, i};
    }
    qsort(sorted, count, sizeof *sorted, compare_values);
    for (uint32_t i = 0; i < count; i++) {
        grouping->group_count += i == 0 || compare_values(&sorted[i - 1], &sorted[i]) != 0;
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
    if (!grouping->attribute || !grouping->present || !form_groups(catalog, grouping))
        return NULL;
    return arena == overflow || table_put(&catalog->cache.groupings, grouping->attribute, grouping) ? grouping
                                                                                                    : NULL;
}

void catalog_trim_cache(struct catalog *catalog)
{
    if (catalog->cache.bytes >= CACHE_BYTES)
        clear_cache(catalog);
}
