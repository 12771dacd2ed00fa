/* A growing string. After a failed allocation it ignores appends, so check `failed` once at the end. */
#pragma once

#include <stdarg.h>

#include <berth/common.h>

#include "base/common.h"

/* Zero is an empty text. */
struct text {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

void text_append(struct text *text, const void *bytes, size_t length);
void text_putc(struct text *text, char character);
void text_puts(struct text *text, const char *string);
void text_put_integer(struct text *text, int64_t value);
PRINTF_LIKE(2, 3) void text_printf(struct text *text, const char *format, ...);
void text_vprintf(struct text *text, const char *format, va_list arguments);

/* Appends users' text with control characters escaped, as printable_copy does. */
void text_put_printable(struct text *text, const char *string);

/* Appends a quoted JSON string, which YAML reads too. */
void text_put_json_string(struct text *text, const char *string);

/* Never NULL; valid until the next append. */
const char *text_string(const struct text *text);

/* Hands the string over, to be freed with free(), and leaves the text empty. */
MUST_USE berth_status text_take(struct text *text, char **string, berth_error *error);

/* Empties it, keeping its storage. */
void text_clear(struct text *text);
void text_free(struct text *text);

unsigned count_newlines(const char *at, const char *end);

/* Copies as much as fits, with control characters, direction overrides and bad UTF-8 written as \xNN. */
void printable_copy(char *buffer, size_t capacity, const char *string);
