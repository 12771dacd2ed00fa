/* The steps to play: those of the manifests, or else the pods that a snapshot's kubelet rejected. */
#pragma once

#include "tools/berth/setup.h"

extern const struct option_spec option_pod;

/* Zero is empty. Free it after a failure too. */
struct step_source {
    berth_reader *reader; /* NULL when the pods are a snapshot's */
    bool each;            /* set it before steps_open, for one pod of each template */
    bool resizes;         /* likewise, to follow MODIFIED events of pods */
    const berth_snapshot *replayed;
    const berth_snapshot_info *snapshot;
    const berth_pod *only; /* the one that --pod names */
    size_t pod_count;
    size_t pods_taken;
    size_t alike; /* how many of the snapshot's pods the last step stands for */
    berth_step step;
};

MUST_USE berth_status steps_open(struct step_source *steps, const struct invocation *call,
                                 const struct setup *setup, berth_error *error);

/* Adds manifests. Not for a source whose steps are a snapshot's. */
MUST_USE berth_status steps_read(struct step_source *steps, const char *path, const berth_log *log,
                                 berth_error *error);

/* The objects that ask for resources, and that the steps do not stand for. */
berth_unknowns steps_unread(const struct step_source *steps);

/* For a command that has no report to list them in. If there are any, it makes the exit status "cannot tell"
 * and returns true. */
bool steps_warn_of_unread(const struct step_source *steps, struct invocation *call);

/* The next step, valid until the next call; NULL after the last. */
MUST_USE berth_status steps_next(struct step_source *steps, const berth_step **step, berth_error *error);
void steps_rewind(struct step_source *steps);
void steps_free(struct step_source *steps);

/* Makes all DRA objects known to a node, and admits nothing. */
MUST_USE berth_status steps_apply_objects(struct step_source *steps, berth_node *node, berth_error *error);

/* A copy of a pod, under its name and a suffix of at most 50 characters. A long name is cut to make room. */
PRINTF_LIKE(4, 5)
MUST_USE berth_status copy_pod_with_suffix(const berth_pod *pod, berth_pod **copy, berth_error *error,
                                           const char *format, ...);
