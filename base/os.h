/* The clock and deadlines, threads and their waits, descriptors and folders. */
#pragma once

#include <dirent.h>
#include <pthread.h>
#include <sys/types.h>

#include "base/error.h"

/* A deadline is a reading of clock_now(). */
#define DEADLINE_NEVER INT64_MAX
#define MILLISECOND INT64_C(1000000)

/* Monotonic nanoseconds. */
int64_t clock_now(void);

/* The deadline that is `timeout_ms` from now; DEADLINE_NEVER for 0. */
int64_t deadline_in(unsigned timeout_ms);

/* What is left until a deadline, as poll() takes it. */
int poll_timeout(int64_t deadline);

DEFINE_CLEANUP(pthread_mutex_t *, pthread_mutex_unlock)

/* Holds a mutex until the end of the block. */
#define LOCK(mutex)                                                                                          \
    __attribute__((unused)) CLEANUP(pthread_mutex_unlockp) pthread_mutex_t *locked_ =                        \
        (pthread_mutex_lock(mutex), (mutex))

/* pthread_cond_wait, but no longer than until the deadline. The condition needs no attributes. */
void condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

/* Lets one thread end the waits of others. It stays raised until wakeup_lower. `fd` is readable meanwhile. */
struct wakeup {
    int fd;
};

/* Sets `fd` to -1 if it fails, which wakeup_close accepts. */
MUST_USE berth_status wakeup_open(struct wakeup *wakeup, berth_error *error);
void wakeup_raise(const struct wakeup *wakeup);
void wakeup_lower(const struct wakeup *wakeup);
void wakeup_close(struct wakeup *wakeup);

/* True as soon as `wakeup`, which may be NULL, is raised; false at the deadline. */
bool wakeup_wait(const struct wakeup *wakeup, int64_t deadline);

/* Starts a thread that has every signal of the process blocked. `name` has at most 15 characters. */
MUST_USE berth_status thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                                   berth_error *error);

/* For CLEANUP on a descriptor that may be -1. Keeps errno. */
void close_fd(int *fd);
DEFINE_CLEANUP(DIR *, closedir)

/* Waits for room if it must. False, with errno set, when a write fails. */
MUST_USE bool write_all(int fd, const void *bytes, size_t length);

/* As mkdir -p, and each new folder is synced to disk. BERTH_CONFLICT if `path` is something else. */
MUST_USE berth_status ensure_folder(const char *path, mode_t mode, berth_error *error);

/* Opens a folder, and locks it until `fd` is closed. BERTH_CONFLICT if another has it locked. Close `fd`
 * after a failure too. */
MUST_USE berth_status lock_folder(const char *path, int *fd, berth_error *error);

/* Readers see the old file or the new, never a part. A file that is there keeps its owner and mode.
 * After a failure it is the old one, unless only the last step failed, which syncs the folder. */
MUST_USE berth_status replace_file(const char *path, const char *bytes, size_t length, mode_t mode,
                                   berth_error *error);
