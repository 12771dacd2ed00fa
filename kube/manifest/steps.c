/* Makes steps from records, one pod at a time: first a record's removals, then its admissions. */
#include <inttypes.h>
#include <string.h>

#include "kube/manifest/reader.h"

static bool admits_pods(const berth_reader *reader, const struct manifest_record *record)
{
    return !record->ended && !workload_has_listed_pods(reader, record);
}

size_t berth_reader_pod_count(const berth_reader *reader)
{
    size_t count = 0;
    for (const struct manifest_record *record = reader->head.next; record; record = record->next)
        for (uint32_t i = 0; i < record->group_count && admits_pods(reader, record); i++)
            count += record->groups[i].count - record->groups[i].inherited;
    return count;
}

void berth_reader_rewind(berth_reader *reader)
{
    reader->cursor = (struct cursor){0};
}

/* The record whose groups the cursor walks, or NULL for none. */
static const struct manifest_record *walked_record(const berth_reader *reader)
{
    const struct manifest_record *record = reader->cursor.record;
    if (reader->cursor.admitting)
        return admits_pods(reader, record) ? record : NULL;
    return workload_has_listed_pods(reader, record) ? NULL : record->replaces;
}

/* The group of the record's next pod, with the pod's index in it; NULL when this half of it is done. */
static struct pod_group *seek_pod(berth_reader *reader, uint32_t *index)
{
    struct cursor *cursor = &reader->cursor;
    const struct manifest_record *record = walked_record(reader);
    for (; record && cursor->group < record->group_count; cursor->group++, cursor->done = 0) {
        struct pod_group *group = &record->groups[cursor->group];
        *index = cursor->done + (cursor->admitting ? group->inherited : group->handed_on);
        if (*index < group->count)
            return group;
    }
    return NULL;
}

static bool name_pod(berth_reader *reader, const struct pod_group *group, uint32_t index)
{
    struct arena *arena = &reader->current.arena;
    char *name = reader->cursor.record->kind == RECORD_POD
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
    /* The copy is shallow, but for the containers, which a network may add to. */
    struct berth_pod *pod = &reader->current;
    struct arena arena = pod->arena;
    *pod = *group->pod;
    pod->arena = arena;
    pod->info.namespace_name = reader->step.namespace_name;
    pod->info.name = reader->step.name;
    pod->containers =
        arena_copy(&pod->arena, pod->containers, pod->container_count * sizeof *pod->containers);
    if (!pod->containers)
        return FAIL_MEMORY(error);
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
    if (reader->cursor.admitting)
        TRY(make_pod(reader, group, error));
    reader->cursor.done++;
    return BERTH_OK;
}

/* Moves to the second half of the record, or to the next record. False at the end. */
static bool advance(struct cursor *cursor)
{
    if (cursor->admitting && !cursor->record->next)
        return false;
    *cursor = (struct cursor){cursor->admitting ? cursor->record->next : cursor->record, !cursor->admitting};
    return true;
}

berth_status berth_reader_next(berth_reader *reader, const berth_step **step, berth_error *error)
{
    struct cursor *cursor = &reader->cursor;
    if (!cursor->record)
        cursor->record = &reader->head;
    uint32_t index = 0;
    struct pod_group *group;
    while (!(group = seek_pod(reader, &index))) {
        if (!advance(cursor)) {
            doc_tally_finish(&reader->tally, &reader->log);
            *step = NULL;
            return BERTH_OK;
        }
        if (cursor->record->kind == RECORD_DRA_OBJECT && cursor->admitting)
            break;
    }
    if (group)
        TRY(make_pod_step(reader, group, index, error));
    else
        reader->step =
            (berth_step){sizeof(berth_step), cursor->record->ended ? BERTH_STEP_RETRACT : BERTH_STEP_APPLY,
                         .object = cursor->record->object};
    *step = &reader->step;
    return BERTH_OK;
}
