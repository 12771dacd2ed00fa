/* What the readers of a snapshot's files share. */
#pragma once

#include "base/document/lookup.h"
#include "kube/snapshot/snapshot.h"

struct file_reading {
    struct doc_source source;
    berth_snapshot *snapshot;
    struct arena *arena;
    enum snapshot_file file;
};

/* Whichever of a field's two spellings `map` uses. */
static inline const char *spelling(const struct doc_node *map, const char *camel_case, const char *snake_case)
{
    return doc_get(map, snake_case) ? snake_case : camel_case;
}

typedef berth_status file_reader(struct file_reading *reading, const struct doc_node *root);

file_reader snapshot_read_cpu_state, snapshot_read_memory_state,
    snapshot_read_device_state;                         /* checkpoints.c */
file_reader snapshot_read_pod_resources;                /* pod_resources.c */
file_reader snapshot_read_pod_list, snapshot_read_node; /* pod_list.c */

/* pod_list.c */
MUST_USE berth_status snapshot_choose_node(berth_snapshot *snapshot, berth_error *error);
MUST_USE berth_status list_running_pods(berth_snapshot *snapshot, berth_error *error);
MUST_USE berth_status group_rejected_pods(berth_snapshot *snapshot, berth_error *error);

/* allocated.c */
file_reader snapshot_read_allocated_state;

/* What a listed pod has been allocated, and what it wants. NULL when out of memory. */
const struct berth_sizes *snapshot_sizes(berth_snapshot *snapshot, const struct listed_pod *listed);

/* claim_files.c */
file_reader snapshot_read_claim_state;

/* A container's dynamicResources in PodResources. */
MUST_USE berth_status snapshot_read_reported_claims(struct file_reading *reading,
                                                    const struct doc_node *container, const char *pod_key);

/* claims.c: gives the running pods their claims. False when out of memory. */
MUST_USE bool snapshot_attach_claims(berth_snapshot *snapshot);

/* running.c */
MUST_USE berth_status find_running_pods(berth_snapshot *snapshot, berth_error *error);

/* recognition.c: finds the checkpoints' pod for each of PodResources that the pod list lacks, and marks it as
 * running. False when out of memory. */
MUST_USE bool recognise_reported_pods(berth_snapshot *snapshot);

/* decisions.c */
struct member {
    struct holding holding;
    berth_role role;
    bool shares_pool;
};
MUST_USE bool snapshot_fill_placements(struct arena *arena, const struct member *members, size_t count,
                                       berth_decision *decision);
MUST_USE bool snapshot_infer_requests(struct arena *arena, berth_decision *decision);

/* holdings.c */

/* A string that must be there, copied. */
MUST_USE berth_status snapshot_take_name(struct file_reading *reading, const struct doc_node *map,
                                         const char *key, const char **name);

/* A number from 0 to `highest`, perhaps quoted as protobuf's JSON has it. 0 when `node` is NULL. */
MUST_USE berth_status snapshot_take_number(struct file_reading *reading, const struct doc_node *node,
                                           int64_t highest, int64_t *number);

/* A list of ids, in any order; with `key`, a list of maps that each have one. */
MUST_USE berth_status snapshot_take_ids(struct file_reading *reading, const struct doc_node *list,
                                        const char *key, berth_id_list *ids);

/* These find or add. A holding moves when another is added to its holder. */
MUST_USE berth_status snapshot_take_holder(struct file_reading *reading, struct holders *holders,
                                           const char *key, struct holder **holder);
MUST_USE berth_status snapshot_take_holding(struct file_reading *reading, struct holder *holder,
                                            const char *container, struct holding **holding);
MUST_USE berth_status snapshot_take_device(struct file_reading *reading, const char *resource,
                                           const struct doc_node *id, struct seen_device **device);

MUST_USE berth_status snapshot_hold_block(struct file_reading *reading, struct holding *holding,
                                          const struct doc_node *place, berth_memory_block block);
MUST_USE berth_status snapshot_hold_devices(struct file_reading *reading, struct holding *holding,
                                            const char *resource, const struct doc_node *ids,
                                            berth_id_list numa_nodes);

/* NULL when `holder` is NULL or has no such container. */
struct holding *find_holding(const struct holder *holder, const char *container);

/* Sorts and drops repeats. */
berth_id_list snapshot_sorted_ids(uint32_t *ids, size_t count);

/* For qsort, on pointers to seen_device: by resource, then id. */
int compare_seen_devices(const void *a, const void *b);
