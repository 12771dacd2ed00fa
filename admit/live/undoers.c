/* The threads that send the ledger's undos, and try them again until they succeed. */
#include "admit/live/undoers.h"

#include "base/os.h"

enum {
    FIRST_PAUSE_MS = 200,
    LONGEST_PAUSE_MS = 30000,
    MOST_DOUBLINGS = 8,
    MOST_UNDOS_AT_ONE_PLUGIN = 4,
};

/* A thread that sends undos. There is one more than there are calls, so a plugin that hangs delays no other.
 */
struct undoer {
    struct undoer *next;
    struct ledger *ledger;
    pthread_t thread;
    const char *plugin; /* while it calls */
};

static bool is_pending(const struct ledger *ledger, const struct operation *operation)
{
    if (!operation_needs_undo(operation) || operation_is_busy(operation) || operation->due == DEADLINE_NEVER)
        return false;
    size_t calls = 0;
    for (const struct undoer *undoer = ledger->undoers; undoer; undoer = undoer->next)
        calls += undoer->plugin && strcmp(undoer->plugin, operation->plugin) == 0;
    return calls < MOST_UNDOS_AT_ONE_PLUGIN;
}

static struct operation *next_due(const struct ledger *ledger)
{
    struct operation *next = NULL;
    for (struct operation *operation = ledger->first; operation; operation = operation->next)
        if (is_pending(ledger, operation) && (!next || operation->due < next->due))
            next = operation;
    return next;
}

static void *run_undoer(void *argument);

berth_status undoers_add(struct ledger *ledger, berth_error *error)
{
    CLEANUP(freep) struct undoer *undoer = malloc(sizeof *undoer);
    if (!undoer)
        return FAIL_MEMORY(error);
    *undoer = (struct undoer){ledger->undoers, ledger};
    TRY(thread_start(&undoer->thread, "berth-undo", run_undoer, undoer, error));
    ledger->undoers = STEAL(undoer);
    ledger->idle_undoers++;
    return BERTH_OK;
}

void undoers_wake(struct ledger *ledger)
{
    berth_error error = BERTH_ERROR_INIT;
    if (ledger->stopped || !next_due(ledger))
        return;
    if (!ledger->idle_undoers && undoers_add(ledger, &error) != BERTH_OK)
        log_printf(ledger->journal->log, BERTH_LOG_WARNING, "an undo has to wait: %s", error.message);
    pthread_cond_signal(&ledger->undo_due);
}

/* `due` is cleared, so that schedule_retry keeps a time that ledger_retry_now sets during the call. */
static void begin_try(struct operation *operation)
{
    operation->due = DEADLINE_NEVER;
    operation_set_busy(operation, true);
}

static void schedule_retry(struct operation *operation, int64_t now)
{
    unsigned pause = FIRST_PAUSE_MS << MIN(operation->failures, MOST_DOUBLINGS);
    if (operation->due == DEADLINE_NEVER)
        operation->due = now + MIN(pause, LONGEST_PAUSE_MS) * MILLISECOND;
    operation->failures++;
}

static void end_tries(struct ledger *ledger, const struct operation_call *call)
{
    int64_t now = clock_now();
    ledger_drop_intent(ledger, call, call->done);
    for (size_t i = 0; i < call->count; i++) {
        struct operation *operation = call->operations[i];
        const void *waiter = operation->waiter;
        /* A waiter that came during the call gets a try of its own, unless a user has come too. */
        if (operation->due == DEADLINE_NEVER || operation->users)
            operation->waiter = NULL;
        if (operation_needs_undo(operation))
            schedule_retry(operation, now);
        else if (!operation->users)
            ledger_forget(ledger, operation, waiter);
    }
}

/* Whether it is due, and was released with `first`. */
static bool joins_undo(const struct operation *operation, const struct operation *first, int64_t now)
{
    return first->kind->batches && operation_needs_undo(operation) && !operation_is_busy(operation) &&
           operation->due <= now && operation->waiter == first->waiter &&
           strcmp(operation->plugin, first->plugin) == 0;
}

DROPS_LOCK static void send_undo(struct undoer *undoer, struct operation *first)
{
    struct ledger *ledger = undoer->ledger;
    CLEANUP(operation_call_free) struct operation_call call = {0};
    int64_t now = clock_now();
    if (!operation_call_make_room(&call, first->kind->batches ? ledger->by_key.count : 1)) {
        first->due = now + FIRST_PAUSE_MS * MILLISECOND;
        first->waiter = NULL;
        pthread_cond_broadcast(&ledger->call_ended);
        return;
    }
    for (EACH_OPERATION(operation, ledger, first->kind))
        if (operation == first || joins_undo(operation, first, now))
            begin_try(call.operations[call.count++] = operation);
    undoer->plugin = first->plugin;
    ledger->idle_undoers--;
    undoers_wake(ledger);
    berth_error error = BERTH_ERROR_INIT;
    berth_status status = ledger_call(ledger, &call, true, &error);
    ledger->idle_undoers++;
    undoer->plugin = NULL;
    bool worth_logging = !(first->failures & (first->failures - 1)); /* ever more rarely */
    if (status != BERTH_OK && worth_logging && !ledger->stopped)
        log_printf(ledger->journal->log, BERTH_LOG_WARNING, "%s; it will be tried again", error.message);
    end_tries(ledger, &call);
}

static void *run_undoer(void *argument)
{
    struct undoer *undoer = argument;
    struct ledger *ledger = undoer->ledger;
    LOCK(ledger->lock);
    while (!ledger->stopped) {
        struct operation *operation = next_due(ledger);
        if (operation && operation->due <= clock_now())
            send_undo(undoer, operation);
        else
            condition_wait(&ledger->undo_due, ledger->lock, operation ? operation->due : DEADLINE_NEVER);
    }
    return NULL;
}

void ledger_retry(struct ledger *ledger, struct operation *operation, const void *waiter)
{
    operation->due = 0;
    operation->waiter = waiter;
    undoers_wake(ledger);
}

void ledger_retry_now(struct ledger *ledger, const char *plugin)
{
    for (struct operation *operation = ledger->first; operation; operation = operation->next) {
        if (operation_needs_undo(operation) && strcmp(operation->plugin, plugin) == 0) {
            operation->due = 0;
            operation->failures = 0;
        }
    }
    undoers_wake(ledger);
}

static bool is_awaited(const struct ledger *ledger, const void *waiter)
{
    for (const struct operation *operation = ledger->first; operation; operation = operation->next)
        if (operation->waiter == waiter)
            return true;
    return false;
}

void ledger_await(struct ledger *ledger, const void *waiter, int64_t deadline)
{
    if (!is_awaited(ledger, waiter))
        return;
    while (ledger->undoers && !ledger->stopped && is_awaited(ledger, waiter) && clock_now() < deadline)
        condition_wait(&ledger->call_ended, ledger->lock, deadline);
    for (struct operation *operation = ledger->first; operation; operation = operation->next)
        if (operation->waiter == waiter)
            operation->waiter = NULL;
    pthread_cond_broadcast(&ledger->call_ended);
}

void undoers_join(struct ledger *ledger)
{
    for (struct undoer *undoer = ledger->undoers; undoer; undoer = undoer->next)
        pthread_join(undoer->thread, NULL);
    for (struct undoer *undoer = ledger->undoers, *next; undoer; undoer = next) {
        next = undoer->next;
        free(undoer);
    }
}
