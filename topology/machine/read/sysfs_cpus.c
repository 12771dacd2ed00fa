/* Reads a tree of /sys and /proc, and its CPUs. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "topology/machine/read/sysfs.h"

#define CPUS "devices/system/cpu"

enum {
    MOST_CACHES = 10
};

berth_status sysfs_list_online(struct sysfs *sysfs, const char *folder, const char *pattern, struct mask *ids)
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
    TRY(sysfs_list_online(sysfs, CPUS, "cpu[0-9]*", online));
    FOR_EACH_BIT (id, online->words, CPU_WORDS) {
        struct cpu cpu = {.id = (uint32_t)id, .cache = NO_L3, .allowed = true};
        TRY(read_core_and_socket(sysfs, online, &cpu));
        TRY(read_l3(sysfs, &first_cpus_of_caches, &cpu));
        TRY(machine_builder_add_cpu(sysfs->builder, cpu));
    }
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
    TRY(sysfs_read_numa(&sysfs, &online));
    return sysfs_read_pci(&sysfs);
}
