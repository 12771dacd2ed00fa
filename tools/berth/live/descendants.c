#include "tools/berth/live/descendants.h"

#include <glob.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/os.h"

enum {
    MOST_SPARED = 64
};

static pid_t spared[MOST_SPARED];
static size_t spared_count;

static bool has_child(idtype_t kind, pid_t pid)
{
    siginfo_t info;
    return waitid(kind, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* True if `visit` was true for any child. */
static bool visit_children(bool (*visit)(pid_t child))
{
    glob_t found;
    if (!has_child(P_ALL, 0) || glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &found) != 0)
        return false;
    bool any = false;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        pid_t pid = (pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        if (has_child(P_PID, pid))
            any |= visit(pid);
    }
    globfree(&found);
    return any;
}

static bool spare(pid_t child)
{
    if (spared_count < MOST_SPARED)
        spared[spared_count++] = child;
    return true;
}

void descendants_adopt(void)
{
    spared_count = 0;
    visit_children(spare);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static bool kill_unless_spared(pid_t child)
{
    for (size_t i = 0; i < spared_count; i++)
        if (spared[i] == child)
            return false;
    kill(child, SIGKILL);
    return true;
}

void descendants_kill(void)
{
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended)
            continue;
        /* With none spared, a child that /proc does not show is still the command's: wait for it. */
        if (!visit_children(kill_unless_spared) && spared_count)
            return;
        waitpid(-1, NULL, 0);
    }
}
