/* A subPath is opened without leaving the volume, and that very file is bound to a path of berth's own. So a
 * link that a pod makes later cannot lead the runtime elsewhere. */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "admit/live/volumes/files.h"
#include "base/os.h"

enum {
    FOLDERS_UP_TO_POD = 3 /* pods/UID/volume-subpaths/NAME */
};

static int open_beneath(int top, const char *path)
{
    const struct open_how how = {O_PATH | O_CLOEXEC, .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, top, path, &how, sizeof how);
}

/* A folder that is missing is made in `parent`, with the mode of the volume's top whatever the umask. */
static int open_or_make(int top, const char *path, int parent, const char *name)
{
    int fd = open_beneath(top, path);
    struct stat volume;
    if (fd >= 0 || errno != ENOENT || fstat(top, &volume) < 0)
        return fd;
    bool made = mkdirat(parent, name, volume.st_mode & ALLPERMS) == 0;
    if (!made && errno != EEXIST)
        return -1;
    fd = open_beneath(top, path);
    if (fd >= 0 && made && chmod(fd_path(fd).text, volume.st_mode & ALLPERMS) < 0)
        close_fd(&fd);
    return fd;
}

/* Sets `fd` also when it fails. `path` is cut at each slash in turn. */
static berth_status open_sub_path(const char *volume, char *path, int *fd, berth_error *error)
{
    CLEANUP(close_fd) int top = open(volume, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (top < 0 || (*fd = open_beneath(top, ".")) < 0)
        return FAIL_ERRNO(error, "cannot open %s", volume);
    for (char *name = path, *end; *name; name = end + strspn(end, "/")) {
        end = strchrnul(name, '/');
        char cut = *end;
        *end = '\0';
        CLEANUP(close_fd) int parent = *fd;
        *fd = open_or_make(top, path, parent, name);
        if (*fd < 0 && errno == EXDEV)
            return FAIL(error, BERTH_CONFLICT, "%s is a link that leads out of the volume", path);
        if (*fd < 0)
            return FAIL_ERRNO(error, "cannot open or make %s", path);
        *end = cut;
    }
    return BERTH_OK;
}

static berth_status unbind(const char *place, berth_error *error)
{
    while (umount2(place, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
        continue;
    return remove(place) == 0 || errno == ENOENT ? BERTH_OK : FAIL_ERRNO(error, "cannot unmount %s", place);
}

static berth_status bind_to(int fd, const char *folder, const char *place, berth_error *error)
{
    struct stat file, bound;
    if (fstat(fd, &file) < 0)
        return FAIL_ERRNO(error, "cannot look at it");
    if (lstat(place, &bound) == 0 && bound.st_dev == file.st_dev && bound.st_ino == file.st_ino)
        return BERTH_OK;
    TRY(unbind(place, error));
    TRY(make_volume_folder(folder, error));
    if ((S_ISDIR(file.st_mode) ? mkdir(place, 0750) : mknod(place, S_IFREG | 0640, 0)) < 0 && errno != EEXIST)
        return FAIL_ERRNO(error, "cannot make %s", place);
    if (mount(fd_path(fd).text, place, NULL, MS_BIND, NULL) < 0)
        return FAIL_ERRNO(error, "cannot bind it to %s, for which berth needs CAP_SYS_ADMIN", place);
    return BERTH_OK;
}

static const char *name_place(const Saved__Volume *volume, size_t index, struct arena *arena)
{
    return arena_printf(arena, "%s/%zu", volume->sub_paths_folder, index);
}

berth_status sub_path_bind(const Saved__Volume *volume, size_t index, struct arena *arena, const char **path,
                           berth_error *error)
{
    CLEANUP(close_fd) int fd = -1;
    char *sub_path = arena_strdup(arena, volume->mounts[index]->sub_path);
    if (!sub_path || !(*path = name_place(volume, index, arena)))
        return FAIL_MEMORY(error);
    berth_status status = open_sub_path(volume->target_path, sub_path, &fd, error);
    if (status == BERTH_OK)
        status = bind_to(fd, volume->sub_paths_folder, *path, error);
    return error_wrap(error, status, "volume %s, subPath %s", volume->name, volume->mounts[index]->sub_path);
}

berth_status sub_paths_unbind(const Saved__Volume *volume, berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    for (size_t i = 0; i < volume->n_mounts; i++) {
        if (!volume->mounts[i]->sub_path)
            continue;
        const char *place = name_place(volume, i, &arena);
        TRY(place ? unbind(place, error) : FAIL_MEMORY(error));
    }
    remove_empty_folders(volume->sub_paths_folder, FOLDERS_UP_TO_POD);
    return BERTH_OK;
}
