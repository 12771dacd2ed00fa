/* Kubernetes quantities ("500m", "2Gi", "129e6"), exactly. */
#pragma once

#include <berth/common.h>

#include "base/common.h"

/* In billionths, Kubernetes' finest unit. */
struct quantity {
    __extension__ __int128 nanos;
} __attribute__((packed, aligned(8)));

enum {
    QUANTITY_ONE = 1000000000, /* in nanos */
    QUANTITY_TEXT_SIZE = 48
};

/* The error has the cause and the right spelling: wrap it with the place. */
MUST_USE berth_status quantity_parse(const char *text, struct quantity *quantity, berth_error *error);

/* Rounded up, and held within int64_t. */
int64_t quantity_value(struct quantity quantity);
int64_t quantity_milli(struct quantity quantity);

/* In the resource's unit: thousandths for "cpu", else whole units. */
int64_t quantity_amount(struct quantity quantity, const char *resource);

/* An amount of a resource as a manifest would have it, exactly: "1500m", "2Gi", "3". Returns `text`. */
const char *amount_format(int64_t amount, const char *resource, char text[QUANTITY_TEXT_SIZE]);

struct amount_text {
    char text[QUANTITY_TEXT_SIZE];
};

/* The same as a value, for the arguments of a message. */
static inline struct amount_text spell_amount(int64_t amount, const char *resource)
{
    struct amount_text spelt;
    amount_format(amount, resource, spelt.text);
    return spelt;
}

#define BYTES_TEXT(amount) (spell_amount(amount, "memory").text)
