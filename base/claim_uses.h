/* Which containers of a decision name which of its claims' devices, without a search through them all. */
#pragma once

#include <berth/decision.h>

#include "base/arena.h"

#define ANY_CONTAINER SIZE_MAX

struct claim_uses {
    struct container_use {
        const berth_claim_use *use;
        size_t container;
    } * items; /* by claim */
    size_t count;
};

/* False when out of memory. */
MUST_USE bool claim_uses_of(const berth_decision *decision, struct arena *arena, struct claim_uses *uses);

/* Whether the container, or ANY_CONTAINER, names a device of this claim and "request" or
 * "request/alternative". */
bool claim_uses_name(const struct claim_uses *uses, size_t container, const char *claim, const char *request);
