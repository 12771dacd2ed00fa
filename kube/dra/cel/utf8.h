/* Strings with a length, and their code points. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <unistr.h>

/* May hold NUL, and need not end in one. */
struct cel_string {
    const char *bytes;
    size_t length;
};

/* For "%.*s" in a message: the start of a string, cut at a code point. */
#define SHOWN(string) (int)utf8_offset(string, 64), (string).bytes

static inline struct cel_string string_of(const char *text)
{
    return (struct cel_string){text, strlen(text)};
}

static inline struct cel_string string_between(struct cel_string string, size_t start, size_t end)
{
    return (struct cel_string){string.bytes + start, end - start};
}

static inline bool string_equal(struct cel_string a, struct cel_string b)
{
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool is_char_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* By bytes: -1, 0 or 1. */
int string_compare(struct cel_string a, struct cel_string b);

/* False unless it is all decimal digits, and fits. */
bool string_to_natural(struct cel_string digits, uint64_t *value);

size_t utf8_count(struct cel_string string);

/* Where the code point of that index starts; the length when there are fewer. */
size_t utf8_offset(struct cel_string string, size_t index);

/* Where the code point after the one at `offset` starts; beyond the end if there is none at `offset`. */
size_t utf8_next(struct cel_string string, size_t offset);
