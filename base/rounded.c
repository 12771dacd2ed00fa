#include "base/rounded.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/common.h"

static struct rounded show_decimal(int64_t whole, int thousandths, const char *unit)
{
    struct rounded shown;
    int digits = 3;
    for (; digits && thousandths % 10 == 0; digits--)
        thousandths /= 10;
    /* With a precision of 0, printf writes nothing for a zero. */
    snprintf(shown.text, sizeof shown.text, "%" PRId64 "%s%.*d%s", whole, digits ? "." : "", digits,
             thousandths, unit);
    return shown;
}

struct rounded show_thousandths(int64_t thousandths)
{
    return show_decimal(thousandths / 1000, (int)(thousandths % 1000), "");
}

struct rounded show_bytes(int64_t bytes, enum rounding rounding)
{
    static const char *const units[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    size_t scale = 0;
    while (scale + 1 < COUNT_OF(units) && bytes >> 10 * (scale + 1) > 0)
        scale++;
    uint64_t size = UINT64_C(1) << 10 * scale, rest = (uint64_t)bytes % size * 10;
    int64_t tenths =
        (int64_t)((uint64_t)bytes / size * 10 + rest / size) + (rounding == ROUND_UP && rest % size);
    return show_decimal(tenths / 10, (int)(tenths % 10) * 100, units[scale]);
}
