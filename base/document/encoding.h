/* Turns the bytes of an input into text. Every reader of files goes through it. */
#pragma once

#include "base/document/document.h"

/* Takes UTF-8, or UTF-16 with a byte order mark, and gives a UTF-8 string without the mark; free it with
 * free(). Anything else, a NUL, or more than DOC_MAX_BYTES, is BERTH_BAD_INPUT. */
MUST_USE berth_status encoding_to_utf8(const struct doc_source *source, const char *bytes, size_t length,
                                       char **string);

/* Whether encoding_to_utf8 would only copy the bytes. */
bool encoding_is_plain_utf8(const char *bytes, size_t length);
