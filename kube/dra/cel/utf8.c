#include "kube/dra/cel/utf8.h"

#include "base/common.h"

int string_compare(struct cel_string a, struct cel_string b)
{
    int order = memcmp(a.bytes, b.bytes, MIN(a.length, b.length));
    return order ? (order > 0) - (order < 0) : (a.length > b.length) - (a.length < b.length);
}

bool string_to_natural(struct cel_string digits, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < digits.length; i++) {
        if (!is_digit(digits.bytes[i]) || __builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, digits.bytes[i] - '0', value))
            return false;
    }
    return digits.length > 0;
}

size_t utf8_next(struct cel_string string, size_t offset)
{
    if (offset >= string.length)
        return offset + 1;
    ucs4_t code;
    return offset + (size_t)u8_mbtouc(&code, (const uint8_t *)string.bytes + offset, string.length - offset);
}

size_t utf8_count(struct cel_string string)
{
    return u8_mbsnlen((const uint8_t *)string.bytes, string.length);
}

size_t utf8_offset(struct cel_string string, size_t index)
{
    size_t offset = 0;
    for (; index > 0 && offset < string.length; index--)
        offset = utf8_next(string, offset);
    return offset;
}
