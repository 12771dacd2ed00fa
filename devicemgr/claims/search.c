/* The scheduler's depth-first search over requests, alternatives and devices.
 *
 * It ends at the first answer or the first error that the scheduler would come to, and skips only what holds
 * neither: permutations within a request, devices just like one that led nowhere, and branches that
 * feasibility.c shows to be dead. Most claims need no second try, so a first pass just takes what comes, and
 * evaluates no selector that it does not reach. */
#include "devicemgr/claims/claim_plan.h"

enum progress {
    DEAD_END,
    FOUND,
    STOPPED, /* by a fault, or for want of steps or memory */
};

static enum progress search_from(struct claim_plan *plan, size_t index);

/* Returns whether another claim of the pod had the device already, which admin access allows. */
static bool take(struct claim_plan *plan, struct planned_request *request, size_t device)
{
    struct planned_claim *claim = request->claim;
    bool was_taken = bits_has(plan->taken, device);
    FOR_EACH_CONSTRAINT (constraint, claim, request->subrequests[request->chosen].spec->constraints)
        constraint_add_pick(plan, constraint, device);
    if (!bits_has(plan->catalog->shareable, device)) {
        bits_set(plan->taken, device);
        bits_set(claim->taken, device);
    }
    claim->taken_count++;
    request->picks[request->pick_count++] = (uint32_t)device;
    return was_taken;
}

static void put_back(struct claim_plan *plan, struct planned_request *request, bool was_taken)
{
    size_t device = request->picks[--request->pick_count];
    request->claim->taken_count--;
    bits_clear(request->claim->taken, device);
    bits_assign(plan->taken, device, was_taken);
    FOR_EACH_CONSTRAINT (constraint, request->claim, request->subrequests[request->chosen].spec->constraints)
        constraint_remove_pick(plan, constraint);
}

/* One word of the devices that the request's constraints allow now. */
static uint64_t agreeing(const struct planned_request *request, size_t word)
{
    uint64_t devices = ~UINT64_C(0);
    FOR_EACH_CONSTRAINT (constraint, request->claim, request->subrequests[request->chosen].spec->constraints)
        devices &= constraint->group ? constraint->members[word] : constraint->grouping->present[word];
    return devices;
}

static uint64_t takeable(const struct claim_plan *plan, const struct planned_request *request, size_t word)
{
    const struct subrequest *subrequest = &request->subrequests[request->chosen];
    return subrequest->selected[word] & subrequest->fit[word] & ~taken_for(plan, request, subrequest)[word];
}

static enum progress stop_at(struct claim_plan *plan, const struct planned_request *request, size_t device,
                             const char *detail)
{
    plan->fault = (struct fault){CLAIM_INVALID, request->claim->entry, NULL, detail, request->name};
    if (bits_has(plan->catalog->invalid, device)) {
        plan->fault.detail = plan->catalog->devices[device].pool->invalid;
    } else {
        plan->fault.subrequest = &request->subrequests[request->chosen];
        plan->fault.device = &plan->catalog->devices[device];
    }
    return STOPPED;
}

/* Under allocationMode All, a device that breaks a constraint puts the claim in error. */
static bool is_strict(const struct claim_plan *plan, const struct subrequest *subrequest)
{
    return wants_all(subrequest) && subrequest->spec->constraints && !plan->filtered;
}

static bool may_stop(const struct claim_plan *plan, const struct planned_request *request)
{
    for (size_t i = 0; i < request->subrequest_count; i++) {
        const struct subrequest *subrequest = &request->subrequests[i];
        if (!(request->live >> i & 1))
            continue;
        uint64_t stops = is_strict(plan, subrequest);
        for (size_t word = 0; word < plan->catalog->words && !stops; word++)
            stops = subrequest_stops(plan, request, subrequest, word);
        if (stops)
            return true;
    }
    return false;
}

/* False if the search from `index` can reach neither an answer nor an error: the requests before the first
 * that may raise an error are infeasible. */
