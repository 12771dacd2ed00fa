/* The processes of a run. The first, which the user started, passes signals on to its child, the supervisor.
 * That has a process group of its own, so either of the two is left to clean up when the other is killed. The
 * command is the supervisor's child, back in the user's group, where the terminal reaches it. */
#pragma once

#include <signal.h>
#include <stdatomic.h>

#include "base/os.h"

struct supervisor {
    pid_t pid;                 /* 0 in the supervisor itself */
    struct wakeup signals;     /* a byte for each signal; closed when the first process is gone */
    atomic_int *command_state; /* shared by both: not started, running, or its wait status */
    pid_t user_group;
    sigset_t user_mask;
};

/* Returns in both processes. */
MUST_USE berth_status supervisor_fork(struct supervisor *supervisor, berth_error *error);

/* In the first process: passes on signals until the supervisor ends, and gives the run's wait status. After a
 * signal it waits only for the command: false says that the supervisor is still waiting for the agent, and
 * will release the pod by itself. */
bool supervisor_wait(const struct supervisor *supervisor, int *wait_status);

/* Runs in the command's process, before exec. */
typedef berth_status supervisor_preparation(const void *context, berth_error *error);

/* In the supervisor: runs the command, then kills every process that it left behind. */
MUST_USE berth_status supervisor_run(const struct supervisor *supervisor, char **command,
                                     supervisor_preparation *prepare, const void *context, int *wait_status,
                                     berth_error *error);

/* In the supervisor, before the command: the signal that has come so far, as a wait status; or 0. */
int supervisor_interruption(const struct supervisor *supervisor);

/* Returns the exit status in `wait_status`, or dies of the signal in it. */
int exit_like(int wait_status);
