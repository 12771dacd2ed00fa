#include "devicemgr/claims/copy.h"

#include "base/sized.h"
#include "kube/quantity.h"

static const void *pack_consumed_capacity(struct packer *packer, const void *item)
{
    berth_consumed_capacity consumed = *COPY_IN(berth_consumed_capacity, item);
    struct quantity parsed;
    bool is_valid = consumed.quantity && quantity_parse(consumed.quantity, &parsed, NULL) == BERTH_OK;
    consumed.value = is_valid ? (double)parsed.nanos / QUANTITY_ONE : 0;
    consumed.name = pack_string(packer, consumed.name ? consumed.name : "");
    consumed.quantity = pack_string(packer, consumed.quantity ? consumed.quantity : "");
    return pack(packer, &consumed, sizeof consumed);
}

static const void *pack_mapping(struct packer *packer, const void *item)
{
    berth_request_mapping mapping = *COPY_IN(berth_request_mapping, item);
    mapping.container = pack_string(packer, mapping.container);
    mapping.resource = pack_string(packer, mapping.resource);
    mapping.request = pack_string(packer, mapping.request);
    return pack(packer, &mapping, sizeof mapping);
}

static const void *pack_claimed_device(struct packer *packer, const void *item)
{
    berth_claimed_device device = *COPY_IN(berth_claimed_device, item);
    device.request = pack_string(packer, device.request);
    device.driver = pack_string(packer, device.driver);
    device.pool = pack_string(packer, device.pool);
    device.device = pack_string(packer, device.device);
    device.numa_nodes = pack_ids(packer, device.numa_nodes);
    device.share_id = pack_string(packer, device.share_id);
    device.consumed_capacity =
        pack_list(packer, device.consumed_capacity, device.consumed_capacity_count, pack_consumed_capacity);
    device.binding_conditions =
        pack_list(packer, device.binding_conditions, device.binding_condition_count, pack_string);
    device.binding_failure_conditions = pack_list(packer, device.binding_failure_conditions,
                                                  device.binding_failure_condition_count, pack_string);
    return pack(packer, &device, sizeof device);
}

const void *pack_claim_allocation(struct packer *packer, const void *item)
{
    berth_claim_allocation claim = *COPY_IN(berth_claim_allocation, item);
    claim.name = pack_string(packer, claim.name);
    claim.claim_name = pack_string(packer, claim.claim_name);
    claim.claim_uid = pack_string(packer, claim.claim_uid);
    claim.devices = pack_list(packer, claim.devices, claim.device_count, pack_claimed_device);
    claim.drivers = pack_list(packer, claim.drivers, claim.driver_count, pack_string);
    claim.config = pack_string(packer, claim.config);
    claim.mappings = pack_list(packer, claim.mappings, claim.mapping_count, pack_mapping);
    return pack(packer, &claim, sizeof claim);
}

const berth_claim_allocation *allocation_copy(const berth_claim_allocation *allocation, struct arena *arena)
{
    struct packer measure = {0};
    pack_claim_allocation(&measure, allocation);
    char *block = arena_alloc(arena, measure.used);
    return block ? pack_claim_allocation(&(struct packer){block, 0}, allocation) : NULL;
}
