/* Which runs are alive. Each locks a file in ROOT/runs/ that is named after its pod's uid; the kernel lets go
 * of the lock however the run ends, and in whatever pid namespace. */
#pragma once

#include "base/error.h"

/* Makes ROOT/`name` if it is absent, open to all who may use ROOT, and opens it. */
MUST_USE berth_status open_shared_folder(const char *root, const char *name, int *fd, berth_error *error);

#define RUN_LOCK_FOLDER "runs"

/* `folder` is ROOT/runs. BERTH_CONFLICT says that the uid is taken. Closing `lock` ends it; do so after a
 * failure too. */
MUST_USE berth_status run_lock_take(int folder, const char *uid, int *lock, berth_error *error);

typedef berth_status run_lock_visitor(void *context, const char *uid, bool alive, berth_error *error);

/* Visits each lock, and deletes those of dead runs once they have been visited. */
MUST_USE berth_status run_locks_sweep(int folder, run_lock_visitor *visit, void *context, berth_error *error);
