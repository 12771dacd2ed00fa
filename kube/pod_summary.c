/* What follows from a pod's parts: its uid, whether it is pinned, and what the fit check counts. */
#include <string.h>

#include "base/error.h"
#include "kube/pod_check.h"
#include "kube/quantity.h"

__extension__ typedef unsigned __int128 uid_bits;

/* A step of FNV-1a in 128 bits. */
static uid_bits hash_number(uid_bits hash, uint64_t number)
{
    return (hash ^ number) * ((uid_bits)1 << 88 | 0x13b);
}

/* Over the string and its NUL. */
static uid_bits hash_string(uid_bits hash, const char *string)
{
    do
        hash = hash_number(hash, (unsigned char)*string);
    while (*string++);
    return hash;
}

void derive_uid(const char *kind, const char *namespace_name, const char *name, char uid[UID_SIZE])
{
    /* A UUID of version 8, the one for a scheme of one's own. */
    static const char layout[UID_SIZE] = "xxxxxxxx-xxxx-8xxx-axxx-xxxxxxxxxxxx";
    const uid_bits basis = (uid_bits)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d;
    uid_bits hash =
        hash_string(hash_string(hash_string(basis, name), namespace_name ? namespace_name : ""), kind);
    memcpy(uid, layout, UID_SIZE);
    for (char *digit = uid; *digit; digit++) {
        if (*digit == 'x') {
            *digit = "0123456789abcdef"[hash & 0xf];
            hash >>= 4;
        }
    }
}

int64_t pod_effective_request(const struct berth_pod *pod, const char *resource)
{
    struct effective effective = {0};
    for (size_t i = 0; i < pod->container_count; i++) {
        const struct container_resource *own = container_resource(&pod->containers[i], resource);
        effective_add(&effective, pod->containers[i].role, own ? own->request : 0);
    }
    return effective.peak;
}

static bool is_guaranteed(const struct container *container, const char *name)
{
    const struct container_resource *resource = container_resource(container, name);
    return resource && resource->limit > 0 && resource->request == resource->limit;
}

static bool is_pinned(const struct berth_pod *pod)
{
    for (size_t i = 0; i < pod->container_count; i++)
        if (!is_guaranteed(&pod->containers[i], "cpu") || !is_guaranteed(&pod->containers[i], "memory"))
            return false;
    return pod->whole.resource_count == 0;
}

/* A resource, as one part of the pod names it. */
struct mention {
    const struct container_resource *resource;
    size_t part;
};

/* The parts are the containers, then spec.resources, then the overhead. */
static const struct container *part_of(const struct berth_pod *pod, size_t part)
{
    if (part < pod->container_count)
        return &pod->containers[part];
    return part == pod->container_count ? &pod->whole : &pod->overhead;
}

static int compare_mentions(const void *left, const void *right)
{
    const struct mention *a = left, *b = right;
    int order = strcmp(a->resource->name, b->resource->name);
    return order ? order : (a->part > b->part) - (a->part < b->part);
}

/* By resource name, then by part. */
static struct mention *gather_mentions(struct berth_pod *pod, size_t *count)
{
    size_t parts = pod->container_count + 2, total = 0;
    for (size_t part = 0; part < parts; part++)
        total += part_of(pod, part)->resource_count;
    struct mention *mentions = ARENA_NEW(&pod->arena, struct mention, total);
    if (!mentions)
        return NULL;
    for (size_t part = 0; part < parts; part++)
        for (size_t i = 0; i < part_of(pod, part)->resource_count; i++)
            mentions[(*count)++] = (struct mention){&part_of(pod, part)->resources[i], part};
    if (total > pod->containers[0].resource_count)
        qsort(mentions, total, sizeof *mentions, compare_mentions);
    return mentions;
}

/* From all mentions of one resource. */
static int64_t fit_request(const struct berth_pod *pod, const struct mention *mentions, size_t count)
{
    struct effective effective = {0};
    for (size_t i = 0; i < count; i++) {
        const struct container *part = part_of(pod, mentions[i].part);
        const struct container_resource *resource = mentions[i].resource;
        if (part == &pod->overhead)
            return amount_add(effective.peak, resource->request);
        if (part != &pod->whole)
            effective_add(&effective, part->role, resource->request);
        else if (resource->has_request || i == 0)
            effective.peak = resource->request;
    }
    return effective.peak;
}

static bool sum_requests(struct berth_pod *pod)
{
    size_t count = 0;
    const struct mention *mentions = gather_mentions(pod, &count);
    berth_amount *amounts = ARENA_NEW(&pod->arena, berth_amount, count);
    const berth_amount **requests = ARENA_NEW(&pod->arena, const berth_amount *, count);
    if (!mentions || !amounts || !requests)
        return false;
    pod->info.requests = requests;
    pod->info.request_count = 0;
    for (size_t first = 0, end; first < count; first = end) {
        const char *name = mentions[first].resource->name;
        for (end = first + 1; end < count && strcmp(mentions[end].resource->name, name) == 0;)
            end++;
        amounts[first] =
            (berth_amount){sizeof(berth_amount), name, fit_request(pod, mentions + first, end - first)};
        if (amounts[first].amount)
            requests[pod->info.request_count++] = &amounts[first];
    }
    return true;
}

static uid_bits hash_container(uid_bits hash, const struct container *container)
{
    for (size_t i = 0; i < container->resource_count; i++) {
        const struct container_resource *resource = &container->resources[i];
        uint64_t request = (uint64_t)resource->request, limit = (uint64_t)resource->limit;
        if (request || limit)
            hash = hash_number(hash_number(hash_string(hash, resource->name), request), limit);
    }
    for (size_t i = 0; i < container->claim_use_count; i++) {
        const berth_claim_use *use = &container->claim_uses[i];
        hash = hash_string(hash_string(hash, use->claim), use->request ? use->request : "");
    }
    return hash_number(hash_string(hash, container->name ? container->name : ""), container->role);
}

static uint64_t digest_spec(const struct berth_pod *pod)
{
    uid_bits hash = 1;
    for (size_t part = 0; part < pod->container_count + 2; part++)
        hash = hash_container(hash, part_of(pod, part));
    for (size_t i = 0; i < pod->claim_count; i++) {
        const struct pod_claim *claim = &pod->claims[i];
        hash = hash_number(hash_string(hash, claim->name), claim->claim_name != NULL);
        hash = hash_string(hash, claim->claim_name ? claim->claim_name : claim->template_name);
    }
    return (uint64_t)(hash ^ hash >> 64) | 1;
}

berth_status pod_summarize(struct berth_pod *pod, berth_error *error)
{
    if (!pod->info.uid) {
        char *uid = arena_alloc(&pod->arena, UID_SIZE);
        if (!uid)
            return FAIL_MEMORY(error);
        derive_uid("Pod", pod->info.namespace_name, pod->info.name, uid);
        pod->info.uid = uid;
    }
    if (!sum_requests(pod))
        return FAIL_MEMORY(error);
    pod->info.pinned = is_pinned(pod);
    pod->spec_digest = digest_spec(pod);
    pod->finished = true;
    return BERTH_OK;
}
