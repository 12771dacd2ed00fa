/* Makes steps from entries, one pod at a time: first an entry's removals, then its admissions. */
#include <inttypes.h>
#include <string.h>

#include "kube/manifest/reader.h"

static bool admits_pods(const berth_reader *reader, const struct entry *entry)
{
    return !entry->ended && !entry->resumed && !workload_has_listed_pods(reader, entry);
}

/* The index after the last pod to admit. With one pod each, a template that is scaled to none counts too,
 * unless it is an old revision of its owner's. */
static uint32_t end_of_admitted(const berth_reader *reader, const struct entry *entry,
                                const struct pod_group *group)
{
    if (!reader->one_pod_each)
        return group->count;
    return MAX(first_admitted(entry, group), (uint32_t)(group->count || !entry->owner));
}

size_t berth_reader_pod_count(const berth_reader *reader)
{
    size_t count = 0;
    for (const struct entry *entry = reader->head.next; entry; entry = entry->next)
        for (uint32_t i = 0; i < entry->group_count && admits_pods(reader, entry); i++)
            count +=
                end_of_admitted(reader, entry, &entry->groups[i]) - first_admitted(entry, &entry->groups[i]);
    return count;
}

void berth_reader_rewind(berth_reader *reader)
{
    reader->cursor = (struct cursor){0};
    for (struct entry *entry = reader->head.next; entry; entry = entry->next)
        entry->in_force = NULL;
}

/* The entry whose groups the cursor walks, or NULL for none. */
static const struct entry *walked_entry(const berth_reader *reader)
{
    const struct entry *entry = reader->cursor.entry;
    if (reader->cursor.admitting)
        return admits_pods(reader, entry) ? entry : NULL;
    if (reader->one_pod_each)
        return NULL;
    if (!workload_has_listed_pods(reader, entry))
        return entry->replaces;
    /* Pods that an earlier reader made from the template give way to the workload's real ones. */
    return entry->resumed && !entry->was_listed ? entry : NULL;
}

/* The group of the entry's next pod, with the pod's index in it; NULL when none is left to remove or admit.
 */
static struct pod_group *seek_pod(berth_reader *reader, uint32_t *index)
{
    struct cursor *cursor = &reader->cursor;
    const struct entry *entry = walked_entry(reader);
    for (; entry && cursor->group < entry->group_count; cursor->group++, cursor->done = 0) {
        struct pod_group *group = &entry->groups[cursor->group];
        *index = cursor->done;
        if (cursor->admitting)
            *index += first_admitted(entry, group);
        else if (entry != cursor->entry)
            *index += group->kept;
        if (*index < (cursor->admitting ? end_of_admitted(reader, entry, group) : group->count))
            return group;
    }
    return NULL;
}

static bool name_pod(berth_reader *reader, const struct pod_group *group, uint32_t index)
{
    struct arena *arena = &reader->current.arena;
    char *name = reader->cursor.entry->kind == ENTRY_POD
                     ? arena_strdup(arena, group->name_prefix)
                     : arena_printf(arena, "%s-%" PRIu32, group->name_prefix, group->first + index);
    if (!name)
        return false;
    reader->step.namespace_name = strsep(&name, "/");
    reader->step.name = name;
    return true;
}

static berth_status make_pod(berth_reader *reader, struct pod_group *group, berth_error *error)
{
    struct berth_pod *pod = &reader->current;
    if (!pod_copy_parts(group->pod, pod, &pod->arena))
        return FAIL_MEMORY(error);
    pod->info.namespace_name = reader->step.namespace_name;
    pod->info.name = reader->step.name;
    const struct doc_source source = {pod->info.file, group->warned ? NULL : &reader->log, error,
                                      &reader->tally};
    TRY(definitions_apply(reader, &source, pod));
    group->warned = true;
    reader->step.pod = pod;
    return pod_summarize(pod, error);
}

static berth_status make_pod_step(berth_reader *reader, struct pod_group *group, uint32_t index,
                                  berth_error *error)
{
    reader->step =
        (berth_step){sizeof(berth_step), reader->cursor.admitting ? BERTH_STEP_ADMIT : BERTH_STEP_REMOVE};
    arena_reset(&reader->current.arena);
    if (!name_pod(reader, group, index))
        return FAIL_MEMORY(error);
    reader->step.modified = reader->cursor.admitting && reader->cursor.entry->kind == ENTRY_POD &&
                            reader->cursor.entry->event == EVENT_MODIFIED;
    if (reader->cursor.admitting)
        TRY(make_pod(reader, group, error));
    else if (reader->cursor.entry->kind == ENTRY_POD)
        reader->step.uid = reader->cursor.entry->replaces->uid;
    reader->cursor.done++;
    return BERTH_OK;
}

static berth_status make_resize_step(berth_reader *reader, const struct entry *entry, berth_error *error)
{
    struct pod_group group = {entry->update, entry->groups->name_prefix, .warned = true};
    TRY(make_pod_step(reader, &group, 0, error));
    reader->step.kind = BERTH_STEP_RESIZE;
    return BERTH_OK;
}

berth_status berth_reader_next(berth_reader *reader, const berth_step **step, berth_error *error)
{
    struct cursor *cursor = &reader->cursor;
    if (!cursor->entry)
        cursor->entry = &reader->head;
    uint32_t index = 0;
    struct pod_group *group;
    while (!(group = seek_pod(reader, &index))) {
        if (cursor->admitting && !cursor->entry->next) {
            doc_tally_finish(&reader->tally, &reader->log);
            cursor->at_end = true;
            *step = NULL;
            return BERTH_OK;
        }
        /* From an entry's removals to its admissions, or on to the next entry. */
        *cursor =
            (struct cursor){cursor->admitting ? cursor->entry->next : cursor->entry, !cursor->admitting};
        if (cursor->entry->kind == ENTRY_DEFINITION)
            ((struct entry *)table_get(&reader->definitions, cursor->entry->key))->in_force = cursor->entry;
        if ((cursor->entry->kind == ENTRY_OBJECT || cursor->entry->update) && cursor->admitting)
            break;
    }
    if (group)
        TRY(make_pod_step(reader, group, index, error));
    else if (cursor->entry->update)
        TRY(make_resize_step(reader, cursor->entry, error));
    else
        reader->step =
            (berth_step){sizeof(berth_step), cursor->entry->ended ? BERTH_STEP_RETRACT : BERTH_STEP_APPLY,
                         .object = cursor->entry->object};
    *step = &reader->step;
    return BERTH_OK;
}
