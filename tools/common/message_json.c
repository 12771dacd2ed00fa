#include "tools/common/message_json.h"

#include <ctype.h>
#include <inttypes.h>
#include <protobuf-c/protobuf-c.h>
#include <stdio.h>
#include <string.h>

#include "base/json_writer.h"

enum {
    NAME_SIZE = 64
};

static const char *name_of(const char *field, const struct json_name *names, char buffer[NAME_SIZE])
{
    for (; names && names->field; names++)
        if (strcmp(names->field, field) == 0)
            return names->name;
    size_t length = 0;
    for (const char *letter = field; *letter && length < NAME_SIZE - 1; letter++)
        if (*letter != '_')
            buffer[length++] = letter > field && letter[-1] == '_' ? (char)toupper(*letter) : *letter;
    buffer[length] = '\0';
    return buffer;
}

static void put_fields(struct text *text, const ProtobufCMessage *message, const struct json_name *names,
                       bool outermost);

/* Handles only the field types that berth's messages use. */
static void put_value(struct text *text, const char *key, ProtobufCType type, const void *values,
                      size_t index, const struct json_name *names)
{
    char number[sizeof "-9223372036854775808"];
    switch (type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        if (!((const void *const *)values)[index])
            break;
        json_open(text, key, '{');
        put_fields(text, ((const void *const *)values)[index], names, false);
        json_close(text, '}');
        break;
    case PROTOBUF_C_TYPE_STRING:
        json_put_string(text, key, ((const char *const *)values)[index]);
        break;
    case PROTOBUF_C_TYPE_BOOL:
        json_put_bool(text, key, ((const protobuf_c_boolean *)values)[index]);
        break;
    case PROTOBUF_C_TYPE_UINT32:
        json_put_integer(text, key, ((const uint32_t *)values)[index]);
        break;
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
        snprintf(number, sizeof number, type == PROTOBUF_C_TYPE_INT64 ? "%" PRId64 : "%" PRIu64,
                 ((const uint64_t *)values)[index]);
        json_put_string(text, key, number);
        break;
    default:
        json_put_raw(text, key, "null");
    }
}

static void put_fields(struct text *text, const ProtobufCMessage *message, const struct json_name *names,
                       bool outermost)
{
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *member = (const char *)message + field->offset;
        char buffer[NAME_SIZE];
        const char *key = name_of(field->name, names, buffer);
        if (field->label != PROTOBUF_C_LABEL_REPEATED) {
            put_value(text, key, field->type, member, 0, names);
            continue;
        }
        const size_t *count = (const void *)((const char *)message + field->quantifier_offset);
        json_open(text, key, '[');
        for (size_t index = 0; index < *count; index++) {
            if (outermost && field->type == PROTOBUF_C_TYPE_MESSAGE)
                json_line(text);
            put_value(text, NULL, field->type, *(const void *const *)member, index, names);
        }
        json_close(text, ']');
    }
}

void message_json(struct text *text, const void *message, const struct json_name *names)
{
    json_open(text, NULL, '{');
    put_fields(text, message, names, true);
    json_finish(text);
}
