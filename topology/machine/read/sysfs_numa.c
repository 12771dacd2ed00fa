/* Reads the NUMA nodes of a tree of /sys and /proc: their memory, hugepages and distances. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "topology/machine/change.h"
#include "topology/machine/read/sysfs.h"

#define NODES "devices/system/node"

static uint64_t kibibytes(const char *number)
{
    return MIN(strtoull(number, NULL, 10), UINT64_MAX >> 10) << 10;
}

/* What follows a label in a meminfo file, or NULL. */
static const char *field_of(const struct sysfs_file *meminfo, const char *label)
{
    const char *found = meminfo->text ? strstr(meminfo->text, label) : NULL;
    return found ? found + strlen(label) : NULL;
}

static berth_status read_hugepages(struct sysfs *sysfs, const char *parent, numa_index index)
{
    char folder[2 * FOLDER_SIZE];
    const char **names;
    size_t size_count;
    snprintf(folder, sizeof folder, "%s/hugepages", parent);
    TRY(sysfs_names(sysfs, folder, "hugepages-*kB", &names, &size_count));
    for (size_t i = 0; i < size_count; i++) {
        struct sysfs_file file;
        int64_t count = 0;
        TRY(sysfs_read(sysfs, &file, "%s/%s/nr_hugepages", folder, names[i]));
        TRY(sysfs_number(sysfs, &file, 10, &count));
        TRY(machine_builder_add_pages(sysfs->builder, index, kibibytes(names[i] + strlen("hugepages-")),
                                      (uint64_t)count));
    }
    return BERTH_OK;
}

/* `complete` says whether the copy has the node's memory. */
static berth_status read_node(struct sysfs *sysfs, uint32_t id, const struct mask *online, bool *complete)
{
    char folder[FOLDER_SIZE];
    struct sysfs_file meminfo;
    struct mask cpus;
    numa_index index;
    snprintf(folder, sizeof folder, NODES "/node%u", id);
    TRY(sysfs_read(sysfs, &meminfo, "%s/meminfo", folder));
    TRY(sysfs_set(sysfs, folder, "cpumap", "cpulist", &cpus));
    const char *total = field_of(&meminfo, "MemTotal:");
    TRY(machine_builder_add_numa(sysfs->builder, id, total ? kibibytes(total) : 0, &index));
    bits_intersect(cpus.words, online->words, CPU_WORDS);
    memcpy(sysfs->builder->local_cpus[index], cpus.words, sizeof cpus.words);
    if (index && *complete != (total != NULL))
        return FAIL_AT(sysfs->builder->error, meminfo.path, 0,
                       "the copy is incomplete: only some NUMA nodes have MemTotal");
    *complete = total;
    return total ? read_hugepages(sysfs, folder, index) : BERTH_OK;
}

static berth_status read_distances(struct sysfs *sysfs, struct numa_node *node)
{
    struct sysfs_file file;
    int count = sysfs->builder->machine->numa_count;
    TRY(sysfs_read(sysfs, &file, NODES "/node%u/distance", node->id));
    sysfs->builder->machine->lacks_distances |= !file.text;
    const char *at = file.text;
    for (numa_index to = 0; at && to < count; to++) {
        char *end;
        unsigned long distance = strtoul(at, &end, 10);
        if (end == at || distance > MAX_FIRMWARE_DISTANCE)
            return FAIL_AT(sysfs->builder->error, file.path, 0, "expected %d distances", count);
        node->distances[to] = (uint32_t)distance;
        at = end;
    }
    return BERTH_OK;
}

static berth_status assume(struct sysfs *sysfs, berth_unknown_kind kind, const char *resource,
                           const char *message)
{
    berth_unknown unknown = {0, kind, resource, message,
                             "export the node with `berth collect` or `lstopo --disallowed --whole-io`"};
    return machine_assume(sysfs->builder->machine, unknown) ? BERTH_OK : FAIL_MEMORY(sysfs->builder->error);
}

