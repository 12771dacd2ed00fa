/* The nodes and pods of the benchmarks of a fleet and of the scheduler. */
#pragma once

#include "tests/fleet/objects.h"

enum {
    PODS_PER_NODE = 30,
    MOST_NODES = 5000,
};

/* By the clock: a process's CPU time lags behind while another of its threads runs. */
double seconds_now(void);

/* No two machines have the same memory. With `unlike` no two policies are the same, so no shape is shared. */
berth_node *open_empty(int index, bool unlike);

/* Appends the node's pods, a line each, and then its report. */
berth_node *fill_node(struct text *objects, int index, bool unlike);

/* Of MOST_NODES dry runs. */
double time_dry_runs(berth_node *node, const berth_pod *pod);
