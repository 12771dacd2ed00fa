#include "tools/common/apiclient/json_span.h"

#include <string.h>

static bool is_filler(char character)
{
    return character == ',' || character == ':' || (unsigned char)character <= ' ';
}

/* Past the closing quote of the string that starts at `at`, or NULL. */
static const char *string_end(const char *at, const char *end)
{
    while ((at = memchr(at + 1, '"', (size_t)(end - at - 1)))) {
        size_t backslashes = 0;
        while (*(at - 1 - backslashes) == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return at + 1;
    }
    return NULL;
}

/* The first value from `at` on; no value at a closing bracket, or if it is cut short. */
static struct json_span next_value(const char *at, const char *end)
{
    while (at < end && is_filler(*at))
        at++;
    const char *start = at;
    size_t depth = 0;
    while (at && at < end) {
        char character = *at;
        bool closes = character == '}' || character == ']';
        if (!depth && (closes || is_filler(character)))
            return at > start ? (struct json_span){start, at} : (struct json_span){0};
        at = character == '"' ? string_end(at, end) : at + 1;
        depth += character == '{' || character == '[';
        depth -= closes;
        if (at && !depth && (closes || character == '"'))
            return (struct json_span){start, at};
    }
    return (struct json_span){0};
}

struct json_span span_member(struct json_span object, const char *key)
{
    size_t length = strlen(key);
    if (object.start == object.end || *object.start != '{')
        return (struct json_span){0};
    for (const char *at = object.start + 1;;) {
        struct json_span name = next_value(at, object.end);
        struct json_span value = name.start ? next_value(name.end, object.end) : name;
        if (!value.start ||
            ((size_t)(name.end - name.start) == length + 2 && memcmp(name.start + 1, key, length) == 0))
            return value;
        at = value.end;
    }
}

bool span_next_item(struct json_span list, struct json_span *item)
{
    if (list.start == list.end || *list.start != '[')
        return false;
    *item = next_value(item->end ? item->end : list.start + 1, list.end);
    return item->start != NULL;
}

bool span_copy_string(struct json_span object, const char *key, char *buffer, size_t capacity)
{
    struct json_span value = span_member(object, key);
    size_t length = value.start && *value.start == '"' ? (size_t)(value.end - value.start) - 2 : 0;
    if (length >= capacity)
        return false;
    if (length)
        memcpy(buffer, value.start + 1, length);
    buffer[length] = '\0';
    return true;
}

void put_without_managed_fields(struct text *text, struct json_span object)
{
    struct json_span fields = span_member(span_member(object, "metadata"), "managedFields");
    if (fields.start) {
        text_append(text, object.start, (size_t)(fields.start - object.start));
        text_puts(text, "null");
        object.start = fields.end;
    }
    text_append(text, object.start, (size_t)(object.end - object.start));
}
