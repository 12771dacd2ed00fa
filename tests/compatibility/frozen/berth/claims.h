/* Dynamic Resource Allocation: its objects, and what a pod's claims were given. */
#ifndef BERTH_CLAIMS_H
#define BERTH_CLAIMS_H

#include <berth/common.h>

/* A DeviceClass, ResourceSlice, ResourceClaim or ResourceClaimTemplate, from a berth_reader. */
typedef struct berth_object berth_object;

/* An entry of a container's resources.claims. */
typedef struct berth_claim_use {
    size_t size;
    const char *claim;   /* the name of an entry of spec.resourceClaims */
    const char *request; /* NULL for the whole claim */
} berth_claim_use;

typedef struct berth_claimed_device {
    size_t size;
    const char *request; /* "request", or "request/alternative" */
    const char *driver;
    const char *pool;
    const char *device;
    bool admin_access;
    berth_id_list numa_nodes; /* empty when unknown */
} berth_claimed_device;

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
} berth_claim_allocation;

#endif
