/* Shares devices out among requests that compete for them: a bipartite matching by augmenting paths. */
#include "devicemgr/claims/claim_plan.h"

static void give(struct claim_plan *plan, const struct planned_request *request, size_t device)
{
    bits_set(plan->matched, device);
    plan->owners[device] = (uint32_t)(request - plan->requests);
}

/* Gives the request one more device, moving others to other devices if need be. */
static bool augment(struct claim_plan *plan, struct planned_request *request)
{
    size_t words = plan->catalog->words;
    for (size_t word = 0; word < words; word++) {
        uint64_t unmatched = request->choices[word] & ~plan->matched[word];
        if (unmatched) {
            give(plan, request, word * 64 + (size_t)__builtin_ctzll(unmatched));
            return true;
        }
    }
    claim_plan_spend(plan);
    request->visit = plan->visit;
    FOR_EACH_BIT (device, request->choices, words) {
        struct planned_request *owner = &plan->requests[plan->owners[device]];
        if (owner->visit != plan->visit && augment(plan, owner)) {
            give(plan, request, device);
            return true;
        }
    }
    return false;
}

bool can_share_out(struct claim_plan *plan, struct planned_request **requests, size_t count)
{
    memset(plan->matched, 0, plan->catalog->words * sizeof *plan->matched);
    for (size_t i = 0; i < count; i++) {
        for (uint32_t given = 0; given < requests[i]->choice_count; given++) {
            plan->visit++;
            if (!augment(plan, requests[i]))
                return false;
        }
    }
    return true;
}
