/* Compares a snapshot with the empty node that it is to be restored on. */
#pragma once

#include "kube/snapshot/snapshot.h"

/* Needs the node's lock. The error has a line for each kind of contradiction. Mere doubts go to the
 * snapshot's log. */
MUST_USE berth_status snapshot_compare(const berth_snapshot *snapshot, const berth_node *node,
                                       berth_error *error);
