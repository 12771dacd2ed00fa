/* The node as it was when the kubelet decided on a pod. The watch gives that only roughly: of pods that came
 * or went at about the same time, each may or may not have been there. So there are several possible states.
 */
#pragma once

#include "tools/agent/beside/pods.h"
#include "tools/common/library.h"

enum {
    MOST_VIEWS = 64,
    MOST_DOUBTFUL = 6, /* pods that are tried both ways */
};

/* What the node's pods hold, and what those that left a short while ago held. Zero is empty. */
struct past {
    struct {
        const berth_view *view;
        int64_t replaced_time;
    } views[MOST_VIEWS]; /* the newest last */
    size_t view_count;
};

/* Call it with each new reading. */
MUST_USE berth_status past_add(struct past *past, berth_node *node, berth_error *error);

/* What the pod holds or last held; NULL if no reading has had it. */
const berth_decision *past_holdings(const struct past *past, const char *uid);

/* Drops readings that were replaced before `time`. Returns whether there are more to drop later. */
bool past_forget(struct past *past, int64_t time);
void past_free(struct past *past);

/* The states in which the kubelet may have been. Free it after a failure too. */
struct possible_states {
    berth_node *certain; /* with the pods that are in all of them */
    struct {
        const berth_decision *holdings;
        bool likely;
    } doubtful[MOST_DOUBTFUL];
    size_t doubtful_count;
    bool complete; /* the true state is among them */
};

/* `node` is the newest reading. */
MUST_USE berth_status possible_states_open(struct possible_states *states, const struct past *past,
                                           berth_node *node, const struct node_pods *pods,
                                           const struct node_pod *subject, berth_error *error);

/* Opens the `index`th state, the likeliest first. BERTH_NOT_FOUND past the last, and BERTH_CONFLICT for one
 * that cannot have been, since two of its pods hold the same thing. */
MUST_USE berth_status possible_states_get(const struct possible_states *states, unsigned index,
                                          berth_node **node, berth_error *error);

void possible_states_free(struct possible_states *states);
