/* Requests in terms of NUMA nodes, for a policy that aligns them. */
#include "devicemgr/claims/claim_plan.h"

/* The search for the fewest NUMA nodes that hold some requests. */
struct narrowing {
    struct claim_plan *plan;
    const bool *marked;
    struct claim_demand *demands; /* of the marked requests, then of those that compete, together */
    size_t demand_count;
    numa_set *filters;
    int64_t steps;
    berth_error *error;
};

static void count_device(struct claim_demand *demand, numa_set numa, bool is_required)
{
    demand->possible |= numa;
    demand->anywhere += !numa;
    if (is_required && numa_width(numa) == 1)
        demand->required |= numa;
    FOR_EACH_NUMA (index, numa)
        demand->free[index]++;
}

static uint32_t count_common(const struct catalog *catalog, const uint64_t *devices, const uint64_t *others)
{
    uint32_t count = 0;
    for (size_t word = 0; word < catalog->words; word++)
        if (devices[word] & others[word])
            count += word_count(devices[word] & others[word]);
    return count;
}

static void count_devices(const struct catalog *catalog, const uint64_t *devices, bool are_required,
                          struct claim_demand *demand)
{
    if (are_required) {
        FOR_EACH_BIT (device, devices, catalog->words)
            count_device(demand, catalog->devices[device].numa, true);
        return;
    }
    demand->anywhere += count_common(catalog, devices, catalog->unplaced);
    FOR_EACH_NUMA (numa, catalog->numa) {
        demand->free[numa] += count_common(catalog, devices, catalog->on_numa[numa]);
        demand->possible |= demand->free[numa] ? numa_only(numa) : 0;
    }
}

/* It leaves the devices that it counted in the request's `reach`. */
berth_status claim_plan_demand(struct claim_plan *plan, size_t request, bool keep_alternatives,
                               struct claim_demand *demand, berth_error *error)
{
    const struct planned_request *asked = &plan->requests[request];
    *demand = (struct claim_demand){0};
    const berth_claim_allocation *allocation = asked->claim->allocation;
    for (size_t i = 0; allocation && i < allocation->device_count; i++) {
        if (dra_is_of_request(allocation->devices[i]->request, asked->name)) {
            count_device(demand, allocated_numa(plan, allocation->devices[i]), true);
            demand->needed++;
        }
    }
    if (allocation)
        return BERTH_OK;
    size_t first = keep_alternatives ? asked->kept_subrequest : 0;
    size_t end = keep_alternatives ? first + 1 : asked->subrequest_count;
    memset(asked->reach, 0, plan->catalog->words * sizeof *asked->reach);
    demand->needed = UINT32_MAX;
    for (struct subrequest *subrequest = &asked->subrequests[first]; subrequest < &asked->subrequests[end];
         subrequest++) {
        subrequest_open(plan, subrequest, ~(numa_set)0);
        if (!subrequest_settle(plan, subrequest))
            return FAIL_MEMORY(error);
        for (size_t word = 0; word < plan->catalog->words; word++)
            asked->reach[word] |= subrequest->selected[word] & subrequest->fit[word];
        if (subrequest->count)
            demand->needed = MIN(demand->needed, subrequest->count);
    }
    count_devices(plan->catalog, asked->reach, end - first == 1 && wants_all(&asked->subrequests[first]),
                  demand);
    return BERTH_OK;
}

/* Whether `chosen` with `more` of the `others` could be enough. */
static bool may_suffice(const struct claim_demand *demand, numa_set chosen, numa_set others, int more)
{
    uint32_t supply = demand->anywhere;
    FOR_EACH_NUMA (numa, chosen)
        supply += demand->free[numa];
    for (others &= demand->possible; more > 0 && others && supply < demand->needed; more--) {
        numa_index best = numa_lowest(others);
        FOR_EACH_NUMA (numa, others)
            best = demand->free[numa] > demand->free[best] ? numa : best;
        supply += demand->free[best];
        others &= ~numa_only(best);
    }
    return supply >= demand->needed;
}

