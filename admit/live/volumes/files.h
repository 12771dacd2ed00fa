/* What berth itself does to a published volume's files. Any of it may block, so hold no lock. */
#pragma once

#include <stdio.h>

#include "admit/state/codec.h"

/* fs_group.c: gives every file of the volume the pod's group, and that group access. */
MUST_USE berth_status fs_group_apply(const Saved__Volume *volume, berth_error *error);

/* sub_path.c: binds the subPath of the mount at `index` aside, and sets `path`, in `arena`, to where. */
MUST_USE berth_status sub_path_bind(const Saved__Volume *volume, size_t index, struct arena *arena,
                                    const char **path, berth_error *error);
MUST_USE berth_status sub_paths_unbind(const Saved__Volume *volume, berth_error *error);

/* folders.c: makes a folder, with those above it. */
MUST_USE berth_status make_volume_folder(const char *path, berth_error *error);

/* Removes `path`, and then the folders above it, `count` in all, as long as they are absent or empty. */
void remove_empty_folders(const char *path, int count);

/* A name for the very file that a descriptor stands for, whatever has become of its path. */
struct fd_path {
    char text[sizeof "/proc/self/fd/2147483647"];
};

static inline struct fd_path fd_path(int fd)
{
    struct fd_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}
