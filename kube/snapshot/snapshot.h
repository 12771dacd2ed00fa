/* A kubelet's state as plain structs: what each of its files says, and the running pods that follow. */
#pragma once

#include <berth/snapshot.h>

#include "base/document/document.h"
#include "base/table.h"
#include "kube/config/config.h"
#include "kube/names.h"

/* The files, in the order of reading. */
enum snapshot_file {
    CPU_STATE,
    MEMORY_STATE,
    DEVICE_STATE,
    POD_RESOURCES,
    POD_LIST,
    NODE_OBJECT,
    ALLOCATED_STATE,
    CLAIM_STATE,
    SNAPSHOT_FILE_COUNT
};

/* Files that describe the node. They are read when one is opened. */
enum description {
    MACHINE_FILE,
    CONFIG_FILE,
    INVENTORY_FILE,
    DESCRIPTION_COUNT
};

struct file_content {
    const char *path; /* NULL when there is no such file */
    const char *text; /* NULL while it is on disk */
    size_t length;
};

struct seen_device {
    const char *key;
    const char *resource;
    const char *id;
    uint32_t *numa_nodes; /* ascending */
    size_t numa_count;
    bool given;                  /* to a container, now or earlier: only then are its NUMA nodes known */
    bool held;                   /* by a running pod */
    bool registered;             /* the checkpoint lists it as healthy */
    const struct holding *stamp; /* scratch, for comparing two containers */
};

/* Stands for a container's name in the holding of a pod's pools. */
#define POOL_HOLDING ""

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
    struct holder *checkpointed; /* of an unlisted pod of PodResources, if it was recognised there */
    bool running;
    bool listed; /* the pod list has it, running or not */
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
    /* In RFC 3339 and UTC, so they sort as text; "" when unknown. A rejected pod starts at its rejection. */
    const char *started, *finished;
    int64_t counted; /* the capacity in the kubelet's message about an OutOf reason, or -1 */
    bool active;     /* scheduled, and not finished */
    bool elsewhere;  /* on another node */
};

/* A prepared claim. Neither dra_manager_state nor PodResources has the amounts of its shares. */
struct seen_claim {
    const char *key; /* "namespace/name" */
    berth_claim_allocation allocation;
    const berth_claimed_device **devices;
    const char **drivers;
};

struct seen_user {
    const char *key;                  /* the checkpoint has its uid, and PodResources its "namespace/name" */
    const struct seen_claim **claims; /* one may be there twice */
    size_t claim_count;
    bool is_running;
};

struct running_pod {
    berth_decision decision;
    const berth_pod *pod;            /* NULL unless the pod list has it */
    const struct listed_pod *listed; /* likewise */
};

struct berth_snapshot {
    berth_snapshot_info info;
    struct arena arena;
    berth_log log;
    const char *folder;
    const char *paths[SNAPSHOT_FILE_COUNT]; /* NULL for a file that is absent */
    struct file_content descriptions[DESCRIPTION_COUNT];
    bool names_management_resource;

    const char *cpu_policy;
    berth_id_list shared_cpus;
    const char *memory_policy;
    struct numa_state *numa;
    size_t numa_count;
    struct table device_by_key;
    struct seen_device **devices;
    size_t device_count;
    const char **plugins_down; /* resources that the checkpoint keeps without a healthy device */
    size_t plugin_down_count;
    struct holders checkpointed, reported;
    bool has_pools[POD_RESOURCES]; /* by checkpoint */
    struct table allocated;        /* by uid, what allocated_pods_state has */
    struct listed_pod *listed;
    size_t listed_count;
    struct table claims;      /* seen_claim, by key */
    struct table claim_users; /* seen_user, by key */
    const char *
        *unseen_claims; /* the keys of running pods' claims that no file has, or not with their amounts */
    size_t unseen_claim_count;

    struct running_pod *running;         /* info.running_count of them */
    const struct holder *first_unlisted; /* of the pods that PodResources has and the pod list lacks */
    size_t unlisted_count;
    struct running_pod *ended; /* as the checkpoints' stale entries have them */
    size_t ended_count;
};

/* The path that messages about holdings name: the checkpoint's, or else what stands in for it. */
const char *snapshot_origin(const berth_snapshot *snapshot, enum snapshot_file checkpoint);

static inline bool snapshot_has_pools(const berth_snapshot *snapshot)
{
    return snapshot->has_pools[CPU_STATE] || snapshot->has_pools[MEMORY_STATE];
}

/* For a command that a message suggests. */
static inline const char *snapshot_node_name(const berth_snapshot *snapshot)
{
    return snapshot->info.node_name ? snapshot->info.node_name : "NODE";
}

/* A DeviceInventory of the devices that the snapshot names. With a machine, those of unknown place are spread
 * evenly over its NUMA nodes. */
void snapshot_put_inventory(const berth_snapshot *snapshot, const berth_machine_info *machine,
                            struct text *text);

/* The devices of one resource end before this index. */
size_t snapshot_end_of_resource(const berth_snapshot *snapshot, size_t first);

/* The stages of berth_snapshot_open. A snapshot from snapshot_new is freed with berth_snapshot_free. */
berth_snapshot *snapshot_new(const char *folder, const berth_log *log);
MUST_USE berth_status snapshot_parse(berth_snapshot *snapshot, enum snapshot_file file, const char *path,
                                     const char *bytes, size_t length, berth_error *error);
MUST_USE berth_status snapshot_finish(berth_snapshot *snapshot, berth_error *error);
