#include "admit/node/admitted_pod.h"

#include <stdlib.h>
#include <string.h>

#include "admit/node/evidence.h"
#include "base/arena.h"

/* Packs twice: first without a block, to learn the size. */
struct packer {
    char *block;
    size_t used;
};

static void *reserve(struct packer *packer, size_t size)
{
    void *place = packer->block ? packer->block + packer->used : NULL;
    packer->used += (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    return place;
}

static const void *pack(struct packer *packer, const void *bytes, size_t size)
{
    void *place = reserve(packer, size);
    return place && size ? memcpy(place, bytes, size) : place;
}

static const void *pack_string(struct packer *packer, const void *string)
{
    return string ? pack(packer, string, strlen(string) + 1) : NULL;
}

static berth_id_list pack_ids(struct packer *packer, berth_id_list list)
{
    return (berth_id_list){pack(packer, list.ids, list.count * sizeof *list.ids), list.count};
}

static const void *pack_list(struct packer *packer, const void *list, size_t count,
                             const void *(*pack_item)(struct packer *, const void *))
{
    char *copy = reserve(packer, count * sizeof(void *));
    for (size_t at = 0; at < count * sizeof(void *); at += sizeof(void *)) {
        const void *item;
        memcpy(&item, (const char *)list + at, sizeof item);
        item = pack_item(packer, item);
        if (copy)
            memcpy(copy + at, &item, sizeof item);
    }
    return copy;
}

static const void *pack_block(struct packer *packer, const void *item)
{
    berth_memory_block block = *(const berth_memory_block *)item;
    block.type = pack_string(packer, block.type);
    block.numa_nodes = pack_ids(packer, block.numa_nodes);
    return pack(packer, &block, sizeof block);
}

static const void *pack_grant(struct packer *packer, const void *item)
{
    berth_device_grant grant = *(const berth_device_grant *)item;
    grant.resource = pack_string(packer, grant.resource);
    grant.ids = pack_list(packer, grant.ids, grant.id_count, pack_string);
    return pack(packer, &grant, sizeof grant);
}

static const void *pack_claim_use(struct packer *packer, const void *item)
{
    berth_claim_use use = *(const berth_claim_use *)item;
    use.claim = pack_string(packer, use.claim);
    use.request = pack_string(packer, use.request);
    return pack(packer, &use, sizeof use);
}

static const void *pack_placement(struct packer *packer, const void *item)
{
    berth_placement placement = *(const berth_placement *)item;
    placement.name = pack_string(packer, placement.name);
    placement.numa_nodes = pack_ids(packer, placement.numa_nodes);
    placement.cpus = pack_ids(packer, placement.cpus);
    placement.memory_nodes = pack_ids(packer, placement.memory_nodes);
    placement.blocks = pack_list(packer, placement.blocks, placement.block_count, pack_block);
    placement.devices = pack_list(packer, placement.devices, placement.device_count, pack_grant);
    placement.claim_uses = pack_list(packer, placement.claim_uses, placement.claim_use_count, pack_claim_use);
    return pack(packer, &placement, sizeof placement);
}

static const void *pack_claimed_device(struct packer *packer, const void *item)
{
    berth_claimed_device device = *(const berth_claimed_device *)item;
    device.request = pack_string(packer, device.request);
    device.driver = pack_string(packer, device.driver);
    device.pool = pack_string(packer, device.pool);
    device.device = pack_string(packer, device.device);
    device.numa_nodes = pack_ids(packer, device.numa_nodes);
    return pack(packer, &device, sizeof device);
}

static const void *pack_claim(struct packer *packer, const void *item)
{
    berth_claim_allocation claim = *(const berth_claim_allocation *)item;
    claim.name = pack_string(packer, claim.name);
    claim.claim_name = pack_string(packer, claim.claim_name);
    claim.claim_uid = pack_string(packer, claim.claim_uid);
    claim.devices = pack_list(packer, claim.devices, claim.device_count, pack_claimed_device);
    claim.drivers = pack_list(packer, claim.drivers, claim.driver_count, pack_string);
    claim.config = pack_string(packer, claim.config);
    return pack(packer, &claim, sizeof claim);
}

static const void *pack_amount(struct packer *packer, const void *item)
{
    berth_amount amount = *(const berth_amount *)item;
    amount.resource = pack_string(packer, amount.resource);
    return pack(packer, &amount, sizeof amount);
}

static const void *pack_share(struct packer *packer, const void *item)
{
    struct share share = *(const struct share *)item;
    share.amount.resource = pack_string(packer, share.amount.resource);
    return pack(packer, &share, sizeof share);
}

static const void *pack_solo_fit(struct packer *packer, const void *item)
{
    struct solo_fit solo_fit = *(const struct solo_fit *)item;
    solo_fit.container = pack_string(packer, solo_fit.container);
    return pack(packer, &solo_fit, sizeof solo_fit);
}

static const void *pack_filter_step(struct packer *packer, const void *item)
{
    struct filter_step_digest filter_step = *(const struct filter_step_digest *)item;
    filter_step.text = pack_string(packer, filter_step.text);
    for (size_t i = 0; i < COUNT_OF(filter_step.first_names); i++)
        filter_step.first_names[i] = pack_string(packer, filter_step.first_names[i]);
    return pack(packer, &filter_step, sizeof filter_step);
}

static const void *pack_claim_user(struct packer *packer, const void *item)
{
    struct claim_user user = *(const struct claim_user *)item;
    user.pod_uid = pack_string(packer, user.pod_uid);
    return pack(packer, &user, sizeof user);
}

static const void *pack_evidence(struct packer *packer, struct berth_evidence evidence)
{
    evidence.other = pack_string(packer, evidence.other);
    evidence.groups = pack(packer, evidence.groups, evidence.group_count * sizeof *evidence.groups);
    evidence.shares = pack_list(packer, evidence.shares, evidence.share_count, pack_share);
    evidence.solo_fits = pack_list(packer, evidence.solo_fits, evidence.solo_fit_count, pack_solo_fit);
    evidence.filter_steps =
        pack_list(packer, evidence.filter_steps, evidence.filter_step_count, pack_filter_step);
    evidence.users = pack_list(packer, evidence.users, evidence.user_count, pack_claim_user);
    return pack(packer, &evidence, sizeof evidence);
}

static const void *pack_cause(struct packer *packer, const void *item)
{
    berth_cause cause = *(const berth_cause *)item;
    cause.container = pack_string(packer, cause.container);
    cause.resource = pack_string(packer, cause.resource);
    cause.numa_free =
        cause.numa_free ? pack(packer, cause.numa_free, cause.numa_count * sizeof *cause.numa_free) : NULL;
    cause.numa_nodes = pack_ids(packer, cause.numa_nodes);
    cause.detail = pack_string(packer, cause.detail);
    cause.evidence = cause.evidence ? pack_evidence(packer, *cause.evidence) : NULL;
    return pack(packer, &cause, sizeof cause);
}

static berth_decision pack_decision(struct packer *packer, berth_decision decision)
{
    reserve(packer, sizeof(struct admitted_pod));
    decision.size = sizeof decision;
    decision.namespace_name = pack_string(packer, decision.namespace_name);
    decision.name = pack_string(packer, decision.name);
    decision.uid = pack_string(packer, decision.uid);
    decision.reason = pack_string(packer, decision.reason);
    decision.containers = pack_list(packer, decision.containers, decision.container_count, pack_placement);
    decision.claims = pack_list(packer, decision.claims, decision.claim_count, pack_claim);
    decision.requests = pack_list(packer, decision.requests, decision.request_count, pack_amount);
    decision.causes = pack_list(packer, decision.causes, decision.cause_count, pack_cause);
    return decision;
}

struct admitted_pod *admitted_pod_new(const berth_decision *decision)
{
    struct packer measure = {0};
    pack_decision(&measure, *decision);
    struct admitted_pod *admitted = malloc(measure.used);
    if (admitted)
        *admitted = (struct admitted_pod){
            .decision = pack_decision(&(struct packer){(char *)admitted, 0}, *decision), .references = 1};
    return admitted;
}

struct admitted_pod *admitted_pod_retain(const berth_decision *decision)
{
    struct admitted_pod *admitted = (struct admitted_pod *)decision;
    atomic_fetch_add_explicit(&admitted->references, 1, memory_order_relaxed);
    return admitted;
}

void admitted_pod_release(struct admitted_pod *admitted)
{
    if (admitted && atomic_fetch_sub_explicit(&admitted->references, 1, memory_order_acq_rel) == 1)
        free(admitted);
}

void berth_decision_free(const berth_decision *decision)
{
    admitted_pod_release((struct admitted_pod *)decision);
}
