/* How many rejections get an Event. There is a token bucket for pods that are alike, for each namespace and
 * for the node, so that one controller's flood leaves room for other pods. */
#pragma once

#include "base/table.h"

/* Zero is unused. */
struct rate_limit {
    struct table buckets;
};

enum allowance {
    REFUSED,
    ALLOWED,
    LAST_ALLOWED, /* the next of its kind will have to wait */
};

/* Takes a token from all three buckets, or from none. `kind` is the same for pods that are alike. */
enum allowance rate_limit_take(struct rate_limit *limit, const char *namespace_name, uint64_t kind,
                               int64_t now);

void rate_limit_free(struct rate_limit *limit);
