/* A verdict as JSON. docs/output.md describes the fields. */
#include <string.h>

#include "base/json_writer.h"
#include "base/role_names.h"
#include "tools/common/verdict.h"

static void put_container(struct text *text, const berth_placement *container)
{
    json_open(text, NULL, '{');
    json_put_string(text, "name", container->name);
    json_put_string(text, "role", role_names[container->role]);
    if (container->numa_nodes.count)
        json_put_ids(text, "numaNodes", container->numa_nodes);
    else
        json_put_raw(text, "numaNodes", "null");
    json_put_bool(text, "preferred", container->preferred);
    json_put_id_ranges(text, "cpus", container->cpus);
    if (container->pod_shared_cpus.count)
        json_put_id_ranges(text, "podSharedCpus", container->pod_shared_cpus);
    json_put_ids(text, "memoryNodes", container->memory_nodes);
    json_open(text, "devices", '{');
    for (size_t i = 0; i < container->device_count; i++) {
        const berth_device_grant *grant = container->devices[i];
        json_put_strings(text, grant->resource, grant->ids, grant->id_count);
    }
    json_close(text, '}');
    json_close(text, '}');
}

static void put_claimed_device(struct text *text, const berth_claimed_device *device)
{
    json_open(text, NULL, '{');
    json_put_string(text, "request", device->request);
    json_put_string(text, "driver", device->driver);
    json_put_string(text, "pool", device->pool);
    json_put_string(text, "device", device->device);
    if (device->admin_access)
        json_put_bool(text, "adminAccess", true);
    if (device->numa_nodes.count)
        json_put_ids(text, "numaNodes", device->numa_nodes);
    if (device->share_id)
        json_put_string(text, "shareID", device->share_id);
    if (device->consumed_capacity_count) {
        json_open(text, "consumedCapacity", '{');
        for (size_t i = 0; i < device->consumed_capacity_count; i++)
            json_put_string(text, device->consumed_capacity[i]->name, device->consumed_capacity[i]->quantity);
        json_close(text, '}');
    }
    if (device->binding_condition_count) {
        json_put_strings(text, "bindingConditions", device->binding_conditions,
                         device->binding_condition_count);
        json_put_strings(text, "bindingFailureConditions", device->binding_failure_conditions,
                         device->binding_failure_condition_count);
    }
    json_close(text, '}');
}

static void put_claimed_devices(struct text *text, const berth_claim_allocation *claim)
{
    json_open(text, "devices", '[');
    for (size_t i = 0; i < claim->device_count; i++)
        put_claimed_device(text, claim->devices[i]);
    json_close(text, ']');
}

static void put_extended_claim(struct text *text, const berth_claim_allocation *claim)
{
    json_open(text, "extendedResourceClaim", '{');
    put_claimed_devices(text, claim);
    json_open(text, "requestMappings", '[');
    for (size_t i = 0; i < claim->mapping_count; i++) {
        json_open(text, NULL, '{');
        json_put_string(text, "containerName", claim->mappings[i]->container);
        json_put_string(text, "resourceName", claim->mappings[i]->resource);
        json_put_string(text, "requestName", claim->mappings[i]->request);
        json_close(text, '}');
    }
    json_close(text, ']');
    json_close(text, '}');
}

static void put_claims(struct text *text, const berth_decision *decision)
{
    size_t count = decision->claim_count;
    if (count && strcmp(decision->claims[count - 1]->name, BERTH_EXTENDED_RESOURCE_CLAIM) == 0)
        put_extended_claim(text, decision->claims[--count]);
    if (!count)
        return;
    json_open(text, "claims", '[');
    for (size_t i = 0; i < count; i++) {
        json_open(text, NULL, '{');
        json_put_string(text, "name", decision->claims[i]->name);
        put_claimed_devices(text, decision->claims[i]);
        json_close(text, '}');
    }
    json_close(text, ']');
}

