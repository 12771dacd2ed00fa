#include "tools/berth/live/run_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os.h"

berth_status open_shared_folder(const char *root, const char *name, int *fd, berth_error *error)
{
    CLEANUP(close_fd) int above = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (above < 0 || fstat(above, &status) < 0)
        return FAIL_ERRNO(error, "%s", root);
    mode_t mask = umask(0);
    bool made = mkdirat(above, name, status.st_mode & ACCESSPERMS) == 0 || errno == EEXIST;
    umask(mask);
    *fd = made ? openat(above, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    return *fd < 0 ? FAIL_ERRNO(error, "%s/%s", root, name) : BERTH_OK;
}

berth_status run_lock_take(int folder, const char *uid, int *lock, berth_error *error)
{
    mode_t mask = umask(0);
    int fd = *lock =
        openat(folder, uid, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IRGRP | S_IROTH);
    umask(mask);
    struct stat file;
    if (fd < 0 ? errno != EEXIST : flock(fd, LOCK_EX) < 0 || fstat(fd, &file) < 0 || fsync(folder) < 0)
        return FAIL_ERRNO(error, "cannot record the run in " RUN_LOCK_FOLDER "/%s", uid);
    /* Before it was locked, another run may have deleted it as stale. */
    if (fd >= 0 && file.st_nlink)
        return BERTH_OK;
    close_fd(lock);
    return FAIL(error, BERTH_CONFLICT, "another run has the uid %s", uid);
}

static berth_status sweep_one(int folder, const char *uid, run_lock_visitor *visit, void *context,
                              berth_error *error)
{
    CLEANUP(close_fd) int fd = openat(folder, uid, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return BERTH_OK;
    /* In doubt, a run keeps what it has. */
    bool alive = fd < 0 || flock(fd, LOCK_SH | LOCK_NB) < 0;
    TRY(visit(context, uid, alive, error));
    if (!alive)
        unlinkat(folder, uid, 0);
    return BERTH_OK;
}

berth_status run_locks_sweep(int folder, run_lock_visitor *visit, void *context, berth_error *error)
{
    int fd = openat(folder, ".", O_RDONLY | O_CLOEXEC);
    CLEANUP(closedirp) DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream)
        close_fd(&fd);
    for (const struct dirent *entry; stream && (errno = 0, entry = readdir(stream));)
        if (entry->d_name[0] != '.')
            TRY(sweep_one(folder, entry->d_name, visit, context, error));
    return errno ? FAIL_ERRNO(error, "cannot list the runs") : BERTH_OK;
}
