/* Rewrites a pattern in RE2's syntax for PCRE2, which takes more and reads a few things differently. */
#include "kube/dra/cel/functions.h"

enum {
    MAX_REPEAT = 1000
};

struct rewriter {
    struct cel_string pattern;
    size_t at;
    struct text *out;
};

/* NUL past the end. */
static char peek(const struct rewriter *rewriter, size_t ahead)
{
    return rewriter->at + ahead < rewriter->pattern.length ? rewriter->pattern.bytes[rewriter->at + ahead]
                                                           : 0;
}

static void copy(struct rewriter *rewriter, size_t length)
{
    length = MIN(length, rewriter->pattern.length - rewriter->at);
    text_append(rewriter->out, rewriter->pattern.bytes + rewriter->at, length);
    rewriter->at += length;
}

static void substitute(struct rewriter *rewriter, size_t length, const char *replacement)
{
    text_puts(rewriter->out, replacement);
    rewriter->at += length;
}

/* How far it is to the end of the next `closing`; 0 when there is none. */
static size_t length_through(const struct rewriter *rewriter, const char *closing)
{
    const char *start = rewriter->pattern.bytes + rewriter->at;
    const char *found = memmem(start, rewriter->pattern.length - rewriter->at, closing, strlen(closing));
    return found ? (size_t)(found - start) + strlen(closing) : 0;
}

static const char *rewrite_escape(struct rewriter *rewriter, bool in_class)
{
    char letter = peek(rewriter, 1);
    bool octal =
        letter == '0' || (is_char_of(letter, "1234567") && is_char_of(peek(rewriter, 2), "01234567"));
    if (letter == 's') /* RE2 leaves out the vertical tab */
        substitute(rewriter, 2, in_class ? "\\t\\n\\f\\r\\x20" : "[\\t\\n\\f\\r ]");
    else if (letter == 'S')
        substitute(rewriter, 2, in_class ? "\\x0b\\S" : "[^\\t\\n\\f\\r ]");
    else if (letter == 'v')
        substitute(rewriter, 2, "\\x0b");
    else if (letter == 'Q' && !in_class)
        copy(rewriter, length_through(rewriter, "\\E") ? length_through(rewriter, "\\E") : SIZE_MAX);
    else if (is_char_of(letter, "pPx") && peek(rewriter, 2) == '{')
        copy(rewriter, MAX(length_through(rewriter, "}"), 2));
    else if (is_digit(letter) && !octal)
        return "RE2 has no backreferences";
    else if (is_letter(letter) && !is_char_of(letter, in_class ? "afnrtxdDwWpP" : "afnrtxdDwWpPAbBz"))
        return "RE2 has no such escape";
    else
        copy(rewriter, 2);
    return NULL;
}

static const char *rewrite_class(struct rewriter *rewriter)
{
    copy(rewriter, peek(rewriter, 1) == '^' ? 2 : 1);
    for (bool first = true; rewriter->at < rewriter->pattern.length; first = false) {
        char c = peek(rewriter, 0);
        const char *problem = NULL;
        bool after_set = c == '\\' && is_char_of(peek(rewriter, 1), "dDsSwW");
        if (c == ']' && !first)
            break;
        if (c == '\\')
            problem = rewrite_escape(rewriter, true);
        else if ((after_set = c == '[' && peek(rewriter, 1) == ':' && length_through(rewriter, ":]")))
            copy(rewriter, length_through(rewriter, ":]"));
        else if (is_char_of(c, "[:.=")) /* PCRE2 takes [:a:] and [.a.] for misplaced POSIX classes */
            substitute(rewriter, 1, (char[]){'\\', c, '\0'});
        else
            copy(rewriter, 1);
        if (problem)
            return problem;
        if (after_set && peek(rewriter, 0) == '-') /* in [\w-.], RE2 reads the dash as a literal */
            substitute(rewriter, 1, "\\-");
    }
    copy(rewriter, 1);
    return NULL;
}

static const char *rewrite_group(struct rewriter *rewriter)
{
    if (peek(rewriter, 1) == '*')
        return "there is nothing to repeat";
    size_t length = 1;
    if (peek(rewriter, 1) == '?') {
        for (length = 2; is_char_of(peek(rewriter, length), "imsU-");)
            length++;
        size_t name = peek(rewriter, 2) == 'P' ? 4 : 3;
        bool named = peek(rewriter, name - 1) == '<' && !is_char_of(peek(rewriter, name), "=!*");
        if (!named && !is_char_of(peek(rewriter, length), ":)"))
            return "RE2 has no lookaround, and no such kind of group";
    }
    copy(rewriter, length);
    return NULL;
}

/* The length of the {n}, {n,} or {n,m} at hand, or 0 when the brace is a literal. */
static size_t counted_repeat(const struct rewriter *rewriter, unsigned *largest)
{
    size_t length = 1;
    for (int part = 0; part < 2 && is_digit(peek(rewriter, 1)); part++) {
        unsigned number = 0;
        for (; is_digit(peek(rewriter, length)); length++)
            number = MIN(number * 10 + (unsigned)(peek(rewriter, length) - '0'), MAX_REPEAT + 1);
        *largest = MAX(*largest, number);
        if (peek(rewriter, length) == '}')
            return length + 1;
        if (peek(rewriter, length++) != ',')
            break;
    }
    return 0;
}

static const char *rewrite_repeat(struct rewriter *rewriter)
{
    unsigned largest = 0;
    size_t length = peek(rewriter, 0) == '{' ? counted_repeat(rewriter, &largest) : 1;
    if (!length) {
        substitute(rewriter, 1, "\\{");
        return NULL;
    }
    if (largest > MAX_REPEAT)
        return "RE2 repeats at most 1000 times";
    copy(rewriter, length + (peek(rewriter, length) == '?'));
    bool repeated = is_char_of(peek(rewriter, 0), "*+?") ||
                    (peek(rewriter, 0) == '{' && counted_repeat(rewriter, &largest));
    return repeated ? "RE2 cannot repeat a repetition" : NULL;
}

const char *re2_to_pcre2(struct cel_string pattern, struct text *rewritten)
{
    struct rewriter rewriter = {pattern, 0, rewritten};
    const char *problem = NULL;
    while (!problem && rewriter.at < pattern.length) {
        char c = peek(&rewriter, 0);
        if (c == '\\')
            problem = rewrite_escape(&rewriter, false);
        else if (c == '[')
            problem = rewrite_class(&rewriter);
        else if (c == '(')
            problem = rewrite_group(&rewriter);
        else if (is_char_of(c, "*+?{"))
            problem = rewrite_repeat(&rewriter);
        else
            copy(&rewriter, 1);
    }
    return problem;
}
