/* Which pods hold which claims. */
#include "devicemgr/claims/copy.h"
#include "devicemgr/claims/store.h"

void hold_free(struct claim_hold *hold)
{
    for (size_t i = 0; i < hold->user_count; i++)
        free(hold->users[i]);
    free(hold->users);
    arena_free(&hold->arena);
    free(hold);
}

DEFINE_CLEANUP(struct claim_hold *, hold_free)

/* The pod's index in `users`, or `user_count` if it is not there. */
static size_t find_user(const struct claim_hold *hold, const char *pod_uid)
{
    size_t index = 0;
    while (index < hold->user_count && strcmp(hold->users[index], pod_uid) != 0)
        index++;
    return index;
}

bool hold_has_user(const struct claim_hold *hold, const char *pod_uid)
{
    return find_user(hold, pod_uid) < hold->user_count;
}

static bool add_user(struct claim_hold *hold, const char *pod_uid)
{
    char **users = reallocarray(hold->users, hold->user_count + 1, sizeof *users);
    if (!users)
        return false;
    hold->users = users;
    if (!(users[hold->user_count] = strdup(pod_uid)))
        return false;
    hold->user_count++;
    return true;
}

static bool has_device(const berth_claim_allocation *allocation, const berth_claimed_device *device)
{
    for (EACH_OF(other, allocation->devices, allocation->device_count)) {
        if (dra_is_same_device(*other, device))
            return true;
    }
    return false;
}

/* In any order, since a kubelet's checkpoint has them by driver. */
static bool same_devices(const berth_claim_allocation *a, const berth_claim_allocation *b)
{
    bool same = a->device_count == b->device_count;
    for (size_t i = 0; same && i < a->device_count; i++)
        same = has_device(b, a->devices[i]) && has_device(a, b->devices[i]);
    return same;
}

static void set_counted(struct claim_store *store, const berth_claim_allocation *allocation, bool *is_counted,
                        bool counts)
{
    if (*is_counted != counts)
        catalog_count_user(store->catalog, allocation, HELD, counts ? 1 : -1);
    *is_counted = counts;
}

/* A claim counts once. Where its object and its hold agree, the object counts: a hold that comes from a
 * kubelet's checkpoint has no amounts. Either may be NULL. */
static void recount(struct claim_store *store, struct known_object *claim, struct claim_hold *hold)
{
    const berth_claim_allocation *given = claim ? claim->object->claim.allocation : NULL;
    bool agree = given && hold && same_devices(given, hold->allocation);
    if (claim)
        set_counted(store, given, &claim->is_counted, claim->holds_devices || agree);
    if (hold)
        set_counted(store, hold->allocation, &hold->is_counted, !agree);
}

/* A hold that comes from PodResources, which has no UIDs, has the derived one. */
static struct claim_hold *hold_of(const struct claim_store *store, const struct known_object *claim)
{
    struct claim_hold *hold = table_get(&store->holds, claim->uid);
    hold = hold ? hold : table_get(&store->holds, claim->derived_uid);
    return hold && strcmp(hold->key, claim->object->key) == 0 ? hold : NULL;
}

static struct known_object *object_of(const struct claim_store *store, const struct claim_hold *hold)
{
    struct known_object *claim = table_get(&store->objects[DRA_CLAIM], hold->key);
    return claim && hold_of(store, claim) == hold ? claim : NULL;
}

void store_set_holding(struct claim_store *store, struct known_object *claim, bool holds_devices)
{
    claim->holds_devices = holds_devices;
    recount(store, claim, hold_of(store, claim));
}

void store_forget_claim(struct claim_store *store, struct known_object *claim)
{
    set_counted(store, claim->object->claim.allocation, &claim->is_counted, false);
    recount(store, NULL, hold_of(store, claim));
}

static berth_status share_hold(struct claim_hold *hold, const char *pod_uid, const char *namespace_name,
                               const berth_claim_allocation *allocation, berth_error *error)
{
    if (strcmp(hold->namespace_name, namespace_name) != 0 ||
        strcmp(hold->allocation->claim_name, allocation->claim_name) != 0)
        return FAIL(error, BERTH_CONFLICT, "claim %s/%s has the UID of claim %s", namespace_name,
                    allocation->claim_name, hold->key);
    if (!same_devices(hold->allocation, allocation))
        return FAIL(error, BERTH_CONFLICT,
                    "claim %s is already held with other devices, by the pod with UID %s", hold->key,
                    hold->users[0]);
    if (hold->user_count >= DRA_MAX_USERS && !hold_has_user(hold, pod_uid))
        return FAIL(error, BERTH_CONFLICT, "claim %s already has %d users, the limit", hold->key,
                    DRA_MAX_USERS);
    return add_user(hold, pod_uid) ? BERTH_OK : FAIL_MEMORY(error);
}

