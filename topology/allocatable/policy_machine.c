/* A machine as it is under a policy: without the CPUs that a PerformanceProfile takes offline, and with the
 * gaps in its description that only this policy makes matter. */
#include "base/id_list.h"
#include "topology/allocatable/allocatable.h"
#include "topology/machine/change.h"

static bool sets_pages(const berth_config *config, int64_t size)
{
    for (EACH_OF(page, config->origin.pages, config->origin.page_count))
        if (page->page_size == size)
            return true;
    return false;
}

/* Pages that the profile does not list go at the reboot, unless something else sets them up. */
static bool doubt_other_pages(berth_machine *machine, const berth_config *config)
{
    for (int slot = 0; slot < machine->page_size_count; slot++) {
        int64_t size = machine->page_sizes[slot], count = 0;
        for (numa_index numa = 0; numa < machine->numa_count; numa++)
            count += machine->numa[numa].pages[slot];
        if (!count || sets_pages(config, size))
            continue;
        berth_unknown unknown = {
            .kind = BERTH_UNKNOWN_AMOUNT,
            .resources = arena_printf(&machine->arena, "hugepages-%s", BYTES_TEXT(size)),
            .message =
                arena_printf(&machine->arena,
                             "the machine has hugepages of %s, which %s does not set up; berth keeps them, "
                             "but they go at the reboot unless something else does",
                             BYTES_TEXT(size), config->file),
            .remedy = "list that size in spec.hugepages.pages, with a count of 0 if there are to be none"};
        if (!unknown.resources || !machine_assume(machine, unknown))
            return false;
    }
    return true;
}

static bool needs_distances(const berth_machine *machine, const berth_config *config)
{
    return machine->lacks_distances && machine->numa_count > 2 &&
           (config->prefer_closest || !config->kubelet_policy);
}

static bool needs_caches(const berth_machine *machine, const berth_config *config)
{
    return machine->lacks_caches && config->cpu_options.align_by_uncore_cache;
}

static berth_status apply(berth_machine *machine, const void *context, berth_error *error)
{
    const berth_config *config = context;
    bool kept = true;
    if (config->origin.lists_all_pages || config->origin.page_count)
        machine_forget_unknowns(machine, "hugepages");
    if (config->origin.lists_all_pages)
        kept &= doubt_other_pages(machine, config);
    if (needs_distances(machine, config))
        kept &= machine_assume(
            machine,
            (berth_unknown){0, BERTH_UNKNOWN_PLACE, "cpu,memory,hugepages,devices",
                            "nothing gives the distances between NUMA nodes, so all are taken to be equal",
                            "add the output of `numactl -H` to the machine"});
    if (needs_caches(machine, config))
        kept &= machine_assume(
            machine,
            (berth_unknown){0, BERTH_UNKNOWN_PLACE, "cpu",
                            "nothing says which CPUs share an L3 cache, so those of a socket are taken to",
                            "add the output of `lscpu -e` to the machine"});
    machine_drop_cpus(machine, config->origin.offlined_cpus);
    if (!machine->cpu_count)
        return FAIL_AT(error, config->file, 0, "cpu.offlined leaves the machine no CPU");
    return kept ? BERTH_OK : FAIL_MEMORY(error);
}

berth_status machine_under_policy(const berth_machine *machine, const berth_config *config,
                                  berth_machine **result, berth_error *error)
{
    machine = machine_as_read(machine);
    const struct policy_origin *origin = &config->origin;
    if (origin->offlined_cpus.count || origin->lists_all_pages || origin->page_count ||
        needs_distances(machine, config) || needs_caches(machine, config))
        return machine_derive(machine, apply, config, result, error);
    *result = machine_retain(machine);
    return BERTH_OK;
}
