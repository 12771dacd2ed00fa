/* The nearest smaller and larger requests that fit, for each container and resource that is to blame. */
#include <string.h>

#include "admit/explain/fixes.h"
#include "kube/dra/model.h"
#include "kube/pod_check.h"

enum {
    MEBIBYTE = 1 << 20,
    NEIGHBOURS = 64,    /* so many counts on each side are tried one by one */
    MOST_TRIALS = 4096, /* and no further request is looked at after so many dry runs, */
    MOST_OFFERS = 6,    /* or so many fixes */
    NONE_FITS = -1
};

/* One request of a copy of the pod. Amounts are counted in steps here. */
struct varied_request {
    struct fix_search *search;
    berth_pod *pod;
    const struct container *container;
    struct container_resource *resource;
    int64_t original;
    int64_t step;
    int64_t highest; /* that the fit check leaves room for */
    bool one_by_one; /* whole CPUs and devices are few enough for that */
    /* A request above `widths[i] * scale` takes more than i NUMA nodes; NULL where that has no bearing. */
    const int64_t *widths;
    int64_t scale;
    size_t *trials;
};

/* Whether a DeviceClass serves the resource: only then does a claim's cause name it. */
static bool is_served_by_class(const struct varied_request *request)
{
    const berth_cause *cause = request->search->rejection->causes[0];
    return cause->kind == BERTH_CAUSE_CLAIM_UNMET || cause->kind == BERTH_CAUSE_CLAIM_ERROR;
}

static void choose_steps(struct varied_request *request)
{
    const berth_node *node = request->search->fork;
    enum pinning pinning = pod_pinning(node->config, request->pod);
    bool pinned = pinning != PINS_POOLS && pins_container(pinning, request->container);
    request->step = request->scale = 1;
    if (request->resource->kind == RESOURCE_EXTENDED) {
        const struct device_resource *devices = device_manager_find(&node->devices, request->resource->name);
        request->widths = devices && devices->has_numa ? devices->largest : NULL;
        request->one_by_one = true;
    } else if (request->resource->kind != RESOURCE_CPU) {
        int type = memory_find_type(&node->memory, request->resource->name);
        request->step = type > 0 ? node->machine->page_sizes[type - 1] : MEBIBYTE;
        if (pinned && node->config->static_memory && type != NO_MEMORY_TYPE)
            request->widths = node->memory.largest[type];
    } else if (pinned && node->config->static_cpu && request->original % 1000 == 0) {
        request->scale = 1000;
        request->step =
            1000 * (node->cpus.options.full_pcpus_only ? (int64_t)node->cpus.layout.threads_per_core : 1);
        request->widths = node->cpus.largest;
        request->one_by_one = true;
    }
    const struct fit_entry *entry = fit_find(&node->fit, request->resource->name);
    request->highest = entry ? MAX(0, entry->allocatable - entry->requested) / request->step : 0;
    if (is_served_by_class(request))
        request->highest = MIN(request->original, DRA_MAX_CLAIM_DEVICES);
}

static berth_status set_amount(const struct varied_request *request, int64_t amount)
{
    request->resource->request = request->resource->limit = amount;
    request->resource->has_request = request->resource->has_limit = true;
    return pod_summarize(request->pod, request->search->error);
}

static berth_status fits(const struct varied_request *request, int64_t steps, bool *admitted)
{
    struct arena mark = request->pod->arena;
    ++*request->trials;
    TRY(set_amount(request, steps * request->step));
    TRY(fix_admits(request->search->fork, request->pod, admitted, request->search->error));
    arena_rewind(&request->pod->arena, &mark);
    return BERTH_OK;
}

/* The lowest of the amounts that take as many NUMA nodes as `steps`. Among those, less fits more easily. */
static int64_t lowest_of_width(const struct varied_request *request, int64_t steps)
{
    for (int width = request->widths ? request->search->fork->map.count : 0; width > 0; width--) {
        int64_t lowest = request->widths[width] * request->scale / request->step + 1;
        if (lowest <= steps)
            return lowest;
    }
    return 1;
}

/* `low` fits. */
static berth_status bisect(const struct varied_request *request, int64_t low, int64_t high, int64_t *found)
{
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        bool admitted;
        TRY(fits(request, middle, &admitted));
        low = admitted ? middle : low;
        high = admitted ? high : middle - 1;
    }
    *found = low;
    return BERTH_OK;
}

/* Tries amounts from `*steps` on, in one direction, and leaves it at the first that was not tried. */
static berth_status walk(const struct varied_request *request, int64_t *steps, int direction, int64_t *found)
{
    for (int tried = 0;
         tried < (request->one_by_one ? NEIGHBOURS : 1) && *steps >= 1 && *steps <= request->highest;
         tried++) {
        bool admitted;
        TRY(fits(request, *steps, &admitted));
        if (admitted) {
            *found = *steps;
            break;
        }
        *steps += direction;
    }
    return BERTH_OK;
}

