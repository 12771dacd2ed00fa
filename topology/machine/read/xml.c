/* Reads hwloc XML. */
#include <string.h>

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
    return machine_builder_read_topology(builder, topology);
}
