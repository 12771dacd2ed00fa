#include "tools/common/unknowns.h"

#include <string.h>

#include "base/json_writer.h"
#include "base/unknowns.h"

bool unknowns_gather(berth_unknowns *list, struct arena *arena, berth_unknowns more)
{
    for (size_t i = 0; i < more.count; i++) {
        /* The doubt that a pod inherits from an earlier one quotes that pod's unknown. */
        bool known = false;
        for (size_t at = 0; at < list->count; at++)
            known |= strstr(more.items[i]->message, list->items[at]->message) != NULL;
        if (!known && !unknowns_add(list, arena, more.items[i]))
            return false;
    }
    return true;
}

/* A node lists one gap once for each of its kinds. */
static bool repeats(berth_unknowns unknowns, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(unknowns.items[i]->message, unknowns.items[index]->message) == 0)
            return true;
    return false;
}

void unknowns_json(struct text *text, const char *key, berth_unknowns unknowns)
{
    if (!unknowns.count)
        return;
    json_open(text, key, '[');
    for (size_t i = 0; i < unknowns.count; i++) {
        const berth_unknown *unknown = unknowns.items[i];
        if (repeats(unknowns, i))
            continue;
        json_open(text, NULL, '{');
        json_put_string(text, "kind", unknown_kind_name(unknown->kind));
        json_put_string(text, "message", unknown->message);
        if (unknown->remedy)
            json_put_string(text, "remedy", unknown->remedy);
        json_close(text, '}');
    }
    json_close(text, ']');
}

void certainty_json(struct text *text, berth_unknowns unknowns)
{
    if (unknowns.count)
        json_put_bool(text, "certain", false);
    unknowns_json(text, "unknowns", unknowns);
}

void say_unknowns(struct output *out, unsigned indent, const char *heading, berth_unknowns unknowns)
{
    if (unknowns.count)
        say_line(out, indent, NOTABLE, "%s", heading);
    for (size_t i = 0; i < unknowns.count; i++) {
        if (repeats(unknowns, i))
            continue;
        say(out, NOTABLE, "%*s? ", (int)indent, "");
        say_text(out, PLAIN, unknowns.items[i]->message);
        end_line(out, indent + 2);
        if (!unknowns.items[i]->remedy)
            continue;
        say(out, FAINT, "%*s  to settle it: ", (int)indent, "");
        say_text(out, PLAIN, unknowns.items[i]->remedy);
        end_line(out, indent + 4);
    }
}
