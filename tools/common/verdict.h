/* All that is known of one admission, and its forms in JSON and for people. */
#pragma once

#include <berth/explain.h>
#include <berth/notes.h>
#include <berth/snapshot.h>

#include "tools/common/unknowns.h"

enum {
    MAX_HOLDERS = 3 /* that are named for a cause */
};

/* Only `decision` is required. */
struct verdict {
    const berth_decision *decision;
    const berth_explanation *explanation;
    const berth_fixes *fixes;
    const berth_notes *notes;
    const berth_hindsight *hindsight;
    const berth_machine_info *machine; /* for what each NUMA node has free */
    const char *kubelet_reason;        /* why a real kubelet rejected this pod */
    size_t alike;                      /* how many such pods it rejected, when known */
    int64_t nanoseconds;               /* 0 when not timed */
    bool is_resize;                    /* of a held pod's new document, and not of an admission */
    bool must_be_aligned;              /* so what leaves its alignment open leaves the verdict open */
    bool unknowns_are_said;            /* for the verdict before it */
    unsigned notes_said; /* a bit for each kind of note that is about the node, and has been shown */
};

/* None when the verdict is certain. */
berth_unknowns verdict_unknowns(const struct verdict *verdict);

/* The kubelet's word. */
const char *resize_word(berth_resize_state state);

bool verdict_is_misaligned(const struct verdict *verdict);
bool verdict_matches_kubelet(const struct verdict *verdict);

/* One object, as an item of a list or under `key`. */
void verdict_json(struct text *text, const char *key, const struct verdict *verdict);

/* The member "causes". */
void causes_json(struct text *text, const struct verdict *verdict);

/* Rows of a table that starts with verdict_headings, and below them the lines of verdict_details. */
void verdict_headings(struct output *out);
void verdict_rows(struct output *out, const struct verdict *verdict);

/* Lines on the causes, the fixes, misalignment and the kubelet's own verdict. */
void verdict_details(struct output *out, const struct verdict *verdict);

/* "2 on node 0, 4 on each of nodes 1-3", from an amount for each NUMA node. */
void say_by_numa_node(struct output *out, const char *resource, const int64_t *amounts,
                      const berth_machine_info *machine);

/* A rejected pod's row, not yet ended. */
void say_rejection(struct output *out, const struct verdict *verdict);
