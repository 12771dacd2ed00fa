/* Tells the user what was skipped or assumed, without flooding the log. */
#include <stdio.h>

#include "kube/manifest/reader.h"

enum {
    SHOWN_NOTES = 20,
    SHOWN_KINDS = 20
};

void input_note(struct input *input, const char *format, ...)
{
    if (++input->notes > SHOWN_NOTES)
        return;
    char note[sizeof((berth_error *)0)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    log_printf(input->source.log, BERTH_LOG_NOTE, "%s", note);
}

berth_status input_skip(struct input *input, const char *kind)
{
    struct skipped_kind *skipped = table_get(&input->skipped_by_kind, kind);
    if (!skipped) {
        skipped = ARENA_NEW(&input->arena, struct skipped_kind, 1);
        if (!skipped || !(skipped->kind = arena_strdup(&input->arena, kind)) ||
            !table_put(&input->skipped_by_kind, skipped->kind, skipped))
            return FAIL_MEMORY(input->source.error);
    }
    skipped->count++;
    return BERTH_OK;
}

static void log_skipped(const struct input *input)
{
    char kinds[SHOWN_KINDS * 96] = "";
    size_t total = 0, used = 0;
    for (size_t i = 0; i < input->skipped_by_kind.count; i++) {
        const struct skipped_kind *skipped = input->skipped_by_kind.entries[i].value;
        total += skipped->count;
        if (i < SHOWN_KINDS)
            used += (size_t)snprintf(kinds + used, sizeof kinds - used, "%s%zu %.64s", i ? ", " : "",
                                     skipped->count, skipped->kind);
    }
    if (total)
        log_printf(input->source.log, BERTH_LOG_NOTE,
                   "skipped %zu object%s with no bearing on admission: %s%s", total, total == 1 ? "" : "s",
                   kinds, input->skipped_by_kind.count > SHOWN_KINDS ? ", ..." : "");
}

void input_finish(struct input *input)
{
    if (input->notes > SHOWN_NOTES)
        log_printf(input->source.log, BERTH_LOG_NOTE, "%zu more like the notes above, not shown",
                   input->notes - SHOWN_NOTES);
    log_skipped(input);
    doc_tally_finish(input->source.tally, input->source.log);
    table_free(&input->pod_keys);
    table_free(&input->skipped_by_kind);
    arena_free(&input->arena);
}
