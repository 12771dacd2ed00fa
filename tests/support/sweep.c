#include "tests/support/sweep.h"

#include <errno.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum victim {
    OWN_ALLOCATION,
    OTHERS_ALLOCATION,
    WRITE
};

static _Atomic enum victim victim;
static atomic_long countdown; /* the call that takes it from 1 to 0 fails */
static _Thread_local bool is_tester;
static _Thread_local void *callers[8]; /* of the call that failed last, for addr2line */
static _Thread_local int caller_count;
static size_t failures;

static bool must_fail(enum victim call)
{
    if (countdown <= 0 || call != victim || atomic_fetch_sub(&countdown, 1) != 1)
        return false;
    caller_count = backtrace(callers, COUNT_OF(callers));
    errno = call == WRITE ? EIO : ENOMEM;
    return true;
}

/* The linker sends only berth's own calls here. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses) */
#define FAILING(type, failure, call, name, parameters, arguments)                                            \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters;                                                                           \
    type __wrap_##name parameters                                                                            \
    {                                                                                                        \
        return must_fail(call) ? failure : __real_##name arguments;                                          \
    }
#define ALLOCATING(...) FAILING(void *, NULL, is_tester ? OWN_ALLOCATION : OTHERS_ALLOCATION, __VA_ARGS__)
#define WRITING(type, ...) FAILING(type, -1, WRITE, __VA_ARGS__)

ALLOCATING(malloc, (size_t size), (size))
ALLOCATING(calloc, (size_t count, size_t size), (count, size))
ALLOCATING(realloc, (void *memory, size_t size), (memory, size))
ALLOCATING(reallocarray, (void *memory, size_t count, size_t size), (memory, count, size))
ALLOCATING(strdup, (const char *string), (string))
WRITING(ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size))
WRITING(ssize_t, pwrite64, (int fd, const void *bytes, size_t size, off64_t at), (fd, bytes, size, at))
WRITING(ssize_t, send, (int fd, const void *bytes, size_t size, int flags), (fd, bytes, size, flags))
WRITING(int, fsync, (int fd), (fd))
WRITING(int, fdatasync, (int fd), (fd))
WRITING(int, rename, (const char *from, const char *to), (from, to))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses) */

static void start_failing(enum victim call, size_t number)
{
    is_tester = true;
    victim = call;
    countdown = (long)number;
}

void fail_allocation(size_t number)
{
    start_failing(OWN_ALLOCATION, number);
}

void fail_allocation_of_other_threads(size_t number)
{
    start_failing(OTHERS_ALLOCATION, number);
}

void fail_write(size_t number)
{
    start_failing(WRITE, number);
}

bool stop_failing(void)
{
    bool was_reached = atomic_exchange(&countdown, 0) <= 0;
    failures += was_reached;
    return was_reached;
}

size_t count_failed_allocations(void)
{
    size_t count = failures;
    failures = 0;
    return count;
}

bool failed_cleanly(berth_status status, const berth_error *error, berth_node *node, const char *before,
                    const char *call)
{
    bool was_reached = stop_failing();
    if (status == BERTH_OK && !was_reached)
        return false;
    if (!was_reached || status != BERTH_NO_MEMORY || !strstr(error->message, "memory")) {
        backtrace_symbols_fd(callers, caller_count, STDERR_FILENO);
        fail_msg("%s: %s: %s", call, berth_status_text(status),
                 status == BERTH_OK ? "it passed over a failed allocation" : error->message);
    }
    CLEANUP(freep) char *after = node ? describe_state(node) : NULL;
    if (node)
        assert_string_equal(before, after);
    return true;
}