static bool is_worth_trying(struct claim_plan *plan, size_t index)
{
    size_t end = index;
    while (end < plan->request_count && !may_stop(plan, &plan->requests[end]))
        end++;
    return is_feasible(plan, index, end);
}

static void keep_alike(const struct claim_plan *plan, uint64_t *alike, const uint64_t *set, size_t device)
{
    uint64_t flip = bits_has(set, device) ? 0 : ~UINT64_C(0);
    for (size_t word = 0; word < plan->catalog->words; word++)
        alike[word] &= set[word] ^ flip;
}

static void keep_alike_for(const struct claim_plan *plan, uint64_t *alike,
                           const struct planned_request *request, const struct subrequest *subrequest,
                           size_t device)
{
    const uint64_t *sets[] = {subrequest->selected, subrequest->failing, subrequest->open, subrequest->fit,
                              taken_for(plan, request, subrequest)};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        keep_alike(plan, alike, sets[i], device);
    FOR_EACH_CONSTRAINT (constraint, request->claim, subrequest->spec->constraints) {
        const uint32_t *group_of = constraint->grouping->group_of;
        FOR_EACH_BIT (other, alike, plan->catalog->words) {
            if (group_of[other] != group_of[device])
                bits_clear(alike, other);
        }
    }
}

/* After `device` led to no answer, drops the candidates that every remaining request treats the same. Devices
 * with counters or shares are never the same: taking one changes what is left for others. */
static void drop_equivalent_devices(struct claim_plan *plan, size_t index, uint64_t *candidates,
                                    size_t device)
{
    if (bits_has(plan->catalog->metered, device))
        return;
    uint64_t *alike = memcpy(plan->spare, candidates, plan->catalog->words * sizeof *alike);
    bits_subtract(alike, plan->catalog->metered, plan->catalog->words);
    for (const struct planned_request *request = &plan->requests[index];
         request < plan->requests + plan->request_count; request++) {
        for (size_t i = 0; i < request->subrequest_count; i++) {
            if (is_strict(plan, &request->subrequests[i]))
                return; /* whether it fails or is in error depends on the devices' order */
            keep_alike_for(plan, alike, request, &request->subrequests[i], device);
        }
        claim_plan_spend(plan);
    }
    bits_subtract(candidates, alike, plan->catalog->words);
}

static enum progress pick(struct claim_plan *plan, size_t index);

/* The catalog's supplies are left as they were, even after an answer. */
static enum progress try_device(struct claim_plan *plan, size_t index, size_t device)
{
    struct planned_request *request = &plan->requests[index];
    const struct subrequest *subrequest = &request->subrequests[request->chosen];
    bool was_taken = take(plan, request, device);
    subrequest_count_pick(plan, subrequest, device, 1);
    enum progress progress = pick(plan, index);
    subrequest_count_pick(plan, subrequest, device, -1);
    if (progress != FOUND)
        put_back(plan, request, was_taken);
    return progress;
}

static enum progress pick_next_of_all(struct claim_plan *plan, size_t index)
{
    const struct planned_request *request = &plan->requests[index];
    struct subrequest *subrequest = &request->subrequests[request->chosen];
    size_t device = bits_next(subrequest->selected, plan->catalog->words, first_candidate(request));
    if (!(takeable(plan, request, device / 64) >> device % 64 & 1))
        return DEAD_END;
    if (agreeing(request, device / 64) >> device % 64 & 1)
        return subrequest_can_take(plan, subrequest, device) ? try_device(plan, index, device) : DEAD_END;
    /* The scheduler looks at counters and taints before constraints, and at capacity after them. */
    const struct catalog_device *entry = &plan->catalog->devices[device];
    if (!is_strict(plan, subrequest) || !counters_suffice(entry, tiers_of(plan)) ||
        !dra_tolerates(subrequest->spec, entry->taints))
        return DEAD_END;
    return stop_at(plan, request, device, "the request wants all devices, but this one breaks a constraint");
}

