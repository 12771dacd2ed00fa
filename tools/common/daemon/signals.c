#include "tools/common/daemon/signals.h"

#include <signal.h>

#include "tools/common/daemon/log.h"

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

void block_stop_signals(void)
{
    sigset_t signals = stop_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

void wait_for_stop_signal(void)
{
    sigset_t signals = stop_signals();
    int received;
    block_stop_signals();
    sigwait(&signals, &received);
    log_event("stopping on %s", received == SIGTERM ? "SIGTERM" : "SIGINT");
}