static void put_volumes(struct text *text, const berth_decision *decision)
{
    if (!decision->volume_count)
        return;
    json_open(text, "volumes", '[');
    for (size_t i = 0; i < decision->volume_count; i++) {
        const berth_volume *volume = decision->volumes[i];
        json_open(text, NULL, '{');
        json_put_string(text, "name", volume->name);
        json_put_string(text, "driver", volume->driver);
        json_put_string(text, "handle", volume->handle);
        if (volume->persistent_volume)
            json_put_string(text, "persistentVolume", volume->persistent_volume);
        json_put_string(text, "volumeMode", volume->block ? "Block" : "Filesystem");
        json_put_bool(text, "readOnly", volume->read_only);
        json_put_string(text, "hostPath", volume->host_path);
        json_close(text, '}');
    }
    json_close(text, ']');
}

static void put_misalignments(struct text *text, const berth_explanation *explanation)
{
    json_put_bool(text, "aligned", !explanation->misalignment_count);
    if (!explanation->misalignment_count)
        return;
    json_open(text, "misalignments", '[');
    for (size_t i = 0; i < explanation->misalignment_count; i++) {
        const berth_misalignment *misalignment = explanation->misalignments[i];
        json_open(text, NULL, '{');
        json_put_string(text, "container", misalignment->container);
        json_put_ids(text, "numaNodes", misalignment->numa_nodes);
        json_put_integer(text, "distance", misalignment->distance);
        json_put_string(text, "message", misalignment->message);
        json_close(text, '}');
    }
    json_close(text, ']');
}

static void put_admission(struct text *text, const struct verdict *verdict)
{
    const berth_decision *decision = verdict->decision;
    if (verdict->is_resize || decision->resize != BERTH_RESIZE_NONE)
        json_put_string(text, "resize", resize_word(decision->resize));
    if (verdict->explanation && verdict->explanation->cause_count)
        causes_json(text, verdict);
    if (decision->pool && decision->pool->cpus.count)
        json_put_id_ranges(text, "podCpus", decision->pool->cpus);
    if (decision->pool && decision->pool->memory_nodes.count)
        json_put_ids(text, "podMemoryNodes", decision->pool->memory_nodes);
    json_open(text, "containers", '[');
    for (size_t i = 0; i < decision->container_count; i++)
        put_container(text, decision->containers[i]);
    json_close(text, ']');
    put_claims(text, decision);
    put_volumes(text, decision);
    if (verdict->explanation)
        put_misalignments(text, verdict->explanation);
    unknowns_json(text, "alignmentUnknowns", decision->alignment_unknowns);
}

static void put_holders(struct text *text, const berth_explained_cause *explained)
{
    json_put_integer(text, "holderCount", (int64_t)explained->holder_count);
    json_open(text, "holders", '[');
    for (size_t i = 0; i < MIN(explained->holder_count, MAX_HOLDERS); i++) {
        const berth_holder *holder = explained->holders[i];
        json_open(text, NULL, '{');
        json_put_pod_name(text, "pod", holder->namespace_name, holder->name);
        json_put_integer(text, "amount", holder->amount);
        if (holder->numa_nodes.count)
            json_put_ids(text, "numaNodes", holder->numa_nodes);
        json_close(text, '}');
    }
    json_close(text, ']');
}

static void put_cause(struct text *text, const berth_explained_cause *explained)
{
    const berth_cause *cause = explained->cause;
    json_open(text, NULL, '{');
    json_put_string(text, "kind", explained->kind_name);
    if (cause->container)
        json_put_string(text, "container", cause->container);
    json_put_string(text, "resource", cause->resource ? cause->resource : "");
    json_put_string(text, "message", explained->message);
    json_put_integer(text, "asked", cause->asked);
    json_put_integer(text, "available", cause->available);
    if (cause->width)
        json_put_integer(text, "width", cause->width);
    if (cause->numa_free)
        json_put_integers(text, "freeByNumaNode", cause->numa_free, cause->numa_count);
    if (cause->numa_nodes.count)
        json_put_ids(text, "numaNodes", cause->numa_nodes);
    if (explained->conflict_count)
        json_put_amounts(text, "conflict", explained->conflict, explained->conflict_count);
    if (explained->holder_count)
        put_holders(text, explained);
    json_close(text, '}');
}

