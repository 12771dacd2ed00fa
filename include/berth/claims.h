/* Dynamic Resource Allocation: its objects, and what a pod's claims were given. */
#ifndef BERTH_CLAIMS_H
#define BERTH_CLAIMS_H

#include <berth/common.h>

/* A DeviceClass, ResourceSlice, ResourceClaim, ResourceClaimTemplate or DeviceTaintRule, from a berth_reader;
 * or one of the objects of berth_reader_take_volumes. */
typedef struct berth_object berth_object;

/* An entry of a container's resources.claims. */
typedef struct berth_claim_use {
    size_t size;
    const char *claim;   /* the name of an entry of spec.resourceClaims */
    const char *request; /* NULL for the whole claim */
} berth_claim_use;

/* How much of one of a device's capacities a share takes. */
typedef struct berth_consumed_capacity {
    size_t size;
    const char *name;
    const char *quantity; /* such as "30Gi" */
    double value;         /* about the same as a number, for display; berth works it out from `quantity` */
} berth_consumed_capacity;

typedef struct berth_claimed_device {
    size_t size;
    const char *request; /* "request", or "request/alternative" */
    const char *driver;
    const char *pool;
    const char *device;
    bool admin_access;
    berth_id_list numa_nodes; /* empty when unknown */
    const char *share_id;     /* NULL when the claim has the device to itself */
    const berth_consumed_capacity *const *consumed_capacity;
    size_t consumed_capacity_count;
    /* What a scheduler waits for in the claim's status before it binds the pod, and what makes it start over.
     */
    const char *const *binding_conditions;
    size_t binding_condition_count;
    const char *const *binding_failure_conditions;
    size_t binding_failure_condition_count;
} berth_claimed_device;

/* The name of the claim that a pod gets for the extended resources that DeviceClasses serve. It follows the
 * pod's own claims in a decision, and containers use it as they do those. */
#define BERTH_EXTENDED_RESOURCE_CLAIM "<extended-resources>"

/* A container gets an extended resource through this request of that claim. */
typedef struct berth_request_mapping {
    size_t size;
    const char *container;
    const char *resource;
    const char *request;
} berth_request_mapping;

typedef struct berth_claim_allocation {
    size_t size;
    const char *name;       /* of the entry of spec.resourceClaims */
    const char *claim_name; /* of the ResourceClaim, in the pod's namespace */
    const char *claim_uid;
    const berth_claimed_device *const *devices;
    size_t device_count;
    const char *const *drivers; /* those that must prepare it, each once */
    size_t driver_count;
    const char *config; /* a JSON array: the classes' configuration, then the claim's; NULL for none */
    const berth_request_mapping *const *mappings; /* only of BERTH_EXTENDED_RESOURCE_CLAIM */
    size_t mapping_count;
} berth_claim_allocation;

#endif
