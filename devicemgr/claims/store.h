/* Inside the store: the objects that it knows, and the claims that pods hold. */
#pragma once

#include "devicemgr/claims/catalog.h"
#include "devicemgr/claims/claims.h"
#include "kube/pod.h"

struct known_object {
    berth_object *object;
    /* A claim that arrived allocated holds its devices from then until its last user goes. */
    bool holds_devices;
    bool is_counted; /* in the catalog */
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
    bool is_counted; /* in the catalog; else the claim's object is, which has the same devices */
};

struct claim_store {
    berth_machine *machine;
    berth_config *config;
    char *node_name;
    struct table objects[DRA_KIND_COUNT]; /* known_object, by key */
    size_t device_count;                  /* in this node's slices */
    struct table holds;                   /* claim_hold, by the claim's UID */
    struct table awaited;                 /* keys of claims, each its own value */
    struct catalog *catalog;              /* NULL until it is needed after a slice changed */
};

/* NULL when out of memory. */
struct catalog *store_catalog(struct claim_store *store);

/* NULL when there is none. */
const struct known_object *store_find(const struct claim_store *store, enum dra_kind kind, const char *key);

/* By the catalog's index, other nodes' devices too. NULL when out of memory. */
struct claim_device_view *store_describe_devices(struct claim_store *store, struct arena *arena);

/* holds.c */

void store_set_holding(struct claim_store *store, struct known_object *claim, bool holds_devices);

/* The claim's object has left the store. */
void store_forget_claim(struct claim_store *store, struct known_object *claim);

void hold_free(struct claim_hold *hold);
bool hold_has_user(const struct claim_hold *hold, const char *pod_uid);
