#include "base/document/encoding.h"

#include <unistd.h>
#include <unistr.h>

#include "base/text.h"

#define UTF8_MARK "\xef\xbb\xbf"

enum {
    UTF16_MARK = 0xfeff,
    SWAPPED_UTF16_MARK = 0xfffe
};

/* Not by iconv, which loads UTF-16 from a module that the portable archive does not have. */
static berth_status from_utf16(const struct doc_source *source, const char *bytes, bool swapped,
                               size_t *length, char **converted)
{
    CLEANUP(freep) uint16_t *units = malloc(*length);
    if (!units)
        return FAIL_MEMORY(source->error);
    if (swapped)
        swab(bytes, units, (ssize_t)*length);
    else
        memcpy(units, bytes, *length);
    if (*length % 2 || u16_check(units, *length / 2))
        return FAIL_AT(source->error, source->file, 0, "not valid UTF-16; is the file cut short?");
    *converted = (char *)u16_to_u8(units, *length / 2, NULL, length);
    return *converted ? BERTH_OK : FAIL_MEMORY(source->error);
}

static berth_status check_utf8(const struct doc_source *source, const char *bytes, size_t length)
{
    size_t before_nul = strnlen(bytes, length);
    const char *bad = (const char *)u8_check((const uint8_t *)bytes, before_nul);
    if (!bad && before_nul == length)
        return BERTH_OK;
    return FAIL_AT(source->error, source->file, 1 + count_newlines(bytes, bad ? bad : bytes + before_nul),
                   "not UTF-8 text; save it as UTF-8 (UTF-16 needs a byte order mark), "
                   "or unpack it if it is compressed");
}

/* Files that were joined with cat have a mark at the start of later lines too. */
static berth_status copy_without_marks(const char *at, const char *end, char **string, berth_error *error)
{
    struct text text = {0};
    while (at < end) {
        if ((size_t)(end - at) >= strlen(UTF8_MARK) && memcmp(at, UTF8_MARK, strlen(UTF8_MARK)) == 0)
            at += strlen(UTF8_MARK);
        const char *newline = memmem(at, (size_t)(end - at), "\n" UTF8_MARK, strlen("\n" UTF8_MARK));
        const char *next = newline ? newline + 1 : end;
        text_append(&text, at, (size_t)(next - at));
        at = next;
    }
    return text_take(&text, string, error);
}

berth_status encoding_to_utf8(const struct doc_source *source, const char *bytes, size_t length,
                              char **string)
{
    if (length > DOC_MAX_BYTES)
        return FAIL_AT(source->error, source->file, 0, "larger than the limit of %d MiB", DOC_MAX_MEBIBYTES);
    if (!length)
        bytes = "";
    uint16_t first = 0;
    memcpy(&first, bytes, length >= sizeof first ? sizeof first : 0);
    CLEANUP(freep) char *converted = NULL;
    if (first == UTF16_MARK || first == SWAPPED_UTF16_MARK) {
        TRY(from_utf16(source, bytes, first == SWAPPED_UTF16_MARK, &length, &converted));
        bytes = converted;
    }
    TRY(check_utf8(source, bytes, length));
    return copy_without_marks(bytes, bytes + length, string, source->error);
}

bool encoding_is_plain_utf8(const char *bytes, size_t length)
{
    return length && length <= DOC_MAX_BYTES && !memchr(bytes, '\0', length) &&
           !u8_check((const uint8_t *)bytes, length) && !memmem(bytes, length, UTF8_MARK, strlen(UTF8_MARK));
}
