/* A daemon's log: one line on standard error for each event. */
#pragma once

#include "base/error.h"

extern const berth_log daemon_log;

/* Between these two, logging never waits for the reader of standard error: lines are queued, and when the
 * queue is full they are dropped and counted. log_close gives the reader a second to take the rest. */
MUST_USE berth_status log_open(berth_error *error);
void log_close(void);

/* From now on, what this thread writes to daemon_log goes to `copy` as well. NULL ends that. */
void log_copy_to(const berth_log *copy);

PRINTF_LIKE(1, 2) void log_event(const char *format, ...);
