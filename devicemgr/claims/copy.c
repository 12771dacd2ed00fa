#include "devicemgr/claims/copy.h"

#include "base/sized.h"

static const void *pack_claimed_device(struct packer *packer, const void *item)
{
    berth_claimed_device device = *COPY_IN(berth_claimed_device, item);
    device.request = pack_string(packer, device.request);
    device.driver = pack_string(packer, device.driver);
    device.pool = pack_string(packer, device.pool);
    device.device = pack_string(packer, device.device);
    device.numa_nodes = pack_ids(packer, device.numa_nodes);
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
    return pack(packer, &claim, sizeof claim);
}

const berth_claim_allocation *allocation_copy(const berth_claim_allocation *allocation, struct arena *arena)
{
    struct packer measure = {0};
    pack_claim_allocation(&measure, allocation);
    char *block = arena_alloc(arena, measure.used);
    return block ? pack_claim_allocation(&(struct packer){block, 0}, allocation) : NULL;
}
