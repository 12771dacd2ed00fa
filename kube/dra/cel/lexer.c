/* Cuts a selector into tokens. */
#include "kube/dra/cel/functions.h"
#include "kube/dra/cel/tree.h"

#define DIGITS "0123456789"

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\n\r\f");
        if (at[0] != '/' || at[1] != '/')
            return at;
        at += strcspn(at, "\n");
    }
}

/* A hexadecimal digit's value, or 16 for any other character. */
static unsigned digit_value(char c)
{
    if (is_digit(c))
        return (unsigned)(c - '0');
    return is_char_of(c, "abcdefABCDEF") ? (unsigned)((c | 0x20) - 'a' + 10) : 16;
}

/* Where the double at `start` ends, or NULL when it is an integer. */
static const char *end_of_double(const char *start)
{
    const char *digits_end = start + strspn(start, DIGITS), *at = digits_end;
    if (at[0] == '.' && is_digit(at[1]))
        at += 1 + strspn(at + 1, DIGITS);
    if (is_char_of(at[0], "eE")) {
        const char *exponent = at + 1 + is_char_of(at[1], "+-");
        if (is_digit(*exponent))
            at = exponent + strspn(exponent, DIGITS);
    }
    return at == digits_end ? NULL : at;
}

static bool read_number(struct cel_run *run, struct cel_token *token)
{
    const char *start = token->text.bytes, *at = end_of_double(start);
    if (at) {
        token->text.length = (size_t)(at - start);
        token->value.kind = CEL_DOUBLE;
        return real_parse(run, token->text, &token->value.real);
    }
    unsigned base = start[0] == '0' && start[1] == 'x' && digit_value(start[2]) < 16 ? 16 : 10;
    uint64_t value = 0;
    bool overflow = false;
    for (at = base == 16 ? start + 2 : start; digit_value(*at) < base; at++)
        overflow |= __builtin_mul_overflow(value, base, &value) ||
                    __builtin_add_overflow(value, digit_value(*at), &value);
    bool is_unsigned = is_char_of(*at, "uU");
    if (overflow || (!is_unsigned && value > UINT64_C(1) << 63))
        return CEL_FAIL(run, "the number is out of range");
    if (is_letter(at[is_unsigned]) && strncmp(at + is_unsigned, "in", 2) != 0)
        return CEL_FAIL(run, "a number cannot have a unit; write quantity(\"%.*s\")",
                        (int)(at - start + strspn(at, "numkKMGTPEi")), start);
    token->text.length = (size_t)(at - start) + is_unsigned;
    token->value = CEL_VALUE(is_unsigned ? CEL_UINT : CEL_INT, .natural = value);
    return true;
}

/* Reads the escape after a backslash. Returns its length, or 0 when there is no such escape. */
static size_t read_escape(const char *at, bool is_bytes, uint32_t *code)
{
    static const char letters[] = "abfnrtv\\?\"'`", meanings[] = "\a\b\f\n\r\t\v\\?\"'`";
    if (is_char_of(*at, letters)) {
        *code = (uint32_t)meanings[strchr(letters, *at) - letters];
        return 1;
    }
    bool octal = is_char_of(*at, "0123");
    if (!octal && !is_char_of(*at, is_bytes ? "xX" : "xXuU"))
        return 0;
    size_t length = *at == 'U' ? 9 : *at == 'u' ? 5 : 3;
    unsigned base = octal ? 8 : 16;
    *code = 0;
    for (size_t i = !octal; i < length; i++) {
        if (digit_value(at[i]) >= base)
            return 0;
        *code = *code * base + digit_value(at[i]);
    }
    return *code <= 0x10ffff && (*code < 0xd800 || *code > 0xdfff) ? length : 0;
}

