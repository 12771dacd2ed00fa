#include "topology/machine/machine_builder.h"

#include <inttypes.h>
#include <string.h>

#include "topology/machine/change.h"

berth_status machine_builder_new(const char *source, const berth_log *log, struct machine_builder **builder,
                                 berth_error *error)
{
    CLEANUP(machine_builder_freep) struct machine_builder *made = calloc(1, sizeof *made);
    if (!made || !(made->machine = calloc(1, sizeof *made->machine)))
        return FAIL_MEMORY(error);
    atomic_init(&made->machine->references, 1);
    made->source = made->machine->info.source = arena_strdup(&made->machine->arena, source);
    if (!made->source)
        return FAIL_MEMORY(error);
    made->log = log;
    made->error = error;
    *builder = STEAL(made);
    return BERTH_OK;
}

void machine_builder_free(struct machine_builder *builder)
{
    berth_machine_free(builder->machine);
    free(builder);
}

berth_status machine_builder_add_cpu(struct machine_builder *builder, struct cpu cpu)
{
    berth_machine *machine = builder->machine;
    if (cpu.id >= BERTH_MAX_CPUS)
        return BUILDER_FAIL(builder, "CPU %" PRIu32 " is past the limit of %d CPUs", cpu.id, BERTH_MAX_CPUS);
    struct cpu *added = ARENA_PUSH(&machine->arena, machine->cpus, machine->cpu_count);
    if (!added)
        return FAIL_MEMORY(builder->error);
    *added = cpu;
    return BERTH_OK;
}

berth_status machine_builder_add_numa(struct machine_builder *builder, uint32_t id, uint64_t memory,
                                      numa_index *index)
{
    berth_machine *machine = builder->machine;
    if (machine->numa_count == BERTH_MAX_NUMA_NODES)
        return BUILDER_FAIL(builder, "more NUMA nodes than the limit of %d", BERTH_MAX_NUMA_NODES);
    if (id > MAX_NUMA_ID)
        return BUILDER_FAIL(builder, "NUMA node %" PRIu32 " is past the highest id, %d", id, MAX_NUMA_ID);
    if (memory > MAX_NUMA_MEMORY)
        return BUILDER_FAIL(builder, "NUMA node %" PRIu32 " has more memory than the limit of 64Pi", id);
    if (!arena_make_room(&machine->arena, &machine->numa, machine->numa_count, sizeof *machine->numa))
        return FAIL_MEMORY(builder->error);
    *index = machine->numa_count++;
    struct numa_node *node = &machine->numa[*index];
    *node = (struct numa_node){.id = id, .memory = (int64_t)memory, .allowed = true};
    for (numa_index other = 0; other < BERTH_MAX_NUMA_NODES; other++)
        node->distances[other] = other == *index ? LOCAL_DISTANCE : REMOTE_DISTANCE;
    return BERTH_OK;
}

berth_status machine_builder_add_pages(struct machine_builder *builder, numa_index index, uint64_t size,
                                       uint64_t count)
{
    berth_status status = machine_put_pages(builder->machine, index, (int64_t)MIN(size, INT64_MAX),
                                            (int64_t)MIN(count, INT64_MAX), builder->error);
    return error_wrap(builder->error, status, "%s", builder->source);
}

berth_status machine_builder_add_pci(struct machine_builder *builder, const struct pci_device *device,
                                     struct pci_address address, struct pci_address root)
{
    berth_machine *machine = builder->machine;
    if (machine->pci_count == BERTH_MAX_DEVICES)
        return BUILDER_FAIL(builder, "more PCI devices than the limit of %d", BERTH_MAX_DEVICES);
    struct pci_device *added = ARENA_PUSH(&machine->arena, machine->pci, machine->pci_count);
    if (!added)
        return FAIL_MEMORY(builder->error);
    char text[PCI_ADDRESS_SIZE];
    *added = *device;
    added->link_index = -1;
    added->info.size = sizeof added->info;
    added->info.address = arena_strdup(&machine->arena, pci_address_format(address, text));
    added->info.root = arena_printf(&machine->arena, "pci%04x:%02x", root.domain, root.bus);
    added->info.name = arena_strdup(&machine->arena, device->info.name ? device->info.name : "");
    if (!added->info.address || !added->info.root || !added->info.name)
        return FAIL_MEMORY(builder->error);
    return BERTH_OK;
}

/* Only lower ids count, which keep their CPUs. */
static void place_memory_node(struct machine_builder *builder, numa_index node, numa_set with_cpus)
{
    const uint32_t *distances = builder->machine->numa[node].distances;
    numa_set nearest = 0;
    FOR_EACH_NUMA (other, with_cpus) {
        if (nearest && distances[other] < distances[numa_lowest(nearest)])
            nearest = 0;
        if (!nearest || distances[other] == distances[numa_lowest(nearest)])
            nearest |= numa_only(other);
    }
    FOR_EACH_NUMA (other, nearest & ~numa_below(node) ? 0 : nearest)
        bits_add(builder->local_cpus[node], builder->local_cpus[other], CPU_WORDS);
}

void machine_builder_place_memory_nodes(struct machine_builder *builder)
{
    numa_set with_cpus = 0;
    for (numa_index node = 0; node < builder->machine->numa_count; node++)
        if (bits_count(builder->local_cpus[node], CPU_WORDS))
            with_cpus |= numa_only(node);
    FOR_EACH_NUMA (node, numa_below(builder->machine->numa_count) & ~with_cpus)
        place_memory_node(builder, node, with_cpus);
}

