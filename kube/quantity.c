#include "kube/quantity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

#define DIGITS "0123456789"

__extension__ typedef __int128 wide;

enum {
    NANO_DIGITS = 9,
    LARGEST_EXPONENT = 1 << 30,
    MOST_ZEROS = 40 /* enough to overflow any amount, or to round it away */
};

struct unit {
    const char *suffix;
    int tens; /* the unit is 10^tens * 2^twos */
    int twos;
};

/* Largest first within each family. */
static const struct unit units[] = {
    {"Ei", 0, 60}, {"Pi", 0, 50}, {"Ti", 0, 40}, {"Gi", 0, 30}, {"Mi", 0, 20}, {"Ki", 0, 10},
    {"E", 18, 0},  {"P", 15, 0},  {"T", 12, 0},  {"G", 9, 0},   {"M", 6, 0},   {"k", 3, 0},
    {"", 0, 0},    {"m", -3, 0},  {"u", -6, 0},  {"n", -9, 0},
};

struct number {
    const char *whole;
    long whole_count;
    const char *fraction;
    long fraction_count;
    const char *suffix;
};

static struct number split_number(const char *text)
{
    struct number number = {.whole = text + (*text == '+' || *text == '-')};
    number.whole_count = (long)strspn(number.whole, DIGITS);
    number.fraction = number.whole + number.whole_count;
    number.fraction += *number.fraction == '.';
    number.fraction_count = (long)strspn(number.fraction, DIGITS);
    number.suffix = number.fraction + number.fraction_count;
    return number;
}

static bool find_unit(const char *suffix, struct unit *unit)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (units[i].suffix[0] == suffix[0] && strcmp(units[i].suffix, suffix) == 0) {
            *unit = units[i];
            return true;
        }
    }
    if (*suffix != 'e' && *suffix != 'E')
        return false;
    const char *digits = suffix + 1 + (suffix[1] == '+' || suffix[1] == '-');
    long exponent = strtol(suffix + 1, NULL, 10);
    *unit = (struct unit){.tens = (int)MAX(MIN(exponent, LARGEST_EXPONENT), -LARGEST_EXPONENT)};
    return *digits && !digits[strspn(digits, DIGITS)];
}

/* Zero on either side of the written digits. */
static int digit_at(const struct number *number, long index)
{
    if (index < 0 || index >= number->whole_count + number->fraction_count)
        return 0;
    return (index < number->whole_count ? number->whole[index]
                                        : number->fraction[index - number->whole_count]) -
           '0';
}

/* Rounded up; held at INT64_MAX whole units, as Kubernetes holds it. */
static wide nanos_of(const struct number *number, struct unit unit)
{
    const wide most = (wide)INT64_MAX * QUANTITY_ONE;
    long count = number->whole_count + number->fraction_count;
    long point = MAX(MIN(number->whole_count + unit.tens + NANO_DIGITS, count + MOST_ZEROS), -MOST_ZEROS);
    wide nanos = 0;
    for (long i = 0; i < point; i++) {
        nanos = nanos * 10 + digit_at(number, i);
        if (nanos > most >> unit.twos)
            return most;
    }
    /* Long multiplication of the digits below a billionth by the binary unit. */
    uint64_t carry = 0;
    bool inexact = false;
    for (long i = count - 1; i >= point; i--) {
        carry += (uint64_t)digit_at(number, i) << unit.twos;
        inexact |= carry % 10 != 0;
        carry /= 10;
    }
    return MIN((nanos << unit.twos) + carry + inexact, most);
}

/* The unit that a misspelt one such as "GB", "mi" or "GiB" starts with. */
static const struct unit *binary_unit_meant(const char *suffix, bool *surely_binary)
{
    for (size_t i = 0; *suffix && units[i].twos; i++) {
        if (strncasecmp(suffix, units[i].suffix, 1) != 0)
            continue;
        *surely_binary = suffix[1] == 'i' || suffix[1] == 'I';
        const char *rest = suffix + 1 + *surely_binary;
        return !*rest || strcasecmp(rest, "b") == 0 ? &units[i] : NULL;
    }
    return NULL;
}

/* Without spaces and underscores, and with a decimal point for a comma that cannot group thousands. */
static void tidy(const char *text, char tidied[QUANTITY_TEXT_SIZE])
{
    size_t length = 0;
    for (; *text && length < QUANTITY_TEXT_SIZE - 1; text++) {
        if (*text == ',' && strspn(text + 1, DIGITS) != 3)
            tidied[length++] = '.';
        else if (!strchr(" \t\r\n_,\xc2\xa0", *text))
            tidied[length++] = *text;
    }
    tidied[length] = '\0';
}

