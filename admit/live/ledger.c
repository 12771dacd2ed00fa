/* The operations, their users and their saved intents. undoers.c sends the undos. */
#include "admit/live/undoers.h"
#include "base/os.h"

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

void ledger_forget(struct ledger *ledger, struct operation *operation, const void *waiter)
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

void operation_call_free(struct operation_call *call)
{
    arena_free(&call->arena);
}

bool operation_call_make_room(struct operation_call *call, size_t most)
{
    call->operations = ARENA_NEW(&call->arena, struct operation *, most);
    call->done = ARENA_NEW(&call->arena, bool, most);
    call->results = ARENA_NEW(&call->arena, ProtobufCBinaryData, most);
    call->fresh = ARENA_NEW(&call->arena, bool, most);
    return call->operations && call->done && call->results && call->fresh;
}

berth_status ledger_call(struct ledger *ledger, struct operation_call *call, bool undo, berth_error *error)
{
    const struct operation_kind *kind = call->operations[0]->kind;
    for (size_t i = 0; i < call->count; i++) {
        operation_set_busy(call->operations[i], true);
        call->operations[i]->done = false;
    }
    berth_status status = (undo ? kind->undo : kind->perform)(ledger->context, call, error);
    for (size_t i = 0; i < call->count; i++)
        operation_set_busy(call->operations[i], false);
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

void ledger_drop_intent(struct ledger *ledger, const struct operation_call *call, const bool *clear)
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

/* Users, and what is performed for them */

void ledger_use(struct ledger *ledger, struct operation *operation)
{
    operation->users++;
    if (operation->waiter && !operation->busy) {
        operation->waiter = NULL;
        pthread_cond_broadcast(&ledger->call_ended);
    }
}

void ledger_release(struct ledger *ledger, struct operation *operation, const void *waiter)
{
    if (--operation->users)
        return;
    operation->failures = 0;
    if (operation->begun)
        ledger_retry(ledger, operation, waiter);
    else
        ledger_forget(ledger, operation, waiter);
}

DROPS_LOCK static void await_calls(struct ledger *ledger, struct operation *const *operations, size_t count)
{
    for (size_t i = 0; i < count;) {
        bool busy = operation_is_busy(operations[i]);
        if (busy)
            condition_wait(&ledger->call_ended, ledger->lock, DEADLINE_NEVER);
        i = busy ? 0 : i + 1;
    }
}

static berth_status save_intents(struct ledger *ledger, const struct operation_call *call, berth_error *error)
{
    CLEANUP(delta_free) struct delta delta = {0};
    if (!ledger->undoers && !ledger->stopped)
        TRY(undoers_add(ledger, error));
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
    CLEANUP(operation_call_free) struct operation_call call = {.request = request};
    if (!operation_call_make_room(&call, count))
        return FAIL_MEMORY(error);
    await_calls(ledger, operations, count);
    for (size_t i = 0; i < count; i++)
        if (!operations[i]->done)
            call.operations[call.count++] = operations[i];
    if (!call.count)
        return BERTH_OK;
    TRY(save_intents(ledger, &call, error));
    berth_status status = ledger_call(ledger, &call, false, error);
    /* A sibling's or a child's undo may have waited for this call. */
    if (operations[0]->parent || operations[0]->users > 1)
        undoers_wake(ledger);
    if (call.refused)
        ledger_drop_intent(ledger, &call, call.fresh);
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
    undoers_join(ledger);
    while (ledger->first)
        ledger_forget(ledger, ledger->first, NULL);
    table_free(&ledger->by_key);
    pthread_cond_destroy(&ledger->call_ended);
    pthread_cond_destroy(&ledger->undo_due);
}
