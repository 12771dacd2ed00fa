/* Splits a kubelet's command line into words: bare, in an environment file or a systemd unit, or from ps. */
#include <ctype.h>
#include <string.h>

#include "base/table.h"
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
        if (*text == '#' || *text == ';')
            continue;
        bool is_yaml_key = text[word - 1] == ':' && !starts_flag(text) && !memchr(text, '=', word);
        if (*text == '{' || is_yaml_key)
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
    for (; *at && !strchr(BLANKS "\n", *at) && !starts_with(at, DOC_NO_BREAK_SPACE); at++) {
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

/* The name that the word at `at` assigns to, if that is ExecStart or a KUBELET_ variable; else `otherwise`.
 */
static const char *assigned_name(struct policy_draft *draft, const char *at, const char *otherwise)
{
    at += starts_with(at, "Environment=") ? strlen("Environment=") : 0;
    at += *at && strchr(QUOTES, *at);
    size_t length = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    if (at[length] != '=' || !(starts_with(at, "KUBELET_") || starts_with(at, "ExecStart=")))
        return otherwise;
    return policy_draft_kept(draft, arena_strndup(&draft->arena, at, length));
}

/* Empties the words of each assignment that a later one replaces, as a drop-in does to its unit. The words of
 * one assignment share their `key`, its name. A value that has its own variable adds to it. */
static void drop_replaced_words(struct policy_draft *draft, size_t first)
{
    CLEANUP(table_free) struct table in_force = {0};
    const char *adding = NULL;
    for (size_t i = draft->flags.count; i-- > first;) {
        struct doc_node *word = &draft->flags.items[i];
        const char *name = STEAL(word->key), *later = name ? table_get(&in_force, name) : NULL;
        if (!name || name == adding)
            continue;
        if (later && later != name) {
            word->text = "";
        } else if (strstr(strchrnul(word->text, '$'), name)) {
            table_remove(&in_force, name);
            adding = name;
        } else {
            draft->out_of_memory |= !table_put(&in_force, name, (char *)name);
        }
    }
}

void flags_add_command_line(struct policy_draft *draft, const char *text, unsigned line)
{
    CLEANUP(text_free) struct text word = {0};
    const char *name = NULL, *word_end = NULL; /* of the current assignment, and of the line's last word */
    size_t first = draft->flags.count;
    bool after_name = false;
    for (const char *at = text; !draft->out_of_memory && *(at += strspn(at, BLANKS));) {
        if (*at == '\n') {
            name = word_end && word_end[-1] == '\\' ? name : NULL;
            word_end = NULL;
            line += line != 0;
            at++;
        } else if (*at == '#' || (*at == ';' && !word_end)) {
            at = strchrnul(at, '\n');
        } else if (starts_with(at, DOC_NO_BREAK_SPACE)) {
            at += strlen(DOC_NO_BREAK_SPACE);
        } else {
            name = assigned_name(draft, at, name);
            text_clear(&word);
            at = word_end = take_word(at, &word, after_name);
            draft->out_of_memory |= word.failed;
            if (!word.length)
                continue;
            struct doc_node *added =
                flags_add_word(draft, text_string(&word), &(struct doc_node){.line = line});
            if (added)
                added->key = name;
            after_name = starts_flag(word.data) && !strchr(word.data, '=');
        }
    }
    drop_replaced_words(draft, first);
}
