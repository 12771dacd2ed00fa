#include "admit/live/ledger.h"

#include <string.h>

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

void ledger_init(struct ledger *ledger, void *context, pthread_mutex_t *lock, struct journal *journal)
{
    *ledger = (struct ledger){context, lock, journal, .call_ended = PTHREAD_COND_INITIALIZER,
                              .undo_due = PTHREAD_COND_INITIALIZER};
}

bool ledger_add(struct ledger *ledger, struct operation *operation)
{
    if (!table_put(&ledger->by_key, operation->key, operation))
        return false;
    operation->due = DEADLINE_NEVER;
    operation->next = ledger->first;
    ledger->first = operation;
    if (operation->parent)
        ledger_use(ledger, operation->parent);
    return true;
}

/* The waiter goes on to wait for the parent's undo. */
static void forget(struct ledger *ledger, struct operation *operation, const void *waiter)
{
    struct operation *parent = operation->parent;
    struct operation **link = &ledger->first;
    while (*link != operation)
        link = &(*link)->next;
    *link = operation->next;
    table_remove(&ledger->by_key, operation->key);
    operation->kind->forget(ledger->context, operation);
    if (parent)
        ledger_release(ledger, parent, waiter);
}

/* Calls */

static bool is_busy(const struct operation *operation)
{
    return operation->busy || (operation->parent && operation->parent->busy);
}

static void set_busy(struct operation *operation, bool busy)
{
    operation->busy = busy;
    if (operation->parent)
        operation->parent->busy = busy;
}

static void call_free(struct operation_call *call)
{
    arena_free(&call->arena);
}

static bool call_make_room(struct operation_call *call, size_t most)
{
    call->operations = ARENA_NEW(&call->arena, struct operation *, most);
    call->done = ARENA_NEW(&call->arena, bool, most);
    call->results = ARENA_NEW(&call->arena, ProtobufCBinaryData, most);
    call->fresh = ARENA_NEW(&call->arena, bool, most);
    return call->operations && call->done && call->results && call->fresh;
}

DROPS_LOCK static berth_status call_plugin(struct ledger *ledger, struct operation_call *call, bool undo,
                                           berth_error *error)
{
    const struct operation_kind *kind = call->operations[0]->kind;
    for (size_t i = 0; i < call->count; i++) {
        set_busy(call->operations[i], true);
        call->operations[i]->done = false;
    }
    berth_status status = (undo ? kind->undo : kind->perform)(ledger->context, call, error);
    for (size_t i = 0; i < call->count; i++)
        set_busy(call->operations[i], false);
    pthread_cond_broadcast(&ledger->call_ended);
    return status;
}

static void save_operation(const struct operation *operation, const ProtobufCBinaryData *result,
                           struct delta *delta)
{
    Saved__Operation saved = SAVED__OPERATION__INIT;
    saved.plugin = (char *)operation->plugin;
    saved.id = (char *)operation->id;
    saved.args = operation->args;
    saved.has_result = result != NULL;
    saved.result = result ? *result : saved.result;
    delta_put(delta, operation->kind->name, operation_name(operation), &saved);
}

/* For the operations marked in `clear`, which have left nothing at the plugin. An intent that stays in the
 * file costs one needless undo after a restart. */
static void drop_intent(struct ledger *ledger, const struct operation_call *call, const bool *clear)
{
    CLEANUP(delta_free) struct delta delta = {0};
    berth_error error = BERTH_ERROR_INIT;
    for (size_t i = 0; i < call->count; i++) {
        if (!clear[i])
            continue;
        call->operations[i]->begun = false;
        delta_delete(&delta, call->operations[i]->kind->name, operation_name(call->operations[i]));
    }
    if (delta.count && journal_commit(ledger->journal, &delta, &error) != BERTH_OK)
        log_printf(ledger->journal->log, BERTH_LOG_WARNING,
                   "%s: an undo may be sent again after a restart: %s", call->operations[0]->plugin,
                   error.message);
}

/* Undoing */

