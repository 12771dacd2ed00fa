#include "admit/explain/notes.h"

struct notes {
    berth_notes shown;
    struct arena arena;
};

void note_search_free(struct note_search *search)
{
    text_free(&search->message);
    arena_free(&search->arena);
}

berth_status note_add(struct note_search *search, berth_note_kind kind, const char *container)
{
    static const char *const names[] = {
#define KIND_NAME(kind, name) [kind] = (name),
        BERTH_NOTE_KINDS(KIND_NAME)
#undef KIND_NAME
    };
    struct arena *arena = &search->arena;
    berth_note note = {sizeof note, kind,      kind >= BERTH_NOTE_KUBELET_STALLS,
                       names[kind], container, keep_text(&search->message, arena)};
    const berth_note *kept = note.message && arena_keep_string(arena, &note.container)
                                 ? arena_copy(arena, &note, sizeof note)
                                 : NULL;
    const berth_note **slot = kept ? ARENA_PUSH(arena, search->notes, search->count) : NULL;
    if (!slot)
        return FAIL_MEMORY(search->error);
    *slot = kept;
    return BERTH_OK;
}

static berth_status note_planned_placement(struct note_search *search)
{
    berth_plan plan;
    TRY(plan_pod(&plan, search->node, search->pod, NULL, search->error));
    if (plan.refusal.stage != NOT_REFUSED)
        return BERTH_OK;
    CLEANUP(admitted_pod_releasep) struct admitted_pod *admitted = NULL;
    TRY(plan_decide(&plan, &admitted));
    return note_placement(search, &admitted->decision);
}

berth_status find_notes(berth_node *node, const berth_pod *pod, unsigned flags, const berth_notes **found,
                        berth_error *error)
{
    CLEANUP(note_search_free) struct note_search search = {node, pod, error};
    const struct admitted_pod *held = table_get(&node->by_uid, pod->info.uid);
    if (flags & BERTH_NOTES_PLACEMENT)
        TRY(held ? note_placement(&search, &held->decision) : note_planned_placement(&search));
    if ((flags & BERTH_NOTES_KUBELET) && !held)
        TRY(note_kubelet_faults(&search));
    struct notes *notes = malloc(sizeof *notes);
    if (!notes)
        return FAIL_MEMORY(error);
    *notes = (struct notes){{sizeof notes->shown, search.notes, search.count}, search.arena};
    search.arena = (struct arena){0};
    *found = &notes->shown;
    return BERTH_OK;
}

void berth_notes_free(const berth_notes *shown)
{
    struct notes *notes = (struct notes *)shown;
    if (notes)
        arena_free(&notes->arena);
    free(notes);
}
