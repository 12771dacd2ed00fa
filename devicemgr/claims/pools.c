/* Which slices make up each pool, whether it is complete, and which counters its devices draw on.
 * A function that returns bool gives false when out of memory, unless it asks a question. */
#include <inttypes.h>

#include "devicemgr/claims/catalog.h"

/* A counter set, with a supply for each of its counters. */
struct supply_set {
    const struct dra_counter_set *spec;
    struct supply *supplies;
};

static int compare_pools(const struct dra_slice *a, const struct dra_slice *b)
{
    int order = strcmp(a->driver, b->driver);
    return order ? order : strcmp(a->pool, b->pool);
}

/* By pool, newest generation first, then by name. */
static int compare_slices(const void *left, const void *right)
{
    const berth_object *a = *(const berth_object *const *)left, *b = *(const berth_object *const *)right;
    int order = compare_pools(&a->slice, &b->slice);
    if (!order && a->slice.generation != b->slice.generation)
        return a->slice.generation > b->slice.generation ? -1 : 1;
    return order ? order : strcmp(a->name, b->name);
}

bool slice_is_near(const struct catalog_site *site, const struct dra_slice *slice)
{
    const bool *has = site->config->behaviour.has;
    if (!has[GATE_DRA_PARTITIONABLE_DEVICES] && (slice->counter_sets.count || slice->per_device_nodes))
        return false;
    if (slice->counter_sets.count && (has[RULE_DRA_FROM_1_35] || !slice->device_count))
        return true;
    for (size_t i = 0; slice->per_device_nodes && i < slice->device_count; i++) {
        if (dra_match_node(&slice->devices[i].nodes, site->node_name) != DRA_OTHER_NODE)
            return true;
    }
    return !slice->per_device_nodes && dra_match_node(&slice->nodes, site->node_name) != DRA_OTHER_NODE;
}

/* With no version given, counters apart from their devices, or per-device nodes, stand for a recent one. */
static bool shows_1_35(const struct dra_slice *slice)
{
    bool draws = false;
    for (size_t i = 0; i < slice->device_count; i++)
        draws |= slice->devices[i].consumes.count > 0;
    return slice->per_device_nodes || (slice->counter_sets.count ? !slice->device_count : draws);
}

/* `slices` are those of one pool, in order. */
static bool add_pool(struct catalog *catalog, const struct catalog_site *site, const berth_object **slices,
                     size_t count)
{
    size_t first = 0;
    while (first < count && !slice_is_near(site, &slices[first]->slice))
        first++;
    if (first == count)
        return true;
    const struct dra_slice *newest = &slices[first]->slice;
    while (first && slices[first - 1]->slice.generation == newest->generation)
        first--;
    struct catalog_pool pool = {newest->driver, newest->pool, slices + first,
                                .follows_1_35 = catalog->behaviour->has[RULE_DRA_FROM_1_35]};
    int64_t near = 0, declared = newest->pool_slice_count;
    for (size_t i = first; i < count && slices[i]->slice.generation == newest->generation;
         i++, pool.slice_count++) {
        const struct dra_slice *slice = &slices[i]->slice;
        pool.follows_1_35 |= !catalog->behaviour->version_given && shows_1_35(slice);
        if (!slice_is_near(site, slice))
            continue;
        near++;
        for (size_t at = 0; at < slice->device_count; at++)
            pool.has_binding_conditions |= slice->devices[at].binding_conditions.count > 0;
    }
    if (declared && near != declared) {
        if (pool.follows_1_35 && first)
            return true; /* a newer generation has no slice for this node */
        int64_t present = pool.follows_1_35 ? (int64_t)pool.slice_count : near;
        if (present != declared &&
            !(pool.incomplete = arena_printf(
                  &catalog->arena, "pool %s/%s has %" PRId64 " slice%s where it declares %" PRId64,
                  pool.driver, pool.name, present, present == 1 ? "" : "s", declared)))
            return false;
    }
    struct catalog_pool *added = ARENA_PUSH(&catalog->arena, catalog->pools, catalog->pool_count);
    if (added)
        *added = pool;
    return added;
}

bool catalog_gather_pools(struct catalog *catalog, const struct catalog_site *site,
                          const berth_object **slices, size_t count)
{
    qsort(slices, count, sizeof *slices, compare_slices);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_pools(&slices[end]->slice, &slices[first]->slice) == 0)
            end++;
        if (!add_pool(catalog, site, slices + first, end - first))
            return false;
    }
    return true;
}

static bool invalidate(struct catalog *catalog, struct catalog_pool *pool, const char *what, const char *name)
{
    if (!pool->invalid)
        pool->invalid =
            arena_printf(&catalog->arena, "pool %s/%s %s %s", pool->driver, pool->name, what, name);
    return pool->invalid;
}

