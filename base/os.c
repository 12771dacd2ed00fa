#include "base/os.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <time.h>

#include "base/os.h"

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
