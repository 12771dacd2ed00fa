#include "kube/dra/capacity.h"

#include <stdio.h>
#include <string.h>

const struct dra_quantity *dra_quantity_named(struct dra_quantities quantities, const char *name)
{
    for (size_t i = 0; i < quantities.count; i++) {
        if (strcmp(quantities.items[i].name, name) == 0)
            return &quantities.items[i];
    }
    return NULL;
}

static dra_nanos divide_up(dra_nanos amount, dra_nanos unit)
{
    return (amount + unit - 1) / unit;
}

/* Kubernetes counts steps in whole numbers, and writes the result in binary notation. */
static struct dra_quantity round_to_step(const struct dra_request_policy *policy, dra_nanos asked)
{
    dra_nanos min = divide_up(policy->min->nanos, QUANTITY_ONE),
              step = divide_up(policy->step->nanos, QUANTITY_ONE);
    dra_nanos whole = min + divide_up(divide_up(asked, QUANTITY_ONE) - min, step) * step;
    return (struct dra_quantity){.nanos = whole * QUANTITY_ONE, .notation = DRA_BINARY};
}

bool dra_capacity_amount(const struct dra_capacity *capacity, const struct dra_quantity *asked,
                         struct dra_quantity *amount)
{
    const struct dra_request_policy *policy = &capacity->policy;
    *amount = asked ? *asked : policy->by_default ? *policy->by_default : capacity->value;
    if (!asked)
        return true;
    if (policy->min) {
        if (asked->nanos < policy->min->nanos)
            *amount = *policy->min;
        else if (policy->step)
            *amount = round_to_step(policy, asked->nanos);
        return !policy->max || amount->nanos <= policy->max->nanos;
    }
    for (size_t i = 0; i < policy->valid_values.count; i++) {
        *amount = policy->valid_values.items[i];
        if (amount->nanos >= asked->nanos)
            return true;
    }
    return !policy->valid_values.count;
}

const char *dra_quantity_format(struct dra_quantity quantity, char text[QUANTITY_TEXT_SIZE])
{
    static const char *const decimal[] = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
    static const char *const binary[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    enum {
        NO_SUFFIX = 3
    };
    dra_nanos number = quantity.nanos;
    bool is_binary =
        quantity.notation == DRA_BINARY && number % QUANTITY_ONE == 0 && number / QUANTITY_ONE >= 1024;
    int base = is_binary ? 1024 : 1000, unit = number ? 0 : NO_SUFFIX;
    int last_unit = (int)(is_binary ? COUNT_OF(binary) : COUNT_OF(decimal)) - 1;
    if (is_binary)
        number /= QUANTITY_ONE;
    for (; number && number % base == 0 && unit < last_unit; unit++)
        number /= base;

    /* printf has no integers this wide. */
    char digits[40] = "", *start = digits + sizeof digits - 1;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    if (quantity.notation == DRA_EXPONENT && unit != NO_SUFFIX)
        snprintf(text, QUANTITY_TEXT_SIZE, "%se%d", start, (signed char)(3 * (unit - NO_SUFFIX)));
    else
        snprintf(text, QUANTITY_TEXT_SIZE, "%s%.2s", start, (is_binary ? binary : decimal)[unit]);
    return text;
}

const berth_consumed_capacity *const *dra_consumed_capacity(struct dra_quantities amounts,
                                                            struct arena *arena)
{
    const berth_consumed_capacity **list = ARENA_NEW(arena, const berth_consumed_capacity *, amounts.count);
    for (size_t i = 0; list && i < amounts.count; i++) {
        char text[QUANTITY_TEXT_SIZE];
        berth_consumed_capacity consumed = {sizeof consumed, amounts.items[i].name,
                                            arena_strdup(arena, dra_quantity_format(amounts.items[i], text))};
        if (!consumed.quantity || !(list[i] = arena_copy(arena, &consumed, sizeof consumed)))
            return NULL;
    }
    return list;
}
