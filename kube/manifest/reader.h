/* Inside a berth_reader. Each object of the input becomes an entry. Once all of a call's input is read, each
 * entry is linked to the previous one about the same object. Steps are then made from the entries. */
#pragma once

#include <berth/reader.h>

#include "base/document/document.h"
#include "kube/pod.h"

#define NETWORK_KIND "NetworkAttachmentDefinition"
#define NETWORKS_ANNOTATION "k8s.v1.cni.cncf.io/networks"
#define RUNTIME_CLASS_KIND "RuntimeClass"

enum {
    MAX_WORKLOAD_PODS = 100000,
    NAME_PREFIX_SUFFIX_SIZE = sizeof "-12345"
};

enum entry_kind {
    ENTRY_POD,
    ENTRY_WORKLOAD,
    ENTRY_OBJECT,     /* of DRA, or about volumes */
    ENTRY_DEFINITION, /* a RuntimeClass or a NetworkAttachmentDefinition */
    ENTRY_REFERENT,   /* what a workload may refer to: a training runtime or an instancetype */
};

enum event {
    EVENT_NONE, /* a plain object */
    EVENT_ADDED,
    EVENT_MODIFIED,
    EVENT_DELETED,
};

/* Pods from one template. A Pod object is a group of one. */
struct pod_group {
    struct berth_pod *pod; /* unfinished; NULL when only the names are known */
    char *name_prefix;     /* "namespace/name"; a workload's has room for NAME_PREFIX_SUFFIX_SIZE more */
    const char *digest;    /* of the template, or of the spec in a pod's event; may be NULL */
    uint32_t first;        /* the number in the first pod's name */
    uint32_t count;
    uint32_t inherited; /* how many of them the previous entry had too */
    uint32_t kept;      /* how many of them the next entry has too */
    bool warned;
};

/* An object that is read once more of the input is known. */
struct kept_object {
    const struct doc_node *node;
    const char *file, *kind;
    const char *key; /* a referent's own; for a workload, that of its referent */
};

struct entry {
    struct entry *next;
    enum entry_kind kind;
    enum event event;
    bool ended;      /* deleted or finished */
    bool resumed;    /* from berth_reader_resume: an earlier reader has played it */
    bool was_listed; /* workload_has_listed_pods was true for that reader */
    const char *key; /* "Kind/namespace/name", or "namespace/name" for a pod; NULL for a DRA object */
    const char *owner, *uid, *created; /* its controller's key, metadata.uid, creationTimestamp; or NULL */

    struct pod_group *groups;
    uint32_t group_count;
    const struct entry *replaces; /* its pods are removed first, except those that are kept */

    const struct kept_object *kept; /* a referent, or a workload that waits for one */
    const berth_unknown *unread;    /* what a workload asks for that its groups lack; or NULL */

    struct berth_pod *update; /* a known pod's new document, for a step that resizes it; or NULL */

    berth_object *object;
    const char *object_key; /* NULL for a DRA object without a name */

    struct container supplies;    /* a runtime class's overhead, or a network's resource */
    const struct entry *in_force; /* in the first entry of a definition: the last that the cursor passed */
};

struct cursor {
    const struct entry *entry; /* NULL before the first */
    bool admitting;            /* else still removing */
    uint32_t group;
    uint32_t done; /* pods of that group */
    bool at_end;
};

struct berth_reader {
    berth_log log;
    void (*report)(void *context, const char *file, size_t done, size_t total);
    void *report_context;

    struct arena arena;
    struct entry head; /* before the first entry */
    struct entry *last;
    size_t generated_names;
    struct table latest;        /* the last entry of each pod and workload */
    struct table definitions;   /* the first entry of each definition */
    struct table owners;        /* keys of the workloads whose pods are in the input themselves */
    struct table name_prefixes; /* the workload that has each name prefix */
    struct table uids;          /* the key of the first pod with each UID; unused once resumed */
    bool resumed;
    bool follows_resizes;
    bool takes_volumes;
    bool one_pod_each;              /* see berth_reader_set_each */
    bool has_references;            /* some workload has waited for a referent */
    struct entry *before_folder;    /* the last entry when berth_reader_begin_folder was called */
    const berth_unknown **unknowns; /* the `unread` of the entries that count; from malloc */
    size_t unknown_count;
    size_t unread_count; /* how many entries have had an `unread` */

