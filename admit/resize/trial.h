/* What the files of this folder share. */
#pragma once

#include "admit/node/evidence.h"
#include "admit/resize/resize.h"

struct resize_cause {
    berth_cause cause;
    struct berth_evidence evidence;
};

/* The verdict on one pod's resize, as the node stands. Nothing of the node changes. */
struct trial {
    berth_node *node;
    const struct admitted_pod *held;
    const struct berth_sizes *sizes;
    struct arena *arena;
    berth_resize_state verdict;
    const berth_placement *const *containers; /* as they would be afterwards */
    const berth_cause **causes;
    size_t cause_count;
    struct resize_cause spare; /* takes the writes for a cause that finds no memory */
    bool out_of_memory;
};

/* Such a kubelet has its managers off, so it accepts what fits, and berth's pins follow as far as they can.
 */
static inline bool is_behind_kubelet(const berth_node *node)
{
    return node->config->kubelet_topology_manager.policy;
}

/* verdict.c */

MUST_USE berth_status resize_try(berth_node *node, const struct admitted_pod *held, struct arena *arena,
                                 struct trial *trial, berth_error *error);

/* Gives the verdict, with a cause. `part` is an index of sizes->parts. Never NULL. */
struct resize_cause *trial_refuse(struct trial *trial, berth_resize_state verdict, enum mechanism mechanism,
                                  size_t part, const char *resource, int64_t asked);

/* Infeasible, since one request of a part must stay as it is. */
void trial_refuse_change(struct trial *trial, size_t part, size_t kind, const char *why);

/* cpus.c: for a policy that resizes exclusive CPUs. */

/* Refuses a container's new cpu request if its NUMA nodes could never serve it. */
void check_new_cpu_count(struct trial *trial, size_t container);

/* Sets trial->containers, or defers the resize. */
void find_new_cpus(struct trial *trial);

/* queue.c */

/* Replaces a held pod's record. The new one is saved first. */
MUST_USE berth_status resize_record(berth_node *node, struct admitted_pod **held,
                                    const berth_decision *decision, uint64_t spec_digest, berth_error *error);

/* A place after all that are queued. */
uint32_t queue_end(const berth_node *node);

/* After a pod has joined. */
MUST_USE berth_status queue_sort(berth_node *node, berth_error *error);
