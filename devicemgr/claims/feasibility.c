/* Whether the remaining requests can still be met, without choosing devices.
 *
 * Once each request has its alternative and each constraint its value, that is a matching problem. So this
 * branches on those two alone, and at each step tests a looser problem, in which an undecided request may
 * have any alternative's devices and needs the smallest count. Counters and shares are packing.c's.
 * It may say yes wrongly: where admin access, lists or distinctAttribute meet other rules, and when the steps
 * run out. The search then finds the dead end itself. */
#include "devicemgr/claims/claim_plan.h"

enum {
    MAX_BRANCHINGS = 512 /* bounds the stack */
};

/* Requests that share devices, counters, a constraint or a claim's device limit with each other, and with no
 * others. */
struct part {
    struct planned_request **requests;
    size_t count;
    unsigned depth;
};

/* The constraints that apply whichever subrequest is taken. */
static uint32_t certain_constraints(const struct planned_request *request)
{
    const struct subrequest *subrequest = only_subrequest(request);
    return subrequest ? subrequest->spec->constraints : 0;
}

/* Takes out of `set` the groups that have fewer than `need` of the `counted` devices. */
static void drop_small_groups(struct claim_plan *plan, uint64_t *set, const struct grouping *grouping,
                              const uint64_t *counted, uint32_t need)
{
    count_groups(plan, grouping, counted);
    claim_plan_spend(plan);
    for (uint32_t group = 1; group <= grouping->group_count; group++) {
        for (uint32_t i = grouping->ends[group - 1]; plan->counts[group] < need && i < grouping->ends[group];
             i++)
            bits_clear(set, grouping->members[i]);
    }
}

/* Leaves in plan->spare the devices that the subrequest could still take, and says whether they are enough.
 */
static bool assess_subrequest(struct claim_plan *plan, const struct planned_request *request,
                              struct subrequest *subrequest)
{
    uint64_t *reach = plan->spare;
    const uint64_t *taken = taken_for(plan, request, subrequest);
    size_t from = first_candidate(request);
    uint32_t need = subrequest->count - request->pick_count;
    for (size_t word = 0; word < plan->catalog->words; word++) {
        reach[word] =
            subrequest->selected[word] & subrequest->fit[word] & ~taken[word] & word_from(from, word);
        uint64_t metered = reach[word] & plan->catalog->metered[word];
        plan->steps -= metered ? word_count(metered) / 4 : 0;
        FOR_EACH_BIT (bit, &metered, 1)
            bits_assign(&reach[word], bit, subrequest_can_take(plan, subrequest, word * 64 + bit));
    }
    FOR_EACH_CONSTRAINT (constraint, request->claim, subrequest->spec->constraints)
        bits_intersect(reach, constraint->members, plan->catalog->words);
    FOR_EACH_CONSTRAINT (constraint, request->claim, subrequest->spec->constraints) {
        if (!constraint->group && need > 1)
            drop_small_groups(plan, reach, constraint->grouping, reach, need);
    }
    return need && bits_count(reach, plan->catalog->words) >= need;
}

static bool assess_request(struct claim_plan *plan, struct planned_request *request)
{
    memset(request->reach, 0, plan->catalog->words * sizeof *request->reach);
    request->viable = 0;
    request->need = UINT32_MAX;
    for (size_t i = 0; i < request->subrequest_count; i++) {
        if (!(request->live >> i & 1))
            continue;
        claim_plan_spend(plan);
        if (!assess_subrequest(plan, request, &request->subrequests[i]))
            continue;
        bits_add(request->reach, plan->spare, plan->catalog->words);
        request->viable |= 1U << i;
        request->need = MIN(request->need, request->subrequests[i].count - request->pick_count);
    }
    if (!request->viable)
        return false;
    FOR_EACH_CONSTRAINT (constraint, request->claim, certain_constraints(request)) {
        if (!constraint->group)
            drop_small_groups(plan, constraint->members, constraint->grouping, request->reach, request->need);
    }
    return true;
}

/* Works out each request's reach and need. A value stays possible for a constraint only if it suits every
 * request that the constraint applies to. */