/* OpenShift's sysinfo archive has cAdvisor's machine info beside the tree. */
static berth_status take_memory_from_cadvisor(struct sysfs *sysfs, bool *taken)
{
    berth_machine *machine = sysfs->builder->machine;
    CLEANUP(berth_machine_freep) berth_machine *info = NULL;
    const char *path = arena_printf(&sysfs->arena, "%s/../machineinfo.json", sysfs->root);
    struct stat file;
    if (!path)
        return FAIL_MEMORY(sysfs->builder->error);
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return BERTH_OK;
    TRY(berth_machine_open(path, NULL, &info, sysfs->builder->error));
    *taken = info->numa_count == machine->numa_count;
    for (numa_index node = 0; *taken && node < machine->numa_count; node++)
        machine->numa[node].memory = info->numa[node].memory;
    return BERTH_OK;
}

/* /proc/meminfo counts the hugepages of the default size, and the bytes of all. */
static berth_status share_out_hugepages(struct sysfs *sysfs, const struct sysfs_file *meminfo, numa_set nodes)
{
    const char *pages = field_of(meminfo, "HugePages_Total:"), *size = field_of(meminfo, "Hugepagesize:"),
               *all = field_of(meminfo, "Hugetlb:");
    uint64_t count = pages && size ? strtoull(pages, NULL, 10) : 0, width = (uint64_t)numa_width(nodes),
             turn = 0;
    FOR_EACH_NUMA (node, count ? nodes : 0)
        TRY(machine_builder_add_pages(sysfs->builder, node, kibibytes(size),
                                      count / width + (turn++ < count % width)));
    if (!all || kibibytes(all) != (count ? count * kibibytes(size) : 0))
        return assume(
            sysfs, BERTH_UNKNOWN_AMOUNT, "hugepages",
            "the copy of /sys has no hugepages, so only those that /proc/meminfo counts are assumed");
    if (count && width > 1)
        return assume(sysfs, BERTH_UNKNOWN_PLACE, "hugepages",
                      "the copy of /sys has no hugepages of each NUMA node, so they are shared out evenly");
    return BERTH_OK;
}

/* Gives the memory of the whole machine to the NUMA nodes that have CPUs. */
static berth_status share_out_memory(struct sysfs *sysfs, bool has_numa)
{
    berth_machine *machine = sysfs->builder->machine;
    struct sysfs_file meminfo;
    bool exact = false;
    numa_set nodes = 0;
    for (numa_index node = 0; node < machine->numa_count; node++)
        nodes |= bits_count(sysfs->builder->local_cpus[node], CPU_WORDS) ? numa_only(node) : 0;
    TRY(sysfs_read(sysfs, &meminfo, "../proc/meminfo"));
    TRY(take_memory_from_cadvisor(sysfs, &exact));
    const char *total = field_of(&meminfo, "MemTotal:");
    if (!nodes || (!exact && (!total || kibibytes(total) > MAX_NUMA_MEMORY)))
        return FAIL_AT(sysfs->builder->error, meminfo.path, 0, "the copy is incomplete: MemTotal is missing");
    FOR_EACH_NUMA (node, exact ? 0 : nodes)
        machine->numa[node].memory = (int64_t)kibibytes(total) / numa_width(nodes);
    if (!exact && machine->numa_count > 1)
        TRY(assume(sysfs, BERTH_UNKNOWN_PLACE, "memory",
                   "the copy of /sys has no meminfo of each NUMA node, so the machine's memory is shared out "
                   "evenly"));
    return has_numa ? share_out_hugepages(sysfs, &meminfo, nodes) : read_hugepages(sysfs, "kernel/mm", 0);
}

berth_status sysfs_read_numa(struct sysfs *sysfs, const struct mask *online)
{
    struct machine_builder *builder = sysfs->builder;
    struct mask ids;
    numa_index index;
    bool complete = false;
    TRY(sysfs_list_online(sysfs, NODES, "node[0-9]*", &ids));
    bool has_numa = mask_first(&ids) != NO_BIT;
    FOR_EACH_BIT (id, ids.words, CPU_WORDS)
        TRY(read_node(sysfs, (uint32_t)id, online, &complete));
    if (!has_numa) {
        TRY(machine_builder_add_numa(builder, 0, 0, &index));
        memcpy(builder->local_cpus[index], online->words, sizeof online->words);
    }
    if (!complete)
        TRY(share_out_memory(sysfs, has_numa));
    for (index = 0; index < builder->machine->numa_count; index++)
        TRY(read_distances(sysfs, &builder->machine->numa[index]));
    machine_builder_place_memory_nodes(builder);
    return BERTH_OK;
}
