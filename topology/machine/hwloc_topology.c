#include "topology/machine/hwloc_topology.h"

#include <string.h>
#include <unistd.h>

berth_status topology_new(hwloc_topology_t *topology, berth_error *error)
{
    CLEANUP(hwloc_topology_destroyp) hwloc_topology_t made = NULL;
    if (hwloc_topology_init(&made) != 0)
        return FAIL_MEMORY(error);
    if (hwloc_topology_set_flags(made, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
        hwloc_topology_set_type_filter(made, HWLOC_OBJ_BRIDGE, HWLOC_TYPE_FILTER_KEEP_ALL) != 0 ||
        hwloc_topology_set_type_filter(made, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL) != 0)
        return FAIL_ERRNO(error, "cannot set up hwloc");
    *topology = STEAL(made);
    return BERTH_OK;
}

static berth_status topology_of_this_machine(hwloc_topology_t *topology, berth_error *error)
{
    CLEANUP(hwloc_topology_destroyp) hwloc_topology_t made = NULL;
    TRY(topology_new(&made, error));
    /* The x86 backend moves the calling thread from CPU to CPU, and the kubelet knows only what Linux says.
     * An hwloc without that backend refuses the call, which is as good. */
    (void)hwloc_topology_set_components(made, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(made) != 0)
        return FAIL_ERRNO(error, "hwloc cannot read this machine");
    *topology = STEAL(made);
    return BERTH_OK;
}

static uint32_t id_of_ancestor(hwloc_obj_t object, hwloc_obj_type_t type, uint32_t without)
{
    while (object && object->type != type)
        object = object->parent;
    if (!object)
        return without;
    return object->os_index == HWLOC_UNKNOWN_INDEX ? object->logical_index : object->os_index;
}

static berth_status read_cpus(struct machine_builder *builder, hwloc_topology_t topology)
{
    hwloc_const_bitmap_t ids = hwloc_topology_get_topology_cpuset(topology);
    for (int id = hwloc_bitmap_first(ids); id >= 0; id = hwloc_bitmap_next(ids, id)) {
        hwloc_obj_t pu = hwloc_get_pu_obj_by_os_index(topology, (unsigned)id);
        if (!pu)
            return BUILDER_FAIL(builder, "the machine's cpuset has CPU %d, but no PU object does", id);
        hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, pu);
        struct cpu cpu = {
            .id = pu->os_index,
            .core = (uint32_t)(core ? hwloc_bitmap_first(core->cpuset) : id),
            .socket = id_of_ancestor(pu, HWLOC_OBJ_PACKAGE, 0),
            .cache = id_of_ancestor(pu, HWLOC_OBJ_L3CACHE, NO_L3),
            .allowed = hwloc_bitmap_isset(hwloc_topology_get_allowed_cpuset(topology), pu->os_index),
        };
        TRY(machine_builder_add_cpu(builder, cpu));
    }
    return BERTH_OK;
}

static berth_status read_numa_node(struct machine_builder *builder, hwloc_topology_t topology, unsigned id)
{
    hwloc_obj_t node = hwloc_get_numanode_obj_by_os_index(topology, id);
    if (!node)
        return BUILDER_FAIL(builder, "the machine's nodeset has node %u, but no NUMANode object does", id);
    const struct hwloc_numanode_attr_s *memory = &node->attr->numanode;
    numa_index index;
    TRY(machine_builder_add_numa(builder, node->os_index, memory->local_memory, &index));
    builder->machine->numa[index].allowed =
        hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(topology), node->os_index);
    for (size_t i = 0; i < builder->machine->cpu_count; i++)
        if (hwloc_bitmap_isset(node->cpuset, builder->machine->cpus[i].id))
            bits_set(builder->local_cpus[index], builder->machine->cpus[i].id);
    /* The smallest is the ordinary page. */
    uint64_t smallest = UINT64_MAX;
    for (unsigned i = 0; i < memory->page_types_len; i++)
        smallest = MIN(smallest, memory->page_types[i].size);
    for (unsigned i = 0; i < memory->page_types_len; i++)
        if (memory->page_types[i].size != smallest)
            TRY(machine_builder_add_pages(builder, index, memory->page_types[i].size,
                                          memory->page_types[i].count));
    return BERTH_OK;
}

static void copy_distances(berth_machine *machine, const struct hwloc_distances_s *matrix)
{
    for (unsigned i = 0; i < matrix->nbobjs; i++) {
        numa_index from = machine_find_numa(machine, matrix->objs[i]->os_index);
        for (unsigned j = 0; from != NO_NUMA && j < matrix->nbobjs; j++) {
            numa_index to = machine_find_numa(machine, matrix->objs[j]->os_index);
            if (to != NO_NUMA)
                machine->numa[from].distances[to] =
                    MIN(matrix->values[i * matrix->nbobjs + j], MAX_FIRMWARE_DISTANCE);
        }
    }
}

