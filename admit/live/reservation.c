/* A pod between its plan and its being saved. */
#include <string.h>

#include "admit/live/live.h"

berth_status reservation_begin(berth_node *node, struct pod_reservation *reservation, struct arena *arena,
                               berth_error *error)
{
    bool copied = memory_state_copy(&node->memory, &reservation->before, arena) &&
                  memory_state_copy(&node->memory, &reservation->after, arena);
    return copied ? BERTH_OK : FAIL_MEMORY(error);
}

void reservation_open(berth_node *node, struct pod_reservation *reservation, struct admitted_pod *admitted)
{
    memcpy(reservation->after.free, node->memory.state.free, reservation->after.size);
    admitted->reserved = true;
    admitted->skips_unused_claims = node->config->skip_unused_claims;
    reservation->admitted = admitted;
    reservation->next = node->live->reservations;
    node->live->reservations = reservation;
}

static void reservation_close(berth_node *node, struct pod_reservation *reservation)
{
    struct pod_reservation **link = &node->live->reservations;
    while (*link != reservation)
        link = &(*link)->next;
    *link = reservation->next;
    reservation->admitted->reserved = false;
    pthread_cond_broadcast(&node->live->pod_calls_ended);
}

struct admitted_pod *await_admission(berth_node *node, const char *uid)
{
    struct admitted_pod *admitted;
    while ((admitted = table_get(&node->by_uid, uid)) && admitted->reserved)
        pthread_cond_wait(&node->live->pod_calls_ended, &node->lock);
    return admitted;
}

/* Releasing a block is not the exact reverse of holding it, so a reservation that was the last change to the
 * state is undone by going back to the state before it. */
static bool was_last_change(const struct pod_reservation *reservation, const struct memory_state *state)
{
    return memcmp(state->free, reservation->after.free, state->size) == 0;
}

void release_reserved_memory(const berth_node *node, const struct admitted_pod *kept,
                             struct memory_state *state)
{
    for (const struct pod_reservation *other = node->live->reservations; other; other = other->next) {
        if (other->admitted == kept)
            continue;
        if (was_last_change(other, state))
            memcpy(state->free, other->before.free, state->size);
        else
            node_release_memory(node, state, other->admitted);
    }
}

void reservation_confirm(berth_node *node, struct pod_reservation *reservation)
{
    reservation->admitted->confirmation = ++node->confirmations;
    reservation_close(node, reservation);
}

void reservation_cancel(berth_node *node, struct pod_reservation *reservation, int64_t deadline)
{
    struct admitted_pod *admitted = reservation->admitted;
    bool goes_back = was_last_change(reservation, &node->memory.state);
    reservation_close(node, reservation);
    claims_remove_user(node, admitted, true, reservation);
    volumes_remove_user(node, admitted, reservation);
    node_release(node, admitted, true);
    if (goes_back)
        memory_state_commit(&node->memory, &reservation->before);
    retry_resizes(node);
    ledger_await(&node->live->ledger, reservation, deadline);
}