/* One word of the devices that the search has to look at next. */
static uint64_t of_interest(const struct claim_plan *plan, const struct planned_request *request, size_t word)
{
    const struct subrequest *subrequest = &request->subrequests[request->chosen];
    return (takeable(plan, request, word) & agreeing(request, word)) |
           subrequest_stops(plan, request, subrequest, word) |
           (subrequest->pending[word] & subrequest->open[word] & ~taken_for(plan, request, subrequest)[word]);
}

/* The first pass tries one device only, so it lists no candidates, and looks no further than that. */
static size_t next_candidate(const struct claim_plan *plan, const struct planned_request *request,
                             const uint64_t *candidates, size_t from)
{
    if (plan->prunes)
        return bits_next(candidates, plan->catalog->words, from);
    for (size_t word = from / 64; word < plan->catalog->words; word++) {
        uint64_t devices = of_interest(plan, request, word) & word_from(from, word);
        if (devices)
            return word * 64 + (size_t)__builtin_ctzll(devices);
    }
    return NO_BIT;
}

static enum progress pick_any(struct claim_plan *plan, size_t index)
{
    const struct planned_request *request = &plan->requests[index];
    struct subrequest *subrequest = &request->subrequests[request->chosen];
    size_t words = plan->catalog->words;
    uint64_t *candidates = request->candidates + request->pick_count * words;
    if (plan->prunes)
        for (size_t word = 0; word < words; word++)
            candidates[word] = of_interest(plan, request, word);
    for (size_t device = next_candidate(plan, request, candidates, first_candidate(request));
         device != NO_BIT; device = next_candidate(plan, request, candidates, device + 1)) {
        if (bits_has(subrequest->pending, device) && !subrequest_evaluate(plan, subrequest, device))
            return STOPPED;
        if (subrequest_stops(plan, request, subrequest, device / 64) >> device % 64 & 1)
            return stop_at(plan, request, device, NULL);
        if (!(of_interest(plan, request, device / 64) >> device % 64 & 1) ||
            !subrequest_can_take(plan, subrequest, device))
            continue;
        enum progress progress = try_device(plan, index, device);
        if (progress != DEAD_END || !plan->prunes)
            return progress;
        drop_equivalent_devices(plan, index, candidates, device);
    }
    return DEAD_END;
}

static enum progress pick(struct claim_plan *plan, size_t index)
{
    const struct planned_request *request = &plan->requests[index];
    const struct subrequest *subrequest = &request->subrequests[request->chosen];
    if (request->pick_count == subrequest->count)
        return search_from(plan, index + 1);
    bool is_free_to_choose = !wants_all(subrequest) || !request->pick_count;
    if (plan->prunes && is_free_to_choose && !is_worth_trying(plan, index))
        return DEAD_END;
    claim_plan_spend(plan);
    if (plan->steps < 0)
        return STOPPED;
    return wants_all(subrequest) ? pick_next_of_all(plan, index) : pick_any(plan, index);
}

static enum progress search_from(struct claim_plan *plan, size_t index)
{
    while (index < plan->request_count && !plan->requests[index].subrequest_count)
        index++;
    if (index == plan->request_count)
        return FOUND;
    struct planned_request *request = &plan->requests[index];
    plan->deepest = MAX(plan->deepest, index);
    unsigned live = request->live;
    enum progress progress = DEAD_END;
    for (size_t i = 0; i < request->subrequest_count && progress == DEAD_END; i++) {
        uint32_t count = request->subrequests[i].count;
        if (!(live >> i & 1) || !count || request->claim->taken_count + count > DRA_MAX_CLAIM_DEVICES)
            continue;
        request->chosen = i;
        request->live = 1U << i;
        progress = pick(plan, index);
        if (!plan->prunes)
            break;
    }
    request->live = live;
    return progress;
}

static void reset_claim(const struct claim_plan *plan, struct planned_claim *claim)
{
    memset(claim->taken, 0, plan->catalog->words * sizeof *claim->taken);
    claim->taken_count = 0;
    for (size_t i = 0; i < claim->spec->constraint_count; i++)
        constraint_reset(plan, &claim->constraints[i]);
}

