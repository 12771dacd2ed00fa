/* The deep copy of a claim's allocation. */
#pragma once

#include <berth/claims.h>

#include "base/packer.h"

/* `item` is a berth_claim_allocation. */
const void *pack_claim_allocation(struct packer *packer, const void *item);

/* NULL when out of memory. */
const berth_claim_allocation *allocation_copy(const berth_claim_allocation *allocation, struct arena *arena);