/* Exports from before hwloc 2.1 give the matrix no name, so it is found by its kind. */
static berth_status read_distances(struct machine_builder *builder, hwloc_topology_t topology)
{
    struct hwloc_distances_s *matrices[8];
    unsigned count = COUNT_OF(matrices);
    if (hwloc_distances_get_by_type(topology, HWLOC_OBJ_NUMANODE, &count, matrices,
                                    HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0) != 0)
        return FAIL_MEMORY(builder->error);
    for (size_t i = 0; i < MIN(count, COUNT_OF(matrices)); i++) {
        const char *name = hwloc_distances_get_name(topology, matrices[i]);
        if (!name || strcmp(name, "NUMALatency") == 0)
            copy_distances(builder->machine, matrices[i]);
        hwloc_distances_release(topology, matrices[i]);
    }
    return BERTH_OK;
}

static struct pci_address address_of(hwloc_obj_t object)
{
    if (object->type == HWLOC_OBJ_BRIDGE && object->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_HOST)
        return (struct pci_address){object->attr->bridge.downstream.pci.domain,
                                    object->attr->bridge.downstream.pci.secondary_bus};
    const struct hwloc_pcidev_attr_s *pci =
        object->type == HWLOC_OBJ_BRIDGE ? &object->attr->bridge.upstream.pci : &object->attr->pcidev;
    return (struct pci_address){pci->domain, pci->bus, pci->dev & 0x1f, pci->func & 7};
}

static berth_status read_pci_device(struct machine_builder *builder, hwloc_obj_t object)
{
    const struct hwloc_pcidev_attr_s *pci = &object->attr->pcidev;
    const char *name = hwloc_obj_get_info_by_name(object, "PCIDevice");
    struct pci_device device = {.info = {.name = name ? name : object->name,
                                         .class_id = pci->class_id,
                                         .vendor_id = pci->vendor_id,
                                         .device_id = pci->device_id}};
    hwloc_obj_t top = object;
    for (; hwloc_obj_type_is_io(top->parent->type); top = top->parent) {
        /* In a tree deeper than any real one, the bridges nearest the root are kept. */
        memmove(device.bridges + 1, device.bridges, sizeof device.bridges - sizeof *device.bridges);
        device.bridges[0] = pci_bridge_number(address_of(top->parent));
        device.depth = MIN(device.depth + 1, MAX_PCI_DEPTH);
    }
    for (numa_index node = 0; node < builder->machine->numa_count; node++)
        if (hwloc_bitmap_isset(top->parent->nodeset, builder->machine->numa[node].id))
            device.numa |= numa_only(node);
    return machine_builder_add_pci(builder, &device, address_of(object), address_of(top));
}

berth_status machine_builder_read_topology(struct machine_builder *builder, hwloc_topology_t topology)
{
    TRY(read_cpus(builder, topology));
    hwloc_const_bitmap_t ids = hwloc_topology_get_topology_nodeset(topology);
    for (int id = hwloc_bitmap_first(ids); id >= 0; id = hwloc_bitmap_next(ids, id))
        TRY(read_numa_node(builder, topology, (unsigned)id));
    TRY(read_distances(builder, topology));
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));)
        TRY(read_pci_device(builder, device));
    return BERTH_OK;
}

/* /sys has neither the cgroup's limits nor the names of devices. */
static berth_status add_what_sys_lacks(berth_machine *machine, hwloc_topology_t topology, berth_error *error)
{
    for (size_t i = 0; i < machine->cpu_count; i++)
        machine->cpus[i].allowed =
            hwloc_bitmap_isset(hwloc_topology_get_allowed_cpuset(topology), machine->cpus[i].id);
    for (numa_index node = 0; node < machine->numa_count; node++)
        machine->numa[node].allowed =
            hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(topology), machine->numa[node].id);
    for (size_t i = 0; i < machine->pci_count; i++) {
        berth_pci_info *info = &machine->pci[i].info;
        hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology, info->address);
        const char *name = device ? hwloc_obj_get_info_by_name(device, "PCIDevice") : NULL;
        if (name && !(info->name = arena_strdup(&machine->arena, name)))
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}

/* The kubelet takes every NUMA node in /sys. hwloc does not: before 2.11 it hides those of NVIDIA's GPU
 * memory. So it is left only a system that has no NUMA nodes there, such as a sandbox. */
berth_status machine_builder_read_this_machine(struct machine_builder *builder)
{
    CLEANUP(hwloc_topology_destroyp) hwloc_topology_t topology = NULL;
    TRY(topology_of_this_machine(&topology, builder->error));
    if (access("/sys/devices/system/node/has_memory", F_OK) != 0)
        return machine_builder_read_topology(builder, topology);
    TRY(machine_builder_read_tree(builder, "/sys"));
    return add_what_sys_lacks(builder->machine, topology, builder->error);
}
