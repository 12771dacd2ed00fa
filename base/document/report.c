/* Errors and warnings that name a node's place, and the search for a key that was meant. */
#include <stdio.h>
#include <string.h>

#include "base/document/document.h"

enum {
    PLACE_SIZE = 1536,
    CAUSE_SIZE = 2048,
    SHOWN_FOR_A_CAUSE = 3,
    SHOWN_CAUSES = 100,
    SHORTEST_WITH_SLIPS = 3, /* any two shorter words are a slip or two apart */
};

PRINTF_LIKE(2, 3) static void extend(char place[PLACE_SIZE], const char *format, ...)
{
    size_t used = strlen(place);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place + used, PLACE_SIZE - used, format, arguments);
    va_end(arguments);
}

static void extend_with_path(char place[PLACE_SIZE], const struct doc_node *node)
{
    const struct doc_node *parent = node->parent;
    if (!parent)
        return;
    extend_with_path(place, parent);
    if (!parent->parent)
        extend(place, ": ");
    if (node->key)
        extend(place, "%s%.100s", parent->parent ? "." : "", node->key);
    else
        extend(place, "[%td]", node - parent->items + parent->taken);
}

static const char *place_of(const struct doc_source *source, const struct doc_node *node,
                            char place[PLACE_SIZE])
{
    const char *file = node && node->file ? node->file : source->file;
    snprintf(place, PLACE_SIZE, "%s", file ? file : "input");
    if (node && node->line) {
        extend(place, ":%u", node->line);
    } else if (node) {
        const struct doc_node *root = node;
        while (root->parent)
            root = root->parent;
        /* A path alone does not tell the documents of one file apart. */
        if (root->json_line > 1)
            extend(place, ":%u", root->json_line);
        extend_with_path(place, node);
    }
    return place;
}

void doc_add_problem(const struct doc_source *source, const struct doc_node *node, const char *format, ...)
{
    char place[PLACE_SIZE], cause[CAUSE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_add_at(source->error, place_of(source, node, place), 0, "%s", cause);
}

berth_status doc_wrap(const struct doc_source *source, const struct doc_node *node, berth_status status)
{
    char place[PLACE_SIZE];
    if (status != BERTH_BAD_INPUT)
        return status;
    return error_wrap(source->error, status, "%s", place_of(source, node, place));
}

/* Counts a warning, and says whether to show it. It is shown when there is no memory to count it. */
static bool count_warning(struct doc_tally *tally, const char *cause)
{
    size_t *count = table_get(&tally->causes, cause);
    if (count ? ++*count > SHOWN_FOR_A_CAUSE : tally->causes.count >= SHOWN_CAUSES) {
        tally->hidden++;
        return false;
    }
    if (!count) {
        char *key = arena_strdup(&tally->arena, cause);
        count = arena_copy(&tally->arena, &(size_t){1}, sizeof *count);
        if (key && count)
            table_put(&tally->causes, key, count);
    }
    return true;
}

void doc_tally_finish(struct doc_tally *tally, const berth_log *log)
{
    if (tally->hidden)
        log_printf(log, BERTH_LOG_WARNING, "%zu more like the warnings above, not shown", tally->hidden);
    table_free(&tally->causes);
    arena_free(&tally->arena);
    tally->hidden = 0;
}

void doc_warn(const struct doc_source *source, const struct doc_node *node, const char *format, ...)
{
    if (!source->log || !source->log->write)
        return;
    char place[PLACE_SIZE], cause[CAUSE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!source->tally || count_warning(source->tally, cause))
        log_printf(source->log, BERTH_LOG_WARNING, "%s: %s", place_of(source, node, place), cause);
}

static int folded(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static size_t common_start(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && folded(a[length]) == folded(b[length]))
        length++;
    return length;
}

static bool same_letters(const char *a, const char *b)
{
    size_t length = common_start(a, b);
    return !a[length] && !b[length];
}

/* A slip is a letter added, dropped or changed, or two neighbours swapped. */
static bool one_slip_apart(const char *a, const char *b)
{
    size_t length = common_start(a, b);
    a += length;
    b += length;
    if ((*a && same_letters(a + 1, b)) || (*b && same_letters(a, b + 1)))
        return true;
    if (!*a || !*b)
        return false;
    bool swapped = folded(a[0]) == folded(b[1]) && folded(a[1]) == folded(b[0]);
    return same_letters(a + 1, b + 1) || (swapped && same_letters(a + 2, b + 2));
}

const char *near_miss(const char *word, const char *const *known)
{
    for (const char *const *candidate = known; *candidate; candidate++)
        if (strcmp(*candidate, word) == 0)
            return NULL;
    const char *slip = NULL;
    for (; *known; known++) {
        if (same_letters(word, *known))
            return *known;
        if (!slip && one_slip_apart(word, *known) && strlen(*known) >= SHORTEST_WITH_SLIPS)
            slip = *known;
    }
    return slip;
}

void doc_warn_near_misses(const struct doc_source *source, const struct doc_node *map,
                          const char *const *known)
{
    for (size_t i = 0; map && map->kind == DOC_MAP && i < map->count; i++) {
        const char *meant = near_miss(map->items[i].key, known);
        if (meant)
            doc_warn(source, &map->items[i], "unknown key \"%s\" is ignored; did you mean \"%s\"?",
                     map->items[i].key, meant);
    }
}
