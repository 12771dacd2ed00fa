/* Reads a Secret. The usual helpers quote a bad value in their messages, so they are not used here. */
#include <nettle/base64.h>
#include <unistr.h>

#include "base/document/lookup.h"
#include "kube/storage/object.h"

static berth_status decode(struct dra_reader *reader, const struct doc_node *entry, const char *encoded,
                           const char **value, size_t *length)
{
    uint8_t *decoded = ARENA_NEW(reader->arena, uint8_t, BASE64_DECODE_LENGTH(strlen(encoded)) + 1);
    if (!decoded)
        return FAIL_MEMORY(reader->source->error);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, length, decoded, strlen(encoded), encoded) ||
        !base64_decode_final(&decoder))
        return DOC_FAIL(reader->source, entry,
                        "the value of %.100s is not base64; plain text goes under stringData", entry->key);
    *value = (const char *)decoded;
    return BERTH_OK;
}

static berth_status read_entry(struct dra_reader *reader, const struct doc_node *entry, bool encoded,
                               struct secret *secret)
{
    struct arena *arena = reader->arena;
    if (entry->kind >= DOC_LIST)
        return DOC_FAIL(reader->source, entry, "the value of %.100s must be a string; put it in quotes",
                        entry->key);
    const char *key = arena_strdup(arena, entry->key);
    const char *written = arena_strdup(arena, entry->text ? entry->text : ""), *value = written;
    if (!key || !storage_add_string(arena, &secret->spellings, written))
        return FAIL_MEMORY(reader->source->error);
    size_t length = strlen(written);
    if (encoded)
        TRY(decode(reader, entry, written, &value, &length));
    if (strlen(value) != length || u8_check((const uint8_t *)value, length))
        secret->binary_key = key;
    bool added = storage_add_string(arena, &secret->data, key) &&
                 storage_add_string(arena, &secret->data, value) &&
                 (!encoded || storage_add_string(arena, &secret->spellings, value));
    return added ? BERTH_OK : FAIL_MEMORY(reader->source->error);
}

static berth_status get_map(struct dra_reader *reader, const struct doc_node *document, const char *key,
                            const struct doc_node **map)
{
    *map = doc_get(document, key);
    if (!*map || (*map)->kind == DOC_MAP)
        return BERTH_OK;
    return DOC_FAIL(reader->source, *map, "a Secret's %s must be a map from keys to values", key);
}

berth_status storage_read_secret(struct dra_reader *reader, const struct doc_node *document,
                                 struct storage_object *object)
{
    const struct doc_node *encoded, *plain;
    doc_warn_near_misses(reader->source, document, WORDS("data", "stringData"));
    TRY(get_map(reader, document, "data", &encoded));
    TRY(get_map(reader, document, "stringData", &plain));
    /* As in the API server, stringData overrides data. */
    for (EACH_CHILD(entry, encoded))
        if (!doc_get(plain, entry->key))
            TRY(read_entry(reader, entry, true, &object->secret));
    for (EACH_CHILD(entry, plain))
        if (entry->kind != DOC_NULL)
            TRY(read_entry(reader, entry, false, &object->secret));
    return BERTH_OK;
}
