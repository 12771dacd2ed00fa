/* The methods of strings. Indexes count code points. */
#include <inttypes.h>
#include <unictype.h>

#include "kube/dra/cel/functions.h"

#define NOT_FOUND SIZE_MAX

static size_t find(struct cel_string text, struct cel_string part, size_t from)
{
    const char *found = memmem(text.bytes + from, text.length - from, part.bytes, part.length);
    return found ? (size_t)(found - text.bytes) : NOT_FOUND;
}

static bool stands_at(struct cel_string text, struct cel_string part, size_t offset)
{
    return offset <= text.length && part.length <= text.length - offset &&
           memcmp(text.bytes + offset, part.bytes, part.length) == 0;
}

static bool contains(struct cel_call *call)
{
    size_t offset = find(call->arguments[0].string, call->arguments[1].string, 0);
    return CEL_RETURN(call, CEL_BOOL, .boolean = offset != NOT_FOUND);
}

static bool has_affix(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string, part = call->arguments[1].string;
    return CEL_RETURN(call, CEL_BOOL,
                      .boolean = stands_at(text, part, call->variant == '$' ? text.length - part.length : 0));
}

static bool change_case(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string;
    char *bytes = cel_terminated(call->run, text);
    for (size_t i = 0; bytes && i < text.length; i++) {
        if (is_letter(bytes[i]))
            bytes[i] = (char)(call->variant == 'a' ? bytes[i] | 0x20 : bytes[i] & ~0x20);
    }
    return bytes && CEL_RETURN(call, CEL_STRING, .string = {bytes, text.length});
}

/* The offset of the index in that argument, which may be just past the end. */
static bool offset_argument(struct cel_call *call, size_t argument, size_t *offset)
{
    struct cel_string text = call->arguments[0].string;
    int64_t index = call->arguments[argument].integer;
    if (index < 0 || (size_t)index > utf8_count(text))
        return CEL_FAIL(call->run, "index out of range: %" PRId64, index);
    *offset = utf8_offset(text, (size_t)index);
    return true;
}

static bool char_at(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string;
    size_t start;
    return offset_argument(call, 1, &start) &&
           CEL_RETURN(call, CEL_STRING,
                      .string = string_between(text, start, MIN(utf8_next(text, start), text.length)));
}

static bool substring(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string;
    size_t start, end = text.length;
    if (!offset_argument(call, 1, &start) || (call->count == 3 && !offset_argument(call, 2, &end)))
        return false;
    if (start > end)
        return CEL_FAIL(call->run, "the substring ends before it starts");
    return CEL_RETURN(call, CEL_STRING, .string = string_between(text, start, end));
}

static bool index_of(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string, part = call->arguments[1].string;
    bool backwards = call->variant == '$';
    size_t from = backwards ? text.length : 0;
    if (call->count == 3) {
        if (call->arguments[2].integer < 0)
            return offset_argument(call, 2, &from);
        from = utf8_offset(text, (size_t)call->arguments[2].integer);
        if (from == text.length && part.length)
            return CEL_RETURN(call, CEL_INT, .integer = -1);
    }
    size_t offset = backwards ? from : find(text, part, from);
    while (backwards && offset != NOT_FOUND && !stands_at(text, part, offset) &&
           cel_spend(call->run, part.length / 64))
        offset--;
    return CEL_RETURN(call, CEL_INT,
                      .integer =
                          offset == NOT_FOUND ? -1 : (int64_t)utf8_count(string_between(text, 0, offset)));
}

/* The optional last argument of replace() and split(); a negative one sets no limit. */
static uint64_t limit_argument(const struct cel_call *call, size_t argument)
{
    return argument < call->count ? call->arguments[argument].natural : UINT64_MAX;
}

static bool replace(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string, old = call->arguments[1].string;
    CLEANUP(text_free) struct text replaced = {0};
    size_t copied = 0, from = 0;
    for (uint64_t left = limit_argument(call, 3); left && from <= text.length; left--) {
        size_t offset = find(text, old, from);
        if (offset == NOT_FOUND)
            break;
        if (!cel_put(call, &replaced, string_between(text, copied, offset)) ||
            !cel_put(call, &replaced, call->arguments[2].string))
            return false;
        copied = offset + old.length;
        from = old.length ? copied : utf8_next(text, copied);
    }
    return cel_put(call, &replaced, string_between(text, copied, text.length)) &&
           cel_return_text(call, CEL_STRING, &replaced);
}

static bool split(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string, separator = call->arguments[1].string;
    *call->result = CEL_VALUE(CEL_LIST, .count = 0);
    size_t start = 0;
    for (uint64_t left = limit_argument(call, 2); left && start < text.length + (separator.length > 0);
         left--) {
        size_t end = separator.length ? find(text, separator, start) : utf8_next(text, start);
        if (left == 1 || end == NOT_FOUND)
            end = text.length;
        if (!cel_append(call->run, call->result,
                        &CEL_VALUE(CEL_STRING, .string = string_between(text, start, end))))
            return false;
        start = end + separator.length;
    }
    return true;
}

static bool trim(struct cel_call *call)
{
    struct cel_string text = call->arguments[0].string;
    size_t start = 0, end = 0;
    for (size_t at = 0, next; at < text.length; at = next) {
        ucs4_t code;
        next = at + (size_t)u8_mbtouc(&code, (const uint8_t *)text.bytes + at, text.length - at);
        if (uc_is_property_white_space(code))
            continue;
        if (!end)
            start = at;
        end = next;
    }
    return CEL_RETURN(call, CEL_STRING, .string = string_between(text, start, end));
}

static bool join(struct cel_call *call)
{
    const struct cel_value *list = call->arguments;
    CLEANUP(text_free) struct text joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].kind != CEL_STRING)
            return CEL_FAIL(call->run, "join() takes strings, not %s", cel_kind_name(list->items[i].kind));
        if ((i && call->count == 2 && !cel_put(call, &joined, call->arguments[1].string)) ||
            !cel_put(call, &joined, list->items[i].string))
            return false;
    }
    return cel_return_text(call, CEL_STRING, &joined);
}

const struct cel_overload cel_string_functions[] = {
    {".contains", "ss>b", contains},
    {".startsWith", "ss>b", has_affix, '^'},
    {".endsWith", "ss>b", has_affix, '$'},
    {".lowerAscii", "s>s", change_case, 'a'},
    {".upperAscii", "s>s", change_case, 'A'},
    {".charAt", "si>s", char_at},
    {".substring", "si>s", substring},
    {".substring", "sii>s", substring},
    {".indexOf", "ss>i", index_of, '^'},
    {".indexOf", "ssi>i", index_of, '^'},
    {".lastIndexOf", "ss>i", index_of, '$'},
    {".lastIndexOf", "ssi>i", index_of, '$'},
    {".replace", "sss>s", replace},
    {".replace", "sssi>s", replace},
    {".split", "ss>[s", split},
    {".split", "ssi>[s", split},
    {".trim", "s>s", trim},
    {".join", "[s>s", join},
    {".join", "[ss>s", join},
    {NULL},
};
