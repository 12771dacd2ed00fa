/* Plays each of the kubelet's admissions again, counts where berth decides otherwise, and has a rejection
 * explained. */
#pragma once

#include <stdatomic.h>

#include "tools/agent/beside/events.h"
#include "tools/agent/beside/past.h"
#include "tools/agent/beside/rate_limit.h"

enum replay_result {
    REPLAY_AGREED,
    REPLAY_DISAGREED,
    REPLAY_UNDECIDED, /* berth lacks a fact, or did not see the node as it was */
    REPLAY_RESULTS,
};

/* Zero, with `events` set, is ready. */
struct replays {
    struct events *events;
    struct past past;
    struct rate_limit limit;
    atomic_size_t results[REPLAY_RESULTS], suppressed;
};

/* Takes a new reading, with the pods that were decided by `read_at`, and replays those that await it. Sets
 * `again` to when it must be called next, or to DEADLINE_NEVER. */
MUST_USE berth_status replays_run(struct replays *replays, berth_node *node, struct node_pods *pods,
                                  moment read_at, int64_t *again, berth_error *error);

/* Any thread may call. */
void replays_put_metrics(struct replays *replays, struct text *page);

void replays_free(struct replays *replays);

/* rejection_event.c */

/* Whether a rejection follows from the node's resources, and not from its labels, ports or a plugin's
 * failure. */
bool is_modelled(const struct node_pod *record, const char *reason);

/* Records why the kubelet rejected the pod, if the rate allows. `state` is the node as it was, or as near to
 * that as is known. */
MUST_USE berth_status explain_rejection(struct replays *replays, const struct node_pod *record,
                                        const berth_pod *pod, berth_node *state, berth_error *error);
