#include "tools/berth/live/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os.h"
#include "tools/common/options.h"
#include "tools/common/output.h"

enum {
    TO_WHOLE_GROUP = 0x80, /* in an order: the terminal sent it, so a running command has had it */
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNALLED = 128,
};

static sigset_t awaited_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

static void become_supervisor(const struct supervisor *supervisor)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    /* A group from outside this pid namespace is 0, and the command could not go back to it. */
    if (supervisor->user_group)
        setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "berth-keeper");
}

berth_status supervisor_fork(struct supervisor *supervisor, berth_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return FAIL_ERRNO(error, "cannot start the command");
    sigset_t awaited = awaited_signals();
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &supervisor->user_mask);
    supervisor->user_group = getpgrp();
    supervisor->pid = fork();
    supervisor->orders.fd = ends[supervisor->pid == 0];
    close_fd(&ends[supervisor->pid != 0]);
    if (!supervisor->pid)
        become_supervisor(supervisor);
    return supervisor->pid < 0 ? FAIL_ERRNO(error, "cannot start the command") : BERTH_OK;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int supervisor_wait(const struct supervisor *supervisor)
{
    sigset_t awaited = awaited_signals();
    int ending = 0;
    while (waitpid(supervisor->pid, &ending, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(&awaited, &info);
        if (number < 0 || number == SIGCHLD || is_ignored(number))
            continue;
        /* A terminal that hangs up tells only the leader of the session. */
        uint8_t order =
            number |
            (info.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT) ? TO_WHOLE_GROUP : 0);
        send(supervisor->orders.fd, &order, 1, MSG_NOSIGNAL);
    }
    return ending;
}

/* 0 when there is none. */
static int next_order(const struct supervisor *supervisor)
{
    uint8_t order;
    ssize_t got = read(supervisor->orders.fd, &order, 1);
    return got == 1 ? order : got < 0 && errno == EAGAIN ? 0 : SIGKILL;
}

int supervisor_interruption(const struct supervisor *supervisor)
{
    return W_EXITCODE(0, next_order(supervisor) & ~TO_WHOLE_GROUP);
}

_Noreturn static void become_command(const struct supervisor *supervisor, pid_t parent, char **command,
                                     supervisor_preparation *prepare, const void *context)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent || (supervisor->user_group && setpgid(0, supervisor->user_group) < 0))
        _exit(EXIT_TROUBLE);
    sigprocmask(SIG_SETMASK, &supervisor->user_mask, NULL);
    berth_error error = BERTH_ERROR_INIT;
    int status = EXIT_TROUBLE;
    if (prepare(context, &error) == BERTH_OK) {
        execvp(command[0], command);
        status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
        error_set_errno(&error, "cannot run %s", command[0]);
    }
    complain(BAD, "berth", error.message);
    _exit(status);
}

/* Orphans that have ended are collected on the way. */
static bool has_ended(pid_t command, int *ending)
{
    for (pid_t child; (child = waitpid(-1, ending, WNOHANG)) > 0;)
        if (child == command)
            return true;
    return false;
}

static int follow_command(const struct supervisor *supervisor, pid_t command, int children)
{
    struct pollfd events[] = {{children, POLLIN}, {supervisor->orders.fd, POLLIN}};
    int ending = 0;
    while (!has_ended(command, &ending)) {
        struct signalfd_siginfo ignored;
        if (poll(events, COUNT_OF(events), -1) < 0 || read(children, &ignored, sizeof ignored) > 0)
            continue;
        int order = next_order(supervisor);
        if (order && !(order & TO_WHOLE_GROUP))
            kill(command, order);
        if (order == SIGKILL)
            events[1].fd = -1;
    }
    return ending;
}

static pid_t parent_of(const char *stat_path)
{
    char line[512];
    CLEANUP(close_fd) int fd = open(stat_path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, line, sizeof line - 1);
    line[MAX(length, 0)] = '\0';
    const char *after_name = strrchr(line, ')');
    return after_name && strlen(after_name) > sizeof ") S"
               ? (pid_t)strtol(after_name + sizeof ") S", NULL, 10)
               : 0;
}

/* waitid confirms each, since /proc may be another pid namespace's. */
static void kill_children(void)
{
    glob_t found;
    if (glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        pid_t pid = (pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        siginfo_t info;
        if (parent_of(found.gl_pathv[i]) == getpid() &&
            waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
            kill(pid, SIGKILL);
    }
    globfree(&found);
}

/* They would go on using CPUs and devices that the next run is given. */
static void end_descendants(void)
{
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended)
            continue;
        kill_children();
        waitpid(-1, NULL, 0);
    }
}

berth_status supervisor_run(const struct supervisor *supervisor, char **command,
                            supervisor_preparation *prepare, const void *context, int *ending,
                            berth_error *error)
{
    sigset_t only_children;
    sigemptyset(&only_children);
    sigaddset(&only_children, SIGCHLD);
    CLEANUP(close_fd) int children = signalfd(-1, &only_children, SFD_NONBLOCK | SFD_CLOEXEC);
    pid_t self = getpid(), child = children < 0 ? -1 : fork();
    if (child < 0)
        return FAIL_ERRNO(error, "cannot start the command");
    if (!child)
        become_command(supervisor, self, command, prepare, context);
    *ending = follow_command(supervisor, child, children);
    end_descendants();
    return BERTH_OK;
}

int pass_on_ending(int ending)
{
    if (!WIFSIGNALED(ending))
        return WEXITSTATUS(ending);
    int number = WTERMSIG(ending);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return EXIT_SIGNALLED + number;
}