static void reset(struct claim_plan *plan, const struct claim_limits *limits)
{
    plan->filtered = limits->filters != NULL;
    plan->prunes = plan->out_of_memory = false;
    plan->deepest = 0;
    plan->unmet = NULL;
    plan->packing_steps = plan->steps / 2;
    memset(plan->taken, 0, plan->catalog->words * sizeof *plan->taken);
    for (size_t i = 0; i < plan->request_count; i++) {
        struct planned_request *request = &plan->requests[i];
        request->filter = limits->filters ? limits->filters[i] : ~(numa_set)0;
        request->live = limits->keep_alternatives ? 1U << request->kept_subrequest : ~0U;
        request->pick_count = 0;
        if (request->subrequest_count && i == request->claim->first_request)
            reset_claim(plan, request->claim);
        for (size_t j = 0; j < request->subrequest_count; j++)
            subrequest_open(plan, &request->subrequests[j], request->filter);
    }
}

static bool allocations_pass_filters(struct claim_plan *plan)
{
    for (const struct planned_request *request = plan->requests;
         plan->filtered && request < plan->requests + plan->request_count; request++) {
        const berth_claim_allocation *allocation = request->claim->allocation;
        for (size_t i = 0; allocation && i < allocation->device_count; i++) {
            if (!dra_is_of_request(allocation->devices[i]->request, request->name) ||
                passes_filter(allocated_numa(plan, allocation->devices[i]), request->filter))
                continue;
            plan->fault = (struct fault){CLAIM_UNAVAILABLE, request->claim->entry, NULL,
                                         "it is already allocated on other NUMA nodes", request->name};
            return false;
        }
    }
    return true;
}

static bool start_pruning(struct claim_plan *plan)
{
    for (size_t i = 0; i < plan->request_count; i++) {
        for (size_t j = 0; j < plan->requests[i].subrequest_count; j++) {
            if (!subrequest_settle(plan, &plan->requests[i].subrequests[j]))
                return false;
        }
    }
    feasibility_prepare(plan);
    plan->prunes = true;
    return true;
}

/* Sets plan->fault unless it finds an answer. */
static void search(struct claim_plan *plan)
{
    enum progress progress = search_from(plan, 0);
    if (progress == DEAD_END && start_pruning(plan))
        progress = search_from(plan, 0);
    if (progress == FOUND || plan->fault.entry)
        return;
    const struct planned_request *last = &plan->requests[plan->deepest];
    plan->fault = (struct fault){progress == STOPPED ? CLAIM_OUT_OF_STEPS : CLAIM_TOO_FEW_DEVICES,
                                 last->claim->entry, .request_name = last->name};
}

berth_status claim_plan_allocate(struct claim_plan *plan, const struct claim_limits *limits,
                                 struct claim_verdict *verdict, berth_error *error)
{
    static const struct claim_limits none = {0};
    limits = limits ? limits : &none;
    int64_t budget = plan->steps = limits->steps > 0 ? limits->steps : CLAIM_SEARCH_STEPS;
    plan->fault = plan->obstacle;
    if (!plan->fault.entry) {
        claim_plan_count_allocations(plan, 1);
        reset(plan, limits);
        if (allocations_pass_filters(plan))
            search(plan);
        claim_plan_count_allocations(plan, -1);
    }
    if (plan->out_of_memory)
        return FAIL_MEMORY(error);
    *verdict = (struct claim_verdict){CLAIMS_MET, true, budget - MAX(plan->steps, 0)};
    if (plan->fault.entry) {
        verdict->outcome = plan->fault.problem == CLAIM_INVALID ? CLAIMS_IN_ERROR : CLAIMS_UNMET;
        verdict->exhaustive = plan->fault.problem != CLAIM_OUT_OF_STEPS;
    }
    for (size_t i = 0; !plan->fault.entry && !plan->filtered && i < plan->request_count; i++) {
        plan->requests[i].kept_subrequest = plan->requests[i].chosen;
        plan->requests[i].kept_numa = claim_plan_request_numa(plan, i);
    }
    return BERTH_OK;
}
