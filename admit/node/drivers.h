/* What an admission needs to know of a live node's DRA drivers. A fork keeps a copy. */
#pragma once

#include "base/arena.h"
#include "base/common.h"

/* Each takes the driver, and the claim's namespace and name. */
#define DRIVER_NOT_REGISTERED "%s is not registered, so claim %s/%s cannot be prepared"
#define NOT_YET_UNPREPARED "%s has yet to unprepare claim %s/%s, which an earlier pod of this uid had"

enum driver_fact_kind {
    DRIVER_REGISTERED,
    CLAIM_PREPARED,         /* another pod may use it even while the driver is away */
    CLAIM_AWAITS_UNPREPARE, /* its last user is gone */
};

struct driver_fact {
    enum driver_fact_kind kind;
    const char *driver;
    /* These are empty for DRIVER_REGISTERED. */
    const char *claim_uid;
    const char *claim_name;
    const char *pod_uid;   /* of its first user */
    const char *pod_claim; /* its name in that pod's resourceClaims */
};

struct drivers {
    bool known; /* false on an offline node, where every claim counts as ready */
    struct driver_fact *facts;
    size_t count;
};

/* Copies the fact into `arena`. False when out of memory. */
MUST_USE bool drivers_add(struct drivers *drivers, struct driver_fact fact, struct arena *arena);
