#include "tools/berth/summary.h"

struct machine_counts count_machine(const berth_machine_info *machine)
{
    struct machine_counts counts = {0};
    for (size_t i = 0; i < machine->cpu_count; i++) {
        counts.cores += machine->cpus[i]->core == machine->cpus[i]->id;
        size_t first = 0;
        while (machine->cpus[first]->socket != machine->cpus[i]->socket)
            first++;
        counts.sockets += first == i;
    }
    return counts;
}

size_t count_cores(const berth_machine_info *machine, const berth_numa_info *numa)
{
    size_t cores = 0;
    for (size_t i = 0; i < machine->cpu_count; i++) {
        const berth_cpu_info *cpu = machine->cpus[i];
        cores += cpu->core == cpu->id && cpu->numa_node == (int32_t)numa->id;
    }
    return cores;
}

void say_machine(struct output *out, const berth_machine_info *machine)
{
    struct machine_counts counts = count_machine(machine);
    say(out, PLAIN, "%zu socket%s, %zu NUMA node%s, %zu core%s, %zu CPU%s", counts.sockets,
        plural(counts.sockets), machine->numa_count, plural(machine->numa_count), counts.cores,
        plural(counts.cores), machine->cpu_count, plural(machine->cpu_count));
}

void say_policy(struct output *out, const berth_view *view)
{
    say(out, PLAIN, "%s, scope %s; CPU manager %s; memory manager %s", view->topology_policy,
        view->pod_scope ? "pod" : "container", view->static_cpu ? "static" : "none",
        view->static_memory ? "Static" : "None");
}
