#include "admit/state/codec.h"

#include "base/proto.h"

#define MESSAGE(type) PROTOBUF_C_MESSAGE_INIT(&saved__##type##__descriptor)

/* The count and the value of a repeated field, in a message's initializer. */
#define SAVED_IDS(list) (list).count, (uint32_t *)(list).ids
#define SAVED_LIST(items, count, type, convert)                                                              \
    count, convert_list(coder, items, count, sizeof(type), convert)

/* The same for a list of a public struct. */
#define READ_LIST(saved, field, type, convert)                                                               \
    convert_list(coder, (saved)->field, (saved)->n_##field, sizeof(type), convert), (saved)->n_##field
#define READ_IDS(saved, field) read_ids(coder, (saved)->field, (saved)->n_##field)

struct coder {
    struct arena *arena;
    bool out_of_memory;
    const char *fault;
};

void *delta_messages(struct delta *delta, const ProtobufCMessageDescriptor *type, size_t count)
{
    void *messages = proto_new_repeated(&delta->arena, type, count);
    delta->failed |= !messages;
    return messages;
}

/* Lists are arrays of pointers on both sides. */
static void *convert_list(struct coder *coder, const void *list, size_t count, size_t size,
                          void (*convert)(struct coder *, const void *from, void *to))
{
    void **converted = ARENA_NEW(coder->arena, void *, count);
    char *items = arena_zeroed(coder->arena, count, size);
    coder->out_of_memory |= !converted || !items;
    for (size_t i = 0; converted && items && i < count; i++) {
        converted[i] = items + i * size;
        convert(coder, ((const void *const *)list)[i], converted[i]);
    }
    return converted;
}

static void save_block(struct coder *coder, const void *from, void *to)
{
    (void)coder;
    const berth_memory_block *block = from;
    *(Saved__Block *)to =
        (Saved__Block){MESSAGE(block), (char *)block->type, block->bytes, SAVED_IDS(block->numa_nodes)};
}

static void save_grant(struct coder *coder, const void *from, void *to)
{
    (void)coder;
    const berth_device_grant *grant = from;
    *(Saved__Grant *)to =
        (Saved__Grant){MESSAGE(grant), (char *)grant->resource, grant->id_count, (char **)grant->ids};
}

static void save_use(struct coder *coder, const void *from, void *to)
{
    (void)coder;
    const berth_claim_use *use = from;
    *(Saved__ClaimUse *)to = (Saved__ClaimUse){MESSAGE(claim_use), (char *)use->claim, (char *)use->request};
}

static void save_container(struct coder *coder, const void *from, void *to)
{
    const berth_placement *placed = from;
    *(Saved__Container *)to = (Saved__Container){
        MESSAGE(container),
        (char *)placed->name,
        placed->role,
        placed->preferred,
        SAVED_IDS(placed->numa_nodes),
        SAVED_IDS(placed->cpus),
        SAVED_IDS(placed->memory_nodes),
        SAVED_LIST(placed->blocks, placed->block_count, Saved__Block, save_block),
        SAVED_LIST(placed->devices, placed->device_count, Saved__Grant, save_grant),
        SAVED_LIST(placed->claim_uses, placed->claim_use_count, Saved__ClaimUse, save_use),
        SAVED_IDS(placed->pod_shared_cpus),
    };
}

static void save_consumed(struct coder *coder, const void *from, void *to)
{
    (void)coder;
    const berth_consumed_capacity *consumed = from;
    *(Saved__ConsumedCapacity *)to = (Saved__ConsumedCapacity){
        MESSAGE(consumed_capacity), (char *)consumed->name, (char *)consumed->quantity};
}

static void save_device(struct coder *coder, const void *from, void *to)
{
    const berth_claimed_device *device = from;
    *(Saved__ClaimedDevice *)to = (Saved__ClaimedDevice){
        MESSAGE(claimed_device),
        (char *)device->request,
        (char *)device->driver,
        (char *)device->pool,
        (char *)device->device,
        device->admin_access,
        SAVED_IDS(device->numa_nodes),
        (char *)device->share_id,
        SAVED_LIST(device->consumed_capacity, device->consumed_capacity_count, Saved__ConsumedCapacity,
                   save_consumed),
        device->binding_condition_count,
        (char **)device->binding_conditions,
        device->binding_failure_condition_count,
        (char **)device->binding_failure_conditions,
    };
}

static void save_mapping(struct coder *coder, const void *from, void *to)
{
    (void)coder;
    const berth_request_mapping *mapping = from;
    *(Saved__RequestMapping *)to =
        (Saved__RequestMapping){MESSAGE(request_mapping), (char *)mapping->container,
                                (char *)mapping->resource, (char *)mapping->request};
}

static void save_claim(struct coder *coder, const void *from, void *to)
{
    const berth_claim_allocation *claim = from;
    *(Saved__Claim *)to = (Saved__Claim){
        MESSAGE(claim),
        (char *)claim->name,
        (char *)claim->claim_name,
        (char *)claim->claim_uid,
        SAVED_LIST(claim->devices, claim->device_count, Saved__ClaimedDevice, save_device),
        claim->driver_count,
        (char **)claim->drivers,
        (char *)claim->config,
        SAVED_LIST(claim->mappings, claim->mapping_count, Saved__RequestMapping, save_mapping),
    };
}

static void save_amount(struct coder *coder, const void *from, void *to)
{
    (void)coder;
    const berth_amount *amount = from;
    *(Saved__Amount *)to = (Saved__Amount){MESSAGE(amount), (char *)amount->resource, amount->amount};
}

Saved__Pod encode_pod(struct delta *delta, const berth_decision *decision)
{
    struct coder *coder = &(struct coder){&delta->arena};
    Saved__Pod pod = {
        MESSAGE(pod),
        (char *)decision->namespace_name,
        (char *)decision->name,
        decision->exhaustive,
        decision->frees_init,
        SAVED_LIST(decision->containers, decision->container_count, Saved__Container, save_container),
        SAVED_LIST(decision->claims, decision->claim_count, Saved__Claim, save_claim),
        SAVED_LIST(decision->requests, decision->request_count, Saved__Amount, save_amount),
    };
    delta->failed |= coder->out_of_memory;
    pod.sizes = decision->sizes ? encode_sizes(delta, decision) : NULL;
    if (decision->volume_count)
        encode_volumes(delta, decision, &pod);
    return pod;
}

Saved__Container encode_pool(struct delta *delta, const berth_placement *pool)
{
    struct coder coder = {&delta->arena};
    Saved__Container saved;
    save_container(&coder, pool, &saved);
    saved.name = (char *)"";
    delta->failed |= coder.out_of_memory;
    return saved;
}

Saved__Claim encode_claim(struct delta *delta, const berth_claim_allocation *claim)
{
    struct coder coder = {&delta->arena};
    Saved__Claim saved;
    save_claim(&coder, claim, &saved);
    delta->failed |= coder.out_of_memory;
    return saved;
}

static berth_id_list read_ids(struct coder *coder, const uint32_t *ids, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (ids[i] <= ids[i - 1])
            coder->fault = "a list of ids does not ascend";
    return (berth_id_list){ids, count};
}

static void read_block(struct coder *coder, const void *from, void *to)
{
    const Saved__Block *saved = from;
    berth_memory_block *block = to;
    *block = (berth_memory_block){sizeof *block, saved->type, saved->bytes, READ_IDS(saved, numa_nodes)};
}

static void read_grant(struct coder *coder, const void *from, void *to)
{
    (void)coder;
    const Saved__Grant *saved = from;
    berth_device_grant *grant = to;
    *grant =
        (berth_device_grant){sizeof *grant, saved->resource, (const char *const *)saved->ids, saved->n_ids};
}

static void read_use(struct coder *coder, const void *from, void *to)
{
    (void)coder;
    const Saved__ClaimUse *saved = from;
    berth_claim_use *use = to;
    *use = (berth_claim_use){sizeof *use, saved->claim, saved->request};
}

static void read_container(struct coder *coder, const void *from, void *to)
{
    const Saved__Container *saved = from;
    berth_placement *placed = to;
    if (saved->role > BERTH_ROLE_SIDECAR)
        coder->fault = "a container has an unknown role";
    *placed = (berth_placement){
        sizeof *placed,
        saved->name,
        (berth_role)saved->role,
        saved->preferred,
        READ_IDS(saved, numa_nodes),
        READ_IDS(saved, cpus),
        READ_IDS(saved, memory_nodes),
        READ_LIST(saved, blocks, berth_memory_block, read_block),
        READ_LIST(saved, grants, berth_device_grant, read_grant),
        READ_LIST(saved, claim_uses, berth_claim_use, read_use),
        READ_IDS(saved, pod_shared_cpus),
    };
}

static void read_consumed(struct coder *coder, const void *from, void *to)
{
    (void)coder;
    const Saved__ConsumedCapacity *saved = from;
    berth_consumed_capacity *consumed = to;
    *consumed = (berth_consumed_capacity){sizeof *consumed, saved->name, saved->quantity};
}

static void read_device(struct coder *coder, const void *from, void *to)
{
    const Saved__ClaimedDevice *saved = from;
    berth_claimed_device *device = to;
    *device = (berth_claimed_device){
        sizeof *device,
        saved->request,
        saved->driver,
        saved->pool,
        saved->device,
        saved->admin_access,
        READ_IDS(saved, numa_nodes),
        saved->share_id,
        READ_LIST(saved, consumed_capacity, berth_consumed_capacity, read_consumed),
        (const char *const *)saved->binding_conditions,
        saved->n_binding_conditions,
        (const char *const *)saved->binding_failure_conditions,
        saved->n_binding_failure_conditions,
    };
}

static void read_mapping(struct coder *coder, const void *from, void *to)
{
    (void)coder;
    const Saved__RequestMapping *saved = from;
    berth_request_mapping *mapping = to;
    *mapping = (berth_request_mapping){sizeof *mapping, saved->container, saved->resource, saved->request};
}

static void read_claim(struct coder *coder, const void *from, void *to)
{
    const Saved__Claim *saved = from;
    berth_claim_allocation *claim = to;
    *claim = (berth_claim_allocation){
        sizeof *claim,
        saved->name,
        saved->claim_name,
        saved->claim_uid,
        READ_LIST(saved, devices, berth_claimed_device, read_device),
        (const char *const *)saved->drivers,
        saved->n_drivers,
        saved->config,
        READ_LIST(saved, mappings, berth_request_mapping, read_mapping),
    };
}

static void read_amount(struct coder *coder, const void *from, void *to)
{
    const Saved__Amount *saved = from;
    berth_amount *amount = to;
    if (saved->amount < 0)
        coder->fault = "a request is negative";
    *amount = (berth_amount){sizeof *amount, saved->resource, saved->amount};
}

static berth_status verdict(const struct coder *coder, berth_error *error)
{
    if (coder->out_of_memory)
        return FAIL_MEMORY(error);
    return coder->fault ? FAIL(error, BERTH_BAD_STATE, "%s", coder->fault) : BERTH_OK;
}

berth_status decode_pod(const Saved__Pod *pod, const char *uid, struct arena *arena, berth_decision *decision,
                        berth_error *error)
{
    struct coder *coder = &(struct coder){arena};
    *decision = (berth_decision){
        .size = sizeof *decision,
        .namespace_name = pod->namespace_name,
        .name = pod->name,
        .uid = uid,
        .admitted = true,
        .exhaustive = pod->exhaustive,
        .frees_init = pod->frees_init,
        .containers = READ_LIST(pod, containers, berth_placement, read_container),
        .claims = READ_LIST(pod, claims, berth_claim_allocation, read_claim),
        .requests = READ_LIST(pod, requests, berth_amount, read_amount),
    };
    TRY(verdict(coder, error));
    TRY(decode_volumes(pod, arena, decision, error));
    return pod->sizes ? decode_sizes(pod->sizes, arena, decision, error) : BERTH_OK;
}

berth_status decode_pool(const Saved__Container *saved, struct arena *arena, berth_placement *pool,
                         berth_error *error)
{
    struct coder coder = {arena};
    read_container(&coder, saved, pool);
    return verdict(&coder, error);
}

berth_status decode_claim(const Saved__Claim *saved, struct arena *arena, berth_claim_allocation *claim,
                          berth_error *error)
{
    struct coder coder = {arena};
    read_claim(&coder, saved, claim);
    return verdict(&coder, error);
}

berth_status check_savable(const berth_decision *decision, berth_error *error)
{
    CLEANUP(delta_free) struct delta scratch = {0};
    Saved__Pod pod = encode_pod(&scratch, decision);
    Saved__Container pool = encode_pool(&scratch, decision->pool ? decision->pool : &(berth_placement){0});
    if (scratch.failed)
        return FAIL_MEMORY(error);
    if (!protobuf_c_message_check(&pod.base) || !protobuf_c_message_check(&pool.base))
        return FAIL(error, BERTH_BAD_INPUT, "the pod cannot be saved: a name that it needs is NULL");
    berth_decision read;
    berth_status status = decode_pod(&pod, decision->uid, &scratch.arena, &read, error);
    if (status == BERTH_OK)
        status = decode_pool(&pool, &scratch.arena, &(berth_placement){0}, error);
    return error_wrap(error, status == BERTH_BAD_STATE ? BERTH_BAD_INPUT : status, "the pod cannot be saved");
}