    struct cursor cursor;
    struct doc_tally tally;
    berth_step step;
    struct berth_pod current; /* of the step; while reading, the pod being read */
};

struct skipped_kind {
    const char *kind;
    size_t count;
};

struct entry_backup {
    struct entry *entry;
    struct entry before;
};

/* One call that adds input. */
struct input {
    berth_reader *reader;
    struct doc_source source;
    bool in_folder;
    size_t documents;
    size_t notes;
    struct arena arena;
    struct table pod_keys; /* of the pods read so far */
    struct table skipped_by_kind;
    struct entry_backup *backups; /* of the workloads that were read again, in case the call fails */
    size_t backup_count;
};

/* An object of the input, as it is handed to the reader of its kind. */
struct manifest {
    const struct doc_node *node;
    const char *kind;
    enum event event;
    /* Set when a workload is read again, into the entry that it has. */
    const struct kept_object *referent;
    struct entry *entry;
};

/* documents.c: reads text into entries. */
MUST_USE berth_status input_read_text(struct input *input, const char *name, const char *text, size_t length);

/* entries.c */
struct entry *entry_add(berth_reader *reader, enum entry_kind kind, enum event event);
const char *entry_key(struct arena *arena, const char *kind, const char *namespace_name, const char *name);

/* Makes it the entry of the pod "namespace/name". False when out of memory. */
MUST_USE bool entry_set_one_pod(berth_reader *reader, struct entry *entry, char *key);

/* Starts reading a pod into the reader's `current`, from the identity of a Pod or a workload. */
MUST_USE berth_status input_begin_pod(struct input *input, const struct manifest *manifest);

/* Sets the entry's owner, uid and time of creation. */
MUST_USE berth_status entry_read_metadata(struct input *input, const struct manifest *manifest,
                                          struct entry *entry);

/* Stores the reader's `current` as a group's pod. */
MUST_USE berth_status input_keep_pod(struct input *input, struct pod_group *group);
MUST_USE berth_status read_pod_entry(struct input *input, const struct manifest *manifest);
MUST_USE berth_status read_dra_object_entry(struct input *input, const struct manifest *manifest);
MUST_USE berth_status read_storage_entry(struct input *input, const struct manifest *manifest);

/* notes.c */
PRINTF_LIKE(2, 3) void input_note(struct input *input, const char *format, ...);
MUST_USE berth_status input_skip(struct input *input, const char *kind);

/* Logs what was skipped, and frees the input. */
void input_finish(struct input *input);

/* workload.c and custom_workload.c: Kubernetes' own kinds that have a pod template, and any other kind. */
MUST_USE berth_status read_workload_entry(struct input *input, const struct manifest *manifest);
MUST_USE berth_status read_custom_workload(struct input *input, const struct manifest *manifest);

/* kubevirt.c, train_job.c and compute_domain.c */
MUST_USE berth_status read_virtual_machine(struct input *input, const struct manifest *manifest);
MUST_USE berth_status read_train_job(struct input *input, const struct manifest *manifest);
MUST_USE berth_status read_compute_domain(struct input *input, const struct manifest *manifest);

/* references.c */
MUST_USE berth_status read_referent_entry(struct input *input, const struct manifest *manifest);

/* Reads again each workload whose referent has come. */
MUST_USE berth_status references_resolve(struct input *input);

/* definitions.c */
MUST_USE berth_status read_runtime_class_entry(struct input *input, const struct manifest *manifest);
MUST_USE berth_status read_network_entry(struct input *input, const struct manifest *manifest);
MUST_USE berth_status read_sriov_network_entry(struct input *input, const struct manifest *manifest);

/* Gives a pod what its runtime class and networks stand for. Warnings go to the source's log. */
MUST_USE berth_status definitions_apply(const berth_reader *reader, const struct doc_source *source,
                                        struct berth_pod *pod);

/* history.c: links the entries after `settled` to earlier ones. A failure changes nothing. */
MUST_USE berth_status history_extend(struct input *input, struct entry *settled);

/* Whether a workload's pods, or the workloads that it made, are in the input themselves. */
bool workload_has_listed_pods(const berth_reader *reader, const struct entry *entry);

/* The index of the first pod to admit. A plain object gets a decision for each pod, as often as it is given;
 * an event only for new pods. */
static inline uint32_t first_admitted(const struct entry *entry, const struct pod_group *group)
{
    return entry->event == EVENT_NONE ? 0 : group->inherited;
}
