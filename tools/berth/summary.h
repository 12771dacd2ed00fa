/* How many sockets and cores a machine has, and a line that says so. */
#pragma once

#include <berth/view.h>

#include "tools/common/output.h"

struct machine_counts {
    size_t sockets;
    size_t cores;
};

struct machine_counts count_machine(const berth_machine_info *machine);

/* How many cores a NUMA node has. */
size_t count_cores(const berth_machine_info *machine, const berth_numa_info *numa);

/* "2 sockets, 2 NUMA nodes, 32 cores, 64 CPUs" */
void say_machine(struct output *out, const berth_machine_info *machine);

/* "restricted, scope container; CPU manager static; memory manager None" */
void say_policy(struct output *out, const berth_view *view);
