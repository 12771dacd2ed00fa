/* Inside a berth_reader. Input becomes records; once all of a call's input is read, each record is linked
 * to the one that it follows up; steps are then made from the records, one at a time. */
#pragma once

#include <berth/reader.h>

#include "base/document/document.h"
#include "kube/pod.h"

#define NETWORK_KIND "NetworkAttachmentDefinition"
#define RUNTIME_CLASS_KIND "RuntimeClass"

enum {
    MAX_WORKLOAD_PODS = 100000,
    NAME_PREFIX_SUFFIX_SIZE = sizeof "-12345"
};

enum record_kind {
    RECORD_POD,
    RECORD_WORKLOAD,
    RECORD_DRA_OBJECT,
    RECORD_DEFINITION, /* a RuntimeClass or a NetworkAttachmentDefinition */
};

enum event {
    EVENT_NONE,    /* a plain object */
    EVENT_CHANGED, /* ADDED or MODIFIED */
    EVENT_DELETED,
};

/* Pods from one template. A Pod object is a group of one. */
struct pod_group {
    struct berth_pod *pod; /* unfinished, and named by the stem; NULL when only the names are known */
    char *name_prefix;     /* "namespace/name"; a workload's has room for NAME_PREFIX_SUFFIX_SIZE more */
    uint64_t version;      /* pods outlive a change of the object while this stays the same */
    uint32_t first;        /* the number in the first pod's name */
    uint32_t count;
    uint32_t inherited; /* how many of them an earlier record admitted */
    uint32_t handed_on; /* how many of them a later record keeps */
    bool warned;
};

struct manifest_record {
    struct manifest_record *next;
    enum record_kind kind : 8;
    enum event event : 8;
    bool ended; /* deleted or finished */
    uint32_t group_count;
    const char *key;                        /* "Kind/namespace/name"; a pod's is its stem */
    const char *owner;                      /* the key of its controller, or NULL */
    const struct manifest_record *replaces; /* whose pods go, but for those handed on */
    union {
        struct pod_group *groups;
        berth_object *object;
        struct container *supplies; /* a runtime class's overhead, or a network's resource */
    };
};

struct cursor {
    const struct manifest_record *record; /* NULL before the first */
    bool admitting;                       /* else still removing */
    uint32_t group;
    uint32_t done; /* pods of that group */
};

struct berth_reader {
    berth_log log;
    void (*report)(void *context, const char *file, size_t done, size_t total);
    void *report_context;

    struct arena arena;
    struct manifest_record head; /* before the first record */
    struct manifest_record *last;
    size_t generated_names;
    struct table latest;        /* the last record of each key */
    struct table owners;        /* keys of the workloads whose pods are in the input themselves */
    struct table uids;          /* the first pod record with each UID */
    struct table name_prefixes; /* the workload that has each stem */

    struct cursor cursor;
    struct doc_tally tally;
    berth_step step;
    struct berth_pod current; /* of the step; while reading, the pod being read */
};

struct skipped_kind {
    const char *kind;
    size_t count;
};

/* One call that adds input. */
struct input {
    berth_reader *reader;
    struct doc_source source;
    bool in_folder;
    size_t documents;
    size_t notes;
    struct arena arena;
    struct table skipped_by_kind;
    struct skipped_kind **skipped;
    size_t skipped_count;
};

/* An object of the input, as it is handed to the reader of its kind. */
struct manifest {
    const struct doc_node *node;
    const char *kind;
    enum event event;
};

/* documents.c: reads text into records. */
MUST_USE berth_status input_read_text(struct input *input, const char *name, const char *text, size_t length);

/* paths.c: reads a file or a folder into records. */
MUST_USE berth_status input_read_path(struct input *input, const char *path);

/* records.c */
struct manifest_record *record_add(berth_reader *reader, enum record_kind kind, enum event event);
const char *record_key(struct arena *arena, const char *kind, const char *namespace_name, const char *name);

/* Starts reading a pod into the reader's `current`, from the identity of a Pod or a workload. */
MUST_USE berth_status record_begin_pod(struct input *input, const struct manifest *manifest);
MUST_USE berth_status record_read_owner(struct input *input, const struct manifest *manifest,
                                        struct manifest_record *record);

/* Stores the reader's `current` as a group's pod. */
MUST_USE berth_status record_keep_pod(struct input *input, struct pod_group *group);
MUST_USE berth_status record_pod(struct input *input, const struct manifest *manifest);
MUST_USE berth_status record_dra_object(struct input *input, const struct manifest *manifest);

/* notes.c */
PRINTF_LIKE(2, 3) void input_note(struct input *input, const char *format, ...);
MUST_USE berth_status input_skip(struct input *input, const char *kind);

/* Logs what was skipped, and frees the input. */
void input_finish(struct input *input);

/* workload.c and shape.c: a kind of Kubernetes' own that stands for pods, or any other, by its shape. */
MUST_USE berth_status record_workload(struct input *input, const struct manifest *manifest);
MUST_USE berth_status record_by_shape(struct input *input, const struct manifest *manifest);

/* definitions.c */
MUST_USE berth_status record_runtime_class(struct input *input, const struct manifest *manifest);
MUST_USE berth_status record_network(struct input *input, const struct manifest *manifest);

/* Gives a pod what its runtime class and networks stand for. Warnings go to the source's log. */
MUST_USE berth_status definitions_apply(const berth_reader *reader, const struct doc_source *source,
                                        struct berth_pod *pod);

/* history.c: links the records after `settled` to earlier ones. A failure changes nothing. */
MUST_USE berth_status history_extend(struct input *input, struct manifest_record *settled);

/* Whether a workload's pods, or the workloads that it made, are in the input themselves. */
bool workload_has_listed_pods(const berth_reader *reader, const struct manifest_record *record);