static bool assess(struct claim_plan *plan, struct part part)
{
    for (size_t i = 0; i < part.count; i++) {
        FOR_EACH_CONSTRAINT (constraint, part.requests[i]->claim, possible_constraints(part.requests[i])) {
            if (!constraint->group)
                memcpy(constraint->members, constraint->grouping->present,
                       plan->catalog->words * sizeof(uint64_t));
        }
    }
    uint32_t claim_total = 0;
    for (size_t i = 0; i < part.count; i++) {
        struct planned_request *request = part.requests[i];
        if (i == 0 || request->claim != part.requests[i - 1]->claim)
            claim_total = request->claim->taken_count;
        if (!assess_request(plan, request) || (claim_total += request->need) > DRA_MAX_CLAIM_DEVICES)
            return false;
    }
    for (size_t i = 0; i < part.count; i++) {
        FOR_EACH_CONSTRAINT (constraint, part.requests[i]->claim, certain_constraints(part.requests[i]))
            bits_intersect(part.requests[i]->reach, constraint->members, plan->catalog->words);
    }
    return true;
}

/* A shareable device serves any number of requests here. */
static bool devices_suffice(struct claim_plan *plan, struct part part)
{
    for (size_t i = 0; i < part.count; i++) {
        struct planned_request *request = part.requests[i];
        uint32_t shareable = 0;
        for (size_t word = 0; word < plan->catalog->words; word++) {
            request->choices[word] = request->reach[word] & ~plan->catalog->shareable[word];
            shareable += word_count(request->reach[word] & plan->catalog->shareable[word]);
        }
        bool is_admin = request->subrequests[0].spec->admin_access;
        request->choice_count = is_admin ? 0 : request->need - MIN(shareable, request->need);
        request->competes = !is_admin && !shareable;
    }
    return can_share_out(plan, part.requests, part.count);
}

/* Shares out the groups of a distinctAttribute, each of which its first device stands for. */
static bool values_suffice(struct claim_plan *plan, struct part part, const struct planned_claim *claim,
                           const struct constraint *constraint)
{
    const struct grouping *grouping = constraint->grouping;
    for (size_t i = 0; i < part.count; i++) {
        struct planned_request *request = part.requests[i];
        bool applies =
            request->claim == claim && certain_constraints(request) >> (constraint - claim->constraints) & 1;
        request->choice_count = applies ? request->need : 0;
        memset(request->choices, 0, plan->catalog->words * sizeof *request->choices);
        FOR_EACH_BIT (device, request->reach, applies ? plan->catalog->words : 0)
            bits_set(request->choices, grouping->members[grouping->ends[grouping->group_of[device] - 1]]);
        claim_plan_spend(plan);
    }
    return can_share_out(plan, part.requests, part.count);
}

static bool distinct_values_suffice(struct claim_plan *plan, struct part part)
{
    for (size_t i = 0; i < part.count; i++) {
        const struct planned_claim *claim = part.requests[i]->claim;
        bool is_first = i == 0 || claim != part.requests[i - 1]->claim;
        for (size_t at = 0; is_first && at < claim->spec->constraint_count; at++) {
            if (claim->constraints[at].distinct &&
                !values_suffice(plan, part, claim, &claim->constraints[at]))
                return false;
        }
    }
    return true;
}

static bool stays_within(const struct claim_plan *plan, const struct planned_request *request,
                         const struct grouping *grouping, const uint64_t *devices)
{
    bool within = false;
    FOR_EACH_CONSTRAINT (constraint, request->claim, certain_constraints(request))
        within |= constraint->grouping == grouping && constraint->group != NO_SINGLE_GROUP;
    for (size_t word = 0; within && word < plan->catalog->words; word++)
        within = !(request->reach[word] & ~devices[word]);
    return within && request->competes;
}

/* Whether the groups have room, counted in multiples of what `model` needs. A request for 2 devices of one
 * group fits twice in a group of 5, so 8 such groups serve 16 requests, not 20. */
