#include "tests/support/sweep.h"

#include <execinfo.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static atomic_long countdown; /* the allocation that takes it from 1 to 0 fails */
static atomic_bool is_for_others;
static _Thread_local bool is_tester;
static size_t failures;
static _Thread_local void *callers[8]; /* of the allocation that failed last, for addr2line */
static _Thread_local int caller_count;

static bool must_fail(void)
{
    if (countdown <= 0 || is_tester == is_for_others || atomic_fetch_sub(&countdown, 1) != 1)
        return false;
    caller_count = backtrace(callers, COUNT_OF(callers));
    return true;
}

/* The linker sends only berth's own calls here. */
#define FAILING(name, parameters, arguments)                                                                 \
    void *__real_##name parameters;                                                                          \
    void *__wrap_##name parameters;                                                                          \
    void *__wrap_##name parameters                                                                           \
    {                                                                                                        \
        return must_fail() ? NULL : __real_##name arguments;                                                 \
    }

FAILING(malloc, (size_t size), (size))
FAILING(calloc, (size_t count, size_t size), (count, size))
FAILING(realloc, (void *memory, size_t size), (memory, size))
FAILING(reallocarray, (void *memory, size_t count, size_t size), (memory, count, size))
FAILING(strdup, (const char *string), (string))

static void start_failing(size_t number, bool for_others)
{
    is_tester = true;
    is_for_others = for_others;
    countdown = (long)number;
}

void fail_allocation(size_t number)
{
    start_failing(number, false);
}

void fail_allocation_of_other_threads(size_t number)
{
    start_failing(number, true);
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