/* The slice's counter sets, in its order; or NULL. */
static struct supply_set *new_sets(struct catalog *catalog, const struct dra_slice *slice)
{
    struct supply_set *sets = ARENA_NEW(&catalog->arena, struct supply_set, slice->counter_sets.count);
    for (size_t i = 0; sets && i < slice->counter_sets.count; i++) {
        const struct dra_counter_set *spec = sets[i].spec = &slice->counter_sets.items[i];
        if (!(sets[i].supplies = ARENA_NEW(&catalog->arena, struct supply, spec->counters.count)))
            return NULL;
        for (size_t at = 0; at < spec->counters.count; at++)
            sets[i].supplies[at] =
                (struct supply){spec->counters.items[at].name, spec->counters.items[at].nanos};
    }
    return sets;
}

static bool add_sets(struct catalog *catalog, struct catalog_pool *pool, const struct dra_slice *slice,
                     struct table *by_name)
{
    struct supply_set *sets = new_sets(catalog, slice);
    for (size_t i = 0; sets && i < slice->counter_sets.count; i++) {
        const char *name = sets[i].spec->name;
        if (pool->follows_1_35 && table_get(by_name, name) &&
            !invalidate(catalog, pool, "has two counter sets named", name))
            return false;
        if (!table_put(by_name, name, &sets[i]))
            return false;
    }
    return sets;
}

/* `entry` is NULL for a device that is only checked. */
static bool link_device(struct catalog *catalog, struct catalog_pool *pool, const struct dra_device *device,
                        const struct table *sets, struct catalog_device *entry)
{
    for (const struct dra_counter_set *drawn = device->consumes.items;
         drawn && drawn < device->consumes.items + device->consumes.count; drawn++) {
        const struct supply_set *set = table_get(sets, drawn->name);
        if (!set)
            return invalidate(catalog, pool, "lacks the counter set", drawn->name);
        for (size_t i = 0; i < drawn->counters.count; i++) {
            const struct dra_quantity *amount = &drawn->counters.items[i];
            const struct dra_quantity *counter = dra_quantity_named(set->spec->counters, amount->name);
            if (!counter)
                return invalidate(catalog, pool, "lacks the counter", amount->name);
            if (!entry || !amount->nanos)
                continue;
            struct draw *draw = ARENA_PUSH(&catalog->arena, entry->draws, entry->draw_count);
            if (!draw)
                return false;
            *draw = (struct draw){&set->supplies[counter - set->spec->counters.items], amount->nanos};
        }
    }
    return true;
}

static struct catalog_device *find_family(struct catalog_device *device)
{
    while (device->family != device)
        device = device->family = device->family->family;
    return device;
}

static void form_families(struct catalog_device *first, struct catalog_device *end)
{
    for (struct catalog_device *device = first; device < end; device++) {
        for (size_t i = 0; i < device->draw_count; i++) {
            struct supply *supply = device->draws[i].supply;
            if (!supply->first_user)
                supply->first_user = device;
            struct catalog_device *a = find_family(device), *b = find_family(supply->first_user);
            MAX(a, b)->family = MIN(a, b);
        }
    }
    for (struct catalog_device *device = end; device-- > first;) {
        struct catalog_device *first_device = device->family = find_family(device);
        if (first_device != device) {
            device->next_in_family = first_device->next_in_family;
            first_device->next_in_family = device;
        }
    }
}

bool pool_link_counters(struct catalog *catalog, const struct catalog_site *site, struct catalog_pool *pool)
{
    CLEANUP(table_free) struct table sets = {0};
    for (size_t i = 0; pool->follows_1_35 && i < pool->slice_count; i++) {
        if (slice_is_near(site, &pool->slices[i]->slice) &&
            !add_sets(catalog, pool, &pool->slices[i]->slice, &sets))
            return false;
    }
    struct catalog_device *entry = catalog->devices + pool->first, *end = catalog->devices + pool->end;
    for (size_t i = 0; i < pool->slice_count; i++) {
        const struct dra_slice *slice = &pool->slices[i]->slice;
        /* In 1.34 a slice's devices draw on its own counters. */
        if (!pool->follows_1_35 && !add_sets(catalog, pool, slice, &sets))
            return false;
        for (const struct dra_device *device = slice->devices;
             device && device < slice->devices + slice->device_count; device++) {
            bool is_listed = entry < end && entry->device == device;
            bool is_checked = is_listed || (pool->follows_1_35 && !slice->counter_sets.count);
            if (is_checked && !link_device(catalog, pool, device, &sets, is_listed ? entry : NULL))
                return false;
            entry += is_listed;
        }
    }
    form_families(catalog->devices + pool->first, end);
    return true;
}
