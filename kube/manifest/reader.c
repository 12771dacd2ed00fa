/* Makes and frees a reader, and adds input to it: all of a call's input, or none. */
#include "kube/manifest/reader.h"

#include <string.h>

#include "base/sized.h"
#include "kube/dra/object.h"

berth_status berth_reader_new(const berth_log *log, berth_reader **reader, berth_error *error)
{
    berth_reader *made = calloc(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    made->log = *COPY_IN(berth_log, log);
    made->last = &made->head;
    *reader = made;
    return BERTH_OK;
}

void berth_reader_set_progress(berth_reader *reader,
                               void (*report)(void *context, const char *file, size_t done, size_t total),
                               void *context)
{
    reader->report = report;
    reader->report_context = context;
}

static void drop_entries_after(berth_reader *reader, struct entry *last)
{
    for (struct entry *entry = last->next; entry; entry = entry->next)
        if (entry->kind == ENTRY_OBJECT && entry->object)
            dra_object_release(entry->object);
    last->next = NULL;
    reader->last = last;
}

static berth_status read_file(void *context, const char *path)
{
    struct input *input = context;
    CLEANUP(freep) char *bytes = NULL;
    size_t length;
    TRY(doc_read_file(path, &bytes, &length, input->source.error));
    return input_read_text(input, strcmp(path, "-") == 0 ? "standard input" : path, bytes, length);
}

/* kubectl applies all of a folder before any pod is scheduled. So the first of each object moves ahead of
 * the folder's pods; a watch event keeps its place. A failure changes nothing. */
static berth_status move_objects_ahead(berth_reader *reader, struct entry *before_folder, berth_error *error)
{
    CLEANUP(table_free) struct table firsts = {0};
    for (struct entry *entry = before_folder->next; entry; entry = entry->next)
        if (entry->object_key && !table_get(&firsts, entry->object_key) &&
            !table_put(&firsts, entry->object_key, entry))
            return FAIL_MEMORY(error);
    struct entry staying = {0}, *last_moved = before_folder, *last_staying = &staying;
    for (struct entry *entry = before_folder->next; entry; entry = entry->next) {
        bool moves = entry->kind == ENTRY_OBJECT && entry->event == EVENT_NONE &&
                     (!entry->object_key || table_get(&firsts, entry->object_key) == entry);
        struct entry **last = moves ? &last_moved : &last_staying;
        *last = (*last)->next = entry;
    }
    last_staying->next = NULL;
    last_moved->next = staying.next;
    reader->last = staying.next ? last_staying : last_moved;
    return BERTH_OK;
}

void berth_reader_begin_folder(berth_reader *reader)
{
    reader->before_folder = reader->last;
}

berth_status berth_reader_end_folder(berth_reader *reader, berth_error *error)
{
    return reader->before_folder ? move_objects_ahead(reader, STEAL(reader->before_folder), error) : BERTH_OK;
}

static berth_status read_path(struct input *input, const char *path)
{
    struct entry *settled = input->reader->last;
    input->in_folder = doc_is_folder(path);
    TRY(input->in_folder ? doc_walk_folder(path, read_file, input, input->source.error)
                         : read_file(input, path));
    if (!input->documents)
        log_printf(input->source.log, BERTH_LOG_WARNING,
                   "%s: holds no document; did the command that wrote it fail?",
                   input->in_folder ? path : input->source.file);
    return input->in_folder ? move_objects_ahead(input->reader, settled, input->source.error) : BERTH_OK;
}

/* Reads `text`, or without one the path `name`. */
static berth_status add_input(berth_reader *reader, const char *name, const char *text, size_t length,
                              berth_error *error)
{
    struct entry *settled = reader->last;
    const struct arena mark = reader->arena;
    size_t generated_names = reader->generated_names;
    CLEANUP(input_finish) struct input input = {reader, {name, &reader->log, error, &reader->tally}};
    berth_status status = text ? input_read_text(&input, name, text, length) : read_path(&input, name);
    if (status == BERTH_OK)
        status = references_resolve(&input);
    if (status == BERTH_OK)
        status = history_extend(&input, settled);
    if (status != BERTH_OK) {
        for (size_t i = 0; i < input.backup_count; i++)
            *input.backups[i].entry = input.backups[i].before;
        drop_entries_after(reader, settled);
        arena_rewind(&reader->arena, &mark);
        reader->generated_names = generated_names;
    }
    return status;
}

berth_status berth_reader_add_path(berth_reader *reader, const char *path, berth_error *error)
{
    return add_input(reader, path, NULL, 0, error);
}

berth_status berth_reader_add_text(berth_reader *reader, const char *name, const char *text, size_t length,
                                   berth_error *error)
{
    return add_input(reader, name ? name : "input", text ? text : "", text ? length : 0, error);
}

void berth_reader_take_volumes(berth_reader *reader)
{
    reader->takes_volumes = true;
}

void berth_reader_follow_resizes(berth_reader *reader)
{
    reader->follows_resizes = true;
}

void berth_reader_set_each(berth_reader *reader)
{
    reader->one_pod_each = true;
}

berth_unknowns berth_reader_unknowns(const berth_reader *reader)
{
    return (berth_unknowns){reader->unknowns, reader->unknown_count};
}

void berth_reader_free(berth_reader *reader)
{
    if (!reader)
        return;
    drop_entries_after(reader, &reader->head);
    doc_tally_finish(&reader->tally, NULL);
    table_free(&reader->latest);
    table_free(&reader->owners);
    table_free(&reader->uids);
    free(reader->unknowns);
    table_free(&reader->definitions);
    table_free(&reader->name_prefixes);
    arena_free(&reader->current.arena);
    arena_free(&reader->arena);
    free(reader);
}
