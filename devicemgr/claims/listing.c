/* The store's devices with their holders, for the node's view and for explanations. */
#include "devicemgr/claims/store.h"

/* `holder` has the claim's and the pods' fields; its strings are copied once. */
static bool name_holder(const struct catalog *catalog, const berth_claim_allocation *allocation,
                        struct claim_device_view holder, struct claim_device_view *views, struct arena *arena)
{
    const char **uids = arena_copy(arena, holder.pod_uids, holder.pod_count * sizeof *uids);
    if (!uids || !arena_keep_string(arena, &holder.claim_namespace) ||
        !arena_keep_string(arena, &holder.claim_name))
        return false;
    holder.pod_uids = uids;
    for (size_t i = 0; i < holder.pod_count; i++)
        if (!arena_keep_string(arena, &uids[i]))
            return false;
    for (size_t i = 0; i < allocation->device_count; i++) {
        size_t index = catalog_find(catalog, allocation->devices[i]);
        if (index != NO_DEVICE && !allocation->devices[i]->admin_access)
            views[index] = holder;
    }
    return true;
}

static bool name_holders(const struct claim_store *store, struct claim_device_view *views,
                         struct arena *arena)
{
    FOR_EACH_VALUE (const struct known_object, known, &store->objects[DRA_CLAIM]) {
        const berth_object *object = known->object;
        struct claim_device_view holder = {.claim_namespace = object->namespace_name,
                                           .claim_name = object->name};
        if (known->holds_devices &&
            !name_holder(store->catalog, object->claim.allocation, holder, views, arena))
            return false;
    }
    FOR_EACH_VALUE (const struct claim_hold, hold, &store->holds) {
        struct claim_device_view holder = {.claim_namespace = hold->namespace_name,
                                           .claim_name = hold->allocation->claim_name,
                                           .pod_uids = (const char *const *)hold->users,
                                           .pod_count = hold->user_count};
        if (!name_holder(store->catalog, hold->allocation, holder, views, arena))
            return false;
    }
    return true;
}

berth_status claim_store_list_devices(struct claim_store *store, struct arena *arena,
                                      struct claim_device_view **devices, size_t *count, berth_error *error)
{
    const struct catalog *catalog = store_catalog(store);
    struct claim_device_view *views =
        catalog ? ARENA_NEW(arena, struct claim_device_view, catalog->count) : NULL;
    if (!views || !name_holders(store, views, arena))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < catalog->count; i++) {
        const struct catalog_device *entry = &catalog->devices[i];
        bool same_slice = i && entry->slice == entry[-1].slice;
        views[i].driver = same_slice ? views[i - 1].driver : arena_strdup(arena, entry->slice->driver);
        views[i].pool = same_slice ? views[i - 1].pool : arena_strdup(arena, entry->slice->pool);
        views[i].name = arena_strdup(arena, entry->device->name);
        views[i].numa = entry->numa;
        if (!views[i].driver || !views[i].pool || !views[i].name)
            return FAIL_MEMORY(error);
    }
    *devices = views;
    *count = catalog->count;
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
