/* The work of berth_explain and berth_find_fixes. */
#pragma once

#include <berth/explain.h>

#include "admit/explain/words.h"
#include "admit/node/node.h"

/* Needs the node's lock held. */
MUST_USE berth_status explain_decision(berth_node *node, const berth_decision *decision,
                                       const berth_explanation **explained, berth_error *error);

/* On a fork that no other thread sees. */
MUST_USE berth_status find_fixes(berth_node *fork, const berth_pod *pod, const berth_fixes **found,
                                 berth_error *error);

/* holders.c: who holds the resource of a cause. */
struct cause_holders {
    const berth_holder **list; /* the largest first */
    size_t count;
    int64_t idle;       /* what only their finished init containers had */
    size_t idler_count; /* the pods with some of that */
    const char *first_idler;
};

/* Needs the node's lock. The result lies in `arena`. False when out of memory. */
MUST_USE bool find_holders(const berth_node *node, const berth_cause *cause, struct arena *arena,
                           struct cause_holders *holders);

/* misalignment.c: whether an admitted container's CPUs, memory and devices lie together. */
struct misalignments {
    const berth_misalignment **list;
    size_t count;
};

/* Needs the node's lock. The result lies in `arena`, and borrows from the decision. */
MUST_USE berth_status find_misalignments(berth_node *node, const berth_decision *decision,
                                         struct arena *arena, struct misalignments *found,
                                         berth_error *error);

/* sentence.c: one cause as a sentence. */
struct sentence {
    struct text *text;
    const berth_node *node;
    const berth_decision *decision;
    const berth_cause *cause;
    const struct cause_holders *holders;
};

void put_sentence(const struct sentence *sentence);