static bool unescape(struct cel_run *run, const char *source, struct cel_value *literal)
{
    struct cel_string body = literal->string;
    char *bytes = CEL_NEW(run, char, body.length);
    if (!bytes)
        return false;
    size_t length = 0;
    for (size_t i = 0; i < body.length; i++) {
        if (body.bytes[i] != '\\') {
            bytes[length++] = body.bytes[i];
            continue;
        }
        uint32_t code;
        size_t taken = read_escape(body.bytes + i + 1, literal->kind == CEL_BYTES, &code);
        if (!taken) {
            run->at = (size_t)(body.bytes + i - source);
            return CEL_FAIL(run, "no such escape; double the backslash, or use a raw string: r\"...\"");
        }
        if (literal->kind == CEL_BYTES)
            bytes[length++] = (char)code;
        else
            length += (size_t)u8_uctomb((uint8_t *)bytes + length, code, (int)(body.length - length));
        i += taken;
    }
    literal->string = (struct cel_string){bytes, length};
    return true;
}

static bool read_string(struct cel_run *run, const char *source, const char *quote, struct cel_token *token)
{
    const char *start = token->text.bytes;
    bool raw = quote > start && is_char_of(quote[-1], "rR");
    size_t width = quote[1] == quote[0] && quote[2] == quote[0] ? 3 : 1;
    const char *body = quote + width, *at = body;
    while (strncmp(at, quote, width) != 0) {
        if (!*at || (width == 1 && is_char_of(*at, "\r\n")))
            return CEL_FAIL(run, "the string has no closing quote");
        at += !raw && at[0] == '\\' && at[1] ? 2 : 1;
    }
    token->text.length = (size_t)(at - start) + width;
    token->value =
        CEL_VALUE(is_char_of(*start, "bB") ? CEL_BYTES : CEL_STRING, .string = {body, (size_t)(at - body)});
    return raw || unescape(run, source, &token->value);
}

static void read_word(struct cel_token *token)
{
    const char *at = token->text.bytes;
    while (is_letter(*at) || is_digit(*at) || *at == '_')
        at++;
    token->text.length = (size_t)(at - token->text.bytes);
    bool is_true = string_equal(token->text, string_of("true"));
    if (is_true || string_equal(token->text, string_of("false")))
        token->value = CEL_VALUE(CEL_BOOL, .boolean = is_true);
    else if (!string_equal(token->text, string_of("null")))
        token->kind = string_equal(token->text, string_of("in")) ? TOKEN_SYMBOL : TOKEN_NAME;
}

static bool read_symbol(struct cel_run *run, struct cel_token *token)
{
    const char *at = token->text.bytes;
    bool doubles = is_char_of(*at, "=&|");
    token->kind = TOKEN_SYMBOL;
    if ((doubles && at[1] == *at) || (is_char_of(*at, "!<>") && at[1] == '='))
        token->text.length = 2;
    else if (is_char_of(*at, "()[]{}.,?:!<>+-*/%"))
        token->text.length = 1;
    else if (doubles)
        return CEL_FAIL(run, "unexpected '%c'; did you mean '%c%c'?", *at, *at, *at);
    else
        return CEL_FAIL(run, "unexpected '%.*s'", (int)utf8_next(string_of(at), 0), at);
    return true;
}

bool cel_next_token(struct cel_run *run, const char *source, struct cel_token *token)
{
    const char *at = skip_blanks(token->text.bytes + token->text.length);
    *token = (struct cel_token){.kind = *at ? TOKEN_LITERAL : TOKEN_END, .text = {at, 0}};
    run->at = (size_t)(at - source);
    if (!*at)
        return true;
    const char *quote = at + is_char_of(*at, "bB");
    quote += is_char_of(*quote, "rR");
    if (is_char_of(*quote, "'\""))
        return read_string(run, source, quote, token);
    if (is_digit(*at) || (*at == '.' && is_digit(at[1])))
        return read_number(run, token);
    if (!is_letter(*at) && *at != '_')
        return read_symbol(run, token);
    read_word(token);
    return true;
}
