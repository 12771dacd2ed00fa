/* The store's devices with their holders, for the node's view and for explanations.
 * A function that returns bool gives false when out of memory. */
#include "devicemgr/claims/store.h"

struct holder {
    const char *namespace_name, *name;
    char *const *pod_uids;
    size_t pod_count;
};

static bool name_holder(const struct catalog *catalog, const berth_claim_allocation *allocation,
                        struct holder holder, struct claim_device_view *views, struct arena *arena)
{
    const char **uids = arena_copy(arena, holder.pod_uids, holder.pod_count * sizeof *uids);
    if (!uids || !arena_keep_string(arena, &holder.namespace_name) || !arena_keep_string(arena, &holder.name))
        return false;
    for (size_t i = 0; i < holder.pod_count; i++)
        if (!arena_keep_string(arena, &uids[i]))
            return false;
    for (size_t i = 0; i < allocation->device_count; i++) {
        size_t index = catalog_find(catalog, allocation->devices[i]);
        if (index == NO_DEVICE || allocation->devices[i]->admin_access)
            continue;
        struct claim_device_view *view = &views[index];
        view->claim_namespace = holder.namespace_name;
        view->claim_name = holder.name;
        for (size_t at = 0; at < holder.pod_count; at++) {
            const char **uid = ARENA_PUSH(arena, view->pod_uids, view->pod_count);
            if (!uid)
                return false;
            *uid = uids[at];
        }
    }
    return true;
}

static bool name_holders(const struct claim_store *store, struct claim_device_view *views,
                         struct arena *arena)
{
    FOR_EACH_VALUE (const struct known_object, known, &store->objects[DRA_CLAIM]) {
        const berth_object *object = known->object;
        if (known->holds_devices &&
            !name_holder(store->catalog, object->claim.allocation,
                         (struct holder){object->namespace_name, object->name}, views, arena))
            return false;
    }
    FOR_EACH_VALUE (const struct claim_hold, hold, &store->holds) {
        struct holder holder = {hold->namespace_name, hold->allocation->claim_name, hold->users,
                                hold->user_count};
        if (!name_holder(store->catalog, hold->allocation, holder, views, arena))
            return false;
    }
    return true;
}

static bool list_capacities(const struct catalog_device *entry, struct claim_device_view *view,
                            struct arena *arena)
{
    for (size_t i = 0; entry->shareable && i < entry->capacity_count; i++) {
        const struct supply *supply = &entry->capacities[i];
        dra_nanos left = entry->holders[HELD] ? 0 : MAX(supply_left(supply, BY_HOLDS), 0);
        berth_capacity_view capacity = {sizeof capacity, arena_strdup(arena, supply->name),
                                        (int64_t)(supply->limit / QUANTITY_ONE),
                                        (int64_t)(left / QUANTITY_ONE)};
        const berth_capacity_view **slot = ARENA_PUSH(arena, view->capacities, view->capacity_count);
        if (!capacity.name || !slot || !(*slot = arena_copy(arena, &capacity, sizeof capacity)))
            return false;
        view->exhausted |= supply->limit && !left && !view->held;
    }
    return true;
}

struct claim_device_view *store_describe_devices(struct claim_store *store, struct arena *arena)
{
    const struct catalog *catalog = store_catalog(store);
    struct claim_device_view *views =
        catalog ? ARENA_NEW(arena, struct claim_device_view, catalog->count) : NULL;
    if (!views || !name_holders(store, views, arena))
        return NULL;
    for (size_t i = 0; i < catalog->count; i++) {
        const struct catalog_device *entry = &catalog->devices[i];
        struct claim_device_view *view = &views[i];
        bool same_pool = i && entry->pool == entry[-1].pool;
        view->driver = same_pool ? view[-1].driver : arena_strdup(arena, entry->pool->driver);
        view->pool = same_pool ? view[-1].pool : arena_strdup(arena, entry->pool->name);
        view->name = arena_strdup(arena, entry->device->name);
        view->numa = entry->numa;
        view->held = entry->holders[HELD];
        view->share_count = entry->shares[HELD];
        view->exhausted = !view->held && !counters_suffice(entry, BY_HOLDS);
        view->barred = entry->barred;
        view->shareable = entry->shareable;
        if (!view->driver || !view->pool || !view->name || !list_capacities(entry, view, arena))
            return NULL;
    }
    return views;
}

berth_status claim_store_list_devices(struct claim_store *store, struct arena *arena,
                                      struct claim_device_view **devices, size_t *count, berth_error *error)
{
    if (!(*devices = store_describe_devices(store, arena)))
        return FAIL_MEMORY(error);
    *count = 0;
    FOR_EACH_BIT (index, store->catalog->here, store->catalog->words)
        (*devices)[(*count)++] = (*devices)[index];
    return BERTH_OK;
}

bool claim_store_is_empty(const struct claim_store *store)
{
    return !store->device_count;
}

bool claim_store_count_devices(struct claim_store *store, int64_t *free, int64_t *total)
{
    const struct catalog *catalog = store_catalog(store);
    FOR_EACH_NUMA (numa, catalog ? catalog->numa : 0) {
        for (size_t word = 0; word < catalog->words; word++) {
            total[numa] += word_count(catalog->on_numa[numa][word]);
            free[numa] += word_count(catalog->on_numa[numa][word] & ~catalog->held[word]);
        }
    }
    return catalog;
}

bool claim_store_count_of_driver(struct claim_store *store, const char *driver, int64_t *total)
{
    const struct catalog *catalog = store_catalog(store);
    for (size_t i = 0; catalog && i < catalog->pool_count; i++) {
        const struct catalog_pool *pool = &catalog->pools[i];
        FOR_EACH_NUMA (numa, strcmp(pool->driver, driver) == 0 ? catalog->numa : 0) {
            for (size_t word = pool->first / 64; word * 64 < pool->end; word++)
                total[numa] += word_count(catalog->on_numa[numa][word] & word_from(pool->first, word) &
                                          ~word_from(pool->end, word));
        }
    }
    return catalog;
}
