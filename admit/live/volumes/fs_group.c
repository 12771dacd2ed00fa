/* Applies a pod's fsGroup. Other pods may be changing the volume, so each file is handled through a
 * descriptor, and no link is followed. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "admit/live/volumes/files.h"
#include "base/os.h"

enum {
    FILE_BITS = 0660,
    FOLDER_BITS = S_ISGID | 0770,
    DEEPEST_FOLDER = 400, /* each level keeps two descriptors open */
};

static berth_status change_tree(int parent, const char *name, gid_t group, int depth, berth_error *error);

static berth_status change_entries(int fd, const char *name, gid_t group, int depth, berth_error *error)
{
    if (depth == DEEPEST_FOLDER)
        return FAIL(error, BERTH_SYSTEM_ERROR, "%s lies more than %d folders deep", name, DEEPEST_FOLDER);
    CLEANUP(closedirp) DIR *folder = opendir(fd_path(fd).text);
    if (!folder)
        return FAIL_ERRNO(error, "cannot list %s", name);
    for (const struct dirent *entry; (errno = 0, entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            TRY(change_tree(fd, entry->d_name, group, depth + 1, error));
    return errno ? FAIL_ERRNO(error, "cannot list %s", name) : BERTH_OK;
}

/* A folder comes after its entries, so a top that is right stands for a whole tree. */
static berth_status change_tree(int parent, const char *name, gid_t group, int depth, berth_error *error)
{
    CLEANUP(close_fd) int fd = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat file;
    if (fd < 0 && errno == ENOENT && depth)
        return BERTH_OK;
    if (fd < 0 || fstat(fd, &file) < 0)
        return FAIL_ERRNO(error, "cannot open %s", name);
    if (S_ISDIR(file.st_mode))
        TRY(change_entries(fd, name, group, depth, error));
    mode_t mode = (file.st_mode & ALLPERMS) | (S_ISDIR(file.st_mode) ? FOLDER_BITS : FILE_BITS);
    if (fchownat(fd, "", (uid_t)-1, group, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) < 0 ||
        (!S_ISLNK(file.st_mode) && chmod(fd_path(fd).text, mode) < 0))
        return FAIL_ERRNO(error, "cannot change %s", name);
    return BERTH_OK;
}

berth_status fs_group_apply(const Saved__Volume *volume, berth_error *error)
{
    struct stat top;
    if (volume->only_on_root_mismatch && lstat(volume->target_path, &top) == 0 &&
        top.st_gid == volume->fs_group && (top.st_mode & FOLDER_BITS) == FOLDER_BITS)
        return BERTH_OK;
    return change_tree(AT_FDCWD, volume->target_path, volume->fs_group, 0, error);
}
