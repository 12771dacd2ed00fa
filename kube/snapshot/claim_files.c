/* Reads the claims that a kubelet has prepared: from dra_manager_state, or else from PodResources. */
#include <zlib.h>

#include "kube/dra/model.h"
#include "kube/pod.h"
#include "kube/snapshot/parts.h"

static bool add_string(struct arena *arena, const char ***strings, size_t *count, const char *string)
{
    for (size_t i = 0; i < *count; i++)
        if (strcmp((*strings)[i], string) == 0)
            return true;
    const char **added = ARENA_PUSH(arena, *strings, *count);
    return added && (*added = arena_strdup(arena, string));
}

/* Finds or adds. Without a `uid`, it gets that of a claim which is given without one. */
static berth_status take_claim(struct file_reading *reading, const char *namespace_name, const char *name,
                               const char *uid, struct seen_claim **claim)
{
    const char *key = arena_printf(reading->arena, "%s/%s", namespace_name, name);
    if (key && (*claim = table_get(&reading->snapshot->claims, key)))
        return BERTH_OK;
    char *derived = arena_alloc(reading->arena, UID_SIZE);
    if (!key || !derived || !(*claim = ARENA_NEW(reading->arena, struct seen_claim, 1)) ||
        !table_put(&reading->snapshot->claims, key, *claim))
        return FAIL_MEMORY(reading->source.error);
    derive_uid("ResourceClaim", namespace_name, name, derived);
    **claim = (struct seen_claim){key, {sizeof(berth_claim_allocation), name, name, uid ? uid : derived}};
    return BERTH_OK;
}

static berth_status add_user(struct file_reading *reading, const struct seen_claim *claim, const char *key)
{
    struct seen_user *user = table_get(&reading->snapshot->claim_users, key);
    if (!user && (!(user = ARENA_NEW(reading->arena, struct seen_user, 1)) ||
                  !(user->key = arena_strdup(reading->arena, key)) ||
                  !table_put(&reading->snapshot->claim_users, user->key, user)))
        return FAIL_MEMORY(reading->source.error);
    const struct seen_claim **added = ARENA_PUSH(reading->arena, user->claims, user->claim_count);
    return added && (*added = claim) ? BERTH_OK : FAIL_MEMORY(reading->source.error);
}

static bool is_same_share(const berth_claimed_device *a, const berth_claimed_device *b)
{
    return dra_is_same_device(a, b) &&
           !strcmp(a->share_id ? a->share_id : "", b->share_id ? b->share_id : "");
}

/* `device` has its driver and request; `keys` name its pool, its name and its share. */
static berth_status read_device(struct file_reading *reading, const struct doc_node *node,
                                const char *const keys[3], berth_claimed_device device,
                                struct seen_claim *claim)
{
    berth_claim_allocation *allocation = &claim->allocation;
    const char *share_id = "";
    TRY(snapshot_take_name(reading, node, keys[0], &device.pool));
    TRY(snapshot_take_name(reading, node, keys[1], &device.device));
    TRY(doc_string(&reading->source, node, keys[2], &share_id));
    device.share_id = *share_id ? share_id : NULL;
    for (size_t i = 0; i < allocation->device_count; i++)
        if (is_same_share(claim->devices[i], &device))
            return BERTH_OK;
    if (allocation->device_count == DRA_MAX_CLAIM_DEVICES)
        return DOC_FAIL(&reading->source, node, "claim %s has more than the limit of %d devices", claim->key,
                        DRA_MAX_CLAIM_DEVICES);
    const berth_claimed_device **added = ARENA_PUSH(reading->arena, claim->devices, allocation->device_count);
    if (!added || !arena_keep_string(reading->arena, &device.share_id) ||
        !arena_keep_string(reading->arena, &device.request) ||
        !arena_keep_string(reading->arena, &device.driver) ||
        !(*added = arena_copy(reading->arena, &device, sizeof device)) ||
        !add_string(reading->arena, &claim->drivers, &allocation->driver_count, device.driver))
        return FAIL_MEMORY(reading->source.error);
    allocation->devices = claim->devices;
    allocation->drivers = claim->drivers;
    return BERTH_OK;
}

static berth_status read_driver_state(struct file_reading *reading, const struct doc_node *state,
                                      struct seen_claim *claim)
{
    const struct doc_node *devices = NULL;
    TRY(doc_list(&reading->source, state, "Devices", &devices));
    for (EACH_CHILD(node, devices)) {
        const struct doc_node *requests = NULL;
        TRY(doc_list(&reading->source, node, "RequestNames", &requests));
        const char *request =
            requests && requests->count && requests->items->text ? requests->items->text : "";
        TRY(read_device(reading, node, (const char *const[]){"PoolName", "DeviceName", "ShareID"},
                        (berth_claimed_device){sizeof(berth_claimed_device), request, state->key}, claim));
    }
    return BERTH_OK;
}

