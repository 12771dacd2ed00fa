/* Reads the CPUs and NUMA nodes of a copied or mounted tree of /sys and /proc. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "topology/machine/read/sysfs.h"

#define CPUS "devices/system/cpu"
#define NODES "devices/system/node"

enum {
    FOLDER_SIZE = 96,
    MOST_CACHES = 10,
};

/* The numbers of the folders cpu0, cpu1... or node0, node1..., less those that `online` leaves out. */
static berth_status list_online(struct sysfs *sysfs, const char *folder, const char *pattern,
                                struct mask *ids)
{
    const char **names;
    size_t count;
    struct sysfs_file online;
    *ids = (struct mask){0};
    TRY(sysfs_read(sysfs, &online, "%s/online", folder));
    if (online.text)
        return sysfs_list(sysfs, &online, ids);
    TRY(sysfs_names(sysfs, folder, pattern, &names, &count));
    for (size_t i = 0; i < count; i++) {
        unsigned long id = strtoul(names[i] + strcspn(pattern, "["), NULL, 10);
        if (id >= BERTH_MAX_CPUS)
            return BUILDER_FAIL(sysfs->builder, "%s is past the limit of %d", names[i], BERTH_MAX_CPUS);
        TRY(sysfs_read(sysfs, &online, "%s/%s/online", folder, names[i]));
        if (!online.text || strcmp(online.text, "0") != 0)
            bits_set(ids->words, id);
    }
    return BERTH_OK;
}

/* A kernel that gives caches no ids has them numbered in the order of their lowest CPUs. */
static berth_status read_l3_id(struct sysfs *sysfs, const char *folder, struct mask *first_cpus, uint32_t *l3)
{
    struct sysfs_file file;
    struct mask shared;
    int64_t id = -1;
    TRY(sysfs_read(sysfs, &file, "%s/id", folder));
    TRY(sysfs_number(sysfs, &file, 10, &id));
    *l3 = (uint32_t)id;
    if (id >= 0)
        return BERTH_OK;
    TRY(sysfs_set(sysfs, folder, "shared_cpu_map", "shared_cpu_list", &shared));
    size_t first = mask_first(&shared);
    if (first == NO_BIT)
        return BERTH_OK;
    bits_set(first_cpus->words, first);
    *l3 = 0;
    FOR_EACH_BIT (other, first_cpus->words, CPU_WORDS)
        *l3 += other < first;
    return BERTH_OK;
}

static berth_status read_l3(struct sysfs *sysfs, struct mask *first_cpus, struct cpu *cpu)
{
    for (int index = 0; index < MOST_CACHES; index++) {
        char folder[FOLDER_SIZE];
        struct sysfs_file level;
        snprintf(folder, sizeof folder, CPUS "/cpu%u/cache/index%d", cpu->id, index);
        TRY(sysfs_read(sysfs, &level, "%s/level", folder));
        if (level.text && strcmp(level.text, "3") == 0)
            return read_l3_id(sysfs, folder, first_cpus, &cpu->cache);
    }
    return BERTH_OK;
}

static berth_status read_core_and_socket(struct sysfs *sysfs, const struct mask *online, struct cpu *cpu)
{
    char folder[FOLDER_SIZE];
    struct mask threads;
    struct sysfs_file package;
    int64_t socket = 0;
    snprintf(folder, sizeof folder, CPUS "/cpu%u/topology", cpu->id);
    TRY(sysfs_set(sysfs, folder, "core_cpus", "core_cpus_list", &threads));
    if (mask_first(&threads) == NO_BIT)
        TRY(sysfs_set(sysfs, folder, "thread_siblings", "thread_siblings_list", &threads));
    TRY(sysfs_read(sysfs, &package, "%s/physical_package_id", folder));
    if (!package.text || !bits_has(threads.words, cpu->id))
        return BUILDER_FAIL(sysfs->builder,
                            "the copy is incomplete: %s lacks physical_package_id or core_cpus", folder);
    TRY(sysfs_number(sysfs, &package, 10, &socket));
    cpu->socket = (uint32_t)MAX(socket, 0);
    bits_intersect(threads.words, online->words, CPU_WORDS);
    cpu->core = (uint32_t)mask_first(&threads);
    return BERTH_OK;
}

