#include "rpc/ttrpc/multiplexer.h"

#include <endian.h>
#include <string.h>

static uint32_t header_word(const struct multiplexer *mux, size_t index)
{
    uint32_t word;
    memcpy(&word, mux->header + index * sizeof word, sizeof word);
    return be32toh(word);
}

bool mux_receive(struct multiplexer *mux, const void *bytes, size_t length)
{
    for (const uint8_t *at = bytes; length;) {
        size_t taken;
        if (mux->header_length < MUX_HEADER_SIZE) {
            taken = MIN(length, MUX_HEADER_SIZE - mux->header_length);
            memcpy(mux->header + mux->header_length, at, taken);
            mux->header_length += taken;
            mux->left = header_word(mux, 1);
        } else {
            uint32_t connection = header_word(mux, 0);
            taken = MIN(length, mux->left);
            if (connection == MUX_PLUGIN || connection == MUX_RUNTIME)
                text_append(&mux->received[connection - 1], at, taken);
            mux->left -= taken;
        }
        if (mux->header_length == MUX_HEADER_SIZE && !mux->left)
            mux->header_length = 0;
        at += taken;
        length -= taken;
    }
    return !mux->received[0].failed && !mux->received[1].failed;
}

void mux_put_frames(struct text *out, enum mux_connection connection, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length; done += MUX_LONGEST_SENT) {
        uint32_t part = (uint32_t)MIN(length - done, MUX_LONGEST_SENT);
        const uint32_t header[] = {htobe32(connection), htobe32(part)};
        text_append(out, header, sizeof header);
        text_append(out, (const uint8_t *)bytes + done, part);
    }
}

void mux_free(struct multiplexer *mux)
{
    text_free(&mux->received[0]);
    text_free(&mux->received[1]);
    *mux = (struct multiplexer){0};
}
