/* A device's capacities, and how much of one a request takes. */
#pragma once

#include <berth/claims.h>

#include "base/arena.h"
#include "kube/quantity.h"

/* A quantity's value, in billionths. */
__extension__ typedef __int128 dra_nanos __attribute__((aligned(8)));

enum dra_notation {
    DRA_DECIMAL,
    DRA_BINARY,
    DRA_EXPONENT,
};

/* Not negative. Results repeat an amount in the notation that it was written in. */
struct dra_quantity {
    const char *name; /* of the counter or capacity, as written */
    dra_nanos nanos;
    enum dra_notation notation;
};

struct dra_quantities {
    struct dra_quantity *items;
    size_t count;
};

/* Each pointer is NULL when the field is absent. */
struct dra_request_policy {
    const struct dra_quantity *by_default;
    struct dra_quantities valid_values;
    const struct dra_quantity *min, *max, *step;
};

struct dra_capacity {
    struct dra_quantity value;
    struct dra_request_policy policy;
};

/* By name as written, or NULL. */
const struct dra_quantity *dra_quantity_named(struct dra_quantities quantities, const char *name);

/* What a request takes of the capacity. `asked` is NULL if it does not name it. False if the policy allows no
 * such amount. */
bool dra_capacity_amount(const struct dra_capacity *capacity, const struct dra_quantity *asked,
                         struct dra_quantity *amount);

/* As Kubernetes writes it. Returns `text`. */
const char *dra_quantity_format(struct dra_quantity quantity, char text[QUANTITY_TEXT_SIZE]);

/* The amounts as a result has them. It borrows their names. NULL when out of memory. */
const berth_consumed_capacity *const *dra_consumed_capacity(struct dra_quantities amounts,
                                                            struct arena *arena);
