/* The folders around a volume's mounts. Nothing is removed recursively: the volume may still be mounted. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "admit/live/volumes/files.h"
#include "base/os.h"

enum {
    FOLDER_MODE = 0750,
    MOST_TRIES = 3,
};

berth_status make_volume_folder(const char *path, berth_error *error)
{
    /* The teardown of another volume may remove a folder above this one between two steps. */
    berth_status status = BERTH_SYSTEM_ERROR;
    for (int tries = 0; status == BERTH_SYSTEM_ERROR && tries < MOST_TRIES; tries++)
        status = ensure_folder(path, FOLDER_MODE, error);
    return status;
}

void remove_empty_folders(const char *path, int count)
{
    char copy[PATH_MAX];
    if (snprintf(copy, sizeof copy, "%s", path) >= (int)sizeof copy)
        return;
    for (char *folder = copy; count-- && (rmdir(folder) == 0 || errno == ENOENT);)
        folder = dirname(folder);
}
