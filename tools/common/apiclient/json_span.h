/* Finds where the members and items of JSON start and end, without reading them. So a list or an event can
 * be cut into objects, and one that is too deep or too large for a reader spoils no other. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/text.h"

/* Zero is no value. */
struct json_span {
    const char *start, *end;
};

/* The value of an object's member, or no value. `key` must be spelt without escapes. */
struct json_span span_member(struct json_span object, const char *key);

/* Moves `item`, which starts as zero, to a list's next item. False after the last. */
bool span_next_item(struct json_span list, struct json_span *item);

/* Copies a member that is a string, escapes and all; "" for any other. False if it does not fit. */
bool span_copy_string(struct json_span object, const char *key, char *buffer, size_t capacity);

/* Appends an API object with null for its metadata.managedFields, which can be half of its bytes. */
void put_without_managed_fields(struct text *text, struct json_span object);