static bool is_plain_unit(const char *suffix)
{
    static const char *const words[] = {"b", "bytes", "cpu", "cpus", "core", "cores", "vcpu", "vcpus"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(suffix, words[i]) == 0)
            return true;
    return false;
}

static berth_status refuse(const char *text, berth_error *error)
{
#define NOT_A_QUANTITY "\"%.60s\" is not a quantity; "
    char tidied[QUANTITY_TEXT_SIZE];
    tidy(text, tidied);
    struct number number = split_number(tidied);
    int length = (int)(number.suffix - tidied);
    struct unit unit;
    bool has_digits = number.whole_count + number.fraction_count > 0, surely_binary = false;
    if (has_digits && find_unit(number.suffix, &unit))
        return FAIL(error, BERTH_BAD_INPUT, NOT_A_QUANTITY "write %s", text, tidied);
    if (has_digits && is_plain_unit(number.suffix))
        return FAIL(error, BERTH_BAD_INPUT, NOT_A_QUANTITY "write %.*s", text, length, tidied);
    const struct unit *binary = has_digits ? binary_unit_meant(number.suffix, &surely_binary) : NULL;
    if (!binary)
        return FAIL(error, BERTH_BAD_INPUT,
                    NOT_A_QUANTITY "write a number with an optional unit, such as 2, 500m or 4Gi", text);
    if (surely_binary)
        return FAIL(error, BERTH_BAD_INPUT, NOT_A_QUANTITY "write %.*s%s", text, length, tidied,
                    binary->suffix);
    return FAIL(error, BERTH_BAD_INPUT,
                NOT_A_QUANTITY "write %.*s%s (powers of 1024) or %.*s%c (powers of 1000)", text, length,
                tidied, binary->suffix, length, tidied, *binary->suffix == 'K' ? 'k' : *binary->suffix);
}

berth_status quantity_parse(const char *text, struct quantity *quantity, berth_error *error)
{
    struct number number = split_number(text);
    struct unit unit;
    /* A unit alone is zero to Kubernetes. */
    if (!*text || !find_unit(number.suffix, &unit))
        return refuse(text, error);
    wide nanos = nanos_of(&number, unit);
    quantity->nanos = *text == '-' ? -nanos : nanos;
    return BERTH_OK;
}

/* Away from zero, as Kubernetes rounds. */
static int64_t in_units_of(struct quantity quantity, int64_t unit)
{
    wide size = quantity.nanos < 0 ? -quantity.nanos : quantity.nanos;
    int64_t rounded = (int64_t)MIN((size + unit - 1) / unit, INT64_MAX);
    return quantity.nanos < 0 ? -rounded : rounded;
}

int64_t quantity_value(struct quantity quantity)
{
    return in_units_of(quantity, QUANTITY_ONE);
}

int64_t quantity_milli(struct quantity quantity)
{
    return in_units_of(quantity, QUANTITY_ONE / 1000);
}

int64_t quantity_amount(struct quantity quantity, const char *resource)
{
    return strcmp(resource, "cpu") == 0 ? quantity_milli(quantity) : quantity_value(quantity);
}

static bool counts_bytes(const char *resource)
{
    return strcmp(resource, "memory") == 0 || strcmp(resource, "ephemeral-storage") == 0 ||
           starts_with(resource, "hugepages-");
}

/* Divides an amount by the unit that leaves the smallest whole number, and returns its suffix. */
static const char *shorten(int64_t *amount)
{
    const char *suffix = "";
    int64_t largest = 1;
    for (size_t i = 0; *amount && *units[i].suffix; i++) {
        int64_t size = INT64_C(1) << units[i].twos;
        for (int tens = 0; tens < units[i].tens; tens++)
            size *= 10;
        if (size > largest && *amount % size == 0) {
            largest = size;
            suffix = units[i].suffix;
        }
    }
    *amount /= largest;
    return suffix;
}

const char *amount_format(int64_t amount, const char *resource, char text[QUANTITY_TEXT_SIZE])
{
    const char *suffix = "";
    if (counts_bytes(resource))
        suffix = shorten(&amount);
    else if (strcmp(resource, "cpu") == 0 && amount % 1000)
        suffix = "m";
    else if (strcmp(resource, "cpu") == 0)
        amount /= 1000;
    snprintf(text, QUANTITY_TEXT_SIZE, "%" PRId64 "%s", amount, suffix);
    return text;
}
