/* What an admission needs to know of a live node's DRA and CSI drivers. A fork keeps a copy. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/common.h"

/* Each takes the driver, and the claim's namespace and name. */
#define DRIVER_NOT_REGISTERED "%s is not registered, so claim %s/%s cannot be prepared"
#define NOT_YET_UNPREPARED "%s has yet to unprepare claim %s/%s, which an earlier pod of this uid had"

enum driver_fact_kind {
    DRIVER_REGISTERED,
    CLAIM_PREPARED,         /* another pod may use it even while the driver is away */
    CLAIM_AWAITS_UNPREPARE, /* its last user is gone */
    CSI_DRIVER_REGISTERED,
    VOLUME_AWAITS_UNDO, /* a persistent volume's publish for `pod_uid`, or without that its stage */
};

struct driver_fact {
    enum driver_fact_kind kind;
    const char *driver;
    /* Those that a kind has no use for are empty. */
    const char *claim_uid;
    const char *claim_name;
    const char *pod_uid;   /* of its first user */
    const char *pod_claim; /* its name in that pod's resourceClaims */
    const char *handle;    /* of a volume */
    int64_t volume_limit;  /* of a CSI driver; 0 for none */
};

struct drivers {
    bool known; /* false on an offline node, where no driver counts as missing */
    struct driver_fact *facts;
    size_t count;
    const char *root; /* under which volumes are mounted; NULL on a node that leaves them alone */
};

/* Copies the fact into `arena`. False when out of memory. */
MUST_USE bool drivers_add(struct drivers *drivers, struct driver_fact fact, struct arena *arena);
