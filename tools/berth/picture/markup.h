/* Puts text into HTML or SVG so that it stays text, in an element and in an attribute. */
#pragma once

#include "tools/common/output.h"

void put_escaped(struct text *page, const char *string);
PRINTF_LIKE(2, 3) void put_escapedf(struct text *page, const char *format, ...);

/* Keeps the newlines. */
void put_escaped_lines(struct text *page, const char *string);

/* Appends the text of `words`, an output without colour, and empties it. */
void put_words(struct text *page, struct output *words);

/* At most `room` characters; a longer string loses its start, since names differ at their ends. */
void put_shortened(struct text *page, const char *string, size_t room);