void causes_json(struct text *text, const struct verdict *verdict)
{
    json_open(text, "causes", '[');
    for (size_t i = 0; verdict->explanation && i < verdict->explanation->cause_count; i++)
        put_cause(text, verdict->explanation->causes[i]);
    json_close(text, ']');
}

static void put_fix(struct text *text, const berth_fix *fix)
{
    json_open(text, NULL, '{');
    json_put_string(text, "kind", fix->kind_name);
    json_put_string(text, "message", fix->message);
    switch (fix->kind) {
    case BERTH_FIX_REMOVE_PODS:
        json_put_strings(text, "pods", fix->pods, fix->pod_count);
        break;
    case BERTH_FIX_SET_RESOURCE:
        json_put_string(text, "container", fix->container);
        json_put_string(text, "resource", fix->resource);
        json_put_string(text, "quantity", fix->quantity);
        break;
    case BERTH_FIX_SET_POLICY:
        json_put_raw(text, "policy", fix->policy);
        json_put_bool(text, "needsBerth", fix->needs_berth);
        break;
    }
    if (fix->kind != BERTH_FIX_REMOVE_PODS)
        json_put_bool(text, "aligned", !fix->unaligned);
    certainty_json(text, fix->unknowns);
    json_close(text, '}');
}

static void put_rejection(struct text *text, const struct verdict *verdict)
{
    json_put_string(text, "reason", verdict->decision->reason);
    causes_json(text, verdict);
    if (!verdict->fixes)
        return;
    json_put_bool(text, "retryable", verdict->fixes->retryable);
    unknowns_json(text, "retryableUnknowns", verdict->fixes->unknowns);
    json_open(text, "fixes", '[');
    for (size_t i = 0; i < verdict->fixes->fix_count; i++)
        put_fix(text, verdict->fixes->fixes[i]);
    json_close(text, ']');
}

static void put_kubelet_verdict(struct text *text, const struct verdict *verdict)
{
    json_open(text, "kubelet", '{');
    json_put_string(text, "reason", verdict->kubelet_reason);
    json_put_bool(text, "sameVerdict", verdict_matches_kubelet(verdict));
    json_put_integer(text, "pods", (int64_t)MAX(verdict->alike, 1));
    const berth_hindsight *hindsight = verdict->hindsight;
    if (hindsight && hindsight->message) {
        json_open(text, "then", '{');
        json_put_string(text, "message", hindsight->message);
        json_put_strings(text, "pods", hindsight->pods, hindsight->pod_count);
        json_put_string(text, "reason", hindsight->reason);
        json_close(text, '}');
    }
    json_close(text, '}');
}

static void put_notes(struct text *text, const berth_notes *notes)
{
    json_open(text, "notes", '[');
    for (size_t i = 0; i < notes->note_count; i++) {
        json_open(text, NULL, '{');
        json_put_string(text, "kind", notes->notes[i]->kind_name);
        if (notes->notes[i]->container)
            json_put_string(text, "container", notes->notes[i]->container);
        json_put_string(text, "message", notes->notes[i]->message);
        json_close(text, '}');
    }
    json_close(text, ']');
}

void verdict_json(struct text *text, const char *key, const struct verdict *verdict)
{
    const berth_decision *decision = verdict->decision;
    json_open(text, key, '{');
    json_put_string(text, "namespace", decision->namespace_name);
    json_put_string(text, "name", decision->name);
    json_put_bool(text, "admitted", decision->admitted);
    certainty_json(text, verdict_unknowns(verdict));
    (decision->admitted ? put_admission : put_rejection)(text, verdict);
    if (verdict->notes && verdict->notes->note_count)
        put_notes(text, verdict->notes);
    if (!decision->exhaustive)
        json_put_bool(text, "exhaustive", false);
    if (verdict->kubelet_reason)
        put_kubelet_verdict(text, verdict);
    if (verdict->nanoseconds)
        json_put_integer(text, "nanoseconds", verdict->nanoseconds);
    json_close(text, '}');
}
