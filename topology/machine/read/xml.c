/* Reads hwloc XML. */
#include <string.h>

#include "topology/machine/change.h"
#include "topology/machine/hwloc_topology.h"
#include "topology/machine/read/xml_filter.h"

/* The XML does not say whether they are offline, or were outside lstopo's cgroup. */
static berth_status note_absent(struct machine_builder *builder, const char *what, const char *resources,
                                hwloc_const_bitmap_t complete, hwloc_const_bitmap_t present)
{
    CLEANUP(hwloc_bitmap_freep) hwloc_bitmap_t absent = hwloc_bitmap_alloc();
    if (!absent || hwloc_bitmap_andnot(absent, complete, present) != 0)
        return FAIL_MEMORY(builder->error);
    if (hwloc_bitmap_iszero(absent))
        return BERTH_OK;
    char list[256];
    hwloc_bitmap_list_snprintf(list, sizeof list, absent);
    berth_unknown unknown = {
        0, BERTH_UNKNOWN_MORE, resources,
        arena_printf(&builder->machine->arena,
                     "%s lacks %s %s; they count as offline, but lstopo may have run in a container",
                     builder->source, what, list),
        "run lstopo again with --disallowed; if they are offline, `berth collect` writes a machine.xml "
        "without them"};
    if (unknown.message)
        log_printf(builder->log, BERTH_LOG_WARNING, "%s; %s", unknown.message, unknown.remedy);
    return machine_assume(builder->machine, unknown) ? BERTH_OK : FAIL_MEMORY(builder->error);
}

/* With SMT off, each core has one thread, and the others are listed as absent. */
static bool has_smt_off(hwloc_topology_t topology)
{
    int present = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    return present > 0 && present == hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) &&
           hwloc_bitmap_weight(hwloc_topology_get_complete_cpuset(topology)) == 2 * present;
}

/* On Grace Hopper and Grace Blackwell, each GPU's memory is eight NUMA nodes. */
static berth_status note_hidden_gpu_memory(struct machine_builder *builder)
{
    /* Three of GH200, then GB200 and GB300, as in Linux's driver nvgrace-gpu. */
    static const uint32_t superchip_gpus[] = {0x2342, 0x2345, 0x2348, 0x2941, 0x31c2};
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
    TRY(machine_builder_read_topology(builder, topology));
    if (!has_smt_off(topology))
        TRY(note_absent(builder, "CPUs", "cpu", hwloc_topology_get_complete_cpuset(topology),
                        hwloc_topology_get_topology_cpuset(topology)));
    TRY(note_absent(builder, "NUMA nodes", "memory,hugepages", hwloc_topology_get_complete_nodeset(topology),
                    hwloc_topology_get_topology_nodeset(topology)));
    return note_hidden_gpu_memory(builder);
}
