#include "tools/common/amount.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"

bool is_memory(const char *resource)
{
    return strcmp(resource, "memory") == 0 || strncmp(resource, "hugepages-", strlen("hugepages-")) == 0;
}

static struct amount_text show_fraction(int64_t whole, int thousandths, const char *unit)
{
    struct amount_text shown;
    int length = snprintf(shown.text, sizeof shown.text, "%" PRId64 ".%03d", whole, thousandths);
    while (shown.text[length - 1] == '0')
        length--;
    length -= !thousandths;
    snprintf(shown.text + length, sizeof shown.text - (size_t)length, "%s", unit);
    return shown;
}

/* Rounds down, so that what is shown as free is there. */
static struct amount_text show_bytes(int64_t bytes)
{
    static const char *const units[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    size_t unit = 0;
    int tenths = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++) {
        tenths = (int)(bytes % 1024 * 10 / 1024);
        bytes /= 1024;
    }
    return show_fraction(bytes, tenths * 100, units[unit]);
}

struct amount_text show_amount(const char *resource, int64_t amount)
{
    amount = MAX(amount, 0);
    if (strcmp(resource, "cpu") == 0)
        return show_fraction(amount / 1000, (int)(amount % 1000), "");
    if (is_memory(resource) || strcmp(resource, "ephemeral-storage") == 0)
        return show_bytes(amount);
    return show_fraction(amount, 0, "");
}
