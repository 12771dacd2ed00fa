/* The processes of a run. The one that the user started only passes on signals. Its child, the supervisor, is
 * in a process group of its own, so it is still there to clean up when the first is killed. The command is
 * the supervisor's child, back in the user's group, where the terminal reaches it. */
#pragma once

#include <signal.h>

#include "base/os.h"

struct supervisor {
    pid_t pid;            /* 0 in the supervisor itself */
    struct wakeup orders; /* a byte for each signal; closed when the first process is gone */
    pid_t user_group;
    sigset_t user_mask;
};

/* Returns in both processes. */
MUST_USE berth_status supervisor_fork(struct supervisor *supervisor, berth_error *error);

/* In the first process: passes on signals until the supervisor ends. Returns its status, as waitpid has it.
 */
int supervisor_wait(const struct supervisor *supervisor);

/* Runs in the command's process, before the command replaces it. */
typedef berth_status supervisor_preparation(const void *context, berth_error *error);

/* In the supervisor: runs the command, then ends all that it left behind. `ending` is as waitpid has it. */
MUST_USE berth_status supervisor_run(const struct supervisor *supervisor, char **command,
                                     supervisor_preparation *prepare, const void *context, int *ending,
                                     berth_error *error);

/* In the supervisor, before the command: the ending that a signal so far asks for, or 0. */
int supervisor_interruption(const struct supervisor *supervisor);

/* Dies of the signal that `ending` tells of, or else returns its exit status. */
int pass_on_ending(int ending);
