/* Putting a snapshot on a node. */
#pragma once

#include "admit/node/node.h"
#include "kube/snapshot/snapshot.h"

/* Needs the node's lock. The error has a line for each kind of contradiction. Mere doubts go to the
 * snapshot's log. */
MUST_USE berth_status snapshot_compare(const berth_snapshot *snapshot, const berth_node *node,
                                       berth_error *error);

/* For a node that holds the snapshot's pods. Each NUMA node's group, and how a group's free memory is split
 * among its NUMA nodes, both follow from the order in which pods came and went. */
MUST_USE berth_status snapshot_adopt_groups(const berth_snapshot *snapshot, berth_node *node,
                                            berth_error *error);
