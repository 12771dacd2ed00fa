/* Inside the store: the objects that it knows, and the claims that pods hold. */
#pragma once

#include "devicemgr/claims/catalog.h"
#include "devicemgr/claims/claims.h"
#include "kube/pod.h"

struct known_object {
    berth_object *object;
    /* A claim that arrived allocated holds its devices from then until its last user goes. */
    bool holds_devices;
    const char *uid; /* of a claim */
    char derived_uid[UID_SIZE];
};

struct claim_hold {
    struct arena arena;
    const char *namespace_name;
    const char *key; /* as a claim object's */
    const berth_claim_allocation *allocation;
    char **users; /* pod UIDs; a pod that names the claim twice is listed twice */
    size_t user_count;
};

struct claim_store {
    berth_machine *machine;
    berth_config *config;
    char *node_name;
    struct table objects[DRA_KIND_COUNT]; /* known_object, by key; no slices of other nodes */
    size_t device_count;                  /* in those slices */
    struct table holds;                   /* claim_hold, by the claim's UID */
    struct catalog *catalog;              /* NULL until it is needed after a slice changed */
};

/* NULL when out of memory. */
struct catalog *store_catalog(struct claim_store *store);

bool hold_has_user(const struct claim_hold *hold, const char *pod_uid);
