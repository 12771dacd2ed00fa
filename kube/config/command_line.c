/* Splits a kubelet's command line into words: bare, in an environment file or a systemd unit, or from ps. */
#include <ctype.h>
#include <string.h>

#include "kube/config/flags.h"

#define BLANKS " \t\r"
#define QUOTES "\"'`"

static bool starts_flag(const char *at)
{
    return at[0] == '-' && at[1] == '-' && isalpha((unsigned char)at[2]);
}

bool is_command_line(const char *text)
{
    bool has_flags = false;
    for (const char *end; *(text += strspn(text, BLANKS "\n")); text = end) {
        end = strchrnul(text, '\n');
        size_t word = strcspn(text, BLANKS "\n");
        if (*text == '#')
            continue;
        if (*text == '{' || (text[word - 1] == ':' && !starts_flag(text)))
            return false;
        has_flags |= starts_with(text, "KUBELET_");
        for (const char *at = text; at < end && !has_flags; at++)
            has_flags = starts_flag(at) && (at == text || strchr(BLANKS QUOTES "=", at[-1]));
    }
    return has_flags;
}

/* Quotes around one value keep its spaces. Those around a variable's value hold many flags, and are dropped.
 * Returns the closing quote of the first kind, or NULL. */
static const char *end_of_quoted_value(const char *at, const struct text *word, bool after_name)
{
    bool opens = word->length ? starts_flag(word->data) && at[-1] == '=' : after_name;
    if (!opens || starts_flag(at + 1))
        return NULL;
    const char *end = at + 1 + strcspn(at + 1, QUOTES "\n");
    return *end == *at ? end : NULL;
}

/* Moves past one word, which it leaves in `word`. */
static const char *take_word(const char *at, struct text *word, bool after_name)
{
    for (; *at && !strchr(BLANKS "\n", *at) && strncmp(at, DOC_NO_BREAK_SPACE, 2) != 0; at++) {
        const char *end = strchr(QUOTES, *at) ? end_of_quoted_value(at, word, after_name) : NULL;
        if (end) {
            text_append(word, at + 1, (size_t)(end - at - 1));
            at = end;
        } else if (*at == '=' && starts_flag(at + 1 + strspn(at + 1, QUOTES "\\"))) {
            text_clear(word); /* the name of a variable, or of a flag that holds flags */
        } else if (!strchr(QUOTES "\\", *at)) {
            text_append(word, at, 1);
        }
    }
    return at;
}

void flags_add_command_line(struct policy_draft *draft, const char *text, unsigned line)
{
    CLEANUP(text_free) struct text word = {0};
    bool after_name = false;
    for (const char *at = text; *(at += strspn(at, BLANKS));) {
        if (*at == '\n') {
            line += line != 0;
            at++;
        } else if (*at == '#') {
            at = strchrnul(at, '\n');
        } else if (strncmp(at, DOC_NO_BREAK_SPACE, 2) == 0) {
            at += 2;
        } else {
            text_clear(&word);
            at = take_word(at, &word, after_name);
            draft->out_of_memory |= word.failed;
            if (!word.length)
                continue;
            flags_add_word(draft, text_string(&word), &(struct doc_node){.line = line});
            after_name = starts_flag(word.data) && !strchr(word.data, '=');
        }
    }
}
