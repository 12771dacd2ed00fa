#include "admit/node/admitted_pod.h"

#include <stdlib.h>

#include "admit/node/evidence.h"
#include "base/sized.h"
#include "devicemgr/claims/copy.h"

static const void *pack_block(struct packer *packer, const void *item)
{
    berth_memory_block block = *COPY_IN(berth_memory_block, item);
    block.type = pack_string(packer, block.type);
    block.numa_nodes = pack_ids(packer, block.numa_nodes);
    return pack(packer, &block, sizeof block);
}

static const void *pack_grant(struct packer *packer, const void *item)
{
    berth_device_grant grant = *COPY_IN(berth_device_grant, item);
    grant.resource = pack_string(packer, grant.resource);
    grant.ids = pack_list(packer, grant.ids, grant.id_count, pack_string);
    return pack(packer, &grant, sizeof grant);
}

static const void *pack_claim_use(struct packer *packer, const void *item)
{
    berth_claim_use use = *COPY_IN(berth_claim_use, item);
    use.claim = pack_string(packer, use.claim);
    use.request = pack_string(packer, use.request);
    return pack(packer, &use, sizeof use);
}

static const void *pack_placement(struct packer *packer, const void *item)
{
    berth_placement placement = *COPY_IN(berth_placement, item);
    placement.name = pack_string(packer, placement.name);
    placement.numa_nodes = pack_ids(packer, placement.numa_nodes);
    placement.cpus = pack_ids(packer, placement.cpus);
    placement.pod_shared_cpus = pack_ids(packer, placement.pod_shared_cpus);
    placement.memory_nodes = pack_ids(packer, placement.memory_nodes);
    placement.blocks = pack_list(packer, placement.blocks, placement.block_count, pack_block);
    placement.devices = pack_list(packer, placement.devices, placement.device_count, pack_grant);
    placement.claim_uses = pack_list(packer, placement.claim_uses, placement.claim_use_count, pack_claim_use);
    return pack(packer, &placement, sizeof placement);
}

static const void *pack_amount(struct packer *packer, const void *item)
{
    berth_amount amount = *COPY_IN(berth_amount, item);
    amount.resource = pack_string(packer, amount.resource);
    return pack(packer, &amount, sizeof amount);
}

static const void *pack_volume(struct packer *packer, const void *item)
{
    berth_volume volume = *COPY_IN(berth_volume, item);
    volume.name = pack_string(packer, volume.name);
    volume.driver = pack_string(packer, volume.driver);
    volume.handle = pack_string(packer, volume.handle);
    volume.persistent_volume = pack_string(packer, volume.persistent_volume);
    volume.host_path = pack_string(packer, volume.host_path);
    volume.notes = pack(packer, volume.notes, volume.notes_size);
    return pack(packer, &volume, sizeof volume);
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
    berth_cause cause = *COPY_IN(berth_cause, item);
    cause.container = pack_string(packer, cause.container);
    cause.resource = pack_string(packer, cause.resource);
    cause.numa_free =
        cause.numa_free ? pack(packer, cause.numa_free, cause.numa_count * sizeof *cause.numa_free) : NULL;
    cause.numa_nodes = pack_ids(packer, cause.numa_nodes);
    cause.detail = pack_string(packer, cause.detail);
    cause.evidence = cause.evidence ? pack_evidence(packer, *cause.evidence) : NULL;
    return pack(packer, &cause, sizeof cause);
}

static const void *pack_unknown(struct packer *packer, const void *item)
{
    berth_unknown unknown = *COPY_IN(berth_unknown, item);
    unknown.resources = pack_string(packer, unknown.resources);
    unknown.message = pack_string(packer, unknown.message);
    unknown.remedy = pack_string(packer, unknown.remedy);
    return pack(packer, &unknown, sizeof unknown);
}

static berth_unknowns pack_unknowns(struct packer *packer, berth_unknowns list)
{
    return (berth_unknowns){pack_list(packer, list.items, list.count, pack_unknown), list.count};
}

static berth_decision pack_decision(struct packer *packer, berth_decision decision)
{
    pack_room(packer, sizeof(struct admitted_pod));
    decision.namespace_name = pack_string(packer, decision.namespace_name);
    decision.name = pack_string(packer, decision.name);
    decision.uid = pack_string(packer, decision.uid);
    decision.reason = pack_string(packer, decision.reason);
    decision.containers = pack_list(packer, decision.containers, decision.container_count, pack_placement);
    decision.claims = pack_list(packer, decision.claims, decision.claim_count, pack_claim_allocation);
    decision.requests = pack_list(packer, decision.requests, decision.request_count, pack_amount);
    decision.causes = pack_list(packer, decision.causes, decision.cause_count, pack_cause);
    decision.unknowns = pack_unknowns(packer, decision.unknowns);
    decision.alignment_unknowns = pack_unknowns(packer, decision.alignment_unknowns);
    if (decision.volume_count)
        decision.volumes = pack_list(packer, decision.volumes, decision.volume_count, pack_volume);
    if (decision.pool)
        decision.pool = pack_placement(packer, decision.pool);
    if (decision.sizes)
        decision.sizes = pack(packer, decision.sizes, sizes_length(decision.sizes->container_count));
    return decision;
}

struct admitted_pod *admitted_pod_new(const berth_decision *decision)
{
    decision = COPY_IN(berth_decision, decision);
    struct packer measure = {0};
    pack_decision(&measure, *decision);
    struct admitted_pod *admitted = malloc(measure.used);
    if (admitted)
        *admitted = (struct admitted_pod){
            .decision = pack_decision(&(struct packer){(char *)admitted, 0}, *decision), .references = 1};
    return admitted;
}

struct admitted_pod *admitted_pod_next(const struct admitted_pod *held, const berth_decision *decision)
{
    const size_t start = offsetof(struct admitted_pod, previous);
    struct admitted_pod *next = admitted_pod_new(decision);
    if (next)
        memcpy((char *)next + start, (const char *)held + start, sizeof *next - start);
    return next;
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
