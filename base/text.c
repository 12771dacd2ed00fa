#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <unistr.h>

#include "base/error.h"

enum {
    ESCAPE_LENGTH = sizeof "\\xNN" - 1
};

static bool grow(struct text *text, size_t more)
{
    size_t capacity = MAX(text->capacity * 2, text->length + more + 64);
    char *data = realloc(text->data, capacity);
    text->failed = !data;
    if (!data)
        return false;
    text->data = data;
    text->capacity = capacity;
    return true;
}

static inline bool reserve(struct text *text, size_t more)
{
    return !text->failed && (more < text->capacity - text->length || grow(text, more));
}

void text_append(struct text *text, const void *bytes, size_t length)
{
    if (!reserve(text, length))
        return;
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_putc(struct text *text, char character)
{
    if (!reserve(text, 1))
        return;
    text->data[text->length++] = character;
    text->data[text->length] = '\0';
}

void text_puts(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

/* printf takes ten times as long, and a report is mostly numbers. */
void text_put_integer(struct text *text, int64_t value)
{
    char digits[sizeof "-9223372036854775808"], *end = digits + sizeof digits, *first = end;
    for (uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value; rest || first == end; rest /= 10)
        *--first = (char)('0' + rest % 10);
    if (value < 0)
        *--first = '-';
    text_append(text, first, (size_t)(end - first));
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    if (!reserve(text, 0))
        return;
    va_list again;
    va_copy(again, arguments);
    size_t room = text->capacity - text->length;
    size_t length = (size_t)vsnprintf(text->data + text->length, room, format, arguments);
    if (length >= room && reserve(text, length))
        vsnprintf(text->data + text->length, length + 1, format, again);
    va_end(again);
    if (!text->failed)
        text->length += length;
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

/* The length of the UTF-8 character that starts a string that is not empty, or 0 if it is malformed. */
static size_t decode(const char *string, uint32_t *code)
{
    int length = u8_strmbtouc(code, (const uint8_t *)string);
    return (size_t)MAX(length, 0);
}

static bool is_control(uint32_t code)
{
    bool direction = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || direction;
}

/* Writes the first character's printable form, and moves past it. Returns the length written. */
static size_t next_printable(const char **string, char piece[ESCAPE_LENGTH + 1])
{
    uint32_t code;
    size_t length = decode(*string, &code);
    if (!length || is_control(code))
        return (size_t)snprintf(piece, ESCAPE_LENGTH + 1, "\\x%02x", (unsigned char)*(*string)++);
    memcpy(piece, *string, length);
    *string += length;
    return length;
}

void printable_copy(char *buffer, size_t capacity, const char *string)
{
    size_t used = 0;
    while (*string) {
        char piece[ESCAPE_LENGTH + 1];
        size_t length = next_printable(&string, piece);
        if (used + length >= capacity)
            break;
        memcpy(buffer + used, piece, length);
        used += length;
    }
    buffer[used] = '\0';
}

void text_put_printable(struct text *text, const char *string)
{
    while (*string) {
        char piece[ESCAPE_LENGTH + 1];
        size_t length = next_printable(&string, piece);
        text_append(text, piece, length);
    }
}

/* How many bytes at the start of a string are ASCII that JSON takes as it is. */
static size_t plain_json_length(const char *string)
{
    size_t length = 0;
    while (string[length] >= ' ' && string[length] <= '~' && string[length] != '"' && string[length] != '\\')
        length++;
    return length;
}

void text_put_json_string(struct text *text, const char *string)
{
    text_putc(text, '"');
    while (*string) {
        uint32_t code = (unsigned char)*string;
        size_t length = plain_json_length(string);
        if (!length)
            length = decode(string, &code);
        if (!length || is_control(code))
            text_printf(text, "\\u%04x", length ? code : 0xfffd);
        else if (code == '"' || code == '\\')
            text_printf(text, "\\%c", (char)code);
        else
            text_append(text, string, length);
        string += MAX(length, 1);
    }
    text_putc(text, '"');
}

unsigned count_newlines(const char *at, const char *end)
{
    unsigned count = 0;
    for (; at < end; at++)
        count += *at == '\n';
    return count;
}

const char *text_string(const struct text *text)
{
    return text->length ? text->data : "";
}

berth_status text_take(struct text *text, char **string, berth_error *error)
{
    text_append(text, "", 0);
    if (text->failed) {
        text_free(text);
        return FAIL_MEMORY(error);
    }
    *string = text->data;
    *text = (struct text){0};
    return BERTH_OK;
}

void text_clear(struct text *text)
{
    text->length = 0;
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}
