/* The node: its managers, and the pods that it holds. */
#pragma once

#include <berth/view.h>

#include "admit/node/admitted_pod.h"
#include "admit/node/drivers.h"
#include "admit/node/fit.h"
#include "admit/node/policy.h"
#include "base/os.h"
#include "base/table.h"
#include "devicemgr/claims/claims.h"
#include "devicemgr/inventory/inventory.h"
#include "devicemgr/manager.h"
#include "topology/cpu/manager.h"
#include "topology/memory/manager.h"

struct berth_node {
    /* These do not change once the node is open. */
    berth_machine *machine;
    berth_config *config;
    berth_log log;
    const char *node_name;
    bool reject_unknown_resources;
    berth_hint_provider *providers;
    size_t provider_count;
    struct allocatable allocatable;
    struct numa_map map;
    struct loaded_policy policy;
    berth_inventory *inventory; /* may be NULL */
    struct live *live;          /* NULL unless it was opened live */
    /* For node_drivers: a live node has the function, and its forks have what it listed. */
    bool (*list_drivers)(const berth_node *node, struct arena *arena, struct drivers *drivers);
    struct drivers drivers;
    bool forked_from_live;
    void (*resized)(void *context, const berth_decision *decision); /* may be NULL */
    void *context;
    /* A live node has it: saves a held pod's next record, before that takes its place. */
    berth_status (*save_resize)(berth_node *node, const struct admitted_pod *next, berth_error *error);

    pthread_mutex_t lock;                  /* covers all below */
    struct arena arena;                    /* for what lives as long as the node */
    struct arena plan_arena, search_arena; /* one admission's; kept for their storage */
    struct cpu_manager cpus;
    struct memory_manager memory;
    struct device_manager devices;
    struct claim_store *claims;
    struct table storage; /* see storage.h */
    struct fit fit;
    bool partitioned; /* by node_partition_workloads */
    struct admitted_pod *first, *last;
    bool resizes_wait;      /* false while no pod is queued */
    uint64_t confirmations; /* how many reservations have been saved */
    struct table by_uid, by_name, by_container_id;
    struct table unknown_resources; /* those that the log has been told of */
    berth_unknowns unknowns;        /* besides those of the machine, the config and the inventory */
    bool is_from_snapshot;          /* a snapshot has no ResourceSlices: see plan/claims.c */
    berth_unknowns guesses;         /* what pods whose verdict was a guess may hold, or not */
};

/* Holds the node's lock until the end of the block. */
#define LOCK_NODE(node) LOCK(&(node)->lock)

MUST_USE berth_status node_open(const berth_node_options *options, berth_node **opened, berth_error *error);
void node_close(berth_node *node);

DEFINE_CLEANUP(berth_node *, node_close)
DEFINE_CLEANUP(struct admitted_pod *, admitted_pod_release)

/* Such a node predicts no kubelet: what it decides is what happens. */
static inline bool node_enforces(const berth_node *node)
{
    return node->live || node->forked_from_live;
}

/* The rest need the lock held. */

enum {
    NODE_UNKNOWN_LISTS = 4
};

/* Returns how many unknowns the lists have in all. */
static inline size_t node_unknown_lists(const berth_node *node, berth_unknowns lists[NODE_UNKNOWN_LISTS])
{
    lists[0] = node->machine->info.unknowns;
    lists[1] = node->config->unknowns;
    lists[2] = node->inventory ? node->inventory->unknowns : (berth_unknowns){0};
    lists[3] = node->unknowns;
    return lists[0].count + lists[1].count + lists[2].count + lists[3].count;
}

/* Whether an unknown's margin could decide the fit check, if `left` is free after the request. */
static inline bool is_within_margin(const berth_unknown *unknown, int64_t left)
{
    return !unknown->margin || (left < unknown->margin && left >= -unknown->margin);
}

/* Replaces a resource's devices, as device_manager_update does, and its allocatable. */
MUST_USE berth_status node_update_devices(berth_node *node, const char *resource,
                                          const struct device *devices, size_t count, berth_error *error);

/* Keeps the reserved CPUs out of the shared pool, and adds the resource that stands for them. Before any pod.
 */
MUST_USE berth_status node_partition_workloads(berth_node *node, berth_error *error);

/* The state of the drivers as it is now, in `arena`. False when out of memory. */
MUST_USE bool node_drivers(const berth_node *node, struct arena *arena, struct drivers *drivers);

/* berth_node_fork. Without the pods, no claim is held and no driver is missing either. */
MUST_USE berth_status node_fork(const berth_node *node, const berth_config *config, bool with_pods,
                                berth_node **forked, berth_error *error);

MUST_USE berth_status node_join(const berth_node *kubelet, const berth_node *pinning, berth_node **joined,
                                berth_error *error);

MUST_USE berth_status node_view(const berth_node *node, const berth_view **view, berth_error *error);

/* Holds a pod as `decision` placed it. The pod is then node->last. */
MUST_USE berth_status node_restore(berth_node *node, const berth_decision *decision, struct progress progress,
                                   uint64_t spec_digest, berth_error *error);

