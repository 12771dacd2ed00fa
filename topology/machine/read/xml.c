/* Reads hwloc XML. */
#include <string.h>

#include "topology/machine/change.h"
#include "topology/machine/hwloc_topology.h"
#include "topology/machine/read/xml_filter.h"

static void warn_of_absent(const struct machine_builder *builder, const char *what,
                           hwloc_const_bitmap_t complete, hwloc_const_bitmap_t present)
{
    CLEANUP(hwloc_bitmap_freep) hwloc_bitmap_t absent = hwloc_bitmap_alloc();
    if (!absent || hwloc_bitmap_andnot(absent, complete, present) != 0 || hwloc_bitmap_iszero(absent))
        return;
    char list[256];
    hwloc_bitmap_list_snprintf(list, sizeof list, absent);
    log_printf(builder->log, BERTH_LOG_WARNING,
               "%s: the export lacks %s %s. Unless they are offline, lstopo ran in a container: "
               "run it again with --disallowed",
               builder->source, what, list);
}

/* On Grace Hopper and Grace Blackwell, each GPU's memory is eight NUMA nodes. */
static berth_status note_hidden_gpu_memory(struct machine_builder *builder)
{
    static const uint32_t superchip_gpus[] = {0x2342, 0x2348, 0x2941};
    berth_machine *machine = builder->machine;
    int gpus = 0;
    for (size_t i = 0; i < machine->pci_count; i++)
        for (size_t model = 0; model < COUNT_OF(superchip_gpus); model++)
            gpus += pci_is_nvidia_gpu(&machine->pci[i]) &&
                    machine->pci[i].info.device_id == superchip_gpus[model];
    if (!gpus || machine->numa_count > gpus)
        return BERTH_OK;
    berth_unknown unknown = {
        0, BERTH_UNKNOWN_AMOUNT, "memory",
        "the export has no NUMA nodes of GPU memory, which the kubelet counts and hwloc before 2.11 hides",
        "export the node with `berth collect`, or set HWLOC_KEEP_NVIDIA_GPU_NUMA_NODES=1 for lstopo"};
    return machine_assume(machine, unknown) ? BERTH_OK : FAIL_MEMORY(builder->error);
}

berth_status machine_builder_read_xml(struct machine_builder *builder, const char *text)
{
    const struct doc_source source = {builder->source, builder->log, builder->error};
    CLEANUP(freep) char *filtered = NULL;
    CLEANUP(hwloc_topology_destroyp) hwloc_topology_t topology = NULL;
    TRY(xml_filter(&source, text, &filtered));
    TRY(topology_new(&topology, builder->error));
    if (hwloc_topology_set_xmlbuffer(topology, filtered, (int)strlen(filtered) + 1) != 0 ||
        hwloc_topology_load(topology) != 0)
        return BUILDER_FAIL(builder,
                            "hwloc cannot read this XML; `HWLOC_XML_VERBOSE=1 lstopo -i FILE` says why");
    warn_of_absent(builder, "CPUs", hwloc_topology_get_complete_cpuset(topology),
                   hwloc_topology_get_topology_cpuset(topology));
    warn_of_absent(builder, "NUMA nodes", hwloc_topology_get_complete_nodeset(topology),
                   hwloc_topology_get_topology_nodeset(topology));
    TRY(machine_builder_read_topology(builder, topology));
    return note_hidden_gpu_memory(builder);
}
