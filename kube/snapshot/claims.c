/* Gives the running pods their claims, and lists those that the snapshot lacks.
 * A function that returns bool gives false when out of memory, unless it asks a question. */
#include "kube/pod.h"
#include "kube/snapshot/parts.h"

struct attaching {
    berth_snapshot *snapshot;
    struct running_pod *running;
    const berth_claim_allocation **claims;
    size_t count;
};

static bool note_unseen(berth_snapshot *snapshot, const char *key)
{
    const char **added = ARENA_PUSH(&snapshot->arena, snapshot->unseen_claims, snapshot->unseen_claim_count);
    return added && (*added = key);
}

static bool has_claim(const struct attaching *attaching, const struct seen_claim *claim)
{
    for (EACH_OF(attached, attaching->claims, attaching->count))
        if ((*attached)->claim_uid == claim->allocation.claim_uid)
            return true;
    return false;
}

static bool attach(struct attaching *attaching, const struct seen_claim *claim, const char *entry)
{
    struct arena *arena = &attaching->snapshot->arena;
    berth_claim_allocation *allocation = arena_copy(arena, &claim->allocation, sizeof *allocation);
    const berth_claim_allocation **added = ARENA_PUSH(arena, attaching->claims, attaching->count);
    if (!allocation || !added)
        return false;
    allocation->name = entry;
    *added = allocation;
    for (EACH_OF(device, allocation->devices, allocation->device_count))
        if ((*device)->share_id)
            return note_unseen(attaching->snapshot, claim->key);
    return true;
}

static bool attach_named(struct attaching *attaching, const char *name, const char *entry)
{
    berth_snapshot *snapshot = attaching->snapshot;
    const char *key =
        arena_printf(&snapshot->arena, "%s/%s", attaching->running->decision.namespace_name, name);
    const struct seen_claim *claim = key ? table_get(&snapshot->claims, key) : NULL;
    return claim && claim->allocation.device_count ? attach(attaching, claim, entry)
                                                   : note_unseen(snapshot, key);
}

/* Those that the pod's spec and status do not name go by their own names. */
static bool attach_others(struct attaching *attaching)
{
    berth_snapshot *snapshot = attaching->snapshot;
    const berth_decision *pod = &attaching->running->decision;
    const char *pod_key =
        snapshot->claims.count ? arena_printf(&snapshot->arena, "%s/%s", pod->namespace_name, pod->name) : "";
    if (!pod_key)
        return false;
    const struct seen_user *user = table_get(&snapshot->claim_users, pod->uid);
    if (!user)
        user = table_get(&snapshot->claim_users, pod_key);
    if (!user)
        return true;
    for (size_t i = 0; i < user->claim_count; i++) {
        const struct seen_claim *claim = user->claims[i];
        if (has_claim(attaching, claim))
            continue;
        if (!(claim->allocation.device_count ? attach(attaching, claim, claim->allocation.claim_name)
                                             : note_unseen(snapshot, claim->key)))
            return false;
    }
    return true;
}

/* The placements of a listed pod are in the order of its containers. */
static bool add_uses(struct arena *arena, const struct running_pod *running)
{
    for (size_t i = 0; running->pod && i < running->decision.container_count; i++) {
        const struct container *container = &running->pod->containers[i];
        berth_placement *placement = (berth_placement *)running->decision.containers[i];
        const berth_claim_use **uses = ARENA_NEW(arena, const berth_claim_use *, container->claim_use_count);
        if (!uses)
            return false;
        for (size_t at = 0; at < container->claim_use_count; at++)
            uses[at] = &container->claim_uses[at];
        placement->claim_uses = uses;
        placement->claim_use_count = container->claim_use_count;
    }
    return true;
}

static bool attach_all(berth_snapshot *snapshot, struct running_pod *running)
{
    struct attaching attaching = {snapshot, running};
    const berth_pod *pod = running->pod;
    size_t unnamed = 0;
    for (size_t i = 0; pod && i < pod->claim_count; i++) {
        const char *name =
            pod->claims[i].claim_name ? pod->claims[i].claim_name : pod->claims[i].generated_name;
        unnamed += !name;
        if (name && !attach_named(&attaching, name, pod->claims[i].name))
            return false;
    }
    const char *extended = pod ? pod->extended_claim.name : NULL;
    if (extended && !attach_named(&attaching, extended, BERTH_EXTENDED_RESOURCE_CLAIM))
        return false;
    size_t named = attaching.count;
    /* No object can stand in for a claim of unknown name. */
    if (!attach_others(&attaching) || (attaching.count - named < unnamed && !note_unseen(snapshot, "")))
        return false;
    running->decision.claims = attaching.claims;
    running->decision.claim_count = attaching.count;
    return !attaching.count || add_uses(&snapshot->arena, running);
}

/* Without a pod list, a pod that has nothing but claims may be known by the checkpoint's uid alone. */
static bool add_unlisted_users(berth_snapshot *snapshot)
{
    for (EACH_OF(running, snapshot->running, snapshot->info.running_count)) {
        struct seen_user *user = table_get(&snapshot->claim_users, running->decision.uid);
        if (user)
            user->is_running = true;
    }
    FOR_EACH_VALUE (const struct seen_user, user, &snapshot->claim_users) {
        const char *uid = user->key, *claim_key = user->claims[0]->key;
        if (user->is_running || strchr(uid, '/'))
            continue;
        const char *namespace_name = arena_strndup(&snapshot->arena, claim_key, strcspn(claim_key, "/"));
        struct running_pod *added =
            ARENA_PUSH(&snapshot->arena, snapshot->running, snapshot->info.running_count);
        if (!added || !namespace_name)
            return false;
        added->decision = (berth_decision){sizeof added->decision, namespace_name, uid, uid, true, true};
    }
    return true;
}

bool snapshot_attach_claims(berth_snapshot *snapshot)
{
    if (!snapshot->paths[POD_LIST] && !add_unlisted_users(snapshot))
        return false;
    for (EACH_OF(running, snapshot->running, snapshot->info.running_count))
        if (!attach_all(snapshot, running))
            return false;
    return true;
}
