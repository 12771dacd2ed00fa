/* A pod as plain structs. Everything here holds once the pod is finished. */
#pragma once

#include <berth/claims.h>
#include <berth/pod.h>

#include "base/arena.h"
#include "kube/pod_volumes.h"

enum resource_kind {
    RESOURCE_CPU,
    RESOURCE_MEMORY,
    RESOURCE_HUGEPAGES,
    RESOURCE_EPHEMERAL_STORAGE,
    RESOURCE_EXTENDED,
};

struct container_resource {
    const char *name;
    enum resource_kind kind;
    bool has_limit;
    int64_t request; /* the limit, where none was given */
    int64_t limit;
    bool has_request;
    bool from_claim; /* only in the pod that claim_store_extend_pod makes */
};

enum {
    RESIZABLE_COUNT = RESOURCE_MEMORY + 1
};

static inline bool is_resizable(const struct container_resource *resource)
{
    return resource->kind == RESOURCE_CPU || resource->kind == RESOURCE_MEMORY;
}

/* The cpu and memory in a container's status, or the pod's; by enum resource_kind. */
struct container_status {
    bool has_resources, has_allocated;
    int64_t requests[RESIZABLE_COUNT];  /* resources.requests */
    int64_t allocated[RESIZABLE_COUNT]; /* allocatedResources */
};

enum reported_qos {
    QOS_NOT_REPORTED,
    QOS_GUARANTEED,
    QOS_OTHER,
};

struct container {
    const char *name;
    berth_role role;
    struct container_resource *resources; /* by name; zero amounts too */
    size_t resource_count;
    berth_claim_use *claim_uses;
    size_t claim_use_count;
    struct container_status status;
};

/* An entry of spec.resourceClaims: exactly one of claim_name and template_name is set. */
struct pod_claim {
    const char *name;
    const char *claim_name;
    const char *template_name;
    const char *generated_name; /* the claim made from the template, if status.resourceClaimStatuses has it */
};

/* The claim for the extended resources that classes serve, as status.extendedResourceClaimStatus has it. */
struct extended_claim {
    const char *name; /* NULL when there is no such status */
    berth_request_mapping *mappings;
    size_t mapping_count;
    const struct dra_claim *spec; /* only in the pod that claim_store_extend_pod makes */
};

struct annotation {
    const char *key;
    const char *value;
};

/* Scheduling rules that depend on more than a pod and a Node. */
enum unmodelled_rule {
    POD_AFFINITY,
    POD_ANTI_AFFINITY,
    TOPOLOGY_SPREAD,
    HOST_PORTS,
    VOLUME_BINDING,
    SCHEDULING_GATES,
    RUNTIME_CLASS_SCHEDULING,
    UNMODELLED_RULE_COUNT
};

extern const char *const unmodelled_rule_names[UNMODELLED_RULE_COUNT];

struct berth_pod {
    berth_pod_info info;
    struct arena arena;
    bool finished;
    /* Of the containers, amounts and claims; always odd. Saved state holds it, so it must not change. */
    uint64_t spec_digest;
    struct container *containers; /* init containers and sidecars first */
    size_t container_count;
    struct container whole;    /* spec.resources */
    struct container overhead; /* spec.overhead, as requests */
    struct pod_claim *claims;
    size_t claim_count;
    struct extended_claim extended_claim;
    struct pod_volumes volumes;
    struct annotation *annotations;
    size_t annotation_count;
    const char *os_label;      /* the label kubernetes.io/os, or NULL */
    const char *os_name;       /* spec.os.name, or NULL */
    const char *runtime_class; /* spec.runtimeClassName, or NULL */
    const char
        *scheduling; /* nodeName, nodeSelector, required nodeAffinity and tolerations as JSON; or NULL */
    unsigned unmodelled_rules; /* a bit for each that it uses */
    int32_t priority;
    enum reported_qos reported_qos; /* status.qosClass */
    bool resize_infeasible;         /* by the condition PodResizePending */

    /* From pod_summarize. */
    bool guaranteed;
    struct container filled_whole; /* with the amounts that the API server fills in */
    const struct berth_sizes *sizes;
    const berth_amount *const *container_requests; /* of a pod-level pod, as if it had no spec.resources */
    size_t container_request_count;
};

DEFINE_CLEANUP(berth_pod *, berth_pod_free)

static inline bool pod_is_pod_level(const struct berth_pod *pod)
{
    return pod->whole.resource_count;
}

/* NULL when the container does not name it. */
const struct container_resource *container_resource(const struct container *container, const char *name);

/* NULL when absent. */
const char *pod_annotation(const struct berth_pod *pod, const char *key);

enum {
    UID_SIZE = 37
};

/* The UID of an object that has none: stable across releases, since saved state holds it. */
void derive_uid(const char *kind, const char *namespace_name, const char *name, char uid[UID_SIZE]);

/* Makes `copy` an unfinished copy whose parts lie in `arena`. Its own arena is left as it is. */
MUST_USE bool pod_copy_parts(const struct berth_pod *pod, struct berth_pod *copy, struct arena *arena);

/* Finishes a pod that is known to be valid: derives its uid if it has none, `pinned` and the requests. */
MUST_USE berth_status pod_summarize(struct berth_pod *pod, berth_error *error);

/* What pod_summarize stores as spec_digest. */
uint64_t pod_digest_spec(const struct berth_pod *pod);

/* The same without cpu and memory, other than the overhead's. */
uint64_t pod_digest_shape(const struct berth_pod *pod);

/* Adds or replaces a resource. Its name is borrowed. */
MUST_USE bool container_put_resource(struct container *container, const struct container_resource *resource,
                                     struct arena *arena);
void container_remove_resource(struct container *container, const char *name);

struct doc_source;
struct doc_node;

/* Reads one Pod object into a finished pod. */
MUST_USE berth_status pod_read(const struct doc_source *source, const struct doc_node *object,
                               berth_pod **pod);

/* Whether a Pod object ran and finished. One that the kubelet rejected did not. */
bool pod_has_ended(const struct doc_node *object);
