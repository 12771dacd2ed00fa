/* Reading the small files of a tree of /sys. hwloc takes another root only from the environment, which a
 * library must not change. */
#pragma once

#include "topology/machine/mask.h"

enum {
    FOLDER_SIZE = 96
};

struct sysfs {
    struct machine_builder *builder;
    const char *root; /* the folder `sys` */
    struct arena arena;
};

/* A file that was asked for. */
struct sysfs_file {
    const char *path;
    const char *text; /* without white space at its end; NULL when there is no such file */
};

/* Reads the file at a formatted path below the root, if it is there. */
PRINTF_LIKE(3, 4)
MUST_USE berth_status sysfs_read(struct sysfs *sysfs, struct sysfs_file *file, const char *format, ...);

/* Each leaves its result as it was when the file is not there. */
MUST_USE berth_status sysfs_number(const struct sysfs *sysfs, const struct sysfs_file *file, int base,
                                   int64_t *number);
MUST_USE berth_status sysfs_list(struct sysfs *sysfs, const struct sysfs_file *file, struct mask *set);

/* Reads the set that `folder` has as a mask or as a list; empty when it has neither. */
MUST_USE berth_status sysfs_set(struct sysfs *sysfs, const char *folder, const char *mask_name,
                                const char *list_name, struct mask *set);

/* The names in a folder below the root that match a shell pattern; none when there is no such folder. */
MUST_USE berth_status sysfs_names(struct sysfs *sysfs, const char *folder, const char *pattern,
                                  const char ***names, size_t *count);

/* The numbers of the folders cpu0, cpu1... or node0, node1..., less those that `online` leaves out. */
MUST_USE berth_status sysfs_list_online(struct sysfs *sysfs, const char *folder, const char *pattern,
                                        struct mask *ids);

MUST_USE berth_status sysfs_read_numa(struct sysfs *sysfs, const struct mask *online);
MUST_USE berth_status sysfs_read_pci(struct sysfs *sysfs);