static berth_status read_cpus(struct sysfs *sysfs, struct mask *online)
{
    struct mask first_cpus_of_caches = {0};
    TRY(list_online(sysfs, CPUS, "cpu[0-9]*", online));
    FOR_EACH_BIT (id, online->words, CPU_WORDS) {
        struct cpu cpu = {.id = (uint32_t)id, .cache = NO_L3, .allowed = true};
        TRY(read_core_and_socket(sysfs, online, &cpu));
        TRY(read_l3(sysfs, &first_cpus_of_caches, &cpu));
        TRY(machine_builder_add_cpu(sysfs->builder, cpu));
    }
    return BERTH_OK;
}

static uint64_t kibibytes(const char *number)
{
    return MIN(strtoull(number, NULL, 10), UINT64_MAX >> 10) << 10;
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

static berth_status add_node(struct sysfs *sysfs, uint32_t id, const struct sysfs_file *meminfo,
                             const struct mask *cpus, const char *pages_folder)
{
    const char *total = meminfo->text ? strstr(meminfo->text, "MemTotal:") : NULL;
    if (!total)
        return FAIL_AT(sysfs->builder->error, meminfo->path, 0,
                       "the copy is incomplete: MemTotal is missing");
    numa_index index;
    TRY(machine_builder_add_numa(sysfs->builder, id, kibibytes(total + strlen("MemTotal:")), &index));
    memcpy(sysfs->builder->local_cpus[index], cpus->words, sizeof cpus->words);
    return read_hugepages(sysfs, pages_folder, index);
}

static berth_status read_node(struct sysfs *sysfs, uint32_t id, const struct mask *online)
{
    char folder[FOLDER_SIZE];
    struct sysfs_file meminfo;
    struct mask cpus;
    snprintf(folder, sizeof folder, NODES "/node%u", id);
    TRY(sysfs_read(sysfs, &meminfo, "%s/meminfo", folder));
    TRY(sysfs_set(sysfs, folder, "cpumap", "cpulist", &cpus));
    bits_intersect(cpus.words, online->words, CPU_WORDS);
    return add_node(sysfs, id, &meminfo, &cpus, folder);
}

static berth_status read_distances(struct sysfs *sysfs, struct numa_node *node)
{
    struct sysfs_file file;
    int count = sysfs->builder->machine->numa_count;
    TRY(sysfs_read(sysfs, &file, NODES "/node%u/distance", node->id));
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

/* A node without CPUs is local to the nearest that has some. Only lower ids count, which keep their CPUs. */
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

static berth_status read_nodes(struct sysfs *sysfs, const struct mask *online)
{
    struct machine_builder *builder = sysfs->builder;
    struct mask ids;
    TRY(list_online(sysfs, NODES, "node[0-9]*", &ids));
    if (mask_first(&ids) == NO_BIT) {
        struct sysfs_file meminfo;
        TRY(sysfs_read(sysfs, &meminfo, "../proc/meminfo"));
        return add_node(sysfs, 0, &meminfo, online, "kernel/mm");
    }
    FOR_EACH_BIT (id, ids.words, CPU_WORDS)
        TRY(read_node(sysfs, (uint32_t)id, online));
    numa_set with_cpus = 0;
    for (numa_index node = 0; node < builder->machine->numa_count; node++) {
        TRY(read_distances(sysfs, &builder->machine->numa[node]));
        if (bits_count(builder->local_cpus[node], CPU_WORDS))
            with_cpus |= numa_only(node);
    }
    FOR_EACH_NUMA (node, numa_below(builder->machine->numa_count) & ~with_cpus)
        place_memory_node(builder, node, with_cpus);
    return BERTH_OK;
}

/* Takes the folder that holds `sys`, or `sys` itself. */
static berth_status find_sys(struct sysfs *sysfs, const char *root)
{
    static const char *const places[] = {"/sys", ""};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        sysfs->root = arena_printf(&sysfs->arena, "%s%s", root, places[i]);
        const char *cpus = arena_printf(&sysfs->arena, "%s%s/" CPUS, root, places[i]);
        if (!sysfs->root || !cpus)
            return FAIL_MEMORY(sysfs->builder->error);
        if (access(cpus, F_OK) == 0)
            return BERTH_OK;
    }
    return BUILDER_FAIL(sysfs->builder, "is no tree of /sys and /proc: it has no sys/" CPUS);
}

static void sysfs_free(struct sysfs *sysfs)
{
    arena_free(&sysfs->arena);
}

berth_status machine_builder_read_tree(struct machine_builder *builder, const char *root)
{
    CLEANUP(sysfs_free) struct sysfs sysfs = {.builder = builder};
    struct mask online;
    TRY(find_sys(&sysfs, root));
    TRY(read_cpus(&sysfs, &online));
    TRY(read_nodes(&sysfs, &online));
    return sysfs_read_pci(&sysfs);
}
