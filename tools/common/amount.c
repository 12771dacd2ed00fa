#include "tools/common/amount.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"

bool is_memory(const char *resource)
{
    return strcmp(resource, "memory") == 0 || strncmp(resource, "hugepages-", strlen("hugepages-")) == 0;
}

struct rounded show_amount(const char *resource, int64_t amount)
{
    amount = MAX(amount, 0);
    if (strcmp(resource, "cpu") == 0)
        return show_thousandths(amount);
    if (is_memory(resource) || strcmp(resource, "ephemeral-storage") == 0)
        return show_bytes(amount, ROUND_DOWN);
    struct rounded count;
    snprintf(count.text, sizeof count.text, "%" PRId64, amount);
    return count;
}
