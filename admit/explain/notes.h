/* The work of berth_find_notes. All of it needs the node's lock held, and ends any plan that is under way. */
#pragma once

#include <berth/notes.h>

#include "admit/explain/explain.h"
#include "admit/plan/plan.h"

/* Set `node`, `pod` and `error`, and zero the rest. Free it with note_search_free, after a failure too. */
struct note_search {
    berth_node *node;
    const berth_pod *pod;
    berth_error *error;
    struct arena arena;
    const berth_note **notes;
    size_t count;
    struct text message; /* of the note under way */
};

void note_search_free(struct note_search *search);

/* Adds a note with the search's message. */
MUST_USE berth_status note_add(struct note_search *search, berth_note_kind kind, const char *container);

MUST_USE berth_status find_notes(berth_node *node, const berth_pod *pod, unsigned flags,
                                 const berth_notes **found, berth_error *error);

/* stock_kubelet.c */
MUST_USE berth_status note_kubelet_faults(struct note_search *search);

/* placement_notes.c */
MUST_USE berth_status note_placement(struct note_search *search, const berth_decision *decision);
