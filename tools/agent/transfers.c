#include "tools/agent/transfers.h"

#include <inttypes.h>

#include "base/os.h"

#define PATIENCE (600000 * MILLISECOND)

enum {
    MAX_MEBIBYTES = 1024
};

static void drop(struct transfer *transfer)
{
    text_free(&transfer->bytes);
    *transfer = (struct transfer){0};
}

/* Abandoned transfers are freed here, not by a timer, which would wake an idle agent. */
static berth_status find(struct transfers *transfers, uint64_t id, struct transfer **found,
                         berth_error *error)
{
    int64_t now = clock_now();
    *found = NULL;
    for (struct transfer *slot = transfers->slots; slot < transfers->slots + MAX_TRANSFERS; slot++) {
        if (slot->id && now - slot->last_use > PATIENCE)
            drop(slot);
        if (slot->id == id)
            *found = slot;
    }
    if (!*found && id)
        return FAIL(error, BERTH_NOT_FOUND, "the agent has no transfer %" PRIu64, id);
    if (!*found)
        return FAIL(error, BERTH_NO_MEMORY, "%d large transfers are under way; try again later",
                    MAX_TRANSFERS);
    (*found)->last_use = now;
    return BERTH_OK;
}

/* The clock gives ids that an earlier agent in this folder did not use. */
static berth_status start(struct transfers *transfers, struct transfer **started, berth_error *error)
{
    TRY(find(transfers, 0, started, error));
    (*started)->id =
        (uint64_t)clock_now() / MAX_TRANSFERS * MAX_TRANSFERS + (uint64_t)(*started - transfers->slots);
    return BERTH_OK;
}

static berth_status confirm(struct transfer *transfer, uint64_t *id, berth_error *error)
{
    *id = transfer->id;
    if (!transfer->bytes.failed)
        return BERTH_OK;
    drop(transfer);
    return FAIL_MEMORY(error);
}

berth_status transfers_append(struct transfers *transfers, uint64_t *id, ProtobufCBinaryData data,
                              berth_error *error)
{
    LOCK(&transfers->lock);
    struct transfer *transfer;
    TRY(*id ? find(transfers, *id, &transfer, error) : start(transfers, &transfer, error));
    if (transfer->bytes.length + data.len > (size_t)MAX_MEBIBYTES << 20) {
        drop(transfer);
        return FAIL(error, BERTH_BAD_INPUT, "the documents pass the limit of %d MiB for one call",
                    MAX_MEBIBYTES);
    }
    if (data.len)
        text_append(&transfer->bytes, data.data, data.len);
    return confirm(transfer, id, error);
}

berth_status transfers_take(struct transfers *transfers, uint64_t id, struct text *bytes, berth_error *error)
{
    LOCK(&transfers->lock);
    struct transfer *transfer;
    TRY(find(transfers, id, &transfer, error));
    *bytes = transfer->bytes;
    *transfer = (struct transfer){0};
    return BERTH_OK;
}

berth_status transfers_offer(struct transfers *transfers, const void *message, uint64_t *id,
                             berth_error *error)
{
    LOCK(&transfers->lock);
    struct transfer *transfer;
    TRY(start(transfers, &transfer, error));
    size_t size = protobuf_c_message_get_packed_size(message);
    char *packed = calloc(size + 1, 1);
    transfer->bytes = (struct text){packed, size, size + 1, .failed = !packed};
    if (packed)
        protobuf_c_message_pack(message, (uint8_t *)packed);
    return confirm(transfer, id, error);
}

berth_status transfers_next(struct transfers *transfers, uint64_t id, struct arena *arena,
                            Berth__V1__Part *part, berth_error *error)
{
    LOCK(&transfers->lock);
    struct transfer *transfer;
    if (!id)
        return FAIL(error, BERTH_BAD_INPUT, "a download needs an id");
    TRY(find(transfers, id, &transfer, error));
    part->data.len = MIN(transfer->bytes.length - transfer->downloaded, PART_BYTES);
    part->data.data = arena_copy(arena, text_string(&transfer->bytes) + transfer->downloaded, part->data.len);
    if (!part->data.data)
        return FAIL_MEMORY(error);
    transfer->downloaded += part->data.len;
    part->last = transfer->downloaded == transfer->bytes.length;
    if (part->last)
        drop(transfer);
    return BERTH_OK;
}

void transfers_free(struct transfers *transfers)
{
    for (size_t i = 0; i < MAX_TRANSFERS; i++)
        drop(&transfers->slots[i]);
}
