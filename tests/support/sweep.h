/* Makes each of berth's own allocations, or writes, fail in turn. For tests that are linked with sweep_dep,
 * where an arena also has a malloc for each allocation. Leaks are for the sanitized build to find. */
#pragma once

#include "base/common.h"
#include "tests/support/scene.h"

/* Makes one allocation fail, counted from 1: of the calling thread, or of all the others. */
void fail_allocation(size_t number);
void fail_allocation_of_other_threads(size_t number);

/* The same for a call that writes to a file or a socket, syncs or renames, on any thread. */
void fail_write(size_t number);

/* Ends either, and returns whether the call was reached. */
bool stop_failing(void);

/* How many allocations have failed since the last call. */
size_t count_failed_allocations(void);

/* For SWEEP. Returns whether to try again. */
bool failed_cleanly(berth_status status, const berth_error *error, berth_node *node, const char *before,
                    const char *call);

/* Makes `call`, which is given `&error`, again and again with a later allocation failing, until it succeeds.
 * Each time it must say so, and leave `node`, which may be NULL, as it was. */
#define SWEEP(node, call)                                                                                    \
    do {                                                                                                     \
        berth_node *watched = (node);                                                                        \
        CLEANUP(freep) char *before = watched ? describe_state(watched) : NULL;                              \
        berth_error error = BERTH_ERROR_INIT;                                                                \
        size_t attempt = 0;                                                                                  \
        do                                                                                                   \
            fail_allocation(++attempt);                                                                      \
        while (failed_cleanly(call, &error, watched, before, #call));                                        \
    } while (0)
