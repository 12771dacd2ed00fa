#include "kube/dra/cel/real.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

DEFINE_CLEANUP(locale_t, freelocale)

bool real_parse(struct cel_run *run, struct cel_string text, double *real)
{
    CLEANUP(freelocalep) locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    run->out_of_memory |= !locale;
    char *copy = cel_terminated(run, text), *end;
    if (!locale || !copy)
        return false;
    errno = 0;
    *real = strtod_l(copy, &end, locale);
    if (!text.length || end != copy + text.length || is_one_of(*copy, " \t\n\v\f\r"))
        return CEL_FAIL(run, "\"%.*s\" is not a number", SHOWN(text));
    return errno != ERANGE || !isinf(*real) || CEL_FAIL(run, "the number is out of range");
}

static void format_finite(double real, char text[REAL_TEXT_SIZE])
{
    int decimals = 0;
    for (;; decimals++) {
        snprintf(text, REAL_TEXT_SIZE, "%.*e", decimals, real);
        if (decimals == 16 || strtod(text, NULL) == real)
            break;
    }
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 6)
        snprintf(text, REAL_TEXT_SIZE, "%.*f", MAX(decimals - exponent, 0), real);
}

bool real_format(struct cel_run *run, double real, char text[REAL_TEXT_SIZE])
{
    CLEANUP(freelocalep) locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    run->out_of_memory |= !locale;
    if (!locale || !cel_spend(run, 100))
        return false;
    locale_t hosts = uselocale(locale);
    if (isfinite(real))
        format_finite(real, text);
    else
        snprintf(text, REAL_TEXT_SIZE, "%s", isnan(real) ? "NaN" : real > 0 ? "+Inf" : "-Inf");
    uselocale(hosts);
    return true;
}
