/* What is known of each mechanism of a rejection. */
#pragma once

#include "admit/node/evidence.h"

/* Which pods count as the holders of a cause's resource. */
enum held_as {
    HELD_BY_NONE,
    HELD_PINNED,       /* as CPUs of their own, pinned memory or devices */
    HELD_PINNED_THERE, /* the same, on the NUMA nodes that the cause is about */
    HELD_AS_REQUEST,
    HELD_BY_CLAIM,
};

enum {
    SAYS_TOO_LITTLE = 1 << 0, /* the node as a whole lacks the resource, which is said only once */
    BEYOND_POLICY = 1 << 1,   /* no topology policy or manager's option can help */
    OF_A_HELD_POD = 1 << 2,   /* whose uid is the evidence's `other`; it is not listed as a holder */
};

struct mechanism_facts {
    berth_cause_kind kind;
    enum held_as holding;
    unsigned traits;
    const char *sentence;
};

extern const struct mechanism_facts mechanisms[MECHANISM_COUNT];

/* Of an amount that the fit check counts. */
enum unit unit_of_resource(const char *name);
