/* Operations that plugins do for their users, and that must be undone when the last has gone. The intent is
 * saved before the call and stays saved until the undo succeeds, so a deadline, a lost connection or a crash
 * leaves nothing behind. Functions need the owner's lock held, unless they say otherwise. */
#pragma once

#include <pthread.h>
#include <string.h>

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

/* The owner makes and frees it, and sets the fields before `next`. */
struct operation {
    const struct operation_kind *kind;
    const char *plugin;
    const char *id;
    const char *key;          /* in the journal: the kind's name, a slash, and the operation's */
    ProtobufCBinaryData args; /* what the owner needs to rebuild the operation after a restart */
    /* May be NULL. The operation is a user of its parent, which is therefore undone after it. A parent and
     * its children have one call at a time. */
    struct operation *parent;

    struct operation *next;
    size_t users;
    bool begun; /* its intent is saved: the plugin may have done some of it */
    bool done;  /* since this process started */
    bool busy;  /* a call is in flight */
    unsigned failures;
    int64_t due;        /* when to send the undo, if it is begun and has no user */
    const void *waiter; /* identifies the thread that waits for the undo to be tried */
};

/* One call, for operations of one kind and plugin. The callee fills `done` and, unless it is an undo,
 * `results` and `refused`. */
struct operation_call {
    struct operation **operations;
    size_t count;
    struct arena arena;
    bool *done;
    ProtobufCBinaryData *results;
    void *request; /* what ledger_perform was given */
    bool *fresh;   /* of a perform: no earlier call can have left anything */
    bool refused;  /* this call has left nothing at the plugin */
};

struct operation_kind {
    const char *name; /* of the journal's keys */
    /* These two drop the lock around their call. */
    berth_status (*perform)(void *context, struct operation_call *call, berth_error *error);
    berth_status (*undo)(void *context, struct operation_call *call, berth_error *error);
    void (*forget)(void *context, struct operation *operation);
    bool batches; /* one call can undo several */
};

struct ledger {
    void *context;
    pthread_mutex_t *lock;
    struct journal *journal;

    struct table by_key;
    struct operation *first;
    struct undoer *undoers;
    size_t idle_undoers;
    pthread_cond_t call_ended, undo_due;
    bool stopped;
};

/* These two are called without the lock. Stop the ledger before closing it, which undoes nothing. */
void ledger_init(struct ledger *ledger, void *context, pthread_mutex_t *lock, struct journal *journal);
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
                                                size_t count, void *request, berth_error *error);

/* After the last user, the operation is undone or at once forgotten. ledger_await must follow, with the same
 * `waiter`: any address that no other thread uses. */
void ledger_release(struct ledger *ledger, struct operation *operation, const void *waiter);

/* Sends an undo now that has no waiter and is not in flight. ledger_await must follow. */
void ledger_retry(struct ledger *ledger, struct operation *operation, const void *waiter);

/* Waits until each of the waiter's undos has been tried once. Those that fail are retried later. */
DROPS_LOCK void ledger_await(struct ledger *ledger, const void *waiter, int64_t deadline);

/* The plugin is back: sends its undos now. */
void ledger_retry_now(struct ledger *ledger, const char *plugin);

/* The first operation of this kind, from `operation` on. */
static inline struct operation *next_of_kind(struct operation *operation, const struct operation_kind *kind)
{
    while (operation && operation->kind != kind)
        operation = operation->next;
    return operation;
}

/* The head of a for loop over the operations of one kind. */
#define EACH_OPERATION(item, ledger, kind)                                                                   \
    struct operation *(item) = next_of_kind((ledger)->first, kind);                                          \
    (item);                                                                                                  \
    (item) = next_of_kind((item)->next, kind)

/* The key without its kind. */
static inline const char *operation_name(const struct operation *operation)
{
    return operation->key + strlen(operation->kind->name) + 1;
}

static inline bool operation_needs_undo(const struct operation *operation)
{
    return operation->begun && !operation->users;
}
