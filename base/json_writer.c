#include "base/json_writer.h"

#include "base/document/document.h"
#include "base/id_list.h"

static void separate(struct text *text)
{
    char last = text->length ? text->data[text->length - 1] : '\n';
    if (last != '{' && last != '[' && last != '\n')
        text_putc(text, ',');
}

void json_key(struct text *text, const char *key)
{
    separate(text);
    if (!key)
        return;
    text_put_json_string(text, key);
    text_putc(text, ':');
}

void json_open(struct text *text, const char *key, char bracket)
{
    json_key(text, key);
    text_putc(text, bracket);
}

void json_close(struct text *text, char bracket)
{
    text_putc(text, bracket);
}

void json_line(struct text *text)
{
    separate(text);
    text_puts(text, "\n");
}

void json_finish(struct text *text)
{
    text_puts(text, "}\n");
}

void json_put_raw(struct text *text, const char *key, const char *value)
{
    json_key(text, key);
    text_puts(text, value);
}

void json_put_string(struct text *text, const char *key, const char *value)
{
    json_key(text, key);
    if (value)
        text_put_json_string(text, value);
    else
        text_puts(text, "null");
}

void json_put_strings(struct text *text, const char *key, const char *const *values, size_t count)
{
    json_open(text, key, '[');
    for (size_t i = 0; i < count; i++)
        json_put_string(text, NULL, values[i]);
    json_close(text, ']');
}

void json_put_integer(struct text *text, const char *key, int64_t value)
{
    json_key(text, key);
    text_put_integer(text, value);
}

void json_put_integers(struct text *text, const char *key, const int64_t *values, size_t count)
{
    json_open(text, key, '[');
    for (size_t i = 0; i < count; i++)
        json_put_integer(text, NULL, values[i]);
    json_close(text, ']');
}

void json_put_bool(struct text *text, const char *key, bool value)
{
    json_put_raw(text, key, value ? "true" : "false");
}

void json_put_ids(struct text *text, const char *key, berth_id_list list)
{
    json_open(text, key, '[');
    for (size_t i = 0; i < list.count; i++)
        json_put_integer(text, NULL, list.ids[i]);
    json_close(text, ']');
}

void json_put_id_ranges(struct text *text, const char *key, berth_id_list list)
{
    json_open(text, key, '"');
    text_put_ids(text, list);
    json_close(text, '"');
}

void json_put_amounts(struct text *text, const char *key, const berth_amount *const *amounts, size_t count)
{
    json_open(text, key, '{');
    for (size_t i = 0; i < count; i++)
        json_put_integer(text, amounts[i]->resource, amounts[i]->amount);
    json_close(text, '}');
}

void json_put_pod_name(struct text *text, const char *key, const char *namespace_name, const char *name)
{
    CLEANUP(text_free) struct text joined = {0};
    text_puts(&joined, namespace_name);
    text_puts(&joined, "/");
    text_puts(&joined, name);
    json_put_string(text, key, text_string(&joined));
    text->failed |= joined.failed;
}

void json_put_members(struct text *text, const struct doc_node *map, const char *const *keys)
{
    for (; *keys; keys++) {
        const struct doc_node *value = doc_get(map, *keys);
        if (value) {
            json_key(text, *keys);
            doc_write_json(value, text);
        }
    }
}
