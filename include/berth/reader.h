/* Reads manifests, in any form that kubectl takes or prints, into steps to play on a node. */
#ifndef BERTH_READER_H
#define BERTH_READER_H

#include <berth/claims.h>
#include <berth/pod.h>
#include <berth/view.h>

/* For one thread at a time. Add all input, then take the steps. */
typedef struct berth_reader berth_reader;

typedef enum berth_step_kind {
    BERTH_STEP_ADMIT,   /* berth_admit(pod) */
    BERTH_STEP_REMOVE,  /* berth_remove_pod_named(namespace_name, name); but see `uid` */
    BERTH_STEP_APPLY,   /* berth_node_apply(object) */
    BERTH_STEP_RETRACT, /* berth_node_retract(object) */
    BERTH_STEP_RESIZE,  /* berth_resize(pod); only after berth_reader_follow_resizes */
} berth_step_kind;

typedef struct berth_step {
    size_t size;
    berth_step_kind kind;
    const berth_pod *pod;
    const char *namespace_name;
    const char *name;
    const berth_object *object;
    const char *uid; /* of the pod to remove, or NULL; a pod of that name with another UID must stay */
    bool modified; /* the pod to admit was first seen in a MODIFIED event: if the node holds it, resize it */
} berth_step;

/* Makes a reader without input. The log is copied, and gets warnings about the input. Fails only when out of
 * memory. */
BERTH_API berth_status berth_reader_new(const berth_log *log, berth_reader **reader, berth_error *error);

/* Has `report` called now and then while a long input is read. */
BERTH_API void berth_reader_set_progress(berth_reader *reader,
                                         void (*report)(void *context, const char *file, size_t done,
                                                        size_t total),
                                         void *context);

/* Reads a file, a folder, or "-" for standard input. Fails with BERTH_SYSTEM_ERROR if it cannot be read, and
 * BERTH_BAD_INPUT for a manifest that is not valid; none of that input is then added. */
BERTH_API berth_status berth_reader_add_path(berth_reader *reader, const char *path, berth_error *error);

/* As berth_reader_add_path, from text. Messages call it `name`. */
BERTH_API berth_status berth_reader_add_text(berth_reader *reader, const char *name, const char *text,
                                             size_t length, berth_error *error);

/* Has the input that is added between these two calls count as one folder: its DRA objects come before its
 * pods. berth_reader_add_path does that itself. The second fails only when out of memory. */
BERTH_API void berth_reader_begin_folder(berth_reader *reader);
BERTH_API berth_status berth_reader_end_folder(berth_reader *reader, berth_error *error);

/* Has the reader give one pod for each template, whatever its replicas, and no removal of a pod. Call it
 * before any input is added. */
BERTH_API void berth_reader_set_each(berth_reader *reader);

/* Has the reader give a BERTH_STEP_RESIZE for each MODIFIED event of a known pod. Without it, one that
 * changes the pod's amounts gets a warning. Call it before any input is added. */
BERTH_API void berth_reader_follow_resizes(berth_reader *reader);

/* For a live node: has the reader keep its pods' CSI volumes, and give steps for PersistentVolume,
 * PersistentVolumeClaim, CSIDriver, VolumeAttachment and Secret objects, which it otherwise skips. Call it
 * before any input is added. */
BERTH_API void berth_reader_take_volumes(berth_reader *reader);

/* Returns an unknown for each object that asks for resources, and that the steps' pods do not stand for in
 * full. The list is valid until more input is added. */
BERTH_API berth_unknowns berth_reader_unknowns(const berth_reader *reader);

/* Sets `step` to the next step, or to NULL after the last. It and what it points to are valid until the next
 * call on the reader: keep a pod with berth_pod_copy. Faults in manifests are reported when they are added,
 * not here. */
BERTH_API berth_status berth_reader_next(berth_reader *reader, const berth_step **step, berth_error *error);

/* Goes back to the first step. */
BERTH_API void berth_reader_rewind(berth_reader *reader);

/* Returns how many BERTH_STEP_ADMIT steps there are in all. */
BERTH_API size_t berth_reader_pod_count(const berth_reader *reader);

/* For a host that plays documents on one node with a new reader each time: lets this reader go on where the
 * earlier ones stopped. Call it before any input is added. `history` is the last text that berth_reader_save
 * gave, or NULL. `view` shows the node now; with NULL, no pod or workload is taken over. BERTH_BAD_STATE says
 * that `history` is no such text. After a failure the reader can only be freed. */
BERTH_API berth_status berth_reader_resume(berth_reader *reader, const char *history, const berth_view *view,
                                           berth_error *error);

/* Gives `history`, which may be newer than the one resumed, with the names that this reader has generated and
 * the steps that were played: all once berth_reader_next has given NULL, else those before the last that it
 * gave. Pods and workloads that have left `view` are dropped; with a NULL view none is added or dropped.
 * `updated` is empty when there is nothing to keep; free it with berth_text_free. */
BERTH_API berth_status berth_reader_save(const berth_reader *reader, const char *history,
                                         const berth_view *view, char **updated, berth_error *error);

BERTH_API void berth_reader_free(berth_reader *reader);

#endif
