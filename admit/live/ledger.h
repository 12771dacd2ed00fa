/* Operations that plugins do for their users, and that must be undone when the last has gone. The intent is
 * saved before the call and stays saved until the undo succeeds, so a deadline, a lost connection or a crash
 * leaves nothing behind. Functions need the owner's lock held, unless they say otherwise. */
#pragma once

#include <pthread.h>

#include "admit/state/journal.h"

/* Marks a function that is entered and left with the lock held, but drops it in between to call a plugin or
 * to wait. What was read from the node before it, a plan above all, may be out of date after it. */
#define DROPS_LOCK

static inline void relock(pthread_mutex_t **lock)
{
    pthread_mutex_lock(*lock);
}

/* Drops the node's lock until the end of the block. */
#define UNLOCK_NODE(node)                                                                                    \
    __attribute__((unused)) CLEANUP(relock) pthread_mutex_t *unlocked_ =                                     \
        (pthread_mutex_unlock(&(node)->lock), &(node)->lock)

/* The owner makes and frees it, and sets the first four. */
struct operation {
    const char *plugin;
    const char *id;
    const char *name;         /* "plugin/id" */
    ProtobufCBinaryData args; /* what the owner needs to rebuild the operation after a restart */

    struct operation *next;
    size_t users;
    bool begun; /* its intent is saved: the plugin may have done some of it */
    bool done;  /* since this process started */
    bool busy;  /* a call is in flight */
    unsigned failures;
    int64_t due;        /* when to send the undo, if it is begun and has no user */
    const void *waiter; /* identifies the thread that waits for the undo to be tried */
};

/* One call, for operations of one plugin. The callee fills `done` and, unless it is an undo, `results`. */
struct operation_call {
    struct operation **operations;
    size_t count;
    struct arena arena;
    bool *done;
    ProtobufCBinaryData *results;
};

struct operation_kind {
    const char *name; /* of the journal's keys */
    /* These two drop the lock around their call. BERTH_NOT_FOUND says that the plugin never got the call. */
    berth_status (*perform)(void *context, struct operation_call *call, berth_error *error);
    berth_status (*undo)(void *context, struct operation_call *call, berth_error *error);
    void (*forget)(void *context, struct operation *operation);
};

struct ledger {
    const struct operation_kind *kind;
    void *context;
    pthread_mutex_t *lock;
    struct journal *journal;

    struct table by_name;
    struct operation *first;
    struct undoer *undoers;
    size_t idle_undoers;
    pthread_cond_t call_ended, undo_due;
    bool stopped;
};

/* These two are called without the lock. Stop the ledger before closing it, which undoes nothing. */
void ledger_init(struct ledger *ledger, const struct operation_kind *kind, void *context,
                 pthread_mutex_t *lock, struct journal *journal);
void ledger_close(struct ledger *ledger);

/* Sends no more undos, and ends every wait for one. */
void ledger_stop(struct ledger *ledger);

/* An operation that is already begun comes from the journal: its undo waits for ledger_retry_now. False when
 * out of memory. */
MUST_USE bool ledger_add(struct ledger *ledger, struct operation *operation);

/* A new user takes the place of any undo that is still to be sent. */
void ledger_use(struct ledger *ledger, struct operation *operation);

/* Performs, in one call to their plugin, those of the operations that are not done yet. The caller is a user
 * of each. */
DROPS_LOCK MUST_USE berth_status ledger_perform(struct ledger *ledger, struct operation *const *operations,
                                                size_t count, berth_error *error);

/* After the last user, the operation is undone or at once forgotten. ledger_await must follow, with the same
 * `waiter`: any address that no other thread uses. */
void ledger_release(struct ledger *ledger, struct operation *operation, const void *waiter);

/* Sends an undo now that has no waiter and is not in flight. ledger_await must follow. */
void ledger_retry(struct ledger *ledger, struct operation *operation, const void *waiter);

/* Waits until each of the waiter's undos has been tried once. Those that fail are retried later. */
DROPS_LOCK void ledger_await(struct ledger *ledger, const void *waiter, int64_t deadline);

/* The plugin is back: sends its undos now. */
void ledger_retry_now(struct ledger *ledger, const char *plugin);

static inline bool operation_needs_undo(const struct operation *operation)
{
    return operation->begun && !operation->users;
}
