/* format() and strings.quote(). */
#include "kube/dra/cel/functions.h"

static bool put_integer(struct cel_call *call, struct text *text, const struct cel_value *value, char verb)
{
    const char *alphabet = verb == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned base = verb == 'b' ? 2 : verb == 'o' ? 8 : verb == 'd' ? 10 : 16;
    bool negative = value->kind == CEL_INT && value->integer < 0;
    uint64_t magnitude = negative ? -value->natural : value->natural;
    char digits[65];
    size_t start = sizeof digits;
    do
        digits[--start] = alphabet[magnitude % base];
    while (magnitude /= base);
    if (negative)
        digits[--start] = '-';
    return cel_put(call, text, (struct cel_string){digits + start, sizeof digits - start});
}

static bool put_clause(struct cel_call *call, struct text *text, const struct cel_value *value, char verb)
{
    struct cel_string string;
    if (!is_char_of(verb, "sdboxX"))
        return CEL_FAIL(call->run, "berth's format() has only %%s, %%d, %%b, %%o, %%x and %%X");
    if (verb == 's')
        return cel_to_string(call->run, value, &string) && cel_put(call, text, string);
    if (value->kind == CEL_INT || value->kind == CEL_UINT)
        return put_integer(call, text, value, verb);
    if (value->kind == CEL_BOOL && verb == 'b')
        return cel_put(call, text, string_of(value->boolean ? "1" : "0"));
    if ((value->kind == CEL_STRING || value->kind == CEL_BYTES) && is_char_of(verb, "xX")) {
        for (size_t i = 0; i < value->string.length; i++)
            text_printf(text, verb == 'X' ? "%02X" : "%02x", (unsigned char)value->string.bytes[i]);
        return cel_spend(call->run, value->string.length);
    }
    return CEL_FAIL(call->run, "%%%c does not take %s", verb, cel_kind_name(value->kind));
}

static bool format(struct cel_call *call)
{
    struct cel_string layout = call->arguments[0].string;
    const struct cel_value *values = &call->arguments[1];
    CLEANUP(text_free) struct text text = {0};
    size_t used = 0;
    for (size_t i = 0; i < layout.length; i++) {
        bool is_clause = layout.bytes[i] == '%';
        if (is_clause && ++i == layout.length)
            return CEL_FAIL(call->run, "the format ends in %%");
        if (!is_clause || layout.bytes[i] == '%')
            text_append(&text, &layout.bytes[i], 1);
        else if (used == values->count)
            return CEL_FAIL(call->run, "the format has more clauses than values");
        else if (!put_clause(call, &text, &values->items[used++], layout.bytes[i]))
            return false;
    }
    return cel_return_text(call, CEL_STRING, &text);
}

static bool quote(struct cel_call *call)
{
    static const char special[] = "\a\b\f\n\r\t\v\\\"", letters[] = "abfnrtv\\\"";
    struct cel_string string = call->arguments[0].string;
    CLEANUP(text_free) struct text text = {0};
    text_puts(&text, "\"");
    for (size_t i = 0; i < string.length; i++) {
        if (is_char_of(string.bytes[i], special))
            text_append(&text, (char[]){'\\', letters[strchr(special, string.bytes[i]) - special]}, 2);
        else
            text_append(&text, &string.bytes[i], 1);
    }
    text_puts(&text, "\"");
    return cel_return_text(call, CEL_STRING, &text);
}

const struct cel_overload cel_format_functions[] = {
    {".format", "s[*>s", format},
    {"strings.quote", "s>s", quote},
    {NULL},
};
