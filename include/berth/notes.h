/* What is worth knowing about a pod's admission beyond its verdict. */
#ifndef BERTH_NOTES_H
#define BERTH_NOTES_H

#include <berth/node.h>

/* Each kind, and its name in JSON. */
#define BERTH_NOTE_KINDS(X)                                                                                  \
    X(BERTH_NOTE_NOT_PINNED, "notPinned")                                                                    \
    X(BERTH_NOTE_DEVICES_WITHOUT_CPUS, "devicesWithoutCpus")                                                 \
    X(BERTH_NOTE_KUBELET_STALLS, "kubeletStalls")                                                            \
    X(BERTH_NOTE_KUBELET_HANGS, "kubeletHangs")                                                              \
    X(BERTH_NOTE_KUBELET_GIVES_TAKEN_CPUS, "kubeletGivesTakenCpus")                                          \
    X(BERTH_NOTE_KUBELET_EMPTIES_POOL, "kubeletEmptiesPool")

typedef enum berth_note_kind {
#define BERTH_NOTE_NAME(name, text) name,
    BERTH_NOTE_KINDS(BERTH_NOTE_NAME)
#undef BERTH_NOTE_NAME
} berth_note_kind;

typedef struct berth_note {
    size_t size;
    berth_note_kind kind;
    bool warning; /* a stock kubelet breaks here */
    const char *kind_name;
    const char *container; /* NULL when it is about the whole pod */
    const char *message;   /* with names as they are: escape it where it is shown */
} berth_note;

typedef struct berth_notes {
    size_t size;
    const berth_note *const *notes;
    size_t note_count;
} berth_notes;

enum {
    BERTH_NOTES_KUBELET = 1 << 0,   /* where a stock kubelet would break; none under a policy that it lacks */
    BERTH_NOTES_PLACEMENT = 1 << 1, /* containers that are not pinned, and devices far from their CPUs */
};

/* Sets `notes` to those of the kinds in `flags`, for admitting the pod to the node as it is now: so call it
 * before berth_admit. A pod that the node holds gets the notes on its placement. Fails as a dry run of
 * berth_admit does. */
BERTH_API berth_status berth_find_notes(berth_node *node, const berth_pod *pod, unsigned flags,
                                        const berth_notes **notes, berth_error *error);

BERTH_API void berth_notes_free(const berth_notes *notes);

#endif
