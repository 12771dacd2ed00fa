#include "base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * (1000 * MILLISECOND) + now.tv_nsec;
}

int64_t deadline_in(unsigned timeout_ms)
{
    return timeout_ms ? clock_now() + timeout_ms * MILLISECOND : DEADLINE_NEVER;
}

int poll_timeout(int64_t deadline)
{
    if (deadline == DEADLINE_NEVER)
        return -1;
    int64_t left = deadline - clock_now();
    /* Rounded up: waking early would mean spinning. */
    return left <= 0 ? 0 : (int)MIN((left - 1) / MILLISECOND + 1, INT_MAX);
}

void condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline)
{
    const int64_t second = 1000 * MILLISECOND;
    if (deadline == DEADLINE_NEVER)
        pthread_cond_wait(condition, lock);
    else
        pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC,
                               &(struct timespec){deadline / second, deadline % second});
}

berth_status wakeup_open(struct wakeup *wakeup, berth_error *error)
{
    wakeup->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return wakeup->fd < 0 ? FAIL_ERRNO(error, "cannot make an event descriptor") : BERTH_OK;
}

void wakeup_raise(const struct wakeup *wakeup)
{
    eventfd_write(wakeup->fd, 1);
}

void wakeup_lower(const struct wakeup *wakeup)
{
    eventfd_t count;
    eventfd_read(wakeup->fd, &count);
}

void wakeup_close(struct wakeup *wakeup)
{
    close_fd(&wakeup->fd);
}

bool wakeup_wait(const struct wakeup *wakeup, int64_t deadline)
{
    struct pollfd watched = {.fd = wakeup ? wakeup->fd : -1, .events = POLLIN};
    do {
        if (poll(&watched, 1, poll_timeout(deadline)) > 0)
            return true;
    } while (clock_now() < deadline);
    return false;
}

struct thread_start {
    char name[16];
    void *(*run)(void *);
    void *argument;
};

/* A thread names itself: naming another opens a file in /proc, which a child process could inherit. */
static void *name_and_run(void *argument)
{
    struct thread_start start = *(struct thread_start *)argument;
    free(argument);
    pthread_setname_np(pthread_self(), start.name);
    return start.run(start.argument);
}

berth_status thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                          berth_error *error)
{
    struct thread_start *start = malloc(sizeof *start);
    if (!start)
        return FAIL_MEMORY(error);
    *start = (struct thread_start){.run = run, .argument = argument};
    snprintf(start->name, sizeof start->name, "%s", name);

    /* The mask is inherited, so there is no moment at which the new thread could take a signal. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, name_and_run, start);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        free(start);
        errno = failure;
        return FAIL_ERRNO(error, "cannot start a thread");
    }
    return BERTH_OK;
}

void close_fd(int *fd)
{
    int before = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = before;
}

bool write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

/* A new name is durable once the folder that has it is synced. Not every folder can be read, or synced. */
static berth_status sync_folder_of(const char *path, berth_error *error)
{
    char above[PATH_MAX];
    snprintf(above, sizeof above, "%s", path);
    CLEANUP(close_fd) int folder = open(dirname(above), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 ? errno != EACCES : fsync(folder) < 0 && errno != EINVAL)
        return FAIL_ERRNO(error, "cannot save %s to disk", path);
    return BERTH_OK;
}

static berth_status make_folder(const char *path, mode_t mode, berth_error *error)
{
    if (mkdir(path, mode) < 0)
        return errno == EEXIST ? BERTH_OK : FAIL_ERRNO(error, "cannot make the folder %s", path);
    return sync_folder_of(path, error);
}

berth_status ensure_folder(const char *path, mode_t mode, berth_error *error)
{
    CLEANUP(freep) char *folder = strdup(path);
    if (!folder)
        return FAIL_MEMORY(error);
    for (char *end = folder; *end;) {
        end = strchrnul(end + 1, '/');
        *end = '\0';
        TRY(make_folder(folder, mode, error));
        *end = path[end - folder];
    }
    struct stat file;
    if (stat(path, &file) < 0 || !S_ISDIR(file.st_mode))
        return FAIL(error, BERTH_CONFLICT, "%s exists and is not a folder", path);
    return BERTH_OK;
}

berth_status lock_folder(const char *path, int *fd, berth_error *error)
{
    *fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0)
        return FAIL_ERRNO(error, "cannot open the folder %s", path);
    if (flock(*fd, LOCK_EX | LOCK_NB) == 0)
        return BERTH_OK;
    if (errno != EWOULDBLOCK)
        return FAIL_ERRNO(error, "cannot lock %s", path);
    return FAIL(error, BERTH_CONFLICT,
                "another manager is using %s; stop it, or choose another root directory", path);
}

static bool copy_owner_and_mode(int fd, const char *path)
{
    struct stat old;
    if (stat(path, &old) < 0)
        return true;
    return (fchown(fd, old.st_uid, old.st_gid) == 0 || errno == EPERM) &&
           fchmod(fd, old.st_mode & ACCESSPERMS) == 0;
}

berth_status replace_file(const char *path, const char *bytes, size_t length, mode_t mode, berth_error *error)
{
    CLEANUP(text_free) struct text draft = {0};
    text_printf(&draft, "%s.%d.new", path, getpid());
    if (draft.failed)
        return FAIL_MEMORY(error);
    unlink(draft.data); /* left by a crash */
    CLEANUP(close_fd) int fd = open(draft.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0 && copy_owner_and_mode(fd, path) && write_all(fd, bytes, length) && fsync(fd) == 0 &&
        rename(draft.data, path) == 0)
        return sync_folder_of(path, error);
    berth_status status = FAIL_ERRNO(error, "cannot write %s", path);
    if (fd >= 0)
        unlink(draft.data);
    return status;
}
