#include "admit/explain/words.h"

#include <inttypes.h>

#include "base/rounded.h"

enum {
    MOST_RANGES = 6
};

void put_amount(struct text *text, enum unit unit, int64_t amount)
{
    amount = MAX(amount, 0);
    if (unit == UNIT_MILLI_CPUS && amount % 1000)
        text_puts(text, show_thousandths(amount).text);
    else if (unit == UNIT_BYTES)
        text_puts(text, show_bytes(amount, ROUND_DOWN).text);
    else
        text_put_integer(text, unit == UNIT_MILLI_CPUS ? amount / 1000 : amount);
}

void put_counted(struct text *text, int64_t count, const char *noun)
{
    text_printf(text, "%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static void put_noun(struct text *text, enum unit unit, int64_t amount, const char *resource)
{
    if (unit == UNIT_MILLI_CPUS) {
        text_puts(text, amount == 1000 ? " CPU" : " CPUs");
        return;
    }
    if (unit == UNIT_CLAIMED_DEVICES)
        text_puts(text, amount == 1 ? " device of claim" : " devices of claim");
    text_puts(text, unit == UNIT_BYTES && amount ? " of " : " ");
    text_puts(text, resource);
}

void put_request(struct text *text, enum unit unit, int64_t amount, const char *resource)
{
    if (unit == UNIT_BYTES)
        text_puts(text, show_bytes(amount, ROUND_UP).text);
    else if (unit == UNIT_CLAIMED_DEVICES && !amount)
        text_puts(text, "allocated"); /* such a claim asks for no more */
    else
        put_amount(text, unit, amount);
    put_noun(text, unit, amount, resource);
}

void put_supply(struct text *text, enum unit unit, int64_t amount, const char *resource)
{
    if (amount)
        put_amount(text, unit, amount);
    else
        text_puts(text, "no");
    put_noun(text, unit, amount, resource);
}

void put_short_ids(struct text *text, berth_id_list list)
{
    size_t first = 0;
    for (size_t ranges = 0, last; first < list.count && ranges < MOST_RANGES; first = last + 1, ranges++) {
        for (last = first; last + 1 < list.count && list.ids[last + 1] == list.ids[last] + 1;)
            last++;
        text_printf(text, "%s%" PRIu32, first ? "," : "", list.ids[first]);
        if (last > first)
            text_printf(text, "-%" PRIu32, list.ids[last]);
    }
    if (first < list.count)
        text_printf(text, " and %zu more", list.count - first);
}

void put_numa_nodes(struct text *text, const berth_machine *machine, numa_set set)
{
    uint32_t ids[BERTH_MAX_NUMA_NODES];
    text_puts(text, numa_width(set) == 1 ? "NUMA node " : "NUMA nodes ");
    put_short_ids(text, machine_numa_ids(machine, set & numa_below(machine->numa_count), ids));
}

void put_separator(struct text *text, size_t index, size_t count)
{
    if (index)
        text_puts(text, index + 1 == count ? " and " : ", ");
}

void put_names(struct text *text, const char *const *names, size_t count)
{
    /* "and 1 more" would be no shorter than the name. */
    size_t named = count > MOST_NAMED ? MOST_NAMED - 1 : count;
    for (size_t i = 0; i < named; i++) {
        put_separator(text, i, named + (named < count));
        text_puts(text, names[i]);
    }
    if (named < count)
        text_printf(text, " and %zu more", count - named);
}

void put_pod_prefix(struct text *text, const char *pod, const char *container)
{
    text_printf(text, "%s%s%s: ", pod, container ? "/" : "", container ? container : "");
}

const char *keep_text(struct text *text, struct arena *arena)
{
    const char *kept = text->failed ? NULL : arena_strndup(arena, text_string(text), text->length);
    text_clear(text);
    return kept;
}
