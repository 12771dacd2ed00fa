/* A pod between its plan and its acknowledgement, and what is saved of it. */
#include <string.h>

#include "admit/live/claims.h"
#include "admit/state/memory.h"

berth_status reservation_begin(berth_node *node, struct reservation_in_flight *reservation,
                               struct arena *arena, berth_error *error)
{
    bool copied = memory_state_copy(&node->memory, &reservation->before, arena) &&
                  memory_state_copy(&node->memory, &reservation->after, arena);
    return copied ? BERTH_OK : FAIL_MEMORY(error);
}

void reservation_open(berth_node *node, struct reservation_in_flight *reservation,
                      struct admitted_pod *admitted)
{
    memcpy(reservation->after.free, node->memory.state.free, reservation->after.size);
    admitted->reserved = true;
    admitted->skips_unused_claims = node->config->skip_unused_claims;
    reservation->admitted = admitted;
    reservation->next = node->live->reservations;
    node->live->reservations = reservation;
}

static void reservation_close(berth_node *node, struct reservation_in_flight *reservation)
{
    struct reservation_in_flight **link = &node->live->reservations;
    while (*link != reservation)
        link = &(*link)->next;
    *link = reservation->next;
    reservation->admitted->reserved = false;
    pthread_cond_broadcast(&node->live->settled);
}

struct admitted_pod *settled_pod(berth_node *node, const char *uid)
{
    struct admitted_pod *admitted;
    while ((admitted = table_get(&node->by_uid, uid)) && admitted->reserved)
        pthread_cond_wait(&node->live->settled, &node->lock);
    return admitted;
}

/* Releasing a block is not the exact reverse of holding it, so a reservation that was the last change to the
 * state is undone by going back to the state before it. */
static bool was_last_change(const struct reservation_in_flight *reservation, const struct memory_state *state)
{
    return memcmp(state->free, reservation->after.free, state->size) == 0;
}

bool draft_memory(const berth_node *node, const struct admitted_pod *kept, struct memory_state *state,
                  struct delta *delta)
{
    delta->failed |= !memory_state_copy(&node->memory, state, &delta->arena);
    const struct reservation_in_flight *other = delta->failed ? NULL : node->live->reservations;
    for (; other; other = other->next) {
        if (other->admitted == kept)
            continue;
        if (was_last_change(other, state))
            memcpy(state->free, other->before.free, state->size);
        else
            node_release_memory(node, state, other->admitted);
    }
    return !delta->failed;
}

void save_progress(const struct admitted_pod *admitted, struct progress progress, size_t container,
                   const char *id, struct delta *delta)
{
    size_t count = admitted->decision.container_count;
    Saved__Progress saved = SAVED__PROGRESS__INIT;
    saved.finished_before = (uint32_t)progress.finished_before;
    saved.started = progress.started;
    saved.ids = delta_messages(delta, &saved__container_id__descriptor, count);
    for (size_t i = 0; saved.ids && i < count; i++) {
        const char *earlier = admitted->container_ids ? admitted->container_ids[i] : NULL;
        Saved__ContainerId *mapping = saved.ids[saved.n_ids];
        mapping->container = (uint32_t)i;
        mapping->id = (char *)(i == container ? id : earlier);
        saved.n_ids += mapping->id != NULL;
    }
    delta_put(delta, KIND_PROGRESS, admitted->decision.uid, &saved);
}

berth_status reservation_confirm(berth_node *node, struct reservation_in_flight *reservation,
                                 Saved__Answer **answers, size_t answer_count, bool starts,
                                 berth_error *error)
{
    struct admitted_pod *admitted = reservation->admitted;
    size_t last = admitted->decision.container_count - 1;
    CLEANUP(delta_free) struct delta delta = {0};
    Saved__Pod pod = encode_pod(&delta, &admitted->decision);
    pod.answers = answers;
    pod.n_answers = answer_count;
    pod.skips_unused_claims = admitted->skips_unused_claims;
    delta_put(&delta, KIND_POD, admitted->decision.uid, &pod);
    save_progress(admitted, starts ? progress_after(admitted, last) : admitted->progress, last, NULL, &delta);
    struct memory_state state;
    if (draft_memory(node, admitted, &state, &delta)) {
        node_release_init_memory(node, &state, admitted, starts ? last : 0);
        memory_save(node, &state, &delta);
    }
    TRY(journal_commit(&node->live->journal, &delta, error));
    if (starts)
        node_container_added(node, admitted, last);
    reservation_close(node, reservation);
    return BERTH_OK;
}

void reservation_cancel(berth_node *node, struct reservation_in_flight *reservation, int64_t deadline)
{
    struct admitted_pod *admitted = reservation->admitted;
    bool goes_back = was_last_change(reservation, &node->memory.state);
    reservation_close(node, reservation);
    claims_remove_user(node, admitted, true, reservation);
    node_release(node, admitted, true);
    if (goes_back)
        memory_state_commit(&node->memory, &reservation->before);
    ledger_await(&node->live->ledger, reservation, deadline);
}
