/* The public description of a machine. */
#include <search.h>

#include "kube/quantity.h"
#include "topology/machine/change.h"

static bool publish_cpus(berth_machine *machine)
{
    berth_cpu_info *infos = ARENA_NEW(&machine->arena, berth_cpu_info, machine->cpu_count);
    const berth_cpu_info **list = ARENA_NEW(&machine->arena, const berth_cpu_info *, machine->cpu_count);
    if (!infos || !list)
        return false;
    for (size_t i = 0; i < machine->cpu_count; i++) {
        const struct cpu *cpu = &machine->cpus[i];
        infos[i] = (berth_cpu_info){
            .size = sizeof *infos,
            .id = cpu->id,
            .core = cpu->core,
            .socket = cpu->socket,
            .cache = cpu->cache,
            .numa_node = cpu->numa == NO_NUMA ? -1 : (int32_t)machine->numa[cpu->numa].id,
            .allowed = cpu->allowed,
        };
        list[i] = &infos[i];
    }
    machine->info.cpus = list;
    machine->info.cpu_count = machine->cpu_count;
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool describe_local_cpus(berth_machine *machine, numa_index index, berth_numa_info *info)
{
    size_t count = 0;
    for (size_t i = 0; i < machine->cpu_count; i++)
        count += machine->cpus[i].numa == index;
    uint32_t *cpus = ARENA_NEW(&machine->arena, uint32_t, count);
    uint32_t *sockets = ARENA_NEW(&machine->arena, uint32_t, count);
    if (!cpus || !sockets)
        return false;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        if (cpu->numa != index)
            continue;
        cpus[info->cpus.count++] = cpu->id;
        lsearch(&cpu->socket, sockets, &info->sockets.count, sizeof *sockets, compare_ids);
    }
    qsort(sockets, info->sockets.count, sizeof *sockets, compare_ids);
    info->cpus.ids = cpus;
    info->sockets.ids = sockets;
    return true;
}

static bool describe_memory(berth_machine *machine, const struct numa_node *node, berth_numa_info *info)
{
    size_t count = 1 + (size_t)machine->page_size_count;
    berth_amount *amounts = ARENA_NEW(&machine->arena, berth_amount, count);
    const berth_amount **list = ARENA_NEW(&machine->arena, const berth_amount *, count);
    if (!amounts || !list)
        return false;
    amounts[0] = (berth_amount){sizeof *amounts, "memory", node->memory - numa_hugepage_bytes(machine, node)};
    for (int i = 0; i < machine->page_size_count; i++) {
        const char *name = arena_printf(&machine->arena, "hugepages-%s", BYTES_TEXT(machine->page_sizes[i]));
        if (!name)
            return false;
        amounts[1 + i] = (berth_amount){sizeof *amounts, name, node->pages[i] * machine->page_sizes[i]};
    }
    for (size_t i = 0; i < count; i++)
        list[i] = &amounts[i];
    info->memory = list;
    info->memory_count = count;
    return true;
}

static bool publish_numa(berth_machine *machine)
{
    berth_numa_info *infos = ARENA_NEW(&machine->arena, berth_numa_info, machine->numa_count);
    const berth_numa_info **list = ARENA_NEW(&machine->arena, const berth_numa_info *, machine->numa_count);
    if (!infos || !list)
        return false;
    for (numa_index i = 0; i < machine->numa_count; i++) {
        const struct numa_node *node = &machine->numa[i];
        infos[i] = (berth_numa_info){.size = sizeof *infos, .id = node->id, .distances = node->distances};
        if (!describe_local_cpus(machine, i, &infos[i]) || !describe_memory(machine, node, &infos[i]))
            return false;
        list[i] = &infos[i];
    }
    machine->info.numa_nodes = list;
    machine->info.numa_count = (size_t)machine->numa_count;
    return true;
}

static bool publish_pci(berth_machine *machine)
{
    const berth_pci_info **list = ARENA_NEW(&machine->arena, const berth_pci_info *, machine->pci_count);
    if (!list)
        return false;
    for (size_t i = 0; i < machine->pci_count; i++) {
        struct pci_device *device = &machine->pci[i];
        uint32_t *ids = ARENA_NEW(&machine->arena, uint32_t, numa_width(device->numa));
        if (!ids)
            return false;
        device->info.numa_nodes = machine_numa_ids(machine, device->numa, ids);
        list[i] = &device->info;
    }
    machine->info.pci_devices = list;
    machine->info.pci_count = machine->pci_count;
    return true;
}

bool machine_publish(berth_machine *machine)
{
    machine->info.size = sizeof machine->info;
    return publish_cpus(machine) && publish_numa(machine) && publish_pci(machine);
}