/* A CPU belongs to the narrowest NUMA node that covers it, then the lowest. Returns the nodes with CPUs. */
static numa_set assign_cpus(const struct machine_builder *builder)
{
    berth_machine *machine = builder->machine;
    size_t widths[BERTH_MAX_NUMA_NODES];
    for (numa_index node = 0; node < machine->numa_count; node++)
        widths[node] = bits_count(builder->local_cpus[node], CPU_WORDS);
    numa_set with_cpus = 0;
    for (struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        cpu->numa = NO_NUMA;
        for (numa_index node = 0; node < machine->numa_count; node++)
            if (bits_has(builder->local_cpus[node], cpu->id) &&
                (cpu->numa == NO_NUMA || widths[node] < widths[cpu->numa]))
                cpu->numa = node;
        if (cpu->numa != NO_NUMA)
            with_cpus |= numa_only(cpu->numa);
    }
    return with_cpus;
}

/* Kubelet quirk: an L3 with as many CPUs as the NUMA node does not count, and the socket stands for it. */
static berth_status choose_caches(const struct machine_builder *builder)
{
    berth_machine *machine = builder->machine;
    CLEANUP(freep) uint32_t *l3 = calloc(machine->cpu_count, sizeof *l3);
    if (!l3)
        return FAIL_MEMORY(builder->error);
    size_t in_node[BERTH_MAX_NUMA_NODES] = {0};
    for (size_t i = 0; i < machine->cpu_count; i++) {
        l3[i] = machine->cpus[i].cache;
        if (machine->cpus[i].numa != NO_NUMA)
            in_node[machine->cpus[i].numa]++;
    }
    for (struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++) {
        size_t in_l3 = 0;
        for (size_t i = 0; i < machine->cpu_count; i++)
            in_l3 += l3[i] == cpu->cache;
        if (cpu->cache == NO_L3 || (cpu->numa != NO_NUMA && in_l3 == in_node[cpu->numa]))
            cpu->cache = cpu->socket;
    }
    return BERTH_OK;
}

static void join_peers(berth_machine *machine, numa_set nodes)
{
    numa_set joined = 0;
    FOR_EACH_NUMA (node, nodes)
        joined |= machine->numa[node].socket_peers;
    FOR_EACH_NUMA (node, joined)
        machine->numa[node].socket_peers = joined;
}

static numa_set nodes_on_socket(const berth_machine *machine, uint32_t socket)
{
    numa_set nodes = 0;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
        if (cpu->socket == socket && cpu->numa != NO_NUMA)
            nodes |= numa_only(cpu->numa);
    return nodes;
}

static numa_set peers_of_local_cpus(const struct machine_builder *builder, numa_index node)
{
    const berth_machine *machine = builder->machine;
    numa_set peers = 0;
    for (const struct cpu *cpu = machine->cpus; cpu < machine->cpus + machine->cpu_count; cpu++)
        if (bits_has(builder->local_cpus[node], cpu->id))
            peers |= machine->numa[cpu->numa].socket_peers;
    return peers;
}

static void find_socket_peers(const struct machine_builder *builder, numa_set with_cpus)
{
    berth_machine *machine = builder->machine;
    for (numa_index node = 0; node < machine->numa_count; node++)
        machine->numa[node].socket_peers = numa_only(node);
    for (size_t i = 0; i < machine->cpu_count; i++)
        if (i == 0 || machine->cpus[i].socket != machine->cpus[i - 1].socket)
            join_peers(machine, nodes_on_socket(machine, machine->cpus[i].socket));
    FOR_EACH_NUMA (node, numa_below(machine->numa_count) & ~with_cpus) {
        numa_set near = peers_of_local_cpus(builder, node);
        if (near && near == machine->numa[numa_lowest(near)].socket_peers)
            join_peers(machine, near | numa_only(node));
    }
}

/* Linux names a node with CPUs where there is one. A device near all of several has no known place. */
static numa_set device_nodes(numa_set local, numa_set with_cpus)
{
    numa_set nodes = local & with_cpus ? local & with_cpus : local;
    return nodes == with_cpus && numa_width(nodes) > 1 ? 0 : nodes;
}

static int compare_pci(const void *a, const void *b)
{
    return pci_address_order(((const struct pci_device *)a)->info.address,
                             ((const struct pci_device *)b)->info.address);
}

static berth_status settle_pci(const struct machine_builder *builder, numa_set with_cpus)
{
    berth_machine *machine = builder->machine;
    if (machine->pci_count)
        qsort(machine->pci, machine->pci_count, sizeof *machine->pci, compare_pci);
    for (size_t i = 0; i < machine->pci_count; i++) {
        struct pci_device *device = &machine->pci[i];
        if (i && compare_pci(device - 1, device) == 0)
            return BUILDER_FAIL(builder, "two PCI devices have the address %s", device->info.address);
        device->numa = device_nodes(device->numa, with_cpus);
    }
    return BERTH_OK;
}

berth_status machine_builder_finish(struct machine_builder *builder, berth_machine **machine)
{
    if (!builder->machine->cpu_count || !builder->machine->numa_count)
        return BUILDER_FAIL(builder, "the machine has no %s",
                            builder->machine->cpu_count ? "NUMA node" : "CPU");
    numa_set with_cpus = assign_cpus(builder);
    TRY(choose_caches(builder));
    find_socket_peers(builder, with_cpus);
    TRY(settle_pci(builder, with_cpus));
    if (!machine_publish(builder->machine))
        return FAIL_MEMORY(builder->error);
    *machine = STEAL(builder->machine);
    return BERTH_OK;
}
