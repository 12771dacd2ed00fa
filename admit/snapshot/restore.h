/* Putting a snapshot on a node. */
#pragma once

#include "admit/node/node.h"
#include "kube/snapshot/snapshot.h"

/* sources.c: the parts of a node that a snapshot has, or that are assumed in their place. */
struct node_sources {
    berth_node_options options;
    berth_machine *machine; /* these three are NULL where the caller gave one */
    berth_config *config;
    berth_inventory *inventory;
};

/* Fills in what `options` lack, from their snapshot. Free it after a failure too. */
MUST_USE berth_status node_sources_complete(struct node_sources *sources, berth_error *error);
void node_sources_free(struct node_sources *sources);

/* The rest need the node's lock. */

/* contradictions.c: the error has a line for each kind of contradiction. */
MUST_USE berth_status snapshot_compare(const berth_snapshot *snapshot, const berth_node *node,
                                       berth_error *error);

/* berth_snapshot_check_start. */
MUST_USE berth_status snapshot_check_start(const berth_snapshot *snapshot, const berth_node *node,
                                           berth_error *error);

/* Whether the kubelet keeps the reserved CPUs out of the shared pool, though its policy does not say so. */
bool snapshot_shows_partitioning(const berth_snapshot *snapshot, const berth_node *node);

/* devices.c: adds the devices and resources that an inventory leaves out because they are unhealthy. */
MUST_USE berth_status snapshot_add_unhealthy_devices(const berth_snapshot *snapshot, berth_node *node,
                                                     berth_error *error);

/* gaps.c: notes what the files leave unknown, on a node that holds their pods. */
MUST_USE berth_status snapshot_note_gaps(const berth_snapshot *snapshot, berth_node *node,
                                         berth_error *error);

/* Adds what a running pod holds and no file shows: one unknown for each manager. False when out of memory. */
MUST_USE bool snapshot_list_missing_entries(const berth_snapshot *snapshot, const berth_node *node,
                                            const struct running_pod *running, struct arena *arena,
                                            berth_unknowns *unknowns);

/* hindsight.c: berth_snapshot_look_back, on a fork that no other thread sees. */
MUST_USE berth_status snapshot_look_back(const berth_snapshot *snapshot, berth_node *fork,
                                         const berth_pod *pod, const berth_hindsight **hindsight,
                                         berth_error *error);

/* groups.c: for a node that holds the snapshot's pods. Each NUMA node's group, and how a group's free memory
 * is split among its NUMA nodes, both follow from the order in which pods came and went. */
MUST_USE berth_status snapshot_adopt_groups(const berth_snapshot *snapshot, berth_node *node,
                                            berth_error *error);
