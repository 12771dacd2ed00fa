/* The clock and deadlines, threads, descriptors, and the wakeup with which one thread ends the waits of
 * others. */
#pragma once

#include <pthread.h>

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

/* Once raised it stays raised, until wakeup_lower. `fd` is readable meanwhile. */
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
