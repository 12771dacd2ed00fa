#include "tools/agent/beside/past.h"

#include <string.h>

static const berth_decision *find_in(const berth_view *view, const char *uid)
{
    for (size_t i = 0; i < view->pod_count; i++)
        if (strcmp(view->pods[i]->decision->uid, uid) == 0)
            return view->pods[i]->decision;
    return NULL;
}

static bool has_all_pods_of(const berth_view *view, const berth_view *other)
{
    for (size_t i = 0; i < other->pod_count; i++)
        if (!find_in(view, other->pods[i]->decision->uid))
            return false;
    return true;
}

static void drop_view(struct past *past, size_t index)
{
    berth->view_free(past->views[index].view);
    past->view_count--;
    memmove(&past->views[index], &past->views[index + 1], (past->view_count - index) * sizeof *past->views);
}

berth_status past_add(struct past *past, berth_node *node, berth_error *error)
{
    const berth_view *view;
    TRY(berth->node_view(node, &view, error));
    if (past->view_count) {
        size_t last = past->view_count - 1;
        past->views[last].replaced_time = clock_now();
        if (has_all_pods_of(view, past->views[last].view))
            drop_view(past, last);
    }
    if (past->view_count == MOST_VIEWS)
        drop_view(past, 0);
    past->views[past->view_count++].view = view;
    return BERTH_OK;
}

const berth_decision *past_holdings(const struct past *past, const char *uid)
{
    const berth_decision *found = NULL;
    for (size_t i = past->view_count; !found && i--;)
        found = find_in(past->views[i].view, uid);
    return found;
}

bool past_forget(struct past *past, int64_t time)
{
    while (past->view_count > 1 && past->views[0].replaced_time < time)
        drop_view(past, 0);
    return past->view_count > 1;
}

void past_free(struct past *past)
{
    while (past->view_count)
        drop_view(past, 0);
}

enum presence {
    ABSENT,
    LIKELY_ABSENT,
    LIKELY_PRESENT,
    PRESENT,
};

/* The kubelet decided on the subject at some time between its `bound` and its `decided`. It frees a pod some
 * time before the pod's status says so, and a batch of statuses may be sent in any order. */
static enum presence presence_of(const struct node_pod *pod, const struct node_pod *subject)
{
    if (pod == subject || pod->outcome == POD_REJECTED || pod->ended < subject->bound)
        return ABSENT;
    if (subject->unwitnessed)
        return pod->outcome == POD_ADMITTED && pod->ended == NOT_YET ? PRESENT : ABSENT;
    if (pod->bound > subject->decided && !pod->unwitnessed)
        return ABSENT;
    if (pod->decided < subject->bound && pod->ending == NOT_YET)
        return PRESENT;
    return pod->decided < subject->decided && pod->ended > subject->decided ? LIKELY_PRESENT : LIKELY_ABSENT;
}

static berth_status add_pod(struct possible_states *states, const berth_decision *holdings, bool is_held,
                            enum presence presence, berth_error *error)
{
    bool is_doubtful = presence == LIKELY_ABSENT || presence == LIKELY_PRESENT;
    bool is_tried = is_doubtful && holdings && states->doubtful_count < MOST_DOUBTFUL;
    states->complete &= presence == ABSENT || is_tried || (presence == PRESENT && holdings);
    if (is_tried) {
        states->doubtful[states->doubtful_count].holdings = holdings;
        states->doubtful[states->doubtful_count++].likely = presence == LIKELY_PRESENT;
    }
    bool stays = !is_tried && presence >= LIKELY_PRESENT;
    return is_held && !stays ? berth->remove_pod(states->certain, holdings->uid, error) : BERTH_OK;
}

berth_status possible_states_open(struct possible_states *states, const struct past *past, berth_node *node,
                                  const struct node_pods *pods, const struct node_pod *subject,
                                  berth_error *error)
{
    const berth_view *newest = past->views[past->view_count - 1].view;
    *states = (struct possible_states){.complete = !subject->unwitnessed};
    TRY(berth->node_fork(node, NULL, &states->certain, error));
    /* Pods that have left come first, since they are missing from a state unless they are tried. */
    for (int held = 0; held <= 1; held++) {
        FOR_EACH_VALUE (const struct node_pod, pod, &pods->by_uid) {
            bool may_hold = pod->outcome != POD_REJECTED;
            bool is_held = may_hold && find_in(newest, pod->uid);
            if (may_hold && is_held == held)
                TRY(add_pod(states, past_holdings(past, pod->uid), is_held, presence_of(pod, subject),
                            error));
        }
    }
    return berth->remove_pod(states->certain, subject->uid, error);
}

/* The `index`th set of doubtful pods that were not as is likely, the smallest first; -1 past the last. */
static int nth_surprises(size_t count, unsigned index)
{
    for (size_t size = 0; size <= count; size++)
        for (int set = 0; set < 1 << count; set++)
            if ((size_t)__builtin_popcount(set) == size && index-- == 0)
                return set;
    return -1;
}

berth_status possible_states_get(const struct possible_states *states, unsigned index, berth_node **state,
                                 berth_error *error)
{
    int surprises = nth_surprises(states->doubtful_count, index);
    if (surprises < 0)
        return FAIL(error, BERTH_NOT_FOUND, "there are no more states");
    CLEANUP(release_node) berth_node *node = NULL;
    TRY(berth->node_fork(states->certain, NULL, &node, error));
    for (size_t i = 0; i < states->doubtful_count; i++)
        if (states->doubtful[i].likely != (surprises >> i & 1))
            TRY(berth->restore(node, states->doubtful[i].holdings, BERTH_ADMIT_START, error));
    *state = STEAL(node);
    return BERTH_OK;
}

void possible_states_free(struct possible_states *states)
{
    berth->node_close(states->certain);
}
