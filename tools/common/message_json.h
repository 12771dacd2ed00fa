/* A protobuf message as JSON, in protobuf's own mapping: names in camel case, and 64-bit numbers as strings.
 */
#pragma once

#include "base/text.h"

struct json_name {
    const char *field;
    const char *name;
};

/* `names`, which may be NULL and ends in an empty entry, renames fields. Empty lists and zeros are written
 * too. */
void message_json(struct text *text, const void *message, const struct json_name *names);
