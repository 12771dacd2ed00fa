#include "tools/berth/picture/markup.h"

#include <string.h>

static const struct {
    const char *raw, *escaped;
} escapes[] = {
    {"&", "&amp;"},
    {"<", "&lt;"},
    {">", "&gt;"},
    {"\"", "&quot;"},
    {"'", "&#39;"},
    /* XML allows neither U+FFFE nor U+FFFF. */
    {"\xef\xbf\xbe", "&#xfffd;"},
    {"\xef\xbf\xbf", "&#xfffd;"},
};

/* Returns how many bytes it took. */
static size_t put_character(struct text *page, const char *string)
{
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        size_t length = strlen(escapes[i].raw);
        if (*string == *escapes[i].raw && strncmp(string, escapes[i].raw, length) == 0) {
            text_puts(page, escapes[i].escaped);
            return length;
        }
    }
    text_append(page, string, 1);
    return 1;
}

void put_escaped(struct text *page, const char *string)
{
    CLEANUP(text_free) struct text printable = {0};
    text_put_printable(&printable, string);
    page->failed |= printable.failed;
    for (const char *rest = text_string(&printable); *rest;)
        rest += put_character(page, rest);
}

void put_escapedf(struct text *page, const char *format, ...)
{
    CLEANUP(text_free) struct text raw = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&raw, format, arguments);
    va_end(arguments);
    page->failed |= raw.failed;
    put_escaped(page, text_string(&raw));
}

void put_escaped_lines(struct text *page, const char *string)
{
    while (*string) {
        size_t length = strcspn(string, "\n");
        put_escapedf(page, "%.*s", (int)length, string);
        string += length;
        if (*string)
            text_append(page, string++, 1);
    }
}

void put_words(struct text *page, struct output *words)
{
    page->failed |= output_failed(words);
    put_escaped_lines(page, text_string(&words->text));
    text_clear(&words->text);
}

void put_shortened(struct text *page, const char *string, size_t room)
{
    size_t length = strlen(string);
    if (length > room) {
        text_puts(page, "&#x2026;");
        string += length - (room ? room - 1 : 0);
        while ((*string & 0xc0) == 0x80)
            string++;
    }
    put_escaped(page, string);
}