static bool bundles_fit(struct claim_plan *plan, struct part part, const struct planned_request *model,
                        const struct grouping *grouping)
{
    uint32_t wanted = 0, offered = 0;
    for (size_t i = 0; i < part.count; i++) {
        if (stays_within(plan, part.requests[i], grouping, model->reach))
            wanted += part.requests[i]->need / model->need;
    }
    count_groups(plan, grouping, model->reach);
    for (uint32_t group = 1; group <= grouping->group_count; group++)
        offered += plan->counts[group] / model->need;
    plan->steps -= (int64_t)part.count / 8;
    return wanted <= offered;
}

static bool groups_have_room(struct claim_plan *plan, struct part part)
{
    for (size_t i = 0; i < part.count && part.count > 1; i++) {
        const struct planned_request *request = part.requests[i];
        FOR_EACH_CONSTRAINT (constraint, request->claim,
                             request->need > 1 ? certain_constraints(request) : 0) {
            if (!constraint->group && !bundles_fit(plan, part, request, constraint->grouping))
                return false;
        }
    }
    return true;
}

static bool solve(struct claim_plan *plan, struct part part);

static bool branch_on_subrequest(struct claim_plan *plan, struct part part, struct planned_request *request)
{
    unsigned live = request->live;
    bool solved = false;
    for (unsigned left = request->viable; left && !solved; left &= left - 1) {
        request->live = left & -left;
        solved = solve(plan, part);
    }
    request->live = live;
    return solved;
}

static bool branch_on_value(struct claim_plan *plan, struct part part, struct constraint *constraint,
                            const uint64_t *reach)
{
    size_t words = plan->catalog->words;
    memcpy(constraint->untried, reach, words * sizeof *reach);
    bool solved = false;
    for (size_t device; !solved && (device = bits_next(constraint->untried, words, 0)) != NO_BIT;) {
        constraint_bind(plan, constraint, constraint->grouping->group_of[device]);
        bits_subtract(constraint->untried, constraint->members, words);
        solved = solve(plan, part);
    }
    constraint->group = 0;
    return solved;
}

static struct constraint *unbound_constraint(const struct planned_request *request)
{
    FOR_EACH_CONSTRAINT (constraint, request->claim, certain_constraints(request)) {
        if (!constraint->group)
            return constraint;
    }
    return NULL;
}

/* The next request to branch on. The one that failed last goes first, which saves trying every subrequest of
 * those that did not cause the failure. */
static struct planned_request *next_undecided(struct claim_plan *plan, struct part part)
{
    struct planned_request *first = NULL;
    for (size_t i = 0; i < part.count; i++) {
        struct planned_request *request = part.requests[i];
        bool undecided = !only_subrequest(request) || unbound_constraint(request);
        if (request == plan->stuck && undecided)
            return request;
        if (request == plan->stuck)
            plan->stuck = NULL;
        if (undecided && !first)
            first = request;
    }
    return first;
}

static bool solve(struct claim_plan *plan, struct part part)
{
    if (plan->steps < 0 || part.depth++ > MAX_BRANCHINGS)
        return true;
    if (!assess(plan, part) || !devices_suffice(plan, part) || !groups_have_room(plan, part) ||
        !distinct_values_suffice(plan, part) || !can_pack(plan, part.requests, part.count))
        return false;
    struct planned_request *request = next_undecided(plan, part);
    if (!request)
        return true;
    bool solved = only_subrequest(request)
                      ? branch_on_value(plan, part, unbound_constraint(request), request->reach)
                      : branch_on_subrequest(plan, part, request);
    if (!solved && !plan->stuck)
        plan->stuck = request;
    return solved;
}

bool is_feasible(struct claim_plan *plan, size_t first, size_t end)
{
    size_t count = 0;
    if (end == first + 1 && plan->requests[first].subrequest_count)
        plan->part[count++] = &plan->requests[first];
    for (size_t i = 0; end != first + 1 && i < plan->searched_count; i++) {
        size_t index = (size_t)(plan->by_component[i] - plan->requests);
        if (index >= first && index < end)
            plan->part[count++] = plan->by_component[i];
    }
    for (size_t start = 0, stop = 0; start < count; start = stop) {
        while (stop < count && plan->part[stop]->component == plan->part[start]->component)
            stop++;
        plan->stuck = NULL;
        if (!solve(plan, (struct part){plan->part + start, stop - start}))
            return false;
    }
    return true;
}