static berth_status try_filter(struct narrowing *narrowing, numa_set filter, bool *found)
{
    for (size_t i = 0; i < narrowing->plan->request_count; i++)
        narrowing->filters[i] = narrowing->marked[i] ? filter : ~(numa_set)0;
    struct claim_limits limits = {narrowing->filters, true, narrowing->steps};
    struct claim_verdict verdict;
    TRY(claim_plan_allocate(narrowing->plan, &limits, &verdict, narrowing->error));
    narrowing->steps -= verdict.steps;
    *found = verdict.outcome == CLAIMS_MET;
    return BERTH_OK;
}

static berth_status try_sets(struct narrowing *narrowing, numa_set chosen, numa_set others, int more,
                             bool *found)
{
    narrowing->steps -= (int64_t)narrowing->demand_count;
    if (narrowing->steps <= 0 || numa_width(others) < more)
        return BERTH_OK;
    for (size_t i = 0; i < narrowing->demand_count; i++) {
        if (!may_suffice(&narrowing->demands[i], chosen, others, more))
            return BERTH_OK;
    }
    if (!more)
        return try_filter(narrowing, chosen, found);
    numa_set next = numa_only(numa_lowest(others));
    TRY(try_sets(narrowing, chosen | next, others & ~next, more - 1, found));
    return *found ? BERTH_OK : try_sets(narrowing, chosen, others & ~next, more, found);
}

static bool takes_devices_alone(const struct catalog *catalog, const struct planned_request *request)
{
    for (size_t word = 0; word < catalog->words; word++) {
        if (request->reach[word] & catalog->shareable[word])
            return false;
    }
    return !request->subrequests[0].spec->admin_access;
}

static berth_status gather_demands(struct narrowing *narrowing)
{
    struct claim_plan *plan = narrowing->plan;
    struct claim_demand together = {0};
    memset(plan->spare, 0, plan->catalog->words * sizeof *plan->spare);
    for (size_t i = 0; i < plan->request_count; i++) {
        const struct planned_request *request = &plan->requests[i];
        if (!narrowing->marked[i])
            continue;
        struct claim_demand *demand = &narrowing->demands[narrowing->demand_count++];
        TRY(claim_plan_demand(plan, i, true, demand, narrowing->error));
        if (request->subrequest_count && takes_devices_alone(plan->catalog, request)) {
            bits_add(plan->spare, request->reach, plan->catalog->words);
            together.needed += demand->needed;
        }
    }
    if (narrowing->demand_count == 1)
        return BERTH_OK;
    count_devices(plan->catalog, plan->spare, false, &together);
    narrowing->demands[narrowing->demand_count++] = together;
    return BERTH_OK;
}

/* The width of the unfiltered answer is an upper bound, and is the result if the steps run out. */
static berth_status narrow(struct narrowing *narrowing, int *width)
{
    numa_set required = 0, possible = 0, answer = 0;
    for (size_t i = 0; i < narrowing->plan->request_count; i++)
        answer |= narrowing->marked[i] ? narrowing->plan->requests[i].kept_numa : 0;
    TRY(gather_demands(narrowing));
    for (size_t i = 0; i < narrowing->demand_count; i++) {
        required |= narrowing->demands[i].required;
        possible |= narrowing->demands[i].possible;
    }
    for (*width = numa_width(required); *width < numa_width(answer); ++*width) {
        bool found = false;
        TRY(try_sets(narrowing, required, possible & ~required, *width - numa_width(required), &found));
        if (found)
            break;
    }
    return BERTH_OK;
}

berth_status claim_plan_min_width(struct claim_plan *plan, const bool *requests, int *width,
                                  berth_error *error)
{
    CLEANUP(freep) struct claim_demand *demands = calloc(plan->request_count + 1, sizeof *demands);
    CLEANUP(freep) numa_set *filters = calloc(plan->request_count + 1, sizeof *filters);
    if (!demands || !filters)
        return FAIL_MEMORY(error);
    plan->ignores_holds = true;
    berth_status status =
        narrow(&(struct narrowing){plan, requests, demands, 0, filters, CLAIM_SEARCH_STEPS, error}, width);
    plan->ignores_holds = false;
    return status;
}
