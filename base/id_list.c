#include "base/id_list.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/bits.h"
#include "base/error.h"

enum {
    ID_LIMIT = 1 << 16,
    RUN_SIZE = sizeof ",4294967295-4294967295"
};

static bool read_id(const char **at, unsigned long *id)
{
    if (!isdigit((unsigned char)**at))
        return false;
    char *end;
    *id = strtoul(*at, &end, 10);
    *at = end;
    return true;
}

static bool read_run(const char **at, unsigned long *first, unsigned long *last)
{
    if (!read_id(at, first))
        return false;
    *last = *first;
    if (**at == '-' && (++*at, !read_id(at, last)))
        return false;
    return *first <= *last && (!**at || (*(*at)++ == ',' && **at));
}

berth_status id_list_parse(const char *string, struct arena *arena, berth_id_list *list, berth_error *error)
{
    uint64_t seen[ID_LIMIT / 64] = {0};
    size_t words = 0;
    for (const char *at = string; *at;) {
        unsigned long first, last;
        if (!read_run(&at, &first, &last))
            return FAIL(error, BERTH_BAD_INPUT,
                        "\"%s\" is not a list of ids; write it as in \"0-3,8\", without spaces", string);
        if (last >= ID_LIMIT)
            return FAIL(error, BERTH_BAD_INPUT, "id %lu is too large; the limit is %d", last, ID_LIMIT - 1);
        for (unsigned long id = first; id <= last; id++)
            bits_set(seen, id);
        words = MAX(words, bits_words(last + 1));
    }
    uint32_t *ids = ARENA_NEW(arena, uint32_t, bits_count(seen, words));
    if (!ids)
        return FAIL_MEMORY(error);
    *list = (berth_id_list){ids, 0};
    FOR_EACH_BIT (id, seen, words)
        ids[list->count++] = (uint32_t)id;
    return BERTH_OK;
}

/* Writes the run that starts at `*index`, and moves past it. */
static size_t format_run(berth_id_list list, size_t *index, char run[RUN_SIZE])
{
    const char *comma = *index ? "," : "";
    uint32_t first = list.ids[*index], last = first;
    while (++*index < list.count && list.ids[*index] == last + 1)
        last++;
    if (first == last)
        return (size_t)snprintf(run, RUN_SIZE, "%s%u", comma, first);
    return (size_t)snprintf(run, RUN_SIZE, "%s%u-%u", comma, first, last);
}

size_t id_list_format(berth_id_list list, char *buffer, size_t capacity)
{
    size_t length = 0;
    if (capacity)
        buffer[0] = '\0';
    for (size_t index = 0; index < list.count;) {
        char run[RUN_SIZE];
        size_t more = format_run(list, &index, run);
        if (length < capacity)
            snprintf(buffer + length, capacity - length, "%s", run);
        length += more;
    }
    return length;
}

void text_put_ids(struct text *text, berth_id_list list)
{
    for (size_t index = 0; index < list.count;) {
        char run[RUN_SIZE];
        size_t length = format_run(list, &index, run);
        text_append(text, run, length);
    }
}

bool id_list_has(berth_id_list list, uint32_t id)
{
    for (size_t i = 0; i < list.count && list.ids[i] <= id; i++)
        if (list.ids[i] == id)
            return true;
    return false;
}

const uint32_t *id_list_first_common(berth_id_list a, berth_id_list b)
{
    for (size_t i = 0, j = 0; i < a.count && j < b.count; a.ids[i] < b.ids[j] ? i++ : j++)
        if (a.ids[i] == b.ids[j])
            return &a.ids[i];
    return NULL;
}
