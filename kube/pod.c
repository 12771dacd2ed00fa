/* A pod's lookups, its deep copy, and what follows from its parts: UID, `pinned` and requests. */
#include "kube/pod.h"

#include <string.h>

#include "base/error.h"
#include "base/unknowns.h"
#include "kube/pinning.h"
#include "kube/pod_check.h"
#include "kube/pod_sizes.h"

/* Where the resource is, or belongs. */
static size_t position_of(const struct container *container, const char *name, bool *found)
{
    size_t low = 0;
    *found = false;
    for (size_t high = container->resource_count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(container->resources[middle].name, name);
        if (order == 0) {
            *found = true;
            return middle;
        }
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct container_resource *container_resource(const struct container *container, const char *name)
{
    bool found;
    size_t at = position_of(container, name, &found);
    return found ? &container->resources[at] : NULL;
}

bool container_put_resource(struct container *container, const struct container_resource *resource,
                            struct arena *arena)
{
    bool found;
    size_t at = position_of(container, resource->name, &found);
    if (!found) {
        struct container_resource *larger =
            ARENA_NEW(arena, struct container_resource, container->resource_count + 1);
        if (!larger)
            return false;
        for (size_t i = 0; i < container->resource_count; i++)
            larger[i + (i >= at)] = container->resources[i];
        container->resources = larger;
        container->resource_count++;
    }
    container->resources[at] = *resource;
    return true;
}

void container_remove_resource(struct container *container, const char *name)
{
    bool found;
    size_t at = position_of(container, name, &found);
    if (found)
        memmove(container->resources + at, container->resources + at + 1,
                (--container->resource_count - at) * sizeof *container->resources);
}

const char *pod_annotation(const struct berth_pod *pod, const char *key)
{
    for (size_t i = 0; i < pod->annotation_count; i++)
        if (strcmp(pod->annotations[i].key, key) == 0)
            return pod->annotations[i].value;
    return NULL;
}

/* Remembers a failed allocation, so that it is checked once at the end. */
struct copier {
    struct arena *arena;
    bool failed;
};

/* On failure the array is left empty. */
static void *copy_array(struct copier *copier, const void *items, size_t *count, size_t size)
{
    void *copy = *count ? arena_copy(copier->arena, items, *count * size) : NULL;
    if (*count && !copy) {
        copier->failed = true;
        *count = 0;
    }
    return copy;
}

static void copy_string(struct copier *copier, const char **string)
{
    copier->failed |= !arena_keep_string(copier->arena, string);
}

static void copy_container(struct copier *copier, struct container *container)
{
    copy_string(copier, &container->name);
    container->resources =
        copy_array(copier, container->resources, &container->resource_count, sizeof *container->resources);
    for (size_t i = 0; i < container->resource_count; i++)
        copy_string(copier, &container->resources[i].name);
    container->claim_uses =
        copy_array(copier, container->claim_uses, &container->claim_use_count, sizeof *container->claim_uses);
    for (size_t i = 0; i < container->claim_use_count; i++) {
        copy_string(copier, &container->claim_uses[i].claim);
        copy_string(copier, &container->claim_uses[i].request);
    }
}

static void copy_volumes(struct copier *copier, struct pod_volumes *volumes)
{
    copy_string(copier, &volumes->service_account);
    volumes->items = copy_array(copier, volumes->items, &volumes->count, sizeof *volumes->items);
    for (size_t i = 0; i < volumes->count; i++) {
        struct pod_volume *volume = &volumes->items[i];
        const char **strings[] = {&volume->name, &volume->claim_name, &volume->driver, &volume->fs_type,
                                  &volume->secret_name};
        for (size_t at = 0; at < COUNT_OF(strings); at++)
            copy_string(copier, strings[at]);
        volume->attributes =
            copy_array(copier, volume->attributes, &volume->attribute_count, sizeof *volume->attributes);
        for (size_t at = 0; at < volume->attribute_count; at++)
            copy_string(copier, &volume->attributes[at]);
        volume->uses = copy_array(copier, volume->uses, &volume->use_count, sizeof *volume->uses);
        for (size_t at = 0; at < volume->use_count; at++) {
            copy_string(copier, &volume->uses[at].path);
            copy_string(copier, &volume->uses[at].sub_path);
        }
    }
}

static void copy_lists(struct copier *copier, struct berth_pod *pod)
{
    pod->containers = copy_array(copier, pod->containers, &pod->container_count, sizeof *pod->containers);
    for (size_t i = 0; i < pod->container_count; i++)
        copy_container(copier, &pod->containers[i]);
    pod->claims = copy_array(copier, pod->claims, &pod->claim_count, sizeof *pod->claims);
    for (size_t i = 0; i < pod->claim_count; i++) {
        copy_string(copier, &pod->claims[i].name);
        copy_string(copier, &pod->claims[i].claim_name);
        copy_string(copier, &pod->claims[i].template_name);
        copy_string(copier, &pod->claims[i].generated_name);
    }
    struct extended_claim *extended = &pod->extended_claim;
    copy_string(copier, &extended->name);
    extended->mappings =
        copy_array(copier, extended->mappings, &extended->mapping_count, sizeof *extended->mappings);
    for (size_t i = 0; i < extended->mapping_count; i++) {
        copy_string(copier, &extended->mappings[i].container);
        copy_string(copier, &extended->mappings[i].resource);
        copy_string(copier, &extended->mappings[i].request);
    }
    pod->annotations = copy_array(copier, pod->annotations, &pod->annotation_count, sizeof *pod->annotations);
    for (size_t i = 0; i < pod->annotation_count; i++) {
        copy_string(copier, &pod->annotations[i].key);
        copy_string(copier, &pod->annotations[i].value);
    }
}

bool pod_copy_parts(const struct berth_pod *pod, struct berth_pod *copy, struct arena *arena)
{
    struct copier copier = {arena, false};
    struct berth_pod parts = *pod;
    const char **strings[] = {
        &parts.info.namespace_name, &parts.info.name, &parts.info.uid, &parts.info.file,
        &parts.info.kubelet_reason, &parts.os_label,  &parts.os_name,  &parts.runtime_class,
        &parts.scheduling};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        copy_string(&copier, strings[i]);
    copy_lists(&copier, &parts);
    if (parts.volumes.count)
        copy_volumes(&copier, &parts.volumes);
    copy_container(&copier, &parts.whole);
    copy_container(&copier, &parts.overhead);
    copier.failed |= !unknowns_keep(&parts.info.unknowns, arena);
    parts.info.requests = NULL;
    parts.info.request_count = 0;
    parts.filled_whole = (struct container){0};
    parts.sizes = NULL;
    parts.container_requests = NULL;
    parts.finished = false;
    parts.arena = copy->arena;
    *copy = parts;
    return !copier.failed;
}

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

/* A resource, as one part of the pod names it. */
struct mention {
    const struct container_resource *resource;
    size_t part;
};

/* The parts are the containers, then spec.resources, then the overhead. */
static const struct container *part_of(const struct berth_pod *pod, const struct container *whole,
                                       size_t part)
{
    if (part < pod->container_count)
        return &pod->containers[part];
    return part == pod->container_count ? whole : &pod->overhead;
}

static int compare_mentions(const void *left, const void *right)
{
    const struct mention *a = left, *b = right;
    int order = strcmp(a->resource->name, b->resource->name);
    return order ? order : (a->part > b->part) - (a->part < b->part);
}

/* By resource name, then by part. */
static struct mention *gather_mentions(struct berth_pod *pod, const struct container *whole, size_t *count)
{
    size_t parts = pod->container_count + 2, total = 0;
    for (size_t part = 0; part < parts; part++)
        total += part_of(pod, whole, part)->resource_count;
    struct mention *mentions = ARENA_NEW(&pod->arena, struct mention, total);
    if (!mentions)
        return NULL;
    for (size_t part = 0; part < parts; part++)
        for (size_t i = 0; i < part_of(pod, whole, part)->resource_count; i++)
            mentions[(*count)++] = (struct mention){&part_of(pod, whole, part)->resources[i], part};
    qsort(mentions, total, sizeof *mentions, compare_mentions);
    return mentions;
}

/* From all mentions of one resource. */
static int64_t fit_request(const struct berth_pod *pod, const struct mention *mentions, size_t count)
{
    struct effective effective = {0};
    for (size_t i = 0; i < count; i++) {
        size_t part = mentions[i].part;
        int64_t request = mentions[i].resource->request;
        if (part < pod->container_count)
            effective_add(&effective, pod->containers[part].role, request);
        else
            effective.peak = part == pod->container_count ? request : amount_add(effective.peak, request);
    }
    return effective.peak;
}

/* With `whole` in place of spec.resources. NULL when out of memory. */
static const berth_amount **sum_requests(struct berth_pod *pod, const struct container *whole,
                                         size_t *request_count)
{
    size_t count = 0;
    const struct mention *mentions = gather_mentions(pod, whole, &count);
    berth_amount *amounts = ARENA_NEW(&pod->arena, berth_amount, count);
    const berth_amount **requests = ARENA_NEW(&pod->arena, const berth_amount *, count);
    *request_count = 0;
    if (!mentions || !amounts || !requests)
        return NULL;
    for (size_t first = 0, end; first < count; first = end) {
        const char *name = mentions[first].resource->name;
        for (end = first + 1; end < count && strcmp(mentions[end].resource->name, name) == 0;)
            end++;
        amounts[first] =
            (berth_amount){sizeof(berth_amount), name, fit_request(pod, mentions + first, end - first)};
        if (amounts[first].amount)
            requests[(*request_count)++] = &amounts[first];
    }
    return requests;
}

static uid_bits hash_container(uid_bits hash, const struct container *container, bool with_sizes)
{
    for (size_t i = 0; i < container->resource_count; i++) {
        const struct container_resource *resource = &container->resources[i];
        uint64_t request = (uint64_t)resource->request, limit = (uint64_t)resource->limit;
        if ((request || limit) && (with_sizes || !is_resizable(resource)))
            hash = hash_number(hash_number(hash_string(hash, resource->name), request), limit);
    }
    for (size_t i = 0; i < container->claim_use_count; i++) {
        const berth_claim_use *use = &container->claim_uses[i];
        hash = hash_string(hash_string(hash, use->claim), use->request ? use->request : "");
    }
    return hash_number(hash_string(hash, container->name ? container->name : ""), container->role);
}

static uint64_t digest(const struct berth_pod *pod, bool with_sizes)
{
    uid_bits hash = 1;
    for (size_t part = 0; part < pod->container_count + 2; part++)
        hash =
            hash_container(hash, part_of(pod, &pod->whole, part), with_sizes || part > pod->container_count);
    for (size_t i = 0; i < pod->claim_count; i++) {
        const struct pod_claim *claim = &pod->claims[i];
        hash = hash_number(hash_string(hash, claim->name), claim->claim_name != NULL);
        hash = hash_string(hash, claim->claim_name ? claim->claim_name : claim->template_name);
    }
    return (uint64_t)(hash ^ hash >> 64) | 1;
}

uint64_t pod_digest_spec(const struct berth_pod *pod)
{
    return digest(pod, true);
}

uint64_t pod_digest_shape(const struct berth_pod *pod)
{
    return digest(pod, false);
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
    if (!pod_fill_whole(pod))
        return FAIL_MEMORY(error);
    pod->guaranteed = pod->reported_qos ? pod->reported_qos == QOS_GUARANTEED : spec_is_guaranteed(pod);
    pod->info.pinned = pod->guaranteed && !pod_is_pod_level(pod);
    pod->sizes = sizes_of_pod(pod, &pod->arena);
    pod->info.requests = sum_requests(pod, &pod->filled_whole, &pod->info.request_count);
    if (pod_is_pod_level(pod))
        pod->container_requests = sum_requests(pod, &(struct container){0}, &pod->container_request_count);
    if (!pod->sizes || !pod->info.requests || (pod_is_pod_level(pod) && !pod->container_requests))
        return FAIL_MEMORY(error);
    pod->spec_digest = pod_digest_spec(pod);
    pod->finished = true;
    return BERTH_OK;
}