static berth_status read_claim_info(struct file_reading *reading, const struct doc_node *info)
{
    const char *namespace_name, *name, *uid;
    const struct doc_node *users = NULL, *states = NULL;
    struct seen_claim *claim;
    TRY(snapshot_take_name(reading, info, "Namespace", &namespace_name));
    TRY(snapshot_take_name(reading, info, "ClaimName", &name));
    TRY(snapshot_take_name(reading, info, "ClaimUID", &uid));
    TRY(take_claim(reading, namespace_name, name, uid, &claim));
    TRY(doc_map(&reading->source, info, "PodUIDs", &users));
    TRY(doc_map(&reading->source, info, "DriverState", &states));
    for (EACH_CHILD(user, users))
        TRY(add_user(reading, claim, user->key));
    for (EACH_CHILD(state, states))
        TRY(read_driver_state(reading, state, claim));
    return BERTH_OK;
}

berth_status snapshot_read_claim_state(struct file_reading *reading, const struct doc_node *root)
{
    const struct doc_node *data = doc_get(root, "Data"), *checkpoint = NULL, *list = NULL;
    int64_t checksum;
    if (!data || data->kind != DOC_STRING) {
        doc_warn(&reading->source, root,
                 "it has no Data, as the checkpoints of older kubelets, and is left out");
        return BERTH_OK;
    }
    TRY(snapshot_take_number(reading, doc_get(root, "Checksum"), UINT32_MAX, &checksum));
    if (checksum != (int64_t)crc32_z(0, (const Bytef *)data->text, strlen(data->text)))
        doc_warn(&reading->source, root,
                 "the checksum is not that of the data, so a kubelet would refuse the file");
    CLEANUP(arena_free) struct arena scratch = {0};
    TRY(doc_parse_one(&reading->source, data->text, strlen(data->text), &scratch, &checkpoint));
    if (!checkpoint || checkpoint->kind != DOC_MAP)
        return DOC_FAIL(&reading->source, data, "Data must hold a DRACheckpoint as JSON");
    TRY(doc_list(&reading->source, checkpoint, "ClaimInfoStateList", &list));
    /* It knows all that PodResources does, and more. */
    table_free(&reading->snapshot->claims);
    table_free(&reading->snapshot->claim_users);
    reading->snapshot->claims = reading->snapshot->claim_users = (struct table){0};
    for (EACH_CHILD(info, list))
        TRY(read_claim_info(reading, info));
    return BERTH_OK;
}

static berth_status read_reported_claim(struct file_reading *reading, const struct doc_node *node,
                                        const char *pod_key)
{
    const char *namespace_name, *name;
    const struct doc_node *resources = NULL;
    struct seen_claim *claim;
    TRY(snapshot_take_name(reading, node, spelling(node, "claimNamespace", "claim_namespace"),
                           &namespace_name));
    TRY(snapshot_take_name(reading, node, spelling(node, "claimName", "claim_name"), &name));
    TRY(take_claim(reading, namespace_name, name, NULL, &claim));
    TRY(add_user(reading, claim, pod_key));
    TRY(doc_list(&reading->source, node, spelling(node, "claimResources", "claim_resources"), &resources));
    for (EACH_CHILD(item, resources)) {
        berth_claimed_device device = {sizeof device, ""};
        const char *const keys[] = {spelling(item, "poolName", "pool_name"),
                                    spelling(item, "deviceName", "device_name"),
                                    spelling(item, "shareId", "share_id")};
        TRY(doc_string(&reading->source, item, spelling(item, "driverName", "driver_name"), &device.driver));
        /* Older kubelets name only the CDI devices. */
        if (device.driver && *device.driver)
            TRY(read_device(reading, item, keys, device, claim));
    }
    return BERTH_OK;
}

berth_status snapshot_read_reported_claims(struct file_reading *reading, const struct doc_node *container,
                                           const char *pod_key)
{
    const struct doc_node *claims = NULL;
    TRY(doc_list(&reading->source, container, spelling(container, "dynamicResources", "dynamic_resources"),
                 &claims));
    for (EACH_CHILD(node, claims))
        TRY(read_reported_claim(reading, node, pod_key));
    return BERTH_OK;
}
