/* What ledger.c and undoers.c share. Functions need the ledger's lock held, unless they say otherwise. */
#pragma once

#include "admit/live/ledger.h"

static inline bool operation_is_busy(const struct operation *operation)
{
    return operation->busy || (operation->parent && operation->parent->busy);
}

static inline void operation_set_busy(struct operation *operation, bool busy)
{
    operation->busy = busy;
    if (operation->parent)
        operation->parent->busy = busy;
}

/* ledger.c */

/* False when out of memory. */
MUST_USE bool operation_call_make_room(struct operation_call *call, size_t most);
void operation_call_free(struct operation_call *call);

/* Performs or undoes the call's operations, which are busy meanwhile. */
DROPS_LOCK MUST_USE berth_status ledger_call(struct ledger *ledger, struct operation_call *call, bool undo,
                                             berth_error *error);

/* For the operations marked in `clear`, which have left nothing at the plugin. An intent that stays in the
 * file costs one needless undo after a restart. */
void ledger_drop_intent(struct ledger *ledger, const struct operation_call *call, const bool *clear);

/* Frees the operation. The waiter goes on to wait for the parent's undo. */
void ledger_forget(struct ledger *ledger, struct operation *operation, const void *waiter);

/* undoers.c */

MUST_USE berth_status undoers_add(struct ledger *ledger, berth_error *error);

/* If an undo is pending, wakes a thread for it, or starts one. */
void undoers_wake(struct ledger *ledger);

/* Without the lock, once the ledger is stopped. */
void undoers_join(struct ledger *ledger);
