/* Lists of berth_amount. */
#pragma once

#include <string.h>

#include <berth/common.h>

/* 0 for a resource that is not listed. */
static inline int64_t amount_of(const berth_amount *const *amounts, size_t count, const char *resource)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(amounts[i]->resource, resource) == 0)
            return amounts[i]->amount;
    return 0;
}
