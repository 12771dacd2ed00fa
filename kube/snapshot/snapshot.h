/* A kubelet's state as plain structs: what each of its files says, and the running pods that follow. */
#pragma once

#include <berth/snapshot.h>

#include "base/document/document.h"
#include "base/table.h"
#include "kube/config/config.h"

/* The files, in the order of reading. */
enum snapshot_file {
    CPU_STATE,
    MEMORY_STATE,
    DEVICE_STATE,
    POD_RESOURCES,
    POD_LIST,
    SNAPSHOT_FILE_COUNT
};

struct seen_device {
    const char *key;
    const char *resource;
    const char *id;
    uint32_t *numa_nodes; /* ascending */
    size_t numa_count;
    bool given;                  /* to a container, now or earlier: only then are its NUMA nodes known */
    bool registered;             /* the checkpoint lists it as healthy */
    const struct holding *stamp; /* scratch, for comparing two containers */
};

/* What a container holds. */
struct holding {
    const char *container;
    berth_id_list cpus;
    const berth_memory_block **blocks;
    size_t block_count;
    struct seen_device **devices; /* in any order, perhaps repeated */
    size_t device_count;
};

/* A pod of the checkpoints, which know its uid, or of PodResources, which knows its name. */
struct holder {
    const char *key; /* the uid, or "namespace/name" */
    const char *namespace_name;
    const char *name;
    struct holding *holdings;
    size_t holding_count;
    bool running;
};

struct holders {
    struct table by_key;
    struct holder **all;
    size_t count;
};

/* One type of memory on one NUMA node, by the memory manager's state. */
struct memory_account {
    const char *type;
    int64_t total, reserved, allocatable, free;
};

struct numa_state {
    uint32_t id;
    berth_id_list group;
    struct memory_account *accounts;
    size_t account_count;
};

struct listed_pod {
    berth_pod *pod;
    const char *full_name; /* "namespace/name" */
    const char *state_uid; /* under which the checkpoints have it */
    const char *node_name; /* "" when not scheduled */
    bool active;           /* scheduled, and not finished */
    bool elsewhere;        /* on another node */
};

struct running_pod {
    berth_decision decision;
    const berth_pod *pod; /* NULL without a pod list */
};

struct berth_snapshot {
    berth_snapshot_info info;
    struct arena arena;
    berth_log log;
    const char *folder;
    const char *paths[SNAPSHOT_FILE_COUNT]; /* NULL for a file that is absent */

    const char *cpu_policy;
    berth_id_list shared_cpus;
    const char *memory_policy;
    struct numa_state *numa;
    size_t numa_count;
    struct table device_by_key;
    struct seen_device **devices;
    size_t device_count;
    struct holders checkpointed, reported;
    struct listed_pod *listed;
    size_t listed_count;

    struct running_pod *running; /* info.running_count of them */
};

/* The path that messages about holdings name: the checkpoint's, or else what stands in for it. */
const char *snapshot_origin(const berth_snapshot *snapshot, enum snapshot_file checkpoint);

/* The stages of berth_snapshot_open. A snapshot from snapshot_new is freed with berth_snapshot_free. */
berth_snapshot *snapshot_new(const char *folder, const berth_log *log);
MUST_USE berth_status snapshot_parse(berth_snapshot *snapshot, enum snapshot_file file, const char *path,
                                     const char *bytes, size_t length, berth_error *error);
MUST_USE berth_status snapshot_finish(berth_snapshot *snapshot, berth_error *error);
