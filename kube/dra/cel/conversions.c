/* int(), uint(), double(), string(), bytes(), bool(), dyn() and type(). */
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

#include "kube/dra/cel/functions.h"

enum {
    REAL_TEXT_SIZE = 40
};

DEFINE_CLEANUP(locale_t, freelocale)

/* Rewrites Go's spelling of a double as C's, in place. False for what only C would read. */
static bool respell_real(char *text)
{
    char *number = text + is_char_of(*text, "+-"), *kept = number;
    bool is_hex = strncasecmp(number, "0x", 2) == 0;
    if (is_char_of(*text, " \t\n\v\f\r") || (is_hex && !strpbrk(number, "pP")) ||
        (is_char_of(*number, "nN") && strcasecmp(text, "nan") != 0))
        return false;
    const char *digits = is_hex ? "0123456789abcdefABCDEF" : "0123456789";
    bool follows_digit = false;
    for (const char *at = number; *at; at++) {
        if (*at != '_')
            *kept++ = *at;
        else if (!follows_digit || !is_char_of(at[1], digits))
            return false;
        follows_digit = is_char_of(*at, digits) || (is_hex && at == number + 1);
    }
    *kept = '\0';
    return true;
}

bool real_parse(struct cel_run *run, struct cel_string text, double *real)
{
    CLEANUP(freelocalep) locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    run->out_of_memory |= !locale;
    char *copy = cel_terminated(run, text), *end;
    if (!locale || !copy)
        return false;
    bool is_well_spelt = text.length && strlen(copy) == text.length && respell_real(copy);
    errno = 0;
    *real = strtod_l(copy, &end, locale);
    if (!is_well_spelt || *end)
        return CEL_FAIL(run, "\"%.*s\" is not a number", SHOWN(text));
    return errno != ERANGE || !isinf(*real) || CEL_FAIL(run, "the number is out of range");
}

/* The fewest digits that read back the same. */
static bool real_format(struct cel_run *run, double real, char text[REAL_TEXT_SIZE])
{
    CLEANUP(freelocalep) locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    run->out_of_memory |= !locale;
    if (!locale || !cel_spend(run, 100))
        return false;
    if (!isfinite(real))
        return snprintf(text, REAL_TEXT_SIZE, "%s", isnan(real) ? "NaN" : real > 0 ? "+Inf" : "-Inf") > 0;
    locale_t hosts = uselocale(locale);
    int decimals = -1;
    do
        snprintf(text, REAL_TEXT_SIZE, "%.*e", ++decimals, real);
    while (decimals < 16 && strtod(text, NULL) != real);
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 6)
        snprintf(text, REAL_TEXT_SIZE, "%.*f", MAX(decimals - exponent, 0), real);
    uselocale(hosts);
    return true;
}

static bool keep(struct cel_call *call)
{
    *call->result = call->arguments[0];
    return true;
}

static bool out_of_range(struct cel_call *call)
{
    return CEL_FAIL(call->run, "the number is out of range for %s", cel_kind_name(call->variant));
}

/* In these, the variant is the kind to convert to. */
static bool change_signedness(struct cel_call *call)
{
    if (call->arguments[0].integer < 0)
        return out_of_range(call);
    return CEL_RETURN(call, call->variant, .integer = call->arguments[0].integer);
}

static bool truncate_real(struct cel_call *call)
{
    double real = call->arguments[0].real;
    if (call->variant == CEL_INT && real > -0x1p63 && real < 0x1p63)
        return CEL_RETURN(call, CEL_INT, .integer = (int64_t)real);
    if (call->variant == CEL_UINT && real >= 0 && real < 0x1p64)
        return CEL_RETURN(call, CEL_UINT, .natural = (uint64_t)real);
    return out_of_range(call);
}

