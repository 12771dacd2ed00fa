/* Cuts a machine down to its allowed or online CPUs and NUMA nodes. */
#include <string.h>

#include "base/id_list.h"
#include "topology/machine/change.h"

/* A set in the indexes that hold once only `kept` is left. */
static numa_set renumber(numa_set set, numa_set kept)
{
    numa_set result = 0;
    FOR_EACH_NUMA (node, set & kept)
        result |= numa_only(numa_width(kept & numa_below(node)));
    return result;
}

static void keep_nodes(berth_machine *machine, numa_set kept)
{
    machine->numa_count = 0;
    FOR_EACH_NUMA (from, kept) {
        struct numa_node node = machine->numa[from];
        numa_index next = 0;
        FOR_EACH_NUMA (to, kept)
            node.distances[next++] = node.distances[to];
        node.socket_peers = renumber(node.socket_peers, kept);
        machine->numa[machine->numa_count++] = node;
    }
    for (size_t i = 0; i < machine->pci_count; i++)
        machine->pci[i].numa = renumber(machine->pci[i].numa, kept);
}

/* Without a list of `dropped` CPUs, those go that are not allowed. */
static void keep_cpus(berth_machine *machine, numa_set kept, const berth_id_list *dropped)
{
    /* A core goes by its lowest CPU that is left. Indexed by its old id. */
    uint16_t cores[BERTH_MAX_CPUS];
    memset(cores, 0xff, sizeof cores);
    size_t count = 0;
    for (size_t i = 0; i < machine->cpu_count; i++) {
        struct cpu cpu = machine->cpus[i];
        if (dropped ? id_list_has(*dropped, cpu.id) : !cpu.allowed)
            continue;
        cores[cpu.core] = MIN(cores[cpu.core], cpu.id);
        cpu.core = cores[cpu.core];
        numa_set node = cpu.numa == NO_NUMA ? 0 : renumber(numa_only(cpu.numa), kept);
        cpu.numa = node ? numa_lowest(node) : NO_NUMA;
        machine->cpus[count++] = cpu;
    }
    machine->cpu_count = count;
}

void machine_drop_cpus(berth_machine *machine, berth_id_list dropped)
{
    keep_cpus(machine, numa_below(machine->numa_count), &dropped);
}

berth_status machine_drop_disallowed(berth_machine *machine, berth_error *error)
{
    numa_set kept = 0;
    for (numa_index node = 0; node < machine->numa_count; node++)
        if (machine->numa[node].allowed)
            kept |= numa_only(node);
    keep_cpus(machine, kept, NULL);
    keep_nodes(machine, kept);
    if (!machine->cpu_count || !kept)
        return FAIL_AT(error, machine->info.source, 0, "this process may use none of its %s",
                       kept ? "CPUs" : "NUMA nodes");
    return BERTH_OK;
}