static bool is_pending(const struct ledger *ledger, const struct operation *operation)
{
    if (!operation_needs_undo(operation) || is_busy(operation) || operation->due == DEADLINE_NEVER)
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

static berth_status add_undoer(struct ledger *ledger, berth_error *error)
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

static void wake_undoer(struct ledger *ledger)
{
    berth_error error = BERTH_ERROR_INIT;
    if (ledger->stopped || !next_due(ledger))
        return;
    if (!ledger->idle_undoers && add_undoer(ledger, &error) != BERTH_OK)
        log_printf(ledger->journal->log, BERTH_LOG_WARNING, "an undo has to wait: %s", error.message);
    pthread_cond_signal(&ledger->undo_due);
}

/* `due` is cleared, so that schedule_retry keeps a time that ledger_retry_now sets during the call. */
static void begin_try(struct operation *operation)
{
    operation->due = DEADLINE_NEVER;
    set_busy(operation, true);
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
    drop_intent(ledger, call, call->done);
    for (size_t i = 0; i < call->count; i++) {
        struct operation *operation = call->operations[i];
        const void *waiter = operation->waiter;
        /* A waiter that came during the call gets a try of its own, unless a user has come too. */
        if (operation->due == DEADLINE_NEVER || operation->users)
            operation->waiter = NULL;
        if (operation_needs_undo(operation))
            schedule_retry(operation, now);
        else if (!operation->users)
            forget(ledger, operation, waiter);
    }
}

/* Whether it is due, and was released with `first`. */
static bool joins_undo(const struct operation *operation, const struct operation *first, int64_t now)
{
    return first->kind->batches && operation_needs_undo(operation) && !is_busy(operation) &&
           operation->due <= now && operation->waiter == first->waiter &&
           strcmp(operation->plugin, first->plugin) == 0;
}

DROPS_LOCK static void send_undo(struct undoer *undoer, struct operation *first)
{
    struct ledger *ledger = undoer->ledger;
    CLEANUP(call_free) struct operation_call call = {0};
    int64_t now = clock_now();
    if (!call_make_room(&call, first->kind->batches ? ledger->by_key.count : 1)) {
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
    wake_undoer(ledger);
    berth_error error = BERTH_ERROR_INIT;
    berth_status status = call_plugin(ledger, &call, true, &error);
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
    pthread_mutex_lock(ledger->lock);
    while (!ledger->stopped) {
        struct operation *operation = next_due(ledger);
        if (operation && operation->due <= clock_now())
            send_undo(undoer, operation);
        else
            condition_wait(&ledger->undo_due, ledger->lock, operation ? operation->due : DEADLINE_NEVER);
    }
    pthread_mutex_unlock(ledger->lock);
    return NULL;
}

void ledger_retry(struct ledger *ledger, struct operation *operation, const void *waiter)
{
    operation->due = 0;
    operation->waiter = waiter;
    wake_undoer(ledger);
}

void ledger_retry_now(struct ledger *ledger, const char *plugin)
{
    for (struct operation *operation = ledger->first; operation; operation = operation->next) {
        if (operation_needs_undo(operation) && strcmp(operation->plugin, plugin) == 0) {
            operation->due = 0;
            operation->failures = 0;
        }
    }
    wake_undoer(ledger);
}

void ledger_release(struct ledger *ledger, struct operation *operation, const void *waiter)
{
    if (--operation->users)
        return;
    operation->failures = 0;
    if (operation->begun)
        ledger_retry(ledger, operation, waiter);
    else
        forget(ledger, operation, waiter);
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

/* Performing */

void ledger_use(struct ledger *ledger, struct operation *operation)
{
    operation->users++;
    if (operation->waiter && !operation->busy) {
        operation->waiter = NULL;
        pthread_cond_broadcast(&ledger->call_ended);
    }
}

DROPS_LOCK static void await_calls(struct ledger *ledger, struct operation *const *operations, size_t count)
{
    for (size_t i = 0; i < count;) {
        bool busy = is_busy(operations[i]);
        if (busy)
            condition_wait(&ledger->call_ended, ledger->lock, DEADLINE_NEVER);
        i = busy ? 0 : i + 1;
    }
}

static berth_status save_intents(struct ledger *ledger, const struct operation_call *call, berth_error *error)
{
    CLEANUP(delta_free) struct delta delta = {0};
    if (!ledger->undoers && !ledger->stopped)
        TRY(add_undoer(ledger, error));
    for (size_t i = 0; i < call->count; i++)
        if ((call->fresh[i] = !call->operations[i]->begun))
            save_operation(call->operations[i], NULL, &delta);
    TRY(journal_commit(ledger->journal, &delta, error));
    for (size_t i = 0; i < call->count; i++)
        call->operations[i]->begun = true;
    return BERTH_OK;
}

static berth_status save_results(struct ledger *ledger, const struct operation_call *call, berth_error *error)
{
    CLEANUP(delta_free) struct delta delta = {0};
    for (size_t i = 0; i < call->count; i++)
        if (call->done[i])
            save_operation(call->operations[i], &call->results[i], &delta);
    TRY(journal_commit(ledger->journal, &delta, error));
    for (size_t i = 0; i < call->count; i++)
        call->operations[i]->done = call->done[i];
    return BERTH_OK;
}

berth_status ledger_perform(struct ledger *ledger, struct operation *const *operations, size_t count,
                            void *request, berth_error *error)
{
    CLEANUP(call_free) struct operation_call call = {.request = request};
    if (!call_make_room(&call, count))
        return FAIL_MEMORY(error);
    await_calls(ledger, operations, count);
    for (size_t i = 0; i < count; i++)
        if (!operations[i]->done)
            call.operations[call.count++] = operations[i];
    if (!call.count)
        return BERTH_OK;
    TRY(save_intents(ledger, &call, error));
    berth_status status = call_plugin(ledger, &call, false, error);
    /* A sibling's or a child's undo may have waited for this call. */
    if (operations[0]->parent || operations[0]->users > 1)
        wake_undoer(ledger);
    if (call.refused)
        drop_intent(ledger, &call, call.fresh);
    berth_status saved = save_results(ledger, &call, status == BERTH_OK ? error : NULL);
    return status == BERTH_OK ? saved : status;
}

void ledger_stop(struct ledger *ledger)
{
    ledger->stopped = true;
    pthread_cond_broadcast(&ledger->undo_due);
    pthread_cond_broadcast(&ledger->call_ended);
}

void ledger_close(struct ledger *ledger)
{
    for (struct undoer *undoer = ledger->undoers; undoer; undoer = undoer->next)
        pthread_join(undoer->thread, NULL);
    for (struct undoer *undoer = ledger->undoers, *next; undoer; undoer = next) {
        next = undoer->next;
        free(undoer);
    }
    while (ledger->first)
        forget(ledger, ledger->first, NULL);
    table_free(&ledger->by_key);
    pthread_cond_destroy(&ledger->call_ended);
    pthread_cond_destroy(&ledger->undo_due);
}
