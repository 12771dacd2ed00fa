#include "tools/berth/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os.h"

enum {
    QUIET_NANOSECONDS = 300000000, /* a shorter run shows nothing */
    REDRAW_NANOSECONDS = 100000000,
    LINE_WIDTH = 36,
};

static struct {
    int64_t next; /* 0 before the first call */
    bool on_terminal;
    bool shown;
} line;

void progress_show(const char *activity, size_t done, size_t total)
{
    if (!line.next) {
        line.on_terminal = isatty(STDERR_FILENO);
        line.next = clock_now() + QUIET_NANOSECONDS;
    }
    if (!line.on_terminal || !total || clock_now() < line.next)
        return;
    line.next = clock_now() + REDRAW_NANOSECONDS;
    line.shown = true;
    fprintf(stderr, "\r%3.0f%% %-*s", 100.0 * (double)done / (double)total, LINE_WIDTH - 5, activity);
}

void progress_clear(void)
{
    if (line.shown)
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    line.shown = false;
}
