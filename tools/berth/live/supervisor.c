#include "tools/berth/live/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/berth/live/descendants.h"
#include "tools/common/options.h"
#include "tools/common/output.h"

enum {
    TO_WHOLE_GROUP = 0x80, /* flags a signal from the terminal, which the command has had already */
    NOT_STARTED = -1,
    RUNNING = -2,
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

/* Whoever reads the run's output must not have to wait for a supervisor that outlives the first process. */
static void close_standard_streams(int number)
{
    (void)number;
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
}

static void become_supervisor(const struct supervisor *supervisor)
{
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGRTMIN);
    signal(SIGRTMIN, close_standard_streams);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_PDEATHSIG, SIGRTMIN);
    /* A group from outside this pid namespace is 0, and the command could not go back to it. */
    if (supervisor->user_group)
        setpgid(0, 0);
    descendants_adopt();
    prctl(PR_SET_NAME, "berth-supervise");
}

berth_status supervisor_fork(struct supervisor *supervisor, berth_error *error)
{
    int ends[2];
    supervisor->command_state =
        mmap(NULL, sizeof(atomic_int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (supervisor->command_state == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return FAIL_ERRNO(error, "cannot start the command");
    *supervisor->command_state = NOT_STARTED;
    descendants_adopt();
    sigset_t awaited = awaited_signals();
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &supervisor->user_mask);
    supervisor->user_group = getpgrp();
    supervisor->pid = fork();
    supervisor->signals.fd = ends[supervisor->pid == 0];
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

static void forward_signal(const struct supervisor *supervisor, const siginfo_t *info)
{
    /* Not SIGHUP: a terminal that hangs up tells only the leader of the session. */
    bool typed = info->si_code == SI_KERNEL && (info->si_signo == SIGINT || info->si_signo == SIGQUIT);
    uint8_t byte = info->si_signo | (typed ? TO_WHOLE_GROUP : 0);
    send(supervisor->signals.fd, &byte, 1, MSG_NOSIGNAL);
}

bool supervisor_wait(const struct supervisor *supervisor, int *wait_status)
{
    static const struct timespec grace = {.tv_sec = 1};
    sigset_t awaited = awaited_signals();
    int received = 0;
    while (waitpid(supervisor->pid, wait_status, WNOHANG) == 0) {
        int before = *supervisor->command_state;
        siginfo_t info;
        int number = sigtimedwait(&awaited, &info, received ? &grace : NULL);
        if (number < 0 && errno == EAGAIN && before != RUNNING && before == *supervisor->command_state) {
            *wait_status = before == NOT_STARTED ? W_EXITCODE(0, received) : before;
            return false;
        }
        if (number > 0 && number != SIGCHLD && !is_ignored(number)) {
            received = number;
            forward_signal(supervisor, &info);
        }
    }
    if (*supervisor->command_state == RUNNING) /* the supervisor was killed */
        descendants_kill();
    return true;
}

/* 0 when there is none; SIGKILL when the first process is gone. */
static int next_signal(const struct supervisor *supervisor)
{
    uint8_t number;
    ssize_t got = read(supervisor->signals.fd, &number, 1);
    return got == 1 ? number : got < 0 && errno == EAGAIN ? 0 : SIGKILL;
}

int supervisor_interruption(const struct supervisor *supervisor)
{
    return W_EXITCODE(0, next_signal(supervisor) & ~TO_WHOLE_GROUP);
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
static bool has_ended(pid_t command, int *wait_status)
{
    for (pid_t child; (child = waitpid(-1, wait_status, WNOHANG)) > 0;)
        if (child == command)
            return true;
    return false;
}

static int follow_command(const struct supervisor *supervisor, pid_t command, int children)
{
    struct pollfd events[] = {{children, POLLIN}, {supervisor->signals.fd, POLLIN}};
    int wait_status = 0;
    while (!has_ended(command, &wait_status)) {
        struct signalfd_siginfo ignored;
        if (poll(events, COUNT_OF(events), -1) < 0 || read(children, &ignored, sizeof ignored) > 0)
            continue;
        int number = next_signal(supervisor);
        if (number && !(number & TO_WHOLE_GROUP))
            kill(command, number);
        if (number == SIGKILL)
            events[1].fd = -1;
    }
    return wait_status;
}

berth_status supervisor_run(const struct supervisor *supervisor, char **command,
                            supervisor_preparation *prepare, const void *context, int *wait_status,
                            berth_error *error)
{
    sigset_t only_children;
    sigemptyset(&only_children);
    sigaddset(&only_children, SIGCHLD);
    CLEANUP(close_fd) int children = signalfd(-1, &only_children, SFD_NONBLOCK | SFD_CLOEXEC);
    *supervisor->command_state = RUNNING;
    pid_t self = getpid(), child = children < 0 ? -1 : fork();
    if (child < 0)
        return FAIL_ERRNO(error, "cannot start the command");
    if (!child)
        become_command(supervisor, self, command, prepare, context);
    *wait_status = follow_command(supervisor, child, children);
    descendants_kill();
    *supervisor->command_state = *wait_status;
    return BERTH_OK;
}

int exit_like(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return EXIT_SIGNALLED + number;
}
