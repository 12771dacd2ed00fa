/* The search for fixes. It works on forks that no other thread sees, and so takes no lock. */
#pragma once

#include "admit/explain/explain.h"
#include "admit/plan/plan.h"

struct fix_search {
    berth_node *fork; /* as the node stands; each search leaves it so */
    const berth_pod *pod;
    const berth_decision *rejection;
    struct arena *arena; /* the result's */
    const berth_fix **fixes;
    size_t count;
    struct text message; /* of the fix under way */
    berth_error *error;
};

/* A dry run, without the cost of a decision. */
MUST_USE berth_status fix_admits(berth_node *fork, const berth_pod *pod, bool *admitted, berth_error *error);

/* Adds to a list of the result the unknowns that bear on a dry run. */
MUST_USE berth_status fix_list_unknowns(struct fix_search *search, berth_node *fork, const berth_pod *pod,
                                        berth_unknowns *unknowns);

/* Adds a fix, with the search's message. Its strings lie in the search's arena, or are constant. */
MUST_USE berth_status fix_offer(struct fix_search *search, berth_fix fix);

/* The same, if a dry run on `fork` admits `pod`; with a warning if the pod is then not aligned. */
MUST_USE berth_status fix_offer_if_admitted(struct fix_search *search, berth_fix fix, berth_node *fork,
                                            const berth_pod *pod);

/* Whether some cause of the rejection is about a resource. */
bool fix_is_blamed(const struct fix_search *search, const char *resource);

bool fix_has_cause(const struct fix_search *search, enum mechanism mechanism);

MUST_USE berth_status fix_by_removal(struct fix_search *search);
MUST_USE berth_status fix_by_request(struct fix_search *search);
MUST_USE berth_status fix_by_policy(struct fix_search *search);
