/* Whether a pod with a known uid is the pod that the node holds. The spec's digest decides. A pod that was
 * restored without one is compared with its decision. */
#include <string.h>

#include "admit/node/node.h"
#include "kube/pod.h"

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static int64_t request_of(const struct container *container, const char *name)
{
    const struct container_resource *resource = container_resource(container, name);
    return resource ? resource->request : 0;
}

/* Whether the container asks for the CPUs, memory and devices that the placement holds. */
static bool wants_placement(const berth_pod *pod, const struct container *container,
                            const berth_placement *placement)
{
    bool same = pod->guaranteed || (!placement->cpus.count && !placement->block_count);
    if (placement->cpus.count)
        same &= request_of(container, "cpu") == 1000 * (int64_t)placement->cpus.count;
    for (size_t i = 0; i < placement->block_count; i++) {
        const berth_memory_block *block = placement->blocks[i];
        int64_t bytes = request_of(container, block->type);
        /* An init container's blocks leave out what later containers reused. */
        same &= container->role == BERTH_ROLE_INIT ? bytes >= block->bytes : bytes == block->bytes;
    }
    for (size_t i = 0; i < placement->device_count; i++)
        same &= request_of(container, placement->devices[i]->resource) ==
                (int64_t)placement->devices[i]->id_count;
    return same;
}

static bool same_container(const berth_node *node, const berth_pod *pod, size_t index,
                           const berth_placement *placement)
{
    const struct container *container = &pod->containers[index];
    bool gets_cpus = node->config->static_cpu && pod->info.pinned && request_of(container, "cpu") % 1000 == 0;
    bool gets_memory = node->config->static_memory && pod->info.pinned;
    bool same = same_text(container->name, placement->name) && container->role == placement->role &&
                (!gets_cpus || placement->cpus.count) && (!gets_memory || placement->memory_nodes.count) &&
                container->claim_use_count == placement->claim_use_count;
    for (size_t i = 0; same && i < container->claim_use_count; i++)
        same = same_text(container->claim_uses[i].claim, placement->claim_uses[i]->claim) &&
               same_text(container->claim_uses[i].request, placement->claim_uses[i]->request);
    return same;
}

static bool same_as_decided(const berth_node *node, const berth_pod *pod, const berth_decision *held)
{
    bool same = pod->container_count == held->container_count && pod->claim_count == held->claim_count &&
                pod->info.request_count == held->request_count;
    for (size_t i = 0; same && i < held->container_count; i++)
        same = same_container(node, pod, i, held->containers[i]);
    for (size_t i = 0; same && i < held->claim_count; i++)
        same = same_text(pod->claims[i].name, held->claims[i]->name) &&
               (pod->claims[i].template_name ||
                same_text(pod->claims[i].claim_name, held->claims[i]->claim_name));
    for (size_t i = 0; same && i < held->request_count; i++)
        same = same_text(pod->info.requests[i]->resource, held->requests[i]->resource) &&
               pod->info.requests[i]->amount == held->requests[i]->amount;
    return same;
}

static bool wants_the_same(const struct berth_sizes *held, const struct berth_sizes *given)
{
    bool same = held->shape_digest == given->shape_digest && held->container_count == given->container_count;
    for (size_t i = 0; same && i <= held->container_count; i++)
        same = memcmp(&held->parts[i].wanted, &given->parts[i].wanted, sizeof(struct amounts)) == 0;
    return same;
}

static bool same_spec(const berth_node *node, const struct admitted_pod *held, const berth_pod *pod)
{
    if (held->spec_digest != SPEC_UNKNOWN && held->spec_digest != SPEC_FROM_DECISION)
        return held->spec_digest == pod->spec_digest;
    if (held->decision.sizes && held->decision.request_count)
        return wants_the_same(held->decision.sizes, pod->sizes);
    size_t wanted = 0;
    for (EACH_OF(placement, held->decision.containers, held->decision.container_count))
        for (EACH_OF(container, pod->containers, pod->container_count))
            wanted +=
                same_text(container->name, (*placement)->name) && wants_placement(pod, container, *placement);
    return wanted == held->decision.container_count &&
           (held->spec_digest == SPEC_UNKNOWN || same_as_decided(node, pod, &held->decision));
}

berth_status node_check_same_pod(const berth_node *node, const struct admitted_pod *held,
                                 const berth_pod *pod, berth_error *error)
{
    const berth_pod_info *given = &pod->info;
    const berth_decision *known = &held->decision;
    if (!same_text(given->name, known->name) || !same_text(given->namespace_name, known->namespace_name))
        return FAIL(error, BERTH_CONFLICT,
                    "%s/%s has the uid %s, but the node holds %s/%s under that uid; remove its metadata.uid, "
                    "or give it one of its own",
                    given->namespace_name, given->name, given->uid, known->namespace_name, known->name);
    if (held->volumes_digest && pod->volumes.digest && held->volumes_digest != pod->volumes.digest)
        return FAIL(
            error, BERTH_CONFLICT,
            "%s/%s has changed: the node already holds it (uid %s) with other volumes; remove it first",
            given->namespace_name, given->name, given->uid);
    if (!same_spec(node, held, pod))
        return FAIL(error, BERTH_CONFLICT,
                    "%s/%s has changed: the node already holds it (uid %s) with other containers, amounts or "
                    "claims; remove it first, or give the new pod another name and uid%s",
                    given->namespace_name, given->name, given->uid,
                    known->sizes && known->sizes->shape_digest == pod->sizes->shape_digest
                        ? "; to resize it, give it as a MODIFIED event"
                        : "");
    return BERTH_OK;
}
