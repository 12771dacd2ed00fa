#include "base/document/scalar.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    LARGEST_EXPONENT = 1000
};

static const char *const null_words[] = {"~", "null", "Null", "NULL", NULL};
static const char *const true_words[] = {"true", "True", "TRUE", "y",  "Y",  "yes",
                                         "Yes",  "YES",  "on",   "On", "ON", NULL};
static const char *const false_words[] = {"false", "False", "FALSE", "n",   "N",   "no",
                                          "No",    "NO",    "off",   "Off", "OFF", NULL};

static const char *skip_sign(const char *text)
{
    return text + (*text == '+' || *text == '-');
}

/* Underscores may group digits. A text that is too long for the buffer stays as it is. */
static const char *without_underscores(const char *text, char buffer[DOC_NUMBER_SIZE])
{
    if (!strchr(text, '_') || strlen(text) >= DOC_NUMBER_SIZE)
        return text;
    char *out = memset(buffer, 0, DOC_NUMBER_SIZE);
    for (; *text; text++)
        if (*text != '_')
            *out++ = *text;
    return buffer;
}

/* An integer in base 16, 8 or 2. */
static bool parse_prefixed(const char *text, int64_t *value)
{
    static const struct {
        const char *prefix;
        const char *digits;
        int base;
    } forms[] = {
        {"0x", DIGITS "abcdefABCDEF", 16},
        {"0o", "01234567", 8},
        {"0b", "01", 2},
        {"0", "01234567", 8},
    };
    const char *number = skip_sign(text);
    for (size_t i = 0; *number == '0' && i < COUNT_OF(forms); i++) {
        size_t length = strlen(forms[i].prefix);
        if (strncasecmp(number, forms[i].prefix, length) != 0)
            continue;
        const char *digits = number + length;
        if (!*digits || digits[strspn(digits, forms[i].digits)])
            return false;
        errno = 0;
        *value = strtoll(digits, NULL, forms[i].base) * (*text == '-' ? -1 : 1);
        return errno == 0;
    }
    return false;
}

static bool is_decimal(const char *text)
{
    text = skip_sign(text);
    size_t whole = strspn(text, DIGITS), fraction = 0;
    text += whole;
    if (*text == '.') {
        fraction = strspn(text + 1, DIGITS);
        text += 1 + fraction;
    }
    if (whole + fraction == 0 || (*text != 'e' && *text != 'E'))
        return whole + fraction > 0 && !*text;
    text = skip_sign(text + 1);
    return *text && !text[strspn(text, DIGITS)];
}

/* Infinities and NaN stay strings: JSON, and so Kubernetes, has no such numbers. */
enum doc_kind scalar_kind(const char *plain)
{
    if (!*plain)
        return DOC_NULL;
    if ((*plain >= '0' && *plain <= '9') || *plain == '+' || *plain == '-' || *plain == '.') {
        char buffer[DOC_NUMBER_SIZE];
        int64_t value;
        const char *number = without_underscores(plain, buffer);
        return is_decimal(number) || parse_prefixed(number, &value) ? DOC_NUMBER : DOC_STRING;
    }
    /* No word for null, true or false is longer, and most strings are. */
    if (strlen(plain) > strlen("false"))
        return DOC_STRING;
    if (is_one_of(plain, null_words))
        return DOC_NULL;
    return is_one_of(plain, true_words) || is_one_of(plain, false_words) ? DOC_BOOL : DOC_STRING;
}

bool doc_is_true(const struct doc_node *node)
{
    return is_one_of(node->text, true_words);
}

const char *doc_scalar_text(const struct doc_node *node, char buffer[DOC_NUMBER_SIZE])
{
    if (node->kind != DOC_NUMBER)
        return node->text;
    const char *number = without_underscores(node->text, buffer);
    int64_t value;
    if (!parse_prefixed(number, &value))
        return number;
    snprintf(buffer, DOC_NUMBER_SIZE, "%" PRId64, value);
    return buffer;
}

/* Digit by digit, so that 2.0 and 1e3 are exact and the locale has no say. */
static bool decimal_integer(const char *text, int64_t *value)
{
    const char *digit = skip_sign(text), *end = digit + strcspn(digit, "eE");
    long exponent = *end ? strtol(end + 1, NULL, 10) : 0;
    long before_point = (long)strspn(digit, DIGITS) + MAX(MIN(exponent, LARGEST_EXPONENT), -LARGEST_EXPONENT);
    int sign = *text == '-' ? -1 : 1;
    for (*value = 0; digit < end || before_point > 0;) {
        char next = digit < end ? *digit++ : '0';
        if (next == '.')
            continue;
        if (before_point-- <= 0) {
            if (next != '0')
                return false;
        } else if (__builtin_mul_overflow(*value, 10, value) ||
                   __builtin_add_overflow(*value, sign * (next - '0'), value)) {
            return false;
        }
    }
    return true;
}

bool scalar_integer(const char *text, int64_t *value)
{
    char buffer[DOC_NUMBER_SIZE];
    const char *number = without_underscores(text, buffer);
    return parse_prefixed(number, value) || (is_decimal(number) && decimal_integer(number, value));
}