static bool parse_integer(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string;
    bool has_sign = call->variant == CEL_INT && text.length && is_char_of(text.bytes[0], "+-");
    bool negative = has_sign && text.bytes[0] == '-';
    uint64_t magnitude;
    if (!string_to_natural(string_between(text, has_sign, text.length), &magnitude))
        return CEL_FAIL(call->run, "\"%.*s\" is no %s", SHOWN(text), cel_kind_name(call->variant));
    if (call->variant == CEL_INT && magnitude > (uint64_t)INT64_MAX + negative)
        return out_of_range(call);
    return CEL_RETURN(call, call->variant, .natural = negative ? -magnitude : magnitude);
}

static bool to_real(struct cel_call *call)
{
    const struct cel_value *value = call->arguments;
    call->result->kind = CEL_DOUBLE;
    if (value->kind == CEL_STRING)
        return real_parse(call->run, value->string, &call->result->real);
    return CEL_RETURN(call, CEL_DOUBLE,
                      .real = value->kind == CEL_INT ? (double)value->integer : (double)value->natural);
}

static bool parse_bool(struct cel_call *call)
{
    bool value;
    if (berth_parse_bool(call->arguments[0].string.bytes, call->arguments[0].string.length, &value))
        return CEL_RETURN(call, CEL_BOOL, .boolean = value);
    return CEL_FAIL(call->run, "\"%.*s\" is no bool", SHOWN(call->arguments[0].string));
}

bool cel_to_string(struct cel_run *run, const struct cel_value *value, struct cel_string *string)
{
    char text[REAL_TEXT_SIZE];
    switch (value->kind) {
    case CEL_STRING:
    case CEL_BYTES:
        *string = value->string;
        return value->kind == CEL_STRING || !u8_check((const uint8_t *)string->bytes, string->length) ||
               CEL_FAIL(run, "the bytes are not UTF-8");
    case CEL_BOOL:
        *string = string_of(value->boolean ? "true" : "false");
        return true;
    case CEL_INT:
        snprintf(text, sizeof text, "%" PRId64, value->integer);
        break;
    case CEL_UINT:
        snprintf(text, sizeof text, "%" PRIu64, value->natural);
        break;
    case CEL_DOUBLE:
        if (!real_format(run, value->real, text))
            return false;
        break;
    default:
        return CEL_FAIL(run, "%s cannot be made a string", cel_kind_name(value->kind));
    }
    *string = (struct cel_string){cel_terminated(run, string_of(text)), strlen(text)};
    return string->bytes != NULL;
}

static bool to_string(struct cel_call *call)
{
    struct cel_string string;
    return cel_to_string(call->run, call->arguments, &string) &&
           CEL_RETURN(call, call->variant, .string = string);
}

static bool type_of(struct cel_call *call)
{
    return CEL_RETURN(call, CEL_TYPE, .type = call->arguments[0].kind);
}

const struct cel_overload cel_conversions[] = {
    {"int", "i>i", keep},
    {"int", "u>i", change_signedness, CEL_INT},
    {"int", "d>i", truncate_real, CEL_INT},
    {"int", "s>i", parse_integer, CEL_INT},
    {"uint", "u>u", keep},
    {"uint", "i>u", change_signedness, CEL_UINT},
    {"uint", "d>u", truncate_real, CEL_UINT},
    {"uint", "s>u", parse_integer, CEL_UINT},
    {"double", "d>d", keep},
    {"double", "i>d", to_real},
    {"double", "u>d", to_real},
    {"double", "s>d", to_real},
    {"bool", "b>b", keep},
    {"bool", "s>b", parse_bool},
    {"string", "s>s", keep},
    {"string", "b>s", to_string, CEL_STRING},
    {"string", "i>s", to_string, CEL_STRING},
    {"string", "u>s", to_string, CEL_STRING},
    {"string", "d>s", to_string, CEL_STRING},
    {"string", "y>s", to_string, CEL_STRING},
    {"bytes", "y>y", keep},
    {"bytes", "s>y", to_string, CEL_BYTES},
    {"dyn", "*>*", keep},
    {"type", "*>t", type_of},
    {NULL},
};