/* The part of holding a pod that can fail: room in the tables, and its claims. node_add_pod must follow. */
MUST_USE berth_status node_make_room(berth_node *node, const struct admitted_pod *admitted,
                                     berth_error *error);

/* Lists the pod and counts its requests. The node takes a reference. */
void node_add_pod(berth_node *node, struct admitted_pod *admitted);

/* Puts `next`, from admitted_pod_next, in the place of a held pod for which no call is in flight. The tables
 * need room for one more. The node takes a reference to `next`, and drops that to `held`. */
void node_replace_pod(berth_node *node, struct admitted_pod *held, struct admitted_pod *next);

/* What the fit check counts of a resource for a pod. */
int64_t requested_by(const berth_decision *decision, const char *resource);

/* Sets the cpu and memory in a decision's requests to this sum of its sizes. False when out of memory. */
MUST_USE bool sum_into_requests(berth_decision *decision, enum sum sum, struct arena *arena);

/* What a held pod counts for in the fit of others. */
static inline enum sum node_counted_sum(const berth_node *node)
{
    const bool *has = node->config->behaviour.has;
    if (!has[GATE_RESIZE])
        return SUM_ALLOCATED;
    return has[GATE_RESIZE_POD_LEVEL] ? SUM_WITH_ALL_STATUS : SUM_WITH_CONTAINER_STATUS;
}

/* BERTH_NOT_FOUND also for a pod that is only reserved. */
MUST_USE berth_status node_find_pod(const berth_node *node, const char *uid, struct admitted_pod **admitted,
                                    berth_error *error);

/* BERTH_CONFLICT unless `pod` is the held pod of its uid, unchanged. */
MUST_USE berth_status node_check_same_pod(const berth_node *node, const struct admitted_pod *held,
                                          const berth_pod *pod, berth_error *error);

/* The pod of a uid, the pods of a name, or else all that are not kept. */
struct pod_selector {
    const char *uid;
    const char *namespace_name, *name;
    const struct table *kept; /* by uid */
    uint64_t confirmations;   /* with `kept`: pods that are saved after this many stay */
};

/* The first for a NULL `after`; NULL at the end. */
struct admitted_pod *node_next_selected(const berth_node *node, const struct pod_selector *selector,
                                        const struct admitted_pod *after);

/* Marks the pod's CPUs and devices as held or free, as far as it has them at its progress. */
void node_mark_held(berth_node *node, const struct admitted_pod *admitted, bool held);

/* Charges all the pod's memory to `state`, or gives it back. */
void node_mark_memory(const berth_node *node, struct memory_state *state, const struct admitted_pod *admitted,
                      bool held);

static inline void node_release_memory(const berth_node *node, struct memory_state *state,
                                       const struct admitted_pod *admitted)
{
    node_mark_memory(node, state, admitted, false);
}

/* Gives back that of the plain init containers before `container`. */
void node_release_init_memory(const berth_node *node, struct memory_state *state,
                              const struct admitted_pod *admitted, size_t container);

static inline struct progress progress_after(const struct admitted_pod *admitted, size_t container)
{
    return (struct progress){MAX(admitted->progress.finished_before, container),
                             admitted->progress.started ||
                                 admitted->decision.containers[container]->role == BERTH_ROLE_APP};
}

/* AddContainer's effect on the managers: frees what the init containers before this one no longer need. */
void node_container_added(berth_node *node, struct admitted_pod *admitted, size_t container);

/* Frees all that the pod holds, and drops the node's reference. `cancelled` is for a pod that never ran. */
void node_release(berth_node *node, struct admitted_pod *admitted, bool cancelled);

/* Whether a container of a held pod still has its memory, and its CPUs and devices. */
static inline bool holds_memory(const struct admitted_pod *admitted, size_t container)
{
    return admitted->decision.containers[container]->role != BERTH_ROLE_INIT ||
           container >= admitted->progress.finished_before;
}

static inline bool holds_cpus_and_devices(const struct admitted_pod *admitted, size_t container)
{
    return admitted->decision.containers[container]->role != BERTH_ROLE_INIT ||
           !admitted->decision.frees_init || !admitted->progress.started;
}

bool placement_has_device(const berth_placement *placement, const char *resource, const char *id);

/* Takes the devices of each resource that the inventory, which may be NULL, lists. */
MUST_USE berth_status node_set_inventory(berth_node *node, const berth_inventory *inventory,
                                         berth_error *error);

/* Ids that the machine lacks are left out. */
numa_set node_numa_set(const berth_node *node, berth_id_list ids);
numa_set numa_of_cpu_ids(const berth_node *node, berth_id_list cpus);

/* In `arena`; `ids` is NULL when out of memory. */
berth_id_list node_numa_ids(const berth_node *node, numa_set set, struct arena *arena);
berth_id_list node_cpu_ids(const berth_node *node, const cpu_bits *cpus, struct arena *arena);

/* `ids` has room for every CPU of the machine. */
berth_id_list node_list_shared_cpus(const berth_node *node, uint32_t *ids);
