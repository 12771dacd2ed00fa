/* Sets of ids in the form that /sys and hwloc share: 32-bit hexadecimal words, the highest first. */
#pragma once

#include "base/text.h"
#include "topology/machine/machine_builder.h"

struct mask {
    uint64_t words[CPU_WORDS];
};

enum mask_result {
    MASK_OK,
    MASK_MALFORMED,
    MASK_TOO_LARGE, /* has an id of BERTH_MAX_CPUS or more */
};

enum mask_result mask_parse(const char *text, struct mask *mask);

/* In hwloc's spelling. */
void text_put_mask(struct text *text, const struct mask *mask);

/* NO_BIT for an empty mask. */
size_t mask_first(const struct mask *mask);

/* The lowest id of `mask` that `other` lacks, or NO_BIT. */
size_t mask_first_outside(const struct mask *mask, const struct mask *other);