static berth_status find_smaller(const struct varied_request *request, int64_t *found)
{
    int64_t high = MIN((request->original - 1) / request->step, request->highest);
    TRY(walk(request, &high, -1, found));
    for (int64_t low; *found == NONE_FITS && high >= 1; high = low - 1) {
        bool admitted;
        low = lowest_of_width(request, high);
        TRY(fits(request, low, &admitted));
        if (admitted)
            TRY(bisect(request, low, high, found));
    }
    return BERTH_OK;
}

static berth_status find_larger(const struct varied_request *request, int64_t *found)
{
    if (!request->widths || request->original / request->step >= request->highest)
        return BERTH_OK;
    int64_t next = request->original / request->step + 1;
    TRY(walk(request, &next, 1, found));
    for (int width = 1; *found == NONE_FITS && width < request->search->fork->map.count; width++) {
        int64_t lowest = request->widths[width] * request->scale / request->step + 1;
        bool admitted = false;
        if (lowest >= next && lowest <= request->highest)
            TRY(fits(request, lowest, &admitted));
        *found = admitted ? lowest : NONE_FITS;
        next = MAX(next, lowest + 1);
    }
    return BERTH_OK;
}

static berth_status offer(const struct varied_request *request, int64_t amount, const char *remark)
{
    struct fix_search *search = request->search;
    const char *name = request->resource->name;
    TRY(set_amount(request, amount));
    struct pod_fault fault;
    berth_status validity = pod_check(request->pod, &fault, NULL);
    if (validity != BERTH_OK)
        return validity == BERTH_NO_MEMORY ? FAIL_MEMORY(search->error) : BERTH_OK;
    berth_fix fix = {.kind = BERTH_FIX_SET_RESOURCE,
                     .container = arena_strdup(search->arena, request->container->name),
                     .resource = arena_strdup(search->arena, name),
                     .quantity = arena_strdup(search->arena, spell_amount(amount, name).text)};
    if (!fix.container || !fix.resource || !fix.quantity)
        return FAIL_MEMORY(search->error);
    text_printf(&search->message, "%s %s of %scontainer %s from %s to %s, as request and limit%s",
                amount < request->original ? "lower" : "raise", name,
                request->container->role == BERTH_ROLE_INIT ? "init " : "", fix.container,
                spell_amount(request->original, name).text, fix.quantity, remark);
    return fix_offer_if_admitted(search, fix, search->fork, request->pod);
}

static berth_status offer_larger(const struct varied_request *request, int64_t steps)
{
    bool wider = lowest_of_width(request, steps) * request->step > request->original + request->step - 1;
    return offer(request, steps * request->step,
                 wider && fix_has_cause(request->search, UNEQUAL_WIDTHS)
                     ? ", so that it takes as many NUMA nodes as the other resources"
                     : "");
}

static berth_status offer_nearest(const struct varied_request *request)
{
    int64_t smaller = NONE_FITS, larger = NONE_FITS;
    TRY(find_smaller(request, &smaller));
    TRY(find_larger(request, &larger));
    if (smaller != NONE_FITS)
        TRY(offer(request, smaller * request->step, ""));
    if (larger != NONE_FITS)
        TRY(offer_larger(request, larger));
    if (smaller == NONE_FITS && request->container->role == BERTH_ROLE_INIT && request->scale == 1000)
        return offer(request, request->original - 1,
                     ": with a fraction it runs in the shared pool, and ties up no CPU");
    bool unknown =
        !is_served_by_class(request) && !fit_find(&request->search->fork->fit, request->resource->name);
    return unknown ? offer(request, 0, ", since the node has none") : BERTH_OK;
}

static berth_status try_container(struct varied_request common, size_t index)
{
    struct container *container = &common.pod->containers[index];
    for (size_t i = 0; i < container->resource_count; i++) {
        struct container_resource saved = container->resources[i];
        if (!saved.request || !fix_is_blamed(common.search, saved.name))
            continue;
        struct varied_request request = common;
        request.container = container;
        request.resource = &container->resources[i];
        request.original = saved.request;
        choose_steps(&request);
        TRY(offer_nearest(&request));
        container->resources[i] = saved;
        TRY(pod_summarize(common.pod, common.search->error));
    }
    return BERTH_OK;
}

static bool is_named_by_a_cause(const struct fix_search *search, size_t container)
{
    for (EACH_OF(cause, search->rejection->causes, search->rejection->cause_count))
        if ((*cause)->container && strcmp((*cause)->container, search->pod->containers[container].name) == 0)
            return true;
    return false;
}

berth_status fix_by_request(struct fix_search *search)
{
    CLEANUP(berth_pod_freep) berth_pod *pod = NULL;
    TRY(berth_pod_copy(search->pod, NULL, &pod, search->error));
    size_t trials = 0, most = search->count + MOST_OFFERS;
    for (int named = 1; named >= 0; named--)
        for (size_t i = 0; i < pod->container_count && trials < MOST_TRIALS && search->count < most; i++)
            if (is_named_by_a_cause(search, i) == named)
                TRY(try_container((struct varied_request){search, pod, .trials = &trials}, i));
    return BERTH_OK;
}