static berth_status hold_one(struct claim_store *store, const char *pod_uid, const char *namespace_name,
                             const berth_claim_allocation *allocation, berth_error *error)
{
    struct claim_hold *shared = table_get(&store->holds, allocation->claim_uid);
    if (shared)
        return share_hold(shared, pod_uid, namespace_name, allocation, error);
    CLEANUP(hold_freep) struct claim_hold *hold = calloc(1, sizeof *hold);
    if (!hold)
        return FAIL_MEMORY(error);
    hold->allocation = allocation_copy(allocation, &hold->arena);
    hold->namespace_name = arena_strdup(&hold->arena, namespace_name);
    hold->key = arena_printf(&hold->arena, "%s/%s", namespace_name, allocation->claim_name);
    if (!hold->allocation || !hold->namespace_name || !hold->key || !add_user(hold, pod_uid) ||
        !table_put(&store->holds, hold->allocation->claim_uid, hold))
        return FAIL_MEMORY(error);
    struct known_object *claim = object_of(store, hold);
    recount(store, claim, STEAL(hold));
    return BERTH_OK;
}

berth_status claim_store_hold(struct claim_store *store, const char *pod_uid, const char *namespace_name,
                              struct claim_allocations allocations, berth_error *error)
{
    for (size_t i = 0; i < allocations.count; i++) {
        berth_status status = hold_one(store, pod_uid, namespace_name, allocations.items[i], error);
        if (status != BERTH_OK) {
            claim_store_cancel(store, pod_uid, namespace_name,
                               (struct claim_allocations){allocations.items, i});
            return status;
        }
    }
    return BERTH_OK;
}

static void end_hold(struct claim_store *store, struct claim_hold *hold, bool was_used)
{
    struct known_object *claim = object_of(store, hold);
    set_counted(store, hold->allocation, &hold->is_counted, false);
    table_remove(&store->holds, hold->allocation->claim_uid);
    hold_free(hold);
    if (claim)
        store_set_holding(store, claim, claim->holds_devices && !was_used);
}

static void remove_user(struct claim_store *store, const char *pod_uid, const char *namespace_name,
                        struct claim_allocations allocations, bool was_used)
{
    for (size_t i = 0; i < allocations.count; i++) {
        struct claim_hold *hold = table_get(&store->holds, allocations.items[i]->claim_uid);
        if (!hold || strcmp(hold->namespace_name, namespace_name) != 0 || !hold_has_user(hold, pod_uid))
            continue;
        size_t user = find_user(hold, pod_uid);
        free(hold->users[user]);
        memmove(&hold->users[user], &hold->users[user + 1],
                (--hold->user_count - user) * sizeof *hold->users);
        if (!hold->user_count)
            end_hold(store, hold, was_used);
    }
}

void claim_store_release(struct claim_store *store, const char *pod_uid, const char *namespace_name,
                         struct claim_allocations allocations)
{
    remove_user(store, pod_uid, namespace_name, allocations, true);
}

void claim_store_cancel(struct claim_store *store, const char *pod_uid, const char *namespace_name,
                        struct claim_allocations allocations)
{
    remove_user(store, pod_uid, namespace_name, allocations, false);
}

berth_status claim_store_copy_holds(const struct claim_store *store, struct claim_store *fork,
                                    berth_error *error)
{
    FOR_EACH_VALUE (const struct claim_hold, hold, &store->holds) {
        if (!table_get(&fork->holds, hold->allocation->claim_uid))
            TRY(hold_one(fork, hold->users[0], hold->namespace_name, hold->allocation, error));
    }
    return BERTH_OK;
}

bool claim_store_allocated_here(const struct claim_store *store, const char *claim_uid)
{
    const struct claim_hold *hold = table_get(&store->holds, claim_uid);
    const struct known_object *known = hold ? store_find(store, DRA_CLAIM, hold->key) : NULL;
    return hold && !(known && known->object->claim.allocation);
}
