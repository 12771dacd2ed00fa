/* Shares devices out among requests that compete for them: a bipartite matching by augmenting paths. */
#include "devicemgr/claims/claim_plan.h"

static void give(struct claim_plan *plan, const struct planned_request *request, size_t device)
{
    bits_set(plan->matched, device);
    plan->owners[device] = (uint32_t)(request - plan->requests);
}

/* Gives the request one more device, moving others to other devices if need be. plan->spare has the devices
 * that it has tried to free. */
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
    for (size_t word = 0; word < words; word++) {
        for (uint64_t untried; (untried = request->choices[word] & ~plan->spare[word]);) {
            size_t device = word * 64 + (size_t)__builtin_ctzll(untried);
            struct planned_request *owner = &plan->requests[plan->owners[device]];
            bits_set(plan->spare, device);
            if (owner->visit != plan->visit && augment(plan, owner)) {
                give(plan, request, device);
                return true;
            }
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
            memset(plan->spare, 0, plan->catalog->words * sizeof *plan->spare);
            if (!augment(plan, requests[i]))
                return false;
        }
    }
    return true;
}
